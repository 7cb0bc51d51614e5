"""Every actor of one moment in one table, and their motion from one tick to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.errors import ContractError
from replaykit.scene.batches import Actors
from replaykit.scene.rotations import normalised
from replaykit.scene.skeleton import PLAYING, REST
from replaykit.scene.world import LoadedStage

ACTOR = np.dtype(
    [
        ("position", "<f4", 3),
        ("phase", "<f4"),
        ("rotation", "<f4", 4),
        ("scale", "<f4", 3),
        ("size", "<f4"),
        ("color", "<f4", 3),
        ("opacity", "<f4"),
    ]
)
"""What is interpolated between ticks. `size` is the longest side."""

ActorRows = NDArray[np.void]

_HALF_TURN_COSINE = 0.01
_HALF_TURN_AXIS = (0.1, 1, 0.01)


@dataclass(frozen=True, eq=False)
class ActorTable:
    """A row for each actor. Those of one model stand together.

    Attributes:
        spans: each model's rows.
        by_id: the row numbers, in order of id.
        playing: rows of `PLAYING`, if any model of the stage has clips.
        names: None if no actor has one.
    """

    rows: ActorRows
    ids: Ints
    teams: Ints
    jumped: Bools
    spans: Mapping[str, slice]
    by_id: Ints
    playing: NDArray[np.void] | None = None
    names: NDArray[np.str_] | None = None

    @classmethod
    def of(cls, batches: Iterable[Actors], stage: LoadedStage, time: float = 0.0) -> "ActorTable":
        """Copy batches, so that the game may go on to change its arrays. `time` is replay time."""
        batches = list(batches)
        for batch in batches:
            stage.check_model(batch.model)
        batches.sort(key=lambda batch: batch.model)
        ids = np.concatenate([np.zeros(0, np.int64), *(batch.ids for batch in batches)])
        rows = np.zeros(len(ids), ACTOR)
        teams, jumped = np.zeros(len(ids), np.int64), np.zeros(len(ids), np.bool_)
        playing = np.zeros(len(ids), PLAYING) if stage.has_clips else None
        spans: dict[str, slice] = {}
        start = 0
        for batch in batches:
            span = slice(start, start + len(batch))
            _fill(rows[span], batch, stage)
            if playing is not None or batch.clips is not None:
                _fill_playing(np.zeros(len(batch), PLAYING) if playing is None else playing[span], batch, stage, time)
            teams[span], jumped[span] = batch.teams, batch.jumped
            spans[batch.model] = slice(spans.get(batch.model, span).start, span.stop)
            start = span.stop
        by_id = np.argsort(ids, kind="stable")  # quick on the long sorted runs that ids usually have
        ordered = ids[by_id]
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise ContractError(f"two actors have the id {twice[0]}; give ids that are unique across batches")
        names = None
        if any(batch.names is not None for batch in batches):
            names = np.concatenate([np.full(len(each), "") if each.names is None else each.names for each in batches])
        return cls(rows, ids, teams, jumped, spans, by_id, playing, names)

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
    """The way from one tick's table to the next. An actor that is about to vanish or jump stays where it is.

    Nothing is worked out until it is needed, since every frame of a fast game may fall on a tick.

    Args:
        seconds: between the two ticks.
    """

    def __init__(self, start: ActorTable, end: ActorTable, seconds: float) -> None:
        self.start, self._end, self._seconds = start, end, seconds

    @cached_property
    def change(self) -> Floats:
        """What each number of each of `start`'s rows gains on the way."""
        start, end, (rows, found) = self.start, self._end, self._rows_in_end
        if not found.any():
            return np.zeros_like(as_floats(start.rows))
        fields = end.rows.take(rows)
        fields["rotation"][np.flatnonzero(_turns_wrong_way(start.rows["rotation"], fields["rotation"]))] *= -1
        change = as_floats(fields)
        change -= as_floats(start.rows)
        fields["phase"] = _unwrapped(start.rows["phase"], fields["phase"])
        change[np.flatnonzero(~found | end.jumped[rows])] = 0
        return change

    def at(self, fraction: float) -> ActorTable:
        if not fraction:
            return self.start
        values = self.change * np.float32(fraction)
        values += as_floats(self.start.rows)
        if (playing := self.start.playing) is not None:
            playing = playing.copy()
            playing["time"] += self._clip_change * fraction
        return replace(self.start, rows=values.reshape(-1).view(ACTOR), playing=playing)

    @cached_property
    def _rows_in_end(self) -> tuple[Ints, Bools]:
        return self.start.rows_in(self._end)

    @cached_property
    def _clip_change(self) -> Floats:
        rows, found = self._rows_in_end
        if self.start.playing is None or self._end.playing is None or not found.any():
            return np.full(len(rows), self._seconds)
        now, then = self.start.playing, self._end.playing[rows]
        goes_on = found & (then["clip"] == now["clip"]) & (then["seconds"] == now["seconds"])
        steps = then["time"] - now["time"]
        # A time that falls by over half its clip has wrapped round.
        steps -= now["seconds"] * np.minimum(np.round(steps / np.maximum(now["seconds"], 1e-9)), 0)
        return np.where(goes_on, steps.astype(np.float64), self._seconds)


def _turns_wrong_way(starts: Floats, ends: Floats) -> Bools:
    """q and -q are the same rotation. Return where it is -end that turns the short way.

    In a half turn, rounding would choose the way, and a baked replay would differ from its game. So it goes left.
    """
    cosines = np.einsum("ij,ij->i", starts, ends)
    if len(near := np.flatnonzero(np.abs(cosines) < _HALF_TURN_COSINE)):
        start, end = normalised(starts[near]), normalised(ends[near])
        axes = start[:, 3:] * end[:, :3] - end[:, 3:] * start[:, :3] + np.cross(start[:, :3], end[:, :3])
        is_half = np.abs(np.einsum("ij,ij->i", start, end)) < _HALF_TURN_COSINE
        cosines[near[is_half]] = axes[is_half] @ _HALF_TURN_AXIS
    return np.asarray(cosines < 0)


def as_floats(rows: ActorRows) -> Floats:
    """Return the same memory as a grid, on which numpy is far quicker than on fields."""
    return rows.view(np.float32).reshape(len(rows), ACTOR.itemsize // 4)


def _fill(rows: ActorRows, batch: Actors, stage: LoadedStage) -> None:
    rows["position"], rows["phase"], rows["scale"] = batch.positions, batch.phases, batch.scales
    x, y, z = np.abs(batch.scales.T)
    rows["size"] = np.maximum(np.maximum(x, y), z) * stage.bounds[batch.model].size
    rows["color"] = stage.team_colors(batch.teams) if batch.colors is None else batch.colors
    rows["opacity"] = 1 if batch.opacities is None else batch.opacities
    rotation = rows["rotation"]
    if batch.rotations is not None:
        rotation[:] = batch.rotations
        rotation[~batch.rotations.any(axis=1), 3] = 1
    elif batch.headings is not None:
        rotation[:, 1], rotation[:, 3] = np.sin(batch.headings / 2), np.cos(batch.headings / 2)
    else:
        rotation[:, 3] = 1


def _fill_playing(rows: NDArray[np.void], batch: Actors, stage: LoadedStage, time: float) -> None:
    rows["clip"], rows["time"] = REST, time if batch.clip_times is None else batch.clip_times
    if batch.clips is None:
        return
    skeleton = stage.models[batch.model].skeleton if batch.model in stage.models else None
    for name in filter(None, np.unique(batch.clips).tolist()):
        if skeleton is None:
            raise ContractError(f"the model {batch.model!r} has no clips, so it cannot play {name!r}")
        try:
            number = skeleton.clip_number(name)
        except ContractError as error:
            raise ContractError(f"the model {batch.model!r}: {error}") from None
        chosen = batch.clips == name
        rows["clip"][chosen], rows["seconds"][chosen] = number, skeleton.clips[number].seconds


def _unwrapped(phases: Floats, changes: Floats) -> Floats:
    """Return changes in counts of walk cycles, less the whole cycles by which a count has wrapped round."""
    wraps_backward = (changes > 0.75) & (phases > 0) & (phases + changes < 1)
    return np.where(wraps_backward, changes - 1, changes - np.minimum(np.round(changes), 0))
