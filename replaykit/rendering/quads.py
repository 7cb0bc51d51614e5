"""Draws a quad for each of many rows."""

import moderngl
import numpy as np

from replaykit.core.columns import Floats
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array

_CORNERS = np.array([0, 1, 2, 2, 1, 3], np.uint32)
_BATCH_ROWS = 2**15


class Quads:
    """Each row is repeated for its four corners, which a shader tells apart by `gl_VertexID & 3`.

    A software driver is slower with instances, since it shades each one's few vertices alone.
    """

    def __init__(self, programs: Programs, shader: str, layout: np.dtype[np.void]) -> None:
        self._programs, self._shader, self._layout = programs, shader, layout
        self._buffers: tuple[moderngl.Buffer, moderngl.Buffer] | None = None
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, rows: Floats, *switches: str, **uniforms: object) -> None:
        for first in range(0, len(rows), _BATCH_ROWS):
            array, batch = self._array(switches), rows[first : first + _BATCH_ROWS]
            assert self._buffers
            upload(self._buffers[0], batch.repeat(4, axis=0))
            set_uniforms(array.program, **uniforms)
            array.render(vertices=6 * len(batch))

    def _array(self, switches: tuple[str, ...]) -> moderngl.VertexArray:
        if self._buffers is None:
            context, indices = self._programs.context, 4 * np.arange(_BATCH_ROWS, dtype=np.uint32)[:, None] + _CORNERS
            self._buffers = context.buffer(reserve=64, dynamic=True), context.buffer(indices)
        if switches not in self._arrays:
            program, stream = self._programs.get(self._shader, *switches), Stream(self._buffers[0], self._layout)
            self._arrays[switches] = vertex_array(program, stream, indices=self._buffers[1])
        return self._arrays[switches]
