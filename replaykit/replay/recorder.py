"""Records a match as it is played."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, ClassVar, Self
from weakref import WeakValueDictionary

from replaykit.core.errors import ContractError, UsageError
from replaykit.core.match import Command, Setup
from replaykit.core.progress import Progress, no_progress
from replaykit.core.values import plain
from replaykit.replay.building import OpenedGame
from replaykit.replay.journal import Journal, take_keyframe
from replaykit.replay.logs import LogValue, LogWriter
from replaykit.replay.records import MAX_LETTER_TICKS, MAX_PLAYERS, Header, Marker
from replaykit.replay.writer import Writer
from replaykit.simulation.bots import WatchedBots
from replaykit.simulation.contract import GAME_FAULTS, Factory, Simulation, is_rules_version
from replaykit.simulation.game import Game, build_sim, sim_errors
from replaykit.simulation.loading import locate

if TYPE_CHECKING:
    from replaykit.replay.baker import Baker

_recorders: "WeakValueDictionary[tuple[int, str], Recorder]" = WeakValueDictionary()
"""The last one for each process and file."""


class Recorder:
    """Builds a simulation, steps it, and writes its replay. Use it in a `with` block.

    Args:
        path: the replay to write.
        sim: the simulation's class, any callable from a `Setup` to one, or what `--sim` takes.
        metadata: anything to keep in the header.
        keyframes: whether to store states for fast seeking, if the simulation has `restore`.
        overwrite: whether an existing file may be replaced.
        bake: whether to keep all that the game shows too, so that the replay can be filmed without it.
        tolerance: as for `replaykit bake`, in metres.

    Attributes:
        sim: the live game. One that has its own loop, and makes a new object at each step, may set it.
    """

    sim: Any
    _wraps_errors: ClassVar[bool] = False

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
        bake: bool = False,
        tolerance: float | None = None,
    ) -> None:
        setup = Setup(seed, players, options or {})
        path = Path(path).absolute()
        self._game = Game(self._build(locate(sim), stored_setup(setup)), wrap_errors=self._wraps_errors)
        self._owns_sim = True
        try:
            self._start(path, setup, metadata, keyframes, overwrite, bake, tolerance)
        except BaseException:
            self._game.close()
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
        bake: bool = False,
        tolerance: float | None = None,
    ) -> Self:
        """Record a game that has its own loop, with `tick`. It was built from `setup`, and has not yet stepped."""
        recorder = cls.__new__(cls)
        recorder._game = Game(sim, wrap_errors=cls._wraps_errors)
        recorder._owns_sim = False
        recorder._start(Path(path).absolute(), setup, metadata, keyframes, overwrite, bake, tolerance)
        return recorder

    def _build(self, factory: Factory, setup: Setup) -> Simulation:
        with sim_errors("__init__") if self._wraps_errors else nullcontext():
            return build_sim(factory, setup)

    def _start(
        self,
        path: Path,
        setup: Setup,
        metadata: Mapping[str, Any] | None,
        keyframes: bool,
        overwrite: bool,
        bake: bool,
        tolerance: float | None,
    ) -> None:
        self.sim = self._game.sim
        header, opening = header_of(self._game, setup, metadata), self._game.state()
        self._game.fingerprint(opening)  # a state that cannot be stored must leave no file
        if isinstance(self._game, OpenedGame):
            header = replace(header, opening=take_keyframe(self._game), start_tick=self._game.tick)
        if tolerance is not None and not bake:
            raise UsageError("a tolerance is for baking; give bake=True too")
        self._baker = self._new_baker(tolerance) if bake else None
        if self._baker:
            self._baker.add()
        self._players = header.setup.players
        self._closed = False
        self._reason: str | None = None
        self._result: Mapping[str, float] = {}
        place = os.getpid(), os.path.realpath(path)
        if overwrite and not self._wraps_errors and (earlier := _recorders.get(place)):
            earlier.close()  # as when a notebook's cell is run again
        self._writer = Writer(path, header, overwrite=overwrite)
        self._logs = LogWriter(self._writer, header.tick_rate)
        _recorders[place] = self
        self._journal = Journal(self._game, self._writer, keyframes=keyframes, opening=opening)
        if self._baker:
            self._journal.after_tick = self._bake_tick
            self._write_baked()

    @property
    def ticks(self) -> int:
        """How many ticks have been recorded."""
        return self._writer.ticks

    def step(self, commands: Iterable[Command] = (), *, ticks: int = 1) -> None:
        """Store a letter, then step the simulation with it. Its commands apply on the first of its `ticks`."""
        if type(ticks) is not int or not 1 <= ticks <= MAX_LETTER_TICKS:
            raise UsageError(f"a letter covers from 1 to {MAX_LETTER_TICKS:,} ticks, not {ticks!r}")
        stored = self._stored(commands)
        self._game.sim = self.sim
        try:
            self._journal.play(stored, ticks)
        except BaseException as error:
            self._abandon(error)
            raise

    @contextmanager
    def tick(self, commands: Iterable[Command] = ()) -> Iterator[list[Command]]:
        """Store a letter, and yield its commands as they will be read back. Step the game once in the block."""
        stored = self._stored(commands)
        self._journal.store_letter(stored)
        try:
            yield stored
            self._game.count_step(self.sim)
            self._journal.store_checksum()
        except BaseException as error:
            self._abandon(error)
            raise

    def mark(self, name: str) -> None:
        """Name the present tick, for camera scripts and `--from`."""
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"a marker's name is text, not {name!r}")
        self._check_open()
        self._writer.marker(Marker(self.ticks, plain(name, "the marker's name")))

    def log(self, name: str, value: LogValue) -> None:
        """Keep a number, a text, a drawing or a list of drawings at the present tick, outside the checksum.

        It stands until the name is logged again; None ends it. Numbers and texts count as readouts.
        """
        self._check_open()
        self._logs.add(self.ticks, name, value)

    def close(self) -> None:
        """End the file. Leaving the `with` block does this."""
        if self._closed:
            return
        self._closed = True
        self._game.sim = self.sim
        try:
            ordinary = "finished" if self._game.finished else "stopped"
            try:
                if not (self._writer.failure or self._writer.unfinished_calls):
                    self._logs.flush()
                    self._write_baked(flush=True)
            finally:  # the letters are whole even if the last scenes could not be encoded
                self._writer.close(self._reason or ("interrupted" if self._mid_tick else ordinary), self._result)
        finally:
            self._writer.close(None)  # it is still open if the game could not say whether it had finished
            if self._owns_sim:
                self._game.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error:
            self._reason = self._reason or "interrupted"
        self.close()

    @property
    def _mid_tick(self) -> bool:
        """Whether a letter has been stored and not played to its end."""
        return self._journal.tick < self.ticks

    def _stored(self, commands: Iterable[Command]) -> list[Command]:
        self._begin_tick()
        return [stored_command(command, self._players) for command in commands]

    def _begin_tick(self) -> None:
        self._check_open()
        if self._mid_tick:
            raise UsageError(f"{self._writer.name}: tick {self.ticks} never finished, so the recording cannot continue")
        self._logs.flush_if_due(self._journal.tick)

    def _new_baker(self, tolerance: float | None) -> "Baker":
        from replaykit.replay.baker import Baker  # it loads Pillow, which a plain recording does without

        return Baker(self._game, tolerance)

    def _bake_tick(self) -> None:
        assert self._baker
        self._baker.add()
        self._write_baked()

    def _write_baked(self, *, flush: bool = False) -> None:
        if self._baker:
            if flush:
                self._baker.flush()
            for record in self._baker.take_records():
                self._writer.baked(record)

    def _abandon(self, error: BaseException) -> None:
        if self._mid_tick:  # a letter that was refused has done no harm
            self._reason = "crashed" if isinstance(error, GAME_FAULTS) else "interrupted"

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError(f"{self._writer.name}: the recorder is closed")
        if self._writer.failure:
            raise self._writer.failure


class GameRecorder(Recorder):
    """replaykit's own recorder. It offers the handle, and reports the game's exceptions as crashes."""

    _wraps_errors = True

    @classmethod
    def of_game(
        cls,
        path: Path,
        game: Game,
        setup: Setup,
        *,
        metadata: Mapping[str, Any] | None = None,
        keyframes: bool = True,
        overwrite: bool = False,
    ) -> Self:
        """Record a game that has not yet stepped, and that the caller closes. It may be restored from an opening."""
        recorder = cls.__new__(cls)
        recorder._game = game
        recorder._owns_sim = False
        recorder._start(path.absolute(), setup, metadata, keyframes, overwrite, False, None)
        return recorder

    @property
    def game(self) -> Game:
        return self._game

    def play_bots(self, last_tick: int, progress: Progress = no_progress) -> None:
        """Record every player's bot until a tick, or until the match ends itself."""
        bots = WatchedBots(self._game)
        while self.ticks < last_tick and not self._game.finished:
            self.step(bots.commands(range(self._players), self._journal.checksum))
            progress("record", self.ticks, last_tick)


def header_of(game: Game, setup: Setup, metadata: Mapping[str, Any] | None = None) -> Header:
    name, newest, _, rate = game.identity
    version = newest if setup.rules_version is None else setup.rules_version
    if not is_rules_version(version):
        raise UsageError(f"the setup's rules_version is {version!r}; give an int from 0 to 2**53, or None")
    return Header(
        plain(name, "the game's name"), int(version), rate, stored_setup(setup), plain(dict(metadata or {}), "metadata")
    )


def stored_command(command: Command, players: int) -> Command:
    """Return a command as it will be read back."""
    if not isinstance(command, Command):
        raise ContractError(f"a step takes a list of rk.Command, and this one has a {type(command).__name__}")
    player, kind, args = (plain(getattr(command, part), f"a command's {part}") for part in ("player", "kind", "args"))
    if type(player) is not int or not 0 <= player < players:
        raise ContractError(f"a command is from player {player!r}, and the match has {players} players, counted from 0")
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
