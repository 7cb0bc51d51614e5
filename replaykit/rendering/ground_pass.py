"""Draws the sky, the land and the sea."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from replaykit.assets.terrain_levels import PATCH, TerrainLevels, patch_mesh
from replaykit.assets.terrain_mesh import ChunkedMesh, TerrainMesh
from replaykit.core.columns import Floats, Ints
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.shadow_windows import ANY_WINDOW, ShadowWindows
from replaykit.rendering.textures import mipmapped
from replaykit.rendering.tile_view import TileView

_DOME_VERTEX = np.dtype([("toward", "<f4", 3)])
_PATCH_VERTEX = np.dtype([("corner", "<f4", 3)])
_MOST_CASTERS = 2000
"""With more, all the ground looks its shadows up."""
_SUNLIT = -1
"""Looking a shadow up is a large part of what a pixel of ground costs, and most of the ground has none."""


class _Shadowing(NamedTuple):
    """The windows of the shadow map, if there is one, and the spheres round what casts shadows."""

    windows: ShadowWindows | None
    casters: Floats

    def pairs(self, boxes: Floats) -> Ints:
        """Return `ShadowWindows.pairs` for some boxes, and `_SUNLIT` for those that no shadow can reach."""
        if self.windows is None:
            return np.full(len(boxes), _SUNLIT)
        casters, slopes = self.casters, self.windows.sun[::2] / self.windows.sun[1]
        pairs = self.windows.pairs(
            np.column_stack([boxes.mean(axis=1), np.linalg.norm(np.ptp(boxes, axis=1), axis=1) / 2])
        )
        if len(casters) > _MOST_CASTERS:
            return pairs
        # Where the middle of each caster's shadow falls, at the height of each box's bottom and of its top.
        places = casters[:, 0:3:2] - (casters[:, 1] - boxes[:, :, 1, None]).clip(0)[..., None] * slopes
        reaches = casters[:, 3:] * np.hypot(1, slopes) * 1.1
        low, high = places.min(axis=1) - reaches, places.max(axis=1) + reaches
        overlaps = np.minimum(boxes[:, 1:, ::2] - low, high - boxes[:, :1, ::2])
        return np.where(overlaps.min(axis=2).max(axis=1) > 0, pairs, _SUNLIT)


class _GroundShader:
    """One shader on some vertices, with or without looking shadows up."""

    def __init__(
        self, programs: Programs, shader: Sequence[str], *streams: Stream, indices: moderngl.Buffer | None = None
    ) -> None:
        self._programs, self._shader, self._streams, self._indices = programs, shader, streams, indices
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def array(self, shadowing: _Shadowing, pair: int) -> moderngl.VertexArray:
        switches = shadowing.windows.switches(pair) if shadowing.windows and pair != _SUNLIT else ()
        if switches not in self._arrays:
            program = self._programs.get(*self._shader, *switches)
            self._arrays[switches] = vertex_array(program, *self._streams, indices=self._indices)
        set_uniforms(self._arrays[switches].program, window_number=pair)
        return self._arrays[switches]


class _Facets:
    """A mesh in chunks. They barely overlap, and go from near to far, so that few hidden pixels are shaded.

    A GPU draws all of them in less time than Python takes to choose some.
    """

    def __init__(self, programs: Programs, shader: str, mesh: ChunkedMesh, *, on_gpu: bool) -> None:
        self._mesh, self._on_gpu = mesh, on_gpu
        self._surface = _GroundShader(
            programs, [shader], Stream(programs.context.buffer(mesh.vertices), mesh.vertices.dtype)
        )

    def draw(self, view: TileView, shadowing: _Shadowing) -> None:
        if self._on_gpu:
            self._surface.array(shadowing, ANY_WINDOW).render()
            return
        chosen, starts = view.nearest_first(self._mesh.boxes), self._mesh.starts.tolist()
        chunks = zip(shadowing.pairs(self._mesh.boxes[chosen]).tolist(), chosen.tolist(), strict=True)
        for pair, run in groupby(chunks, key=itemgetter(0)):
            array = self._surface.array(shadowing, pair)
            for _, chunk in run:
                array.render(first=starts[chunk], vertices=starts[chunk + 1] - starts[chunk])


class _Patches:
    """A large terrain, and the sea over it."""

    def __init__(self, programs: Programs, levels: TerrainLevels, sea_level: float | None, *, on_gpu: bool) -> None:
        context, heights = programs.context, levels.terrain.heights
        self._levels, self._sea_level = levels, sea_level
        self._textures = {
            "land_heights": context.texture(heights.shape[::-1], 1, np.ascontiguousarray(heights), dtype="f4"),
            "land_colors": mipmapped(context, levels.colors, on_gpu=on_gpu),
            "land_light": mipmapped(context, levels.light, on_gpu=on_gpu),
        }
        vertices, triangles, self._surface_triangles = patch_mesh()
        self._rows, indices = context.buffer(reserve=64, dynamic=True), context.buffer(triangles)
        streams = (
            Stream(context.buffer(np.ascontiguousarray(vertices)), _PATCH_VERTEX),
            Stream(self._rows, PATCH, per_instance=True),
        )
        self._land, self._sea = (
            _GroundShader(programs, [name, "PATCHES"], *streams, indices=indices) for name in ("land", "sea")
        )

    def draw(self, view: TileView, shadowing: _Shadowing) -> None:
        for name, texture in self._textures.items():
            texture.use(TEXTURE_UNITS[name])
        patches, boxes = self._levels.patches(view.camera.position, view.focal)
        level = -np.inf if self._sea_level is None else self._sea_level
        wet, dry = boxes[:, 0, 1] <= level, boxes[:, 1, 1] > level
        self._draw(self._land, patches[dry], boxes[dry], -1, view, shadowing)
        boxes[..., 1] = level
        self._draw(self._sea, patches[wet], boxes[wet], 3 * self._surface_triangles, view, shadowing)

    def _draw(
        self,
        surface: _GroundShader,
        patches: NDArray[np.void],
        boxes: Floats,
        corners: int,
        view: TileView,
        shadowing: _Shadowing,
    ) -> None:
        chosen = view.nearest_first(boxes)
        pairs = shadowing.pairs(boxes[chosen])
        for pair in dict.fromkeys(pairs.tolist()):
            upload(self._rows, rows := patches[chosen[pairs == pair]])
            surface.array(shadowing, pair).render(vertices=corners, instances=len(rows))


class GroundPass:
    def __init__(self, programs: Programs, mesh: TerrainMesh | None, sea_level: float | None, *, on_gpu: bool) -> None:
        self._programs, self._sea_level, self._on_gpu = programs, sea_level, on_gpu
        self._sky = vertex_array(programs.get("sky"), Stream(programs.context.buffer(dome()), _DOME_VERTEX))
        self._draws: list[Callable[[], None]] = []
        self.set_mesh(mesh)

    def set_mesh(self, mesh: TerrainMesh | None) -> None:
        self._parts: list[_Facets | _Patches] = []
        self._field, self._endless = None, bool(mesh and mesh.endless)
        if mesh is None:
            return
        if mesh.levels:
            self._parts.append(_Patches(self._programs, mesh.levels, self._sea_level, on_gpu=self._on_gpu))
        self._parts += [
            _Facets(self._programs, name, each, on_gpu=self._on_gpu)
            for name, each in (("land", mesh.land), ("sea", mesh.sea))
            if each
        ]
        self._field = self._programs.context.texture(
            mesh.field.shape[1::-1], 2, np.ascontiguousarray(mesh.field), dtype="f4"
        )
        self._field.repeat_x = self._field.repeat_y = False

    def load(self, view: TileView, windows: ShadowWindows | None, casters: Floats) -> None:
        """Take a view and the spheres round what casts shadows in it, and let shaders look up the ground's height."""
        if self._field:
            self._field.use(TEXTURE_UNITS["height_field"])
        self._draws = [partial(part.draw, view, _Shadowing(windows, casters)) for part in self._parts]

    def draw_ground(self) -> None:
        """It is pushed back by a hair, so that what lies flat on it always shows."""
        self._programs.context.polygon_offset = 1.0, 8.0
        for draw in self._draws:
            draw()
        self._programs.context.polygon_offset = 0.0, 0.0

    def draw_sky(self) -> None:
        self._sky.render(vertices=12 if self._endless else 24)


def dome() -> Floats:
    """Return the directions of a pyramid that reaches just below the horizon, and then of one that closes it."""
    rim = [(1, -0.004, 0), (0, -0.004, 1), (-1, -0.004, 0), (0, -0.004, -1)]
    return np.array([(rim[side - 1], rim[side], (0, pole, 0)) for pole in (1, -1) for side in range(4)], np.float32)
