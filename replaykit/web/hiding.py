"""Keeps out of a page what one player never saw of the stage."""

from dataclasses import replace

import numpy as np

from replaykit.core.columns import Bools, Floats
from replaykit.core.progress import Progress
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk
from replaykit.sampling.traces import Exploration
from replaykit.scene.batches import subset
from replaykit.scene.stage import Terrain


def explore(match: Match, viewer: Viewer, last_tick: int, progress: Progress) -> tuple[Match, Exploration]:
    """Return the match on a stage that is bare wherever a player had not been by some tick; and where they had."""
    exploration, stage, first_tick = Exploration(), match.info.stage, match.info.first_tick
    with match.playback() as playback:
        for reader in walk(playback, match.info, viewer, range(first_tick, last_tick + 1)):
            exploration.add(reader)
            progress("fog", reader.tick - first_tick, last_tick - first_tick)
        vision = reader.vision()
    assert vision
    explored = exploration.explored_by(last_tick)
    scenery = [
        subset(batch, _is_explored(explored, vision.cell_size, batch.positions[:, 0], batch.positions[:, 2]))
        for batch in stage.scenery
    ]
    terrain = stage.terrain and _known_land(stage.terrain, explored, vision.cell_size)
    stage = replace(stage, terrain=terrain, scenery=list(filter(len, scenery)))
    return replace(match, info=replace(match.info, stage=stage)), exploration


def _is_explored(explored: Bools, cell_size: float, x: Floats, z: Floats) -> Bools:
    """The grid is centred on the origin, and nothing beyond it is seen."""
    rows, columns = (
        np.floor(places / cell_size + side / 2).clip(-1, side).astype(int) + 1
        for places, side in zip((z, x), explored.shape, strict=True)
    )
    return np.asarray(np.pad(explored, 1)[rows, columns])


def _known_land(terrain: Terrain, explored: Bools, cell_size: float) -> Terrain:
    """A height is known if it is a corner of ground that was seen. The rest lies level with the lowest of those."""
    known = np.zeros(terrain.heights.shape, np.bool_)
    z, x = (np.indices(known.shape) - (np.array(known.shape)[:, None, None] - 1) / 2) * terrain.cell_size
    offsets = np.linspace(-0.99, 0.99, 2 * min(int(terrain.cell_size / cell_size), 8) + 3) * terrain.cell_size
    for across in offsets:
        for down in offsets:
            known |= _is_explored(explored, cell_size, x + across, z + down)
    heights = np.where(known, terrain.heights, terrain.heights[known].min() if known.any() else 0)
    colors = None if terrain.colors is None else np.where(known[..., None], terrain.colors, 0.3)
    return Terrain(heights, terrain.cell_size, colors=colors)
