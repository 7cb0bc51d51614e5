"""Builds shader programs from the GLSL files, with what never changes during a film compiled in."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

BLOCK_BINDINGS = {"Frame": 0, "Shadows": 1}
TEXTURE_UNITS = {
    "source": 0,
    "finer": 1,
    "source_depths": 1,
    "height_field": 2,
    "shadow_map": 3,
    "fog": 4,
    "panorama": 5,
    "poses": 6,
    "morphs": 7,
    "color_map": 8,
    "metal_map": 9,
    "normal_map": 10,
    "occlusion_map": 11,
    "emissive_map": 12,
    "image": 8,
    "floor_map": 13,
    "source_clearness": 14,
    "motion": 15,
    "land_heights": 8,
    "land_colors": 9,
    "land_light": 10,
}
"""No shader has two samplers that share a unit."""

_VERSION = "#version 330 core\n"
"""Shaders keep to what GLSL ES 3.00 has too, since web pages run them."""


@cache
def _source(name: str) -> str:
    text = (files("replaykit.rendering.shaders") / name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda match: _source(match[1]), text, flags=re.MULTILINE)


def _literal(value: Any) -> str:
    if isinstance(value, bool | int):
        return str(int(value))
    numbers = [f"{number:.9e}" for number in np.ravel(value)]
    return f"({numbers[0]})" if len(numbers) == 1 else f"vec{len(numbers)}({', '.join(numbers)})"


def defines(constants: Mapping[str, Any]) -> str:
    return "".join(f"#define {name.upper()} {_literal(value)}\n" for name, value in constants.items())


class Programs:
    """Each file holds both stages. A program is compiled when it is first asked for."""

    def __init__(self, context: moderngl.Context, constants: Mapping[str, Any]) -> None:
        self.context = context
        self._defines = defines(constants)
        self._built: dict[tuple[str, ...], moderngl.Program] = {}

    def get(self, name: str, *switches: str) -> moderngl.Program:
        if (name, *switches) not in self._built:
            head = _VERSION + self._defines + "".join(f"#define {switch}\n" for switch in switches)
            source = _source(f"{name}.glsl")
            program: Any = self.context.program(
                vertex_shader=f"{head}#define VERTEX\n#define VARYING out\n{source}",
                fragment_shader=f"{head}#define FRAGMENT\n#define VARYING in\n{source}",
            )
            for member in program:
                if member in BLOCK_BINDINGS:
                    program[member].binding = BLOCK_BINDINGS[member]
                elif member in TEXTURE_UNITS:
                    program[member].value = TEXTURE_UNITS[member]
            self._built[name, *switches] = program
        return self._built[name, *switches]


def set_uniforms(program: Any, **values: object) -> None:
    """Set those that the compiler has kept."""
    for name, value in values.items():
        if (uniform := program.get(name, None)) is not None:
            uniform.value = value


class Stream(NamedTuple):
    """A buffer of rows of floats, with one row for each vertex or for each instance."""

    buffer: moderngl.Buffer
    layout: np.dtype[np.void]
    per_instance: bool = False


def vertex_array(
    program: moderngl.Program, *streams: Stream, indices: moderngl.Buffer | None = None
) -> moderngl.VertexArray:
    """Bind each field of the streams to the shader's input of the same name, where it has one."""
    content = []
    for buffer, layout, per_instance in streams:
        counts = {name: layout[name].itemsize // 4 for name in layout.names or ()}
        used = [name for name in counts if program.get(name, None) is not None]
        formats = " ".join(f"{count}f" if name in used else f"{count}x4" for name, count in counts.items())
        if used:
            content.append((buffer, f"{formats}/i" if per_instance else formats, *used))
    return program.ctx.vertex_array(program, content, index_buffer=indices, index_element_size=4)


def upload(buffer: moderngl.Buffer, rows: NDArray[Any]) -> None:
    """Fill a buffer afresh, without waiting for draws that still use what it held."""
    buffer.orphan(rows.nbytes)
    buffer.write(rows)
