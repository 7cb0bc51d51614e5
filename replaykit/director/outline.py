"""A whole match in brief: its heat and strongest moments, its actors now and then, and how it was won."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from replaykit.analysis import action, tracks
from replaykit.analysis.tracks import TargetSphere
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.core.progress import Progress, no_progress
from replaykit.core.readouts import numbers_among
from replaykit.director.moments import MOTION, TIME, Moment, WeighedCues, condensed, peaks_of
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import TickReader, walk
from replaykit.scene.actors import NO_ACTORS, ActorTable
from replaykit.scene.rotations import rotated
from replaykit.scene.subjects import EVERYONE, rows_of
from replaykit.scene.world import World

_PERIOD_SECONDS = 0.5
_SHORT_PERIODS = 120
_MOST_LAYOUTS, _MOST_ACTORS, _MOST_LANDMARKS = 1200, 1024, 32
_MOMENT_REACH = 0.6
_WINNERS_SHARE = 1.3
_WHOLE_STEP_SIZES = 0.5


class Layout(NamedTuple):
    """The actors at one time. Of a large crowd it keeps a sample, which is much the same from one time to the next.

    Attributes:
        population: the count of all actors, in the sample or not.
        landmarks: the actors that are big enough to block a view, as rows of x, y, z and size.
        moved, born: since the layout before.
        arrived: whether it has done either, and is not now on its way: it rests, or goes by whole steps.
        scores: the readouts.
    """

    time: float
    population: int
    everyone: TargetSphere
    landmarks: Floats
    ids: Ints
    positions: Floats
    sizes: Floats
    headings: Floats
    teams: Ints
    moved: Bools
    born: Bools
    arrived: Bools
    scores: dict[str, float]

    @property
    def crowded(self) -> bool:
        return self.population > tracks.CROWD


class Result(NamedTuple):
    """`winner` is a team's number, and `decided` the replay time at which the game first named it."""

    finished: bool
    winner: int | None
    decided: float


def favouring_winner(moment: Moment, result: Result) -> Moment:
    return moment._replace(strength=moment.strength * _WINNERS_SHARE) if moment.team == result.winner else moment


@dataclass(frozen=True)
class Outline:
    """`heat`, `moments` and `layouts` are in order of time.

    Attributes:
        kinds: the names of the kinds in `heat`.
        leaders: the ids that the game's `lead_actor` gave at the times of the layouts.
        opening, fixtures: the first scene, and which of its actors never move or go.
    """

    world: World
    viewer: Viewer
    start: Fraction
    end: Fraction
    heat: Floats
    kinds: list[str]
    moments: list[Moment]
    layouts: list[Layout]
    opening: ActorTable
    fixtures: Bools
    leaders: frozenset[int]
    result: Result

    def between(self, start: float, end: float) -> Floats:
        first, last = (bisect_right(self.heat[:, TIME], time) for time in (start, end))
        return self.heat[first:last]

    def layouts_between(self, start: float, end: float) -> list[Layout]:
        """Return the layouts of a span, from the last before it to the first after it."""
        first, last = (bisect_right(self.layouts, time, key=lambda each: each.time) for time in (start, end))
        return self.layouts[max(first - 1, 0) : last + 1]

    def layout(self, time: float) -> Layout:
        return min(self.layouts_between(time, time), key=lambda each: abs(each.time - time))


def outline_match(match: Match, world: World, viewer: Viewer = None, progress: Progress = no_progress) -> Outline:
    """Play the match through. A period with no cues is judged by its motion."""
    info, styles, reach = match.info, world.stage.cue_styles, action.fight_radius(world)
    rate, kinds = float(info.tick_rate), [*styles, MOTION]
    first, stride = round(info.start * info.tick_rate), max(round(rate * _PERIOD_SECONDS), 1)
    count = (info.ticks - first) // stride
    spacing = stride * (1 if count < _SHORT_PERIODS else max(math.ceil(count / _MOST_LAYOUTS), 2))
    census = _Census(world, range(first, info.ticks + 1, spacing), info.ticks)
    periods, found, earlier, result = [], list[WeighedCues](), None, Result(False, None, float(info.end))
    with match.playback() as playback:
        for reader in walk(playback, info, viewer, range(first, info.ticks + 1)):
            time = reader.tick / rate
            if reader.tick > first:
                found += [WeighedCues(rows, kinds.index(kind), styles[kind].interest) for kind, rows in reader.cues()]
            if (winner := reader.game.winner) != result.winner:
                result = Result(False, winner, time)
            census.watch(time, reader)
            if (reader.tick - first) % stride and reader.tick < info.ticks:
                continue
            actors = None if found else reader.actors()
            if actors and earlier:
                rows = action.motion_rows(earlier, actors, time, world)
                found = [WeighedCues(rows, len(kinds) - 1, action.MOTION_INTEREST)]
            periods.append(condensed(found, reach / 2, world))
            earlier, found = actors, []
            progress("outline", reader.tick - first, info.ticks - first)
        result = result._replace(finished=playback.game.finished)
    heat = np.concatenate(periods)
    heat = heat[np.argsort(heat[:, TIME], kind="stable")]
    moments = peaks_of(periods, kinds, _MOMENT_REACH * reach, world)
    return Outline(
        world=world,
        viewer=viewer,
        start=info.start,
        end=info.end,
        heat=heat,
        kinds=kinds,
        moments=moments,
        layouts=census.layouts,
        opening=census.opening,
        fixtures=census.fixtures,
        leaders=frozenset(census.leaders),
        result=result,
    )


class _Census:
    """Makes a layout at some ticks, and at the last."""

    def __init__(self, world: World, ticks: range, last: int) -> None:
        self.layouts, self.leaders = list[Layout](), set[int]()
        self.opening = self._previous = self._before = NO_ACTORS
        self.fixtures = np.zeros(0, np.bool_)
        self._world, self._ticks, self._last = world, ticks, last

    def watch(self, time: float, reader: TickReader) -> None:
        """Call it at every tick."""
        due, next_is_due = (tick in self._ticks or tick == self._last for tick in (reader.tick, reader.tick + 1))
        actors = reader.actors() if due or next_is_due else NO_ACTORS
        if due:
            self._add(time, actors, reader)
            self.leaders |= {lead} if (lead := reader.game.lead_actor()) is not None else set()
        self._previous = actors

    def _add(self, time: float, actors: ActorTable, reader: TickReader) -> None:
        world, count = self._world, len(actors.ids)
        if not self.layouts:
            self.opening = self._before = actors
            self.fixtures = np.ones(count, np.bool_)
        self.fixtures &= np.logical_and(*_compared(self.opening, actors))
        known, still = _compared(actors, self._before)
        moved, self._before = known & ~still, actors
        # The few that move among many that do not are all kept.
        order = actors.ids.astype(np.uint64) * np.uint64(2654435761) % np.uint64(2**32)
        order[moved & (moved.sum() < _MOST_ACTORS / 4)] = 0
        kept = np.sort(np.argsort(order, kind="stable")[:_MOST_ACTORS])
        rows, large = actors.rows[kept], actors.rows.compress(actors.sizes > 3 * world.actor_size)[:_MOST_LANDMARKS]
        everyone = TargetSphere.flat(world.centre, world.radius)
        if len(seen := rows_of(EVERYONE, actors)):
            everyone = tracks.measure_group(actors, seen, world)
        facings = rotated(rows["rotation"], np.array([0, 0, 1], np.float32))
        layout = Layout(
            time=time,
            population=count,
            everyone=everyone._replace(radius=max(everyone.radius, 2 * world.actor_size)),
            landmarks=np.column_stack([large["position"], large["size"]]),
            ids=actors.ids[kept],
            positions=rows["position"].copy(),
            sizes=rows["size"].copy(),
            headings=np.arctan2(facings[:, 0], facings[:, 2]),
            teams=actors.teams[kept],
            moved=moved[kept],
            born=~known[kept],
            arrived=((moved | ~known) & ~_on_its_way(actors, self._previous))[kept],
            scores=numbers_among(reader.readouts()),
        )
        self.layouts.append(layout)


def _on_its_way(actors: ActorTable, previous: ActorTable) -> Bools:
    rows, found = actors.rows_in(previous)
    if not found.any():
        return found
    steps = np.linalg.norm(actors.positions - previous.positions[rows], axis=1)
    return np.asarray(found & (steps > 0) & (steps < _WHOLE_STEP_SIZES * actors.sizes))


def _compared(actors: ActorTable, others: ActorTable) -> tuple[Bools, Bools]:
    """Return which actors are in another scene too, and which stand at the same place there."""
    rows, found = actors.rows_in(others)
    if not found.any():
        return found, found
    return found, found & (actors.positions == others.positions[rows]).all(axis=1)
