"""Routes round sea and cliffs: one table of distances serves every unit that shares an order."""

import numpy as np

from .fixed import Ints, split
from .flood import FLAT_COST, UNREACHED, distances_to
from .island import Island, cell_at, middle_of
from .jit import rule
from .state import NONE, X, Z

SPARE_TABLES = 32  # bots send armies to the same few goals again and again
WALL_AVERSION = FLAT_COST // 4


class Routes:
    """The distances to each order's goal, which follow from the orders and so are no part of the state."""

    def __init__(self, island: Island, orders: int) -> None:
        self._island = island
        self._goals = [NONE] * orders
        self._recent: dict[int, Ints] = {}
        self.distances: Ints = np.zeros((orders, len(island.costs)), np.int32)

    def update(self, orders: Ints) -> None:
        """Bring `distances` into line with the orders."""
        for order, (x, z) in enumerate(orders[:, [X, Z]].tolist()):
            goal = z // self._island.cell_size * self._island.cells + x // self._island.cell_size
            if goal != self._goals[order]:
                self._goals[order] = goal
                self.distances[order] = self.to_cell(goal)

    def to_cell(self, goal: int) -> Ints:
        table = self._recent.pop(goal, None)
        if table is None:
            table = distances_to(self._island.costs, self._island.cells, goal)
        self._recent[goal] = table
        if len(self._recent) > SPARE_TABLES:
            del self._recent[next(iter(self._recent))]
        return table

    def trace(self, start: tuple[int, int], goal: tuple[int, int]) -> list[tuple[int, int]]:
        """Return the middles of the cells on the way from one place to another."""
        island = self._island
        table, cell = self.to_cell(cell_at(island, *goal)), cell_at(island, *start)
        cells = [cell]
        while 0 < table[cell] < UNREACHED:
            sideways = min(-1, 1, key=lambda step: int(table[cell + step]))
            lengthways = min(-island.cells, island.cells, key=lambda step: int(table[cell + step]))
            steps = [sideways, lengthways]
            if max(table[cell + sideways], table[cell + lengthways]) < table[cell]:
                steps.append(sideways + lengthways)
            cell += min(steps, key=lambda step: int(table[cell + step]))
            cells.append(cell)
        return [middle_of(island, cell) for cell in cells]


@rule
def downhill(island: Island, distances: Ints, order: int, cell: int) -> tuple[int, int]:
    """Return the direction of an order's route at a cell, or 0, 0 where it has none."""
    here = int(distances[order, cell])
    if here == UNREACHED:
        return 0, 0
    x = _fall(int(distances[order, cell - 1]), here, int(distances[order, cell + 1]))
    z = _fall(int(distances[order, cell - island.cells]), here, int(distances[order, cell + island.cells]))
    way_x, way_z, _ = split(x, z)
    return way_x, way_z


@rule
def _fall(before: int, here: int, after: int) -> int:
    if before == UNREACHED:
        before = here + WALL_AVERSION
    if after == UNREACHED:
        after = here + WALL_AVERSION
    if before < here and after < here:  # two ways round are about as good, and an average would be neither
        return 2 * (here - after) if after < before else 2 * (before - here)
    return before - after
