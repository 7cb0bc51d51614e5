"""What the ground hides."""

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats
from replaykit.scene.world import World

_SHARES = np.linspace(0.04, 0.94, 24)


def unblocked(world: World, eyes: Floats, points: Floats) -> NDArray[np.bool_]:
    """Return whether an actor standing at each point can be seen from each eye. Both have x, y, z last."""
    heads = points + np.array([0, world.actor_size, 0])
    line = eyes[..., None, :] + (heads - eyes)[..., None, :] * _SHARES[:, None]
    return np.asarray((line[..., 1] >= world.ground(line[..., 0], line[..., 2])).all(axis=-1))
