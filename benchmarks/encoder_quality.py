"""The default x264 settings beside `--preset veryfast`: CPU time, size, and likeness to the frames as drawn."""

import re
import resource
import subprocess
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import imageio_ffmpeg
from film_speed import RECORDINGS, scene_of
from measuring import interleaved, replaykit, report, run

from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_film
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import open_film

FRAMES = 90
SCENES = ("boxes.rkr", "battle.rkr")
SETTINGS = {"default": (None, 18), "veryfast": ("veryfast", 18)}
SCORES = {"libvmaf": r"VMAF score: ([\d.]+)", "psnr": r"average:([\d.]+)", "ssim": r"All:([\d.]+)"}


def score(film: Path, original: Path, measure: str) -> float:
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", film, "-i", original, "-lavfi", measure, "-f", "null", "-"]
    return float(re.findall(SCORES[measure], subprocess.run(command, capture_output=True, text=True).stderr)[0])


def compare(replay: Path) -> None:
    start, options = scene_of(replay.name, FRAMES)
    with open_film(replay, **options) as inputs:
        plan = inputs.plan()
        frame_range = FrameRange(start, FRAMES, plan.video.fps)
        with FilmDrawer(plan, inputs.matches) as drawer:
            frames = list(drawer.draw([frame_range], inputs.survey(plan, [frame_range.span])))

    def encode(name: str, preset: str | None, crf: int) -> float:
        out, before = replay.with_name(f"{name}.mp4"), resource.getrusage(resource.RUSAGE_CHILDREN)
        encoding = Encoding.choose(out, plan.video.size, plan.video.fps, None, preset, crf)
        encode_film(out, replace(encoding, encoder="libx264"), frames, None)
        return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])) / FRAMES

    print(replay.name)
    with warnings.catch_warnings(action="ignore"):  # that players refuse it
        encode("lossless", "ultrafast", 0)
    rivals = {name: partial(encode, name, *settings) for name, settings in SETTINGS.items()}
    report(interleaved(rivals, 3), "ms of ffmpeg's CPU a frame", ("default", "veryfast"))
    for name in SETTINGS:
        film = replay.with_name(f"{name}.mp4")
        scores = ", ".join(f"{each} {score(film, replay.with_name('lossless.mp4'), each):.4f}" for each in SCORES)
        print(f"{name:12}{film.stat().st_size / 1e6:6.2f} MB, {scores}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in SCENES:
            run(replaykit("record", "-o", Path(folder, name), *RECORDINGS[name]))
            compare(Path(folder, name))
