"""Where a unit on its feet decides to go: along its route, into its place, or into the firing line.

Fronts come from three habits. A unit closes to STANDOFF from its nearest enemy and no further. It queues
behind a friend instead of shoving. And if the queue is deep, it walks sideways until it finds room.
"""

from math import isqrt

import numpy as np

from .combat import LASER_RANGE, STANDOFF
from .fixed import METRE, ONE, ONE_BITS, SECOND, Ints, bearing, clamp, length, share, split, turned, wrap
from .flood import FLAT_COST
from .grid import BIN_SIZE, UNIT, Grid, bin_at, is_due, place_of
from .island import Island, cell_at
from .jit import rule
from .movement import MARCH_SPEED
from .routes import downhill
from .state import AIM, FACING, FILE, GIVEN, NONE, ORDER, RANK, REACH, State, X, Z

REST_BEATS = 2  # between the decisions of a unit that is standing still
SPACING = 15 * METRE // 8  # between the places of a formation
ELBOW_ROOM = 7 * METRE // 4  # less than SPACING, so that a formation at rest feels no push
STIFFNESS = ONE // 4  # the part of an overlap that a unit tries to undo in a tick
CAUTION = 11  # how sharply a unit slows for a friend in its way
CRUSH = 150  # the sum of pushes at which there is no room left: six neighbours at about 1.25 m
FIGHT_SPEED = 3 * MARCH_SPEED // 4
BACKING_SPEED = MARCH_SPEED // 2
PRESSING_SPEED = 3 * MARCH_SPEED // 4  # what a marching unit keeps up through a crowd
START_SPEED = MARCH_SPEED // 4  # a standing unit ignores any weaker urge, which is what keeps crowds still
STOP_SPEED = MARCH_SPEED // 6
AGILITY = ONE // 2  # the part of the way to the wished velocity that one decision makes up
STEADINESS = 3  # a unit does not turn for a smaller angle
TOO_CLOSE = 19 * METRE
LINE_DEPTH = 4 * METRE
RETREAT_TICKS = 15 * SECOND  # for which a new order can draw a unit out of a fight
TOWER_RADIUS = 6 * METRE

# The push from a neighbour, for each step of its distance squared, as a fraction of the offset to it.
_STEP_BITS = 11
_GAPS = [isqrt(square + (1 << _STEP_BITS) // 2) for square in range(0, 8 * BIN_SIZE**2, 1 << _STEP_BITS)]
_PUSHES = np.array([max(ELBOW_ROOM - gap, 0) * STIFFNESS // gap for gap in _GAPS], np.int16)

Intent = tuple[int, int, int, int]  # a direction, a speed, and the speed to keep up however crowded it is


@rule
def steer(island: Island, state: State, grid: Grid, distances: Ints, row: int, tick: int) -> None:
    """Choose a unit's velocity, and which way it should face."""
    unit = int(grid.sorted[row, UNIT])
    at_rest = state.velocity[unit, X] == 0 and state.velocity[unit, Z] == 0
    if at_rest and not is_due(grid, row, tick, REST_BEATS):
        return
    x, z = place_of(state, unit)
    cell = cell_at(island, x, z)
    target, order = int(state.target[unit]), int(state.duty[unit, ORDER])
    fresh = tick - int(state.orders[order, GIVEN]) < RETREAT_TICKS
    way_x, way_z, speed, urgency = 0, 0, 0, 0
    if target == NONE or fresh:
        way_x, way_z, speed, urgency = _follow_order(island, state, distances, unit, cell)
    aim = int(state.orders[order, FACING]) if speed == 0 else int(state.heading[unit, AIM])
    firing, sidestep = False, 0
    if target != NONE:
        enemy_x, enemy_z = place_of(state, target)
        to_x, to_z, gap = split(enemy_x - x, enemy_z - z)
        retreating = urgency > 0 and way_x * to_x + way_z * to_z < -ONE * ONE // 4
        if not retreating:
            way_x, way_z, urgency = to_x, to_z, 0
            speed, sidestep = _join_line(gap, int(state.duty[unit, FILE]))
            firing, aim = gap <= LASER_RANGE, bearing(to_x, to_z)

    push_x, push_z, blocked, room = _jostle(grid, row, way_x, way_z)
    if speed > 0:
        speed = max(share(speed, ONE - blocked), share(urgency, max(room, ONE // 3)))
    sidestep = share(share(sidestep, blocked), room)
    wish_x = share(way_x, speed) - share(way_z, sidestep) + push_x
    wish_z = share(way_z, speed) + share(way_x, sidestep) + push_z
    off_x, off_z, too_near = _from_tower(island, cell, x, z)
    if too_near:
        wish_x, wish_z = _avoid_tower(off_x, off_z, wish_x, wish_z)
    move_x, move_z = _accelerate(state, unit, wish_x, wish_z)
    if not firing and speed > 0 and length(move_x, move_z) > START_SPEED:
        # Leaning toward the way that it means to go keeps a jostled unit from wagging its head.
        aim = bearing(move_x + share(way_x, speed), move_z + share(way_z, speed))
    if abs(wrap(aim - int(state.heading[unit, AIM]))) >= STEADINESS:
        state.heading[unit, AIM] = aim


@rule
def _follow_order(island: Island, state: State, distances: Ints, unit: int, cell: int) -> Intent:
    order = int(state.duty[unit, ORDER])
    reach = int(state.orders[order, REACH])
    right, ahead = int(state.duty[unit, FILE]) * SPACING, int(state.duty[unit, RANK]) * SPACING
    off_x, off_z = turned(right, ahead, int(state.orders[order, FACING]))
    x, z = place_of(state, unit)
    if distances[order, cell] > reach:
        way_x, way_z = march(island, distances, order, cell, cell_at(island, x - off_x, z - off_z))
        return way_x, way_z, MARCH_SPEED, PRESSING_SPEED
    goal_x, goal_z = int(state.orders[order, X]) + off_x, int(state.orders[order, Z]) + off_z
    way_x, way_z, gap = split(goal_x - x, goal_z - z)
    goal = cell_at(island, goal_x, goal_z)
    near_enough = 2 * TOWER_RADIUS if _from_tower(island, goal, goal_x, goal_z)[2] else METRE // 2
    if gap < near_enough or distances[order, goal] > reach:
        return 0, 0, 0, 0
    return way_x, way_z, min(STOP_SPEED + (gap >> 3), MARCH_SPEED), PRESSING_SPEED if gap > 3 * SPACING else 0


@rule
def march(island: Island, distances: Ints, order: int, cell: int, leader: int) -> tuple[int, int]:
    """Return the way to march. Routes converge, so a block that took them would thin to a thread.

    On open ground a unit goes instead the way that the middle of its block would, if that were at `leader`.
    """
    own_x, own_z = downhill(island, distances, order, cell)
    led_x, led_z = downhill(island, distances, order, leader)
    agreement = (own_x * led_x + own_z * led_z) >> ONE_BITS
    openness = (7 * FLAT_COST // 4 - int(island.costs[cell])) * 2 * ONE // FLAT_COST
    trust = clamp(min(3 * (agreement - ONE // 2), openness), 0, ONE)
    return own_x + share(led_x - own_x, trust), own_z + share(led_z - own_z, trust)


@rule
def _join_line(gap: int, file: int) -> tuple[int, int]:
    """Return a unit's speed toward its enemy, and its speed to the right if it is blocked."""
    if gap < TOO_CLOSE:
        return -min((TOO_CLOSE - gap) >> 4, BACKING_SPEED), 0
    speed = clamp((gap - STANDOFF) >> 4, 0, FIGHT_SPEED if gap <= LASER_RANGE else MARCH_SPEED)
    sidestep = clamp((gap - STANDOFF - LINE_DEPTH) >> 2, 0, MARCH_SPEED)
    return speed, sidestep if file >= 0 else -sidestep


@rule
def _jostle(grid: Grid, row: int, way_x: int, way_z: int) -> tuple[int, int, int, int]:
    """Return the neighbours' push, and as fractions how far they block the way and what room they leave."""
    x, z = int(grid.sorted[row, X]), int(grid.sorted[row, Z])
    home = bin_at(grid, x, z)
    above, above_end = _strip(grid, home - grid.bins)
    beside, beside_end = _strip(grid, home)
    below, below_end = _strip(grid, home + grid.bins)
    push_x, push_z, ahead, crush = 0, 0, 0, -int(_PUSHES[0])  # the unit itself is among them
    # One loop hops through all three strips, since the end of a short loop costs more than its work.
    other = above
    for _ in range(above_end - above + beside_end - beside + below_end - below):
        other = beside if other == above_end else other
        other = max(below if other == beside_end else other, 0)
        off_x, off_z = int(grid.sorted[other, X]) - x, int(grid.sorted[other, Z]) - z
        push = int(_PUSHES[((off_x * off_x + off_z * off_z) >> _STEP_BITS) & (len(_PUSHES) - 1)])
        push_x -= push * off_x
        push_z -= push * off_z
        ahead += push * max(off_x * way_x + off_z * way_z, 0)
        crush += push
        other += 1
    blocked = min((ahead * CAUTION) >> 2 * ONE_BITS, ONE)
    return share(push_x, 1), share(push_z, 1), blocked, clamp(5 * (CRUSH - crush) // 2, 0, ONE)


@rule
def _strip(grid: Grid, middle: int) -> tuple[int, int]:
    """Return the range of rows of the units in three bins side by side."""
    return int(grid.starts[middle - 1]), int(grid.starts[middle + 2])


@rule
def _from_tower(island: Island, cell: int, x: int, z: int) -> tuple[int, int, bool]:
    """Return the offset of a place from the nearest tower, and whether it is too near to stand there."""
    point = int(island.zones[cell])
    off_x, off_z = x - int(island.sites[point, X]), z - int(island.sites[point, Z])
    return off_x, off_z, off_x * off_x + off_z * off_z < TOWER_RADIUS * TOWER_RADIUS


@rule
def _avoid_tower(off_x: int, off_z: int, wish_x: int, wish_z: int) -> tuple[int, int]:
    """Turn the part of a wish that leads into a tower along its side, and push away from it."""
    out_x, out_z, gap = split(off_x, off_z)
    inward = max(-share(wish_x, out_x) - share(wish_z, out_z), 0)
    along = inward if wish_z * out_x >= wish_x * out_z else -inward
    away = inward // 2 + ((TOWER_RADIUS - gap) >> 3)
    return wish_x + share(out_x, away) - share(out_z, along), wish_z + share(out_z, away) + share(out_x, along)


@rule
def _accelerate(state: State, unit: int, wish_x: int, wish_z: int) -> tuple[int, int]:
    move_x, move_z = int(state.velocity[unit, X]), int(state.velocity[unit, Z])
    urge = length(wish_x, wish_z)
    if urge < (START_SPEED if move_x == 0 and move_z == 0 else STOP_SPEED):
        wish_x, wish_z = 0, 0
        if abs(move_x) + abs(move_z) < START_SPEED:
            move_x, move_z = 0, 0
    elif urge > MARCH_SPEED + STOP_SPEED:
        brake = (MARCH_SPEED + STOP_SPEED) * ONE // urge
        wish_x, wish_z = share(wish_x, brake), share(wish_z, brake)
    move_x, move_z = move_x + share(wish_x - move_x, AGILITY), move_z + share(wish_z - move_z, AGILITY)
    state.velocity[unit, X], state.velocity[unit, Z] = move_x, move_z
    return move_x, move_z
