"""The state of a match: its fields, their columns, and the values that each may hold."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .fixed import METRE, TURN, Ints
from .island import Island, width_of

NONE = -1
NEVER = -10_000  # a tick too long ago to matter
FULL_HEALTH = 3
ORDERS_A_TEAM = 24
UNITS_A_GRENADE = 64
TOP_SPEED = 2 * METRE
LAST_TICK = 2**31 - 2**16  # leaves room in 32 bits for what is due later

X, Z = 0, 1  # the first two columns of position, velocity, orders, teams and grenades
# heading: the way a unit faces, and the way that it is turning to face.
HEADING, AIM = range(2)
# status: a unit is on the field while it has health or is in the air. WAIT counts down to its next
# shot; for the dead it is 1 until they are called up for a wave of reinforcements.
HEALTH, WAIT, AIR_LEFT, AIR_TOTAL, LIFE = range(5)
# duty: the row of orders that a unit follows, and its place in that order's formation.
ORDER, FILE, RANK = range(3)
# orders: REACH is how near the goal units leave the route for their places; RECRUITED counts rallied ranks.
FACING, REACH, GIVEN, RECRUITED = range(2, 6)
# teams: X, Z and STRIKE_* describe the team's last airstrike.
STRIKE_HEADING, STRIKE_CALLED, STRIKE_READY, SCORE, SURRENDERED = range(2, 7)
# points: CLAIM is how far CLAIMANT has got with a capture; RALLY is a row of orders.
OWNER, CLAIMANT, CLAIM, BESIEGED, RALLY = range(5)
# grenades: FUSE counts beats, and a row is free while it is 0.
FUSE, THROWER = range(2, 4)


class State(NamedTuple):
    """Every field but the tick. The first seven have a row for each unit."""

    position: Ints
    velocity: Ints
    heading: Ints
    stride: Ints  # walk cycles, in 256ths
    target: Ints  # the enemy that a unit faces, or NONE
    status: Ints
    duty: Ints
    orders: Ints  # ORDERS_A_TEAM rows for each team
    teams: Ints
    points: Ints
    grenades: Ints


def blank_state(island: Island) -> State:
    units = len(island.team_of)
    state = State(
        position=np.zeros((units, 2), np.int32),
        velocity=np.zeros((units, 2), np.int16),
        heading=np.zeros((units, 2), np.int8),
        stride=np.zeros(units, np.int32),
        target=np.full(units, NONE, np.int32),
        status=np.zeros((units, 5), np.int8),
        duty=np.zeros((units, 3), np.int8),
        orders=np.zeros((island.players * ORDERS_A_TEAM, 6), np.int32),
        teams=np.zeros((island.players, 7), np.int32),
        points=np.full((len(island.sites), 5), NONE, np.int16),
        grenades=np.zeros((units // UNITS_A_GRENADE + 4, 4), np.int32),
    )
    state.teams[:, STRIKE_CALLED] = NEVER
    state.points[:, [CLAIM, BESIEGED]] = 0
    return state


def on_field(state: State) -> np.typing.NDArray[np.bool_]:
    return (state.status[:, HEALTH] > 0) | (state.status[:, AIR_LEFT] > 0)


def read_state(island: Island, fields: Mapping[str, object]) -> tuple[int, State]:
    """Return a tick and a copy of a state from a file. Kernels check no bounds, so all is checked here."""
    names = ["tick", *State._fields]
    if not isinstance(fields, Mapping) or set(fields) != set(names):
        raise ValueError(f"a skirmish state has exactly the fields {', '.join(names)}")
    tick = fields["tick"]
    if isinstance(tick, bool) or not isinstance(tick, int | np.integer) or not 0 <= tick <= LAST_TICK:
        raise ValueError(f"the field tick must be a whole number from 0 to {LAST_TICK}")
    state = blank_state(island)
    limits = limits_of(island)
    for name, table in state._asdict().items():
        given = fields[name]
        if not isinstance(given, np.ndarray) or given.dtype.newbyteorder("=") != table.dtype:
            raise ValueError(f"the field {name} must be an array of {table.dtype}")
        if given.shape != table.shape:
            raise ValueError(f"the field {name} must have the shape {table.shape}, not {given.shape}")
        table[...] = given
        for column, (low, high) in zip(table.reshape(len(table), -1).T, limits[name], strict=True):
            if column.min() < low or column.max() > high:
                raise ValueError(f"the field {name} has a value outside {low} to {high}")
    return int(tick), state


def limits_of(island: Island) -> dict[str, list[tuple[int, int]]]:
    """Return the lowest and highest value of each column of each field."""
    place = [(0, width_of(island) - 1)] * 2
    angle, byte, small, large = (-TURN // 2, TURN // 2 - 1), (-128, 127), (0, 127), (0, 2**31 - 1)
    team, last_order = (NONE, island.players - 1), island.players * ORDERS_A_TEAM - 1
    return {
        "position": place,
        "velocity": [(-TOP_SPEED, TOP_SPEED)] * 2,
        "heading": [angle, angle],
        "stride": [large],
        "target": [(NONE, len(island.team_of) - 1)],
        "status": [(0, FULL_HEALTH), small, small, small, small],
        "duty": [(0, last_order), byte, byte],
        "orders": [*place, angle, large, (NEVER, LAST_TICK), small],
        "teams": [*place, angle, (NEVER, LAST_TICK), large, (0, 2**30), (0, 1)],
        "points": [team, team, small, (0, 1), (NONE, last_order)],
        "grenades": [*place, small, (0, island.players - 1)],
    }
