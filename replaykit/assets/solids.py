"""Meshes that are made of plain shapes. A replay stores what they are made of, in place of their triangles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from replaykit.assets.cube_maps import by_cube_face
from replaykit.assets.geometry import merged, part_of_corners
from replaykit.assets.shapes import NORMAL, POSITION, UNIT, UV, shape_corners
from replaykit.assets.textures import decoded
from replaykit.core.columns import Floats
from replaykit.scene.color import linear
from replaykit.scene.material import Material, Texture, TextureMap
from replaykit.scene.mesh import Mesh, MeshPart
from replaykit.scene.rotations import placements

CUBE_FACES = 6

_PLACE_BITS, _NORMAL_BITS, _UV_BITS = 16, 9, 13
"""Numbers are rounded to so many bits, of a shape's size or of 1, so that corners which meet become one vertex."""

Numbers = tuple[float, ...]


class Coat(NamedTuple):
    """What covers a shape.

    Attributes:
        color: sRGB and alpha.
        images: none; one, which follows the shape's UVs; or the faces of a cube map, in OpenGL's order.
        repeats: three numbers that multiply the UVs, or the way in which a cube map is looked up.
    """

    color: Numbers
    glow: float
    metallic: float
    roughness: float
    images: tuple[Texture, ...]
    repeats: Numbers


class Solid(NamedTuple):
    """One of `SHAPES`, with its half sides, and where it is in its model."""

    shape: str
    halves: Numbers
    position: Numbers
    rotation: Numbers
    coat: Coat


@dataclass(frozen=True, eq=False)
class SolidMesh(Mesh):
    """Its parts are made from `solids`, and from some `others` that are given as triangles."""

    solids: Sequence[Solid] = ()
    others: Sequence[MeshPart] = ()

    @classmethod
    def of(cls, solids: Sequence[Solid], others: Sequence[MeshPart]) -> "SolidMesh":
        solids = list(map(_as_stored, solids))
        made = [
            part
            for shape, halves, position, rotation, coat in solids
            for part in coated_parts(shape_corners(shape, np.array(halves)), position, rotation, coat)
        ]
        return cls([*merged(made), *others], None, solids, others)


def _as_stored(solid: Solid) -> Solid:
    """Round its numbers to 32 bits, as reading a bake does, so that a baked model is the same as its original."""

    def rounded(numbers: Numbers) -> Numbers:
        return tuple(np.array(numbers, np.float32).tolist())

    shape, halves, position, rotation, coat = solid
    glow, metallic, roughness = rounded((coat.glow, coat.metallic, coat.roughness))
    coat = Coat(rounded(coat.color), glow, metallic, roughness, coat.images, rounded(coat.repeats))
    return Solid(shape, rounded(halves), rounded(position), rounded(rotation), coat)


def coated_parts(corners: Floats, position: Numbers, rotation: Numbers, coat: Coat) -> Iterator[MeshPart]:
    """Cover some triangles, as `shape_corners` gives them, and put them in their place."""
    turning = placements(np.zeros(3), np.array(rotation), np.ones(3))[:3, :3].T
    place_bits = _PLACE_BITS - int(np.frexp(np.ptp(corners[..., POSITION]))[1])
    for covered, texture in _by_image(corners, coat):
        image, tint, is_translucent = _image_or_color(texture) if texture else (None, np.ones(4), False)
        color = coat.color * tint
        material = Material(
            metallic=coat.metallic,
            roughness=coat.roughness,
            alpha="BLEND" if is_translucent or color[3] < 1 else "OPAQUE",
            maps=(TextureMap("color", image, "uv0"),) if image else (),
        )
        yield part_of_corners(
            _rounded(covered[..., POSITION] @ turning + position, place_bits),
            material,
            normal=_rounded(covered[..., NORMAL] @ turning, _NORMAL_BITS),
            paint=(*linear(color[:3]), color[3]),
            glow=coat.glow,
            uv0=_rounded(covered[..., UV], _UV_BITS) if image else None,
        )


def _by_image(corners: Floats, coat: Coat) -> list[tuple[Floats, Texture | None]]:
    if len(coat.images) == CUBE_FACES:
        corners[..., UNIT] *= coat.repeats
        return [(covered, coat.images[face]) for face, covered in by_cube_face(corners)]
    corners[..., UV] *= coat.repeats[:2]
    return [(corners, coat.images[0] if coat.images else None)]


@lru_cache(maxsize=256)
def _image_or_color(texture: Texture) -> tuple[Texture | None, Floats, bool]:
    """Return it, a colour to multiply by, and whether it is translucent. An image of one pixel is just a colour."""
    pixels = np.asarray(decoded(texture))
    if pixels.shape[:2] == (1, 1):
        return None, pixels[0, 0] / 255, False
    return texture, np.ones(4), bool(pixels[..., 3].min() < 255)


def _rounded(values: Floats, bits: int) -> Floats:
    return np.asarray(np.ldexp(np.rint(np.ldexp(values, bits)), -bits) + 0.0)
