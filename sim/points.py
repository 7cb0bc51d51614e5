"""Spawn points: taking them, scoring for them, and the reinforcements that march out of them."""

from .events import CAPTURE, SPAWN, note
from .fixed import METRE, ONE, SECOND, Ints, bearing, clamp, roll, turned
from .grid import BIN_SIZE, UNIT, Grid, bin_at
from .island import Island, can_walk, cell_at, width_of
from .jit import rule
from .movement import MARCH_SPEED
from .routes import downhill
from .state import (
    AIM,
    AIR_LEFT,
    CLAIM,
    CLAIMANT,
    FILE,
    FULL_HEALTH,
    HEADING,
    HEALTH,
    LIFE,
    NONE,
    ORDER,
    OWNER,
    RALLY,
    RANK,
    RECRUITED,
    SCORE,
    SURRENDERED,
    WAIT,
    State,
    X,
    Z,
)
from .steering import SPACING, TOWER_RADIUS

CAPTURE_RADIUS = 20 * METRE
CAPTURE_TICKS = 5 * SECOND
CONTEST_TICKS = 5  # between counts of who stands at a point
WAVE_TICKS = 12 * SECOND  # from one of a team's waves to its next
RANK_TICKS = -(-SPACING // MARCH_SPEED)  # ranks appear as fast as they can march clear
RANKS_A_WAVE = 18
RALLY_RANKS = 24  # the depth of the block that reinforcements form at their rally
LIVES = 128  # before a row's ids come round again


@rule
def is_finale(island: Island, tick: int) -> bool:
    """In the last quarter of a match points score double, and airstrikes come twice as often."""
    return 4 * tick > 3 * island.length_ticks


@rule
def wave_width(island: Island) -> int:
    """Return the files in a wave. Losses grow as a front's length does, with the root of an army's size."""
    width = 1
    while 5 * width * width < island.first_unit[1]:
        width += 1
    return width


@rule
def contest(island: Island, state: State, grid: Grid, log: Ints, point: int, tick: int) -> None:
    """Let a team that outnumbers all the others at a point claim it. A home falls only once it is given up."""
    owner = int(state.points[point, OWNER])
    if tick % SECOND == 0 and owner != NONE:
        state.teams[owner, SCORE] += 2 if is_finale(island, tick) else 1
    if tick % CONTEST_TICKS or owner == point:
        return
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


@rule
def reinforce(island: Island, state: State, distances: Ints, log: Ints, team: int, tick: int) -> None:
    """Bring a team's dead back in waves, a rank at a time, each wave from one of its points."""
    clock = tick + team * WAVE_TICKS // island.players
    if clock % RANK_TICKS or clock % WAVE_TICKS >= RANKS_A_WAVE * RANK_TICKS:
        return
    point = _gate(state, team, roll(island.seed + team, clock // WAVE_TICKS))
    if point == NONE:
        return
    order, width = int(state.points[point, RALLY]), wave_width(island)
    unit, end = int(island.first_unit[team]), int(island.first_unit[team + 1])
    if _waiting(state, unit, end, width) < width:
        return
    x, z = int(island.sites[point, X]), int(island.sites[point, Z])
    way_x, way_z = downhill(island, distances, order, cell_at(island, x, z))
    heading, recruited = bearing(way_x, way_z), int(state.orders[order, RECRUITED])
    state.orders[order, RECRUITED] = (recruited + 1) % RALLY_RANKS
    for file in range(-(width // 2), width - width // 2):
        off_x, off_z = turned(file * SPACING, TOWER_RADIUS, heading)
        if can_walk(island, x + off_x, z + off_z):
            while not _is_waiting(state, unit):
                unit += 1
            _revive(state, unit, x + off_x, z + off_z, heading)
            state.duty[unit, ORDER], state.duty[unit, FILE] = order, clamp(file, -127, 127)
            state.duty[unit, RANK] = RALLY_RANKS // 2 - recruited
            note(log, SPAWN, team, x + off_x, z + off_z, NONE)


@rule
def _gate(state: State, team: int, luck: int) -> int:
    """Choose one of a team's points that has a rally and is not being taken."""
    best, best_draw = NONE, -1
    for point in range(len(state.points)):
        usable = state.points[point, RALLY] != NONE and state.points[point, CLAIM] == 0
        draw = roll(luck, point) % ONE
        if state.points[point, OWNER] == team and usable and draw > best_draw:
            best, best_draw = point, draw
    return best


@rule
def _is_waiting(state: State, unit: int) -> bool:
    status = state.status
    return int(status[unit, HEALTH]) + int(status[unit, AIR_LEFT]) + int(status[unit, WAIT]) == 0


@rule
def _waiting(state: State, start: int, end: int, enough: int) -> int:
    count = 0
    for unit in range(start, end):
        count += _is_waiting(state, unit)
        if count == enough:
            break
    return count


@rule
def _revive(state: State, unit: int, x: int, z: int, heading: int) -> None:
    state.position[unit, X], state.position[unit, Z] = x, z
    state.velocity[unit, X], state.velocity[unit, Z] = turned(0, MARCH_SPEED, heading)
    state.heading[unit, HEADING], state.heading[unit, AIM] = heading, heading
    state.stride[unit], state.target[unit] = 0, NONE
    state.status[unit, HEALTH] = FULL_HEALTH
    state.status[unit, LIFE] = (int(state.status[unit, LIFE]) + 1) % LIVES
