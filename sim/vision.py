"""What a player sees: the ground round their soldiers and spawn points, and where their soldiers are marching."""

from math import isqrt

import numpy as np

from .fixed import METRE, SECOND, Ints, length, share, turned
from .grid import is_standing, place_of
from .island import Island, can_walk, cell_at, width_of
from .jit import kernel, rule
from .movement import MARCH_SPEED
from .state import AIR_LEFT, FACING, FILE, HEALTH, LIFE, NONE, ORDER, OWNER, RANK, REACH, State, X, Z
from .steering import SPACING, march

SOLDIER_SIGHT = 54 * METRE  # a little past where a soldier would pick a target
POINT_SIGHT = 75 * METRE
CELLS_A_CELL = 3  # of the view's grid, along one of the terrain's
EYE_CELLS = 2  # soldiers within a square of so many share one circle of sight
LEGS, LEG_TICKS, STRIDE_TICKS = 2, 2 * SECOND, 5  # of a path, and of each step in working it out


class Eyes:
    """Room for working out one view at a time."""

    def __init__(self, island: Island) -> None:
        self._island, self._side = island, island.cells * CELLS_A_CELL
        self.cell_size = island.cell_size / CELLS_A_CELL / METRE
        radii = (sight * CELLS_A_CELL // island.cell_size for sight in (SOLDIER_SIGHT, POINT_SIGHT))
        self._spans = [np.array([isqrt(r * r + r - row * row) for row in range(-r, r + 1)], np.int64) for r in radii]

    def visible(self, state: State, player: int) -> np.typing.NDArray[np.bool_]:
        side = self._side
        taken, edges = np.zeros((side // EYE_CELLS + 1,) * 2, np.int8), np.zeros((side, side + 1), np.int16)
        _look_around(self._island, state, player, self._spans[0], self._spans[1], taken, edges)
        return edges[:, :-1] > 0

    def paths(self, state: State, distances: Ints, player: int, tick: int) -> np.typing.NDArray[np.float64]:
        """Return rows of id, time, x and z for the soldiers that are marching freely."""
        island = self._island
        rows = np.empty((LEGS * int(island.first_unit[player + 1] - island.first_unit[player]), 4), np.int64)
        rows = rows[: _plan_marches(island, state, distances, player, tick, rows)]
        middle = width_of(island) / 2
        return np.asarray(np.subtract(rows, [0, 0, middle, middle]) / [1, SECOND, METRE, METRE])


@kernel
def _look_around(island: Island, state: State, team: int, near: Ints, far: Ints, taken: Ints, edges: Ints) -> None:
    """Leave in `edges` how many circles of sight cover each cell. `near` and `far` hold their rows' half widths."""
    for unit in range(int(island.first_unit[team]), int(island.first_unit[team + 1])):
        if state.status[unit, HEALTH] > 0 or state.status[unit, AIR_LEFT] > 0:
            x, z = place_of(state, unit)
            x, z = x * CELLS_A_CELL // island.cell_size // EYE_CELLS, z * CELLS_A_CELL // island.cell_size // EYE_CELLS
            if not taken[z, x]:
                taken[z, x] = 1
                _stamp(edges, x * EYE_CELLS, z * EYE_CELLS, near)
    for point in range(len(state.points)):
        if state.points[point, OWNER] == team:
            x, z = int(island.sites[point, X]), int(island.sites[point, Z])
            _stamp(edges, x * CELLS_A_CELL // island.cell_size, z * CELLS_A_CELL // island.cell_size, far)
    for row in range(len(edges)):
        for column in range(1, len(edges)):
            edges[row, column] += edges[row, column - 1]


@rule
def _stamp(edges: Ints, x: int, z: int, spans: Ints) -> None:
    side, radius = len(edges), len(spans) // 2
    for row in range(max(z - radius, 0), min(z + radius + 1, side)):
        half = int(spans[row - z + radius])
        edges[row, max(x - half, 0)] += 1
        edges[row, min(x + half + 1, side)] -= 1


@kernel
def _plan_marches(island: Island, state: State, distances: Ints, team: int, tick: int, rows: Ints) -> int:
    count = 0
    for unit in range(int(island.first_unit[team]), int(island.first_unit[team + 1])):
        speed = length(int(state.velocity[unit, X]), int(state.velocity[unit, Z]))
        if not is_standing(state, unit) or state.target[unit] != NONE or 8 * speed < 7 * MARCH_SPEED:
            continue
        order = int(state.duty[unit, ORDER])
        right, ahead = int(state.duty[unit, FILE]) * SPACING, int(state.duty[unit, RANK]) * SPACING
        off_x, off_z = turned(right, ahead, int(state.orders[order, FACING]))
        x, z = place_of(state, unit)
        for ticks in range(STRIDE_TICKS, LEGS * LEG_TICKS + 1, STRIDE_TICKS):
            cell = cell_at(island, x, z)
            if not can_walk(island, x, z) or distances[order, cell] <= state.orders[order, REACH]:
                break
            way_x, way_z = march(island, distances, order, cell, cell_at(island, x - off_x, z - off_z))
            x, z = x + share(way_x, speed * STRIDE_TICKS), z + share(way_z, speed * STRIDE_TICKS)
            if ticks % LEG_TICKS == 0:
                rows[count, 0], rows[count, 1] = int(state.status[unit, LIFE]) * len(state.status) + unit, tick + ticks
                rows[count, 2], rows[count, 3] = x, z
                count += 1
    return count
