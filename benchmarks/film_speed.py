"""Frames a second from drawing to finished file, beside Panda3D: 1080p, and replaykit's x264 settings for both.

Every run is a process of its own. As for the peer, imports and set-up are off the clock.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import boxes
from measuring import interleaved, replaykit, report, run

from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_film
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import open_film

HERE = Path(__file__).parent
OURS = {
    "boxes draft": ("boxes.rkr", "draft"),
    "boxes standard": ("boxes.rkr", "standard"),
    "encoder alone, draft frames": ("boxes.rkr", "draft"),
    "encoder alone, standard frames": ("boxes.rkr", "standard"),
    "skirmish standard": ("battle.rkr", "standard"),
    "skirmish draft": ("battle.rkr", "draft"),
    "131,072 units draft": ("horde.rkr", "draft"),
}
PEERS = {"Panda3D": [], "Panda3D aa shadows": ["--aa", "--shadows"]}
RECORDINGS = {
    "boxes.rkr": ["--sim", f"{HERE / 'boxes.py'}:Boxes", "--duration", "30"],
    "battle.rkr": ["--seed", "7", "--players", "4", "--duration", "1:00"],
    "horde.rkr": ["--seed", "7", "--players", "4", "--duration", "0:45", "--set", "units=131072"],
}
# The opening clash, when most shots are fired: the thick of it, and for the horde, everyone at once.
CAMERAS = {"battle.rkr": "orbit", "horde.rkr": "overview"}
BATTLE_START = 30


def scene_of(name: str, frames: int) -> tuple[int, dict[str, Any]]:
    """Return the second at which one of `RECORDINGS` is filmed, and the options to film it with."""
    if name in CAMERAS:
        return BATTLE_START, {"camera": CAMERAS[name]}
    return 0, {"camera": boxes.camera(frames), "sim": boxes.Boxes}


def film(case: str, folder: Path, frames: int) -> float:
    name, quality = OURS[case]
    start, options = scene_of(name, frames)
    encoder_alone = case.startswith("encoder")
    return frames_a_second(folder / name, start, frames, encoder_alone=encoder_alone, quality=quality, **options)


def frames_a_second(replay: Path, start: int, frames: int, *, encoder_alone: bool = False, **options: Any) -> float:
    out = replay.with_name("out.mp4")
    with open_film(replay, **options) as inputs:
        plan = inputs.plan()
        frame_range = FrameRange(start, frames, plan.video.fps)
        encoding = Encoding.choose(out, plan.video.size, frame_range.fps, None, None, None).tried()
        surveys = inputs.survey(plan, [frame_range.span])
        with FilmDrawer(plan, inputs.matches) as drawer:
            list(drawer.draw([frame_range._replace(frames=2)], surveys))
            pictures = drawer.draw([frame_range], surveys)
            if encoder_alone:
                pictures = list(pictures)
            began = time.perf_counter()
            encode_film(out, encoding, pictures, None)
            return frames / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of: {', '.join([*PEERS, *OURS])}")
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(film(args.cases[0], args.child, args.frames))
        return
    cases = args.cases or [*PEERS, *OURS]
    with tempfile.TemporaryDirectory() as folder:
        for name in {OURS[case][0] for case in cases if case in OURS}:
            run(replaykit("record", "-o", Path(folder, name), *RECORDINGS[name]))

        def measure(case: str) -> float:
            peer = [str(HERE / "panda3d_video.py"), *PEERS.get(case, []), f"{folder}/out.mp4"]
            command = peer if case in PEERS else [__file__, case, "--child", folder]
            return float(run([sys.executable, *command, "--frames", str(args.frames)]).split()[-1])

        report(
            interleaved({case: partial(measure, case) for case in cases}, args.rounds),
            "frames a second",
            ("boxes draft", "Panda3D"),
            ("boxes standard", "Panda3D aa shadows"),
            ("skirmish standard", "Panda3D aa shadows"),
        )


if __name__ == "__main__":
    main()
