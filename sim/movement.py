"""How a unit on its feet moves: along its route, into its place, or into the firing line.

Fronts come from three habits. A unit closes to STANDOFF from its nearest enemy and no further. It queues
behind a friend instead of shoving. And if the queue is deep, it walks sideways until it finds room.
"""

from math import isqrt

import numpy as np

from .combat import LASER_RANGE
from .fixed import METRE, ONE, SECOND, TURN, Ints, bearing, clamp, length, share, turned, wrap
from .grid import UNIT, Grid, bin_at, place_of
from .island import Island, can_walk, cell_at
from .jit import rule
from .routes import downhill
from .state import FACING, FILE, GIVEN, NONE, ORDER, RANK, REACH, State, X, Z

SPACING = 7 * METRE // 4  # between the places of a formation
ELBOW_ROOM = 13 * METRE // 8  # less than SPACING, so that a formation at rest feels no push
MARCH_SPEED = 48 * METRE // (10 * SECOND)
FIGHT_SPEED = 3 * MARCH_SPEED // 4
BACKING_SPEED = MARCH_SPEED // 2
START_SPEED = MARCH_SPEED // 5  # a standing unit ignores any weaker urge, which is what keeps crowds still
STOP_SPEED = MARCH_SPEED // 10
AGILITY = ONE // 3  # the part of the way to the wished velocity that is made up in a tick
TURN_SPEED = TURN // 12
STANDOFF = 22 * METRE
TOO_CLOSE = 17 * METRE
LINE_DEPTH = 5 * METRE
RETREAT_TICKS = 15 * SECOND  # for which a new order can draw a unit out of a fight
STRIDE_LENGTH = 5 * METRE // 2
TOWER_RADIUS = 11 * METRE // 2

# The push from a neighbour, for each step of its distance squared, as a fraction of the offset to it.
_STEP = 2048
_GAPS = [isqrt(square + _STEP // 2) for square in range(0, ELBOW_ROOM**2, _STEP)]
_PUSHES = np.array([max(ELBOW_ROOM - gap, 0) * ONE * 2 // (5 * gap) for gap in _GAPS] + [0], np.int64)


@rule
def walk(island: Island, state: State, grid: Grid, distances: Ints, row: int, tick: int) -> None:
    unit = int(grid.sorted[row, UNIT])
    x, z = place_of(state, unit)
    cell = cell_at(island, x, z)
    way_x, way_z, speed, urgency = _follow_order(island, state, distances, unit, cell)
    target, order = int(state.target[unit]), int(state.duty[unit, ORDER])
    facing = int(state.orders[order, FACING]) if speed == 0 else int(state.heading[unit])
    aiming, sidestep = False, 0
    if target != NONE:
        enemy_x, enemy_z = place_of(state, target)
        to_x, to_z = enemy_x - x, enemy_z - z
        fresh = tick - int(state.orders[order, GIVEN]) < RETREAT_TICKS
        if not (fresh and urgency > 0 and way_x * to_x + way_z * to_z < 0):
            gap = max(length(to_x, to_z), 1)
            way_x, way_z, urgency = to_x * ONE // gap, to_z * ONE // gap, 0
            speed, sidestep = _join_line(gap, int(state.duty[unit, FILE]))
            aiming, facing = gap <= LASER_RANGE, bearing(to_x, to_z)

    push_x, push_z, blocked = _jostle(grid, row, way_x, way_z)
    if speed > 0:
        speed = max(share(speed, ONE - blocked), urgency)
    sidestep = share(sidestep, blocked)
    clear_x, clear_z = _avoid_tower(island, cell, x, z)
    wish_x = share(way_x, speed) - share(way_z, sidestep) + push_x + clear_x
    wish_z = share(way_z, speed) + share(way_x, sidestep) + push_z + clear_z
    _accelerate(state, unit, wish_x, wish_z)
    move_x, move_z = travel(island, state, unit)
    pace = length(move_x, move_z)
    _turn(state, unit, facing if aiming or pace < START_SPEED else bearing(move_x, move_z))
    _step_feet(state, unit, pace)


@rule
def _follow_order(
    island: Island, state: State, distances: Ints, unit: int, cell: int
) -> tuple[int, int, int, int]:
    """Return a direction, a speed, and the speed that the unit keeps up however crowded the way is."""
    order = int(state.duty[unit, ORDER])
    reach = int(state.orders[order, REACH])
    if distances[order, cell] > reach:
        way_x, way_z = downhill(island, distances, order, cell)
        return way_x, way_z, MARCH_SPEED, MARCH_SPEED // 2
    right, ahead = int(state.duty[unit, FILE]) * SPACING, int(state.duty[unit, RANK]) * SPACING
    off_x, off_z = turned(right, ahead, int(state.orders[order, FACING]))
    goal_x, goal_z = int(state.orders[order, X]) + off_x, int(state.orders[order, Z]) + off_z
    x, z = place_of(state, unit)
    gap = length(goal_x - x, goal_z - z)
    if gap < METRE // 4 or distances[order, cell_at(island, goal_x, goal_z)] > reach:
        return 0, 0, 0, 0
    urgency = MARCH_SPEED // 2 if gap > 3 * SPACING else 0
    return (goal_x - x) * ONE // gap, (goal_z - z) * ONE // gap, min(gap // 4, MARCH_SPEED), urgency


@rule
def _join_line(gap: int, file: int) -> tuple[int, int]:
    """Return a unit's speed toward its enemy, and its speed to the right if it is blocked."""
    if gap < TOO_CLOSE:
        return -min((TOO_CLOSE - gap) // 8, BACKING_SPEED), 0
    speed = clamp((gap - STANDOFF) // 12, 0, FIGHT_SPEED if gap <= LASER_RANGE else MARCH_SPEED)
    sidestep = clamp((gap - STANDOFF - LINE_DEPTH) // 6, 0, MARCH_SPEED)
    return speed, sidestep if file >= 0 else -sidestep


@rule
def _jostle(grid: Grid, row: int, way_x: int, way_z: int) -> tuple[int, int, int]:
    """Return the push from a unit's neighbours, and how far they block its way, from 0 to ONE."""
    x, z = int(grid.sorted[row, X]), int(grid.sorted[row, Z])
    home = bin_at(grid, x, z)
    push_x, push_z, blocked = 0, 0, 0
    for strip in range(home - grid.bins, home + grid.bins + 1, grid.bins):
        for other in range(int(grid.starts[strip - 1]), int(grid.starts[strip + 2])):
            # The nudge parts two units that stand on the very same spot.
            off_x = int(grid.sorted[other, X]) - x + clamp(other - row, -1, 1) * 8
            off_z = int(grid.sorted[other, Z]) - z
            push = int(_PUSHES[min((off_x * off_x + off_z * off_z) // _STEP, len(_PUSHES) - 1)])
            push_x -= push * off_x
            push_z -= push * off_z
            blocked += push * max(off_x * way_x + off_z * way_z, 0)
    return share(push_x, 1), share(push_z, 1), min(blocked * 8 // (ONE * ONE), ONE)


@rule
def _avoid_tower(island: Island, cell: int, x: int, z: int) -> tuple[int, int]:
    point = int(island.zones[cell])
    off_x, off_z = x - int(island.sites[point, X]), z - int(island.sites[point, Z])
    if off_x * off_x + off_z * off_z >= TOWER_RADIUS * TOWER_RADIUS:
        return 0, 0
    gap = max(length(off_x, off_z), 1)
    push = (TOWER_RADIUS - gap) // 3
    return off_x * push // gap, off_z * push // gap


@rule
def _accelerate(state: State, unit: int, wish_x: int, wish_z: int) -> None:
    move_x, move_z = int(state.velocity[unit, X]), int(state.velocity[unit, Z])
    urge = length(wish_x, wish_z)
    if urge < (START_SPEED if move_x == 0 and move_z == 0 else STOP_SPEED):
        wish_x, wish_z = 0, 0
        if abs(move_x) + abs(move_z) < STOP_SPEED:
            move_x, move_z = 0, 0
    elif urge > MARCH_SPEED:
        wish_x, wish_z = wish_x * MARCH_SPEED // urge, wish_z * MARCH_SPEED // urge
    state.velocity[unit, X] = move_x + share(wish_x - move_x, AGILITY)
    state.velocity[unit, Z] = move_z + share(wish_z - move_z, AGILITY)


@rule
def travel(island: Island, state: State, unit: int) -> tuple[int, int]:
    """Move a unit by its velocity, sliding along cliffs and shores, and return how far it went."""
    x, z = place_of(state, unit)
    move_x, move_z = int(state.velocity[unit, X]), int(state.velocity[unit, Z])
    if not can_walk(island, x + move_x, z + move_z):
        if not can_walk(island, x + move_x, z):
            move_x = 0
        if not can_walk(island, x + move_x, z + move_z):
            move_z = 0
    state.position[unit, X], state.position[unit, Z] = x + move_x, z + move_z
    return move_x, move_z


@rule
def _turn(state: State, unit: int, facing: int) -> None:
    heading = int(state.heading[unit])
    error = wrap(facing - heading)
    if abs(error) > 2:
        state.heading[unit] = wrap(heading + clamp(share(error, AGILITY), -TURN_SPEED, TURN_SPEED))


@rule
def _step_feet(state: State, unit: int, pace: int) -> None:
    """Count the walk cycle on. A unit that has stopped finishes its step, to stand with its feet together."""
    stride = int(state.stride[unit])
    gained = pace * ONE // STRIDE_LENGTH if pace > 0 else min(-stride % (ONE // 2), ONE // 8)
    state.stride[unit] = (stride + gained) & 0x7FFFFFFF
