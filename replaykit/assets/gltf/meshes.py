"""Puts a glTF file's scene together as one mesh. What no clip moves is worked into the vertices once."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from replaykit.assets.geometry import check_triangle_count, merged, pack_vertices
from replaykit.assets.gltf.clips import read_clips
from replaykit.assets.gltf.compression import DRACO, MESHOPT
from replaykit.assets.gltf.document import GltfFile, Json, extension
from replaykit.assets.gltf.materials import IMAGE_EXTENSIONS, MaterialReader
from replaykit.assets.gltf.nodes import PATHS, Anchor, NodeTree, animated, rest_key
from replaykit.assets.gltf.primitives import read_primitive, triangle_count
from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError
from replaykit.scene.mesh import SKIN_FIELDS, Mesh, MeshPart
from replaykit.scene.rotations import normalised, placements, transformed
from replaykit.scene.skeleton import BONE_FLOATS, Skeleton

MAX_PLACED_PARTS = 100_000

_INSTANCING = "EXT_mesh_gpu_instancing"
_UNDERSTOOD = {
    *(DRACO, *MESHOPT, *IMAGE_EXTENSIONS, _INSTANCING),
    *("KHR_mesh_quantization", "KHR_texture_transform", "KHR_node_visibility", "KHR_xmp_json_ld"),
    *("KHR_materials_unlit", "KHR_materials_emissive_strength"),
}
_DISPENSABLE = ("KHR_materials_", "KHR_lights_", "KHR_texture_basisu", "KHR_animation_pointer")
"""A model has the right shape without these, even if it says that it requires them."""


def read_gltf(path: Path, data: bytes) -> tuple[Mesh, list[str]]:
    """Return the mesh, and what was left out of it."""
    file = GltfFile(path, data)
    required = set(file.json.get("extensionsRequired", ()))
    for name in sorted({*file.json.get("extensionsUsed", ()), *required} - _UNDERSTOOD):
        if name in required and not name.startswith(_DISPENSABLE):
            raise ContractError(f"it needs the extension {name:.80}, which replaykit cannot read; export it without")
        file.left_out.append(f"{name:.80}")
    return _Assembly(file).mesh(), file.left_out


class _Assembly:
    def __init__(self, file: GltfFile) -> None:
        self._file, self._tree, self._materials = file, NodeTree(file), MaterialReader(file)
        self._morphing = {node for node, path in animated(file) if path == "weights"}
        self._primitives: dict[int, MeshPart] = {}
        # Each joint's anchor, the first joint of each skin or rigid bone, and where each node's weights lie.
        self._joints: list[Anchor] = []
        self._first_joints: dict[tuple[str, int], int] = {}
        self._weights: list[float] = []
        self._weight_spans: dict[int, tuple[int, int]] = {}

    def mesh(self) -> Mesh:
        file, placed, triangles, copies = self._file, [], 0, 0
        for number, anchor in self._tree.anchors.items():
            node = file.item("nodes", number)
            if anchor.shown and "mesh" in node:
                instances = _instances(file, node)
                for primitive in file.item("meshes", node["mesh"])["primitives"]:
                    if count := triangle_count(file, primitive):
                        placed.append((number, primitive, instances))
                        triangles, copies = triangles + count * len(instances), copies + len(instances)
                check_triangle_count(triangles)
                if copies > MAX_PLACED_PARTS:
                    raise ContractError(f"it places more than {MAX_PLACED_PARTS:,} meshes; join some of them")
        parts = [self._place(number, primitive, each) for number, primitive, instances in placed for each in instances]
        return Mesh(merged(parts), self._skeleton())

    def _place(self, number: int, primitive: Json, instance: Floats) -> MeshPart:
        file, node, anchor = self._file, self._file.item("nodes", number), self._tree.anchors[number]
        if id(primitive) not in self._primitives:
            surface = self._materials.surface(primitive.get("material"))
            self._primitives[id(primitive)] = read_primitive(file, primitive, surface)
        part = self._primitives[id(primitive)]
        file.reserve(part.vertices.nbytes // 4 + (0 if part.morphs is None else part.morphs.size))
        part = self._morphed(replace(part, vertices=part.vertices.copy()), number)
        if "skin" in node and "joints" in part.fields:
            return self._skinned(part, node["skin"])
        part = _moved(part, anchor.offset @ instance, mirrored=_mirrors(anchor.at_rest @ instance))
        if anchor.bone < 0:
            return _with_skin(part)
        if ("bone", anchor.bone) not in self._first_joints:
            self._first_joints["bone", anchor.bone] = len(self._joints)
            self._joints.append(anchor._replace(offset=np.eye(4)))
        return _with_skin(part, joints=(self._first_joints["bone", anchor.bone], 0, 0, 0), weights=(1, 0, 0, 0))

    def _morphed(self, part: MeshPart, number: int) -> MeshPart:
        if part.morphs is None:
            return part
        node = self._file.item("nodes", number)
        weights = (
            node.get("weights") or self._file.item("meshes", node["mesh"]).get("weights") or [0] * len(part.morphs)
        )
        if len(weights) != len(part.morphs):
            raise ValueError(f"a mesh has {len(weights)} weights for {len(part.morphs)} morph targets")
        if number in self._morphing:
            if number not in self._weight_spans:
                self._weight_spans[number] = len(self._weights), len(weights)
                self._weights += weights
            return replace(part, first_weight=self._weight_spans[number][0])
        change = np.tensordot(weights, part.morphs, 1)
        part.vertices["vertex"] += change[:, :3]
        if "normal" in part.fields:
            part.vertices["normal"] += change[:, 3:]
        return replace(part, morphs=None)

    def _skinned(self, part: MeshPart, number: int) -> MeshPart:
        """A skin's joints alone place it. Its own node does not."""
        skin = self._file.item("skins", number)
        count = len(skin["joints"])
        if ("skin", number) not in self._first_joints:
            self._first_joints["skin", number] = len(self._joints)
            binds = np.tile(np.eye(4), (count, 1, 1))
            if "inverseBindMatrices" in skin:
                binds[:] = self._file.floats(skin["inverseBindMatrices"])[:count].reshape(count, 4, 4).swapaxes(1, 2)
            for anchor, bind in zip(map(self._tree.anchors.__getitem__, skin["joints"]), binds, strict=True):
                self._joints.append(anchor._replace(offset=anchor.offset @ bind, at_rest=anchor.at_rest @ bind))
        first = self._first_joints["skin", number]
        fields = [names for names in SKIN_FIELDS if names[0] in part.fields]
        if any(not 0 <= part.vertices[joints].min() <= part.vertices[joints].max() < count for joints, _ in fields):
            raise ValueError(f"a vertex follows a joint that is not among its skin's {count}")
        at_rest = np.array([joint.at_rest for joint in self._joints[first : first + count]], np.float32)
        mirrored = _mirrors(at_rest[int(part.vertices["joints"][0, 0])])
        if any(joint.bone >= 0 for joint in self._joints[first : first + count]):
            for joints, _ in fields:
                part.vertices[joints] += first
            return _moved(part, np.eye(4), mirrored=mirrored)
        matrices = np.zeros((len(part.vertices), 4, 4), np.float32)
        for joints, weights in fields:
            for joint, weight in zip(part.vertices[joints].T.astype(np.intp), part.vertices[weights].T, strict=True):
                matrices += weight[:, None, None] * at_rest[joint]
        return _with_skin(_moved(part, matrices, mirrored=mirrored))

    def _skeleton(self) -> Skeleton | None:
        if not self._file.json.get("animations"):
            return None
        bones, columns = self._tree.bones, {}
        for bone, (number, _) in enumerate(bones):
            for path, place in PATHS.items():
                columns[number, path] = slice(BONE_FLOATS * bone + place.start, BONE_FLOATS * bone + place.stop)
        for number, (first, count) in self._weight_spans.items():
            columns[number, "weights"] = slice(
                BONE_FLOATS * len(bones) + first, BONE_FLOATS * len(bones) + first + count
            )
        keys = [rest_key(self._file.item("nodes", number)) for number, _ in bones]
        rest = np.concatenate([*keys, np.array(self._weights, float)], dtype=np.float32)
        return Skeleton(
            parents=np.array([parent.bone for _, parent in bones], np.intp),
            offsets=np.array([parent.offset for _, parent in bones], np.float32).reshape(-1, 4, 4),
            rest=rest,
            joint_bones=np.array([joint.bone for joint in self._joints], np.intp),
            joint_offsets=np.array([joint.offset for joint in self._joints], np.float32).reshape(-1, 4, 4),
            clips=read_clips(self._file, rest, columns),
        )


def _instances(file: GltfFile, node: Json) -> Floats:
    """Return a matrix for each copy of a node's mesh."""
    if not (given := (extension(node, _INSTANCING) or {}).get("attributes")):
        return np.eye(4)[None]
    count = min(file.item("accessors", next(iter(given.values())))["count"], MAX_PLACED_PARTS + 1)
    keys = np.tile(rest_key({}), (count, 1))
    for path, place in PATHS.items():
        if path.upper() in given:
            keys[:, place] = file.floats(given[path.upper()])[:count]
    return placements(*(keys[:, place] for place in PATHS.values()))


def _mirrors(matrix: Floats) -> bool:
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def _moved(part: MeshPart, matrices: Floats, *, mirrored: bool) -> MeshPart:
    """Change a part's own vertices by one matrix, or each by its own. A mirror image is wound the other way."""
    vertices, turns = part.vertices, matrices[..., :3, :3]
    # Cofactors turn normals as the inverse would, and exist for a flattened node too.
    cofactors = np.cross(np.roll(turns, -1, axis=-2), np.roll(turns, -2, axis=-2))
    cofactors *= np.where(np.linalg.det(turns) < 0, -1, 1)[..., None, None]
    cofactors /= np.maximum(np.abs(cofactors).max(axis=(-2, -1), keepdims=True), 1e-30)

    def turned(by: Floats, vectors: Floats) -> Floats:
        return np.asarray(np.einsum("...ij,...j->...i", by, vectors))

    vertices["vertex"] = transformed(matrices, vertices["vertex"])
    if "normal" in part.fields:
        vertices["normal"] = turned(cofactors, vertices["normal"])
    if "tangent" in part.fields:
        vertices["tangent"][:, :3] = normalised(turned(turns, vertices["tangent"][:, :3]))
        vertices["tangent"][:, 3] *= -1 if mirrored else 1
    morphs = part.morphs
    if morphs is not None:
        morphs = np.concatenate([turned(turns, morphs[..., :3]), turned(cofactors, morphs[..., 3:])], -1, dtype="f4")
    return replace(part, triangles=part.triangles[:, ::-1] if mirrored else part.triangles, morphs=morphs)


def _with_skin(part: MeshPart, **skin: tuple[int, ...]) -> MeshPart:
    """Return a part with these joints and weights, or with none, in place of its own."""
    dropped = {"vertex", *(name for names in SKIN_FIELDS for name in names)}
    columns = {name: part.vertices[name] for name in part.fields if name not in dropped}
    return replace(part, vertices=pack_vertices(part.vertices["vertex"], {**columns, **skin}))
