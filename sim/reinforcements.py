"""The dead come back in waves, which march out of their team's spawn points."""

from .events import SPAWN, note
from .fixed import ONE, SECOND, Ints, bearing, clamp, roll, turned
from .island import Island, can_walk, cell_at
from .jit import rule
from .movement import MARCH_SPEED
from .routes import downhill
from .state import (
    AIM,
    AIR_LEFT,
    BESIEGED,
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
    WAIT,
    State,
    X,
    Z,
)
from .steering import SPACING, TOWER_RADIUS

WAVE_TICKS = 10 * SECOND  # from one of a team's waves to its next
RANK_TICKS = -(-SPACING // MARCH_SPEED)  # ranks appear as fast as they can march clear
RALLY_RANKS = 24  # the depth of the block that reinforcements form at their rally
LIVES = 128  # before a row's ids come round again


@rule
def wave_width(island: Island) -> int:
    """Return the files in a wave. Losses grow as a front's length does, with the root of an army's size."""
    width = 1
    while 5 * width * width < island.first_unit[1]:
        width += 1
    return width


@rule
def reinforce(island: Island, state: State, distances: Ints, log: Ints, team: int, tick: int) -> None:
    """Bring a team's dead back in waves, a rank at a time, each wave from one of its points."""
    clock = tick + team * WAVE_TICKS // island.players
    unit, end = int(island.first_unit[team]), int(island.first_unit[team + 1])
    if clock % WAVE_TICKS == 0:
        _call_up(state, unit, end)
    if clock % RANK_TICKS:
        return
    point = _gate(state, team, roll(island.seed + team, clock // WAVE_TICKS))
    if point == NONE:
        return
    order, width = int(state.points[point, RALLY]), wave_width(island)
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
def _call_up(state: State, start: int, end: int) -> None:
    """Only those dead by the start of a wave join it, so that it is one block with no stragglers."""
    for unit in range(start, end):
        if state.status[unit, HEALTH] == 0:
            state.status[unit, WAIT] = 0


@rule
def _gate(state: State, team: int, luck: int) -> int:
    """Choose one of a team's points that has a rally. Only a home reinforces with enemies close by."""
    best, best_draw = NONE, -1
    for point in range(len(state.points)):
        usable = state.points[point, RALLY] != NONE and (point == team or not state.points[point, BESIEGED])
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
