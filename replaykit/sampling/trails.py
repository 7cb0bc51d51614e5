"""Trails: where actors have been. They look back a fixed time, so a frame does not depend on those before it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import UsageError
from replaykit.sampling.annotations import Trail
from replaykit.scene.actors import ActorTable
from replaykit.scene.drawings import MAX_LINE_POINTS
from replaykit.scene.trails import STRETCH_STEPS, TrailStretch, TrailTable

_MOST_STEPS, _MOST_STEPS_A_SECOND = 1200, 60
_REWIND_SECONDS = 3


class _Footprints(NamedTuple):
    """Where some actors are at a count of ticks, in order of id, as `TrailStretch` has its points."""

    tick: float
    ids: Ints
    points: Floats

    @classmethod
    def of(cls, tick: float, actors: ActorTable, rows: Ints) -> "_Footprints":
        rows = rows[np.argsort(actors.ids[rows], kind="stable")]
        chosen, points = actors.rows.take(rows), np.ones((len(rows), 8), np.float32)
        points[:, :3], points[:, 4:7], points[:, 7] = chosen["position"], chosen["color"], chosen["opacity"]
        return cls(tick, actors.ids[rows], points)


def trail_ticks(trail: Trail, tick_rate: Fraction, tick: int) -> range:
    """Return the ticks that a trail at one tick, and until the next, is made from. They begin with a stretch."""
    first = max(tick - math.ceil(trail.seconds * tick_rate), 0)
    return range(first - first % (_stride(trail, tick_rate) * STRETCH_STEPS), tick + 1)


def _stride(trail: Trail, tick_rate: Fraction) -> int:
    ticks = min(trail.seconds, trail.longest) * tick_rate
    return max(math.ceil(tick_rate / _MOST_STEPS_A_SECOND), math.ceil(ticks / _MOST_STEPS))


class TrailHistory:
    """The footprints of one trail over a span of ticks, which moves with the frames that are asked for."""

    def __init__(self, trail: Trail, tick_rate: Fraction) -> None:
        self._trail, self._tick_rate = trail, tick_rate
        self._stride = _stride(trail, tick_rate)
        self._added = range(0)
        self._footprints: dict[int, _Footprints] = {}
        self._jumps: dict[int, Ints] = {}
        self._stretches: dict[int, TrailStretch] = {}

    def lacks(self, tick: int) -> list[int]:
        """Return the ticks that must be added before `move_to` a tick."""
        wanted, added = trail_ticks(self._trail, self._tick_rate, tick), self._added
        span = self._span_for(wanted)
        return [*range(span.start, min(added.start, span.stop)), *range(max(added.stop, span.start), span.stop)]

    def add(self, tick: int, actors: ActorTable, rows: Ints) -> None:
        """Take a tick's actors, of which the trail is of some rows."""
        steps = min(math.ceil(self._trail.seconds * self._tick_rate), tick) // self._stride
        if len(rows) * steps > MAX_LINE_POINTS:
            raise UsageError(
                f"at tick {tick}, trails of {len(rows):,} actors would take {len(rows) * steps:,} points, and the "
                f"limit is {MAX_LINE_POINTS:,}; choose fewer actors, or a shorter length"
            )
        if tick % self._stride == 0:
            self._footprints[tick] = _Footprints.of(tick, actors, rows)
        if actors.jumped[rows].any():
            self._jumps[tick] = actors.ids[rows[actors.jumped[rows]]]

    def move_to(self, tick: int) -> None:
        """Forget what is far from a tick."""
        span = self._span_for(trail_ticks(self._trail, self._tick_rate, tick))
        if span != self._added:
            self._added = span
            for kept in (self._footprints, self._jumps, self._stretches):
                for each in [each for each in kept if each not in span]:
                    del kept[each]

    def table(self, place: float, actors: ActorTable, rows: Ints) -> TrailTable:
        """Return the trails at a count of ticks that it has been moved to. They end at the `actors` there."""
        trail, tick, reach = self._trail, math.floor(place), self._stride * STRETCH_STEPS
        *whole, last = trail_ticks(trail, self._tick_rate, tick)[::reach]
        for first in (first for first in whole if first not in self._stretches):
            self._stretches[first] = self._stretch(self._between(first, first + reach), first + reach)
        head = self._stretch([*self._between(last, tick), _Footprints.of(place, actors, rows)], tick)
        stretches = [*(self._stretches[first] for first in whole), head]
        return TrailTable(stretches, place, trail.seconds * float(self._tick_rate), trail.width, trail.color)

    def _span_for(self, wanted: range) -> range:
        """A step back costs a seek, so it reads some seconds more, for the frames that follow."""
        added, spare = self._added, math.ceil(_REWIND_SECONDS * self._tick_rate)
        if wanted.start >= added.stop or wanted.stop <= added.start:
            return wanted
        earliest = max(wanted.start - spare, 0)
        first = earliest if wanted.start < added.start else max(added.start, earliest)
        return range(first, max(wanted.stop, min(added.stop, wanted.stop + spare)))

    def _between(self, first: int, last: int) -> list[_Footprints]:
        return [self._footprints[tick] for tick in range(first, last + 1, self._stride)]

    def _stretch(self, steps: Sequence[_Footprints], last_tick: int) -> TrailStretch:
        """A path breaks where its actor jumped, or was not seen."""
        ids = steps[0].ids
        if all(np.array_equal(each.ids, ids) for each in steps):
            points, seen = np.stack([each.points for each in steps]), np.ones((len(steps), len(ids)), np.bool_)
        else:
            ids = np.unique(np.concatenate([each.ids for each in steps]))
            points, seen = np.zeros((len(steps), len(ids), 8), np.float32), np.zeros((len(steps), len(ids)), np.bool_)
            for number, each in enumerate(steps):
                columns = ids.searchsorted(each.ids)
                points[number, columns], seen[number, columns] = each.points, True
        joined, first = seen[:-1] & seen[1:], int(steps[0].tick)
        for tick in self._jumps.keys() & range(first + 1, last_tick + 1):
            joined[(tick - first - 1) // self._stride] &= ~np.isin(ids, self._jumps[tick])
        return TrailStretch.of([each.tick for each in steps], points, joined)
