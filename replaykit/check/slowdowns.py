"""Tells from two builds' step times which ticks got slower.

Noise only adds time. So a tick's best time stands for its cost, and more rounds can only clear it of suspicion.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

LEAST_RATIO, LEAST_EXTRA_SECONDS = 1.3, 0.0002
_MOST_GAP_TICKS = 10

StepTimes = Mapping[int, Sequence[float]]
"""For each tick, in rising order, the seconds that its step took in each round."""


class Slowdown(NamedTuple):
    """A run of ticks, and the sums of each build's best times over it."""

    first_tick: int
    last_tick: int
    seconds: float
    other_seconds: float

    @property
    def ratio(self) -> float:
        return self.seconds / self.other_seconds


def slower_ticks(ours: StepTimes, theirs: StepTimes) -> list[int]:
    return [tick for tick in ours if _is_slower(ours[tick], theirs[tick])]


def find_slowdowns(ours: StepTimes, theirs: StepTimes) -> list[Slowdown]:
    """Return the runs of slower ticks, with the one that lost most time first. A run passes over a short gap."""
    runs: list[range] = []
    for tick in slower_ticks(ours, theirs):
        if runs and tick - runs[-1].stop <= _MOST_GAP_TICKS:
            runs[-1] = range(runs[-1].start, tick + 1)
        else:
            runs.append(range(tick, tick + 1))
    found = [Slowdown(run[0], run[-1], best_seconds(ours, run), best_seconds(theirs, run)) for run in runs]
    return sorted(found, key=lambda each: each.other_seconds - each.seconds)


def best_seconds(times: StepTimes, ticks: range) -> float:
    return sum(min(times[tick]) for tick in ticks)


def _is_slower(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """Our best time must be well above all of theirs but the worst, which chance seldom arranges."""
    usual = max(sorted(theirs)[:-1])
    return min(ours) > max(LEAST_RATIO * usual, usual + LEAST_EXTRA_SECONDS)
