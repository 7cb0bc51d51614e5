"""Draws the sky, the land and the sea."""

import moderngl
import numpy as np

from replaykit.assets.terrain_mesh import TerrainMesh
from replaykit.core.columns import Floats
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, Stream, vertex_array
from replaykit.rendering.tile_view import TileView

_DOME_VERTEX = np.dtype([("toward", "<f4", 3)])


class GroundPass:
    """The meshes barely overlap, and go from near to far, so that a software driver shades few hidden pixels."""

    def __init__(self, programs: Programs, mesh: TerrainMesh) -> None:
        self._programs = programs
        self._sky = vertex_array(programs.get("sky"), Stream(programs.context.buffer(_dome()), _DOME_VERTEX))
        self._chunks: list[tuple[moderngl.VertexArray, int, int]] = []
        self.set_mesh(mesh)

    def set_mesh(self, mesh: TerrainMesh) -> None:
        context = self._programs.context
        self._surfaces = []
        for name, surface in (("land", mesh.land), ("sea", mesh.sea)):
            if surface:
                vertices = Stream(context.buffer(surface.vertices), surface.vertices.dtype)
                self._surfaces.append((surface, vertex_array(self._programs.get(name), vertices)))
        self._field = context.texture(mesh.field.shape[1::-1], 2, mesh.field, dtype="f4")
        self._field.repeat_x = self._field.repeat_y = False

    def load(self, view: TileView) -> None:
        """Choose the chunks that are in view, and let shaders look up the ground's height and sunshine."""
        self._field.use(TEXTURE_UNITS["height_field"])
        self._chunks = []
        for surface, array in self._surfaces:
            inside, depths = view.measure(surface.spheres[:, :3])
            radii, starts = surface.spheres[:, 3], surface.starts.tolist()
            order = np.argsort(depths + radii)
            chosen = order[(inside > -radii)[order]].tolist()
            self._chunks += [(array, starts[chunk], starts[chunk + 1] - starts[chunk]) for chunk in chosen]

    def draw_ground(self) -> None:
        for array, first, count in self._chunks:
            array.render(first=first, vertices=count)

    def draw_sky(self) -> None:
        self._sky.render()


def _dome() -> Floats:
    """Return the directions of a pyramid that reaches just below the horizon."""
    rim = [(1, -0.004, 0), (0, -0.004, 1), (-1, -0.004, 0), (0, -0.004, -1)]
    return np.array([(rim[side - 1], rim[side], (0, 1, 0)) for side in range(4)], np.float32)
