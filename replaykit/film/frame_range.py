"""Some of a film's frames."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from replaykit.camera.edit import FilmSpan


class FrameRange(NamedTuple):
    """So many frames, from a film time on. With `alone`, they show only that take, as `Edit.layers` says."""

    start: Fraction
    frames: int
    fps: Fraction
    alone: int | None = None

    @property
    def seconds(self) -> Fraction:
        return self.frames / self.fps

    @property
    def span(self) -> FilmSpan:
        return self.start, self.start + self.seconds

    def frame_at(self, time: Fraction) -> int:
        """Return the number of the first frame that begins no earlier than a film time. It may lie outside these."""
        return math.ceil((time - self.start) * self.fps)

    def part(self, first: int, end: int) -> "FrameRange":
        return self._replace(start=self.start + first / self.fps, frames=end - first)

    def times(self) -> Iterator[Fraction]:
        return (self.start + number / self.fps for number in range(self.frames))
