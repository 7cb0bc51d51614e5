"""The room that actors take up, and which of them have strayed from the rest."""

from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.rotations import placements
from replaykit.scene.world import LoadedStage, World

_FEW = 10
_STRAY_RADII, _STRAY_RADII_AMONG_FEW = 3.5, 10.0
_FALLEN_SIZES = 2.0


class Boxes(NamedTuple):
    """The middle and the half sides of the box round each of some actors."""

    middles: Floats
    halves: Floats


def own_boxes(actors: ActorTable, rows: Ints, stage: LoadedStage, *, moving: bool = False) -> Boxes:
    """Return boxes in the actors' own axes, in metres from their positions. `moving` leaves room for every clip."""
    models = [(stage.moving_bounds(model) if moving else stage.bounds[model]) for model in actors.spans]
    which = np.searchsorted([span.stop for span in actors.spans.values()], rows, side="right")
    low, high = np.array(models, np.float64).reshape(-1, 2, 3)[which].transpose(1, 0, 2)
    scales = actors.rows["scale"][rows]
    return Boxes((low + high) / 2 * scales, (high - low) / 2 * np.abs(scales))


def world_boxes(actors: ActorTable, rows: Ints, stage: LoadedStage, *, moving: bool = True) -> Boxes:
    """Return boxes along the world's axes, which hold the actors as they are turned."""
    middles, halves = own_boxes(actors, rows, stage, moving=moving)
    turns = placements(middles, actors.rows["rotation"][rows], np.ones(3))[:, :3, :3]
    return Boxes(
        actors.positions[rows] + np.einsum("nij,nj->ni", turns, middles), np.einsum("nij,nj->ni", np.abs(turns), halves)
    )


def strayed(positions: Floats, sizes: Floats) -> Floats:
    """Return how far each actor has left the rest: 0 among them, rising to 1 for a stray. A tenth may be strays."""
    count = len(positions)
    if count < 3:
        return np.zeros(count)
    distances = np.linalg.norm(positions - np.median(positions, axis=0), axis=1)
    last = count - max(count // _FEW, 1) - 1
    core = np.partition(distances + sizes, last)[last]
    limit = (_STRAY_RADII if count >= _FEW else _STRAY_RADII_AMONG_FEW) * max(core, 1e-9)
    return np.asarray(np.clip(2 * (distances - sizes) / limit - 1, 0, 1))


def fallen(positions: Floats, sizes: Floats, world: World) -> Bools:
    """Return which actors have dropped through the land or the floor. What swims under a sea has not."""
    terrain = world.stage.terrain
    if terrain is None and (world.floor is None or world.stage.sea_level is not None):
        return np.zeros(len(positions), np.bool_)
    bottoms = terrain.height_at(positions[:, 0], positions[:, 2]) if terrain else world.floor or 0.0
    return np.asarray(positions[:, 1] + _FALLEN_SIZES * np.maximum(sizes, world.actor_size) < bottoms)


def absence(actors: ActorTable, rows: Ints, world: World) -> Floats:
    """Return as `strayed` does, and 1 for the fallen. Never are all of them absent."""
    positions, sizes = actors.positions[rows], actors.sizes[rows]
    shares = fallen(positions, sizes, world).astype(np.float64)
    if shares.all():
        shares[:] = 0
    standing = shares == 0
    shares[standing] = strayed(positions[standing], sizes[standing])
    return shares
