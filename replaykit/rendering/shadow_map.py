"""The shadow map: four ever larger windows on the world, as the sun sees it.

A window's size is one of a fixed series, and it moves by whole steps. So its texels stay put in the world, and shadows
do not shimmer. While it does not move, it keeps the scenery that was drawn in it. Only what actors covered is erased,
and only the scenery that reaches into that is drawn again. That gives the same bits as drawing it all afresh.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.core.columns import Bools, Floats
from replaykit.core.options import Size
from replaykit.rendering.instances import Instances
from replaykit.rendering.passes import set_culling
from replaykit.rendering.programs import BLOCK_BINDINGS, TEXTURE_UNITS, Programs, Stream, upload, vertex_array
from replaykit.rendering.tile_view import TileView
from replaykit.scene.rotations import normalised, rotated
from replaykit.scene.world import World

_WINDOWS = 4
_GROWTH = 2.5
_STEPS = 8
"""A window moves sideways by this part of its side."""
_USED_SHARE = 0.42
"""Of its side, each way from where it would be if it moved smoothly. It is twice shaders/shadow.glsl's WINDOW_REACH."""
_DEPTH = 32
"""As WINDOW_DEPTH in shaders/shadow.glsl."""
_SUN_RADIUS = 0.03
_MOST_ERASED = 64
_RECTANGLE = np.dtype([("low", "<f4", 2), ("high", "<f4", 2)])


def window_texels(size: Size) -> int:
    """Return a window's side for a picture, so that a texel spans two or three pixels."""
    return int(np.clip(round(0.8 * max(size) / 128) * 128, 640, 3072))


class _Window(NamedTuple):
    """`sun` is the direction of its light. `middle` is in the sun's space, and like `side` in metres."""

    sun: tuple[float, ...]
    middle: tuple[float, ...]
    side: float


class ShadowMap:
    """Call `aim`, and then `draw`.

    Attributes:
        sun: the direction of this exposure's light.
    """

    def __init__(
        self, programs: Programs, world: World, sun: Floats, texels: int, scenery: Sequence[Instances]
    ) -> None:
        self._context = context = programs.context
        self._world, self._mean_sun, self._texels, self._scenery = world, sun, texels, scenery
        self.sun, self._axes = sun, sun_axes(sun)
        self._depths = context.depth_texture((2 * texels, 2 * texels))
        self._depths.repeat_x = self._depths.repeat_y = False
        self._target = context.framebuffer(depth_attachment=self._depths)
        self._block, self._rectangles = (context.buffer(reserve=64, dynamic=True) for _ in range(2))
        self._eraser = vertex_array(programs.get("erase"), Stream(self._rectangles, _RECTANGLE, per_instance=True))
        self._windows: list[_Window] = []
        self._middles = np.zeros((_WINDOWS, 3))
        # What each quarter of the map holds: the scenery of a window or nothing, and the squares that actors cover.
        self._held: list[_Window | None] = [None] * _WINDOWS
        self._covered = [np.array([[0, 0, 1, 1]], np.float32)] * _WINDOWS

    def aim(self, view: TileView) -> None:
        """Place the windows. They depend on the whole picture, so that tiles agree at their seams."""
        camera, world = view.camera, self._world
        self.sun = normalised(self._mean_sun + _SUN_RADIUS * np.array(view.sun) @ sun_axes(self._mean_sun)[:2])
        self._axes, spread = sun_axes(self.sun), max(view.size) / 2 / view.focal
        first = math.ceil(math.log(0.5 * camera.focus * min(spread, 1.5) / world.actor_size, _GROWTH))
        radii = world.actor_size * _GROWTH ** np.arange(first, first + _WINDOWS, dtype=float)
        if 1.85 * radii[-1] < math.dist(camera.position, world.centre) + world.extent:
            radii[-1] *= _GROWTH
        depths = np.maximum(0.85 * radii, np.minimum(camera.focus, radii / spread))
        self._middles = (camera.position + depths[:, None] * camera.axes[2]) @ self._axes.T
        sides = radii[:, None] / _USED_SHARE
        steps = sides * (1 / _STEPS, 1 / _STEPS, _DEPTH / 2)
        middles = np.round(self._middles / steps) * steps
        self._windows = [_Window(tuple(self.sun), tuple(at), side) for at, (side,) in zip(middles, sides, strict=True)]

        shifts = np.array([(0.25, 0.25, 0.5), (0.75, 0.25, 0.5), (0.25, 0.75, 0.5), (0.75, 0.75, 0.5)])
        matrix = np.eye(4)
        matrix[:3, :3] = self._axes.T
        shifts -= middles * 0.5 / sides / (1, 1, _DEPTH)
        upload(self._block, np.vstack([matrix, self._middles.T[:2], 0.5 / sides.T, shifts.T], dtype=np.float32))
        self._block.bind_to_uniform_block(BLOCK_BINDINGS["Shadows"])
        self._depths.use(TEXTURE_UNITS["shadow_map"])

    def draw(self, actors: Sequence[Instances]) -> None:
        self._target.use()
        wanted = [np.ones(len(each), np.bool_) for each in actors]
        for number, window in enumerate(self._windows):
            self._target.viewport = number % 2 * self._texels, number // 2 * self._texels, self._texels, self._texels
            self._restore(number, window)
            covered = [np.zeros((0, 4), np.float32)]
            for each, waiting in zip(actors, wanted, strict=True):
                apart = np.abs(each.spheres[:, :3] @ self._axes[:2].T - self._middles[number, :2]).max(axis=1)
                room, radii = _USED_SHARE * window.side - apart, each.spheres[:, 3] + 8 * window.side / self._texels
                if (chosen := waiting & (room > -radii)).any():
                    self._cast(each[chosen], number)
                    covered.append(self._squares(each.spheres[chosen], window))
                waiting &= room < 1.3 * radii  # no larger window is asked about what this one wholly holds
            self._covered[number] = _fewer(np.concatenate(covered))

    def _restore(self, number: int, window: _Window) -> None:
        """Leave a quarter of the map with the scenery of its window, and nothing else."""
        erased = self._covered[number]
        if self._scenery and self._held[number] != window:
            self._held[number], erased = window, np.array([[0, 0, 1, 1]], np.float32)
        if not len(erased):
            return
        if (erased == (0, 0, 1, 1)).all():
            self._target.clear(viewport=self._target.viewport)
        else:
            upload(self._rectangles, erased)
            self._context.depth_func = "1"
            set_culling(self._context, None)
            self._eraser.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(erased))
            self._context.depth_func = "<="
        low, high = erased[:, :2].min(axis=0) * self._texels - 1, erased[:, 2:].max(axis=0) * self._texels + 1
        low, high = (np.clip(each, 0, self._texels).astype(int) for each in (low, high + 1))
        self._target.scissor = (*(low + self._target.viewport[:2]).tolist(), *(high - low).tolist())
        for each in self._scenery:
            squares = self._squares(each.spheres, window)[:, None]
            meeting = (
                np.minimum(erased[:, 2:] - squares[..., :2], squares[..., 2:] - erased[:, :2]).min(axis=2).max(axis=1)
                > 0
            )
            if meeting.any():
                self._cast(each[meeting], number)
        self._target.scissor = (0, 0, *self._target.size)

    def _squares(self, spheres: Floats, window: _Window) -> Floats:
        """Return the corners of the squares round some spheres, from 0 to 1 across a window."""
        places = (spheres[:, :3] @ self._axes[:2].T - window.middle[:2]) / window.side + 0.5
        radii = spheres[:, 3:] / window.side + 2 / self._texels
        return np.hstack([places - radii, places + radii]).clip(0, 1).astype(np.float32)

    def _cast(self, instances: Instances, number: int) -> None:
        batch, rows = instances.batch, instances.rows
        levels = batch.levels_at(rows["size"] * (self._texels / self._windows[number].side))
        keys = np.asarray(
            8 * levels + 4 * instances.mirrored + 2 * (rows["opacity"] < 1) + self._grounded(instances), np.intp
        )
        for key, group in instances.grouped(keys):
            uniforms = group.load() | {"window_number": number}
            switches = (batch.sketch.shape, "TRANSLUCENT") if key & 2 else (batch.sketch.shape,)
            for part in batch.parts(key // 8):
                set_culling(self._context, "back" if part.is_solid else None, mirrored=bool(key & 4))
                part.cast(len(group), switches, uniforms, grounded=bool(key & 1))

    def _grounded(self, instances: Instances) -> Bools:
        """Return which are pieces of ground that lie level on the floor."""
        rows, bounds = instances.rows, instances.batch.bounds
        if not instances.batch.is_ground or self._world.stage.terrain is not None or self._world.floor is None:
            return np.zeros(len(rows), np.bool_)
        level = rotated(rows["rotation"], rows["scale"] * (0, 1, 0))[:, 1] > 0.9999 * np.abs(rows["scale"][:, 1])
        soles = rows["position"][:, 1] + bounds.low[1] * rows["scale"][:, 1]
        return np.asarray(level & (soles < self._world.floor + 0.02 * self._world.actor_size))


def sun_axes(sun: Floats) -> Floats:
    """Return two directions across the sun's rays, and the one along them."""
    across = normalised(np.cross(sun, (0, 1e-3, 1)))
    return np.array([across, np.cross(sun, across), -sun])


def _fewer(squares: Floats) -> Floats:
    """Return the same squares, or if they are many or overlap much, one round them all."""
    if not len(squares):
        return squares
    whole = np.hstack([squares[:, :2].min(axis=0), squares[:, 2:].max(axis=0)])[None]
    area, whole_area = ((each[:, 2:] - each[:, :2]).prod(axis=1).sum() for each in (squares, whole))
    return whole if len(squares) > _MOST_ERASED or area > whole_area else squares
