"""One part of a mesh on the device, and the shaders that its material needs."""

from collections.abc import Iterator, Mapping
from typing import Any

import moderngl
import numpy as np

from replaykit.assets.geometry import is_closed
from replaykit.core.columns import Floats
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, Stream, set_uniforms, vertex_array
from replaykit.rendering.textures import ImageCache, Table, span_of
from replaykit.scene.mesh import MeshPart, Vertices

ALPHA_MODES = {"opaque": 0, "mask": 1, "blend": 2}
"""For shaders to compare `ALPHA` with."""

_UV_SETS = tuple(f"uv{number}" for number in range(5))


class PartBuffers:
    """It draws whichever actors are in `instances`.

    Args:
        first_weight: the row of a pose at which the weights of morph targets begin.
        middle: where it is at rest.
        sole: the height of the model's bottom.
        lighting: `BY_CORNER`, `BROAD` or `FINE`, as shaders/mesh.glsl knows them.
    """

    def __init__(
        self,
        programs: Programs,
        images: ImageCache,
        part: MeshPart,
        instances: Stream,
        *,
        first_weight: int,
        middle: Floats,
        sole: float,
        lighting: str,
    ) -> None:
        context, material = programs.context, part.material
        self.material, self.middle, self._programs = material, middle, programs
        self.is_solid = material.alpha == "OPAQUE" and is_closed(part)
        positions = part.vertices["vertex"]
        # Triangles that lie flat at the model's bottom come last, so that they can be left out of the shadow map.
        still = part.morphs is None and "joints" not in part.fields
        flat = (positions[part.triangles, 1] <= sole).all(axis=1) & still
        self._corners, self._raised_corners = part.triangles.size, 3 * int((~flat).sum())
        self._indices = context.buffer(part.triangles[np.argsort(flat, kind="stable")].astype(np.uint32))
        self._streams = [Stream(context.buffer(vertices := _packed(part)), vertices.dtype), instances]
        self._textures: list[tuple[int, moderngl.Texture | Table]] = [
            (TEXTURE_UNITS[f"{each.role}_map"], images.get(each.texture)) for each in material.maps
        ]
        if part.morphs is not None:
            changes = part.morphs.swapaxes(0, 1).reshape(-1, 3)
            self._textures.append((TEXTURE_UNITS["morphs"], table := Table(context)))
            table.write(np.pad(changes, ((0, 0), (0, 1))))
        self._lighting, self._is_flat = lighting, "normal" not in part.fields
        self._shape_switches, self._surface_switches = tuple(_shape_switches(part)), tuple(_surface_switches(part))
        numbers = ("metallic", "roughness", "emissive", "normal_scale", "occlusion_strength", "cutoff")
        self._uniforms = {name: getattr(material, name) for name in numbers}
        self._uniforms["first_weight"] = first_weight + part.first_weight
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, count: int, switches: tuple[str, ...], uniforms: Mapping[str, Any]) -> None:
        if self._lighting == "BY_CORNER":
            switches = tuple(each for each in switches if each != "FIRELIT")
        if self._is_flat:  # only its pixels know which way they face
            switches = tuple(each for each in switches if each != "TWO_WINDOWS")
        self._render(("mesh", self._lighting, *self._surface_switches, *switches), count, self._corners, uniforms)

    def cast(self, count: int, switches: tuple[str, ...], uniforms: Mapping[str, Any], *, grounded: bool) -> None:
        """Draw into the shadow map. The bottom of what is `grounded` has nothing under it to shade."""
        painted = self.material.map("color")
        if self.material.alpha != "OPAQUE" and painted:
            switches += ("CUT_OUT", *(each for each in self._surface_switches if each.startswith("COLOR_UVS")))
        if self.material.alpha == "BLEND":
            switches += ("TRANSLUCENT",)
        if corners := self._raised_corners if grounded else self._corners:
            self._render(("caster", "CASTER", *switches), count, corners, uniforms)

    def _render(self, shader: tuple[str, ...], count: int, corners: int, uniforms: Mapping[str, Any]) -> None:
        if (array := self._arrays.get(shader)) is None:
            program = self._programs.get(*shader, *self._shape_switches)
            array = self._arrays[shader] = vertex_array(program, *self._streams, indices=self._indices)
        set_uniforms(array.program, **self._uniforms, **uniforms)
        for unit, texture in self._textures:
            texture.use(unit)
        array.render(vertices=corners, instances=count)


def _packed(part: MeshPart) -> Vertices:
    """Return its vertices with their narrow columns put together in fours, as shaders/pose.glsl takes them."""
    vertices, count = part.vertices, len(part.vertices)
    sets = [vertices[name] if name in part.fields else np.zeros((count, 2)) for name in _UV_SETS]
    small = np.column_stack([vertices["tint"], vertices["glow"], *sets])
    columns = {name: vertices[name] for name in part.fields if name not in ("tint", "glow", *_UV_SETS)}
    used = max((number + 1 for number, name in enumerate(_UV_SETS) if name in part.fields), default=0)
    columns |= {f"small{number}": small[:, 4 * number :][:, :4] for number in range(used // 2 + 1)}
    rows = np.hstack(list(columns.values()), dtype=np.float32).copy(order="C")
    return rows.view([(name, "<f4", each.shape[1]) for name, each in columns.items()])[:, 0]


def _shape_switches(part: MeshPart) -> Iterator[str]:
    yield from (
        f"HAS_{name.upper()}" for name in ("normal", "tangent", "gait", "joints", "more_joints") if name in part.fields
    )
    if "joints" in part.fields:
        yield f"INFLUENCES {part.vertices['weights'].any(axis=0).sum()}"
    if part.morphs is not None:
        yield f"MORPHS {len(part.morphs)}"
    yield f"ALPHA {part.material.alpha}"


def _surface_switches(part: MeshPart) -> Iterator[str]:
    material = part.material
    for each in material.maps:
        yield f"{each.role.upper()}_UVS ({each.uvs} * vec2{span_of(each.texture)})"
    wanted = {
        "UNLIT": material.unlit,
        "EMISSIVE": any(material.emissive),
        "SHINY": material.metallic > 0 or material.roughness < 0.95 or material.map("metal"),
        "TINTED": part.vertices["tint"].any() or part.vertices["glow"].any(),
    }
    yield from (name for name, on in wanted.items() if on)
