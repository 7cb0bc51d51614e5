"""What the ground and the scenery hide."""

import numpy as np

from replaykit.analysis.obstacles import Obstacles
from replaykit.core.columns import Bools, Floats
from replaykit.scene.rotations import normalised
from replaykit.scene.world import World

_SHARES = np.linspace(0.04, 0.94, 24)
# Points of a target, across and up the picture in its radii. None is below its middle, where it meets the road.
_SPREAD = np.array([(0, 0), (-0.5, 0), (0.5, 0), (-0.2, 0.3), (0.2, 0.3)])


def over_ground(world: World, eyes: Floats, points: Floats, height: float | None = None) -> Bools:
    """Return whether an actor, or a thing of some height, at each point shows over the ground from each eye.

    Both have x, y, z last.
    """
    heads = points + np.array([0, world.actor_size if height is None else height, 0])
    line = eyes[..., None, :] + (heads - eyes)[..., None, :] * _SHARES[:, None]
    return np.asarray((line[..., 1] >= world.ground(line[..., 0], line[..., 2])).all(axis=-1))


def free_reach(obstacles: Obstacles, eyes: Floats, centres: Floats, radius: float, room: float = 0.0) -> Floats:
    """Return how much of the way from a target to each eye a camera may go and still see most of it, from 0 to 1.

    So a pole that passes does not count. Nor does what is within `radius` of the target. The camera needs `room`.
    """
    eyes, centres = np.broadcast_arrays(eyes, centres)
    if not obstacles:
        return np.ones(eyes.shape[:-1])
    distances = np.maximum(np.linalg.norm(eyes - centres, axis=-1, keepdims=True), 1e-9)
    outward, inner = (eyes - centres) / distances, np.minimum(radius, 0.9 * distances)
    across = normalised(np.cross(outward, (1e-6, 1, 0)))
    spread = _SPREAD @ np.stack([across, np.cross(across, outward)], axis=-2)
    starts = (centres + inner * outward)[..., None, :] + inner[..., None] * spread
    ends = eyes[..., None, :] + room * normalised(eyes[..., None, :] - starts)
    free = np.median(obstacles.free_shares(starts, ends), axis=-1, keepdims=True)
    reach = np.maximum(inner + free * (distances + room - inner) - room, inner)
    return np.where(free < 1, reach / distances, 1.0)[..., 0]
