"""A stage's meshes as plain data, each with the plain shapes that it is made of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from replaykit.assets.models import check_visible
from replaykit.assets.shapes import SHAPES
from replaykit.assets.solids import CUBE_FACES, Coat, Numbers, Solid, SolidMesh
from replaykit.baking.meshes import ImageList, decode_mesh, decode_texture, encode_mesh
from replaykit.core.columns import floats, fractions
from replaykit.core.errors import ContractError
from replaykit.scene.material import Texture
from replaykit.scene.mesh import Mesh

MAX_SOLIDS = 10_000
"""One that has a cube map counts as `_CUBE_MAPPED_SOLIDS`, since it takes that much longer to make."""
_CUBE_MAPPED_SOLIDS = 10


def encode_models(models: Mapping[str, Mesh], images: ImageList) -> dict[str, Any]:
    """Past the limit on solids, all are stored as triangles."""
    solids = [solid for mesh in models.values() if isinstance(mesh, SolidMesh) for solid in mesh.solids]
    fits = _weight(len(solid.coat.images) for solid in solids) <= MAX_SOLIDS
    return {
        name: _encode_solid_mesh(mesh, images) if fits and isinstance(mesh, SolidMesh) else encode_mesh(mesh, images)
        for name, mesh in models.items()
    }


def decode_models(data: Mapping[str, Any], images: Sequence[Texture]) -> dict[str, Mesh]:
    if _weight(len(solid["images"]) for mesh in data.values() for solid in mesh.get("solids", ())) > MAX_SOLIDS:
        raise ContractError(f"its models have more than {MAX_SOLIDS:,} solids")
    return {
        name: _decode_solid_mesh(mesh, images) if "solids" in mesh else decode_mesh(mesh, images)
        for name, mesh in data.items()
    }


def _weight(image_counts: Iterable[int]) -> int:
    return sum(_CUBE_MAPPED_SOLIDS if count == CUBE_FACES else 1 for count in image_counts)


def _encode_solid_mesh(mesh: SolidMesh, images: ImageList) -> dict[str, Any]:
    solids = []
    for solid in mesh.solids:
        keys = solid._asdict() | solid.coat._asdict() | {"images": list(map(images.encode, solid.coat.images))}
        solids.append({key: value for key, value in keys.items() if key != "coat"})
    return encode_mesh(Mesh(mesh.others), images) | {"solids": solids}


def _decode_solid_mesh(data: Mapping[str, Any], images: Sequence[Texture]) -> Mesh:
    others = decode_mesh({"parts": data["parts"], "skeleton": None}, images).parts if data["parts"] else ()
    mesh = SolidMesh.of([_decode_solid(each, images) for each in data["solids"]], others)
    check_visible(mesh, [])
    return mesh


def _decode_solid(data: Mapping[str, Any], images: Sequence[Texture]) -> Solid:
    def numbers(key: str, count: int) -> Numbers:
        return tuple(floats(key, data[key], count).tolist())

    if data["shape"] not in SHAPES or len(data["images"]) not in (0, 1, CUBE_FACES) or min(numbers("halves", 3)) < 0:
        raise ValueError("a solid has an unknown shape, a side below 0, or a wrong count of images")
    *color, glow, metallic, roughness = fractions(
        "a solid's coat", [*data["color"], data["glow"], data["metallic"], data["roughness"]], 7
    ).tolist()
    textures = tuple(decode_texture(each, images) for each in data["images"])
    coat = Coat(tuple(color), glow, metallic, roughness, textures, numbers("repeats", 3))
    return Solid(data["shape"], numbers("halves", 3), numbers("position", 3), numbers("rotation", 4), coat)
