"""One tick of the rules, after the commands have been obeyed."""

from .blasts import burn_fuses, drop_bombs, fly
from .combat import attack, die, watch
from .fixed import SECOND, Ints, roll
from .grid import Grid, fill_grid, is_due, is_standing
from .island import Island
from .jit import kernel, rule
from .movement import walk
from .points import contest, reinforce
from .state import AIR_LEFT, NONE, SURRENDERED, WAIT, State
from .steering import STEER_TICKS, steer

DISBAND_TICKS = 5 * SECOND  # over which an army that has surrendered fades away


@kernel
def advance(island: Island, state: State, grid: Grid, distances: Ints, log: Ints, tick: int, playing: bool) -> None:
    """Play tick number `tick`. Once the match is over units still move, but no one attacks or scores."""
    dice = roll(island.seed, tick)
    for unit in range(len(state.status)):
        _pass_time(island, state, log, unit, tick)
        if not playing:
            state.target[unit] = NONE
    standing = fill_grid(island, state, grid)
    for row in range(standing):
        if is_due(grid, row, tick, STEER_TICKS):
            if playing:
                watch(island, state, grid, row, tick)
            steer(island, state, grid, distances, row, tick)
    for unit in range(len(state.status)):
        if grid.bin_of[unit] != NONE:
            walk(island, state, unit)
    burn_fuses(island, state, grid, log)
    # Whoever shoots first has a slight edge, so the first to shoot is drawn by lot.
    first = dice % len(state.status)
    for turn in range(first, first + len(state.status)):
        attack(island, state, log, turn if turn < len(state.status) else turn - len(state.status), dice)
    for team in range(island.players):
        drop_bombs(island, state, grid, log, team, tick)
        if playing:
            reinforce(island, state, distances, log, team, tick)
    if playing:
        for point in range(len(state.points)):
            contest(island, state, grid, log, point, tick)


@rule
def _pass_time(island: Island, state: State, log: Ints, unit: int, tick: int) -> None:
    state.status[unit, WAIT] = max(int(state.status[unit, WAIT]) - 1, 0)
    if state.status[unit, AIR_LEFT] > 0:
        fly(island, state, log, unit)
    elif state.teams[island.team_of[unit], SURRENDERED]:
        _disband(island, state, log, unit, tick)


@rule
def _disband(island: Island, state: State, log: Ints, unit: int, tick: int) -> None:
    if is_standing(state, unit) and (unit + tick) % DISBAND_TICKS == 0:
        die(island, state, log, unit, unit)
