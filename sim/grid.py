"""Who is near whom: two grids, filled afresh from the state on every beat."""

from typing import NamedTuple

import numpy as np

from .fixed import Ints
from .island import Island, width_of
from .jit import rule
from .state import AIR_LEFT, HEALTH, NONE, State, X, Z

BEAT_TICKS = 3  # the grid is filled, units decide and blasts go off only this often
BIN_BITS, BLOCK_BITS = 9, 11
BIN_SIZE = 1 << BIN_BITS  # 2 m
BLOCK_SIZE = 1 << BLOCK_BITS  # 8 m
BLOCK_MARGIN = 8  # empty blocks all round, so that a search needs no bounds checks
RIVALS = 4
UNIT = 2  # the column of Grid.sorted after X and Z


class Grid(NamedTuple):
    """Small bins find a unit's neighbours, and large blocks its enemies. Only standing units are in it."""

    bins: int  # along each side, with an empty one at either end
    bin_of: Ints  # each unit's bin, or NONE
    starts: Ints  # each bin's first row in `sorted`
    sorted: Ints  # X, Z and UNIT, bin by bin, so that neighbours on the map are neighbours in memory
    blocks: int  # along each side
    present: Ints  # for each block, a bit for each team in it
    sample: Ints  # [block, team]: one of that team's units there
    searched: Ints  # for each block, a bit for each team whose row of `rivals` has been filled in
    rivals: Ints  # [block, team]: samples from the nearest blocks with enemies in them, then NONE


def blank_grid(island: Island) -> Grid:
    units = len(island.team_of)
    bins = width_of(island) // BIN_SIZE + 3
    blocks = width_of(island) // BLOCK_SIZE + 1 + 2 * BLOCK_MARGIN
    return Grid(
        bins=bins,
        bin_of=np.zeros(units, np.int32),
        starts=np.zeros(bins * bins + 1, np.int32),
        sorted=np.zeros((units, 3), np.int32),
        blocks=blocks,
        present=np.zeros(blocks * blocks, np.int8),
        sample=np.zeros((blocks * blocks, island.players), np.int32),
        searched=np.zeros(blocks * blocks, np.int8),
        rivals=np.zeros((blocks * blocks, island.players, RIVALS), np.int32),
    )


@rule
def bin_at(grid: Grid, x: int, z: int) -> int:
    return ((z >> BIN_BITS) + 1) * grid.bins + (x >> BIN_BITS) + 1


@rule
def block_at(grid: Grid, x: int, z: int) -> int:
    return ((z >> BLOCK_BITS) + BLOCK_MARGIN) * grid.blocks + (x >> BLOCK_BITS) + BLOCK_MARGIN


@rule
def is_due(grid: Grid, row: int, tick: int, period: int) -> bool:
    """Say whether it is a unit's turn for a job that is done every `period` beats, a power of two.

    Whole strips of the map take turns, so that neighbours can share their work.
    """
    return ((int(grid.sorted[row, Z]) >> BLOCK_BITS) + tick // BEAT_TICKS) & (period - 1) == 0


@rule
def place_of(state: State, unit: int) -> tuple[int, int]:
    return int(state.position[unit, X]), int(state.position[unit, Z])


@rule
def is_standing(state: State, unit: int) -> bool:
    return int(state.status[unit, HEALTH]) > 0 and int(state.status[unit, AIR_LEFT]) == 0


@rule
def fill_grid(island: Island, state: State, grid: Grid) -> int:
    """Sort the standing units into the grid by counting, and return how many there are."""
    for index in range(len(grid.starts)):
        grid.starts[index] = 0
    for index in range(len(grid.present)):
        grid.present[index], grid.searched[index] = 0, 0
    for unit in range(len(grid.bin_of)):
        grid.bin_of[unit] = NONE
        if is_standing(state, unit):
            x, z = place_of(state, unit)
            team, block = int(island.team_of[unit]), block_at(grid, x, z)
            grid.bin_of[unit] = bin_at(grid, x, z)
            grid.starts[grid.bin_of[unit]] += 1
            grid.present[block] |= 1 << team
            grid.sample[block, team] = unit
    total = 0
    for index in range(len(grid.starts)):
        total += int(grid.starts[index])
        grid.starts[index] = total
    for unit in range(len(grid.bin_of)):
        if grid.bin_of[unit] != NONE:
            row = int(grid.starts[grid.bin_of[unit]]) - 1
            grid.starts[grid.bin_of[unit]] = row
            grid.sorted[row, X], grid.sorted[row, Z] = place_of(state, unit)
            grid.sorted[row, UNIT] = unit
    return total
