"""Spawn points: taking them, besieging them, and scoring for them."""

from .events import CAPTURE, note
from .fixed import METRE, SECOND, Ints
from .grid import BEAT_TICKS, BIN_SIZE, UNIT, Grid, bin_at, block_at
from .island import Island, width_of
from .jit import rule
from .state import (
    BESIEGED,
    CLAIM,
    CLAIMANT,
    NONE,
    OWNER,
    RALLY,
    SCORE,
    SURRENDERED,
    State,
    X,
    Z,
)

CAPTURE_RADIUS = 22 * METRE
CAPTURE_TICKS = 4 * SECOND
CONTEST_TICKS = 2 * BEAT_TICKS  # between counts of who stands at a point
SIEGE_BLOCKS = 6  # of the grid, each way from a point


@rule
def is_finale(island: Island, tick: int) -> bool:
    """In the last quarter of a match points score double, and airstrikes come twice as often."""
    return 4 * tick > 3 * island.length_ticks


@rule
def award_scores(island: Island, state: State, tick: int) -> None:
    for point in range(len(state.points)):
        if state.points[point, OWNER] != NONE:
            state.teams[state.points[point, OWNER], SCORE] += 2 if is_finale(island, tick) else 1


@rule
def contest(island: Island, state: State, grid: Grid, log: Ints, point: int, tick: int) -> None:
    """Let a team that outnumbers all others at a point claim it. A home is safe until it is given up."""
    owner = int(state.points[point, OWNER])
    if tick % CONTEST_TICKS or owner == point:
        return
    state.points[point, BESIEGED] = owner != NONE and _enemies_near(island, grid, point, owner)
    holder, claim = _majority(island, grid, point), int(state.points[point, CLAIM])
    if holder != NONE and holder != owner and (claim == 0 or holder == state.points[point, CLAIMANT]):
        state.points[point, CLAIMANT] = holder
        claim += CONTEST_TICKS
    else:
        claim = max(claim - CONTEST_TICKS, 0)
    if claim >= CAPTURE_TICKS and holder != NONE and not state.teams[holder, SURRENDERED]:
        state.points[point, OWNER], state.points[point, RALLY], claim = holder, NONE, 0
        note(log, CAPTURE, holder, int(island.sites[point, X]), int(island.sites[point, Z]), NONE)
    state.points[point, CLAIM] = min(claim, CAPTURE_TICKS)


@rule
def _enemies_near(island: Island, grid: Grid, point: int, owner: int) -> bool:
    home, teams = block_at(grid, int(island.sites[point, X]), int(island.sites[point, Z])), 0
    for row in range(-SIEGE_BLOCKS, SIEGE_BLOCKS + 1):
        for column in range(-SIEGE_BLOCKS, SIEGE_BLOCKS + 1):
            teams |= int(grid.present[home + row * grid.blocks + column])
    return teams & ~(1 << owner) != 0


@rule
def _majority(island: Island, grid: Grid, point: int) -> int:
    """Return the team with more than half of the units at a point, or NONE."""
    x, z = int(island.sites[point, X]), int(island.sites[point, Z])
    last = width_of(island) - 1
    west, east = max(x - CAPTURE_RADIUS, 0), min(x + CAPTURE_RADIUS, last)
    tally, total = 0, 0  # fifteen bits of the tally for each team
    for strip in range(max(z - CAPTURE_RADIUS, 0), min(z + CAPTURE_RADIUS, last) + 1, BIN_SIZE):
        first, final = bin_at(grid, west, strip), bin_at(grid, east, strip)
        for row in range(int(grid.starts[first]), int(grid.starts[final + 1])):
            off_x, off_z = int(grid.sorted[row, X]) - x, int(grid.sorted[row, Z]) - z
            if off_x * off_x + off_z * off_z <= CAPTURE_RADIUS * CAPTURE_RADIUS and total < 0x7FFF:
                tally += 1 << 15 * int(island.team_of[grid.sorted[row, UNIT]])
                total += 1
    for team in range(island.players):
        if 2 * (tally >> 15 * team & 0x7FFF) > total:
            return team
    return NONE
