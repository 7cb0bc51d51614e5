"""One part of a mesh as shaders take it. It needs no GL, so a web page is made from it too."""

from collections.abc import Iterator

import numpy as np

from replaykit.assets.geometry import is_closed
from replaykit.core.columns import Floats
from replaykit.rendering.textures import span_of
from replaykit.scene.mesh import MeshPart, Vertices

ALPHA_MODES = {"opaque": 0, "mask": 1, "blend": 2}
"""For shaders to compare `ALPHA` with."""

_UV_SETS = tuple(f"uv{number}" for number in range(5))


class PartPlan:
    """Its triangles, and the switches and the uniforms of the shaders that its material needs.

    Args:
        first_weight: the row of a pose at which the weights of morph targets begin.
        middle: where it is at rest.
        sole: the height of the model's bottom.
        lighting: `BY_CORNER`, `BROAD` or `FINE`, as shaders/mesh.glsl knows them.
    """

    def __init__(self, part: MeshPart, *, first_weight: int, middle: Floats, sole: float, lighting: str) -> None:
        self._part, material = part, part.material
        self.material, self.middle, self.lighting = material, middle, lighting
        self.is_solid, self.is_flat = material.alpha == "OPAQUE" and is_closed(part), "normal" not in part.fields
        # Triangles that lie flat at the model's bottom come last, so that they can be left out of the shadow map.
        still = part.morphs is None and "joints" not in part.fields
        flat = (part.vertices["vertex"][part.triangles, 1] <= sole).all(axis=1) & still
        self.triangles = part.triangles[np.argsort(flat, kind="stable")].astype(np.uint32)
        self.raised_corners = 3 * int((~flat).sum())
        self.mesh_switches = (lighting, *_surface_switches(part), *_shape_switches(part))
        self.caster_switches = ("CASTER", *_cut_switches(part), *_shape_switches(part))
        numbers = ("metallic", "roughness", "emissive", "normal_scale", "occlusion_strength", "cutoff")
        self.uniforms = {name: getattr(material, name) for name in numbers}
        self.uniforms["first_weight"] = first_weight + part.first_weight

    def vertices(self) -> Vertices:
        return _packed(self._part)

    def morphs(self) -> Floats | None:
        """Return the table `morphs` of shaders/pose.glsl."""
        morphs = self._part.morphs
        return None if morphs is None else np.pad(morphs.swapaxes(0, 1).reshape(-1, 3), ((0, 0), (0, 1)))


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


def _cut_switches(part: MeshPart) -> Iterator[str]:
    """Yield those by which a shadow lets light through."""
    material = part.material
    if material.alpha != "OPAQUE" and material.map("color"):
        yield "CUT_OUT"
        yield from (each for each in _surface_switches(part) if each.startswith("COLOR_UVS"))
    if material.alpha == "BLEND":
        yield "TRANSLUCENT"
