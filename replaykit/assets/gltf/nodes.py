"""A glTF file's tree of nodes, reduced to the bones that its clips move."""

from typing import NamedTuple

import numpy as np

from replaykit.assets.gltf.document import GltfFile, Json, extension
from replaykit.core.columns import Floats
from replaykit.scene.rotations import placements
from replaykit.scene.skeleton import ROTATION, SCALE, TRANSLATION

PATHS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}


class Anchor(NamedTuple):
    """Where a node is: `offset` leads from it to a bone, or to the model itself if `bone` is -1.

    Attributes:
        at_rest: leads all the way to the model, when no clip plays.
        shown: whether it is in the scene, and not hidden.
    """

    bone: int
    offset: Floats
    at_rest: Floats
    shown: bool


class NodeTree:
    """Nodes outside the scene are placed too, since a skin may follow them.

    Attributes:
        anchors: by node number, with parents before their children.
        bones: the node number of each bone, and where its parent is.
    """

    def __init__(self, file: GltfFile) -> None:
        self.anchors: dict[int, Anchor] = {}
        self.bones: list[tuple[int, Anchor]] = []
        nodes = file.json.get("nodes", [])
        moved = {node for node, path in animated(file) if path in PATHS}
        roots = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})
        in_scene = set(
            file.item("scenes", file.json.get("scene", 0)).get("nodes", ()) if file.json.get("scenes") else roots
        )
        waiting = [(number, Anchor(-1, np.eye(4), np.eye(4), False)) for number in reversed(roots)]
        while waiting:
            number, parent = waiting.pop()
            if number in self.anchors:
                raise ValueError(f"node {number} has two parents")
            node = file.item("nodes", number)
            matrix, bone = _matrix(node), parent.bone
            offset = parent.offset @ matrix
            if number in moved:
                bone, offset = len(self.bones), np.eye(4)
                self.bones.append((number, parent))
            visible = (extension(node, "KHR_node_visibility") or {}).get("visible", True)
            anchor = Anchor(bone, offset, parent.at_rest @ matrix, visible and (parent.shown or number in in_scene))
            self.anchors[number] = anchor
            waiting += [(child, anchor) for child in reversed(node.get("children", ()))]
        if len(self.anchors) < len(nodes):
            raise ValueError("its nodes are each other's parents")


def animated(file: GltfFile) -> set[tuple[int, str]]:
    """Return the node and the path of every channel of every clip."""
    targets = (channel["target"] for clip in file.json.get("animations", ()) for channel in clip["channels"])
    return {(target["node"], target["path"]) for target in targets if "node" in target}


def rest_key(node: Json) -> Floats:
    """Return a node's translation, rotation and scale in one row."""
    usual = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
    return np.concatenate([np.reshape(node.get(path, each), len(each)) for path, each in usual.items()], dtype=float)


def _matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    key = rest_key(node)
    return placements(key[TRANSLATION], key[ROTATION], key[SCALE])
