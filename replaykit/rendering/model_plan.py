"""How one model is drawn: its sprite, and its meshes from coarse to fine. It needs no GL."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from replaykit.assets.geometry import face_normals
from replaykit.assets.models import ground_color, sole_of, triangle_colors
from replaykit.assets.palettes import without_palette
from replaykit.assets.primitives import solid_meshes
from replaykit.assets.simplify import lit_by_corner, simplified
from replaykit.assets.stage import mesh_of
from replaykit.core.columns import Floats, Ints
from replaykit.rendering.part_plan import PartPlan
from replaykit.scene.material import Material
from replaykit.scene.mesh import Bounds, Mesh, MeshPart
from replaykit.scene.world import LoadedStage

SPECK_PIXELS = 5.0
"""Up to this size, any model is a sprite."""

PACKED_ACTOR = np.dtype([(name, "<f4", 4) for name in ("position_phase", "rotation", "scale_size", "color_opacity")])
"""The same bytes as an `ACTOR`, as shaders/instance.glsl takes them."""
_ERROR_PIXELS = 0.75
_LEVEL_PIXELS = (16, 24, 36, 54, 80, 128, 256, 512, 1024, math.inf)
_TWO_JOINT_PIXELS = 54
_CORNER_LIT_PIXELS = 32
"""A part whose triangles are no longer than this on screen is lit at their corners."""
_LEAST_SIMPLIFIED_TRIANGLES = 100
_WORTHWHILE_SHARE = 0.85


class Sketch(NamedTuple):
    """How a built-in model is drawn without its mesh.

    Attributes:
        shape: the switch that shaders know it by.
        pixels: the size up to which its sprite passes for it.
        roundness: of the box that stands for it where it touches the ground, from 0 to 1.
    """

    shape: str = "BLOB"
    pixels: float = SPECK_PIXELS
    roundness: float = 1.0


SKETCHES = {
    "figure": Sketch("FIGURE", 42.0),
    "box": Sketch("BOX", 48.0, 0.0),
    "sphere": Sketch("BLOB", 16.0),
    "capsule": Sketch("CAPSULE"),
    "cylinder": Sketch(roundness=0.5),
    "cone": Sketch(roundness=0.5),
}


class ModelPlan:
    """Its meshes are made when they are first needed.

    Attributes:
        centre, radius: of a sphere that holds it in every pose.
        reach: how far that strays from an actor's position, in its sizes.
        is_ground: whether its bottom is a piece of ground, as a tile's is.
        solidity: how much it darkens the ground that it stands on, from 0 to 1.
        uniforms: for each of its shaders.
        level_pixels: the size on screen up to which each level of detail serves.
    """

    def __init__(self, stage: LoadedStage, model: str, *, draft: bool = False) -> None:
        self.mesh, self.bounds, self.is_own = mesh_of(stage, model), stage.bounds[model], model in stage.models
        self.mesh = replace(self.mesh, parts=list(map(without_palette, self.mesh.parts))) if self.is_own else self.mesh
        self.sketch = Sketch() if self.is_own else SKETCHES[model]
        self.centre, self.radius = (
            self.mesh.moving_bounds.middle,
            float(np.linalg.norm(self.mesh.moving_bounds.sides)) / 2,
        )
        self.reach = (self.radius + math.hypot(*self.centre)) / (self.bounds.size or 1)
        self.is_ground = ground_color(self.mesh) is not None
        self.glows = any(part.glows for part in self.mesh.parts)
        self.blends = any(part.material.alpha == "BLEND" for part in self.mesh.parts)
        footprint, self.solidity = _footprint(self.mesh) if self.is_own else (self.bounds, 1.0)
        self.uniforms: dict[str, Any] = {
            "centre": tuple(self.bounds.middle),
            "half_size": tuple(self.bounds.sides / 2),
            "mean_paint": _mean_paint(self.mesh),
            "roundness": self.sketch.roundness,
            "footprint": (*footprint.middle[::2], *footprint.sides[::2] / 2),
            "solidity": self.solidity,
        }
        self._draft = draft
        self._ready_made = {} if self.is_own or model == "figure" else solid_meshes(model)
        simple = self.mesh.triangle_count < _LEAST_SIMPLIFIED_TRIANGLES
        self.level_pixels = np.array(list(self._ready_made) or ([math.inf] if simple else _LEVEL_PIXELS))
        self._plans: dict[tuple[MeshPart, bool, bool, bool], PartPlan] = {}

    def levels_at(self, pixels: Floats) -> Ints:
        """Return the coarsest level of detail that is true to a pixel, at some sizes on screen."""
        return self.level_pixels.searchsorted(pixels)

    def part_plans(self, level: int) -> list[PartPlan]:
        pixels = float(self.level_pixels[level])
        return [self._plan(part, pixels) for part in self._mesh_at(pixels).parts]

    def _mesh_at(self, pixels: float) -> Mesh:
        if pixels in self._ready_made:
            return self._ready_made[pixels]
        if pixels == math.inf or not self.is_own:
            return self.mesh
        coarse = simplified(self.mesh, _ERROR_PIXELS * self.bounds.size / pixels)
        return coarse if 0 < coarse.triangle_count < _WORTHWHILE_SHARE * self.mesh.triangle_count else self.mesh

    def _plan(self, part: MeshPart, pixels: float) -> PartPlan:
        positions = part.posed(self.mesh.rest)
        side = _long_side(positions[part.triangles]) / (self.bounds.size or 1)
        fine = 0 < side * pixels <= _CORNER_LIT_PIXELS
        by_corner = _is_plain(part.material) and (fine or (self._draft and "normal" in part.fields))
        key = part, by_corner, fine, pixels <= _TWO_JOINT_PIXELS
        if key not in self._plans:
            skeleton = self.mesh.skeleton
            self._plans[key] = PartPlan(
                lit_by_corner(part, two_joints=key[-1]) if by_corner and fine else part,
                first_weight=3 * len(skeleton.joint_bones) if skeleton else 0,
                middle=(positions.min(axis=0) + positions.max(axis=0)) / 2,
                sole=sole_of(self.mesh),
                lighting="BY_CORNER" if by_corner else "BROAD" if side > 0.4 else "FINE",
            )
        return self._plans[key]


def _is_plain(material: Material) -> bool:
    """Whether it has no highlight or map that lighting by corner would lose."""
    mapped = any(each.role != "color" for each in material.maps)
    return not (mapped or material.unlit or any(material.emissive) or material.metallic or material.roughness < 0.5)


def _long_side(corners: Floats) -> float:
    """Return a length within which three quarters of some triangles' area stays, and which none far exceeds."""
    lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    areas = np.linalg.norm(face_normals(corners), axis=1).astype(float) + 1e-30
    return float(max(np.quantile(lengths, 0.75, weights=areas, method="inverted_cdf"), lengths.max() / 2))


def _footprint(mesh: Mesh) -> tuple[Bounds, float]:
    """Return a box round what a model stands on, and its solidity: 0 if it covers little of that, or may move."""
    positions = mesh.positions()
    feet = positions[positions[:, 1] <= mesh.bounds.low[1] + 0.2 * mesh.bounds.sides[1]]
    if mesh.skeleton or not len(feet):
        return mesh.bounds, 0.0
    box, covered = Bounds(feet.min(axis=0), feet.max(axis=0)), 0.0
    for part in mesh.parts:
        corners = part.vertices["vertex"][part.triangles].clip(box.low, (box.high[0], np.inf, box.high[2]))
        covered += face_normals(corners)[:, 1].clip(0).sum() / 2
    return box, float(np.interp(covered / (box.sides[0] * box.sides[2] or 1), (0.65, 0.8), (0, 1)))


def _mean_paint(mesh: Mesh) -> tuple[float, ...]:
    """Return the colour that it has of its own, and the share that it takes from the actor."""
    total, area = np.zeros(4), 1e-30
    for part in mesh.parts:
        areas = np.linalg.norm(face_normals(part.posed(mesh.rest)[part.triangles]), axis=1)
        tints = part.vertices["tint"][part.triangles[:, :1]]
        total, area = total + areas @ np.hstack([triangle_colors(part)[:, :3] * (1 - tints), tints]), area + areas.sum()
    return tuple(total / area)
