"""One camera's view of one part of the picture, as the shaders' `Frame` block has it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.options import Size
from replaykit.scene.camera import Camera

MAX_LIGHTS = 12
FRAME_FLOATS = 40 + 8 * MAX_LIGHTS


class Tile(NamedTuple):
    """A rectangle of the picture, in pixels from its top left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class TileView:
    """`jitter` shifts the picture by parts of a pixel. `lens` shifts the eye, in metres, and keeps the focus still."""

    camera: Camera
    size: Size
    tile: Tile
    near: float
    jitter: tuple[float, float] = (0.0, 0.0)
    lens: tuple[float, float] = (0.0, 0.0)

    @cached_property
    def focal(self) -> float:
        return self.camera.focal_length(self.size)

    @cached_property
    def eye(self) -> Floats:
        return np.asarray(self.camera.position + self.lens @ self.camera.axes[:2])

    @cached_property
    def matrix(self) -> Floats:
        """World to clip space, with no far plane. It is upside down, so that rows are read back from the top."""
        tile, focal = self.tile, self.focal
        x = self.size[0] / 2 - tile.x + self.jitter[0] + self.lens[0] * focal / self.camera.focus
        y = self.size[1] / 2 - tile.y + self.jitter[1] - self.lens[1] * focal / self.camera.focus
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

    def measure(self, points: Floats) -> tuple[Floats, Floats]:
        """Return how far inside the tile's frustum each point is (negative outside it), and its depth."""
        distances = self._planes[:, :3] @ points.T
        distances += self._planes[:, 3:]
        return distances[:4].min(axis=0), np.maximum(distances[4], np.float32(self.near))

    def block(self, time: float, lights: Floats, shadow_reach: float) -> Floats:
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
            *(*self.camera.target, shadow_reach),
        )
        block[40 : 40 + lights.size] = lights.ravel()
        return block
