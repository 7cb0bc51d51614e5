"""One camera's view of one part of the picture, as the shaders' `Frame` block has it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.core.options import Size
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame

MAX_LIGHTS = 12
FRAME_FLOATS = 40 + 8 * MAX_LIGHTS

_FEW_ACTORS = 1000
_LONG_LENS = math.radians(1)


class Tile(NamedTuple):
    """A rectangle of the picture, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class TileView:
    """One exposure of a tile.

    Attributes:
        jitter: shifts the picture by parts of a pixel.
        lens: shifts the eye, in metres, and keeps the focus still.
        sun: the point of the sun's disc, of radius 1, that casts the shadows.
        exposure: which of its frame's exposures it is, from 0 to 1.
        leeway: how far the eye may move, and how far it may turn in radians, with `measure` still holding all it sees.
    """

    camera: Camera
    size: Size
    tile: Tile
    near: float
    jitter: tuple[float, float] = (0.0, 0.0)
    lens: tuple[float, float] = (0.0, 0.0)
    sun: tuple[float, float] = (0.0, 0.0)
    exposure: float = 0.0
    leeway: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def focal(self) -> float:
        return self.camera.focal_length(self.size)

    @property
    def pixel_scale(self) -> float:
        """The pixels here that one is at 1080p."""
        return min(self.size) / 1080

    @cached_property
    def eye(self) -> Floats:
        return np.asarray(self.camera.position + self.lens @ self.camera.axes[:2])

    @cached_property
    def axis(self) -> tuple[float, float]:
        """The pixel of the tile that lies straight ahead of the eye."""
        shift = self.focal / self.camera.focus
        x = self.size[0] / 2 - self.tile.x + self.jitter[0] + self.lens[0] * shift
        return x, self.size[1] / 2 - self.tile.y + self.jitter[1] - self.lens[1] * shift

    @cached_property
    def matrix(self) -> Floats:
        """World to clip space, with no far plane. It is upside down, so that rows are read back from the top."""
        tile, focal, (x, y) = self.tile, self.focal, self.axis
        projection = np.array(
            [
                (2 * focal / tile.width, 0, 2 * x / tile.width - 1, 0),
                (0, -2 * focal / tile.height, 2 * y / tile.height - 1, 0),
                (0, 0, 1 - 1e-6, -2 * self.near),
                (0, 0, 1, 0),
            ]
        )
        camera = np.eye(4)
        camera[:3, :3], camera[:3, 3] = self.camera.axes, -self.camera.axes @ self.eye
        return np.asarray(projection @ camera)

    @cached_property
    def _planes(self) -> Floats:
        x, y, _, w = self.matrix
        sides = np.array([w + x, w - x, w + y, w - y])
        return np.vstack([sides / np.linalg.norm(sides[:, :3], axis=1, keepdims=True), w]).astype(np.float32)

    def measure(self, points: Floats, sweep: tuple[Floats, Floats] | None = None) -> tuple[Floats, Floats]:
        """Return how far inside the tile's frustum each point is (negative outside it), and its depth.

        With a `sweep`, which is one direction and a length for each point, any of the line from the point counts.
        """
        distances = self._planes[:, :3] @ points.T
        distances += self._planes[:, 3:]
        if any(self.leeway):
            distances[:4] += self.leeway[0] + self.leeway[1] * np.linalg.norm(points - self.eye, axis=1)
        if sweep:
            distances[:4] += (self._planes[:4, :3] @ sweep[0]).clip(0).astype(np.float32)[:, None] * sweep[1]
        return distances[:4].min(axis=0), np.maximum(distances[4], np.float32(self.near))

    def nearest_first(self, boxes: Floats) -> Ints:
        """Return the numbers of those boxes that are in view. Each is given by its lowest and its highest corner."""
        middles, halves = boxes.mean(axis=1), (boxes[:, 1] - boxes[:, 0]) / 2
        farthest = self._planes[:, :3] @ middles.T + self._planes[:, 3:] + np.abs(self._planes[:, :3]) @ halves.T
        order = np.argsort(farthest[4])
        return np.asarray(order[(farthest.min(axis=0) > 0)[order]])

    def block(self, time: float, lights: Floats, fraction: float = 0.0) -> Floats:
        """Return the `Frame` block of shaders/frame.glsl. `lights` has rows of x, y, z, reach, r, g, b, 0."""
        right, up, forward = self.camera.axes
        block = np.zeros(FRAME_FLOATS, np.float32)
        block[:16] = self.matrix.T.ravel()
        block[16:40] = (
            *(*self.eye, time),
            *(*right, self.focal),
            *(*up, len(lights)),
            *(*forward, self.near),
            *(self.tile.width, self.tile.height, self.tile.x, self.tile.y),
            *(self.axis[0] - self.tile.width / 2, self.axis[1] - self.tile.height / 2, self.exposure, fraction),
        )
        block[40 : 40 + lights.size] = lights.ravel()
        return block


def near_plane(camera: Camera, frame: Frame) -> float:
    """Return a distance as far out as is safe, for the sake of depth precision."""
    if camera.fov < _LONG_LENS and camera.pitch < -1:  # it is far above all that there is
        return camera.focus / 2
    (x, y, z), actors, world = camera.position.tolist(), frame.actors, frame.world
    safe = min(0.02 * camera.focus, 0.25 * (y - float(world.ground(x, z))))
    if 0 < len(actors.ids) <= _FEW_ACTORS:  # one may fly close by a camera that looks far off
        gaps = np.linalg.norm(actors.positions - camera.position, axis=1) - actors.sizes
        safe = min(safe, float(np.maximum(gaps / 2, 0.02 * actors.sizes)[actors.sizes > 0].min(initial=np.inf)))
        return max(safe, 0.02 * float(actors.sizes[actors.sizes > 0].min(initial=world.actor_size)))
    return max(safe, 0.02 * world.actor_size)
