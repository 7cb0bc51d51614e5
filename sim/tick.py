"""One tick of the rules, after the commands have been obeyed."""

from .blasts import burst_grenades, drop_bombs, fly
from .combat import attack, die, watch
from .fixed import SECOND, Ints, roll
from .grid import BEAT_TICKS, Grid, fill_grid
from .island import Island
from .jit import kernel, rule
from .movement import walk
from .points import award_scores, contest
from .reinforcements import reinforce
from .state import AIR_LEFT, HEALTH, NONE, SURRENDERED, WAIT, State
from .steering import steer

DISBAND_TICKS = 5 * SECOND  # over which an army that has surrendered fades away


@kernel
def advance(island: Island, state: State, grid: Grid, distances: Ints, log: Ints, tick: int, playing: bool) -> None:
    """Play tick number `tick`. Once the match is over units still move, but no one attacks or scores."""
    for unit in range(len(state.status)):
        if not playing:
            state.target[unit] = NONE
        _pass_time(island, state, log, unit, tick)
    if tick % BEAT_TICKS == 0:
        _beat(island, state, grid, distances, log, tick, playing)
    # Whoever shoots first has a slight edge, so the first to shoot is drawn by lot.
    units = len(state.status)
    first = roll(island.seed, tick) % units
    for turn in range(first, first + units):
        attack(island, state, log, turn if turn < units else turn - units, tick)
    for team in range(island.players if playing else 0):
        reinforce(island, state, distances, log, team, tick)
    if playing and tick % SECOND == 0:
        award_scores(island, state, tick)


@rule
def _beat(island: Island, state: State, grid: Grid, distances: Ints, log: Ints, tick: int, playing: bool) -> None:
    """Do all that needs to know who is near whom."""
    for row in range(fill_grid(island, state, grid)):
        if playing:
            watch(island, state, grid, row, tick)
        steer(island, state, grid, distances, row, tick)
    burst_grenades(island, state, grid, log)
    for team in range(island.players):
        drop_bombs(island, state, grid, log, team, tick)
    for point in range(len(state.points) if playing else 0):
        contest(island, state, grid, log, point, tick)


@rule
def _pass_time(island: Island, state: State, log: Ints, unit: int, tick: int) -> None:
    if state.status[unit, AIR_LEFT] > 0:
        fly(island, state, log, unit)
    elif state.status[unit, HEALTH] > 0:
        state.status[unit, WAIT] = max(int(state.status[unit, WAIT]) - 1, 0)
        walk(island, state, unit)
        if state.teams[island.team_of[unit], SURRENDERED] and (unit + tick) % DISBAND_TICKS == 0:
            die(island, state, log, unit, unit)
