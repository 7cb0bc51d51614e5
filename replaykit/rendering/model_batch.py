"""All that is needed to draw the actors of one model: its sprite, and its meshes from coarse to fine."""

import math
from typing import Any, NamedTuple

import moderngl
import numpy as np

from replaykit.assets.geometry import face_normals
from replaykit.assets.models import triangle_colors
from replaykit.assets.primitives import solid_meshes
from replaykit.assets.simplify import simplified
from replaykit.assets.stage import mesh_of
from replaykit.core.columns import Floats, Ints
from replaykit.rendering.part_buffers import PartBuffers
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.textures import ImageCache
from replaykit.scene.actors import ACTOR, ActorRows
from replaykit.scene.mesh import Mesh, MeshPart
from replaykit.scene.world import LoadedStage

SPECK_PIXELS = 5.0
"""Up to this size, any model is a sprite."""

_POSE = np.dtype([("pose", "<f4")])
_ERROR_PIXELS = 1.0
_LEVEL_PIXELS = (*(2.0 ** np.arange(4, 11)), math.inf)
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


class ModelBatch:
    """Its meshes are made when they are first needed.

    Attributes:
        centre, radius: of a sphere that holds it in every pose.
        sole: what lies below this height is its bottom.
        is_ground: whether its bottom is a piece of ground, as a tile's is.
        uniforms: for each of its shaders.
    """

    def __init__(self, programs: Programs, images: ImageCache, stage: LoadedStage, model: str, *, draft: bool) -> None:
        self._programs, self._images = programs, images
        self.mesh, self.bounds, self.is_own = mesh_of(stage, model), stage.bounds[model], model in stage.models
        self.sketch = Sketch() if self.is_own else SKETCHES[model]
        self.centre, self.radius = (
            self.mesh.moving_bounds.middle,
            float(np.linalg.norm(self.mesh.moving_bounds.sides)) / 2,
        )
        self.sole = float(self.bounds.low[1]) + 0.002 * self.bounds.size
        self.is_ground = _floor_area(self.mesh, self.sole) > 0.2 * self.bounds.sides[0] * self.bounds.sides[2]
        self.glows = any(part.glows for part in self.mesh.parts)
        self.blends = any(part.material.alpha == "BLEND" for part in self.mesh.parts)
        self.uniforms: dict[str, Any] = {
            "centre": tuple(self.bounds.middle),
            "half_size": tuple(self.bounds.sides / 2),
            "mean_paint": _mean_paint(self.mesh),
            "roundness": self.sketch.roundness,
        }
        self._by_corner = draft or self.sketch.shape in ("FIGURE", "BOX")
        self._ready_made = {} if self.is_own or model == "figure" else solid_meshes(model)
        simple = self.mesh.triangle_count < _LEAST_SIMPLIFIED_TRIANGLES
        self._level_pixels = np.array(list(self._ready_made) or ([math.inf] if simple else _LEVEL_PIXELS))
        self._levels: dict[int, list[PartBuffers]] = {}
        self._rows, self._poses = (programs.context.buffer(reserve=64, dynamic=True) for _ in range(2))
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def levels_at(self, pixels: Floats) -> Ints:
        """Return the coarsest level of detail that is true to a pixel, at some sizes on screen."""
        return self._level_pixels.searchsorted(pixels)

    def parts(self, level: int) -> list[PartBuffers]:
        if level not in self._levels:
            mesh, finest = self._mesh_at(level), len(self._level_pixels) - 1
            if level < finest and not 0 < mesh.triangle_count < _WORTHWHILE_SHARE * self.mesh.triangle_count:
                self._levels[level] = self.parts(finest)
            else:
                self._levels[level] = list(map(self._buffers, mesh.parts))
        return self._levels[level]

    def load(self, rows: ActorRows, poses: Floats | None = None) -> None:
        """Give its parts the actors to draw next, and the first row of each one's pose."""
        upload(self._rows, rows)
        if poses is not None:
            upload(self._poses, poses)

    def draw_flat(self, shader: str, rows: ActorRows, *switches: str, **uniforms: object) -> None:
        """Draw a point for each actor if the shader is `sprite`, and else a quad."""
        if (array := self._arrays.get((shader, *switches))) is None:
            program = self._programs.get(shader, self.sketch.shape, *switches)
            array = vertex_array(program, Stream(self._rows, ACTOR, per_instance=shader != "sprite"))
            self._arrays[shader, *switches] = array
        self.load(rows)
        set_uniforms(array.program, **self.uniforms, **uniforms)
        if shader == "sprite":
            array.render(moderngl.POINTS, vertices=len(rows))
        else:
            array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(rows))

    def _mesh_at(self, level: int) -> Mesh:
        pixels = float(self._level_pixels[level])
        if pixels in self._ready_made:
            return self._ready_made[pixels]
        return self.mesh if pixels == math.inf else simplified(self.mesh, _ERROR_PIXELS * self.bounds.size / pixels)

    def _buffers(self, part: MeshPart) -> PartBuffers:
        skeleton = self.mesh.skeleton
        return PartBuffers(
            self._programs,
            self._images,
            part,
            [Stream(self._rows, ACTOR, per_instance=True), Stream(self._poses, _POSE, per_instance=True)],
            first_weight=3 * len(skeleton.joint_bones) if skeleton else 0,
            sole=self.sole,
            by_corner=self._by_corner,
        )


def _floor_area(mesh: Mesh, sole: float) -> float:
    """Return the area that lies at a mesh's bottom and faces up."""
    corners = np.concatenate([part.vertices["vertex"][part.triangles] for part in mesh.parts])
    return float(face_normals(corners[(corners[..., 1] <= sole).all(axis=1)])[:, 1].clip(0).sum()) / 2


def _mean_paint(mesh: Mesh) -> tuple[float, ...]:
    """Return the colour that it has of its own, and the share that it takes from the actor."""
    total, area = np.zeros(4), 1e-30
    for part in mesh.parts:
        areas = np.linalg.norm(face_normals(part.vertices["vertex"][part.triangles]), axis=1)
        tints = part.vertices["tint"][part.triangles[:, :1]]
        total, area = total + areas @ np.hstack([triangle_colors(part)[:, :3] * (1 - tints), tints]), area + areas.sum()
    return tuple(total / area)
