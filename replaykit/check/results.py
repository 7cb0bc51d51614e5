"""Checks what a game's optional methods return, as a film, a host or the window would."""

from collections.abc import Sequence
from functools import cached_property

from replaykit.assets.colormaps import color_table
from replaykit.assets.stage import load_stage
from replaykit.core.errors import ContractError
from replaykit.scene.actors import ActorTable
from replaykit.scene.batches import Actors, Loops
from replaykit.scene.cues import cue_rows
from replaykit.scene.drawings import Grid
from replaykit.scene.loops import loop_rows
from replaykit.scene.view import given_others
from replaykit.scene.world import LoadedStage
from replaykit.simulation.game import Game, sim_errors

CHECKED_METHODS = ("stage", "scene", "cues", "view", "readouts", "picture")


class ResultChecker:
    """Asks a game for all that it can show, a tick at a time.

    Attributes:
        faults: for each method that gave something unusable, the first tick and the cause.
    """

    def __init__(self, game: Game, players: int) -> None:
        self._game, self._players = game, players
        self._methods = [method for method in CHECKED_METHODS if game.has_method(method) and method != "stage"]
        self.faults: dict[str, tuple[int, str]] = {}

    def check_tick(self) -> None:
        stage = self._stage
        for method in (method for method in self._methods if method not in self.faults):
            try:
                self._check(method, stage)
            except ContractError as error:
                self.faults[method] = self._game.tick, str(error)

    @cached_property
    def _stage(self) -> LoadedStage | None:
        try:
            return load_stage(self._game.stage())
        except ContractError as error:
            self.faults["stage"] = 0, str(error)
            return None

    def _check(self, method: str, stage: LoadedStage | None) -> None:
        game = self._game
        if method == "scene":
            scene = game.scene()
            self._check_actors(method, scene.actors, scene.loops, stage)
            with sim_errors(method, game.tick):
                for grid in (each for each in scene.drawings if isinstance(each, Grid) and each.values.ndim == 2):
                    color_table(grid.colormap)
        elif method == "cues":
            batches = game.cues()
            if stage:
                with sim_errors(method, game.tick):
                    cue_rows(batches, stage, game.tick, float(game.identity.tick_rate))
        elif method == "view":
            for view in map(game.view, range(self._players)):
                game.readouts(view)
                self._check_actors(method, [*view.own, *given_others(view)], [], stage)
        elif method == "readouts":
            game.readouts()
        else:
            game.picture()

    def _check_actors(
        self, method: str, batches: Sequence[Actors], loops: Sequence[Loops], stage: LoadedStage | None
    ) -> None:
        if stage:
            with sim_errors(method, self._game.tick):
                loop_rows(loops, ActorTable.of(batches, stage), stage, 0)
