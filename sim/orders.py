"""Giving orders: a goal for some of a team's units, and a place in a formation there for each of them."""

from math import isqrt

import numpy as np

from .fixed import METRE, Ints, bearing, direction, length, turned
from .flood import FLAT_COST
from .island import Island, nearest_footing
from .reinforcements import RALLY_RANKS, wave_width
from .state import FILE, NEVER, ORDER, ORDERS_A_TEAM, OWNER, RALLY, RANK, State, X, Z, on_field
from .steering import SPACING

BREADTH = 2  # a formation has about this many files for each rank
MOST_FILES = 255
FORMING_ROOM = 10 * METRE  # beyond a formation's corner, within which units make for their places
MUSTER_DISTANCE = 30 * METRE  # from a point to its rally, until its owner sets one

Place = tuple[int, int]


def shape_of(count: int) -> tuple[int, int]:
    """Return the files and ranks of a formation."""
    files = min(isqrt(count * BREADTH), count, MOST_FILES)
    return files, -(-count // files)


def send(island: Island, state: State, units: Ints, goal: Place, tick: int) -> None:
    """Order some units, all of one team, to form up at a goal, facing the way that they came."""
    x, z = state.position[units].astype(np.int64).T
    files, ranks = shape_of(len(units))
    goal = nearest_footing(island, *goal)
    facing = bearing(goal[X] - int(x.sum()) // len(units), goal[Z] - int(z.sum()) // len(units))
    order = free_order(island, state, int(island.team_of[units[0]]), leaving=units)
    write_order(island, state, order, goal, facing, (files, ranks), tick)

    # The leftmost take the left file and the foremost the front rank, so that few paths cross.
    way_x, way_z = direction(facing)
    file = np.empty(len(units), np.int64)
    file[np.argsort(z * way_x - x * way_z, kind="stable")] = np.arange(len(units)) // ranks
    line_up = np.lexsort((-(x * way_x + z * way_z), file))
    state.duty[units, ORDER] = order
    state.duty[units, FILE] = file - int(file.max()) // 2
    state.duty[units[line_up], RANK] = np.clip(ranks // 2 - np.arange(len(units)) % ranks, -127, 127)


def set_rally(island: Island, state: State, point: int, goal: Place) -> None:
    """Send a point's future reinforcements to a goal."""
    site_x, site_z = island.sites[point].tolist()
    goal = nearest_footing(island, *goal)
    order = free_order(island, state, int(state.points[point, OWNER]))
    facing = bearing(goal[X] - site_x, goal[Z] - site_z)
    write_order(island, state, order, goal, facing, (wave_width(island), RALLY_RANKS), NEVER)
    state.points[point, RALLY] = order


def muster_ground(island: Island, point: int) -> Place:
    """Return a point's first rally: beside it, toward the middle of the island."""
    x, z = island.sites[point].tolist()
    middle_x, middle_z = island.sites[-1].tolist()
    off_x, off_z = turned(0, MUSTER_DISTANCE, bearing(middle_x - x, middle_z - z))
    return x + off_x, z + off_z


def write_order(
    island: Island, state: State, order: int, goal: Place, facing: int, shape: tuple[int, int], tick: int
) -> None:
    corner = length(shape[0] * SPACING // 2, shape[1] * SPACING // 2)
    reach = (corner * 5 // 4 + FORMING_ROOM + island.cell_size) * FLAT_COST // island.cell_size
    state.orders[order] = (*goal, facing, reach, tick, 0)


def free_order(island: Island, state: State, team: int, leaving: Ints | None = None) -> int:
    """Return the team's row of orders that the fewest units follow. Any that do will follow the new one."""
    following = on_field(state)
    if leaving is not None:
        following[leaving] = False
    army = slice(island.first_unit[team], island.first_unit[team + 1])
    followers = np.bincount(state.duty[army, ORDER][following[army]], minlength=len(state.orders))
    rallies = state.points[:, RALLY]
    followers[rallies[rallies >= 0]] = len(following) + 1
    first = team * ORDERS_A_TEAM
    return first + int(followers[first : first + ORDERS_A_TEAM].argmin())
