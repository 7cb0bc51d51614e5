"""What is baked for the ground: the hills' shadows, how much sky each point sees, and its colour."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.assets.looks import LAND_STOPS, Look
from replaykit.core.columns import Floats, Ints
from replaykit.scene.stage import Terrain

_HORIZON_STEPS = (1, 2, 4, 7, 12)


class TerrainLight(NamedTuple):
    """Each is a grid like the heights.

    Attributes:
        shade: the height up to which hills hide the sun.
        sunshine: from 0 in the shade to 1. It is 0.75 on a shadow's edge, which is softer far from its hill.
        openness: the share of the sky's light that arrives.
    """

    shade: Floats
    sunshine: Floats
    openness: Floats


def bake_light(terrain: Terrain, sun: Floats) -> TerrainLight:
    shade, distances = _sweep(terrain, sun)
    room = (terrain.heights - shade) / (0.03 * distances + 0.4 * terrain.cell_size)
    return TerrainLight(shade, np.clip(0.75 + 0.75 * room, 0, 1), _openness(terrain))


def _sweep(terrain: Terrain, sun: Floats) -> tuple[Floats, Floats]:
    """Carry shadows across the grid a row at a time. Return their heights, and how far off what casts them is."""
    grids = [terrain.heights, np.empty_like(terrain.heights), np.empty_like(terrain.heights)]
    (across, up, along), turned = sun.tolist(), grids
    if abs(across) > abs(along):
        across, along, turned = along, across, [grid.T for grid in grids]
    heights, shade, distances = (grid[::-1] if along > 0 else grid for grid in turned)
    along = max(abs(along), 0.02)
    step, columns = terrain.cell_size / along, np.arange(heights.shape[1])
    top, reach = heights[0], np.zeros(len(columns))
    for row in range(len(heights)):
        shade[row] = np.interp(columns + across / along, columns, top) - up * step
        distances[row] = np.interp(columns + across / along, columns, reach) + min(
            step, math.sqrt(2) * terrain.cell_size
        )
        top, reach = np.maximum(heights[row], shade[row]), distances[row] * (shade[row] > heights[row])
    return grids[1], grids[2]


def _openness(terrain: Terrain) -> Floats:
    """Judge it from how steeply the ground rises round each point."""
    heights, (rows, columns), most = terrain.heights, terrain.heights.shape, _HORIZON_STEPS[-1]
    padded, blocked = np.pad(heights, most, mode="edge"), np.zeros_like(heights)
    for dz, dx in ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)):
        slope = np.zeros_like(heights)
        for step in _HORIZON_STEPS:
            rise = padded[most + dz * step :, most + dx * step :][:rows, :columns] - heights
            np.maximum(slope, rise / (step * math.hypot(dz, dx) * terrain.cell_size), out=slope)
        blocked += slope / np.sqrt(slope * slope + 1) / 8
    return np.asarray(np.clip(1 - 1.3 * blocked, 0.3, 1))


def facing(normals: Floats, sun: Floats) -> Floats:
    """Light falls as if slopes were steeper than they are, which brings out the shape of gentle ground."""
    bold = normals * np.array([1.5, 1, 1.5], np.float32)
    return np.asarray(bold @ sun / np.maximum(np.linalg.norm(bold, axis=-1), 1e-30))


def speckle(numbers: Ints) -> Floats:
    """Return noise from -0.5 to 0.5, which makes each facet a little unlike its neighbours."""
    return np.asarray((numbers % 65_521) ** 2 * 0.7548776662 % 1 - 0.5)


class LandPaint:
    """Colours a terrain that has no colours of its own, by height and slope."""

    def __init__(self, terrain: Terrain, sea_level: float | None, radius: float, look: Look) -> None:
        self._look, self._has_sea = look, sea_level is not None
        self._low = float(terrain.heights.min()) if sea_level is None else sea_level
        self._span = max(float(terrain.heights.max()) - self._low, 0.2 * radius)  # low hills get no snow

    def at(self, heights: Floats, normals: Floats, noise: Floats) -> Floats:
        share = (heights - self._low) / self._span
        share = share if self._has_sea else LAND_STOPS[2] + share * 0.4  # a land without a sea gets no beach
        share = share * (1 + 0.12 * noise)
        colors = np.stack([np.interp(share, LAND_STOPS, channel) for channel in np.transpose(self._look.land)], axis=-1)
        steep = np.clip((0.88 - normals[..., 1:2]) / 0.16, 0, 1)
        return np.asarray((colors + (self._look.cliff - colors) * steep * 0.85) * (1 + 0.2 * noise[..., None]))
