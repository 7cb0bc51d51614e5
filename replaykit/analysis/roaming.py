"""Where actors go over a whole match, and which of them goes farthest."""

from typing import NamedTuple

import numpy as np

from replaykit.analysis.action import in_play
from replaykit.analysis.drawn import box_round, drawn_box
from replaykit.analysis.scale import uneven_ticks
from replaykit.analysis.tracks import TargetSphere
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk
from replaykit.scene.actors import NO_ACTORS
from replaykit.scene.boxes import world_boxes
from replaykit.scene.world import World

_SAMPLES = 150
_NAMED_WEIGHT = 10


class Roaming(NamedTuple):
    """`hero` is the id of the actor that goes farthest. One that has a name, or that lasts, counts for more."""

    area: TargetSphere
    hero: int | None


def mapped_area(world: World) -> TargetSphere | None:
    """Return the terrain, or else the grids if they hold the action."""
    if not (terrain := world.stage.terrain):
        grids = None if world.grid_box is None else TargetSphere.round_box(world.grid_box)
        return grids if grids and grids.radius > 0.99 * world.radius else None
    rows, columns = terrain.heights.shape
    return TargetSphere(world.centre, world.radius, terrain.cell_size * np.array([columns - 1, 0, rows - 1]) / 2)


def measure_roaming(match: Match, world: World, viewer: Viewer) -> Roaming:
    """Play to some ticks across the whole match."""
    totals: dict[int, tuple[float, int]] = {}
    corners, before = [], NO_ACTORS
    with match.playback() as playback:
        for reader in walk(playback, match.info, viewer, uneven_ticks(match, match.info.ticks, _SAMPLES)):
            now = reader.actors()
            rows = np.flatnonzero(in_play(now.positions, world) & (now.rows["opacity"] > 0))
            if len(rows):
                middles, halves = world_boxes(now, rows, world.stage)
                corners += [(middles - halves).min(axis=0), (middles + halves).max(axis=0)]
            if (box := drawn_box(reader.drawings(), grids_only=bool(len(rows)))) is not None:
                corners += list(box)
            earlier, found = now.rows_in(before)
            moved = 1e-6 * now.sizes.astype(np.float64)  # where nothing moves, the largest is the hero
            moved[found] += np.linalg.norm(now.positions[found] - before.positions[earlier[found]], axis=1)
            if now.names is not None:
                moved[now.names != ""] *= _NAMED_WEIGHT
            for actor, distance in zip(now.ids[rows].tolist(), moved[rows].tolist(), strict=True):
                total, count = totals.get(actor, (0.0, 0))
                totals[actor] = total + distance, count + 1
            before = now
    if not corners:
        return Roaming(TargetSphere.flat(world.centre, world.radius), None)
    hero = max(totals, key=lambda actor: totals[actor][0] * totals[actor][1], default=None)
    return Roaming(TargetSphere.round_box(box_round([np.array(corners)])), hero)
