"""A model's skeleton as glTF nodes, of which each of its actors gets a copy."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.assets.gltf.nodes import PATHS
from replaykit.core.columns import Floats
from replaykit.export.glb import GlbWriter
from replaykit.export.keys import AnimationWriter, FrameValues
from replaykit.scene.axes import Axes
from replaykit.scene.rotations import normalised, placements
from replaykit.scene.skeleton import BONE_FLOATS, ROTATION, SCALE, TRANSLATION, Skeleton

_TOLERANCE = 5e-4
"""Of a quaternion or a scale; and of a translation, as a share of how far that ranges."""
_UNMOVED = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1.0])


class _SkinNode(NamedTuple):
    """`parent` comes before it, or is -1. `key` is its place at rest, and `bone` its number in the skeleton, if any."""

    name: str
    parent: int
    key: Floats
    bone: int | None = None


class SkinWriter:
    """Every node is a joint of the skin, since Blender works out the bind pose from each joint and its parent."""

    def __init__(self, glb: GlbWriter, skeleton: Skeleton, axes: Axes) -> None:
        self._glb = glb
        root = _UNMOVED.copy()
        root[ROTATION] = 0, math.sin(axes.gltf_yaw / 2), 0, math.cos(axes.gltf_yaw / 2)
        self._nodes = [_SkinNode("root", -1, root)]
        bones = {-1: 0}
        for bone, (parent, offset) in enumerate(zip(skeleton.parents.tolist(), skeleton.offsets, strict=True)):
            above = bones[parent]
            for key in _as_keys(offset):
                above = self._add(_SkinNode(f"offset {len(self._nodes)}", above, key))
            bones[bone] = self._add(_SkinNode(f"bone {bone}", above, skeleton.rest[BONE_FLOATS * bone :][:10], bone))
        joints = self._choose_joints(skeleton, bones)
        binds = self._inverse_binds(dict(zip(joints, skeleton.joint_offsets, strict=True)))
        self._order = joints + sorted(set(range(len(self._nodes))) - set(joints))
        # The vertices have been turned to glTF's axes already, and the root turns them again.
        matrices = np.array([binds[node] for node in self._order]) @ _rigid(root).T
        matrices[:, 3] = 0, 0, 0, 1
        self._binds = glb.add_array(matrices.swapaxes(1, 2).reshape(-1, 16))

    def add_copy(self, name: str, parent: int, keys: FrameValues, animation: AnimationWriter) -> int:
        """Add bones that follow some of the skeleton's keys, and return the number of their skin."""
        numbers: list[int] = []
        for node in self._nodes:
            numbers.append(number := self._glb.add_node(node.name, parent if node.parent < 0 else numbers[node.parent]))
            for path, columns in PATHS.items():
                if node.bone is None:
                    self._glb.node(number)[path] = node.key[columns].tolist()
                    continue
                values = keys.values[:, BONE_FLOATS * node.bone :][:, columns]
                extent = max(np.ptp(values, axis=0).max(), 0.01 * np.abs(values).max(), 1e-9)
                tolerance = _TOLERANCE * (1.0 if path == "rotation" else float(extent))
                animation.animate(number, path, keys._replace(values=values), tolerance)
        joints = [numbers[node] for node in self._order]
        return self._glb.add("skins", {"name": name, "joints": joints, "inverseBindMatrices": self._binds})

    def _add(self, node: _SkinNode) -> int:
        self._nodes.append(node)
        return len(self._nodes) - 1

    def _choose_joints(self, skeleton: Skeleton, bones: dict[int, int]) -> list[int]:
        """Return each joint's node. A node can be only one joint, so a bone's other joints are children of it."""
        joints, taken = [0] * len(skeleton.joint_bones), set()
        # A rigid part's joint has no offset, and so says nothing of the bind pose. It comes last.
        is_rigid = (skeleton.joint_offsets == np.eye(4)).all(axis=(1, 2))
        for joint in np.argsort(is_rigid, kind="stable").tolist():
            node = bones[int(skeleton.joint_bones[joint])]
            joints[joint] = self._add(_SkinNode(f"joint {joint}", node, _UNMOVED)) if node in taken else node
            taken.add(node)
        return joints

    def _inverse_binds(self, known: dict[int, Floats]) -> dict[int, Floats]:
        """A node that no vertex follows is bound where it rests on its parent."""
        binds = {0: np.eye(4)} | known
        for number, node in enumerate(self._nodes):
            if number not in binds:
                binds[number] = np.linalg.inv(_rigid(node.key)) @ binds[node.parent]
        return binds


def _rigid(key: Floats) -> Floats:
    return placements(key[TRANSLATION], key[ROTATION], _UNMOVED[SCALE])


def _as_keys(matrix: Floats) -> list[Floats]:
    """Return nodes, from the outermost, that together do what a matrix does. One that shears needs two."""
    if np.allclose(matrix, np.eye(4), rtol=0, atol=1e-9):
        return []
    turn, move = matrix[:3, :3].astype(np.float64), matrix[:3, 3]
    scales = np.linalg.norm(turn, axis=0) * (-1 if np.linalg.det(turn) < 0 else 1)
    if scales.all() and np.allclose((turn / scales).T @ (turn / scales), np.eye(3), atol=1e-5):
        return [np.concatenate([move, _rotation_of(turn / scales), scales])]
    outer, scales, inner = np.linalg.svd(turn)
    outer_sign, inner_sign = np.sign(np.linalg.det([outer, inner]))
    return [
        np.concatenate([move, _rotation_of(outer * outer_sign), scales * outer_sign * inner_sign]),
        np.concatenate([np.zeros(3), _rotation_of(inner * inner_sign), np.ones(3)]),
    ]


def _rotation_of(turn: Floats) -> Floats:
    """Return a rotation matrix's quaternion. Each row below is a multiple of it, and the longest is most exact."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = turn
    rows = np.array(
        [
            (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
            (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
            (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
            (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
        ]
    )
    return normalised(rows[rows.diagonal().argmax()]).clip(-1, 1)
