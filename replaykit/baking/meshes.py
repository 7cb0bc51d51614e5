"""Meshes and their textures as plain data. Decoding checks all that a renderer would take on trust."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from replaykit.assets.geometry import check_triangle_count, pack_vertices
from replaykit.assets.models import check_visible
from replaykit.assets.textures import pixel_count, texture_of
from replaykit.baking.columns import differences, pack_column, unpack_column
from replaykit.baking.limits import MAX_STAGE_PIXELS
from replaykit.core.columns import Floats, floats, ints
from replaykit.core.errors import ContractError
from replaykit.scene.material import CLAMP, LINEAR, MIRROR, NEAREST, REPEAT, TRILINEAR, Material, Texture, TextureMap
from replaykit.scene.mesh import SKIN_FIELDS, Mesh, MeshPart
from replaykit.scene.skeleton import BONE_FLOATS, Clip, Skeleton

_UV_SETS = [f"uv{number}" for number in range(5)]
_ROW_SHAPES: Mapping[str, tuple[int, ...]] = {
    **dict.fromkeys(["tint", "glow"], ()),
    **dict.fromkeys(_UV_SETS, (2,)),
    **dict.fromkeys(["vertex", "normal"], (3,)),
    **dict.fromkeys(["paint", "tangent", *SKIN_FIELDS[0], *SKIN_FIELDS[1]], (4,)),
}
_ROLES = ("color", "metal", "normal", "occlusion", "emissive")
_NUMBERS = ("metallic", "roughness", "normal_scale", "occlusion_strength", "cutoff")
_SHRINKING_FILTERS = (NEAREST, LINEAR, *range(TRILINEAR - 3, TRILINEAR + 1))


class ImageList:
    """Gathers each image once, however many textures have it."""

    def __init__(self) -> None:
        self.files: list[bytes] = []
        self._numbers: dict[str, int] = {}

    def encode(self, texture: Texture) -> dict[str, Any]:
        if self._numbers.setdefault(texture.digest, len(self.files)) == len(self.files):
            self.files.append(texture.data)
        return {"image": self._numbers[texture.digest], "filters": texture.filters, "wraps": texture.wraps}


def check_images(files: Sequence[bytes]) -> None:
    if (pixels := sum(map(pixel_count, files))) > MAX_STAGE_PIXELS:
        raise ContractError(f"its images have {pixels:,} pixels, and the limit is {MAX_STAGE_PIXELS:,}")


def decode_images(files: Sequence[bytes]) -> list[Texture]:
    if not all(type(each) is bytes for each in files):
        raise ValueError("an image is not binary")
    check_images(files)
    return list(map(texture_of, files))


def decode_texture(data: Mapping[str, Any], images: Sequence[Texture]) -> Texture:
    (shrinking, enlarging), (across, down) = data["filters"], data["wraps"]
    if (
        shrinking not in _SHRINKING_FILTERS
        or enlarging not in (NEAREST, LINEAR)
        or {across, down} - {REPEAT, CLAMP, MIRROR}
    ):
        raise ValueError("a texture has an unknown filter or wrap")
    if data["image"] not in range(len(images)):
        raise ValueError("a texture has no image")
    filters, wraps = (int(shrinking), int(enlarging)), (int(across), int(down))
    return replace(images[int(data["image"])], filters=filters, wraps=wraps)


def encode_mesh(mesh: Mesh, images: ImageList) -> dict[str, Any]:
    skeleton = mesh.skeleton and vars(mesh.skeleton) | {"clips": [clip._asdict() for clip in mesh.skeleton.clips]}
    return {"parts": [_encode_part(part, images) for part in mesh.parts], "skeleton": skeleton}


def _encode_part(part: MeshPart, images: ImageList) -> dict[str, Any]:
    material = {each.name: getattr(part.material, each.name) for each in fields(Material)}
    material["maps"] = [
        {"role": role, "uvs": uvs} | images.encode(texture) for role, texture, uvs in part.material.maps
    ]
    return {
        "vertices": {name: part.vertices[name] for name in part.fields},
        "triangles": [pack_column(row) for row in differences(part.triangles.astype(np.int64).T)],
        "material": material,
        "morphs": part.morphs,
        "first_weight": part.first_weight,
    }


def decode_mesh(data: Mapping[str, Any], images: Sequence[Texture]) -> Mesh:
    skeleton = None if data["skeleton"] is None else _decode_skeleton(data["skeleton"])
    mesh = Mesh([_decode_part(part, images, skeleton) for part in data["parts"]], skeleton)
    check_triangle_count(mesh.triangle_count)
    check_visible(mesh, [])
    return mesh


def _decode_part(data: Mapping[str, Any], images: Sequence[Texture], skeleton: Skeleton | None) -> MeshPart:
    count = len(data["vertices"]["vertex"])
    columns = {name: _array(name, each, count, *_ROW_SHAPES[name]) for name, each in data["vertices"].items()}
    first, second, third = data["triangles"]
    triangles = np.cumsum(np.column_stack([unpack_column(each) for each in (first, second, third)]), axis=0)
    _check_numbers("a triangle", ints("triangles", triangles, None, 3), 0, count)
    for joints, weights in SKIN_FIELDS:
        if joints in columns or weights in columns:
            _check_numbers("a vertex's joint", columns[joints], 0, len(skeleton.joint_bones) if skeleton else 0)
    material, first_weight = _decode_material(data["material"], images), int(data["first_weight"])
    needed = {each.uvs for each in material.maps} | ({"normal", "tangent"} if material.map("normal") else set())
    if lacking := needed - columns.keys():
        raise ValueError(f"a mesh lacks {min(lacking)}")
    morphs = None if data["morphs"] is None else _array("morphs", data["morphs"], None, count, 6)
    if morphs is not None:
        weights_count = len(skeleton.rest) - BONE_FLOATS * len(skeleton.parents) if skeleton else 0
        _check_numbers("a morph target", np.array([first_weight, first_weight + len(morphs) - 1]), 0, weights_count)
    return MeshPart(
        pack_vertices(columns.pop("vertex"), columns), triangles.astype(np.uint32), material, morphs, first_weight
    )


def _decode_material(data: Mapping[str, Any], images: Sequence[Texture]) -> Material:
    """Its words become part of a shader's text, so only known ones pass."""
    maps = tuple(TextureMap(each["role"], decode_texture(each, images), each["uvs"]) for each in data["maps"])
    known = all(each.role in _ROLES and each.uvs in _UV_SETS for each in maps)
    if not known or len({each.role for each in maps}) < len(maps) or data["alpha"] not in ("OPAQUE", "MASK", "BLEND"):
        raise ValueError("a material has an unknown map or alpha mode")
    floats("a material", [*(data[name] for name in _NUMBERS), *data["emissive"]], len(_NUMBERS) + 3)
    switches = {name: bool(data[name]) for name in ("unlit", "double_sided")}
    numbers: dict[str, Any] = {name: float(data[name]) for name in _NUMBERS}
    red, green, blue = map(float, data["emissive"])
    return Material(**numbers, **switches, emissive=(red, green, blue), alpha=data["alpha"], maps=maps)


def _decode_skeleton(data: Mapping[str, Any]) -> Skeleton:
    parents, joint_bones = ints("parents", data["parents"], None), ints("joint_bones", data["joint_bones"], None)
    rest = floats("rest", data["rest"], None)
    for numbers in (parents, joint_bones):
        _check_numbers("a bone", numbers, -1, len(parents))
    if (parents >= np.arange(len(parents))).any():
        raise ValueError("a bone comes before its parent")
    clips = [
        Clip(str(each["name"]), each["times"], _array("keys", each["keys"], len(each["times"]), len(rest)))
        for each in data["clips"]
    ]
    for clip in clips:
        if (np.diff(floats("times", clip.times, None), prepend=0) < 0).any():
            raise ValueError("a clip's times fall")
    offsets = _array("offsets", data["offsets"], len(parents), 4, 4)
    joint_offsets = _array("joint_offsets", data["joint_offsets"], len(joint_bones), 4, 4)
    return Skeleton(parents, offsets, rest, joint_bones, joint_offsets, clips)


def _array(name: str, value: Any, *shape: int | None) -> Floats:
    """One row may not stand for all, or a small file could ask for much memory."""
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or value.ndim != len(shape):
        raise ValueError(f"a mesh's {name!r} is not an array of floats with {len(shape)} dimensions")
    return floats(name, value, *shape)


def _check_numbers(what: str, numbers: Any, low: int, end: int) -> None:
    if numbers.size and not low <= numbers.min() <= numbers.max() < end:
        raise ValueError(f"{what} has a number that is out of range")
