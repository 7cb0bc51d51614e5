"""A general with no memory: every few seconds it looks at the state and gives the one order most needed.

Its moods come from the seed and the clock. It spends part of each campaign gathering reinforcements into
blocks and the rest attacking, which gives a match its lulls and climaxes.
"""

import numpy as np

import replaykit as rk

from .commands import to_metres
from .fixed import METRE, SECOND, TURN, Ints, bearing, length, lengths, roll, turned
from .island import Island, cells_at, nearest_footing, width_of
from .orders import Place
from .points import CAPTURE_RADIUS, is_finale
from .state import (
    GIVEN,
    HEADING,
    HEALTH,
    NEVER,
    NONE,
    ORDER,
    OWNER,
    RALLY,
    SCORE,
    STRIKE_READY,
    SURRENDERED,
    State,
    X,
    Z,
)

THINK_TICKS = 2 * SECOND
OPENING_TICKS = 3  # one for each block of the first army
CAMPAIGN_TICKS = 70 * SECOND
GATHER_TICKS = 18 * SECOND  # at the start of each campaign
PATIENCE_TICKS = 10 * SECOND  # before a unit that has been given an order is given another
SECTORS = 12  # along each side of the map, for finding crowds
HOPELESS_ODDS = 3
FLANK_ANGLE = TURN // 5

# What counts for and against an objective.
WHIM = 170
BATTLE_WORTH = 190  # once half an army is there
PRIZE_WORTH = 70
CROWDING_COST = 150  # for a whole army of one's own
DISTANCE_COST = 1200  # for the width of the map
POINTLESS = 2000


def decide(island: Island, state: State, tick: int, player: int) -> list[rk.Command]:
    opening = tick < OPENING_TICKS
    due = (tick + player * THINK_TICKS // island.players) % THINK_TICKS == 0
    if not (opening or due) or state.teams[player, SURRENDERED]:
        return []
    general = General(island, state, tick, player)
    if opening:
        command = general.open()
    elif tick // THINK_TICKS % 3 == 0:
        command = general.strike() or general.rally() or general.retreat() or general.advance()
    else:
        command = general.strike() or general.advance() or general.retreat() or general.rally()
    return [command] if command else []


class General:
    """One player's view of one tick. Each plan returns a command, or None if it is not called for."""

    def __init__(self, island: Island, state: State, tick: int, player: int) -> None:
        self.island, self.state, self.tick, self.player = island, state, tick, player
        self.x, self.z = state.position[:, X].astype(np.int64), state.position[:, Z].astype(np.int64)
        alive = state.status[:, HEALTH] > 0
        self.ours, self.theirs = alive & (island.team_of == player), alive & (island.team_of != player)
        self.fighting = state.target != NONE
        self.sector_size = -(-width_of(island) // SECTORS)
        self.sectors = self.z // self.sector_size * SECTORS + self.x // self.sector_size
        self.army = int(island.first_unit[player + 1] - island.first_unit[player])
        self.held = state.points[:, OWNER] == player
        # A unit counts toward the point that it is fighting near, or else the one that it is bound for.
        goals = island.zones[cells_at(island, state.orders[:, X], state.orders[:, Z])]
        here = island.zones[cells_at(island, self.x, self.z)]
        self.zones = np.where(self.fighting, here, goals[state.duty[:, ORDER]])
        self.friends = np.bincount(self.zones[self.ours], minlength=len(island.sites))
        self.foes = np.bincount(self.zones[self.theirs], minlength=len(island.sites))
        self.threatened = self.held & (self.foes * 10 > self.army)
        campaign, into = divmod(tick + roll(island.seed, player) % GATHER_TICKS + GATHER_TICKS, CAMPAIGN_TICKS)
        self.mood = roll(island.seed + player, campaign)
        self.gathering = into < GATHER_TICKS and not is_finale(island, tick)

    def open(self) -> rk.Command | None:
        """Send one block of the first army to the point that it faces."""
        orders = self.state.duty[:, ORDER]
        unordered = np.flatnonzero(self.ours & (self.state.orders[orders, GIVEN] == NEVER))
        if not len(unordered):
            return None
        units = np.flatnonzero(self.ours & (orders == orders[unordered[0]]))
        centre = self._centre(units)
        ahead_x, ahead_z = turned(0, 60 * METRE, int(self.state.heading[units[0], HEADING]))
        point = int(self._gaps((centre[X] + ahead_x, centre[Z] + ahead_z)).argmin())
        radius = int(lengths(self.x[units] - centre[X], self.z[units] - centre[Z]).max())
        return self._move(centre, radius, self._site(point))

    def strike(self) -> rk.Command | None:
        """Bomb the thickest of the enemy's firing lines, along its length."""
        if self.tick < self.state.teams[self.player, STRIKE_READY]:
            return None
        facing_us = self.theirs & self.fighting & self.ours[self.state.target]
        units = self._crowd(facing_us)
        if len(units) * 20 < self.army:
            return None
        centre = self._centre(units)
        unit = units[lengths(self.x[units] - centre[X], self.z[units] - centre[Z]).argmin()]
        enemy_x, enemy_z = self._centre(self.state.target[units])
        across = bearing(centre[X] - enemy_x, centre[Z] - enemy_z)
        heading = (across + (TURN // 4 if self.mood % 2 else -TURN // 4)) % TURN * 360 // TURN
        return self._command("airstrike", (int(self.x[unit]), int(self.z[unit])), heading=heading)

    def retreat(self) -> rk.Command | None:
        """Pull a badly outnumbered group back to the nearest point that is safe."""
        units = self.ours & self.fighting & self._patient()
        hopeless = self._near(self.theirs) > HOPELESS_ODDS * self._near(self.ours)
        group = self._crowd(units & hopeless[self.sectors])
        safe = self.held & (self.foes <= self.friends)
        if len(group) * 30 < self.army or not safe.any():
            return None
        centre = self._centre(group)
        gaps = self._gaps(centre)
        point = int(np.where(safe, gaps, gaps.max() + 1).argmin())
        if gaps[point] < 3 * CAPTURE_RADIUS:
            return None
        return self._move(centre, self.sector_size, self._site(point))

    def advance(self) -> rk.Command | None:
        """Send the largest idle group at an objective: round the side, if there is a fight there already."""
        idle = self.ours & ~self.fighting & ~self.state.velocity.any(axis=1) & self._patient()
        group = self._crowd(idle & ~self.threatened[self.zones])
        if len(group) * (4 if self.gathering else 50) < self.army:
            return None
        centre = self._centre(group)
        point = self._objective(centre)
        x, z = goal = self._site(point)
        gap = length(x - centre[X], z - centre[Z])
        contested = min(self.friends[point], self.foes[point]) * 10 > self.army
        if contested and gap > 2 * self.sector_size and roll(self.mood, self.tick) % 2:
            side = FLANK_ANGLE if roll(self.mood, point) % 2 else -FLANK_ANGLE
            off_x, off_z = turned(0, 3 * self.sector_size // 2, bearing(centre[X] - x, centre[Z] - z) + side)
            goal = nearest_footing(self.island, x + off_x, z + off_z)
        return self._move(centre, 5 * self.sector_size // 4, goal)

    def rally(self) -> rk.Command | None:
        """Point reinforcements at an objective, or, while gathering, at a spot on the way to it."""
        for point in np.roll(np.flatnonzero(self.held), self.tick // THINK_TICKS).tolist():
            x, z = self._site(point)
            goal = to_x, to_z = self._site(self._objective((x, z), besides=point))
            if self.gathering:
                goal = nearest_footing(self.island, x + (to_x - x) // 3, z + (to_z - z) // 3)
            order = self.state.points[point, RALLY]
            old_x, old_z = self.state.orders[order, [X, Z]].tolist()
            if order == NONE or length(goal[X] - old_x, goal[Z] - old_z) > CAPTURE_RADIUS:
                return self._command("rally", goal, point=point)
        return None

    def _objective(self, start: Place, besides: int = NONE) -> int:
        """Choose a point to take or to save: near, where the enemy is massing, and best the leader's."""
        owners, scores = self.state.points[:, OWNER], self.state.teams[:, SCORE]
        points = np.arange(len(owners), dtype=np.int64)
        worth = roll(self.mood, points) % WHIM - self._gaps(start) * DISTANCE_COST // width_of(self.island)
        worth += np.minimum(self.foes * 2 * BATTLE_WORTH // self.army, BATTLE_WORTH)
        worth -= self.friends * CROWDING_COST // self.army
        worth += (((owners == scores.argmax()) & ~self.held) | (owners == NONE)) * PRIZE_WORTH
        worth -= (self.held & ~self.threatened) * POINTLESS
        worth -= (((owners == points) & ~self.held) | (points == besides)) * 2 * POINTLESS
        return int(worth.argmax())

    def _patient(self) -> np.typing.NDArray[np.bool_]:
        waited: np.typing.NDArray[np.bool_] = self.tick - self.state.orders[:, GIVEN] >= PATIENCE_TICKS
        return waited[self.state.duty[:, ORDER]]

    def _near(self, units: np.typing.NDArray[np.bool_]) -> Ints:
        """Count the units in and around each sector."""
        counts = np.zeros((SECTORS + 2, SECTORS + 2), np.int64)
        counts[1:-1, 1:-1] = np.bincount(self.sectors[units], minlength=SECTORS**2).reshape(SECTORS, -1)
        rows = counts[:-2] + counts[1:-1] + counts[2:]
        near: Ints = rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
        return near.ravel()

    def _crowd(self, units: np.typing.NDArray[np.bool_]) -> Ints:
        """Return those of some units that stand in or near the sector with the most of them."""
        rows = np.flatnonzero(units)
        if not len(rows):
            return rows
        x, z = self._centre(rows[self.sectors[rows] == np.bincount(self.sectors[rows]).argmax()])
        return rows[lengths(self.x[rows] - x, self.z[rows] - z) <= self.sector_size]

    def _centre(self, units: Ints) -> Place:
        return int(self.x[units].sum()) // len(units), int(self.z[units].sum()) // len(units)

    def _site(self, point: int) -> Place:
        return int(self.island.sites[point, X]), int(self.island.sites[point, Z])

    def _gaps(self, place: Place) -> Ints:
        return lengths(self.island.sites[:, X] - place[X], self.island.sites[:, Z] - place[Z])

    def _move(self, centre: Place, radius: int, goal: Place) -> rk.Command:
        to_x, to_z = (to_metres(self.island, along) for along in goal)
        return self._command("move", centre, radius=radius // METRE + 2, to_x=to_x, to_z=to_z)

    def _command(self, kind: str, place: Place, **args: int) -> rk.Command:
        x, z = (to_metres(self.island, along) for along in place)
        return rk.Command(self.player, kind, {"x": x, "z": z, **args})
