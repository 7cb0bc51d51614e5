"""All that a setup fixes for the whole match: the land, the cost of crossing it, and the spawn points.

The rules measure x and z from the grid's corner, so that dividing a place by a cell's size gives its cell.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from .fixed import METRE, Ints, clamp, lengths
from .flood import FLAT_COST, UNREACHED, distances_to
from .jit import rule
from .maps import EDGE, MAPS, Plan, draw_plan
from .options import Options
from .relief import level, raise_land

SQUARE_METRES_A_UNIT = 66
SMALLEST_METRES = 340
MOST_CELLS = 256
SHALLOWEST_LAND = METRE // 4
STEEPEST_PERCENT = 75
PAD_RADIUS = 8 * METRE


class Island(NamedTuple):
    """Tables with an entry for each cell are flat: cell = row * cells + column."""

    seed: int
    players: int
    length_ticks: int
    cells: int  # along each side
    cell_size: int
    cell_scale: int  # 2**32 / cell_size, rounded up: multiplying by it divides exactly, and much faster
    heights: Ints  # [z, x], at the corners of the cells
    ground: Ints  # the height of each cell's middle
    costs: Ints  # of crossing each cell; 0 where no one can walk, which includes the grid's whole rim
    zones: Ints  # the spawn point nearest to each cell
    sites: Ints  # x, z of each spawn point; point n is the home of player n
    team_of: Ints  # each unit's team
    first_unit: Ints  # of each team, and then the number of units


@rule
def cell_at(island: Island, x: int, z: int) -> int:
    """Return the cell under a place. A place beyond the grid gets one on the rim."""
    last = island.cells - 1
    column, row = (x * island.cell_scale) >> 32, (z * island.cell_scale) >> 32
    return clamp(row, 0, last) * island.cells + clamp(column, 0, last)


@rule
def can_walk(island: Island, x: int, z: int) -> bool:
    return int(island.costs[cell_at(island, x, z)]) > 0


def cells_at(island: Island, x: Ints, z: Ints) -> Ints:
    """Return `cell_at` for arrays."""
    column, row = (np.clip(along // island.cell_size, 0, island.cells - 1) for along in (x, z))
    cells: Ints = row * island.cells + column
    return cells


def middle_of(island: Island, cell: int) -> tuple[int, int]:
    row, column = divmod(cell, island.cells)
    return (2 * column + 1) * island.cell_size // 2, (2 * row + 1) * island.cell_size // 2


@rule
def width_of(island: Island) -> int:
    return island.cells * island.cell_size


def nearest_footing(island: Island, x: int, z: int) -> tuple[int, int]:
    """Return the place itself if a unit can walk there, or else the nearest where one can."""
    if can_walk(island, x, z):
        return x, z
    land = np.flatnonzero(island.costs)
    rows, columns = np.divmod(land, island.cells)
    away = (columns - x // island.cell_size) ** 2 + (rows - z // island.cell_size) ** 2
    return middle_of(island, int(land[away.argmin()]))


def build_island(options: Options) -> tuple[Island, Plan]:
    kind = MAPS[options.map]
    plan = draw_plan(kind, options.players, options.seed)
    cells, cell_size = _grid_for(options.units)
    heights = raise_land(kind, plan, cells, cell_size, options.seed)
    corners = ((np.array(plan.points, np.int64) + EDGE) * cells + EDGE) // (2 * EDGE)
    for column, row in corners.tolist():
        level(heights, column, row, max(2, PAD_RADIUS // cell_size))
    quads = np.stack([heights[:-1, :-1], heights[:-1, 1:], heights[1:, :-1], heights[1:, 1:]])
    costs = _crossing_costs(quads, cell_size)
    costs[distances_to(costs, cells, int(corners[-1, 1] * cells + corners[-1, 0])) == UNREACHED] = 0
    axis = np.arange(cells, dtype=np.int64)
    away = [(axis[None, :] - column) ** 2 + (axis[:, None] - row) ** 2 for column, row in corners]
    first_unit = np.arange(options.players + 1, dtype=np.int64) * options.units // options.players
    island = Island(
        seed=options.seed,
        players=options.players,
        length_ticks=options.length_ticks,
        cells=cells,
        cell_size=cell_size,
        cell_scale=-(-(2**32) // cell_size),
        heights=heights,
        ground=(quads.sum(axis=0) // 4).astype(np.int16).ravel(),
        costs=costs,
        zones=np.argmin(away, axis=0).astype(np.int8).ravel(),
        sites=corners * cell_size,
        team_of=np.repeat(np.arange(options.players, dtype=np.int8), np.diff(first_unit)),
        first_unit=first_unit,
    )
    return island, plan


def _grid_for(units: int) -> tuple[int, int]:
    """Return the cells along a side and their size. Cells grow once there are enough of them to draw."""
    metres = max(isqrt(units * SQUARE_METRES_A_UNIT), SMALLEST_METRES)
    cells = min(-(-metres // 9) * 2, isqrt(metres * 29) // 2 * 2, MOST_CELLS)
    return cells, -(-2 * metres // cells) * METRE // 2


def _crossing_costs(quads: Ints, cell_size: int) -> Ints:
    """Slopes cost more, and so does land beside a cliff or the sea, so that columns keep clear of them."""
    north_west, north_east, south_west, south_east = quads
    rise = np.maximum(
        lengths(north_east - north_west, south_west - north_west),
        lengths(south_east - south_west, south_east - north_east),
    )
    percent = rise * 100 // cell_size
    open_ground = (quads.min(axis=0) >= SHALLOWEST_LAND) & (percent <= STEEPEST_PERCENT)
    costs = FLAT_COST + FLAT_COST * percent * percent // STEEPEST_PERCENT**2
    clear = open_ground
    for _ in range(3):
        wide = clear & np.roll(clear, 1, 0) & np.roll(clear, -1, 0)
        clear = wide & np.roll(wide, 1, 1) & np.roll(wide, -1, 1)
        costs += ~clear * (FLAT_COST // 4)
    return np.where(open_ground, costs, 0).astype(np.int8).ravel()
