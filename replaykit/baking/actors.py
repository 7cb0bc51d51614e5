"""The actors of some ticks as tracks: runs of ticks in which one actor keeps its model, team, name and clip."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from replaykit.baking.columns import differences, pack_column, unpack_bounded, unpack_column
from replaykit.baking.curves import Curves, encode_curves
from replaykit.baking.limits import MAX_CHUNK_ROWS, MAX_NAME_CHARACTERS
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.scene.actors import ACTOR, ActorTable
from replaykit.scene.batches import Actors
from replaykit.scene.rotations import normalised
from replaykit.scene.skeleton import REST
from replaykit.scene.world import LoadedStage

FINEST_SHARE = 1 / 2048
"""The default tolerance, in actors' sizes: half a pixel of an actor that fills the height of a 1080p picture."""

_SHADE_TOLERANCE, _CLIP_SECONDS_TOLERANCE = 1 / 512, 1 / 1000
_MOST_RADIANS, _MOST_CYCLES = 0.4, 0.25
_STRIDE_SIZES = 1.2
"""A figure's feet move at most about this many of its sizes for each walk cycle."""
_GROUNDED_SIZES = 2
_EXACT_TOLERANCES = 16
"""An actor of over so many tolerances in size is exact while it stands still, since it may be a piece of the level."""

_ID, _MODEL, _TEAM, _NAME, _CLIP = range(5)
_GROUNDED, _TILTS, _JUMPED = 1, 2, 4
_WIDTHS = {"position": 3, "heading": 1, "rotation": 4, "scale": 3, "shade": 4, "phase": 1, "clip": 1}


class EncodedActors(NamedTuple):
    """`tolerance` is that of a typical actor, or 0 if there is none."""

    data: dict[str, Any] | None
    tolerance: float


def encode_actors(tables: Sequence[ActorTable], stage: LoadedStage, tolerance: float | None) -> EncodedActors:
    """Encode the tables of consecutive ticks. `tolerance` is in metres, or None to scale it to each actor."""
    if not any(len(table.ids) for table in tables):
        return EncodedActors(None, tolerance or 0)
    tracks = _Tracks(tables, stage)
    typical = tracks.typical_size() * FINEST_SHARE
    finest = np.minimum(tracks.sizes * FINEST_SHARE, typical)
    is_camera = np.isin(tracks.models, list(stage.cameras))[tracks.labels[_MODEL]]
    tolerances = finest if tolerance is None else np.where(is_camera, np.minimum(finest, tolerance), tolerance)
    positions, is_grounded = tracks.over_ground()
    tilts = tracks.tilts
    reaches, level_reaches = tracks.reaches()
    shades = np.vstack([tracks.column("color") - tracks.team_colors(), 1 - tracks.column("opacity")])
    everyone, plays = np.ones_like(tilts), tracks.labels[_CLIP] != REST
    is_large = tracks.sizes > _EXACT_TOLERANCES * tolerances
    stands = is_large & tracks.keeps("position")
    turn_tolerances = np.where(stands & tracks.keeps("rotation"), 0, tolerances)
    scale_tolerances = np.where(is_large & tracks.keeps("scale"), 0, np.minimum(finest, tolerances))
    curves = {
        "position": (everyone, positions, np.where(stands, 0, tolerances)),
        "heading": (~tilts, tracks.headings(), np.minimum(turn_tolerances / level_reaches, _MOST_RADIANS)),
        "rotation": (tilts, tracks.rotations(), np.minimum(turn_tolerances / reaches, _MOST_RADIANS) / 2),
        "scale": (everyone, tracks.column("scale"), scale_tolerances * tracks.scales / reaches),
        "shade": (everyone, shades, np.full(len(tilts), _SHADE_TOLERANCE)),
        "phase": (
            everyone,
            tracks.column("phase"),
            np.minimum(tolerances / _STRIDE_SIZES / tracks.sizes, _MOST_CYCLES),
        ),
        "clip": (plays, *tracks.clip_turns()),
    }
    data = {
        "models": tracks.models,
        "names": tracks.names,
        "ids": pack_column(differences(tracks.labels[_ID])),
        "model": pack_column(tracks.labels[_MODEL]),
        "team": pack_column(tracks.labels[_TEAM]),
        "name": pack_column(tracks.labels[_NAME]),
        "clip": pack_column(tracks.labels[_CLIP]),
        "start": pack_column(tracks.first_ticks),
        "length": pack_column(tracks.lengths),
        "flags": pack_column(is_grounded * _GROUNDED + tilts * _TILTS + tracks.jumped * _JUMPED),
        "curves": {name: tracks.encode(*curve) for name, curve in curves.items() if curve[0].any()},
    }
    return EncodedActors(data, tolerance or typical)


class _Tracks:
    """The rows of some tables, sorted by actor and then by tick. Each array below has an item for each track.

    Attributes:
        labels: its id, and the numbers of its model, team, name and clip.
        tilts: whether it turns about more than the upright axis.
        sizes, scales: the largest that it has.
    """

    def __init__(self, tables: Sequence[ActorTable], stage: LoadedStage) -> None:
        self._stage, self._ticks = stage, len(tables)
        models: dict[str, int] = {}
        names = {"": 0}
        labels = np.concatenate(list(_labels(tables, models, names)), axis=1)
        self.models, self.names = list(models), list(names)
        ticks = np.arange(len(tables)).repeat([len(table.ids) for table in tables])
        order = labels[_ID].argsort(kind="stable")
        labels, ticks = labels[:, order], ticks[order]
        jumped = np.concatenate([table.jumped for table in tables])[order]
        rows = np.frombuffer(b"".join([table.rows.tobytes() for table in tables]), np.float32)
        self._columns = rows.reshape(len(order), -1).take(order, axis=0).T
        self._playing = None
        if stage.has_clips:
            self._playing = np.concatenate([table.playing for table in tables if table.playing is not None])[order]

        tilts = np.asarray(self.column("rotation")[::2].any(axis=0))
        begins = jumped.copy()
        begins[0] = True
        begins[1:] |= (np.diff(ticks) != 1) | np.diff(tilts) | (labels[:, 1:] != labels[:, :-1]).any(axis=0)
        # An actor that is wholly solid or unseen is drawn in another way, so it must stay exactly that.
        (opacities,) = self.column("opacity")
        begins[1:] |= np.diff(opacities == 0) | np.diff(opacities == 1)
        self._starts = np.flatnonzero(begins)
        self.lengths = np.diff(self._starts, append=len(begins))
        self.labels, self.first_ticks, self.jumped = labels[:, self._starts], ticks[self._starts], jumped[self._starts]
        self.tilts = tilts[self._starts]
        self.sizes = np.maximum(self.greatest(self.column("size")[0]).astype(np.float64), 1e-12)
        self.scales = np.maximum(self.greatest(np.abs(self.column("scale")).max(axis=0)).astype(np.float64), 1e-12)

    def column(self, name: str) -> Floats:
        """Return a field of `ACTOR`, with a row for each of its components."""
        assert ACTOR.fields
        kind, offset = ACTOR.fields[name][:2]
        return np.ascontiguousarray(self._columns[offset // 4 : (offset + kind.itemsize) // 4])

    def greatest(self, samples: Floats) -> Floats:
        return np.maximum.reduceat(samples, self._starts)

    def keeps(self, name: str) -> Bools:
        """Return which are seen never to change a field of `ACTOR`. One tick among others is too few to tell."""
        is_constant = np.all([self._spread(row) == 0 for row in self.column(name)], axis=0)
        return np.asarray(is_constant & (self.lengths >= min(self._ticks, 2)))

    def encode(self, chosen: Bools, samples: Floats, tolerances: Floats) -> dict[str, Any]:
        if not chosen.all():
            samples = samples[:, chosen.repeat(self.lengths)]
        return encode_curves(samples, np.append(0, np.cumsum(self.lengths[chosen])), tolerances[chosen])

    def typical_size(self) -> float:
        """A large actor, such as a piece of the level, is seen as closely as those that move on it."""
        if self._stage.actor_size:
            return self._stage.actor_size
        moves = np.any([self._spread(row) > 0 for row in self.column("position")], axis=0)
        return float(np.median(self.sizes[moves] if moves.any() else self.sizes))

    def reaches(self) -> tuple[Floats, Floats]:
        """Return how far each reaches from its position, and from the upright line through that."""
        corners = np.array([np.abs(self._stage.moving_bounds(model)).max(axis=0) for model in self.models])
        corners = np.maximum(corners[self.labels[_MODEL]], 1e-12) * self.scales[:, None]
        return np.linalg.norm(corners, axis=1), np.linalg.norm(corners[:, ::2], axis=1)

    def over_ground(self) -> tuple[Floats, Bools]:
        """Return the positions, and which tracks have their heights over the terrain, since those vary less."""
        positions = self.column("position")
        if not (terrain := self._stage.terrain):
            return positions, np.zeros(len(self.lengths), np.bool_)
        lifts = positions[1] - terrain.height_at(positions[0], positions[2])
        is_near = self.greatest(np.abs(lifts)) <= _GROUNDED_SIZES * self.sizes
        is_grounded = is_near & (self._spread(lifts) <= self._spread(positions[1]))
        positions[1] = np.where(is_grounded.repeat(self.lengths), lifts, positions[1])
        return positions, is_grounded

    def headings(self) -> Floats:
        """Return angles that do not wrap round within a track."""
        _, sines, _, cosines = self.column("rotation").astype(np.float64)
        angles = 2 * np.arctan2(sines, cosines)
        turns = np.cumsum(np.rint(np.diff(angles, prepend=0) / math.tau))
        turns -= (turns[self._starts] - np.rint(angles[self._starts] / math.tau)).repeat(self.lengths)
        return np.asarray(angles - math.tau * turns)[None]

    def rotations(self) -> Floats:
        """q and -q are the same rotation. Return those that are nearest to the one before."""
        rotations = normalised(self.column("rotation").T).T
        flips = np.cumsum((rotations[:, 1:] * rotations[:, :-1]).sum(axis=0) < 0)
        return np.asarray(np.ascontiguousarray(rotations) * (1 - 2 * (np.append(0, flips) % 2)))

    def team_colors(self) -> Floats:
        return self._stage.team_colors(self.labels[_TEAM]).T.repeat(self.lengths, axis=1)

    def clip_turns(self) -> tuple[Floats, Floats]:
        """Return the times in clips' lengths, so that one which holds a clip's end is exact; and their tolerances."""
        if self._playing is None:
            return np.zeros((1, 0)), np.zeros(0)
        seconds = np.where(self._playing["seconds"] > 0, self._playing["seconds"], 1)
        return (self._playing["time"] / seconds)[None], _CLIP_SECONDS_TOLERANCE / seconds[self._starts]

    def _spread(self, samples: Floats) -> Floats:
        return self.greatest(samples) + self.greatest(-samples)


def _labels(tables: Sequence[ActorTable], models: dict[str, int], names: dict[str, int]) -> Iterator[Ints]:
    """Yield each table's labels, and number any new models and names. Tables that share their ids share these too."""
    before, labels = None, np.zeros((0, 0), np.int64)
    for table in tables:
        if before is None or table.ids is not before.ids:
            labels = np.zeros((_CLIP + 1, len(table.ids)), np.int64)
            labels[_ID], labels[_TEAM] = table.ids, table.teams
            labels[_CLIP] = REST if table.playing is None else table.playing["clip"]
            for model, span in table.spans.items():
                labels[_MODEL, span] = models.setdefault(model, len(models))
            if table.names is not None:
                labels[_NAME] = [names.setdefault(name, len(names)) for name in table.names.tolist()]
        before = table
        yield labels


class ActorTracks:
    """What `encode_actors` gave for some ticks. Raises ValueError if it is not that."""

    def __init__(self, data: Mapping[str, Any], ticks: int, stage: LoadedStage) -> None:
        self._stage, self._models, self._names = stage, list(data["models"]), list(data["names"])
        if not all(type(name) is str and len(name) <= MAX_NAME_CHARACTERS for name in self._names):
            raise ValueError(f"a name is not a text of up to {MAX_NAME_CHARACTERS} characters")
        if not all(model in stage.bounds for model in self._models):
            raise ValueError("they have a model that the stage lacks")
        self._ids = np.cumsum(unpack_column(data["ids"]))
        count = len(self._ids)
        self._model = unpack_bounded(data["model"], count, 0, len(self._models) - 1)
        self._name = unpack_bounded(data["name"], count, 0, len(self._names) - 1)
        self._team, self._flags = unpack_column(data["team"], count), unpack_column(data["flags"], count)
        self._clip = unpack_bounded(data["clip"], count, REST, 2**31)
        self._start, lengths = (
            unpack_bounded(data[key], count, low, ticks) for key, low in (("start", 0), ("length", 1))
        )
        if lengths.sum() > MAX_CHUNK_ROWS:
            raise ValueError(f"they have more than {MAX_CHUNK_ROWS:,} actors in all")
        _check_order(self._ids, self._start, self._start + lengths, ticks)
        self._by_model = self._model.argsort(kind="stable")
        self._spans = self._start[self._by_model], (self._start + lengths)[self._by_model]
        tilts = self._flags & _TILTS != 0
        owners = {"heading": ~tilts, "rotation": tilts, "clip": self._clip != REST}
        self._curves: dict[str, tuple[Bools, Ints, Curves]] = {}
        for name, width in _WIDTHS.items():
            if (chosen := owners.get(name, np.ones(count, np.bool_))).any():
                self._curves[name] = chosen, np.cumsum(chosen) - 1, Curves(data["curves"][name], lengths[chosen], width)

    def at(self, tick: int) -> list[Actors]:
        """Return a batch for each model, in the game's own coordinates. `tick` counts from the first one."""
        stage, tracks = self._stage, self._by_model[(self._spans[0] <= tick) & (tick < self._spans[1])]
        ages, flags, teams = tick - self._start[tracks], self._flags[tracks], self._team[tracks]
        values = {name: self._values(name, tracks, ages) for name in _WIDTHS}
        positions, rotations, shades = values["position"], values["rotation"], values["shade"]
        if stage.terrain:
            positions[:, 1] += stage.terrain.height_at(positions[:, 0], positions[:, 2]) * (flags & _GROUNDED != 0)
        level = np.flatnonzero(flags & _TILTS == 0)
        halves = values["heading"][level, 0] / 2
        rotations[level, 1], rotations[level, 3] = np.sin(halves), np.cos(halves)
        rotations[:, :3] = stage.axes.outward(rotations[:, :3])
        columns = {
            "ids": self._ids[tracks],
            "positions": stage.axes.outward(positions),
            "rotations": rotations,
            "scales": stage.axes.outward(values["scale"]),
            "colors": (stage.team_colors(teams) + shades[:, :3]).clip(0, 1),
            "opacities": (1 - shades[:, 3]).clip(0, 1),
            "teams": teams,
            "phases": values["phase"][:, 0],
            "jumped": (flags & _JUMPED != 0) & (ages == 0),
        }
        edges = [*np.flatnonzero(np.diff(self._model[tracks], prepend=-1)).tolist(), len(tracks)]
        return [
            self._batch(tracks[span], values["clip"][span, 0], {name: each[span] for name, each in columns.items()})
            for span in (slice(*ends) for ends in pairwise(edges))
        ]

    def _values(self, name: str, tracks: Ints, ages: Ints) -> Floats:
        """A track that lacks the curve gets zeros."""
        values = np.zeros((len(tracks), _WIDTHS[name]))
        if name in self._curves:
            chosen, numbers, curves = self._curves[name]
            if (rows := chosen[tracks]).all():
                return curves.at(numbers[tracks], ages)
            values[rows] = curves.at(numbers[tracks[rows]], ages[rows])
        return values

    def _batch(self, tracks: Ints, turns: Floats, columns: dict[str, Any]) -> Actors:
        model, names, numbers = self._models[self._model[tracks[0]]], self._name[tracks], self._clip[tracks]
        if names.any():
            columns["names"] = [self._names[number] for number in names.tolist()]
        if (numbers != REST).any():
            if (skeleton := self._stage.models[model].skeleton) is None:
                raise ValueError(f"the model {model!r} has no clips")
            columns["clips"] = np.array([*(clip.name for clip in skeleton.clips), ""])[numbers]
            columns["clip_times"] = turns * np.array([*(clip.seconds for clip in skeleton.clips), 0])[numbers]
        return Actors(model, **columns)


def _check_order(ids: Ints, starts: Ints, ends: Ints, ticks: int) -> None:
    follows = (ids[1:] > ids[:-1]) | ((ids[1:] == ids[:-1]) & (starts[1:] >= ends[:-1]))
    if not follows.all() or (ends > ticks).any():
        raise ValueError("their tracks are out of order, or overlap, or pass their last tick")
