"""Trails: where actors have been. They look back a fixed time, so a frame does not depend on those before it."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Ints
from replaykit.core.errors import UsageError
from replaykit.sampling.annotations import Trail
from replaykit.scene.actors import ActorTable
from replaykit.scene.drawing_tables import NO_ID, POINT, LineTable
from replaykit.scene.drawings import MAX_LINE_POINTS

_MOST_STEPS, _MOST_STEPS_A_SECOND = 1200, 60
_REWIND_SECONDS = 3
_TAIL_WIDTH = 0.45

_FOOTPRINT = np.dtype([("id", "<i8"), ("tick", "<f8"), ("point", POINT)])


class _Paths(NamedTuple):
    """Footprints by actor and then by tick, and the rows at which a new path begins."""

    rows: NDArray[np.void]
    starts: NDArray[np.bool_]


def trail_ticks(trail: Trail, tick_rate: Fraction, tick: int) -> range:
    """Return the ticks that a trail at one tick, and until the next, is made from."""
    stride = _stride(trail, tick_rate)
    first = max(tick - math.ceil(trail.seconds * tick_rate), 0)
    return range(first - first % stride, tick + 1)


def _stride(trail: Trail, tick_rate: Fraction) -> int:
    return max(math.ceil(tick_rate / _MOST_STEPS_A_SECOND), math.ceil(trail.seconds * tick_rate / _MOST_STEPS))


class TrailHistory:
    """The footprints of one trail over a span of ticks, which moves with the frames that are asked for."""

    def __init__(self, trail: Trail, tick_rate: Fraction) -> None:
        self._trail, self._tick_rate = trail, tick_rate
        self._stride = _stride(trail, tick_rate)
        self._added: set[int] = set()
        self._footprints: dict[int, NDArray[np.void]] = {}
        self._jumps: dict[int, Ints] = {}
        self._paths: tuple[int, _Paths] | None = None

    def move_to(self, tick: int) -> list[int]:
        """Forget what is far from a tick, and return the ticks that must be added for it."""
        wanted, spare = trail_ticks(self._trail, self._tick_rate, tick), math.ceil(_REWIND_SECONDS * self._tick_rate)
        if self._paths and self._paths[0] == tick:
            return []
        self._paths = None
        for each in [each for each in self._added if not wanted.start - spare <= each <= tick + 1]:
            self._added.remove(each)
            self._footprints.pop(each, None)
            self._jumps.pop(each, None)
        # A step back costs a seek, so it reads on ahead for the frames that follow.
        going_back = wanted.start not in self._added and tick in self._added
        first = max(wanted.start - spare, 0) if going_back else wanted.start
        return [each for each in range(first, tick + 1) if each not in self._added]

    def lines(self, place: float, actors: ActorTable, rows: Ints) -> LineTable:
        """Return the trails at a count of ticks that it has been moved to. They end at the `actors` there."""
        tick = math.floor(place)
        if self._paths is None or self._paths[0] != tick:
            self._paths = tick, self._join(tick, self._footprints_of(actors, rows, math.inf))
        footprints, starts = self._paths[1]
        heads = footprints["tick"] == math.inf
        points = footprints["point"].copy()
        points[heads] = self._footprints_of(actors, rows, place)["point"]
        ages = np.where(heads, 0, place - footprints["tick"]) / (self._trail.seconds * float(self._tick_rate))
        youths = np.clip(1 - ages, 0, 1).astype(np.float32)
        points["opacity"] *= youths * (2 - youths)
        points["width"] *= _TAIL_WIDTH + (1 - _TAIL_WIDTH) * youths
        counts = np.diff(np.flatnonzero(np.append(starts, True)))
        return LineTable("", False, points, counts, np.zeros(len(counts), np.bool_), np.full(len(counts), NO_ID))

    def add(self, tick: int, actors: ActorTable, rows: Ints) -> None:
        """Take a tick's actors, of which the trail is of some rows."""
        if len(rows) * (steps := math.ceil(self._trail.seconds * self._tick_rate / self._stride)) > MAX_LINE_POINTS:
            raise UsageError(
                f"at tick {tick}, trails of {len(rows):,} actors would take {len(rows) * steps:,} points, and the "
                f"limit is {MAX_LINE_POINTS:,}; choose fewer actors, or a shorter length"
            )
        if tick % self._stride == 0:
            self._footprints[tick] = self._footprints_of(actors, rows, tick)
        if actors.jumped[rows].any():
            self._jumps[tick] = actors.ids[rows[actors.jumped[rows]]]
        self._added.add(tick)

    def _footprints_of(self, actors: ActorTable, rows: Ints, tick: float) -> NDArray[np.void]:
        """Return them in order of id."""
        rows, trail = rows[np.argsort(actors.ids[rows], kind="stable")], self._trail
        footprints, chosen = np.zeros(len(rows), _FOOTPRINT), actors.rows.take(rows)
        footprints["id"], footprints["tick"], points = actors.ids[rows], tick, footprints["point"]
        points["position"], points["width"], points["opacity"] = chosen["position"], trail.width, chosen["opacity"]
        points["color"] = trail.color or chosen["color"]
        return footprints

    def _join(self, tick: int, heads: NDArray[np.void]) -> _Paths:
        """A path breaks where its actor jumped, or was not seen."""
        ticks = trail_ticks(self._trail, self._tick_rate, tick)[:: self._stride]
        parts = [*(self._footprints[each] for each in ticks), heads]
        rows, steps = np.concatenate(parts), np.arange(len(parts)).repeat(list(map(len, parts)))
        arrived = np.zeros(len(rows), np.bool_)
        for jump, ids in self._jumps.items():
            if ticks.start < jump <= tick:
                first, last = steps.searchsorted(math.ceil((jump - ticks.start) / self._stride) + np.arange(2))
                arrived[first:last] |= np.isin(rows["id"][first:last], ids)
        order = np.argsort(rows["id"], kind="stable")
        rows, starts = rows.take(order), arrived[order]
        starts[1:] |= (np.diff(rows["id"]) != 0) | (np.diff(steps[order]) != 1)
        starts[:1] = True
        return _Paths(rows, starts)
