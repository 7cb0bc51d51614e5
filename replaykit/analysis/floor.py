"""Fits a floor under a match's actors, from some samples of their scenes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from replaykit.assets.primitives import ball
from replaykit.assets.stage import mesh_of
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.rotations import rotated
from replaykit.scene.world import LoadedStage

_RESTING_SIZES = 0.05
_FALLEN_SIZES = 1.0
_BLOCK_VALUES = 2**22


class Extents(NamedTuple):
    """The lowest and the highest corner of the box round each of some actors, as they are turned."""

    low: Floats
    high: Floats


class ExtentMeter:
    """It keeps each model's outermost vertices."""

    def __init__(self, stage: LoadedStage) -> None:
        self._stage = stage
        self._hulls: dict[str, Floats] = {}

    def measure(self, actors: ActorTable) -> Extents:
        low, high = np.array([actors.positions] * 2, np.float64)
        for model, span in actors.spans.items():
            rows = actors.rows[span]
            for axis, way in enumerate(np.eye(3)):
                ways = rotated(rows["rotation"] * (-1, -1, -1, 1), way)
                low[span, axis] -= self._reach(model, -ways, rows["scale"])
                high[span, axis] += self._reach(model, ways, rows["scale"])
        return Extents(low, high)

    def _reach(self, model: str, ways: Floats, scales: Floats) -> Floats:
        """Return how far each actor reaches in a direction of its own axes."""
        if model in ("sphere", "capsule") and model not in self._stage.models:
            ends = np.abs(scales)
            ends[:, 1] = ends.min(axis=1) if model == "capsule" else ends[:, 1]
            shafts = np.abs(ways[:, 1]) * (np.abs(scales[:, 1]) - ends[:, 1])
            return np.asarray((np.linalg.norm(ways * ends, axis=1) + shafts) / 2)
        if model not in self._hulls:
            points = mesh_of(self._stage, model).positions()
            tries = np.vstack([np.unique(ball(3).reshape(-1, 3).round(6), axis=0), np.eye(3), -np.eye(3)])
            self._hulls[model] = points[np.unique(_farthest(points, tries.astype(np.float32)))]
        hull = self._hulls[model]
        return np.asarray(np.einsum("ij,ij->i", hull[_farthest(hull, ways * scales)], ways * scales))


def _farthest(points: Floats, ways: Floats) -> Ints:
    step = _BLOCK_VALUES // len(points) + 1
    return np.concatenate(
        [(ways[start : start + step] @ points.T).argmax(axis=1) for start in range(0, len(ways), step)]
    )


def falling(samples: Sequence[ActorTable], bottoms: Floats, size: float) -> Bools:
    """Return which rows are of a few actors that have dropped well below where others rest, and come to no rest."""
    _, actors = np.unique(np.concatenate([each.ids for each in samples]), return_inverse=True)
    lowest, highest = np.full(actors.max() + 1, np.inf), np.full(actors.max() + 1, -np.inf)
    np.minimum.at(lowest, actors, bottoms)
    np.maximum.at(highest, actors, bottoms)
    rests = np.bincount(actors, bottoms < lowest[actors] + _RESTING_SIZES * size) > 1
    if not rests.any():
        return np.zeros(len(bottoms), np.bool_)
    level = lowest[rests].min() - _FALLEN_SIZES * size
    fallen = (lowest < level) & (highest > level)
    if fallen.sum() > rests.sum():
        return np.zeros(len(bottoms), np.bool_)
    return np.asarray(fallen[actors] & (bottoms < lowest[rests].min() - _RESTING_SIZES * size))


def under_scenery(floor: float, positions: Floats, scenery: Extents) -> float:
    """Lower a floor to the bottom of a level that the actors stand on. Props beside them may be sunk into it."""
    places = positions[:: len(positions) // 200 + 1, None, ::2]
    over = np.minimum(places - scenery.low[:, ::2], scenery.high[:, ::2] - places).min(axis=2) >= 0
    if over.any(axis=1).mean() < 0.5:
        return floor
    return min(floor, float(scenery.low[over.any(axis=0), 1].min()))
