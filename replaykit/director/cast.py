"""The few subjects of a match, the paths that they take, and which of them a cut is of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.bounds import world_boxes
from replaykit.analysis.filters import smooth
from replaykit.analysis.subjects import Unit
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.progress import Progress
from replaykit.director.cuts import Cut
from replaykit.director.kinds import Body, is_lost
from replaykit.director.outline import Outline
from replaykit.director.setups import unit_of
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import ActorTable
from replaykit.scene.world import World

_SAMPLES_PER_SECOND = 10
_ARENA_SIZES = 8


@dataclass(frozen=True, eq=False)
class Performer:
    """One subject. Its arrays have a row for each of `times`, and hold its nearest place while it is not `present`.

    Attributes:
        units: how a script names its parts, the largest first.
        part_size: the longest side of that part.
        centres, halves: of the box round all of it.
    """

    name: str
    team: int
    ids: Body
    units: list[Unit]
    part_size: float
    times: Floats
    centres: Floats
    halves: Floats
    present: Bools

    @cached_property
    def size(self) -> float:
        """Its longest side."""
        whole = 2 * float(np.median(self.halves.max(axis=1)))
        return max(self.part_size if len(self.units) == 1 else whole, 1e-6)

    @cached_property
    def velocities(self) -> Floats:
        if len(self.times) < 2:
            return np.zeros_like(self.centres)
        return smooth(np.gradient(self.centres, self.times, axis=0), 1)

    @property
    def target(self) -> dict[str, Any]:
        return {"unit": self.units[0]} if len(self.units) == 1 else {"units": self.units}

    def at(self, times: Floats | float, values: Floats | None = None) -> Floats:
        """Return its centre, or other values of its own, at some times."""
        columns = (self.centres if values is None else values).T
        return np.stack([np.interp(times, self.times, column) for column in columns], axis=-1)

    def is_there(self, start: float, end: float) -> bool:
        first, last = np.searchsorted(self.times, (start, end))
        return bool(self.present[max(first - 1, 0) : last + 1].all())


@dataclass(frozen=True)
class Cast:
    """`leaders` has the number of the performer that the game says leads at each of their times, or -1."""

    performers: list[Performer]
    leaders: Ints

    @cached_property
    def in_arena(self) -> bool:
        """Whether they stay together in one place, as in a duel, and do not travel, as in a race."""
        centres = np.array([each.centres for each in self.performers])
        sizes = np.array([each.size for each in self.performers])
        spread = np.median(np.linalg.norm(centres - centres.mean(axis=0), axis=2).max(axis=0))
        travellers = np.ptp(centres, axis=1).max(axis=1) > _ARENA_SIZES * sizes
        return len(sizes) > 1 and bool(spread < _ARENA_SIZES * sizes.max() and travellers.mean() < 0.5)

    def nearest(self, place: Floats, time: float, team: int = -1) -> int | None:
        """Return the performer at a place, if any is near it. One of `team` counts as nearer."""
        gaps = [
            math.dist(each.at(time), place) / each.size / (2 if 0 <= team == each.team else 1)
            if each.is_there(time, time)
            else math.inf
            for each in self.performers
        ]
        return int(np.argmin(gaps)) if min(gaps) < 3 else None

    def leader_at(self, time: float) -> int | None:
        leader = int(self.leaders[np.abs(self.performers[0].times - time).argmin()])
        return None if leader < 0 else leader

    def of_team(self, team: int | None) -> int | None:
        return next((number for number, each in enumerate(self.performers) if each.team == team), None)


def follow_cast(match: Match, outline: Outline, bodies: Sequence[Body], progress: Progress) -> Cast:
    """Play the match through again, now that it is known who matters."""
    info, rate = match.info, float(match.info.tick_rate)
    ticks = range(round(info.start * info.tick_rate), info.ticks + 1, math.ceil(rate / _SAMPLES_PER_SECOND))
    owners = {part: number for number, body in enumerate(bodies) for part in body}
    boxes, leaders = np.full((len(bodies), len(ticks), 2, 3), np.nan), np.full(len(ticks), -1)
    seen: dict[int, ActorTable] = {}
    with match.playback() as playback:
        for sample, reader in enumerate(walk(playback, info, outline.viewer, ticks)):
            actors = reader.actors()
            boxes[:, sample] = _boxes(actors, owners, len(bodies), outline.world)
            seen |= {
                number: actors for number, body in enumerate(bodies) if number not in seen and body[0] in actors.ids
            }
            if (lead := reader.game.lead_actor()) in owners:
                leaders[sample] = owners[lead]
            progress("subjects", sample + 1, len(ticks))
    times = np.array(ticks) / rate
    numbers = [number for number in sorted(seen) if not np.isnan(boxes[number]).all()]
    teams = [int(seen[number].teams[seen[number].ids == bodies[number][0]][0]) for number in numbers]
    performers = [
        _performer(bodies[number], seen[number], times, boxes[number], outline.world, alone=teams.count(team) == 1)
        for number, team in zip(numbers, teams, strict=True)
    ]
    return Cast(performers, np.array([numbers.index(each) if each in numbers else -1 for each in leaders.tolist()]))


def _boxes(actors: ActorTable, owners: dict[int, int], count: int, world: World) -> Floats:
    """Return the lowest and the highest corner of each body, or NaN for one that is not there."""
    rows = np.flatnonzero(np.isin(actors.ids, list(owners)))
    rows = rows[~is_lost(actors.positions[rows], actors.sizes[rows], world) & (actors.rows["opacity"][rows] > 0)]
    middles, halves = world_boxes(actors, rows, world.stage, moving=False)
    bodies, boxes = [owners[each] for each in actors.ids[rows].tolist()], np.full((count, 2, 3), np.nan)
    np.fmin.at(boxes[:, 0], bodies, middles - halves)
    np.fmax.at(boxes[:, 1], bodies, middles + halves)
    return boxes


def _performer(body: Body, actors: ActorTable, times: Floats, boxes: Floats, world: World, *, alone: bool) -> Performer:
    """`actors` is a scene that it is in, and `alone` whether it is its team's only performer."""
    row, present = int(np.flatnonzero(actors.ids == body[0])[0]), ~np.isnan(boxes[:, 0, 0])
    low, high = boxes[np.maximum.accumulate(np.where(present, np.arange(len(times)), present.argmax()))].swapaxes(0, 1)
    team, teams = int(actors.teams[row]), world.stage.team_names
    own = "" if actors.names is None else str(actors.names[row])
    model = next(model for model, span in actors.spans.items() if row < span.stop)
    name = own or (teams[team] if alone and 0 <= team < len(teams) else f"{model} {body[0]}")
    units: list[Unit] = [unit_of(actors, row)] if len(body) == 1 else [*body]
    return Performer(
        name, team, body, units, float(actors.sizes[row]), times, (low + high) / 2, (high - low) / 2, present
    )


class Billing(NamedTuple):
    """A cut, who it is of, and who should be seen with them."""

    cut: Cut
    main: Performer
    rival: Performer | None

    @property
    def contested(self) -> bool:
        """Whether its moment is between the two, as an overtake is."""
        return self.rival is not None and any(len(each.performers) > 1 for each in self.cut.moments[:1])


def billing_of(cut: Cut, cast: Cast, winner: int | None) -> Billing:
    """A cut with no moment is of the leader, the `winner`'s performer, or whoever goes farthest."""
    span, named = (float(cut.start), float(cut.end)), cut.moments[0].performers if cut.moments else ()
    favourites = [cast.leader_at(cut.key_time), cast.of_team(winner)][:: -1 if cut.role == "result" else 1]
    ranked = [cast.performers[number] for number in (*named, *favourites) if number is not None] + cast.performers
    main = ranked[0] if named else next((each for each in ranked if each.is_there(*span)), ranked[0])
    if len(named) > 1:
        return Billing(cut, main, ranked[1])
    if cast.in_arena and (players := [each for each in ranked if each.size > 2 * main.size]):  # it is their ball
        ball = main.at(cut.key_time)
        main = min(players, key=lambda each: math.dist(each.at(cut.key_time), ball))
    times = cut.samples(5)[1]
    gaps = {
        each: float(np.linalg.norm(each.at(times) - main.at(times), axis=1).max())
        for each in cast.performers
        if each is not main and each.is_there(*span)
    }
    rival = min(gaps, key=gaps.__getitem__, default=None)
    near = rival and (cast.in_arena or gaps[rival] < 4 * max(main.size, rival.size))
    return Billing(cut, main, rival if near else None)
