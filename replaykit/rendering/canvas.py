"""The framebuffers that one exposure is drawn in, and the smoothing of its edges.

On a software driver, multisampling would double the cost of a frame. Grid lines, sprites and effects have soft edges of
their own. That leaves the edges of meshes, which a pass finds in the picture and smooths before the rest is drawn.
"""

import math

import moderngl
import numpy as np

from replaykit.core.options import Size
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, vertex_array

PATCH_PIXELS = 8


class Canvas:
    """Passes draw in `drawn`. After `resolve`, the picture is in `finished`."""

    def __init__(self, programs: Programs, size: Size, *, smooth: bool, on_gpu: bool) -> None:
        self._context = context = programs.context
        self._samples = min(4, context.max_samples) if smooth and on_gpu else 0
        self.finished = texture_framebuffer(context, size)
        color = (
            context.renderbuffer(size, samples=self._samples) if self._samples else self.finished.color_attachments[0]
        )
        self.drawn = context.framebuffer(color, context.depth_renderbuffer(size, samples=self._samples))

        self._copy, self._depths = texture_framebuffer(context, size), context.depth_texture(size)
        self._depths.compare_func, self._depths.filter = "", (moderngl.NEAREST, moderngl.NEAREST)
        self._deep_copy = context.framebuffer(self._copy.color_attachments[0], self._depths)
        self._antialias = None
        if smooth and not self._samples:
            across, down = (math.ceil(side / PATCH_PIXELS) for side in size)
            constants = {"patch": float(PATCH_PIXELS), "across": across, "texel": 1 / np.array(size)}
            self._antialias = vertex_array(Programs(context, constants).get("antialias"))
            self._antialias.vertices = across * down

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
            self._context.copy_framebuffer(self.finished, self.drawn)
