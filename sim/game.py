"""Skirmish as replaykit sees it."""

from collections.abc import Mapping, Sequence

import numpy as np

import replaykit as rk

from . import events
from .bot import decide
from .commands import obey, objection
from .control import CONTROLS, interpret
from .deployment import deploy
from .fixed import SECOND
from .grid import blank_grid, place_of
from .island import build_island
from .jit import prepare
from .options import read_options
from .orders import muster_ground, set_rally
from .poses import Floats
from .routes import Routes
from .show import TEAM_NAMES, Show
from .state import LAST_TICK, NONE, ORDER, ORDERS_A_TEAM, OWNER, RALLY, SCORE, SURRENDERED, X, Z, read_state
from .tick import advance
from .vision import Eyes

COMMANDS_A_TICK = 16  # obeyed from each player, which bounds what one letter can cost


class Skirmish:
    """Two to four armies fight over an island's spawn points. docs/skirmish.md gives the rules."""

    name = "skirmish"
    rules_version = 1
    oldest_rules_version = 1
    tick_rate = SECOND
    controls = CONTROLS

    def __init__(self, setup: rk.Setup) -> None:
        self._island, plan = build_island(read_options(setup))
        self._grid = blank_grid(self._island)
        self._log = events.blank_log(len(self._island.team_of))
        self._routes = Routes(self._island, self._island.players * ORDERS_A_TEAM)
        self._state = deploy(self._island, plan, self._routes)
        self._show = Show(self._island, self._state)
        self._eyes = Eyes(self._island)
        self._tick = 0
        self._routes_stale = True
        prepare(advance, self._island, self._state, self._grid, self._routes.distances, self._log, 0, True)

    def step(self, commands: Sequence[rk.Command]) -> None:
        events.clear(self._log)
        self._obey(commands)
        self._update_routes()
        playing = not self.finished
        self._tick = min(self._tick + 1, LAST_TICK)
        advance(self._island, self._state, self._grid, self._routes.distances, self._log, self._tick, playing)
        self._open_captured_points()

    def _update_routes(self) -> None:
        if self._routes_stale:
            self._routes.update(self._state.orders)
            self._routes_stale = False

    def _obey(self, commands: Sequence[rk.Command]) -> None:
        obeyed = [0] * self._island.players
        for command in commands:
            if self.refuse(command) is None:
                obeyed[command.player] += 1
                if obeyed[command.player] <= COMMANDS_A_TICK or command.kind == "surrender":
                    obey(self._island, self._state, self._log, self._tick, command)
                    self._routes_stale = True

    def _open_captured_points(self) -> None:
        for point, row in enumerate(self._state.points.tolist()):
            if row[OWNER] != NONE and row[RALLY] == NONE:
                set_rally(self._island, self._state, point, muster_ground(self._island, point))
                self._routes_stale = True

    def refuse(self, command: rk.Command) -> str | None:
        if self.finished:
            return "the match is over"
        return objection(self._island, self._state, self._tick, command)

    def bot(self, player: int) -> list[rk.Command]:
        return [] if self.finished else decide(self._island, self._state, self._tick, player)

    def control(self, player: int, gesture: rk.Gesture) -> list[rk.Command]:
        return interpret(self._island, self._state, player, gesture)

    def state(self) -> dict[str, object]:
        return {"tick": self._tick, **self._state._asdict()}

    def restore(self, state: Mapping[str, object]) -> None:
        self._tick, self._state = read_state(self._island, state)
        self._routes_stale = True
        events.clear(self._log)

    @property
    def finished(self) -> bool:
        return self._tick >= self._island.length_ticks or len(self._contenders()) < 2

    @property
    def winner(self) -> int | None:
        """The player with the best score of those who never surrendered, once the match is over.

        A tie goes to whoever holds more points, and then to the lower number.
        """
        if not self.finished:
            return None
        scores, owners = self._state.teams[:, SCORE].tolist(), self._state.points[:, OWNER].tolist()
        return max(self._contenders(), key=lambda team: (scores[team], owners.count(team)), default=None)

    def _contenders(self) -> list[int]:
        return [team for team, out in enumerate(self._state.teams[:, SURRENDERED].tolist()) if not out]

    def readouts(self) -> dict[str, int]:
        return dict(zip(TEAM_NAMES, self._state.teams[:, SCORE].tolist(), strict=False))

    def route(self, unit_id: int) -> Floats:
        """Return the way from a soldier to the goal of its order, as rows of x, y, z about a cell apart."""
        unit = unit_id % len(self._state.duty)
        goal_x, goal_z = self._state.orders[self._state.duty[unit, ORDER], [X, Z]].tolist()
        places = self._routes.trace(place_of(self._state, unit), (goal_x, goal_z))
        return self._show.on_ground(np.array(places, np.int64))

    def stage(self) -> rk.Stage:
        return self._show.stage()

    def scene(self) -> list[rk.Actors]:
        return self._show.scene(self._state, self._tick)

    def view(self, player: int) -> rk.View:
        """Others' scores would tell of points that the player cannot see, so they show only at the end."""
        if player not in range(self._island.players):  # kernels check no bounds
            raise ValueError(f"there is no player {player}")
        self._update_routes()
        scores = self.readouts()
        return rk.View(
            self._eyes.cell_size,
            self._eyes.visible(self._state, player),
            *self._show.sides(self._state, self._tick, player),
            paths=self._eyes.paths(self._state, self._routes.distances, player, self._tick),
            readouts=scores if self.finished else {TEAM_NAMES[player]: scores[TEAM_NAMES[player]]},
        )

    def cues(self) -> list[rk.Cues]:
        return self._show.cues(self._log, self._tick)
