"""Where a camera is, and what it sees."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats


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
        half = math.tan(self.fov / 2)
        return half * max(aspect, 1), half * max(1 / aspect, 1)

    def relative(self, points: ArrayLike) -> Floats:
        """Return how far points lie to the right of, above and in front of the camera."""
        return np.asarray(np.subtract(points, self.position) @ self.axes.T)

    def frames(self, points: ArrayLike, aspect: float, margin: float = 1.0) -> NDArray[np.bool_]:
        """Return which points lie in the picture, or in the given fraction of it."""
        seen = self.relative(points)
        reach = seen[..., 2:] * np.array(self.half_extents(aspect)) * margin
        return np.asarray((np.abs(seen[..., :2]) < reach).all(axis=-1))
