"""A large terrain, as a tree of square patches that are coarser further off.

Its colour and light are in textures, so they stay the same when a patch gives way to four finer ones.
"""

from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.assets.terrain_light import TerrainLight, facing
from replaykit.core.columns import Floats, Ints, Pixels
from replaykit.scene.color import srgb
from replaykit.scene.rotations import normalised
from replaykit.scene.stage import Terrain

PATCH_CELLS = 16
PATCH = np.dtype([("first", "<f4", 2), ("stride", "<f4"), ("drop", "<f4")])
"""A patch's first column and row, how many cells each of its own spans, and how far its curtain hangs."""

_ERROR_PIXELS = 1.5
_CELL_PIXELS = (4, 120)
"""Whatever its error, a cell is not split below the first of these, and is always split above the second."""
_STRIP_ROWS = 128


class _Level(NamedTuple):
    """For each patch of one stride: its lowest and highest point, and how far it strays from the true surface."""

    stride: int
    low: Floats
    high: Floats
    error: Floats


class TerrainLevels:
    """A terrain that is ready to draw at any distance.

    Args:
        paint: gives the linear colours of some rows, from their normals.
        depths: gives the sea's depth at some heights, from 0 at the shore to 1 in open water.

    Attributes:
        levels: from fine to coarse.
        colors: sRGB, and the openness.
        light: how far each point faces the sun (from -1, as 0, to 1), its sunshine, and the sea's depth.
    """

    def __init__(
        self,
        terrain: Terrain,
        light: TerrainLight,
        sun: Floats,
        paint: Callable[[slice, Floats], Floats],
        depths: Callable[[Floats], Floats],
    ) -> None:
        self.terrain, self.levels = terrain, _levels(terrain.heights)
        self.colors: Pixels = np.empty((*terrain.heights.shape, 4), np.uint8)
        self.light: Pixels = np.zeros_like(self.colors)
        down, across = (np.gradient(terrain.heights, terrain.cell_size, axis=axis) for axis in (0, 1))
        for start in range(0, len(terrain.heights), _STRIP_ROWS):
            rows = slice(start, start + _STRIP_ROWS)
            normals = normalised(np.dstack([-across[rows], np.ones_like(across[rows]), -down[rows]]))
            self.colors[rows] = _bytes(srgb(paint(rows, normals)), light.openness[rows])
            self.light[rows, :, :3] = _bytes(
                0.5 + 0.5 * facing(normals, sun), light.sunshine[rows], depths(terrain.heights[rows])
            )

    def patches(self, eye: Floats, focal: float) -> tuple[NDArray[np.void], Floats]:
        """Return the rows of `PATCH` that cover the terrain as seen from a place, and each one's two corners."""
        cell, shape = self.terrain.cell_size, np.array(self.terrain.heights.shape)
        places, found, boxes = np.zeros((1, 2), np.intp), [], []
        for stride, low, high, error in reversed(self.levels):
            places = places[(places < low.shape).all(axis=1)]
            at, firsts = tuple(places.T), places * (PATCH_CELLS * stride)
            near, far = (
                (each - (shape - 1) / 2) * cell
                for each in (firsts, np.minimum(firsts + PATCH_CELLS * stride, shape - 1))
            )
            box = np.stack([[near[:, 1], low[at], near[:, 0]], [far[:, 1], high[at], far[:, 0]]]).transpose(2, 0, 1)
            scale = focal / np.maximum(np.linalg.norm(eye.clip(box[:, 0], box[:, 1]) - eye, axis=1), 1e-9)
            pixels = stride * cell * scale
            split = (
                (stride > 1)
                & (pixels > _CELL_PIXELS[0])
                & ((error[at] * scale > _ERROR_PIXELS) | (pixels > _CELL_PIXELS[1]))
            )
            rows = np.zeros(len(places), PATCH)
            rows["first"], rows["stride"], rows["drop"] = firsts[:, ::-1], stride, 4 * error[at] + stride * cell
            found.append(rows[~split])
            boxes.append(box[~split])
            places = np.asarray(2 * places[split, None] + [(0, 0), (0, 1), (1, 0), (1, 1)], np.intp).reshape(-1, 2)
        return np.concatenate(found), np.concatenate(boxes)


def patch_mesh() -> tuple[Floats, Ints, int]:
    """Return one patch's vertices (column, row, and 1 at a curtain's hem), its triangles, and how many are its surface.

    The curtain hangs from its edges, and hides the gap to a coarser neighbour.
    """
    side = PATCH_CELLS + 1
    numbers = np.arange(side * side).reshape(side, side)
    here, south, east, beyond = numbers[:-1, :-1], numbers[1:, :-1], numbers[:-1, 1:], numbers[1:, 1:]
    surface = np.stack([south, east, here, east, south, beyond], axis=2).reshape(-1, 3)
    rim, after = rim_of(numbers), np.roll(rim_of(numbers), -1)
    curtain = np.column_stack([rim, after, rim + numbers.size, after, after + numbers.size, rim + numbers.size])
    vertices = np.indices((2, side, side)).reshape(3, -1).T[:, ::-1]
    return vertices.astype(np.float32), np.vstack([surface, curtain.reshape(-1, 3)]).astype(np.uint32), len(surface)


def rim_of(grid: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])


def _levels(heights: Floats) -> list[_Level]:
    low, high = (_by_patch(bound, heights, PATCH_CELLS, shared_edges=True) for bound in (np.minimum, np.maximum))
    levels = [_Level(1, low, high, np.zeros_like(low))]
    for stride in (2**power for power in count(1)):
        if levels[-1].low.size == 1:
            break
        finer = heights[np.ix_(*(np.append(np.arange(0, side - 1, stride // 2), side - 1) for side in heights.shape))]
        padded = np.pad(finer, 1, "reflect", reflect_type="odd")
        bends = np.zeros_like(finer)
        for before, after in (
            (padded[:-2, 1:-1], padded[2:, 1:-1]),
            (padded[1:-1, :-2], padded[1:-1, 2:]),
            (padded[2:, :-2], padded[:-2, 2:]),
        ):
            np.maximum(bends, np.abs(finer - (before + after) / 2), out=bends)
        _, low, high, error = levels[-1]
        error = np.maximum(
            _by_patch(np.maximum, error, 2), _by_patch(np.maximum, bends, 2 * PATCH_CELLS, shared_edges=True)
        )
        levels.append(_Level(stride, _by_patch(np.minimum, low, 2), _by_patch(np.maximum, high, 2), error))
    return levels


def _by_patch(bound: np.ufunc, grid: Floats, side: int, *, shared_edges: bool = False) -> Floats:
    """Reduce each square of a grid to one number."""
    for _ in range(2):
        if shared_edges:
            grid = bound(grid[:-1], grid[1:])
        grid = bound.reduceat(grid, np.arange(0, len(grid), side)).T
    return grid


def _bytes(*channels: Floats) -> Pixels:
    return np.asarray(np.dstack(channels).clip(0, 1) * 255 + 0.5, np.uint8)
