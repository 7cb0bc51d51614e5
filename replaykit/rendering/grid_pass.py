"""Draws grids, each as one textured square."""

from collections.abc import Sequence
from functools import partial

import moderngl

from replaykit.rendering.programs import Programs, set_uniforms, vertex_array
from replaykit.rendering.shadow_windows import ANY_WINDOW, ShadowWindows
from replaykit.rendering.textures import RecentTextures, mipmapped
from replaykit.scene.drawing_tables import GridSheet


class GridPass:
    """Call `load`, and then draw. Of grids at one height, the later lies on the earlier."""

    def __init__(self, programs: Programs, textures: RecentTextures, *, on_gpu: bool) -> None:
        self._programs, self._textures = programs, textures
        self._upload = partial(mipmapped, programs.context, on_gpu=on_gpu)
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}
        self._grids: Sequence[GridSheet] = ()
        self._shadowing: tuple[str, ...] = ()

    def load(self, grids: Sequence[GridSheet], windows: ShadowWindows | None) -> None:
        self._grids, self._shadowing = grids, windows.switches(ANY_WINDOW) if windows else ()
        for grid in grids:  # an upload in the middle of the picture would make the driver finish what came before
            self._textures.use(grid.pixels, self._upload)

    def draw_opaque(self) -> None:
        self._draw([grid for grid in self._grids if grid.opaque and not grid.on_top], self._shadowing)

    def draw_translucent(self) -> None:
        grids = [grid for grid in self._grids if not (grid.opaque or grid.on_top)]
        self._draw(sorted(grids, key=lambda grid: grid.center[1]), (*self._shadowing, "TRANSLUCENT"))

    def draw_on_top(self) -> None:
        self._programs.context.disable(moderngl.DEPTH_TEST)
        self._draw([grid for grid in self._grids if grid.on_top], ("TRANSLUCENT",))

    def _draw(self, grids: Sequence[GridSheet], switches: tuple[str, ...]) -> None:
        context = self._programs.context
        for grid in grids:
            if switches not in self._arrays:
                self._arrays[switches] = vertex_array(self._programs.get("grid", *switches))
            array = self._arrays[switches]
            # It is pushed back by less than the ground is, so that it lies between that and what lies on it.
            share = 1 - (self._grids.index(grid) + 1) / (len(self._grids) + 1)
            context.polygon_offset = share, 8 * share
            self._textures.use(grid.pixels, self._upload)
            cells = grid.pixels.shape[1::-1]
            set_uniforms(array.program, middle=tuple(grid.center), cell_size=grid.cell_size, cell_counts=cells)
            array.render(moderngl.TRIANGLE_STRIP, vertices=4)
        context.polygon_offset = 0.0, 0.0
