"""Fog of war, as it is drawn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Bools

_EXPLORED, _VISIBLE = 128, 255
_BLURRED_FROM_CELLS = 128


@dataclass(frozen=True)
class Fog:
    """How clear each cell is: 0 unexplored, 128 explored, and 255 in sight. The grid has a dark rim."""

    cell_size: float
    levels: NDArray[np.uint8]

    @classmethod
    def of(cls, cell_size: float, visible: Bools, explored: Bools) -> "Fog":
        levels = np.pad(explored * np.uint16(_EXPLORED) + visible * np.uint16(_VISIBLE - _EXPLORED), 3)
        for _ in range(2 if min(visible.shape) >= _BLURRED_FROM_CELLS else 0):
            levels = levels[:-2] + levels[1:-1] + levels[2:]
            levels = (levels[:, :-2] + levels[:, 1:-1] + levels[:, 2:]) // 9
        return cls(cell_size, levels.astype(np.uint8))

    def toward(self, following: "Fog", fraction: float) -> "Fog":
        share = np.uint16(256 * fraction)
        levels = (self.levels * (256 - share) + following.levels * share) >> 8
        return Fog(self.cell_size, levels.astype(np.uint8))
