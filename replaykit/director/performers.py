"""The few subjects of a match, the paths that they take, and which of them a cut is of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.filters import smooth
from replaykit.camera.spelling import unit_of
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.progress import Progress
from replaykit.director.cuts import Cut
from replaykit.director.kinds import Body, is_lost
from replaykit.director.moments import Moment
from replaykit.director.outline import Outline, Result
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import ActorTable
from replaykit.scene.boxes import world_boxes
from replaykit.scene.rotations import normalised
from replaykit.scene.subjects import Unit
from replaykit.scene.world import World

NEAR_SIZES = 2.5
"""A cue within so many sizes of a performer is seen in any shot of it."""

_SAMPLES_PER_SECOND = 10
_ARENA_SIZES, _LANE_SIZES, _FARTHEST_CUE_SIZES = 8, 6, 40


@dataclass(frozen=True, eq=False)
class Performer:
    """One subject. Its arrays have a row for each of `times`, and hold its nearest place while it is not `present`.

    Attributes:
        name: its own, or its team's if it is that team's only one; or "".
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

    @cached_property
    def travels(self) -> bool:
        return bool(np.ptp(self.centres, axis=0).max() > _ARENA_SIZES * self.size)

    def way_at(self, time: float) -> Floats:
        """Return the unit vector along which it goes, or last went, or will first go."""
        moving = np.flatnonzero(np.linalg.norm(self.velocities, axis=1) > 0.2 * self.size)
        if not len(moving):
            return np.zeros(3)
        latest = int(np.searchsorted(self.times[moving], time)) - 1
        return normalised(self.velocities[moving[max(latest, 0)]])

    def distance_by(self, time: float) -> float:
        return float(np.linalg.norm(np.diff(self.centres[self.times <= time], axis=0), axis=1).sum())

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
class Lineup:
    """`leaders` has the number of the performer that the game says leads at each of their times, or -1."""

    performers: list[Performer]
    leaders: Ints

    @cached_property
    def is_race(self) -> bool:
        """Whether most of them travel, by the same way as the first. One that travels alone counts too."""
        first, *others = self.performers
        if not first.travels:
            return False
        return not others or bool(np.mean([_takes_the_way_of(each, first) for each in others]) >= 0.5)

    @cached_property
    def in_arena(self) -> bool:
        """Whether they stay near enough to be seen all at once, as in a duel."""
        centres = np.array([each.centres for each in self.performers])
        spread = np.median(np.linalg.norm(centres - centres.mean(axis=0), axis=2).max(axis=0))
        near = spread < _ARENA_SIZES * max(each.size for each in self.performers)
        return bool(near and np.mean([each.travels for each in self.performers]) < 0.5 and len(self.performers) > 1)

    @cached_property
    def ball(self) -> Performer | None:
        """The one that is of no team and much smaller than the rest, if there is just one such."""
        size = np.median([each.size for each in self.performers])
        small = [each for each in self.performers if each.team < 0 and each.size < 0.6 * size]
        return small[0] if len(small) == 1 else None

    def owner(self, moment: Moment) -> int | None:
        """Return the performer that a cue is about: one that is at it, or else the nearest of its team."""
        gaps = np.array(
            [
                math.dist(each.at(moment.time), moment.place) / each.size
                if each.is_there(moment.time - 0.3, moment.time - 0.3) and each is not self.ball
                else math.inf
                for each in self.performers
            ]
        )
        own = np.array([0 <= moment.team == each.team for each in self.performers])
        best = int(np.where(own, gaps / (2 if gaps.min() < NEAR_SIZES else 100), gaps).argmin())
        return best if gaps[best] < _FARTHEST_CUE_SIZES else None

    def leader_at(self, time: float) -> int | None:
        leader = int(self.leaders[np.abs(self.performers[0].times - time).argmin()])
        return None if leader < 0 else leader

    def winner(self, result: Result) -> int | None:
        """Return the winning team's performer. Of several, it is the one that leads then, or has gone farthest."""
        numbers = [number for number, each in enumerate(self.performers) if each.team == result.winner]
        if (leader := self.leader_at(result.decided)) in numbers:
            return leader
        return max(numbers, key=lambda number: self.performers[number].distance_by(result.decided), default=None)


def _takes_the_way_of(performer: Performer, other: Performer) -> bool:
    """Whether, nearly wherever it goes, the other goes by at some time and in the same direction."""
    some, many = (slice(None, None, len(performer.times) // count + 1) for count in (60, 3000))
    gaps = np.linalg.norm(performer.centres[some, None] - other.centres[many], axis=2)
    agreements = normalised(performer.velocities[some]) @ normalised(other.velocities[many]).T
    near = gaps < np.maximum(gaps.min(axis=1, keepdims=True) + other.size, _LANE_SIZES * other.size / 2)
    alike = (agreements * near).sum(axis=1) / near.sum(axis=1) > 0.5
    return performer.travels and bool((alike & (gaps.min(axis=1) < _LANE_SIZES * other.size)).mean() > 0.6)


def follow_performers(match: Match, outline: Outline, bodies: Sequence[Body], progress: Progress) -> Lineup:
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
    return Lineup(performers, np.array([numbers.index(each) if each in numbers else -1 for each in leaders.tolist()]))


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
    name = own or (teams[team] if alone and 0 <= team < len(teams) else "")
    units: list[Unit] = [unit_of(actors, row)] if len(body) == 1 else [*body]
    return Performer(
        name, team, body, units, float(actors.sizes[row]), times, (low + high) / 2, (high - low) / 2, present
    )


class CutSubjects(NamedTuple):
    """A cut, who it is of, and who may be seen with them.

    Attributes:
        contested: whether the rival must be seen too, as in an overtake, or because it is the ball.
    """

    cut: Cut
    main: Performer
    rival: Performer | None = None
    contested: bool = False

    @property
    def far_place(self) -> Floats | None:
        """Where its moment is, if that is away from its performer."""
        places = (each.place for each in self.cut.moments[:1])
        spot = self.main.at(self.cut.key_time)
        return next((place for place in places if math.dist(place, spot) > NEAR_SIZES * self.main.size), None)


def cut_subjects(cut: Cut, lineup: Lineup, result: Result) -> CutSubjects:
    """A cut with no moment is of whoever is at the ball, or else the leader, the winner, or whoever goes farthest."""
    named = [lineup.performers[number] for moment in cut.moments[:1] for number in moment.performers]
    if len(named) > 1:
        return CutSubjects(cut, named[0], named[1], contested=True)
    favourites = [lineup.leader_at(cut.key_time), lineup.winner(result)]
    if cut.role == "result":
        favourites.reverse()
    ranked = [lineup.performers[number] for number in favourites if number is not None] + lineup.performers
    there = [each for each in ranked if each.is_there(float(cut.start), float(cut.end)) and each is not lineup.ball]
    if (ball := lineup.ball) and cut.role != "result" and (named or there):
        at_ball = min(named or there, key=lambda each: math.dist(each.at(cut.key_time), ball.at(cut.key_time)))
        return CutSubjects(cut, at_ball, ball, contested=True)
    main, times = [*named, *there, *ranked][0], cut.samples(5)[1]
    gaps = {each: np.linalg.norm(each.at(times) - main.at(times), axis=1).max() for each in there if each is not main}
    rival = min(gaps, key=gaps.__getitem__, default=None)
    near = rival and (lineup.in_arena or gaps[rival] < 4 * max(main.size, rival.size))
    return CutSubjects(cut, main, rival if near else None)
