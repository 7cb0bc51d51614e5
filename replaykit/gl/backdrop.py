"""Draws the sky, the land and the sea."""

import moderngl
import numpy as np

from replaykit.core.columns import Floats
from replaykit.gl.programs import TEXTURE_UNITS, Programs, vertex_array
from replaykit.gl.relief import LAND_LAYOUT, SEA_LAYOUT, Relief
from replaykit.gl.view import View


class Backdrop:
    """The meshes barely overlap, and go from near to far, so that a software driver shades few hidden pixels."""

    def __init__(self, programs: Programs, relief: Relief) -> None:
        context = self._context = programs.context
        self._sky = vertex_array(programs.get("sky"), (context.buffer(_dome()), "toward:3"))
        self._sheets = [
            (sheet, vertex_array(programs.get(name), (context.buffer(sheet.vertices), layout)))
            for name, sheet, layout in (("land", relief.land, LAND_LAYOUT), ("sea", relief.sea, SEA_LAYOUT))
            if sheet
        ]
        self._field = context.texture(relief.field.shape[1::-1], 2, relief.field, dtype="f4")
        self._field.repeat_x = self._field.repeat_y = False

    def bind(self) -> None:
        """Let shaders look up the ground's height and sunshine."""
        self._field.use(TEXTURE_UNITS["relief"])

    def draw(self, view: View) -> None:
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        for sheet, array in self._sheets:
            inside, depths = view.measure(sheet.spheres[:, :3])
            order, starts = np.argsort(depths + sheet.spheres[:, 3]), sheet.starts.tolist()
            for chunk in order[(inside > -sheet.spheres[:, 3])[order]].tolist():
                array.render(first=starts[chunk], vertices=starts[chunk + 1] - starts[chunk])
        self._context.enable_only(moderngl.DEPTH_TEST)
        self._sky.render()


def _dome() -> Floats:
    """Return the directions of a pyramid that reaches just below the horizon."""
    rim = [(1, -0.004, 0), (0, -0.004, 1), (-1, -0.004, 0), (0, -0.004, -1)]
    return np.array([(rim[side - 1], rim[side], (0, 1, 0)) for side in range(4)], np.float32)
