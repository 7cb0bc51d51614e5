"""Films and stills."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Unpack

from replaykit.audio.mixer import instruments
from replaykit.audio.signals import RATE
from replaykit.core.columns import Floats
from replaykit.core.errors import UsageError, warn
from replaykit.core.output import check_output
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, format_time
from replaykit.film.codecs import Encoding
from replaykit.film.encoder import encode, frame_path, save_png, work_folder
from replaykit.film.film import Film, Options, open_film
from replaykit.film.music import Score, with_samples
from replaykit.film.picture import Picture
from replaykit.film.soundtrack import LEAD_SECONDS, TRAIL_SECONDS, Soundtrack
from replaykit.survey.source import Pixels


class Reel(NamedTuple):
    """The frames of a film, or of a part of one."""

    start: Fraction
    frames: int
    fps: Fraction

    @classmethod
    def of(cls, film: Film, start: TimeLike | None = None, end: TimeLike | None = None) -> "Reel":
        length, fps = film.edit.timeline.length, film.video.fps
        first = Fraction(0) if start is None else film.time("--from", start)
        last = length if end is None else film.time("--to", end)
        if last > length:
            warn(f"--to is {format_time(last)}, and the film ends at {format_time(length)}")
            last = length
        if (frames := round((last - first) * fps)) < 1:
            raise UsageError(
                f"there is no frame from {format_time(first)} to {format_time(last)} at {fps} frames a second"
            )
        return cls(first, frames, fps)

    @property
    def seconds(self) -> Fraction:
        return self.frames / self.fps

    def times(self) -> Iterator[Fraction]:
        return (self.start + number / self.fps for number in range(self.frames))


def render(
    replay: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    codec: str | None = None,
    preset: str | None = None,
    crf: int | None = None,
    hardware: bool = False,
    **options: Unpack[Options],
) -> None:
    """Film a replay, with sound. The ending of `out` picks the format.

    Args:
        start, end: film times, as seconds or as text such as `"1:30"`.
        codec: `h264`, `hevc`, `av1`, `vp9`, `prores` or `ffv1`, where the ending allows more than one.
        preset: the encoder's effort, by x264's names, from `ultrafast` to `veryslow`.
        crf: the encoder's quality; lower is better.
        hardware: whether to encode on a GPU or a media chip.
        options: `sim`, `camera`, `size`, `fps`, `quality`, `look`, `hud`, `allow_divergence` and `progress`.
    """
    make_film(Path(replay), Path(out), start, end, codec, preset, crf, hardware, **options)


def make_film(
    replay: Path,
    out: Path,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    codec: str | None = None,
    preset: str | None = None,
    crf: int | None = None,
    hardware: bool = False,
    **options: Unpack[Options],
) -> tuple[Reel, Stopwatch]:
    """Do as `render`, and tell the command line what was made and where the time went."""
    check_output(out, [replay])
    with open_film(replay, **options) as film:
        encoding = Encoding.choose(out, film.video.size, film.video.fps, codec, preset, crf)
        reel = Reel.of(film, start, end)
        _shoot(film, reel, out, encoding.tried(hardware=hardware))
    return reel, film.stopwatch


def still(
    replay: str | os.PathLike[str], out: str | os.PathLike[str], *, at: TimeLike, **options: Unpack[Options]
) -> None:
    """Save the frame at a film time as a PNG. `options` are as for `render`."""
    check_png(Path(out), [Path(replay)])
    with open_film(replay, **options) as film:
        check_output(Path(out), film.inputs)
        time = film.time("--at", at)
        film.open_renderer()
        save_png(Path(out), film.picture(film.survey([(time, time)])).frame(time))


def check_png(out: Path, inputs: list[Path]) -> None:
    check_output(out, inputs)
    if out.suffix.lower() != ".png":
        raise UsageError(f"{out}: the picture is a PNG; end its name with .png")


def _shoot(film: Film, reel: Reel, out: Path, encoding: Encoding) -> None:
    """Run both passes, once everything that could fail at the start has been tried."""
    inputs = film.inputs
    for name in (frame_path(out, number) for number in range(reel.frames)) if encoding.ending == ".png" else [out]:
        check_output(name, inputs)
    if encoding.ending == ".png" and (stale := frame_path(out, reel.frames)).exists():
        warn(f"{stale} and any frames after it are left from an earlier film")
    has_sound = bool(encoding.container.sound)
    with ExitStack() as stack:
        music = film.edit.script.audio.music if has_sound else None
        score = Score(music, film.edit, stack.enter_context(work_folder())) if music else None
        band = instruments(with_samples(film.match.scenery.cue_styles)) if has_sound else {}
        if encoding.ending != ".wav":
            film.open_renderer()
        span = reel.start - LEAD_SECONDS * has_sound, reel.start + reel.seconds + TRAIL_SECONDS * has_sound
        cameras = film.survey([span])
        sound = _sound(film, reel, Soundtrack(film.edit, cameras, band, score))
        with film.stopwatch("encoder"):
            encode(out, encoding, _frames(film, reel, film.picture(cameras)), sound)


def _sound(film: Film, reel: Reel, soundtrack: Soundtrack) -> Iterator[Floats]:
    total, done = round(reel.seconds * RATE), 0
    with film.stopwatch("sound"):
        for block in soundtrack.blocks(reel.start, total):
            yield block
            done += block.shape[1]
            film.progress("sound", math.ceil(done / RATE), math.ceil(total / RATE))


def _frames(film: Film, reel: Reel, picture: Picture) -> Iterator[Pixels]:
    with film.stopwatch("survey"):
        picture.spool(reel.times())
    film.progress("picture", 0, reel.frames)
    for number, pixels in enumerate(picture.frames(reel.times()), 1):
        yield pixels
        film.progress("picture", number, reel.frames)
