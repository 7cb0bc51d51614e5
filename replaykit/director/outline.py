"""A whole match in brief: how much happened where and when, and its strongest moments."""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from replaykit.analysis import action, tracks
from replaykit.analysis.tracks import TargetSphere
from replaykit.core.columns import Floats
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import ActorTable
from replaykit.scene.cues import CueRows
from replaykit.scene.world import World

BEAT_SECONDS = 0.5
# A row of heat sums up one beat in one cell. AXIS is the line of fire, as a vector at twice its bearing, so that
# shots both ways along a line add up.
TIME, PLACE, WEIGHT, AXIS = 0, slice(1, 4), 4, slice(5, 7)

_LAYOUT_BEATS = 8
_MOMENT_BEATS = 2
_APART_BEATS = 4
_MOMENT_REACH = 0.6
_PLACES_A_BEAT = 8
_LEAST_STANDING = 0.5
_MAX_LANDMARKS = 32


class Moment(NamedTuple):
    """A peak of the action.

    Attributes:
        standing: its strength against that of the strongest peak at about the same time.
        kind: of the cues that counted most in its beat.
    """

    time: float
    place: Floats
    strength: float
    standing: float
    kind: str


class Layout(NamedTuple):
    """Everyone at one time, and the actors that are big enough to block a view: rows of x, y, z and size."""

    everyone: TargetSphere
    landmarks: Floats
    crowded: bool


@dataclass(frozen=True)
class Outline:
    """`heat` and `moments` are in order of time. `winner` is a team's number, if the game names one."""

    world: World
    heat: Floats
    moments: list[Moment]
    layouts: list[tuple[float, Layout]]
    winner: int | None

    def between(self, start: float, end: float) -> Floats:
        first, last = (bisect_right(self.heat[:, TIME], time) for time in (start, end))
        return self.heat[first:last]

    def layout(self, time: float) -> Layout:
        return self.layouts[max(bisect_right(self.layouts, time, key=lambda each: each[0]) - 1, 0)][1]


def outline_match(match: Match, world: World, viewer: Viewer = None, progress: Progress = no_progress) -> Outline:
    """Play the match through. A beat with no cues is judged by its motion."""
    info, styles, reach = match.info, world.stage.cue_styles, action.fight_radius(world)
    rate = float(info.tick_rate)
    first, stride = round(info.start * info.tick_rate), max(round(rate * BEAT_SECONDS), 1)
    beats, kinds, layouts = [], [], []
    found: list[tuple[str, CueRows, float]] = []
    earlier: ActorTable | None = None
    with match.playback() as playback:
        for reader in walk(playback, info, viewer, range(first, info.ticks + 1)):
            if reader.tick > first:
                found += [(kind, rows, styles[kind].interest) for kind, rows in reader.cues()]
            beat, within_beat = divmod(reader.tick - first, stride)
            if within_beat:
                continue
            time, wants_layout = reader.tick / rate, beat % _LAYOUT_BEATS == 0
            actors = reader.actors() if wants_layout or not found else None
            if actors and earlier and not found:
                found = [("motion", action.motion_rows(earlier, actors, time, world), action.MOTION_INTEREST)]
            if actors and wants_layout:
                layouts.append((time, _layout(actors, world)))
            beats.append(_condensed(found, reach / 2))
            kinds.append(_main_kind(found))
            earlier, found = actors, []
            progress("outline", reader.tick - first, info.ticks - first)
        winner = playback.game.winner
    heat = np.concatenate(beats)
    moments = _moments(beats, kinds, _MOMENT_REACH * reach)
    return Outline(world, heat[np.argsort(heat[:, TIME], kind="stable")], moments, layouts, winner)


def _main_kind(found: list[tuple[str, CueRows, float]]) -> str:
    totals: Counter[str] = Counter()
    for kind, rows, interest in found:
        totals[kind] += np.square(interest * rows["strength"]).sum()
    return max(totals, key=totals.__getitem__, default="")


def _layout(actors: ActorTable, world: World) -> Layout:
    if not len(actors.ids):
        return Layout(TargetSphere.flat(world.centre, world.radius), np.zeros((0, 4)), crowded=False)
    everyone = tracks.measure_group(actors, np.arange(len(actors.ids)), world)
    large = actors.rows.compress(actors.sizes > 3 * world.actor_size)[:_MAX_LANDMARKS]
    sphere = everyone._replace(radius=max(everyone.radius, 2 * world.actor_size))
    return Layout(sphere, np.column_stack([large["position"], large["size"]]), len(actors.ids) > tracks.CROWD)


def _condensed(found: list[tuple[str, CueRows, float]], cell_size: float) -> Floats:
    """Sum cues by cell. A cell's time leans toward its heaviest cue, so that a moment falls on its blast."""
    if not found:
        return np.zeros((0, AXIS.stop))
    weights = np.concatenate([rows["strength"].astype(np.float64) * interest for _, rows, interest in found])
    keep = weights > 0
    times, starts, ends = (
        np.concatenate([rows[name] for _, rows, _ in found])[keep] for name in ("time", "position", "end")
    )
    weights, points = weights[keep], (starts.astype(np.float64) + ends) / 2
    bearings = 2 * np.arctan2(*(ends - starts).T[::2])
    aimed = weights * (ends != starts).any(axis=1)
    cells = action.cells_of(points, cell_size)
    mass, heavy, timed, *sums = (
        np.bincount(cells, each)
        for each in (
            weights,
            weights**3,
            weights**3 * times,
            *(points.T * weights),
            aimed * np.cos(bearings),
            aimed * np.sin(bearings),
        )
    )
    return np.column_stack([timed / np.maximum(heavy, 1e-300), *(each / mass for each in sums[:3]), mass, *sums[3:]])


def _moments(beats: list[Floats], kinds: list[str], reach: float) -> list[Moment]:
    """Weigh each beat's busiest places with what happens round them in space and time, and keep the peaks."""
    candidates = []
    for number, rows in enumerate(beats):
        if len(rows):
            rows = rows[np.argsort(-rows[:, WEIGHT], kind="stable")[:_PLACES_A_BEAT]]
            around = np.concatenate(beats[max(number - _MOMENT_BEATS, 0) : number + _MOMENT_BEATS + 1])
            pull = action.nearness(rows[:, None, PLACE], around[:, PLACE], reach) * around[:, WEIGHT]
            # A blast of its own counts for a little more, so that a moment falls on it and not beside it.
            strengths = pull.sum(axis=1) + 0.1 * rows[:, WEIGHT]
            candidates += [(strength, number, row) for strength, row in zip(strengths.tolist(), rows, strict=True)]
    peaks: dict[int, list[Moment]] = {}
    for strength, number, row in sorted(candidates, key=lambda each: -each[0]):
        rivals = [
            each for beat in range(number - _APART_BEATS, number + _APART_BEATS + 1) for each in peaks.get(beat, ())
        ]
        standing = strength / max((each.strength for each in rivals), default=strength)
        if standing > _LEAST_STANDING and all(math.dist(each.place, row[PLACE]) > 1.5 * reach for each in rivals):
            peaks.setdefault(number, []).append(Moment(float(row[TIME]), row[PLACE], strength, standing, kinds[number]))
    return sorted((moment for found in peaks.values() for moment in found), key=lambda moment: moment.time)
