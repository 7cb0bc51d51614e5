"""Grenades and bombs going off, and the flight of the units that they throw."""

from .combat import die
from .events import EXPLOSION, note_path
from .fixed import METRE, ONE, SECOND, Ints, clamp, length, roll, turned
from .grid import BEAT_TICKS, BIN_SIZE, UNIT, Grid, bin_at, is_standing, place_of
from .island import Island, width_of
from .jit import rule
from .movement import travel
from .state import (
    AIR_LEFT,
    AIR_TOTAL,
    FULL_HEALTH,
    FUSE,
    HEALTH,
    NONE,
    STRIKE_CALLED,
    STRIKE_HEADING,
    THROWER,
    State,
    X,
    Z,
)

GRENADE_RADIUS = 27 * METRE // 5
BOMB_RADIUS = 2 * GRENADE_RADIUS
THROW_SPEED = 7 * METRE // SECOND
SHORTEST_FLIGHT = 6  # ticks

AIRCRAFT = 3
AIRCRAFT_SPEED = 7 * METRE // 2
WINGSPAN = 8 * METRE  # between the tracks of neighbouring aircraft
WINGMAN_LAG_TICKS = 2
APPROACH_TICKS = 5 * SECOND  # from the call until the leader is over the target
BOMBS = 8
BOMB_LAG_TICKS = 4  # by which a bomb lands behind its aircraft


@rule
def aircraft_offset(aircraft: int, age: int) -> tuple[int, int]:
    """Return how far right of the target and past it an aircraft is, `age` ticks after the call."""
    wing = aircraft - AIRCRAFT // 2
    return wing * WINGSPAN, (age - APPROACH_TICKS - abs(wing) * WINGMAN_LAG_TICKS) * AIRCRAFT_SPEED


@rule
def drop_bombs(island: Island, state: State, grid: Grid, log: Ints, team: int, tick: int) -> None:
    """The aircraft take turns, one bomb a beat, so that the line goes up as a ripple."""
    age = tick - int(state.teams[team, STRIKE_CALLED]) - BOMB_LAG_TICKS
    bomb = (age - APPROACH_TICKS) // BEAT_TICKS + BOMBS // 2
    if 0 <= bomb < BOMBS:
        right, ahead = aircraft_offset(bomb % AIRCRAFT, age)
        off_x, off_z = turned(right, ahead, int(state.teams[team, STRIKE_HEADING]))
        place = int(state.teams[team, X]) + off_x, int(state.teams[team, Z]) + off_z
        _explode(island, state, grid, log, team, place, BOMB_RADIUS)


@rule
def burst_grenades(island: Island, state: State, grid: Grid, log: Ints) -> None:
    for row in range(len(state.grenades)):
        if state.grenades[row, FUSE] > 0:
            state.grenades[row, FUSE] -= 1
            if state.grenades[row, FUSE] == 0:
                place = int(state.grenades[row, X]), int(state.grenades[row, Z])
                _explode(island, state, grid, log, int(state.grenades[row, THROWER]), place, GRENADE_RADIUS)


@rule
def _explode(
    island: Island, state: State, grid: Grid, log: Ints, team: int, place: tuple[int, int], radius: int
) -> None:
    """Throw everyone within the radius. Only the other teams are hurt."""
    x, z = place
    note_path(log, EXPLOSION, team, (x, z, x, z), radius, NONE)
    last = width_of(island) - 1
    west, east = clamp(x - radius, 0, last), clamp(x + radius, 0, last)
    for strip in range(clamp(z - radius, 0, last) // BIN_SIZE, clamp(z + radius, 0, last) // BIN_SIZE + 1):
        first, final = bin_at(grid, west, strip * BIN_SIZE), bin_at(grid, east, strip * BIN_SIZE)
        for row in range(int(grid.starts[first]), int(grid.starts[final + 1])):
            unit = int(grid.sorted[row, UNIT])
            unit_x, unit_z = place_of(state, unit)
            gap = length(unit_x - x, unit_z - z)
            if gap < radius and is_standing(state, unit):
                force = ONE - gap * ONE // radius
                if island.team_of[unit] != team:
                    harm = force * (FULL_HEALTH + 3) // ONE
                    state.status[unit, HEALTH] = max(int(state.status[unit, HEALTH]) - harm, 0)
                _launch(state, unit, unit_x - x, unit_z - z, force * radius // GRENADE_RADIUS)


@rule
def _launch(state: State, unit: int, off_x: int, off_z: int, force: int) -> None:
    luck, gap = roll(off_x, unit), max(length(off_x, off_z), 1)
    speed = THROW_SPEED // 2 + luck % (THROW_SPEED // 2) + force * THROW_SPEED // (4 * ONE)
    ticks = SHORTEST_FLIGHT + force * (7 + (luck >> 16) % 5) // ONE
    state.velocity[unit, X], state.velocity[unit, Z] = off_x * speed // gap, off_z * speed // gap
    state.status[unit, AIR_LEFT], state.status[unit, AIR_TOTAL] = ticks, ticks
    state.target[unit] = NONE


@rule
def fly(island: Island, state: State, log: Ints, unit: int) -> None:
    """Carry a thrown unit on. One that the blast killed dies where it lands."""
    travel(island, state, unit)
    state.status[unit, AIR_LEFT] -= 1
    if state.status[unit, AIR_LEFT] == 0:
        state.velocity[unit, X], state.velocity[unit, Z] = 0, 0
        if state.status[unit, HEALTH] == 0:
            die(island, state, log, unit, NONE)
