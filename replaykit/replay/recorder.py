"""Records a match as it is played."""

import math
import operator
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from replaykit.core.checksum import fingerprint_at
from replaykit.core.errors import ContractError, UsageError, warn
from replaykit.core.loading import locate
from replaykit.core.match import Command, Letter, Setup
from replaykit.core.simulation import GAME_FAULTS, Factory, Simulation, build_newest, can, close, identify
from replaykit.core.values import plain, plain_state
from replaykit.replay.records import MAX_LETTER_TICKS, MAX_PLAYERS, Header, Keyframe, Letters, Marker
from replaykit.replay.writer import Writer, encode, encode_body

KEYFRAME_BYTES_PER_SECOND = 1_000_000 / 60
MIN_KEYFRAME_GAP_SECONDS = 3
DIGESTS_PER_SECOND = 10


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
        game = build_newest(locate(sim), _as_stored(setup))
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
        name, newest, _, rate = identify(sim)
        version = newest if setup.rules_version is None else setup.rules_version
        header = Header(name, version, rate, _as_stored(setup), plain(dict(metadata or {}), "metadata"))
        opening = fingerprint_at(sim.state(), 0)
        self._players, self._tick_rate = header.setup.players, float(rate)
        self._last_keyframe = 0
        self._keyframe_due = (
            MIN_KEYFRAME_GAP_SECONDS * self._tick_rate if keyframes and can(sim, "restore") else math.inf
        )
        self._mid_tick = self._closed = False
        self._reason: str | None = None
        self._writer = Writer(path, header, overwrite=overwrite, digest_stride=math.ceil(rate / DIGESTS_PER_SECOND))
        self._writer.checksum(opening)
        self._writer.flush()
        self._synced = time.monotonic()

    @property
    def ticks(self) -> int:
        """How many ticks have been recorded."""
        return self._writer.ledger.ticks

    def step(self, commands: Iterable[Command] = (), *, ticks: int = 1) -> None:
        """Store a letter, then step the simulation with it. Its commands apply on the first of its `ticks`."""
        if type(ticks) is not int or not 1 <= ticks <= MAX_LETTER_TICKS:
            raise UsageError(f"a letter covers from 1 to {MAX_LETTER_TICKS:,} ticks, not {ticks!r}")
        stored = self._begin(commands, ticks)
        try:
            self.sim.step(stored)
            for tick in range(self.ticks - ticks + 1, self.ticks):
                self._writer.checksum(fingerprint_at(self.sim.state(), tick))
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
        stored = [self._as_stored(command) for command in commands]
        record = Letters([Letter(self._writer.ledger.letters, ticks, tuple(stored))])
        self._writer.letters(record, encode_body(record))
        self._mid_tick = True
        return stored

    def _finish(self) -> None:
        writer, tick = self._writer, self.ticks
        state = self.sim.state()
        reached = fingerprint_at(state, tick)
        writer.checksum(reached)
        self._mid_tick = False
        if tick >= self._keyframe_due:
            self._keyframe(Keyframe(tick, reached.checksum, plain_state(state)))
        if (now := time.monotonic()) - self._synced >= 1:
            writer.sync()
            self._synced = now
        elif writer.waiting_ticks >= self._tick_rate:
            writer.flush()

    def _abandon(self, error: BaseException) -> None:
        self._reason = "crashed" if isinstance(error, GAME_FAULTS) else "interrupted"

    def _keyframe(self, keyframe: Keyframe) -> None:
        """Store a keyframe if the time since the last one has earned its size, and say when to try again."""
        try:
            frame = encode(keyframe, level=1)
        except UsageError as error:
            warn(f"{error}; recording goes on without keyframes")
            self._keyframe_due = math.inf
            return
        seconds = len(frame) / KEYFRAME_BYTES_PER_SECOND
        if keyframe.tick - self._last_keyframe >= seconds * self._tick_rate:
            self._writer.keyframe(frame)
            self._last_keyframe = keyframe.tick
        # The margin saves packing a slowly growing state twice for each keyframe.
        self._keyframe_due = self._last_keyframe + max(1.05 * seconds, MIN_KEYFRAME_GAP_SECONDS) * self._tick_rate

    def _as_stored(self, command: Command) -> Command:
        if not isinstance(command, Command):
            raise ContractError(f"a step takes a list of rk.Command, and this one has a {type(command).__name__}")
        player, kind, args = (
            plain(getattr(command, part), f"a command's {part}") for part in ("player", "kind", "args")
        )
        if type(player) is not int or not 0 <= player < self._players:
            raise ContractError(
                f"a command is from player {player!r}, and the match has {self._players}, counted from 0"
            )
        if type(kind) is not str or type(args) is not dict:
            raise ContractError("a command's kind is a str, and its args are a mapping")
        return Command(player, kind, args)

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError(f"{self._writer.path}: the recorder is closed")


def _as_stored(setup: Setup) -> Setup:
    try:
        seed, players = operator.index(setup.seed), operator.index(setup.players)
    except TypeError:
        raise UsageError(f"seed and players are integers, not {setup.seed!r} and {setup.players!r}") from None
    if not 0 <= players <= MAX_PLAYERS:
        raise UsageError(f"players is {players}; give from 0 to {MAX_PLAYERS}")
    return Setup(int(seed), int(players), plain(dict(setup.options), "options"))
