"""Brings a finished picture back from the device."""

from collections.abc import Callable
from functools import cached_property

import moderngl
import numpy as np

from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.rendering.framebuffers import bind_color
from replaykit.rendering.programs import Programs, vertex_array


class ReadBack:
    """For pictures of one size.

    A GPU copies into one of a ring of buffers while the next frame is prepared, and where it `may_give_yuv`, it first
    turns the picture into NV12, which has 3/8 of the bytes. A software driver would lose time by either.
    """

    def __init__(self, programs: Programs, size: Size, *, on_gpu: bool, may_give_yuv: bool) -> None:
        self._programs, self._context, self._size = programs, programs.context, size
        self._on_gpu, self._gives_yuv = on_gpu, on_gpu and may_give_yuv
        self._spare_buffers: list[moderngl.Buffer] = []

    def begin(self, picture: moderngl.Framebuffer) -> Callable[[], Pixels]:
        """Return the function that collects it. Call that with the context current."""
        if self._gives_yuv:
            picture = self._as_yuv(picture)
        components = 1 if self._gives_yuv else 4
        pixels = np.empty((picture.height, picture.width, components), np.uint8)
        if not self._on_gpu:
            picture.read_into(pixels, components=components)
            return lambda: pixels
        spare = self._spare_buffers
        buffer = spare.pop(0) if spare else self._context.buffer(reserve=pixels.nbytes, dynamic=True)
        picture.read_into(buffer, components=components)

        def collect() -> Pixels:
            buffer.read_into(pixels)
            spare.append(buffer)
            return pixels

        return collect

    @cached_property
    def _yuv(self) -> tuple[moderngl.Framebuffer, moderngl.VertexArray]:
        planes = self._context.renderbuffer((self._size[0], self._size[1] * 3 // 2), 1)
        return self._context.framebuffer(planes), vertex_array(self._programs.get("yuv"))

    def _as_yuv(self, picture: moderngl.Framebuffer) -> moderngl.Framebuffer:
        target, shader = self._yuv
        bind_color(picture)
        target.use()
        self._context.enable_only(moderngl.NOTHING)
        shader.render(vertices=3)
        return target
