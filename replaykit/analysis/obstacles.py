"""What blocks a camera's view, found by casting rays with Embree."""

from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from replaykit.assets.simplify import simplified
from replaykit.assets.stage import mesh_of
from replaykit.core.columns import Bools, Floats
from replaykit.core.errors import warn
from replaykit.scene.actors import ActorTable
from replaykit.scene.mesh import Mesh
from replaykit.scene.rotations import placements
from replaykit.scene.world import LoadedStage

MAX_TRIANGLES = 1_000_000
"""Past this, models are made coarser, and then the smallest things are left out."""

_COARSE_SHARE = 1 / 30
_LEAST_OPACITY = 0.5


class Obstacles:
    """The `chosen` of some actors, as they stand at rest. What is translucent blocks nothing."""

    def __init__(self, actors: ActorTable, stage: LoadedStage, chosen: Bools | bool = True) -> None:
        self._origin = np.median(actors.positions, axis=0).astype(np.float64) if len(actors.ids) else np.zeros(3)
        corners = _corners(actors, chosen & (actors.rows["opacity"] >= _LEAST_OPACITY), stage, self._origin)
        self._scene = _embree_scene(corners) if len(corners) else None

    def __bool__(self) -> bool:
        return self._scene is not None

    def free_shares(self, starts: Floats, ends: Floats) -> Floats:
        """Return how much of the way from each start to its end is free, from 0 to 1. Both have x, y, z last."""
        starts, ends = np.broadcast_arrays(starts, ends)
        if self._scene is None:
            return np.ones(starts.shape[:-1])
        origins, ways = (each.reshape(-1, 3).astype(np.float32) for each in (starts - self._origin, ends - starts))
        # Embree counts a distance in lengths of its ray's direction.
        hits = self._scene.run(origins, ways, query="DISTANCE")
        return np.asarray(np.minimum(hits, 1), np.float64).reshape(starts.shape[:-1])


@lru_cache(maxsize=2)
def scenery_of(stage: LoadedStage) -> Obstacles:
    return Obstacles(ActorTable.of(stage.scenery, stage), stage)


def _embree_scene(corners: Floats) -> Any:
    if not find_spec("embreex"):
        warn("cameras will not keep out of scenery, since the package embreex has no build for this machine")
        return None
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    scene = EmbreeScene(robust=True)
    TriangleMesh(scene, corners)
    return scene


def _corners(actors: ActorTable, kept: Bools, stage: LoadedStage, origin: Floats) -> Floats:
    """Return the corners of every triangle of some actors, counted from `origin`."""
    spans = {model: span for model, span in actors.spans.items() if kept[span].any()}
    meshes = {model: mesh_of(stage, model) for model in spans}
    totals = {model: meshes[model].triangle_count * int(kept[span].sum()) for model, span in spans.items()}
    if sum(totals.values()) > MAX_TRIANGLES:
        for model in (model for model, total in totals.items() if total > MAX_TRIANGLES / len(totals)):
            meshes[model] = simplified(meshes[model], _COARSE_SHARE * stage.bounds[model].size)
    shapes, costs = {model: _solid_corners(mesh) for model, mesh in meshes.items()}, np.zeros(len(actors.ids))
    for model, span in spans.items():
        costs[span] = len(shapes[model]) * kept[span]
    largest = np.argsort(-actors.sizes, kind="stable")
    kept[largest[1:]] &= np.cumsum(costs[largest])[1:] <= MAX_TRIANGLES
    found: list[Floats] = [np.zeros((0, 3, 3), np.float32)]
    for model, span in spans.items():
        rows = actors.rows[span][kept[span]]
        matrices = placements(rows["position"] - origin, rows["rotation"], rows["scale"])[:, :3]
        placed = shapes[model].reshape(-1, 3) @ matrices[..., :3].transpose(0, 2, 1) + matrices[:, None, :, 3]
        found.append(placed.reshape(-1, 3, 3))
    return np.concatenate(found, dtype=np.float32)


def _solid_corners(mesh: Mesh) -> Floats:
    rest = mesh.rest
    parts = [part.posed(rest)[part.triangles] for part in mesh.parts if part.material.alpha != "BLEND"]
    return np.concatenate([np.zeros((0, 3, 3), np.float32), *parts], dtype=np.float32)
