"""Records a match as it is played."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from replaykit.core.errors import ContractError, UsageError
from replaykit.core.match import Command, Setup
from replaykit.core.values import plain
from replaykit.replay.journal import Journal
from replaykit.replay.records import MAX_LETTER_TICKS, MAX_PLAYERS, Header, Marker
from replaykit.replay.writer import Writer
from replaykit.simulation.contract import (
    GAME_FAULTS,
    Factory,
    Simulation,
    build_newest,
    can,
    close,
    fingerprint_at,
    identify,
)
from replaykit.simulation.loading import locate


class Recorder:
    """Builds a simulation, steps it, and writes its replay. Use it in a `with` block.

    Args:
        path: the replay to write.
        sim: the simulation's class, any callable from a `Setup` to one, or what `--sim` takes.
        metadata: anything to keep in the header.
        keyframes: whether to store states for fast seeking, if the simulation has `restore`.
        overwrite: whether an existing file may be replaced.

    Attributes:
        sim: the live game.
    """

    sim: Any

    def __init__(
        self,
        path: str | os.PathLike[str],
        sim: Factory | str,
        *,
        seed: int = 0,
        players: int = 1,
        options: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        keyframes: bool = True,
        overwrite: bool = False,
    ) -> None:
        setup = Setup(seed, players, options or {})
        game = build_newest(locate(sim), stored_setup(setup))
        self._owns_sim = True
        try:
            self._start(Path(path), game, setup, metadata, keyframes, overwrite)
        except BaseException:
            close(game)
            raise

    @classmethod
    def attach(
        cls,
        path: str | os.PathLike[str],
        sim: Simulation,
        setup: Setup,
        *,
        metadata: Mapping[str, Any] | None = None,
        keyframes: bool = True,
        overwrite: bool = False,
    ) -> Self:
        """Record a game that has its own loop, with `tick`. It was built from `setup`, and has not yet stepped."""
        recorder = cls.__new__(cls)
        recorder._owns_sim = False
        recorder._start(Path(path), sim, setup, metadata, keyframes, overwrite)
        return recorder

    def _start(
        self,
        path: Path,
        sim: Simulation,
        setup: Setup,
        metadata: Mapping[str, Any] | None,
        keyframes: bool,
        overwrite: bool,
    ) -> None:
        self.sim = sim
        header, opening = header_of(sim, setup, metadata), sim.state()
        fingerprint_at(opening, 0)  # a state that cannot be stored must leave no file
        self._players = header.setup.players
        self._mid_tick = self._closed = False
        self._reason: str | None = None
        self._writer = Writer(path, header, overwrite=overwrite)
        self._journal = Journal(self._writer, header.tick_rate, keyframes=keyframes and can(sim, "restore"))
        self._journal.reach(opening)

    @property
    def ticks(self) -> int:
        """How many ticks have been recorded."""
        return self._writer.record_order.ticks

    def step(self, commands: Iterable[Command] = (), *, ticks: int = 1) -> None:
        """Store a letter, then step the simulation with it. Its commands apply on the first of its `ticks`."""
        if type(ticks) is not int or not 1 <= ticks <= MAX_LETTER_TICKS:
            raise UsageError(f"a letter covers from 1 to {MAX_LETTER_TICKS:,} ticks, not {ticks!r}")
        stored = self._begin(commands, ticks)
        try:
            self.sim.step(stored)
            for _ in range(ticks - 1):
                self._journal.reach(self.sim.state())
                self.sim.step([])
            self._finish()
        except BaseException as error:
            self._abandon(error)
            raise

    @contextmanager
    def tick(self, commands: Iterable[Command] = ()) -> Iterator[list[Command]]:
        """Store a letter, and yield its commands as they will be read back. Step the game once in the block."""
        stored = self._begin(commands)
        try:
            yield stored
            self._finish()
        except BaseException as error:
            self._abandon(error)
            raise

    def mark(self, name: str) -> None:
        """Name the present tick, for camera scripts and `--from`."""
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"a marker's name is text, not {name!r}")
        self._check_open()
        self._writer.marker(Marker(self.ticks, plain(name, "the marker's name")))

    def close(self) -> None:
        """End the file. Leaving the `with` block does this."""
        if self._closed:
            return
        self._closed = True
        try:
            ordinary = "finished" if getattr(self.sim, "finished", False) else "stopped"
            self._writer.close(self._reason or ("interrupted" if self._mid_tick else ordinary))
        finally:
            if self._owns_sim:
                close(self.sim)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error:
            self._reason = self._reason or "interrupted"
        self.close()

    def _begin(self, commands: Iterable[Command], ticks: int = 1) -> list[Command]:
        self._check_open()
        if self._mid_tick:
            raise UsageError(f"{self._writer.path}: tick {self.ticks} never finished, so the recording cannot go on")
        stored = [stored_command(command, self._players) for command in commands]
        self._journal.begin(stored, ticks)
        self._mid_tick = True
        return stored

    def _finish(self) -> None:
        self._journal.reach(self.sim.state())
        self._mid_tick = False

    def _abandon(self, error: BaseException) -> None:
        self._reason = "crashed" if isinstance(error, GAME_FAULTS) else "interrupted"

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError(f"{self._writer.path}: the recorder is closed")
        if self._writer.failure:
            raise self._writer.failure


def header_of(sim: Simulation, setup: Setup, metadata: Mapping[str, Any] | None = None) -> Header:
    name, newest, _, rate = identify(sim)
    version = newest if setup.rules_version is None else setup.rules_version
    return Header(name, version, rate, stored_setup(setup), plain(dict(metadata or {}), "metadata"))


def stored_command(command: Command, players: int) -> Command:
    """Return a command as it will be read back."""
    if not isinstance(command, Command):
        raise ContractError(f"a step takes a list of rk.Command, and this one has a {type(command).__name__}")
    player, kind, args = (plain(getattr(command, part), f"a command's {part}") for part in ("player", "kind", "args"))
    if type(player) is not int or not 0 <= player < players:
        raise ContractError(f"a command is from player {player!r}, and the match has {players}, counted from 0")
    if type(kind) is not str or type(args) is not dict:
        raise ContractError("a command's kind is a str, and its args are a mapping")
    return Command(player, kind, args)


def stored_setup(setup: Setup) -> Setup:
    try:
        seed, players = operator.index(setup.seed), operator.index(setup.players)
    except TypeError:
        raise UsageError(f"seed and players are integers, not {setup.seed!r} and {setup.players!r}") from None
    if not 0 <= players <= MAX_PLAYERS:
        raise UsageError(f"players is {players}; give from 0 to {MAX_PLAYERS}")
    return Setup(int(seed), int(players), plain(dict(setup.options), "options"))
