"""The state at tick 0: each army drawn up in blocks, a short march from the points that it will contest."""

import numpy as np

from .fixed import METRE, ONE, SECOND, Ints, bearing, length, roll, turned
from .island import Island, cells_at
from .maps import Plan
from .orders import Place, muster_ground, set_rally, shape_of, write_order
from .routes import Routes
from .state import FULL_HEALTH, HEALTH, NEVER, ORDERS_A_TEAM, OWNER, STRIKE_READY, State, X, Z, blank_state
from .steering import SPACING, TOWER_RADIUS

OPENING_MARCH = 70 * METRE  # from a block's front rank to its point
FIRST_STRIKE_TICKS = 20 * SECOND
STRIKE_STAGGER_TICKS = 8 * SECOND


def deploy(island: Island, plan: Plan, routes: Routes) -> State:
    state = blank_state(island)
    state.status[:, HEALTH] = FULL_HEALTH
    taken = np.zeros(len(island.costs), np.bool_)
    for team, points in enumerate(plan.openings):
        army = np.arange(island.first_unit[team], island.first_unit[team + 1])
        blocks = zip(np.array_split(army, len(points)), points, strict=True)
        for order, (units, point) in enumerate(blocks, team * ORDERS_A_TEAM):
            if len(units):
                centre, facing = _start_line(island, routes, team, point, len(units))
                write_order(island, state, order, centre, facing, shape_of(2 * len(units)), NEVER)
                _draw_up(island, state, units, order, facing, taken)
        state.points[team, OWNER] = team
        set_rally(island, state, team, muster_ground(island, team))
        turn = (team + roll(island.seed, 0)) % island.players
        state.teams[team, STRIKE_READY] = FIRST_STRIKE_TICKS + turn * STRIKE_STAGGER_TICKS
    return state


def _start_line(island: Island, routes: Routes, team: int, point: int, count: int) -> tuple[Place, int]:
    """Return where on the route from its home to a point a block stands, and which way it faces."""
    x, z = island.sites[point].tolist()
    home_x, home_z = island.sites[team].tolist()
    march = min(OPENING_MARCH, length(x - home_x, z - home_z) // 2) + shape_of(count)[1] * SPACING // 2
    if point == len(island.sites) - 1 and island.players > 2:  # blocks meet at the centre corner to corner
        files, ranks = shape_of(count)
        march = max(march, (files + ranks) * SPACING // 2 + OPENING_MARCH // 2)
    route = routes.trace((home_x, home_z), (x, z))
    centre = next((at for at in route if length(x - at[X], z - at[Z]) <= march), route[0])
    return centre, bearing(x - centre[X], z - centre[Z])


def _draw_up(
    island: Island, state: State, units: Ints, order: int, facing: int, taken: np.typing.NDArray[np.bool_]
) -> None:
    """Stand units on the free places nearest to an order's goal. A block widens where the land cuts it."""
    files, ranks = shape_of(len(units))
    span = min(files + 8, 127)
    file, rank = (axis.ravel() for axis in np.mgrid[-span : span + 1, -span : span + 1].astype(np.int64))
    off_x, off_z = turned(file * SPACING, rank * SPACING, facing)
    x, z = off_x + state.orders[order, X], off_z + state.orders[order, Z]
    cells = cells_at(island, x, z)
    site_x, site_z = island.sites[island.zones[cells]].T
    free = (island.costs[cells] > 0) & ((x - site_x) ** 2 + (z - site_z) ** 2 > TOWER_RADIUS**2)
    ring = np.maximum(abs(4 * file + 1) * ONE // files, abs(4 * rank + 1) * ONE // ranks)
    choice = np.flatnonzero(free)
    chosen = np.resize(choice[np.lexsort((ring[choice], taken[cells[choice]]))], len(units))
    taken[cells[chosen]] = True
    state.position[units] = np.column_stack([x[chosen], z[chosen]])
    state.duty[units] = np.column_stack([np.full(len(units), order), file[chosen], rank[chosen]])
    state.heading[units] = facing
