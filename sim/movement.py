"""What every unit's body does each tick: it travels, turns, and moves its feet."""

from .fixed import METRE, ONE, ONE_BITS, SECOND, TURN, clamp, length, share, wrap
from .grid import place_of
from .island import Island, can_walk
from .jit import rule
from .state import AIM, HEADING, State, X, Z

MARCH_SPEED = 48 * METRE // (10 * SECOND)
TURN_SPEED = TURN // 12
TURN_EASE = ONE // 3  # the part of a turn that is made in a tick
STRIDES_A_METRE = ONE * 2 // 5


@rule
def walk(island: Island, state: State, unit: int) -> None:
    heading = int(state.heading[unit, HEADING])
    turn = share(wrap(int(state.heading[unit, AIM]) - heading), TURN_EASE)
    state.heading[unit, HEADING] = wrap(heading + clamp(turn, -TURN_SPEED, TURN_SPEED))

    move_x, move_z = travel(island, state, unit)
    pace, stride = length(move_x, move_z), int(state.stride[unit])
    # A unit that has stopped finishes its step, to stand with its feet together.
    to_rest = min(-stride & (ONE // 2 - 1), ONE // 8)
    gained = (pace * STRIDES_A_METRE) >> ONE_BITS if pace > 0 else to_rest
    state.stride[unit] = (stride + gained) & 0x7FFFFFFF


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
