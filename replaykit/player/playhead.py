"""Where the player is in time, and how it moves."""

import math
from dataclasses import dataclass, replace
from typing import Self

SPEEDS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32)

_LIVE_SLACK_SECONDS = 0.25
_LIVE_LEAP_SECONDS = 3


@dataclass(frozen=True)
class Playhead:
    """Times are in seconds: replay time, or film time while a script is previewed.

    Attributes:
        step: the length of a tick, or of a frame.
        growing: whether `end` may yet move.
        live: whether it keeps up with `end`.
    """

    time: float
    start: float
    end: float
    step: float
    speed: float = 1
    playing: bool = True
    backward: bool = False
    growing: bool = False
    live: bool = False

    @property
    def velocity(self) -> float:
        return self.playing * self.speed * (-1 if self.backward else 1)

    def at(self, time: float) -> Self:
        return replace(self, time=min(max(time, self.start), self.end), live=self.growing and time >= self.end)

    def after(self, seconds: float) -> Self:
        if not self.playing:
            return self
        time = self.time + self.velocity * seconds
        if self.live and not self.backward:  # a little faster while behind, so that catching up does not show
            behind = self.end - time - _LIVE_SLACK_SECONDS
            time += behind if behind > _LIVE_LEAP_SECONDS else max(behind, 0) * min(2 * seconds, 1)
        stopped = time <= self.start if self.backward else time >= self.end and not self.growing
        moved = self.at(time)
        return replace(moved, playing=not stopped, live=(self.live or moved.live) and not self.backward)

    def toggled(self) -> Self:
        """At the end of its way, playing starts again from the other."""
        spent = self.time <= self.start if self.backward else self.time >= self.end and not self.growing
        time = (self.end if self.backward else self.start) if spent and not self.playing else self.time
        return replace(self, time=time, playing=not self.playing, live=False)

    def stepped(self, count: int) -> Self:
        """Pause on the next whole tick, either way."""
        place = round(self.time / self.step, 6)
        whole = math.floor(place) if count > 0 else math.ceil(place)
        return replace(self.at((whole + count) * self.step), playing=False)

    def geared(self, change: int) -> Self:
        return replace(self, speed=SPEEDS[min(max(SPEEDS.index(self.speed) + change, 0), len(SPEEDS) - 1)])

    def reversed(self) -> Self:
        return replace(self, backward=not self.backward, playing=True, live=False)
