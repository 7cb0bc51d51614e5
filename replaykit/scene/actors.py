"""Every actor of one moment in one table, and their motion from one tick to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.errors import ContractError
from replaykit.scene.batches import Actors
from replaykit.scene.world import LoadedStage

ACTOR = np.dtype(
    [
        ("position", "<f4", 3),
        ("phase", "<f4"),
        ("rotation", "<f4", 4),
        ("scale", "<f4", 3),
        ("size", "<f4"),
        ("color", "<f4", 3),
    ]
)
"""What is interpolated between ticks. `size` is the longest side. Shaders take each field by its name."""

ActorRows = NDArray[np.void]


@dataclass(frozen=True, eq=False)
class ActorTable:
    """A row for each actor. Those of one model stand together.

    Attributes:
        spans: each model's rows.
        by_id: the row numbers, in order of id.
    """

    rows: ActorRows
    ids: Ints
    teams: Ints
    jumped: Bools
    spans: Mapping[str, slice]
    by_id: Ints

    @classmethod
    def of(cls, batches: Iterable[Actors], stage: LoadedStage) -> "ActorTable":
        """Copy batches, so that the game may go on to change its arrays."""
        batches = list(batches)
        for batch in batches:
            stage.check_model(batch.model)
        batches.sort(key=lambda batch: batch.model)
        ids = np.concatenate([np.zeros(0, np.int64), *(batch.ids for batch in batches)])
        rows = np.zeros(len(ids), ACTOR)
        teams, jumped = np.zeros(len(ids), np.int64), np.zeros(len(ids), np.bool_)
        spans: dict[str, slice] = {}
        start = 0
        for batch in batches:
            span = slice(start, start + len(batch))
            _fill(rows[span], batch, stage)
            teams[span], jumped[span] = batch.teams, batch.jumped
            spans[batch.model] = slice(spans.get(batch.model, span).start, span.stop)
            start = span.stop
        by_id = np.argsort(ids, kind="stable")  # quick on the long sorted runs that ids usually have
        ordered = ids[by_id]
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise ContractError(f"two actors have the id {twice[0]}; give ids that are unique across batches")
        return cls(rows, ids, teams, jumped, spans, by_id)

    @property
    def positions(self) -> Floats:
        return self.rows["position"]

    @property
    def sizes(self) -> Floats:
        return self.rows["size"]

    def rows_in(self, other: "ActorTable") -> tuple[Ints, Bools]:
        """Return each actor's row in another table, and whether it has one there."""
        rows = np.zeros(len(self.ids), np.intp)
        if not len(other.ids):
            return rows, rows != 0
        places = np.searchsorted(other.ids[other.by_id], self.ids[self.by_id])
        rows[self.by_id] = other.by_id.take(places, mode="clip")
        return rows, other.ids[rows] == self.ids


NO_ACTORS = ActorTable(
    np.zeros(0, ACTOR), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.bool_), {}, np.zeros(0, np.intp)
)


class ActorMotion:
    """The way from one tick's table to the next. An actor that is about to vanish or jump stays where it is."""

    def __init__(self, start: ActorTable, end: ActorTable) -> None:
        self._start = start
        rows, found = start.rows_in(end)
        if not found.any():
            self._change = np.zeros_like(_as_floats(start.rows))
            return
        change = end.rows.take(rows)
        # q and -q are the same rotation; the nearer one turns the short way.
        far = np.einsum("ij,ij->i", change["rotation"], start.rows["rotation"]) < 0
        change["rotation"][np.flatnonzero(far)] *= -1
        self._change = _as_floats(change)
        self._change -= _as_floats(start.rows)
        change["phase"] = _unwrapped(start.rows["phase"], change["phase"])
        self._change[np.flatnonzero(~found | end.jumped[rows])] = 0

    def at(self, fraction: float) -> ActorTable:
        values = self._change * np.float32(fraction)
        values += _as_floats(self._start.rows)
        return replace(self._start, rows=values.reshape(-1).view(ACTOR))


def _as_floats(rows: ActorRows) -> Floats:
    """Return the same memory as a grid, on which numpy is far quicker than on fields."""
    return rows.view(np.float32).reshape(len(rows), ACTOR.itemsize // 4)


def _fill(rows: ActorRows, batch: Actors, stage: LoadedStage) -> None:
    rows["position"], rows["phase"], rows["scale"] = batch.positions, batch.phases, batch.scales
    x, y, z = np.abs(batch.scales.T)
    rows["size"] = np.maximum(np.maximum(x, y), z) * stage.bounds[batch.model].size
    rows["color"] = stage.team_colors(batch.teams) if batch.colors is None else batch.colors
    rotation = rows["rotation"]
    if batch.rotations is not None:
        rotation[:] = batch.rotations
        rotation[~batch.rotations.any(axis=1), 3] = 1
    elif batch.headings is not None:
        rotation[:, 1], rotation[:, 3] = np.sin(batch.headings / 2), np.cos(batch.headings / 2)
    else:
        rotation[:, 3] = 1


def _unwrapped(phases: Floats, changes: Floats) -> Floats:
    """Return changes in counts of walk cycles, less the whole cycles by which a count has wrapped round."""
    wraps_backward = (changes > 0.75) & (phases > 0) & (phases + changes < 1)
    return np.where(wraps_backward, changes - 1, changes - np.minimum(np.round(changes), 0))
