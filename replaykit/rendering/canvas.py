"""The framebuffers that one exposure is drawn in, and the smoothing of its edges.

On a software driver, multisampling would double the cost of a frame. Grid lines, sprites and effects have soft edges of
their own. That leaves the edges of meshes, which a pass finds in the picture and smooths before the rest is drawn.
"""

import math
from typing import Any

import moderngl
import numpy as np

from replaykit.core.options import Size
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.passes import BACK, set_blend
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, set_uniforms, vertex_array

PATCH_PIXELS = 8


class Canvas:
    """Passes draw in `drawn`. After `resolve`, that is in `resolved`, whose colours alone are `finished`.

    Args:
        matte: whether to keep how much of the background shows through each pixel, as shaders/output.glsl says.
    """

    def __init__(self, programs: Programs, size: Size, *, smooth: bool, matte: bool, on_gpu: bool) -> None:
        self._context = context = programs.context
        self._samples = min(4, context.max_samples) if smooth and on_gpu else 0
        self.resolved = texture_framebuffer(context, size, matte=matte)
        self.finished = context.framebuffer(self.resolved.color_attachments[0])
        colors: list[Any] = list(self.resolved.color_attachments)
        if self._samples:
            colors = [context.renderbuffer(size, each.components, samples=self._samples) for each in colors]
        self.drawn = context.framebuffer(colors, context.depth_renderbuffer(size, samples=self._samples))
        if matte:
            self._clearness, self._backing = context.framebuffer(colors[1]), vertex_array(programs.get("backing"))

        self._copy, self._depths = texture_framebuffer(context, size, matte=matte), context.depth_texture(size)
        self._depths.compare_func, self._depths.filter = "", (moderngl.NEAREST, moderngl.NEAREST)
        self._deep_copy = context.framebuffer(self._copy.color_attachments, self._depths)
        self._antialias = None
        if smooth and not self._samples:
            across, down = (math.ceil(side / PATCH_PIXELS) for side in size)
            constants = {"patch": float(PATCH_PIXELS), "across": across, "texel": 1 / np.array(size), "matte": matte}
            self._antialias = vertex_array(Programs(context, constants).get("antialias"))
            self._antialias.vertices = across * down

    def clear_matte(self) -> None:
        self._clearness.clear(red=1.0)

    def copy(self, *, depths: bool = False) -> None:
        """Let shaders read what has been drawn so far, as `source` and `source_depths`."""
        self._context.copy_framebuffer(self._deep_copy if depths else self._copy, self.drawn)
        bind_color(self._copy)
        self._depths.use(TEXTURE_UNITS["source_depths"])

    def smooth_edges(self) -> None:
        """It leaves a copy, as from `copy`."""
        self.copy()
        if self._antialias:
            self._context.enable_only(moderngl.PROGRAM_POINT_SIZE)
            self._antialias.render(moderngl.POINTS)

    def resolve(self) -> None:
        if self._samples:
            self._context.copy_framebuffer(self.resolved, self.drawn)

    def add_background(self, paper: tuple[float, ...]) -> None:
        """Put a colour behind a picture that has a matte, and give the picture its true alpha."""
        bind_color(self.resolved)
        self.finished.use()
        self._context.enable_only(moderngl.BLEND)
        set_blend(self._context, BACK)
        set_uniforms(self._backing.program, paper=paper)
        self._backing.render(vertices=3)
