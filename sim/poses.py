"""Kernels for the scene, which turn the rules' whole numbers into metres. The rules never call them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .fixed import METRE, ONE, SECOND, TURN, Ints
from .grid import is_standing, place_of
from .island import Island, width_of
from .jit import kernel, rule
from .state import AIR_LEFT, AIR_TOTAL, HEADING, HEALTH, LIFE, State, X, Z

Floats = NDArray[np.float32]

RADIANS = 2 * math.pi / TURN

# Metres and seconds.
FIGURE_HEIGHT = 1.8
GRAVITY = 14.0
SOMERSAULT_SECONDS = 0.9


class Poses(NamedTuple):
    """Room for every soldier. Those on their feet fill it from the first row, and those in the air follow."""

    ids: Ints
    teams: Ints
    healths: Ints
    positions: Floats
    headings: Floats
    phases: Floats
    rotations: Floats


def blank_poses(units: int) -> Poses:
    return Poses(
        ids=np.empty(units, np.int64),
        teams=np.empty(units, np.int64),
        healths=np.empty(units, np.int8),
        positions=np.empty((units, 3), np.float32),
        headings=np.empty(units, np.float32),
        phases=np.empty(units, np.float32),
        rotations=np.empty((units, 4), np.float32),
    )


@kernel
def put_on_ground(island: Island, places: Ints, positions: Floats) -> None:
    for row in range(len(places)):
        _stand(island, int(places[row, X]), int(places[row, Z]), positions, row)


@kernel
def pose_soldiers(island: Island, state: State, poses: Poses) -> tuple[int, int]:
    """Fill `poses`, and return the rows at which the standing soldiers end, and the thrown ones."""
    row = 0
    for unit in range(len(state.status)):
        if is_standing(state, unit):
            _pose(island, state, unit, poses, row)
            row += 1
    standing = row
    for unit in range(len(state.status)):
        if state.status[unit, AIR_LEFT] > 0:
            _pose(island, state, unit, poses, row)
            _tumble(state, unit, poses, row)
            row += 1
    return standing, row


@rule
def _pose(island: Island, state: State, unit: int, poses: Poses, row: int) -> None:
    x, z = place_of(state, unit)
    _stand(island, x, z, poses.positions, row)
    poses.ids[row] = int(state.status[unit, LIFE]) * len(state.status) + unit
    poses.teams[row] = island.team_of[unit]
    poses.healths[row] = state.status[unit, HEALTH]
    poses.headings[row] = int(state.heading[unit, HEADING]) * RADIANS
    poses.phases[row] = int(state.stride[unit]) / ONE


@rule
def _stand(island: Island, x: int, z: int, positions: Floats, row: int) -> None:
    """Write the point of land or sea at a place, splitting cells into triangles as replaykit does."""
    u = min(max(x / island.cell_size, 0.0), island.cells - 1e-9)
    v = min(max(z / island.cell_size, 0.0), island.cells - 1e-9)
    i, j, heights = int(u), int(v), island.heights
    u, v = u - i, v - j
    far = int(u + v > 1)
    corner = heights[j + far, i + far]
    height = corner + (heights[j, i + 1] - corner) * min(u, 1 - v) + (heights[j + 1, i] - corner) * min(v, 1 - u)
    positions[row, 0] = (x - width_of(island) / 2) / METRE
    positions[row, 1] = max(height, 0.0) / METRE
    positions[row, 2] = (z - width_of(island) / 2) / METRE


@rule
def _tumble(state: State, unit: int, poses: Poses, row: int) -> None:
    """Survivors somersault away from the blast and land on their feet. The dead land flat."""
    left = int(state.status[unit, AIR_LEFT]) / SECOND
    total = max(int(state.status[unit, AIR_TOTAL]) / SECOND, left)
    turns = int(total / SOMERSAULT_SECONDS + 0.5) + (0.25 if state.status[unit, HEALTH] == 0 else 0.0)
    pitch = 2 * math.pi * turns * (1 - left / total)
    away = math.atan2(float(state.velocity[unit, X]), float(state.velocity[unit, Z]))
    # A figure's origin is at its feet, but it should turn about its waist.
    waist = FIGURE_HEIGHT / 2 * min(4 * left / total, 1.0)
    poses.positions[row, 0] -= waist * math.sin(pitch) * math.sin(away)
    poses.positions[row, 1] += waist * (1 - math.cos(pitch)) + GRAVITY / 2 * left * (total - left)
    poses.positions[row, 2] -= waist * math.sin(pitch) * math.cos(away)
    rotation = tipped(float(poses.headings[row]), away, pitch)
    for axis in range(4):
        poses.rotations[row, axis] = rotation[axis]


@rule
def tipped(heading: float, toward: float, pitch: float) -> tuple[float, float, float, float]:
    """Return the quaternion of a thing that faces `heading` and is then tipped over `toward` a bearing."""
    sin, cos, axis = math.sin(pitch / 2), math.cos(pitch / 2), toward - heading / 2
    return sin * math.cos(axis), cos * math.sin(heading / 2), -sin * math.sin(axis), cos * math.cos(heading / 2)
