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
_FALLEN_SIZES, _PLUNGE_SIZES = 1.0, 10.0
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
    """Return which rows are of a few actors that have dropped away from where others rest.

    One that comes to rest again has found the true floor, unless it is one of many and has dropped very far.
    """
    _, actors = np.unique(np.concatenate([each.ids for each in samples]), return_inverse=True)
    lowest, highest = np.full(actors.max() + 1, np.inf), np.full(actors.max() + 1, -np.inf)
    np.minimum.at(lowest, actors, bottoms)
    np.maximum.at(highest, actors, bottoms)
    rests = np.bincount(actors, bottoms < lowest[actors] + _RESTING_SIZES * size) > 1
    plunged = highest - lowest > _PLUNGE_SIZES * size
    rests &= ~plunged | (plunged.mean() > 0.25)
    if not rests.any():
        return np.zeros(len(bottoms), np.bool_)
    level = lowest[rests].min()
    fallen = (lowest < level - _FALLEN_SIZES * size) & (highest > level - _FALLEN_SIZES * size)
    return np.asarray(fallen[actors] & (bottoms < level - _RESTING_SIZES * size) & (fallen.sum() <= rests.sum()))


def under_scenery(floor: float, positions: Floats, scenery: Extents) -> float:
    """Lower a floor to the bottom of a level that actors stand on, or that it would bury. Props may be sunk in it."""
    places, (bottoms, tops) = positions[:: len(positions) // 200 + 1, None, ::2], (each[:, 1] for each in scenery)
    over = np.minimum(places - scenery.low[:, ::2], scenery.high[:, ::2] - places).min(axis=2) >= 0
    stood_on = over.any(axis=0) & (over.any(axis=1).mean() >= 0.5)
    buried = floor > 0.4 * bottoms + 0.6 * tops
    return float(bottoms[stood_on | (buried & (buried.sum() >= 0.3 * len(buried)))].min(initial=floor))
