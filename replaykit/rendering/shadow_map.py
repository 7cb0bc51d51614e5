"""The shadow map, which holds the four `ShadowWindows`.

While a window does not move, it keeps the scenery that was drawn in it. Only what actors covered is erased, and only
the scenery that reaches into that is drawn again. That gives the same bits as drawing it all afresh.
"""

from collections.abc import Sequence

import moderngl
import numpy as np

from replaykit.core.columns import Bools, Floats
from replaykit.rendering.framebuffers import depth_framebuffer
from replaykit.rendering.instances import Instances
from replaykit.rendering.motion_table import source_switches
from replaykit.rendering.passes import set_culling
from replaykit.rendering.programs import BLOCK_BINDINGS, TEXTURE_UNITS, Programs, Stream, upload, vertex_array
from replaykit.rendering.shadow_windows import WINDOWS, ShadowWindows
from replaykit.scene.rotations import rotated
from replaykit.scene.world import World

_MOST_ERASED = 64
_BLURRED_TEXELS = 48
"""The filter blurs a shadow that is smaller than this, so a coarser mesh will do for it."""
_RECTANGLE = np.dtype([("low", "<f4", 2), ("high", "<f4", 2)])
_WHOLE = np.array([[0, 0, 1, 1]], np.float32)


class ShadowMap:
    """`texels` is the side of each window."""

    def __init__(self, programs: Programs, world: World, texels: int, scenery: Sequence[Instances]) -> None:
        self._context = context = programs.context
        self._world, self._texels, self._scenery = world, texels, scenery
        self._depths = context.depth_texture((2 * texels, 2 * texels))
        self._depths.repeat_x = self._depths.repeat_y = False
        self._target = depth_framebuffer(context, self._depths)
        self._block, self._rectangles = (context.buffer(reserve=64, dynamic=True) for _ in range(2))
        self._eraser = vertex_array(programs.get("erase"), Stream(self._rectangles, _RECTANGLE, per_instance=True))
        # What each quarter of the map holds: the scenery of which window, and the squares that actors cover.
        self._held: list[object] = [None] * WINDOWS
        self._covered: list[Floats] = [_WHOLE] * WINDOWS

    def draw(self, windows: ShadowWindows, actors: Sequence[Instances]) -> None:
        """Fill it, and let shaders look it up."""
        upload(self._block, windows.block())
        self._block.bind_to_uniform_block(BLOCK_BINDINGS["Shadows"])
        self._depths.use(TEXTURE_UNITS["shadow_map"])
        self._target.use()
        needed = [self._needed(windows, each.spheres) for each in actors]
        for number in range(WINDOWS):
            corner = number % 2 * self._texels, number // 2 * self._texels
            self._target.viewport = (*corner, self._texels, self._texels)
            self._restore(windows, number)
            covered = [_WHOLE[:0]]
            for each, wanted in zip(actors, needed, strict=True):
                if len(chosen := np.flatnonzero(wanted[:, number])):
                    self._cast(casters := each[chosen], windows, number)
                    covered.append(windows.squares(casters.spheres, number))
            self._covered[number] = _fewer(np.concatenate(covered))

    def _needed(self, windows: ShadowWindows, spheres: Floats) -> Bools:
        """Return which windows each sphere is in. No larger one is asked about what a smaller one wholly holds."""
        room, radii = windows.room(spheres[:, :3]), spheres[:, 3:] + 8 * windows.sides / self._texels
        needed = room > -radii
        needed[:, 1:] &= ~np.logical_or.accumulate(room[:, :-1] > radii[:, 1:], axis=1)
        return np.asarray(needed)

    def _restore(self, windows: ShadowWindows, number: int) -> None:
        """Leave a quarter of the map with the scenery of its window, and nothing else."""
        erased, window = self._covered[number], (*windows.sun, *windows.stepped[number], windows.sides[number])
        if self._scenery and self._held[number] != window:
            self._held[number], erased = window, _WHOLE
        if not len(erased):
            return
        if erased is _WHOLE:
            self._target.clear(viewport=self._target.viewport)
        else:
            upload(self._rectangles, erased)
            self._context.depth_func = "1"
            set_culling(self._context, None)
            self._eraser.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(erased))
            self._context.depth_func = "<="
        if self._scenery:
            self._cast_scenery(erased, windows, number)

    def _cast_scenery(self, erased: Floats, windows: ShadowWindows, number: int) -> None:
        corners = np.array([erased[:, :2].min(axis=0), erased[:, 2:].max(axis=0)]) * self._texels + [[-1], [2]]
        low, high = corners.clip(0, self._texels).astype(int) + self._target.viewport[:2]
        self._target.scissor = (*low.tolist(), *(high - low).tolist())
        for each in self._scenery:
            squares = windows.squares(each.spheres, number)[:, None]
            overlaps = np.minimum(erased[:, 2:] - squares[..., :2], squares[..., 2:] - erased[:, :2])
            if (meeting := overlaps.min(axis=2).max(axis=1) > 0).any():
                self._cast(each[meeting], windows, number)
        self._target.scissor = (0, 0, *self._target.size)

    def _cast(self, instances: Instances, windows: ShadowWindows, number: int) -> None:
        batch, rows = instances.batch, instances.rows
        texels = rows["size"] * (self._texels / windows.sides[number])
        levels = batch.levels_at(np.where(texels < _BLURRED_TEXELS, 0.6 * texels, texels))
        for (level, mirrored, faded, grounded), _, group in instances.grouped(
            levels, instances.mirrored, rows["opacity"] < 1, self._grounded(instances)
        ):
            uniforms = group.load() | {"window_number": number}
            switches: tuple[str, ...] = (batch.sketch.shape, "TRANSLUCENT") if faded else (batch.sketch.shape,)
            switches += source_switches(rows)
            for part in batch.parts(level):
                set_culling(self._context, "back" if part.is_solid else None, mirrored=bool(mirrored))
                part.cast(len(group), switches, uniforms, grounded=bool(grounded))

    def _grounded(self, instances: Instances) -> Bools:
        """Return which are pieces of ground that lie level on the floor."""
        rows, bounds = instances.rows, instances.batch.bounds
        if not instances.batch.is_ground or self._world.stage.terrain is not None or self._world.floor is None:
            return np.zeros(len(rows), np.bool_)
        level = rotated(rows["rotation"], rows["scale"] * (0, 1, 0))[:, 1] > 0.9999 * np.abs(rows["scale"][:, 1])
        soles = rows["position"][:, 1] + bounds.low[1] * rows["scale"][:, 1]
        return np.asarray(level & (soles < self._world.floor + 0.02 * self._world.actor_size))


def _fewer(squares: Floats) -> Floats:
    """Return the same squares, or if they are many or overlap much, one round them all."""
    if not len(squares):
        return squares
    whole = np.hstack([squares[:, :2].min(axis=0), squares[:, 2:].max(axis=0)])[None]
    area, whole_area = ((each[:, 2:] - each[:, :2]).prod(axis=1).sum() for each in (squares, whole))
    return whole if len(squares) > _MOST_ERASED or area > whole_area else squares
