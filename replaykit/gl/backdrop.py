"""Draws the sky, the land and the sea."""

import moderngl
import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.gl.programs import TEXTURE_UNITS, Programs, vertex_array
from replaykit.gl.relief import VERTEX_LAYOUT, Relief


class Backdrop:
    """The three meshes barely overlap, since a software driver pays for a hidden pixel nearly as for a seen one."""

    def __init__(self, programs: Programs, relief: Relief) -> None:
        context = self._context = programs.context
        ground = context.buffer(relief.vertices), VERTEX_LAYOUT

        def part(shader: str, triangles: Ints) -> moderngl.VertexArray:
            return vertex_array(programs.get(shader), ground, indices=context.buffer(np.ascontiguousarray(triangles)))

        self._sky = vertex_array(programs.get("sky"), (context.buffer(_dome()), "toward:3"))
        self._ground = [part(name, each) for name, each in (("land", relief.land), ("sea", relief.water)) if len(each)]
        self._field = context.texture(relief.field.shape[1::-1], 2, relief.field, dtype="f4")
        self._field.repeat_x = self._field.repeat_y = False

    def bind(self) -> None:
        """Let shaders look up the ground's height and sunshine."""
        self._field.use(TEXTURE_UNITS["relief"])

    def draw(self) -> None:
        self._context.enable_only(moderngl.NOTHING)
        self._sky.render()
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        for part in self._ground:
            part.render()


def _dome() -> Floats:
    """Return the directions of a pyramid that reaches just below the horizon."""
    rim = [(1, -0.004, 0), (0, -0.004, 1), (-1, -0.004, 0), (0, -0.004, -1)]
    return np.array([(rim[side - 1], rim[side], (0, 1, 0)) for side in range(4)], np.float32)
