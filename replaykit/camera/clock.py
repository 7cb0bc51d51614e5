"""Replay time as a function of a shot's film time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats


class Segment(NamedTuple):
    """A stretch of film time in which speed changes evenly and keeps its sign."""

    start: Fraction
    replay_time: Fraction
    speed: Fraction
    acceleration: Fraction

    def at(self, time: Fraction) -> Fraction:
        elapsed = time - self.start
        mean_speed = self.speed + self.acceleration * elapsed / 2 if self.acceleration else self.speed
        return self.replay_time + mean_speed * elapsed

    @property
    def direction(self) -> int:
        lead = self.speed or self.acceleration
        return (lead > 0) - (lead < 0)

    def passing(self, replay_times: Floats) -> tuple[Floats, Floats]:
        """Return the film times at which this run passes some replay times, and how fast it does."""
        distances = np.abs(replay_times - float(self.replay_time))
        first, gain = abs(float(self.speed)), float(self.acceleration) * self.direction
        speeds = np.sqrt(np.maximum(first**2 + 2 * gain * distances, 0))
        return float(self.start) + 2 * distances / np.maximum(first + speeds, 1e-300), speeds


class Clock:
    """Integrates speed, which runs straight from key to key, in exact fractions so that nothing drifts."""

    def __init__(self, replay_time: Fraction, keys: Sequence[tuple[Fraction, Fraction]]) -> None:
        keys = [(Fraction(0), keys[0][1]), *keys] if keys[0][0] else keys
        self.segments: list[Segment] = []
        for (start, speed), (end, last) in pairwise(keys):
            segment = Segment(start, replay_time, speed, (last - speed) / (end - start))
            self.segments.append(segment)
            if speed * last < 0:
                turn = start - speed / segment.acceleration
                self.segments.append(Segment(turn, segment.at(turn), Fraction(0), segment.acceleration))
            replay_time = segment.at(end)
        self.segments.append(Segment(keys[-1][0], replay_time, keys[-1][1], Fraction(0)))

    def at(self, time: Fraction) -> Fraction:
        """Before 0, which is in a shot's handle, it runs at its first speed."""
        if time < 0:
            return self.segments[0].replay_time + self.segments[0].speed * time
        return self.segments[bisect_right(self.segments, time, key=lambda segment: segment.start) - 1].at(time)

    def between(self, start: Fraction, end: Fraction) -> Iterator[tuple[Segment, Fraction, Fraction]]:
        """Yield each run within a span of film time, and the replay times at which it enters and leaves."""
        for segment, until in zip(self.segments, [*(segment.start for segment in self.segments[1:]), end], strict=True):
            if (entry := max(segment.start, start)) <= (leaving := min(until, end)):
                yield segment, segment.at(entry), segment.at(leaving)

    def span(self, start: Fraction, end: Fraction) -> tuple[Fraction, Fraction]:
        """Return the earliest and the latest replay time within a span of film time."""
        times = [self.at(start), *(time for _, *ends in self.between(start, end) for time in ends), self.at(end)]
        return min(times), max(times)

    def reaching(self, replay_time: Fraction) -> Fraction | None:
        """Return the first film time, after 0, at which the clock shows a replay time."""
        for segment, following in zip(self.segments, [*self.segments[1:], None], strict=True):
            distance = (replay_time - segment.replay_time) * segment.direction
            if distance > 0 and (following is None or distance <= abs(following.replay_time - segment.replay_time)):
                if not segment.acceleration:
                    return segment.start + distance / abs(segment.speed)
                return Fraction(float(segment.passing(np.array([float(replay_time)]))[0][0])).limit_denominator(10**6)
        return None
