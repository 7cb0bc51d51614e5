"""A person's place in a match, on this machine or another. Either way the window follows the replay that it writes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Protocol, Self

from replaykit.core.errors import DivergedError, UsageError
from replaykit.core.log import Log
from replaykit.core.match import Command, Gesture, Setup
from replaykit.core.progress import Progress
from replaykit.live.connection import Connection
from replaykit.replay.playback import Run, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.recorder import GameRecorder, stored_setup
from replaykit.replay.records import SIGHTINGS
from replaykit.simulation.bots import bot_commands
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.game import Game, build_sim, check_player


class MatchDriver(Protocol):
    """`player` is None for one who only watches. `paced` is whether the match waits for the window."""

    path: Path
    paced: bool

    @property
    def player(self) -> int | None: ...

    def act(self, gesture: Gesture) -> None: ...

    def keep_up(self, tick: int, say: Log) -> None:
        """Called for each frame, with the tick that the window is about to need."""

    def close(self) -> None: ...


class LocalMatch:
    """A match against the game's bots."""

    paced = True

    def __init__(self, path: Path, game: Game, setup: Setup, player: int, *, overwrite: bool) -> None:
        self.path, self.player, self._players = path, player, setup.players
        self._gestures: list[Gesture] = []
        try:
            check_playable(game, player, setup.players)
            self._recorder = GameRecorder.of_game(path, game, setup, overwrite=overwrite)
        except BaseException:
            game.close()
            raise

    @classmethod
    def new(cls, path: Path, factory: Factory, setup: Setup, *, overwrite: bool) -> Self:
        return cls(path, Game(build_sim(factory, stored_setup(setup))), setup, 0, overwrite=overwrite)

    @classmethod
    def taking_over(cls, path: Path, replay: Replay, sim: SimLike, player: int, tick: int, progress: Progress) -> Self:
        """Play a replay's letters up to a tick into a new file."""
        driver = cls(path, Run(replay, factory_for(replay, sim)).game, replay.header.setup, player, overwrite=True)
        recorder = driver._recorder
        try:
            for commands, expected in islice(replay.steps(), 1, tick + 1 - replay.header.first_tick):
                for marker in (each for each in replay.summary.index.markers if each.tick == recorder.ticks):
                    recorder.mark(marker.name)
                recorder.step(commands)
                progress("replay", recorder.ticks, tick)
                if recorder.ticks == tick and expected and expected.checksum != recorder.game.fingerprint().checksum:
                    raise DivergedError(f"{replay.name} does not play as recorded; `replaykit verify` says where")
            recorder.mark("take over")
        except BaseException:
            driver.close()
            raise
        return driver

    def act(self, gesture: Gesture) -> None:
        self._gestures.append(gesture)

    def keep_up(self, tick: int, say: Log) -> None:
        recorder, game = self._recorder, self._recorder.game
        while recorder.ticks < tick and not game.finished:
            commands = bot_commands(game, (each for each in range(self._players) if each != self.player))
            recorder.step([*self._own_commands(say), *commands])
            if game.finished:
                recorder.close()

    def close(self) -> None:
        self._recorder.close()
        self._recorder.game.close()

    def _own_commands(self, say: Log) -> list[Command]:
        game, allowed = self._recorder.game, []
        while self._gestures:
            for command in game.control(self.player, self._gestures.pop(0)):
                if reason := game.refuse(command):
                    say(f"{command.kind} is refused: {reason}")
                else:
                    allowed.append(command)
        return allowed


class RemoteMatch:
    """A live match. Its connection has a thread of its own, so that a slow frame holds up no one else."""

    paced = False

    def __init__(self, path: Path, connection: Connection, *, plays: bool) -> None:
        self.path, self.player, self._connection = path, connection.player if plays else None, connection
        self._leaving, self._thread = threading.Event(), ThreadPoolExecutor(1, "replaykit-client")
        self._running = self._thread.submit(self._run)

    def act(self, gesture: Gesture) -> None:
        self._connection.send(gesture)

    def keep_up(self, tick: int, say: Log) -> None:
        if self._running.done():
            self._running.result()

    def close(self) -> None:
        self._leaving.set()
        self._thread.shutdown()

    def _run(self) -> None:
        with self._connection as connection:
            while not self._leaving.is_set() and connection.update(0.02):
                pass


def check_playable(game: Game, player: int, players: int) -> None:
    check_player(player, players)
    if game.identity.name == SIGHTINGS:
        raise UsageError("sightings hold only what one player saw; take over in the full replay")
    if not game.has_method("control"):
        raise UsageError(f"{game.identity.name} can only be watched; give it a method control(player, gesture)")
