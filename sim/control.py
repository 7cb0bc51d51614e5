"""A person's gestures as commands. It reads only what that player knows, so it is safe under fog."""

import math

import replaykit as rk

from .commands import to_metres
from .fixed import METRE
from .island import Island, width_of
from .state import OWNER, State

CONTROLS = {
    "Drag": "Draw a circle round your soldiers",
    "Click": "Send the soldiers in the circle here",
    "R": "Rally here, from your point nearest the circle",
    "X": "Call an airstrike here, flying from the circle",
}


def interpret(island: Island, state: State, player: int, gesture: rk.Gesture) -> list[rk.Command]:
    if gesture.point is None or gesture.kind == "release":
        return []
    half = width_of(island) // (2 * METRE)
    x, z, from_x, from_z = (
        round(min(max(along, -half), half)) for along in (*gesture.point[::2], *(gesture.center or gesture.point)[::2])
    )
    if gesture.kind == "click" and gesture.center:
        radius = math.ceil(min(max(gesture.radius, 1), 4 * half))
        return [rk.Command(player, "move", {"x": from_x, "z": from_z, "radius": radius, "to_x": x, "to_z": z})]
    if gesture.key == "x":
        heading = {"heading": round(math.degrees(math.atan2(x - from_x, z - from_z)))} if gesture.center else {}
        return [rk.Command(player, "airstrike", {"x": x, "z": z, **heading})]
    held = [point for point, owner in enumerate(state.points[:, OWNER].tolist()) if owner == player]
    if gesture.key == "r" and held:
        sites = {point: [to_metres(island, along) for along in island.sites[point]] for point in held}
        nearest = min(held, key=lambda point: math.dist(sites[point], (from_x, from_z)))
        return [rk.Command(player, "rally", {"point": nearest, "x": x, "z": z})]
    return []
