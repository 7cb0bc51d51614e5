"""The cues of some ticks, as columns for each kind."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from replaykit.baking.columns import (
    differences,
    pack_column,
    step_exponents,
    unpack_bounded,
    unpack_column,
    unpack_steps,
)
from replaykit.baking.limits import MAX_CHUNK_ROWS, MAX_TICK_BATCHES
from replaykit.core.columns import Floats, Ints
from replaykit.scene.batches import Cues
from replaykit.scene.world import LoadedStage

_POSITION, _END, _STRENGTH, _OFFSET, _DURATION, _TEAM = slice(0, 3), slice(3, 6), 6, 7, 8, 9
_WIDTH = 10
_STRENGTH_STEP, _OFFSET_STEP, _DURATION_STEP = 1 / 256, 1 / 1024, 1 / 1024
_COARSE_OFFSET_STEP = 1 / 32


class CueBatch(NamedTuple):
    """A copy of some `Cues` in replaykit's coordinates, with a row for each."""

    kind: str
    rows: Floats

    @classmethod
    def of(cls, batch: Cues) -> "CueBatch":
        rest = batch.strengths, batch.offsets, batch.durations, batch.teams
        return cls(batch.kind, np.column_stack([batch.positions, batch.ends, *rest]))


def encode_cues(
    ticks: Sequence[Sequence[CueBatch]], stage: LoadedStage, tolerance: float, *, coarse: bool
) -> dict[str, Any] | None:
    """Their order is kept, since it gives each its variations."""
    if not (batches := [batch for each in ticks for batch in each]):
        return None
    kinds = list(dict.fromkeys(batch.kind for batch in batches))
    by_kind = [np.concatenate([batch.rows for batch in batches if batch.kind == kind]) for kind in kinds]
    return {
        "kinds": kinds,
        "batches": pack_column([len(each) for each in ticks]),
        "kind": pack_column([kinds.index(batch.kind) for batch in batches]),
        "count": pack_column([len(batch.rows) for batch in batches]),
        "columns": [
            _encode_rows(rows, stage, tolerance, _COARSE_OFFSET_STEP if coarse else _OFFSET_STEP) for rows in by_kind
        ],
    }


def _encode_rows(rows: Floats, stage: LoadedStage, tolerance: float, offset_step: float) -> dict[str, Any]:
    rows = _lifted(rows, stage, -1)
    steps = [
        *[tolerance] * 6,
        _STRENGTH_STEP * min(np.abs(rows[:, _STRENGTH]).max(), 1),
        offset_step,
        _DURATION_STEP,
        1,
    ]
    largest = np.abs(rows).max(axis=0)
    largest[: _END.stop] = largest[: _END.stop].max()
    exponents = step_exponents(steps, largest)
    values = np.rint(np.ldexp(rows, -exponents)).astype(np.int64).T
    values[_DURATION] = np.maximum(values[_DURATION], rows[:, _DURATION] > 0)  # since 0 asks for the usual one
    values[_END] -= values[_POSITION]
    values[_POSITION] = differences(values[_POSITION])
    return {"exponents": pack_column(exponents), "values": [pack_column(row) for row in values]}


def _lifted(rows: Floats, stage: LoadedStage, sign: int) -> Floats:
    """Return rows with the terrain's heights under their two ends added, or taken away."""
    if not stage.terrain:
        return rows
    rows = rows.copy()
    for x, y, z in (rows[:, _POSITION].T, rows[:, _END].T):
        y += sign * stage.terrain.height_at(x, z)
    return rows


class CueColumns:
    """What `encode_cues` gave for some ticks. Raises ValueError if it is not that."""

    def __init__(self, data: Mapping[str, Any], ticks: int, stage: LoadedStage) -> None:
        self._stage, self._kinds = stage, list(data["kinds"])
        if not all(kind in stage.cue_styles for kind in self._kinds) or len(self._kinds) > len(stage.cue_styles):
            raise ValueError("they have a kind of cue that the stage lacks")
        self._edges = np.append(0, np.cumsum(unpack_bounded(data["batches"], ticks, 0, MAX_TICK_BATCHES)))
        self._kind = unpack_bounded(data["kind"], int(self._edges[-1]), 0, len(self._kinds) - 1)
        self._count = unpack_bounded(data["count"], len(self._kind), 1, MAX_CHUNK_ROWS)
        if self._count.sum() > MAX_CHUNK_ROWS:
            raise ValueError(f"they have more than {MAX_CHUNK_ROWS:,} cues")
        order = self._kind.argsort(kind="stable")
        self._start: Ints = np.zeros_like(self._count)
        self._start[order] = np.cumsum(self._count[order]) - self._count[order]
        totals = np.bincount(self._kind, self._count, len(self._kinds)).astype(np.int64).tolist()
        self._rows = np.concatenate([self._decode(*each) for each in zip(data["columns"], totals, strict=True)])

    def at(self, tick: int) -> list[Cues]:
        """Return the batches in the game's own coordinates. `tick` counts from the first that was encoded."""
        batches, outward = [], self._stage.axes.outward
        for number in range(self._edges[tick], self._edges[tick + 1]):
            rows = self._rows[self._start[number] :][: self._count[number]]
            batch = Cues(
                self._kinds[self._kind[number]],
                outward(rows[:, _POSITION]),
                ends=outward(rows[:, _END]),
                strengths=rows[:, _STRENGTH],
                teams=rows[:, _TEAM].astype(np.int64),
                offsets=rows[:, _OFFSET],
                durations=rows[:, _DURATION],
            )
            batches.append(batch)
        return batches

    def _decode(self, data: Mapping[str, Any], count: int) -> Floats:
        if len(data["values"]) != _WIDTH:
            raise ValueError("their cues have the wrong count of columns")
        values = np.array([unpack_column(each, count) for each in data["values"]])
        values[_POSITION] = np.cumsum(values[_POSITION], axis=1)
        values[_END] += values[_POSITION]
        return _lifted(values.T * unpack_steps(data["exponents"], _WIDTH), self._stage, 1)
