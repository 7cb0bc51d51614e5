"""Finding an enemy, and using lasers and grenades on it."""

import numpy as np

from .events import DEATH, HIT, SHOT, THROW, note, note_path
from .fixed import METRE, ONE, SECOND, TURN, Ints, bearing, clamp, length, roll, turned, wrap
from .grid import BEAT_TICKS, BLOCK_SIZE, RIVALS, UNIT, Grid, block_at, is_due, is_standing, place_of
from .island import Island, cell_at, width_of
from .jit import rule
from .state import FUSE, HEADING, HEALTH, NONE, THROWER, WAIT, State, X, Z

SIGHT = 48 * METRE
LASER_RANGE = 36 * METRE
STANDOFF = 24 * METRE  # the range that a unit likes to fight at
EYE_HEIGHT = 2 * METRE
CHEST_HEIGHT = 5 * METRE // 4
LOOK_BEATS = 4  # between a unit's searches for a nearer enemy
AIM_ARC = TURN // 16
RELOAD_TICKS = 3 * SECOND  # and up to as long again
HIT_PERCENT = 16
MISS_SPREAD = 4 * METRE
GRENADE_ODDS = 220  # one attack in this many is a grenade
GRENADE_NEAREST = 13 * METRE
GRENADE_SPREAD = 4 * METRE
GRENADE_SPEED = 3 * METRE // 2

_REACH = SIGHT // BLOCK_SIZE
_SQUARE = [(x, z) for x in range(-_REACH, _REACH + 1) for z in range(-_REACH, _REACH + 1)]
_BY_DISTANCE = sorted((x * x + z * z, x, z) for x, z in _SQUARE)
_SPIRAL = np.array([(x, z) for away, x, z in _BY_DISTANCE if away * BLOCK_SIZE**2 <= SIGHT**2], np.int64)


@rule
def watch(island: Island, state: State, grid: Grid, row: int, tick: int) -> None:
    """Keep a unit's target up to date."""
    unit = int(grid.sorted[row, UNIT])
    target = int(state.target[unit])
    lost = target != NONE and not is_standing(state, target)
    if not lost and not is_due(grid, row, tick, LOOK_BEATS):
        return
    x, z = place_of(state, unit)
    found, gap = _nearest_enemy(state, grid, int(island.team_of[unit]), x, z)
    if target != NONE and not lost:
        # Only a clearly nearer enemy is worth turning for.
        old_x, old_z = place_of(state, target)
        old_gap = length(old_x - x, old_z - z)
        if old_gap <= min(gap + gap // 8, STANDOFF + METRE):
            return
        if old_gap <= min(gap + gap // 8, SIGHT):
            found, gap = target, old_gap
    if found != NONE and not _can_engage(island, (x, z), place_of(state, found), gap):
        found = NONE
    if target == NONE and found != NONE:  # or a whole block would open fire as one
        state.status[unit, WAIT] = roll(tick, unit) % RELOAD_TICKS
    state.target[unit] = found


@rule
def _nearest_enemy(state: State, grid: Grid, team: int, x: int, z: int) -> tuple[int, int]:
    home = block_at(grid, x, z)
    if not int(grid.searched[home]) >> team & 1:
        _list_rivals(grid, home, team)
    best, best_gap = NONE, SIGHT
    for rank in range(RIVALS):
        enemy = int(grid.rivals[home, team, rank])
        if enemy == NONE:
            break
        enemy_x, enemy_z = place_of(state, enemy)
        gap = length(enemy_x - x, enemy_z - z)
        if gap < best_gap:
            best, best_gap = enemy, gap
    return best, best_gap


@rule
def _list_rivals(grid: Grid, home: int, team: int) -> None:
    """Search outward from a block, once for all of a team's units in it."""
    grid.searched[home] |= 1 << team
    found = 0
    for step in range(len(_SPIRAL)):
        block = home + int(_SPIRAL[step, Z]) * grid.blocks + int(_SPIRAL[step, X])
        enemies = int(grid.present[block]) & ~(1 << team)
        if enemies:
            other = 0
            while not enemies >> other & 1:
                other += 1
            grid.rivals[home, team, found] = grid.sample[block, other]
            found += 1
            if found == RIVALS:
                return
    grid.rivals[home, team, found] = NONE


@rule
def _can_engage(island: Island, here: tuple[int, int], there: tuple[int, int], gap: int) -> bool:
    """An enemy must be in sight over the ground, and either in range or a straight walk away."""
    near = int(island.ground[cell_at(island, here[0], here[1])]) + EYE_HEIGHT
    far = int(island.ground[cell_at(island, there[0], there[1])]) + EYE_HEIGHT
    for sixth in range(1, 6):
        x, z = here[0] + (there[0] - here[0]) * sixth // 6, here[1] + (there[1] - here[1]) * sixth // 6
        cell = cell_at(island, x, z)
        if island.ground[cell] > near + (far - near) * sixth // 6:
            return False
        if gap > LASER_RANGE and island.costs[cell] == 0:
            return False
    return True


@rule
def attack(island: Island, state: State, log: Ints, unit: int, tick: int) -> None:
    """Fire or throw, if the unit has reloaded and faces a target in range."""
    target = int(state.target[unit])
    if state.status[unit, WAIT] > 0 or target == NONE or not is_standing(state, target):
        return
    x, z = place_of(state, unit)
    to_x, to_z = place_of(state, target)
    gap, aim = length(to_x - x, to_z - z), bearing(to_x - x, to_z - z)
    if gap > LASER_RANGE or abs(wrap(aim - int(state.heading[unit, HEADING]))) > AIM_ARC:
        return
    luck = roll(roll(island.seed, tick), unit)
    state.status[unit, WAIT] = RELOAD_TICKS + luck % RELOAD_TICKS
    luck = roll(luck, 1)
    team, scatter = int(island.team_of[unit]), roll(luck, 2)
    if luck % GRENADE_ODDS == 0 and gap > GRENADE_NEAREST:
        _throw(island, state, log, unit, _beyond(to_x, to_z, aim, GRENADE_SPREAD, scatter), tick)
    elif (luck >> 16) % 100 < HIT_PERCENT:
        note_path(log, SHOT, team, (x, z, to_x, to_z), CHEST_HEIGHT, unit)
        note(log, HIT, team, to_x, to_z, unit)
        state.status[target, HEALTH] -= 1
        if state.status[target, HEALTH] == 0:
            die(island, state, log, target, unit)
    else:
        to_x, to_z = _beyond(to_x, to_z, aim, MISS_SPREAD, scatter)
        note_path(log, SHOT, team, (x, z, to_x, to_z), (scatter >> 20) % EYE_HEIGHT, unit)


@rule
def _beyond(x: int, z: int, aim: int, spread: int, luck: int) -> tuple[int, int]:
    """Return a place up to `spread` to either side of a target, and up to twice that past it."""
    wide, long = luck % (2 * ONE) - ONE, (luck >> 10) % (2 * ONE)
    off_x, off_z = turned(wide * spread // ONE, long * spread // ONE, aim)
    return x + off_x, z + off_z


@rule
def _throw(island: Island, state: State, log: Ints, unit: int, to: tuple[int, int], tick: int) -> None:
    row = unit % len(state.grenades)
    if state.grenades[row, FUSE] > 0:
        return
    x, z = place_of(state, unit)
    to_x, to_z = clamp(to[0], 0, width_of(island) - 1), clamp(to[1], 0, width_of(island) - 1)
    team = int(island.team_of[unit])
    beats = clamp(length(to_x - x, to_z - z) // GRENADE_SPEED, SECOND, 3 * SECOND) // BEAT_TICKS
    state.grenades[row, X], state.grenades[row, Z] = to_x, to_z
    state.grenades[row, FUSE], state.grenades[row, THROWER] = beats, team
    note_path(log, THROW, team, (x, z, to_x, to_z), beats * BEAT_TICKS - tick % BEAT_TICKS, NONE)


@rule
def die(island: Island, state: State, log: Ints, unit: int, source: int) -> None:
    x, z = place_of(state, unit)
    state.status[unit, HEALTH], state.status[unit, WAIT], state.target[unit] = 0, 1, NONE
    note(log, DEATH, int(island.team_of[unit]), x, z, source)
