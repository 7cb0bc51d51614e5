"""Measures a match's world: how large its actors are, how far they go, and where its floor is."""

import math
from collections.abc import Sequence

import numpy as np

from replaykit.core.errors import warn
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk
from replaykit.scene.batches import Actors, subset
from replaykit.scene.world import LoadedStage, World

_SAMPLES = 40
_MOST_SLOW_TICKS = 2000
"""A game that cannot seek is sampled only this far."""
_MOST_ACTORS = 2000
_FARTHEST_SIZES = 300_000


def measure_world(match: Match) -> World:
    """Play to some ticks across the match. They do not depend on what is filmed, so every film has the same floor."""
    info, seen = match.info, list[Actors]()
    if info.draws_itself:
        return fit_world(info.stage, seen)
    last = info.ticks if match.seeks_quickly else min(info.ticks, _MOST_SLOW_TICKS)
    # Uneven steps, which a game's own rhythm cannot fall in with.
    ticks = sorted({round(last * share**1.5) for share in np.linspace(0, 1, _SAMPLES)})
    with match.playback() as playback:
        for reader in walk(playback, info, None, ticks):
            seen += map(_thinned, reader.batches())
            if seen and info.stage.terrain:  # the terrain tells all but the size of an actor
                break
    return fit_world(info.stage, seen)


def fit_world(stage: LoadedStage, batches: Sequence[Actors]) -> World:
    batches = batches or [Actors("figure", [0], [(0, 0, 0)])]
    positions = np.concatenate([batch.positions for batch in batches]).astype(np.float64)
    sizes = np.concatenate([batch.scales.max(axis=1) * stage.bounds[batch.model].size for batch in batches])
    size = float(np.median(sizes)) or 1.0
    if np.abs(positions).max() > _FARTHEST_SIZES * size:
        warn("scene() has actors so far from the origin that 32-bit floats are too coarse; move them nearer")
    if terrain := stage.terrain:
        radius = terrain.cell_size * (max(terrain.heights.shape) - 1) / 2
        return World(stage, size, np.array([0, np.median(positions[:, 1]), 0]), radius, float(terrain.heights.min()))
    floor = min(
        float((batch.positions[:, 1] + batch.scales[:, 1] * stage.bounds[batch.model].bottom).min())
        for batch in batches
    )
    low, high = np.quantile(positions, [0.002, 0.998], axis=0)
    _, height, depth = high - low
    radius = max(math.dist(low, high) / 2 + size, 3 * size)
    return World(stage, size, (low + high) / 2, radius, floor, upright=bool(height > size and depth < 0.05 * height))


def _thinned(batch: Actors) -> Actors:
    """Return a copy of some rows, evenly spread."""
    return subset(batch, np.arange(len(batch)) % (len(batch) // _MOST_ACTORS + 1) == 0, copy=True)
