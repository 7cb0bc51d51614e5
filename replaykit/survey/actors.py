"""The actors of one tick as a table, and their motion toward the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError
from replaykit.scene.batches import Actors, Batch
from replaykit.simulation.contract import ask, blame
from replaykit.survey.setting import Scenery

# An actor's row, as the renderer's shaders take it. SIZE is its longest side.
POSITION, PHASE, ROTATION, SCALE, SIZE, COLOR = slice(0, 3), 3, slice(4, 8), slice(8, 11), 11, slice(12, 15)
ROW_FLOATS = 16


def batches(sim: Any, method: str, kind: type[Batch], tick: int) -> list[Batch]:
    """Call `scene` or `cues`, and return the batches that are not empty."""
    given = ask(sim, method, tick)
    try:
        items = [given] if isinstance(given, kind) else list(given) if isinstance(given, Iterable) else [given]
    except Exception as error:  # a generator runs only now
        raise blame(error, method, tick) from error
    for item in items:
        if not isinstance(item, kind):
            raise ContractError(
                f"{method}() at tick {tick} gave a {type(item).__name__}; return a list of rk.{kind.__name__}"
            )
    return [item for item in items if len(item)]


def scene_of(sim: Any, scenery: Scenery, tick: int) -> list[Actors]:
    scene = batches(sim, "scene", Actors, tick)
    try:
        for batch in scene:
            scenery.check_model(batch.model)
    except ContractError as error:
        raise blame(error, "scene", tick) from None
    return scene


@dataclass(frozen=True)
class Tableau:
    """Every actor of a tick, copied into one table in which each model has a span of rows."""

    ids: Ints
    teams: Ints
    jumped: NDArray[np.bool_]
    rows: Floats
    spans: Mapping[str, slice]
    by_id: Ints

    @classmethod
    def of(cls, sim: Any, scenery: Scenery, tick: int) -> "Tableau":
        scene = sorted(scene_of(sim, scenery, tick), key=lambda batch: batch.model)
        ids = np.concatenate([np.zeros(0, np.int64), *(batch.ids for batch in scene)])
        rows = np.zeros((len(ids), ROW_FLOATS), np.float32)
        teams, jumped = np.zeros(len(ids), np.int64), np.zeros(len(ids), np.bool_)
        spans: dict[str, slice] = {}
        start = 0
        for batch in scene:
            span = slice(start, start + len(batch))
            _fill(rows[span], batch, scenery)
            teams[span], jumped[span] = batch.teams, batch.jumped
            spans[batch.model] = slice(spans.get(batch.model, span).start, span.stop)
            start = span.stop
        by_id = np.argsort(ids, kind="stable")  # quick on the long sorted runs that ids usually have
        ordered = ids[by_id]
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise ContractError(
                f"scene() at tick {tick}: two actors have the id {twice[0]}; give ids that are unique across batches"
            )
        return cls(ids, teams, jumped, rows, spans, by_id)

    def rows_in(self, other: "Tableau") -> tuple[Ints, NDArray[np.bool_]]:
        """Return each actor's row in another tableau, and whether it has one there."""
        rows = np.zeros(len(self.ids), np.intp)
        if not len(other.ids):
            return rows, rows != 0
        places = np.searchsorted(other.ids[other.by_id], self.ids[self.by_id])
        rows[self.by_id] = other.by_id.take(places, mode="clip")
        return rows, other.ids[rows] == self.ids


class Motion:
    """The way from one tableau to the next. An actor that is about to vanish or jump stays where it is."""

    def __init__(self, start: Tableau, end: Tableau) -> None:
        self._start = start
        rows, found = start.rows_in(end)
        if not found.any():
            self._change = np.zeros_like(start.rows)
            return
        change = end.rows.take(rows, axis=0)
        # q and -q are the same rotation; the nearer one turns the short way.
        far = np.einsum("ij,ij->i", change[:, ROTATION], start.rows[:, ROTATION]) < 0
        change[np.flatnonzero(far), ROTATION] *= -1
        change -= start.rows
        # A count of walk cycles that wraps round must not run backward through all of them.
        change[:, PHASE] -= np.round(change[:, PHASE])
        change[np.flatnonzero(~found | end.jumped[rows])] = 0
        self._change = change

    def at(self, fraction: float) -> Floats:
        rows = self._change * np.float32(fraction)
        rows += self._start.rows
        return rows


def _fill(rows: Floats, batch: Actors, scenery: Scenery) -> None:
    rows[:, POSITION] = batch.positions
    rows[:, PHASE] = batch.phases
    rows[:, SCALE] = batch.scales
    x, y, z = np.abs(batch.scales.T)
    rows[:, SIZE] = np.maximum(np.maximum(x, y), z) * scenery.bounds(batch.model)[2]
    rows[:, COLOR] = scenery.team_colors(batch.teams) if batch.colors is None else batch.colors
    rotation = rows[:, ROTATION]
    if batch.rotations is not None:
        rotation[:] = batch.rotations
        rotation[~batch.rotations.any(axis=1), 3] = 1
    elif batch.headings is not None:
        rotation[:, 1], rotation[:, 3] = np.sin(batch.headings / 2), np.cos(batch.headings / 2)
    else:
        rotation[:, 3] = 1
