"""Where the shadow map's four windows lie for one view.

A window's size is one of a fixed series, and it moves by whole steps. So its texels stay put in the world, and shadows
do not shimmer. A point is looked up in the smallest window that holds it.
"""

import math
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.core.options import Size
from replaykit.rendering.tile_view import TileView
from replaykit.scene.rotations import cross, normalised
from replaykit.scene.world import World

WINDOWS = 4
ANY_WINDOW = WINDOWS - 1
"""In place of the first of two windows that hold a thing, for one that needs more."""

_GROWTH = 2.5
_STEPS = 8
"""A window moves sideways by this part of its side."""
_USED_SHARE = 0.42
"""Of its side, each way from where it would be if it moved smoothly: twice WINDOW_REACH in shaders/shadow.glsl."""
_DEPTH = 32
"""As WINDOW_DEPTH there."""
_SUN_RADIUS = 0.03
_NEAR_Z = np.array([0, 1e-3, 1])


def window_texels(size: Size) -> int:
    """Return a window's side for a picture, so that a texel spans two or three pixels."""
    return int(np.clip(round(0.8 * max(size) / 128) * 128, 640, 3072))


def sun_axes(sun: Floats) -> Floats:
    """Return two directions across the sun's rays, and the one along them. As in the picture, fronts run clockwise."""
    across = normalised(cross(sun, _NEAR_Z))
    return np.array([across, cross(across, sun), -sun])


class ShadowWindows(NamedTuple):
    """Places are in the sun's space, which `axes` leads to.

    Attributes:
        middles: of the squares in which the windows are used. They move smoothly.
        stepped: of the squares that the windows hold.
        stippled: whether anything translucent is in them.
        paired: whether to tell each thing which two windows hold it. That spares pixels, and costs draw calls.
    """

    axes: Floats
    middles: Floats
    stepped: Floats
    sides: Floats
    stippled: bool
    paired: bool

    @classmethod
    def of(cls, view: TileView, world: World, sun: Floats, *, stippled: bool, on_gpu: bool) -> "ShadowWindows":
        """They depend on the whole picture, so that tiles agree at their seams."""
        camera, spread = view.camera, max(view.size) / 2 / view.focal
        axes = sun_axes(normalised(sun + _SUN_RADIUS * np.array(view.sun) @ sun_axes(sun)[:2]))
        first = math.ceil(math.log(0.5 * camera.focus * min(spread, 1.5) / world.actor_size, _GROWTH))
        radii = world.actor_size * _GROWTH ** np.arange(first, first + WINDOWS, dtype=float)
        if 1.85 * radii[-1] < math.dist(camera.position, world.centre) + world.extent:
            radii[-1] *= _GROWTH
        depths = np.maximum(0.85 * radii, np.minimum(camera.focus, radii / spread))
        middles, sides = (camera.position + depths[:, None] * camera.axes[2]) @ axes.T, radii / _USED_SHARE
        steps = sides[:, None] * (1 / _STEPS, 1 / _STEPS, _DEPTH / 2)
        return cls(axes, middles, np.round(middles / steps) * steps, sides, stippled, paired=not (stippled or on_gpu))

    @property
    def sun(self) -> Floats:
        return np.asarray(-self.axes[2])

    def block(self) -> Floats:
        """Return the `Shadows` block of shaders/shadow.glsl."""
        matrix, scales = np.eye(4), 0.5 / self.sides
        matrix[:3, :3] = self.axes.T
        shifts = np.array([(0.25, 0.25, 0.5), (0.75, 0.25, 0.5), (0.25, 0.75, 0.5), (0.75, 0.75, 0.5)])
        shifts -= self.stepped * scales[:, None] / (1, 1, _DEPTH)
        return np.vstack([matrix, self.middles.T[:2], scales, shifts.T], dtype=np.float32)

    def room(self, points: Floats) -> Floats:
        """Return how far inside each window's used square each point is, by [point, window]."""
        across, up = np.abs((self.axes[:2] @ points.T)[:, :, None] - self.middles.T[:2, None])
        return np.asarray(_USED_SHARE * self.sides - np.maximum(across, up))

    def squares(self, spheres: Floats, number: int) -> Floats:
        """Return the corners of the squares round some spheres, from 0 to 1 across a window."""
        places = (spheres[:, :3] @ self.axes[:2].T - self.stepped[number, :2]) / self.sides[number] + 0.5
        radii = spheres[:, 3:] / self.sides[number] + 0.003
        return np.hstack([places - radii, places + radii]).clip(0, 1).astype(np.float32)

    def pairs(self, spheres: Floats) -> Ints:
        """Return for each sphere the first of two windows that between them serve all of it, or `ANY_WINDOW`."""
        if not self.paired:
            return np.full(len(spheres), ANY_WINDOW)
        room, radii = self.room(spheres[:, :3]), spheres[:, 3:]
        room[:, -1] -= 0.15 * _USED_SHARE * self.sides[-1]  # where shadows fade out
        firsts = np.column_stack([room[:, :-2] > -radii, np.ones(len(room))]).argmax(axis=1)
        held = (np.take_along_axis(room, firsts[:, None] + np.arange(2), axis=1) > radii).any(axis=1)
        return np.where(held, firsts, ANY_WINDOW)

    def switches(self, pair: int) -> tuple[str, ...]:
        """Return those that look shadows up, with `pair` as the uniform `window_number`."""
        if pair != ANY_WINDOW:
            return "SHADOWED", "TWO_WINDOWS"
        return ("SHADOWED", "STIPPLED") if self.stippled else ("SHADOWED",)
