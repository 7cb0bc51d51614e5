"""Which actors have strayed from the rest, or fallen out of the world."""

import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.world import World

_FEW = 10
_STRAY_RADII, _STRAY_RADII_AMONG_FEW = 3.5, 10.0
_FALLEN_SIZES = 2.0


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
