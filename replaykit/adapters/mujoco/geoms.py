"""A model's geoms and sites, and the mesh that some of them make together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco import MjModel, mjtGeom, mjtTexture, mjtTextureRole

from replaykit.adapters.mujoco.surfaces import height_field_corners, mesh_corners, plane_corners
from replaykit.assets.geometry import merged
from replaykit.assets.shapes import UV
from replaykit.assets.solids import CUBE_FACES, Coat, Numbers, Solid, SolidMesh, coated_parts
from replaykit.assets.textures import texture_of_pixels
from replaykit.core.columns import Floats, Pixels
from replaykit.core.errors import warn
from replaykit.scene.axes import Axes
from replaykit.scene.material import CLAMP, Texture
from replaykit.scene.mesh import MeshPart

AXES = Axes("z")
GEOM_FIELDS = ("bodyid", "type", "size", "pos", "quat", "rgba", "matid", "group")

_SHOWN_GROUPS = 3
_UNSET_COLOR = (0.5, 0.5, 0.5, 1.0)
_USUAL_ROUGHNESS = 0.4
_ENDLESS_EXTENTS = 30
_EXPOSURE = 0.86
"""MuJoCo's colours are those of a fully lit surface, and replaykit's light would bleach them."""
_TURN_INWARD = np.array([0.5, -0.5, -0.5, -0.5])
"""What `AXES.inward` does, as one of MuJoCo's quaternions."""

_SHAPES = {
    int(mjtGeom.mjGEOM_SPHERE): ("ellipsoid", [0, 0, 0]),
    int(mjtGeom.mjGEOM_ELLIPSOID): ("ellipsoid", [0, 1, 2]),
    int(mjtGeom.mjGEOM_CAPSULE): ("capsule", [0, 0, 1]),
    int(mjtGeom.mjGEOM_CYLINDER): ("cylinder", [0, 0, 1]),
    int(mjtGeom.mjGEOM_BOX): ("box", [0, 1, 2]),
}
"""The plain shapes, and which of MuJoCo's sizes is each half side."""


class Geom(NamedTuple):
    """A geom or a site, in its body's frame. Two that look alike are equal."""

    kind: int
    halves: Numbers
    position: Numbers
    rotation: Numbers
    color: Numbers
    material: int
    data_id: int


def color_of(model: MjModel, own: Floats, material: int) -> Numbers:
    """A material's colour counts unless the thing has one of its own."""
    is_unset = material >= 0 and tuple(own.tolist()) == _UNSET_COLOR
    return tuple((model.mat_rgba[material] if is_unset else own).clip(0, 1).tolist())


def is_shown(group: int, color: Numbers) -> bool:
    return group < _SHOWN_GROUPS and color[3] > 0


def geoms_of(model: MjModel, what: str) -> Iterator[tuple[int, Geom, bool]]:
    """Yield each `geom` or `site`: its body, itself, and whether MuJoCo shows it by default."""
    columns = [getattr(model, f"{what}_{name}") for name in GEOM_FIELDS]
    data_ids = getattr(model, f"{what}_dataid", np.full(len(columns[0]), -1))
    for body, kind, size, position, rotation, rgba, material, group, data_id in zip(*columns, data_ids, strict=True):
        halves = size[_SHAPES[kind][1]] if kind in _SHAPES else size
        sides, place, turn = (tuple(each.tolist()) for each in (halves, position, rotation))
        color = color_of(model, rgba, material)
        yield int(body), Geom(int(kind), sides, place, turn, color, int(material), int(data_id)), is_shown(group, color)


class MeshMaker:
    """Makes meshes in replaykit's coordinates. Each texture is made once."""

    def __init__(self, model: MjModel) -> None:
        self._model = model
        self._images = cache(self._make_images)

    def mesh(self, geoms: Sequence[Geom]) -> SolidMesh | None:
        solids = [
            Solid(_SHAPES[geom.kind][0], geom.halves, *_pose(geom), self._coat(geom))
            for geom in geoms
            if geom.kind in _SHAPES
        ]
        others = merged([part for geom in geoms if geom.kind not in _SHAPES for part in self._parts(geom)])
        return SolidMesh.of(solids, others) if solids or others else None

    def texture_number(self, geom: Geom) -> int:
        """Return -1 if it has none."""
        if geom.material < 0:
            return -1
        roles = self._model.mat_texid[geom.material]
        plain, translucent = roles[mjtTextureRole.mjTEXROLE_RGB], roles[mjtTextureRole.mjTEXROLE_RGBA]
        return int(plain if plain >= 0 else translucent)

    def is_cube_map(self, texture: int) -> bool:
        return bool(texture >= 0 and int(self._model.tex_type[texture]) != mjtTexture.mjTEXTURE_2D)

    def pixels(self, texture: int, face: int = 0) -> Pixels:
        """Return RGB or RGBA. A cube's faces lie one under another, unless all are the same."""
        model = self._model
        height, width, channels = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
        values: Pixels = model.tex_data[model.tex_adr[texture] :][: height * width * channels]
        pixels = values.reshape(height, width, channels)
        if self.is_cube_map(texture) and height > width:
            pixels = pixels[face * width :][:width]
        return pixels if channels >= 3 else pixels[..., [0, 0, 0]]

    def repeats(self, geom: Geom) -> Floats:
        """Return what multiplies a textured shape's own UVs, or the way into its cube map."""
        model = self._model
        repeats = np.ones(3)
        if not self.is_cube_map(self.texture_number(geom)):
            repeats[:2] = model.mat_texrepeat[geom.material]
        return repeats * _or_one(geom.halves) if model.mat_texuniform[geom.material] else repeats

    def cast_uvs(self, geom: Geom, points: Floats) -> Floats:
        """Return where a flat texture lies on a shape that has no UVs. It is cast on from above."""
        rates = self.repeats(geom) / _or_one(geom.halves)
        return np.asarray(points[..., :2] * (0.5, -0.5) * rates[:2] - 0.5)

    def _parts(self, geom: Geom) -> Iterator[MeshPart]:
        model, coat, halves = self._model, self._coat(geom), np.array(geom.halves[:2])
        if geom.kind == mjtGeom.mjGEOM_PLANE:
            corners = plane_corners(np.where(halves > 0, halves, _ENDLESS_EXTENTS * model.stat.extent))
            has_uvs, coat = bool(halves.all()), coat._replace(roughness=1.0)
        elif geom.kind == mjtGeom.mjGEOM_HFIELD:
            corners = height_field_corners(model, geom.data_id)
            has_uvs, coat = False, coat._replace(roughness=1.0)
        elif geom.data_id >= 0:
            corners, has_uvs = mesh_corners(model, geom.data_id), model.mesh_texcoordadr[geom.data_id] >= 0
        else:
            warn(f"a MuJoCo shape of the type {mjtGeom(geom.kind).name} cannot be drawn, and is left out")
            return
        if len(coat.images) == 1 and not has_uvs:
            corners[..., UV], coat = self.cast_uvs(geom, corners), coat._replace(repeats=(1, 1, 1))
        yield from coated_parts(corners, *_pose(geom), coat)

    def _coat(self, geom: Geom) -> Coat:
        """Most materials give no roughness, but only the two numbers of an older model of light."""
        model, material = self._model, geom.material
        color = (*(_EXPOSURE * part for part in geom.color[:3]), geom.color[3])
        if material < 0:
            return Coat(color, 0.0, 0.0, _USUAL_ROUGHNESS, (), (1, 1, 1))
        gloss = np.sqrt(np.clip(model.mat_specular[material] * model.mat_shininess[material], 0, 1))
        roughness = model.mat_roughness[material] if model.mat_roughness[material] >= 0 else 0.8 - 0.8 * gloss
        finish = [model.mat_emission[material], model.mat_metallic[material], roughness]
        glow, metallic, roughness = np.clip(finish, (0, 0, 0.1), 1).round(2).tolist()
        images = self._images(texture) if (texture := self.texture_number(geom)) >= 0 else ()
        return Coat(color, glow, metallic, roughness, images, tuple(self.repeats(geom).tolist()))

    def _make_images(self, texture: int) -> tuple[Texture, ...]:
        if not self.is_cube_map(texture):
            return (_image(self.pixels(texture)),)
        faces = [replace(_image(self.pixels(texture, face)), wraps=(CLAMP, CLAMP)) for face in range(CUBE_FACES)]
        return tuple(faces)


def _image(pixels: Pixels) -> Texture:
    """One of a single colour becomes a single pixel."""
    return texture_of_pixels(np.ascontiguousarray(pixels[:1, :1] if (pixels == pixels[0, 0]).all() else pixels))


def _or_one(halves: Numbers) -> Floats:
    """An endless plane has sides of 0."""
    return np.array([half or 1.0 for half in halves])


def _pose(geom: Geom) -> tuple[Numbers, Numbers]:
    """Return its position and its rotation in replaykit's coordinates."""
    mujoco.mju_mulQuat(turned := np.zeros(4), _TURN_INWARD, np.array(geom.rotation))
    return tuple(AXES.inward(geom.position).tolist()), tuple(np.roll(turned, -1).tolist())
