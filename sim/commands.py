"""What players may ask for, and what comes of it. Arguments are whole metres from the island's centre."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import replaykit as rk

from .events import ORDERED, note_path
from .fixed import METRE, SECOND, TURN, Ints, bearing, wrap
from .island import Island, width_of
from .options import brief, is_whole
from .orders import Place, send, set_rally
from .points import is_finale
from .state import (
    HEALTH,
    NONE,
    OWNER,
    RALLY,
    STRIKE_CALLED,
    STRIKE_HEADING,
    STRIKE_READY,
    SURRENDERED,
    State,
    X,
    Z,
)

STRIKE_COOLDOWN_TICKS = 50 * SECOND

ARGUMENTS = {
    "move": ("x", "z", "radius", "to_x", "to_z"),
    "rally": ("point", "x", "z"),
    "airstrike": ("x", "z", "heading"),
    "surrender": (),
}
OPTIONAL = {"heading"}


def to_metres(island: Island, coordinate: int) -> int:
    return (int(coordinate) - width_of(island) // 2 + METRE // 2) // METRE


def objection(island: Island, state: State, tick: int, command: rk.Command) -> str | None:
    """Return why a command cannot be obeyed, or None if it can."""
    player, kind, args = command.player, command.kind, command.args
    if not is_whole(player) or not 0 <= player < island.players:
        return f"there is no player {brief(player)}"
    if not isinstance(kind, str) or kind not in ARGUMENTS:
        return f"there is no command {brief(kind)}; choose from {', '.join(ARGUMENTS)}"
    if fault := _malformed(island, kind, args):
        return fault
    if state.teams[player, SURRENDERED]:
        return f"player {player} has surrendered"
    if kind == "rally" and state.points[args["point"], OWNER] != player:
        return f"player {player} does not hold point {args['point']}"
    if kind == "airstrike" and (wait := int(state.teams[player, STRIKE_READY]) - tick) > 0:
        return f"the next airstrike is ready in {-(-wait // SECOND)} s"
    return None


def _malformed(island: Island, kind: str, args: object) -> str | None:
    names = ARGUMENTS[kind]
    if not isinstance(args, Mapping) or not set(names) - OPTIONAL <= set(args) <= set(names):
        return f"{kind} takes {', '.join(names) or 'no arguments'}"
    half = width_of(island) // (2 * METRE)
    limits = {"radius": (1, 4 * half), "point": (0, len(island.sites) - 1), "heading": (-360, 360)}
    for name, value in args.items():
        low, high = limits.get(name, (-half, half))
        if not is_whole(value) or not low <= value <= high:
            return f"{kind}'s {name} must be a whole number from {low} to {high}, not {brief(value)}"
    return None


def obey(island: Island, state: State, log: Ints, tick: int, command: rk.Command) -> None:
    """Carry out a command to which there is no objection."""
    team, args = int(command.player), {name: int(value) for name, value in command.args.items()}
    if command.kind == "move":
        centre, goal = _place(island, args, "x", "z"), _place(island, args, "to_x", "to_z")
        units = _within(island, state, team, centre, args["radius"] * METRE)
        if len(units):
            send(island, state, units, goal, tick)
            note_path(log, ORDERED, team, (*centre, *goal), 0, NONE)
    elif command.kind == "rally":
        goal = _place(island, args, "x", "z")
        set_rally(island, state, args["point"], goal)
        x, z = island.sites[args["point"]].tolist()
        note_path(log, ORDERED, team, (x, z, *goal), 0, NONE)
    elif command.kind == "airstrike":
        _call_airstrike(island, state, team, args, tick)
    else:
        state.teams[team, SURRENDERED] = 1
        given_up = state.points[:, OWNER] == team
        state.points[given_up, OWNER] = state.points[given_up, RALLY] = NONE


def _place(island: Island, args: Mapping[str, Any], x: str, z: str) -> Place:
    width = width_of(island)
    return min(args[x] * METRE + width // 2, width - 1), min(args[z] * METRE + width // 2, width - 1)


def _within(island: Island, state: State, team: int, centre: Place, radius: int) -> Ints:
    army = slice(island.first_unit[team], island.first_unit[team + 1])
    x, z = (state.position[army, axis].astype(np.int64) - centre[axis] for axis in (X, Z))
    inside = (x * x + z * z <= radius * radius) & (state.status[army, HEALTH] > 0)
    return np.flatnonzero(inside) + int(army.start)


def _call_airstrike(island: Island, state: State, team: int, args: Mapping[str, int], tick: int) -> None:
    x, z = _place(island, args, "x", "z")
    home_x, home_z = island.sites[team].tolist()
    heading = wrap(args["heading"] * TURN // 360) if "heading" in args else bearing(x - home_x, z - home_z)
    cooldown = STRIKE_COOLDOWN_TICKS // (2 if is_finale(island, tick) else 1)
    columns = [X, Z, STRIKE_HEADING, STRIKE_CALLED, STRIKE_READY]
    state.teams[team, columns] = x, z, heading, tick, tick + cooldown
