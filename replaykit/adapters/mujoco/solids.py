"""A model's geoms and sites, and the mesh that some of them make together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from mujoco import MjModel, mjtGeom, mjtTexture, mjtTextureRole

from replaykit.adapters.mujoco.cube_maps import by_cube_face
from replaykit.adapters.mujoco.shapes import NORMAL, POSITION, UNIT, UV, shape_corners, three_sides
from replaykit.assets.geometry import merged, part_of_corners
from replaykit.assets.textures import texture_of_pixels
from replaykit.core.columns import Floats, Pixels
from replaykit.core.errors import warn
from replaykit.scene.axes import Axes
from replaykit.scene.color import linear
from replaykit.scene.material import CLAMP, MATTE, Material, Texture, TextureMap
from replaykit.scene.mesh import Mesh, MeshPart
from replaykit.scene.rotations import placements

AXES = Axes("z")
SOLID_FIELDS = ("bodyid", "type", "size", "pos", "quat", "rgba", "matid", "group")

_SHOWN_GROUPS = 3
_UNSET_COLOR = (0.5, 0.5, 0.5, 1.0)
_GLOSSY = Material(roughness=0.4)
_PLACE_BITS, _NORMAL_BITS, _UV_BITS = 14, 8, 12
"""Numbers are rounded to so many bits, of a shape's size or of 1. The eye cannot tell, and they pack far better."""

Numbers = tuple[float, ...]


class Solid(NamedTuple):
    """A geom or a site, in its body's frame. Two that look alike are equal."""

    kind: int
    size: Numbers
    position: Numbers
    rotation: Numbers
    color: Numbers
    material: int
    data_id: int


def color_of(model: MjModel, own: Floats, material: int) -> Numbers:
    """A material's colour counts unless the thing has one of its own."""
    given = tuple(own.tolist())
    return tuple(model.mat_rgba[material].tolist()) if material >= 0 and given == _UNSET_COLOR else given


def is_shown(group: int, color: Numbers) -> bool:
    return group < _SHOWN_GROUPS and color[3] > 0


def solids_of(model: MjModel, what: str) -> Iterator[tuple[int, Solid, bool]]:
    """Yield each `geom` or `site`: its body, itself, and whether MuJoCo shows it by default."""
    columns = [getattr(model, f"{what}_{name}") for name in SOLID_FIELDS]
    data_ids = getattr(model, f"{what}_dataid", np.full(len(columns[0]), -1))
    for body, kind, size, position, rotation, rgba, material, group, data_id in zip(*columns, data_ids, strict=True):
        sides, place, turn = (tuple(each.tolist()) for each in (three_sides(int(kind), size), position, rotation))
        color = color_of(model, rgba, material)
        solid = Solid(int(kind), sides, place, turn, color, int(material), int(data_id))
        yield int(body), solid, is_shown(group, color)


class MeshMaker:
    """Makes meshes in the kit's coordinates. Each texture is made once."""

    def __init__(self, model: MjModel) -> None:
        self._model = model
        self._texture = cache(self._make_texture)

    def mesh(self, solids: Sequence[Solid]) -> Mesh | None:
        parts = merged([part for solid in solids for part in self._parts(solid)])
        return Mesh(parts) if parts else None

    def texture_number(self, solid: Solid) -> int:
        """Return -1 if it has none."""
        if solid.material < 0:
            return -1
        roles = self._model.mat_texid[solid.material]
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

    def flat_uvs(self, solid: Solid, corners: Floats, *, has_uvs: bool) -> Floats:
        """Return where a flat texture lies. A shape with no UVs has it cast on from above."""
        size = np.array(solid.size[:2])
        size, repeats = np.where(size > 0, size, 1), self._model.mat_texrepeat[solid.material]
        repeats = repeats * size if self._model.mat_texuniform[solid.material] else repeats
        if has_uvs:
            return np.asarray(corners[..., UV] * repeats)
        return np.asarray(corners[..., :2] * (0.5, -0.5) * repeats / size - 0.5)

    def _parts(self, solid: Solid) -> Iterator[MeshPart]:
        model, texture, size = self._model, self.texture_number(solid), np.array(solid.size)
        if (shape := shape_corners(model, solid.kind, size, solid.data_id)) is None:
            warn(f"a MuJoCo shape of the type {mjtGeom(solid.kind).name} cannot be drawn, and is left out")
            return
        corners, has_uvs = shape
        if self.is_cube_map(texture):
            corners[..., UNIT] *= size if model.mat_texuniform[solid.material] else 1
            yield from (self._part(solid, covered, texture, face) for face, covered in by_cube_face(corners))
        else:
            if texture >= 0:
                corners[..., UV] = self.flat_uvs(solid, corners, has_uvs=has_uvs)
            yield self._part(solid, corners, texture)

    def _part(self, solid: Solid, corners: Floats, texture: int, face: int = 0) -> MeshPart:
        image, tint, is_translucent = self._texture(texture, face) if texture >= 0 else (None, np.ones(4), False)
        color = np.clip(solid.color * tint, 0, 1)
        is_plane = bool(solid.kind == mjtGeom.mjGEOM_PLANE)
        material = replace(
            MATTE if is_plane else self._finish(solid.material),
            alpha="BLEND" if is_translucent or color[3] < 1 else "OPAQUE",
            double_sided=is_plane,
            maps=(TextureMap("color", image, "uv0"),) if image else (),
        )
        turning = placements(np.zeros(3), np.roll(solid.rotation, -1), np.ones(3))[:3, :3].T
        places = corners[..., POSITION] @ turning + solid.position
        size_bits = int(np.frexp(max(solid.size) if solid.data_id < 0 else np.ptp(places))[1])
        return part_of_corners(
            AXES.inward(_rounded(places, _PLACE_BITS - size_bits)),
            material,
            normal=AXES.inward(_rounded(corners[..., NORMAL] @ turning, _NORMAL_BITS)),
            paint=(*linear(color[:3]), color[3]),
            glow=np.clip(self._model.mat_emission[solid.material], 0, 1) if solid.material >= 0 else 0,
            uv0=_rounded(corners[..., UV], _UV_BITS) if image else None,
        )

    def _finish(self, material: int) -> Material:
        """Return how a material shines. Most give only the two numbers of the older lighting model."""
        if material < 0:
            return _GLOSSY
        model = self._model
        gloss = np.sqrt(np.clip(model.mat_specular[material] * model.mat_shininess[material], 0, 1))
        roughness = model.mat_roughness[material] if model.mat_roughness[material] >= 0 else 0.8 - 0.8 * gloss
        metallic, roughness = np.clip([model.mat_metallic[material], roughness], (0, 0.1), 1).round(2).tolist()
        return Material(metallic=metallic, roughness=roughness)

    def _make_texture(self, texture: int, face: int) -> tuple[Texture | None, Floats, bool]:
        """Return an image, a colour to multiply by, and whether it is translucent. A plain one is just its colour."""
        pixels = self.pixels(texture, face)
        if (pixels == pixels[0, 0]).all():
            return None, np.append(pixels[0, 0] / 255, 1)[:4], False
        image = texture_of_pixels(np.ascontiguousarray(pixels))
        if self.is_cube_map(texture):
            image = replace(image, wraps=(CLAMP, CLAMP))
        return image, np.ones(4), bool((pixels[..., 3:] < 255).any())


def _rounded(values: Floats, bits: int) -> Floats:
    return np.asarray(np.ldexp(np.rint(np.ldexp(values, bits)), -bits) + 0.0)
