"""The match as the kit films it. Floats are allowed here, and nothing here changes the state."""

import numpy as np
from numpy.typing import NDArray

import replaykit as rk

from . import events
from .blasts import AIRCRAFT, APPROACH_TICKS, GRENADE_RADIUS, aircraft_offset
from .combat import CHEST_HEIGHT
from .fixed import METRE, ONE, SECOND, TURN, Ints, roll, turned
from .island import Island, width_of
from .models import build_models
from .points import CAPTURE_TICKS, LIVES
from .state import (
    AIR_LEFT,
    AIR_TOTAL,
    CLAIM,
    CLAIMANT,
    HEALTH,
    LIFE,
    NONE,
    OWNER,
    STRIKE_CALLED,
    STRIKE_HEADING,
    State,
    X,
    Z,
)

Floats = NDArray[np.float64]

TEAM_NAMES = ("Red", "Blue", "Gold", "Mint")
RADIANS = 2 * np.pi / TURN

# Metres and seconds.
FIGURE_HEIGHT = 1.8
MUZZLE_REACH = 0.7
GRAVITY = 14.0
SOMERSAULT_SECONDS = 0.9
CROWN_HEIGHT = 11.0
CROWN_SPIN = 0.7  # radians a second
BOMBING_HEIGHT = 24.0
CLIMB = 70.0  # of an aircraft, between the target and either end of its run
AIRCRAFT_SCALE = 1.3


class Show:
    def __init__(self, island: Island) -> None:
        self._island = island
        self._half_width = width_of(island) // 2
        self._terrain = rk.Terrain(island.heights / METRE, island.cell_size / METRE)
        self._sites = self.on_ground(*island.sites.T)
        self._first_prop = LIVES * len(island.team_of)  # ids below this are soldiers'

    def stage(self) -> rk.Stage:
        teams = TEAM_NAMES[: self._island.players]
        return rk.Stage(terrain=self._terrain, sea_level=0.0, teams=teams, models=dict(build_models()))

    def on_ground(self, x: Ints, z: Ints) -> Floats:
        """Return the world positions of places that the rules give."""
        positions = np.empty((len(x), 3))
        east, south = (x - self._half_width) / METRE, (z - self._half_width) / METRE
        positions[:, 0], positions[:, 2] = east, south
        positions[:, 1] = np.maximum(self._terrain.height_at(east, south), 0.0)
        return positions

    def scene(self, state: State, tick: int) -> list[rk.Actors]:
        flying = state.status[:, AIR_LEFT] > 0
        return [
            self._standing(state, np.flatnonzero((state.status[:, HEALTH] > 0) & ~flying)),
            self._thrown(state, np.flatnonzero(flying)),
            *self._spawn_points(state, tick),
            *self._aircraft(state, tick),
        ]

    def _ids(self, state: State, units: Ints) -> Ints:
        return state.status[:, LIFE].take(units).astype(np.int64) * len(state.status) + units

    def _standing(self, state: State, units: Ints) -> rk.Actors:
        return rk.Actors(
            "figure",
            self._ids(state, units),
            self.on_ground(*state.position.take(units, axis=0).T),
            headings=state.heading.take(units) * RADIANS,
            scales=FIGURE_HEIGHT,
            teams=self._island.team_of.take(units),
            phases=state.stride.take(units) / ONE,
        )

    def _thrown(self, state: State, units: Ints) -> rk.Actors:
        """Survivors somersault and land on their feet. The dead land flat."""
        status = state.status[units]
        left = status[:, AIR_LEFT] / SECOND
        total = np.maximum(status[:, AIR_TOTAL] / SECOND, left)
        part = 1 - left / total
        pitch = 2 * np.pi * part * (np.round(total / SOMERSAULT_SECONDS) + (status[:, HEALTH] == 0) / 4)
        away = np.arctan2(state.velocity[units, X], state.velocity[units, Z], dtype=np.float64)
        positions = self.on_ground(*state.position[units].T)
        positions[:, 1] += GRAVITY / 2 * left * (total - left)
        # A figure's origin is at its feet, but it should tumble about its waist.
        waist = FIGURE_HEIGHT / 2 * np.minimum(4 * (1 - part), 1)
        lean = np.sin(pitch)
        positions += waist[:, None] * np.column_stack(
            [-lean * np.sin(away), 1 - np.cos(pitch), -lean * np.cos(away)]
        )
        return rk.Actors(
            "figure",
            self._ids(state, units),
            positions,
            rotations=_tipped(state.heading[units] * RADIANS, away, pitch),
            scales=FIGURE_HEIGHT,
            teams=self._island.team_of[units],
            phases=state.stride[units] / ONE,
        )

    def _spawn_points(self, state: State, tick: int) -> list[rk.Actors]:
        """While a point is being taken its crown sinks, and half way it turns the claimant's colour."""
        number = np.arange(len(self._sites))
        owners, claim = state.points[:, OWNER], state.points[:, CLAIM] / CAPTURE_TICKS
        crowns = self._sites.copy()
        crowns[:, 1] += CROWN_HEIGHT + 0.3 * np.sin(tick / SECOND + number) - np.sin(np.pi * claim)
        return [
            rk.Actors("tower", self._first_prop + number, self._sites, headings=number, teams=owners),
            rk.Actors(
                "crown",
                self._first_prop + len(number) + number,
                crowns,
                headings=(tick / SECOND * CROWN_SPIN + number) % (2 * np.pi),
                teams=np.where(claim > 0.5, state.points[:, CLAIMANT], owners),
            ),
        ]

    def _aircraft(self, state: State, tick: int) -> list[rk.Actors]:
        """Each strike's aircraft dive on the target and climb away, growing from specks and shrinking again."""
        flights = []
        for team, strike in enumerate(state.teams.tolist()):
            age = tick - strike[STRIKE_CALLED]
            if strike[STRIKE_CALLED] == NONE or not 0 < age < 2 * APPROACH_TICKS:
                continue
            offsets = np.array([aircraft_offset(aircraft, age) for aircraft in range(AIRCRAFT)])
            off_x, off_z = turned(offsets[:, 0], offsets[:, 1], strike[STRIKE_HEADING])
            positions = self.on_ground(strike[X] + off_x, strike[Z] + off_z)
            run = age / APPROACH_TICKS - 1
            positions[:, 1] = self._run_height(strike) + CLIMB * run * run
            heading = np.full(AIRCRAFT, strike[STRIKE_HEADING] * RADIANS)
            pitch = np.full(AIRCRAFT, -np.arctan(2 * CLIMB * run / _RUN_AHEAD[-1] * METRE))
            flights.append(
                rk.Actors(
                    "aircraft",
                    self._first_prop + 2 * len(self._sites) + team * AIRCRAFT + np.arange(AIRCRAFT),
                    positions,
                    rotations=_tipped(heading, heading, pitch),
                    scales=AIRCRAFT_SCALE * min(6 * (1 - abs(run)), 1),
                    teams=team,
                )
            )
        return flights

    def _run_height(self, strike: list[int]) -> float:
        """Return the height over the target at which a bombing run clears all the land beneath it."""
        off_x, off_z = turned(_RUN_RIGHT, _RUN_AHEAD, strike[STRIKE_HEADING])
        ground = self.on_ground(strike[X] + off_x, strike[Z] + off_z)[:, 1]
        run = _RUN_AHEAD / _RUN_AHEAD[-1]
        return float((ground + BOMBING_HEIGHT * (1 - abs(run) / 2) - CLIMB * run * run).max())

    def cues(self, log: Ints, tick: int) -> list[rk.Cues]:
        rows = events.logged(log).astype(np.int64)
        rows = rows[np.argsort(rows[:, events.KIND], kind="stable")]
        places = self.on_ground(*rows[:, events.FROM_X : events.TO_Z + 1].reshape(-1, 2).T)
        sources = rows[:, events.SOURCE]
        offsets = np.where(sources == NONE, 0, roll(tick, sources) % ONE / ONE)
        bounds = np.searchsorted(rows[:, events.KIND], np.arange(len(events.KINDS) + 1)).tolist()
        batches = [slice(*bounds[kind : kind + 2]) for kind in range(len(events.KINDS))]
        return [
            _cues(kind, rows[batch], places[0::2][batch], places[1::2][batch], offsets[batch])
            for kind, batch in enumerate(batches)
            if batch.stop > batch.start
        ]


_RUN = [
    aircraft_offset(aircraft, age) for age in range(0, 2 * APPROACH_TICKS + 1, 2) for aircraft in (0, 2, 1)
]
_RUN_RIGHT, _RUN_AHEAD = np.array(_RUN, np.int64).T


def _cues(kind: int, rows: Ints, starts: Floats, ends: Floats, offsets: Floats) -> rk.Cues:
    name, teams, amounts = events.KINDS[kind], rows[:, events.TEAM], rows[:, events.AMOUNT]
    if kind in (events.SHOT, events.THROW, events.HIT):
        starts[:, 1] += CHEST_HEIGHT / METRE
    if kind == events.SHOT:
        ends[:, 1] += amounts / METRE
        line = ends - starts
        starts += line * MUZZLE_REACH / np.maximum(np.linalg.norm(line, axis=1, keepdims=True), 1)
    if kind == events.THROW:
        return rk.Cues(name, starts, ends=ends, teams=teams, durations=amounts / SECOND)
    if kind == events.EXPLOSION:
        return rk.Cues(name, starts, strengths=amounts / GRENADE_RADIUS, teams=teams)
    travels = kind in (events.SHOT, events.ORDERED)
    return rk.Cues(name, starts, ends=ends if travels else None, teams=teams, offsets=offsets)


def _tipped(heading: Floats, toward: Floats, pitch: Floats) -> Floats:
    """Return the quaternions of things that face `heading` and are then tipped over `toward` a bearing."""
    sin, cos, axis = np.sin(pitch / 2), np.cos(pitch / 2), toward - heading / 2
    return np.column_stack(
        [sin * np.cos(axis), cos * np.sin(heading / 2), -sin * np.sin(axis), cos * np.cos(heading / 2)]
    )
