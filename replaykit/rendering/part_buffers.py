"""One part of a mesh on the device."""

from collections.abc import Mapping, Sequence
from typing import Any

import moderngl

from replaykit.rendering.part_plan import PartPlan
from replaykit.rendering.programs import TEXTURE_UNITS, Programs, Stream, set_uniforms, vertex_array
from replaykit.rendering.textures import ImageCache, Table


class PartBuffers:
    """It draws whichever actors are in `instances`."""

    def __init__(self, programs: Programs, images: ImageCache, plan: PartPlan, instances: Sequence[Stream]) -> None:
        context = programs.context
        self.material, self.middle, self.is_solid = plan.material, plan.middle, plan.is_solid
        self._programs, self._plan = programs, plan
        self._indices = context.buffer(plan.triangles)
        self._streams = [Stream(context.buffer(vertices := plan.vertices()), vertices.dtype), *instances]
        self._textures: list[tuple[int, moderngl.Texture | Table]] = [
            (TEXTURE_UNITS[f"{each.role}_map"], images.get(each.texture)) for each in plan.material.maps
        ]
        if (morphs := plan.morphs()) is not None:
            self._textures.append((TEXTURE_UNITS["morphs"], table := Table(context)))
            table.write(morphs)
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, count: int, switches: tuple[str, ...], uniforms: Mapping[str, Any]) -> None:
        plan = self._plan
        if plan.lighting == "BY_CORNER":
            switches = tuple(each for each in switches if each != "FIRELIT")
        if plan.is_flat:  # only its pixels know which way they face
            switches = tuple(each for each in switches if each != "TWO_WINDOWS")
        self._render(("mesh", *plan.mesh_switches, *switches), count, plan.triangles.size, uniforms)

    def cast(self, count: int, switches: tuple[str, ...], uniforms: Mapping[str, Any], *, grounded: bool) -> None:
        """Draw into the shadow map. The bottom of what is `grounded` has nothing under it to shade."""
        plan = self._plan
        if corners := plan.raised_corners if grounded else plan.triangles.size:
            self._render(("caster", *plan.caster_switches, *switches), count, corners, uniforms)

    def _render(self, shader: tuple[str, ...], count: int, corners: int, uniforms: Mapping[str, Any]) -> None:
        if (array := self._arrays.get(shader)) is None:
            program = self._programs.get(*shader)
            array = self._arrays[shader] = vertex_array(program, *self._streams, indices=self._indices)
        set_uniforms(array.program, **self._plan.uniforms, **uniforms)
        for unit, texture in self._textures:
            texture.use(unit)
        array.render(vertices=corners, instances=count)
