"""Which corners of the terrain a player has earned, and has yet to be sent."""

import numpy as np

from replaykit.core.columns import Ints
from replaykit.scene.stage import Terrain
from replaykit.sightings import scales
from replaykit.sightings.header import CELL, StreamHeader
from replaykit.sightings.packets import Columns


class GroundQueue:
    """Its work follows the cells that are new in a tick, and not the size of the grid."""

    def __init__(self, header: StreamHeader, terrain: Terrain) -> None:
        self._header, self._terrain = header, terrain
        self._reached = np.zeros(header.shape, np.bool_).ravel()
        self._queued = np.zeros(terrain.heights.size, np.bool_)
        self._waiting: Ints = np.zeros(0, np.int32)

    def reach(self, cells: Ints) -> None:
        """Queue the corners under cells of the view's grid, which are numbered row by row."""
        if not len(cells := cells[~self._reached[cells]]):
            return
        self._reached[cells] = True
        corners = self._corners_under(cells)
        corners = corners[~self._queued[corners]]
        self._queued[corners] = True
        self._waiting = np.union1d(self._waiting, corners)

    def packets(self, most: int) -> Columns | None:
        """Take up to `most` corners from the queue."""
        corners, self._waiting = self._waiting[:most], self._waiting[most:]
        if not len(corners):
            return None
        heights, colors = self._terrain.heights.ravel(), self._terrain.colors
        codes = 0 * corners if colors is None else scales.code_color(colors.reshape(-1, 3)[corners])
        return {"corner": corners, "height": self._header.code_height(heights[corners]), "color": codes}

    def _corners_under(self, cells: Ints) -> Ints:
        header, terrain = self._header, self._terrain
        x_and_z = np.array(np.divmod(cells, header.shape[1])[::-1])
        sides = np.array(terrain.heights.shape[::-1])[:, None]
        low, high = (header.metres((x_and_z + edge) * CELL) / terrain.cell_size + (sides - 1) / 2 for edge in (0, 1))
        first, last = (
            np.clip(each, 0, sides - 1).astype(np.int32) for each in (np.floor(low + 1e-6), np.ceil(high - 1e-6))
        )
        columns, rows = (_ranges(first[axis], last[axis]) for axis in range(2))
        return np.asarray(rows[:, :, None] * terrain.heights.shape[1] + columns[:, None, :]).ravel()


def _ranges(first: Ints, last: Ints) -> Ints:
    """Return a row from each `first` to its `last`. Shorter rows repeat their last number."""
    steps = np.arange((last - first).max() + 1, dtype=np.int32)
    return np.asarray(np.minimum(first[:, None] + steps, last[:, None]))
