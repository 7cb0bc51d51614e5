"""The match as replaykit films it. Floats are allowed here, and nothing here changes the state."""

import math
from itertools import pairwise

import numpy as np

import replaykit as rk

from . import events
from .blasts import AIRCRAFT, AIRCRAFT_SPEED, APPROACH_TICKS, GRENADE_RADIUS, aircraft_offset
from .combat import CHEST_HEIGHT
from .fixed import METRE, ONE, SECOND, Ints, roll, turned
from .island import Island
from .jit import prepare
from .models import build_models
from .points import CAPTURE_TICKS
from .poses import FIGURE_HEIGHT, RADIANS, Floats, Poses, blank_poses, pose_soldiers, put_on_ground, tipped
from .reinforcements import LIVES
from .state import CLAIM, CLAIMANT, NONE, OWNER, STRIKE_CALLED, STRIKE_HEADING, State, X, Z

TEAM_NAMES = ("Red", "Blue", "Gold", "Mint")

# Metres and seconds.
MUZZLE_REACH = 0.7
CROWN_HEIGHT = 11.0
CROWN_SPIN = 0.7  # radians a second
BOMBING_HEIGHT = 24.0
CLIMB = 70.0  # of an aircraft, between the target and either end of its run
HALF_RUN = APPROACH_TICKS * AIRCRAFT_SPEED / METRE
AIRCRAFT_SCALE = 1.3

_RUN = [aircraft_offset(aircraft, age) for age in range(2 * APPROACH_TICKS) for aircraft in range(AIRCRAFT)]
_RUN_RIGHT, _RUN_AHEAD = np.array(_RUN, np.int64).T
_RUN_PART = _RUN_AHEAD / METRE / HALF_RUN
_CLEARANCE = BOMBING_HEIGHT * (1 - abs(_RUN_PART) / 2) - CLIMB * _RUN_PART**2
_MOMENTS = roll(0, np.arange(ONE, dtype=np.int64)) % ONE / ONE


class Show:
    def __init__(self, island: Island, state: State) -> None:
        self._island = island
        self._sites = self.on_ground(island.sites)
        self._first_prop = LIVES * len(island.team_of)  # ids below this are soldiers'
        prepare(pose_soldiers, island, state, blank_poses(1))

    def stage(self) -> rk.Stage:
        return rk.Stage(
            terrain=rk.Terrain(self._island.heights / METRE, self._island.cell_size / METRE),
            sea_level=0.0,
            teams=TEAM_NAMES[: self._island.players],
            models=dict(build_models()),
        )

    def on_ground(self, places: Ints) -> Floats:
        """Return the world positions of rows of the rules' x and z."""
        positions = np.empty((len(places), 3), np.float32)
        put_on_ground(self._island, np.ascontiguousarray(places, np.int64), positions)
        return positions

    def scene(self, state: State, tick: int) -> list[rk.Actors]:
        poses = blank_poses(len(state.status))
        standing, total = pose_soldiers(self._island, state, poses)
        soldiers = _soldiers(poses, slice(standing), slice(standing, total))
        return [*soldiers, *self._spawn_points(state, tick, np.arange(len(self._sites))), *self._aircraft(state, tick)]

    def sides(self, state: State, tick: int, player: int) -> tuple[list[rk.Actors], list[rk.Actors]]:
        """Return the scene in two parts: a player's own, and the rest."""
        poses = blank_poses(len(state.status))
        standing, total = pose_soldiers(self._island, state, poses)
        aircraft, parts = self._aircraft(state, tick), []
        for own in (True, False):
            rows = np.flatnonzero((poses.teams[:total] == player) == own)
            points = self._spawn_points(state, tick, np.flatnonzero((state.points[:, OWNER] == player) == own))
            flights = [flight for flight in aircraft if (flight.teams[0] == player) == own]
            parts.append([*_soldiers(poses, rows[rows < standing], rows[rows >= standing]), *points, *flights])
        return parts[0], parts[1]

    def _spawn_points(self, state: State, tick: int, number: Ints) -> list[rk.Actors]:
        """While a point is being taken its crown sinks, and half way it turns the claimant's colour."""
        points, crowns = state.points[number], self._sites[number]
        owners, claim = points[:, OWNER].astype(np.int64), points[:, CLAIM] / CAPTURE_TICKS
        crowns[:, 1] += CROWN_HEIGHT + 0.3 * np.sin(tick / SECOND + number) - np.sin(np.pi * claim)
        return [
            rk.Actors("tower", self._first_prop + number, self._sites[number], headings=number, teams=owners),
            rk.Actors(
                "crown",
                self._first_prop + len(self._sites) + number,
                crowns,
                headings=(tick / SECOND * CROWN_SPIN + number) % (2 * np.pi),
                teams=np.where(claim > 0.5, points[:, CLAIMANT], owners),
            ),
        ]

    def _aircraft(self, state: State, tick: int) -> list[rk.Actors]:
        return [
            self._flight(team, strike, tick - strike[STRIKE_CALLED])
            for team, strike in enumerate(state.teams.tolist())
            if 0 < tick - strike[STRIKE_CALLED] < 2 * APPROACH_TICKS
        ]

    def _flight(self, team: int, strike: list[int], age: int) -> rk.Actors:
        """Aircraft dive on the target and climb away, just high enough to clear all the land on their run.

        They grow from specks and shrink again, so that they do not pop into the picture.
        """
        off_x, off_z = turned(_RUN_RIGHT, _RUN_AHEAD, strike[STRIKE_HEADING])
        track = self.on_ground(np.column_stack([strike[X] + off_x, strike[Z] + off_z]))
        part, heading = age / APPROACH_TICKS - 1, strike[STRIKE_HEADING] * RADIANS
        positions = track[age * AIRCRAFT : (age + 1) * AIRCRAFT]
        positions[:, 1] = (track[:, 1] + _CLEARANCE).max() + CLIMB * part * part
        return rk.Actors(
            "aircraft",
            self._first_prop + 2 * len(self._sites) + team * AIRCRAFT + np.arange(AIRCRAFT),
            positions,
            rotations=tipped(heading, heading, -math.atan(2 * CLIMB * part / HALF_RUN)),
            scales=AIRCRAFT_SCALE * min(6 * (1 - abs(part)), 1),
            teams=team,
        )

    def cues(self, log: Ints, tick: int) -> list[rk.Cues]:
        rows = events.logged(log)
        rows = rows[rows[:, events.KIND].argsort(kind="stable")].astype(np.int64)
        paths = self.on_ground(rows[:, events.FROM_X : events.TO_Z + 1].reshape(-1, 2)).reshape(-1, 2, 3)
        sources = rows[:, events.SOURCE]
        offsets = _MOMENTS[(sources + tick) % ONE] * (sources != NONE)
        bounds = rows[:, events.KIND].searchsorted(np.arange(len(events.KINDS) + 1)).tolist()
        return [
            _cues(kind, rows[first:end], paths[first:end, 0], paths[first:end, 1], offsets[first:end])
            for kind, (first, end) in enumerate(pairwise(bounds))
            if end > first
        ]


def _soldiers(poses: Poses, standing: slice | Ints, thrown: slice | Ints) -> list[rk.Actors]:
    return [
        rk.Actors(
            "figure",
            poses.ids[rows],
            poses.positions[rows],
            headings=poses.headings[rows] if rows is standing else None,
            rotations=poses.rotations[rows] if rows is thrown else None,
            scales=FIGURE_HEIGHT,
            teams=poses.teams[rows],
            phases=poses.phases[rows],
            healths=poses.healths[rows],
        )
        for rows in (standing, thrown)
    ]


def _cues(kind: int, rows: Ints, starts: Floats, ends: Floats, offsets: Floats) -> rk.Cues:
    name, teams, amounts = events.KINDS[kind], rows[:, events.TEAM], rows[:, events.AMOUNT]
    if kind in (events.SHOT, events.THROW, events.HIT):
        starts[:, 1] += CHEST_HEIGHT / METRE
    if kind == events.SHOT:
        ends[:, 1] += amounts / METRE
        line = ends - starts
        starts += line * (MUZZLE_REACH / np.maximum(np.hypot(line[:, :1], line[:, 2:]), 1))
    if kind == events.THROW:
        return rk.Cues(name, starts, ends=ends, teams=teams, durations=amounts / SECOND)
    if kind == events.EXPLOSION:
        return rk.Cues(name, starts, strengths=amounts / GRENADE_RADIUS, teams=teams)
    travels = kind in (events.SHOT, events.ORDERED)
    return rk.Cues(name, starts, ends=ends if travels else None, teams=teams, offsets=offsets)
