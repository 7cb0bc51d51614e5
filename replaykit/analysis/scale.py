"""Measures a match's world: how large its actors are, how far they go, which goes farthest, and where its floor is."""

import math
from collections.abc import Sequence

import numpy as np

from replaykit.analysis.action import in_play
from replaykit.analysis.bounds import strayed
from replaykit.analysis.floor import ExtentMeter, falling, under_scenery
from replaykit.core.columns import Bools
from replaykit.core.errors import warn
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import NO_ACTORS, ActorTable
from replaykit.scene.batches import Actors, subset
from replaykit.scene.world import LoadedStage, World

_SAMPLES = 40
_MOST_SLOW_TICKS = 2000
"""A game that cannot seek is sampled only this far."""
_MOST_ACTORS = 2000
_FARTHEST_SIZES = 300_000


def sample_ticks(match: Match) -> list[int]:
    """Return some ticks across a match, in uneven steps, which a game's own rhythm cannot fall in with."""
    last = match.info.ticks if match.seeks_quickly else min(match.info.ticks, _MOST_SLOW_TICKS)
    return sorted({round(last * share**1.5) for share in np.linspace(0, 1, _SAMPLES)})


def measure_world(match: Match) -> World:
    """Play to some ticks across the match. They do not depend on what is filmed, so every film has the same floor."""
    info, seen = match.info, list[ActorTable]()
    if info.draws_itself:
        return fit_world(info.stage, seen)
    with match.playback() as playback:
        for reader in walk(playback, info, None, sample_ticks(match)):
            reader.loops()  # so that a wrong one is named even in a film that will not ask for it
            if batches := list(filter(len, map(_thinned, reader.batches()))):
                seen.append(reader.table_of(batches))
            if seen and info.stage.terrain:  # the terrain tells all but the size of an actor
                break
    return fit_world(info.stage, seen)


def fit_world(stage: LoadedStage, samples: Sequence[ActorTable]) -> World:
    samples = samples or [ActorTable.of([Actors("figure", [0], [(0, 0, 0)])], stage)]
    positions = np.concatenate([each.positions for each in samples]).astype(np.float64)
    size = stage.actor_size or float(np.median(np.concatenate([each.sizes for each in samples]))) or 1.0
    if np.abs(positions).max() > _FARTHEST_SIZES * size:
        warn("scene() has actors so far from the origin that 32-bit floats are too coarse; move them nearer")
    meter = ExtentMeter(stage)
    scenery = meter.measure(ActorTable.of(stage.scenery, stage))
    floor: float | None
    if terrain := stage.terrain:
        centre, upright = np.array([0, np.median(positions[:, 1]), 0]), False
        radius, floor = terrain.cell_size * (max(terrain.heights.shape) - 1) / 2, float(terrain.heights.min())
        rows, columns = terrain.heights.shape
        halves = terrain.cell_size * np.array([columns - 1, 0, rows - 1]) / 2
    else:
        bottoms = np.concatenate([meter.measure(each).low[:, 1] for each in samples])
        kept = ~falling(samples, bottoms, size)
        floor = under_scenery(float(bottoms[kept].min()), positions[kept], scenery)
        floor = floor if stage.floor is None else None if stage.floor == "none" else stage.floor
        low, high = np.quantile(positions[kept & _in_company(samples, kept)], [0.002, 0.998], axis=0)
        halves = (high - low + size) / 2
        centre, radius = (low + high) / 2, max(math.dist(low, high) / 2 + size, 3 * size)
        height, depth = (high - low)[1], abs((high - low) @ (math.sin(stage.axes.front), 0, math.cos(stage.axes.front)))
        upright = bool(height > size and depth < 0.05 * height)
    reach = np.linalg.norm(np.maximum(scenery.high - centre, centre - scenery.low), axis=1).max(initial=0)
    return World(stage, size, centre, radius, floor, upright, float(reach), halves)


def _in_company(samples: Sequence[ActorTable], standing: Bools) -> Bools:
    """Return which rows are not of strays. Where nothing else moves, those that go far off are the action."""
    near = np.concatenate([strayed(each.positions, each.sizes) < 1 for each in samples])
    ids, positions = (np.concatenate([getattr(each, name) for each in samples]) for name in ("ids", "positions"))
    stayers = ~np.isin(ids, ids[~near | ~standing])
    places = np.unique(np.column_stack([ids, positions])[stayers], axis=0)
    return near if len(places) > len(np.unique(ids[stayers])) else np.ones_like(near)


def _thinned(batch: Actors) -> Actors:
    """Return a copy of some rows, evenly spread. An actor that is not seen may be parked anywhere."""
    chosen = np.arange(len(batch)) % (len(batch) // _MOST_ACTORS + 1) == 0
    return subset(batch, chosen if batch.opacities is None else chosen & (batch.opacities > 0), copy=True)


def most_travelled(match: Match, world: World, viewer: Viewer) -> int | None:
    """Return the id of the actor that goes farthest in a match. One that has a name, or lasts, counts more."""
    ids, distances = [NO_ACTORS.ids], [np.zeros(0)]
    before = NO_ACTORS
    with match.playback() as playback:
        for reader in walk(playback, match.info, viewer, sample_ticks(match)):
            now = reader.actors()
            rows, found = now.rows_in(before)
            moved = np.zeros(len(now.ids))
            moved[found] = np.linalg.norm(now.positions[found] - before.positions[rows[found]], axis=1)
            moved *= in_play(now.positions, world) * (1 if now.names is None else np.where(now.names == "", 1, 10))
            ids.append(now.ids)
            distances.append(moved + 1e-6 * now.sizes)
            before = now
    known, which, counts = np.unique(np.concatenate(ids), return_inverse=True, return_counts=True)
    return int(known[(np.bincount(which, np.concatenate(distances)) * counts).argmax()]) if len(known) else None
