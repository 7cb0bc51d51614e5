"""Anti-aliasing for a software driver, on which multisampling would double the cost of a frame.

Grid lines, sprites and effects have soft edges of their own. That leaves the edges of meshes, which this finds
in the picture and smooths before the rest is drawn over them.
"""

import math

import moderngl

from replaykit.core.options import Size
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.programs import Programs, set_uniforms, vertex_array

PATCH_PIXELS = 8


class Antialias:
    def __init__(self, programs: Programs, size: Size) -> None:
        self._context = programs.context
        self._copy = texture_framebuffer(self._context, size)
        self._array = vertex_array(programs.get("antialias", f"PATCH {PATCH_PIXELS}"))
        across, down = (math.ceil(side / PATCH_PIXELS) for side in size)
        self._patches = across * down
        set_uniforms(self._array.program, across=across, texel=(1 / size[0], 1 / size[1]))

    def apply(self, target: moderngl.Framebuffer) -> None:
        self._context.copy_framebuffer(self._copy, target)
        bind_color(self._copy)
        self._context.enable_only(moderngl.PROGRAM_POINT_SIZE)
        self._array.render(moderngl.POINTS, vertices=self._patches)
