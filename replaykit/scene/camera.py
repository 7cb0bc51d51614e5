"""Where a camera is, and what it sees. Every projection in replaykit is built from what is here."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Bools, Floats
from replaykit.core.options import Size

PARALLEL_FOV = 2 * math.atan(1 / 250)
"""An orthographic camera is one with this lens, far off. Its rays part by a pixel in 250 pixels of depth."""


@dataclass(frozen=True)
class Camera:
    """A camera. Angles are in radians; by keeping a yaw, it knows which way is up when it looks straight down.

    Attributes:
        fov: spans the picture's shorter side.
        focus: the distance to what it is looking at.
    """

    position: Floats
    yaw: float
    pitch: float
    fov: float
    focus: float
    roll: float = 0.0

    @classmethod
    def toward(cls, position: ArrayLike, target: ArrayLike, fov: float, *, overhead_yaw: float = math.pi) -> "Camera":
        """Aim at a point. Straight above or below it, face `overhead_yaw`."""
        position = np.asarray(position, np.float64)
        x, y, z = np.subtract(target, position).tolist()
        level = math.hypot(x, z)
        yaw = math.atan2(x, z) if level > 1e-6 * abs(y) else overhead_yaw
        return cls(position, yaw, math.atan2(y, level), fov, math.hypot(level, y) or 1.0)

    @classmethod
    def facing(cls, position: Floats, forward: Floats, up: Floats, fov: float, focus: float) -> "Camera":
        """Look along a direction, with the picture's top as near to `up` as it can be."""
        level = cls.toward(position, position + forward, fov)
        right, above, _ = level.axes @ up
        return replace(level, focus=focus, roll=math.atan2(right, above))

    @property
    def orthographic(self) -> bool:
        return self.fov <= PARALLEL_FOV

    def through_lens(self, fov: float) -> "Camera":
        """Return this camera with another lens, moved so that it frames its target as before."""
        focus = self.focus * math.tan(self.fov / 2) / math.tan(fov / 2)
        return replace(self, position=self.target - self.axes[2] * focus, fov=fov, focus=focus)

    @property
    def nearby(self) -> "Camera":
        """This camera, or for an orthographic one, which is very far off, one with a plain lens in its place."""
        return self.through_lens(math.pi / 4) if self.orthographic else self

    @cached_property
    def axes(self) -> Floats:
        """Unit vectors as rows: right, up and forward."""
        sy, cy, sp, cp = math.sin(self.yaw), math.cos(self.yaw), math.sin(self.pitch), math.cos(self.pitch)
        sr, cr = math.sin(self.roll), math.cos(self.roll)
        level = np.array([(-cy, 0, sy), (-sy * sp, cp, -cy * sp), (sy * cp, sp, cy * cp)])
        return np.asarray(np.array([(cr, -sr, 0), (sr, cr, 0), (0, 0, 1)]) @ level)

    @property
    def target(self) -> Floats:
        return np.asarray(self.position + self.axes[2] * self.focus)

    def half_extents(self, aspect: float) -> tuple[float, float]:
        """Return half the picture's width and height, one metre in front of the camera."""
        return view_extents(self.fov, aspect)

    def focal_length(self, size: Size) -> float:
        """Return the pixels that a metre spans, one metre in front of the camera."""
        return min(size) / 2 / self.half_extents(1)[0]

    def relative(self, points: ArrayLike) -> Floats:
        """Return how far points lie to the right of, above and in front of the camera."""
        return np.asarray(np.subtract(points, self.position) @ self.axes.T)

    def frames(self, points: ArrayLike, aspect: float, margin: float = 1.0) -> Bools:
        """Return which points lie in the picture, or in the given fraction of it."""
        return _in_picture(self.relative(points), self.fov, aspect, margin)

    def project(self, points: ArrayLike, size: Size) -> tuple[Floats, Floats]:
        """Return the pixels of points, and how many pixels a metre spans at each; 0 behind the camera."""
        seen = self.relative(points)
        scales = np.where(seen[..., 2] > 1e-6, self.focal_length(size) / np.maximum(seen[..., 2], 1e-6), 0)
        return np.array(size) / 2 + seen[..., :2] * (1, -1) * scales[..., None], scales

    def ray(self, pixel: ArrayLike, size: Size) -> Floats:
        """Return the unit vector from the camera through a pixel."""
        right, down = np.subtract(pixel, np.array(size) / 2)
        way = np.array([right, -down, self.focal_length(size)]) @ self.axes
        return np.asarray(way / np.linalg.norm(way))


class Crop(NamedTuple):
    """The camera for a ready-made picture: the centre of the part that is shown, from 0 to 1, and a zoom."""

    x: float = 0.5
    y: float = 0.5
    zoom: float = 1.0


def view_extents(fov: float, aspect: float) -> tuple[float, float]:
    """Return half a picture's width and height, one metre away, for a field of view across its shorter side."""
    half = math.tan(fov / 2)
    return half * max(aspect, 1), half * max(1 / aspect, 1)


def framed_from(eyes: Floats, target: Floats, points: Floats, fov: float, aspect: float, margin: float) -> Bools:
    """As `Camera.frames`, for many level cameras at once that all look at one target."""
    forward = target - eyes
    right = np.cross(forward, (0, 1, 0))
    axes = np.stack([right, np.cross(right, forward), forward], axis=-1)
    seen = (points - eyes[..., None, :]) @ (axes / np.linalg.norm(axes, axis=-2, keepdims=True))
    return _in_picture(seen, fov, aspect, margin)


def _in_picture(seen: Floats, fov: float, aspect: float, margin: float) -> Bools:
    reach = seen[..., 2:] * np.array(view_extents(fov, aspect)) * margin
    return np.asarray((np.abs(seen[..., :2]) < reach).all(axis=-1))
