"""Some of a film's frames."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from replaykit.camera.edit import FilmSpan


class FrameRange(NamedTuple):
    """So many frames, from a film time on."""

    start: Fraction
    frames: int
    fps: Fraction

    @property
    def seconds(self) -> Fraction:
        return self.frames / self.fps

    @property
    def span(self) -> FilmSpan:
        return self.start, self.start + self.seconds

    def times(self) -> Iterator[Fraction]:
        return (self.start + number / self.fps for number in range(self.frames))
