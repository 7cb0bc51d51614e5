"""Where the action is: the densest cues, or without any, the most motion."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from replaykit.analysis.strays import absence, fallen
from replaykit.analysis.tracks import (
    CENTRE,
    GROUP_SMOOTHING_SECONDS,
    HALVES,
    RADIUS,
    REACH_SECONDS,
    SAMPLE_FLOATS,
    TargetSphere,
    Track,
)
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.sampling.cue_store import CueStore
from replaykit.scene.actors import ActorTable
from replaykit.scene.cues import CUE, CueRows
from replaykit.scene.subjects import Subject
from replaykit.scene.world import World

MOTION = ""
"""The kind under which the survey logs moving actors. No game can give a cue this kind by mistake."""

STRETCH_SECONDS = 20.0
"""A shot stays with one fight for up to this long, so that it does not flit between two."""

_STEP_SECONDS = 0.5
MOTION_INTEREST = 0.02
_MOVERS, _ONLOOKERS = 24, 256
_FARTHEST_RADII = 6


class Heat(NamedTuple):
    """Weighted events."""

    times: Floats
    points: Floats
    weights: Floats


def motion_rows(before: ActorTable, now: ActorTable, time: float, world: World) -> CueRows:
    """Return a few of the actors that moved, as cues as strong as the distances that they went."""
    rows, found = now.rows_in(before)
    movers: Ints = np.flatnonzero(found & ~now.jumped)
    movers = movers[:: len(movers) // _MOVERS + 1]
    movers = _without_strays(movers[(now.positions[movers] != before.positions[rows[movers]]).any(axis=1)], now, world)
    cues = np.zeros(len(movers), CUE)
    cues["time"], cues["position"] = time, now.positions[movers]
    cues["end"] = cues["position"]
    distances = np.linalg.norm(cues["position"] - before.positions[rows[movers]], axis=1)
    cues["strength"] = np.minimum(distances / world.actor_size, 5)
    return cues


def _without_strays(movers: Ints, actors: ActorTable, world: World) -> Ints:
    """Where all that moves is far from the rest, that is the action, unless it has fallen."""
    others = np.arange(0, len(actors.ids), len(actors.ids) // _ONLOOKERS + 1)
    near = absence(actors, np.concatenate([movers, np.setdiff1d(others, movers)]), world)[: len(movers)] < 1
    return movers[near if near.any() else ~fallen(actors.positions[movers], actors.sizes[movers], world)]


def in_play(points: Floats, world: World) -> Bools:
    """Return which places are not those of a stray, far outside the world or below it."""
    farthest = _FARTHEST_RADII * world.radius if world.holds_all else np.inf
    near = np.linalg.norm(points - world.centre, axis=1) < farthest
    return np.asarray(near & ~fallen(points, np.full(len(points), world.radius / 2), world))


def heat(cues: CueStore, world: World, start: float, end: float) -> Heat:
    styles = world.stage.cue_styles
    found = [(np.zeros(0, CUE), 0.0)]
    found += [
        (cues.between(kind, start, end), styles[kind].interest if kind else MOTION_INTEREST) for kind in cues.kinds
    ]
    rows = np.concatenate([rows for rows, _ in found])
    weights = np.concatenate([rows["strength"] * interest for rows, interest in found]).astype(np.float64)
    keep = (weights > 0) & in_play(rows["position"], world)
    return Heat(rows["time"][keep], (rows["position"][keep].astype(np.float64) + rows["end"][keep]) / 2, weights[keep])


def fight_radius(world: World) -> float:
    """How far apart two cues may be, and still belong to one fight."""
    return min(20 * world.actor_size, 0.6 * world.radius)


def travel_together(spheres: Sequence[TargetSphere], reach: float) -> bool:
    """Whether everyone fits in one fight that does not stay put, like a lone car. Then they are the action."""
    travel = np.linalg.norm(np.ptp([sphere.centre for sphere in spheres], axis=0))
    return max(sphere.radius for sphere in spheres) < reach and bool(travel > reach / 2)


def hottest(points: Floats, weights: Floats, reach: float) -> Floats:
    """Return the place with the most weight within about `reach`."""
    cell = cells_of(points, reach / 2)
    mass = np.bincount(cell, weights)
    centres = np.stack([np.bincount(cell, weights * axis) for axis in points.T], axis=1) / mass[:, None]
    heaviest = np.argsort(-mass, kind="stable")[:256]
    centres, mass = centres[heaviest], mass[heaviest]
    pull = nearness(centres[:, None], centres, reach) * mass
    best = pull[pull.sum(axis=1).argmax()]
    return np.asarray(best @ centres / best.sum())


def cells_of(points: Floats, size: float) -> Ints:
    """Number the cubes of a grid that hold points, and return each point's."""
    return np.unique(np.floor(points / size).astype(np.int64) @ (1, 2**21, 2**42), return_inverse=True)[1]


def nearness(points: Floats, place: Floats, reach: float) -> Floats:
    return np.asarray(np.exp(-np.square(points - place).sum(axis=-1) / reach**2))


class Stretches(NamedTuple):
    """A shot's replay time in even parts, each `length` long from `origin`, and the numbers of some of them."""

    origin: float
    length: float
    numbers: range

    @classmethod
    def of(cls, subject: Subject, start: float, end: float) -> "Stretches":
        """Return the parts that bear on the times from `start` to `end`."""
        first, last = subject.start - _STEP_SECONDS, subject.end + _STEP_SECONDS
        count = math.ceil((last - first) / STRETCH_SECONDS)
        length = (last - first) / count
        times = start - REACH_SECONDS, end + REACH_SECONDS
        low, high = (min(max(int((time - first) / length), 0), count - 1) for time in times)
        return cls(first, length, range(low, high + 1))

    def start_of(self, number: int) -> float:
        return self.origin + number * self.length


def action_track(
    subject: Subject,
    start: float,
    end: float,
    cues: CueStore,
    world: World,
    locate_everyone: Callable[[float], TargetSphere],
) -> Track:
    """Follow the strongest fight of each stretch. Where there is none that stays put, follow everyone."""
    reach = fight_radius(world)
    stretches = Stretches.of(subject, start, end)
    count = math.ceil(stretches.length / _STEP_SECONDS)
    step = stretches.length / count
    samples = np.zeros((len(stretches.numbers), count, SAMPLE_FLOATS))
    for part, number in zip(samples, stretches.numbers, strict=True):
        opening, closing = stretches.start_of(number), stretches.start_of(number + 1)
        moments = opening + step * (np.arange(count) + 0.5)
        times, points, weights = heat(cues, world, opening - 1, closing + 1)
        spheres = [locate_everyone(moment) for moment in moments]
        if not len(times) or travel_together(spheres, reach):
            part[:] = [sphere.sample for sphere in spheres]
            part[:, RADIUS] += np.linalg.norm(np.gradient(part[:, CENTRE], step, axis=0), axis=1)  # a second's travel
            continue
        fight = hottest(points, weights, reach)
        weights = weights * nearness(points, fight, 1.5 * reach)
        anchor = 0.02 * weights.sum()  # holds the camera on the fight through a lull
        for row, moment in zip(part, moments, strict=True):
            recent = weights * np.exp(-np.square((times - moment) / 2))
            row[CENTRE] = (recent @ points + anchor * fight) / (recent.sum() + anchor)
        spread = math.sqrt(np.average(np.square(points - fight).sum(axis=1), weights=weights))
        part[:, RADIUS] = max(1.3 * spread, 0.6 * reach)
        part[:, HALVES] = part[:, RADIUS, None] * (1, 0, 1)
    first = stretches.numbers.start * count
    track = Track.smoothed(stretches.origin + step / 2, step, first, np.concatenate(samples), GROUP_SMOOTHING_SECONDS)
    return track.above(world.ground)
