"""One glTF primitive, as columns of vertices in its mesh's own space."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from replaykit.assets.geometry import pack_vertices, tangents
from replaykit.assets.gltf.compression import DRACO, draco_mesh
from replaykit.assets.gltf.document import GltfFile, Json, extension
from replaykit.assets.gltf.materials import PLAIN, Surface
from replaykit.core.columns import Floats, Ints
from replaykit.scene.material import Material
from replaykit.scene.mesh import SKIN_FIELDS, MeshPart

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def triangle_count(file: GltfFile, primitive: Json) -> int:
    """Return how many it says that it has, without reading them."""
    mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
    if mode < _TRIANGLES or "POSITION" not in attributes:
        file.left_out.append("points and lines" if mode < _TRIANGLES else "a mesh with no positions")
        return 0
    corners: int = file.item("accessors", primitive.get("indices", attributes["POSITION"]))["count"]
    return max(corners // 3 if mode == _TRIANGLES else corners - 2, 0)


def read_primitive(file: GltfFile, primitive: Json, surface: Surface) -> MeshPart:
    """Its joints are numbered as in its skin."""
    attributes, packed = primitive["attributes"], extension(primitive, DRACO)
    triangles, unpacked = draco_mesh(file.view(packed["bufferView"]), packed["attributes"]) if packed else (None, {})

    def column(name: str) -> Floats | None:
        return file.floats(attributes[name], unpacked.get(name)) if name in attributes else None

    positions = column("POSITION")
    assert positions is not None
    triangles = _triangles(file, primitive, len(positions)) if triangles is None else triangles
    if triangles.min() < 0 or triangles.max() >= len(positions):
        raise ValueError(f"a triangle has vertex {triangles.max()} of {len(positions)}")

    paint = np.tile((1, 1, 1, surface.color[3]) if surface.is_team else surface.color, (len(positions), 1)).astype("f4")
    if (colors := column("COLOR_0")) is not None:
        paint[:, : colors.shape[1]] *= colors
    material, columns = _textured(file, surface, column)
    normals = column("NORMAL")
    columns |= {"paint": paint, "normal": normals if normals is not None and normals.any() else None, **_skin(column)}
    if bumps := material.map("normal"):
        given = None if columns["normal"] is None else column("TANGENT")
        uvs = columns[bumps.uvs]
        assert uvs is not None
        columns["tangent"] = tangents(positions, uvs, triangles) if given is None else given
    tint = surface.is_team or (surface is PLAIN and colors is None)
    vertices = pack_vertices(positions, {**columns, "tint": tint})
    return MeshPart(vertices, triangles.astype(np.intp), material, _morphs(file, primitive, len(positions)))


def _triangles(file: GltfFile, primitive: Json, vertices: int) -> Ints:
    corners = file.array(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(vertices)
    mode, each = primitive.get("mode", _TRIANGLES), np.arange(len(corners) - 2)
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    places = {_STRIP: (each, each + 1 + each % 2, each + 2 - each % 2), _FAN: (each + 1, each + 2, 0 * each)}[mode]
    return np.asarray(corners[np.column_stack(places)])


def _textured(
    file: GltfFile, surface: Surface, column: Callable[[str], Floats | None]
) -> tuple[Material, dict[str, Floats | None]]:
    """Return the material less the maps that this primitive has no UVs for, and the UVs of the rest."""
    columns: dict[str, Floats | None] = {}
    for name, layout in surface.layouts.items():
        if (uvs := column(layout.attribute)) is None:
            file.left_out.append(f"textures on a mesh that has no {layout.attribute}")
        else:
            columns[name] = layout.applied(uvs)
    return replace(surface.material, maps=tuple(each for each in surface.material.maps if each.uvs in columns)), columns


def _skin(column: Callable[[str], Floats | None]) -> dict[str, Floats | None]:
    """Keep each vertex's eight strongest joints, strongest first, with weights that add up to 1."""
    sets: list[tuple[Floats, Floats]] = []
    while (joints := column(f"JOINTS_{len(sets)}")) is not None and (
        weights := column(f"WEIGHTS_{len(sets)}")
    ) is not None:
        sets.append((joints, weights))
    if not sets:
        return {}
    joints, weights = (np.hstack(each) for each in zip(*sets, strict=True))
    order = np.argsort(-weights, axis=1, kind="stable")[:, :8]
    joints, weights = (np.take_along_axis(each, order, axis=1) for each in (joints, weights))
    weights[weights.sum(axis=1) <= 0, 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    joints[weights == 0] = 0
    columns: dict[str, Floats | None] = {}
    for start, names in zip((0, 4), SKIN_FIELDS, strict=True):
        if weights[:, start : start + 4].any():
            columns |= zip(names, (joints[:, start : start + 4], weights[:, start : start + 4]), strict=True)
    return columns


def _morphs(file: GltfFile, primitive: Json, vertices: int) -> Floats | None:
    if not (targets := primitive.get("targets")):
        return None
    file.reserve(len(targets) * vertices * 6)
    morphs = np.zeros((len(targets), vertices, 6), np.float32)
    for changes, target in zip(morphs, targets, strict=True):
        for start, name in ((0, "POSITION"), (3, "NORMAL")):
            if name in target:
                changes[:, start : start + 3] = file.floats(target[name])
        file.left_out += [f"morphs of {name:.20}" for name in target.keys() - {"POSITION", "NORMAL", "TANGENT"}]
    return morphs
