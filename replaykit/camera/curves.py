"""Easing, and curves through keys."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats


def smoothstep(t: float) -> float:
    t = min(max(t, 0.0), 1.0)
    return t * t * (3 - 2 * t)


# Each leaves an end that it does not ease at the slope 1, so velocity stays continuous there. Outside a
# shot, where a transition or a handle runs it on, each goes on at the slope of that end.
EASES: dict[str, Callable[[float], float]] = {
    "linear": lambda t: t,
    "in": lambda t: max(t, 0) ** 2 * (2 - t) if t < 1 else t,
    "out": lambda t: t + max(t, 0) ** 2 * (1 - t) if t < 1 else 1.0,
    "in_out": smoothstep,
}


def short_way(angle: float) -> float:
    """Return the same direction as an angle from -pi to pi."""
    return math.remainder(angle, math.tau)


def segment(times: Sequence[float], time: float) -> int:
    """Return the number of the key that starts the stretch holding a time. There are at least two keys."""
    return min(max(bisect_right(times, time) - 1, 0), len(times) - 2)


def eased(times: Sequence[float], eases: Sequence[str], time: float) -> float:
    """Bend time within each stretch by the ease of the key that ends it."""
    if not times[0] < time < times[-1]:
        return time
    key = segment(times, time)
    length = times[key + 1] - times[key]
    return times[key] + length * EASES[eases[key + 1]]((time - times[key]) / length)


class Curve:
    """A monotone cubic through keys (Fritsch and Butland's), in each column of the values.

    It never leaves the range of the two keys that it is between, so it holds still between equal ones, and its
    velocity is continuous however unevenly they are timed. Before the first key and after the last, it rests.
    """

    def __init__(self, times: Sequence[float], values: ArrayLike) -> None:
        self.times = times
        self._values = np.asarray(values, np.float64)
        self._slopes = np.zeros_like(self._values)
        if len(times) > 1:
            gaps = np.diff(times)[:, None]
            chords = np.diff(self._values, axis=0) / gaps
            before, after = chords[:-1], chords[1:]
            lean = (gaps[:-1] + 2 * gaps[1:]) / (3 * (gaps[:-1] + gaps[1:]))
            product = before * after
            np.divide(product, lean * after + (1 - lean) * before, out=self._slopes[1:-1], where=product > 0)
            self._slopes[0], self._slopes[-1] = chords[0], chords[-1]

    def resting(self, *, first: bool, last: bool) -> "Curve":
        """Start from rest or come to rest, for an end where the camera waits."""
        self._slopes[0] *= not first
        self._slopes[-1] *= not last
        return self

    def at(self, time: float) -> Floats:
        if time <= self.times[0] or time >= self.times[-1]:
            return np.asarray(self._values[0 if time <= self.times[0] else -1])
        key = segment(self.times, time)
        gap = self.times[key + 1] - self.times[key]
        t = (time - self.times[key]) / gap
        start, end = self._values[key : key + 2]
        leaving, arriving = self._slopes[key : key + 2]
        return np.asarray(
            start + (end - start) * (t * t * (3 - 2 * t)) + gap * t * (1 - t) * ((1 - t) * leaving - t * arriving)
        )
