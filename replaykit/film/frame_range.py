"""Which frames of a film are wanted."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from replaykit.core.errors import UsageError, warn
from replaykit.core.times import TimeLike, format_time
from replaykit.film.film import Film


class FrameRange(NamedTuple):
    """The frames of a film, or of a part of one."""

    start: Fraction
    frames: int
    fps: Fraction

    @classmethod
    def of(cls, film: Film, start: TimeLike | None = None, end: TimeLike | None = None) -> "FrameRange":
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
