"""The camera that a person steers, and what lies under their pointer."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from replaykit.camera.rigs import fitting_distance
from replaykit.camera.script_rigs import USUAL_FOV
from replaykit.camera.steady import above_ground
from replaykit.core.columns import Vector
from replaykit.core.options import Size
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame
from replaykit.scene.rotations import rotated
from replaykit.scene.world import World

Pixel = tuple[float, float]

_STEEPEST = math.radians(89)
_NEAR_PIXELS = 10
_RAY_SAMPLES = 2000


@dataclass(frozen=True)
class Viewpoint:
    """It looks at `target` from `distance` away. Angles are in radians, as a `Camera` has them."""

    target: Vector
    yaw: float
    pitch: float
    distance: float
    fov: float = math.radians(USUAL_FOV)

    @classmethod
    def over(cls, centre: ArrayLike, radius: float, world: World, aspect: float) -> Self:
        pitch, fov = math.radians(-6 if world.upright else -42), math.radians(USUAL_FOV)
        distance = fitting_distance(radius, fov, pitch, aspect, upright=world.upright)
        return cls(_vector(centre), world.front + math.pi, pitch, distance)

    @classmethod
    def of(cls, camera: Camera) -> Self:
        camera = camera.nearby
        return cls(_vector(camera.target), camera.yaw, camera.pitch, camera.focus, camera.fov)

    def camera(self, world: World) -> Camera:
        facing = self._facing()
        return above_ground(
            replace(facing, position=facing.position - facing.axes[2] * self.distance), world, aimed=True
        )

    def orbited(self, across: float, down: float) -> Self:
        """Both are shares of the picture's shorter side, as for `panned`."""
        pitch = min(max(self.pitch - 2.5 * down, -_STEEPEST), _STEEPEST)
        return replace(self, yaw=self.yaw - 3.5 * across, pitch=pitch)

    def panned(self, across: float, down: float) -> Self:
        """Drag the ground along with the pointer."""
        side = 2 * math.tan(self.fov / 2)
        if abs(self.pitch) < math.radians(12):
            return self.flown(-across * side, down * side, 0)
        return self.flown(-across * side, 0, down * side / math.sin(-self.pitch))

    def flown(self, right: float, up: float, ahead: float) -> Self:
        """Move level with the ground, in multiples of `distance`."""
        way = np.array([right, up, ahead]) @ replace(self._facing(), pitch=0).axes
        return replace(self, target=_vector(self.target + way * self.distance))

    def zoomed(self, notches: float) -> Self:
        return replace(self, distance=min(max(self.distance * 0.85**notches, 1e-6), 1e9))

    def drawn_to(self, point: ArrayLike, share: float) -> Self:
        return replace(self, target=_vector(self.target + np.subtract(point, self.target) * share))

    def _facing(self) -> Camera:
        return Camera(np.array(self.target), self.yaw, self.pitch, self.fov, self.distance)


class Viewport(NamedTuple):
    """What the window shows now. `camera` is None for a game that draws itself."""

    frame: Frame
    camera: Camera | None
    size: Size

    @property
    def world(self) -> World:
        return self.frame.world

    def point_at(self, pixel: Pixel) -> Vector | None:
        """Return the ground under a pixel; for upright action or with no floor, its plane.

        In a game's own picture, return its pixel.
        """
        if self.camera is None:
            return self._picture_pixel(pixel)
        eye, ray, world = self.camera.position, self.camera.ray(pixel, self.size), self.world
        if world.upright or (world.floor is None and world.stage.sea_level is None):
            normal = (math.sin(world.front), 0, math.cos(world.front)) if world.upright else (0, 1, 0)
            reach = (world.centre - eye) @ normal / (ray @ normal) if ray @ normal else -1
            return _vector(eye + ray * reach) if reach > 0 else None
        farthest = math.dist(eye, world.centre) + 3 * world.radius
        points = eye + ray * np.linspace(0, farthest, _RAY_SAMPLES)[:, None]
        heights = points[:, 1] - world.ground(points[:, 0], points[:, 2])
        if not (under := int((heights <= 0).argmax())):
            return None
        share = heights[under - 1] / (heights[under - 1] - heights[under])
        return _vector(points[under - 1] + (points[under] - points[under - 1]) * share)

    def unit_at(self, pixel: Pixel) -> int | None:
        actors = self.frame.actors
        if self.camera is None or not len(actors.ids):
            return None
        middles, sizes = actors.positions.copy(), actors.sizes
        for model, rows in actors.spans.items():
            some = actors.rows[rows]
            middles[rows] += rotated(some["rotation"], self.world.stage.bounds[model].middle * some["scale"])
        pixels, scales = self.camera.project(middles, self.size)
        misses = np.linalg.norm(pixels - pixel, axis=1) / np.maximum(sizes * scales / 2, _NEAR_PIXELS)
        nearest = int(np.where(scales > 0, misses, np.inf).argmin())
        return int(actors.ids[nearest]) if misses[nearest] <= 1 and scales[nearest] else None

    def _picture_pixel(self, pixel: Pixel) -> Vector | None:
        sides = np.array(self.size if self.frame.picture is None else self.frame.picture.shape[1::-1])
        place = np.subtract(pixel, np.array(self.size) / 2) / (self.size / sides).min() + sides / 2
        return _vector([*place, 0]) if ((place >= 0) & (place < sides)).all() else None


def _vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, np.float64).tolist()
    return x, y, z
