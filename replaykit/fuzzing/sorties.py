"""A sortie: a few runs from one entry of the corpus, played in a worker."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import IO, Any, NamedTuple

from replaykit.adapters.remote import Program
from replaykit.check.cases import Case, Timed
from replaykit.check.examining import (
    FaultError,
    check_violations,
    play_beside,
    play_restored,
    playing,
    refusal,
    step,
)
from replaykit.check.faults import GameFault
from replaykit.check.judge import fault_of_worker, run_warm
from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import ContractError
from replaykit.core.match import Command
from replaykit.core.temporary import scratch_folder
from replaykit.fuzzing.features import FeatureWatch, shape_of
from replaykit.fuzzing.mutating import Mutator, Vocabulary, vocabulary_of, wild_parts
from replaykit.fuzzing.probing import at_edge, completed, discover
from replaykit.replay.building import RefusedSetupError, factory_of
from replaykit.replay.journal import keyframe_of
from replaykit.replay.recorder import stored_command
from replaykit.replay.records import CHECKSUM_BYTES, Header, sums_of
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game
from replaykit.workers.code import GameCode
from replaykit.workers.pool import Shipment
from replaykit.workers.process import Worker, WorkerDiedError, WorkerHungError, report_tick

_RUN_TICKS = (10, 30, 30, 30, 100, 300)
_PROGRAM_RUN_TICKS = (100, 300, 1000)
"""Each run starts a program, which takes as long as many ticks."""
_RATES = (0.05, 0.3, 1, 2, 4)
"""Made-up commands a tick."""
_TRIES = 6
"""For a command that the game will take."""
_MOST_REWORKED_TICKS = 600
_KEPT_RESTORES = 4
_WATCH_SECONDS = 0.1


class Entry(NamedTuple):
    """A case whose last tick reached new features. `sums` are its checksums, and `keyframe` is that tick's, if any."""

    case: Case
    features: Sequence[str] = ()
    sums: bytes = b""
    keyframe: bytes = b""


class Suspect(NamedTuple):
    """A fault as a run met it. It may be the doing of a `restore` on the way there."""

    case: Case
    fault: GameFault


class Sortie(NamedTuple):
    """All that decides some runs.

    Attributes:
        runs: with 0, the entry is played once just as it is. Otherwise, one with no features gets a new seed each run.
        avoided: the `wild_parts` of commands that have cost a worker its life.
        seconds: after which it stops early.
        timeout: the longest that a tick may take.
    """

    number: int
    seed: str
    entry: Entry
    runs: int
    last_tick: int
    known: frozenset[str]
    examples: Sequence[Command]
    words: Sequence[str]
    avoided: frozenset[str]
    seconds: float
    timeout: float


@dataclass
class Haul:
    """What a sortie brings back. `entries` has a list for each run, and `sample` is its last whole run."""

    number: int
    runs: int = 0
    ticks: int = 0
    entries: list[list[Entry]] = field(default_factory=list)
    examples: dict[str, Command] = field(default_factory=dict)
    words: dict[str, None] = field(default_factory=dict)
    suspects: list[Suspect] = field(default_factory=list)
    fatal: set[str] = field(default_factory=set)
    sample: Case | None = None


def fly_in(worker: Worker, shipment: Shipment, _common: object, sortie: Sortie) -> Haul:
    """A worker writes each command to a log before its game sees it, so a hang or a death still leaves a case."""
    case = sortie.entry.case
    with scratch_folder() as folder:
        (log := folder / "log").touch()
        try:
            return run_warm(worker, case.header, shipment.sim, sortie.timeout, _fly, shipment.sim, sortie, log)
        except (WorkerDiedError, WorkerHungError) as error:
            fault, logged = fault_of_worker(error), list(_logged(log))
    if logged:
        (header, start), *commands = logged
        case = replace(case, header=header, commands=(*case.up_to(start).commands, *commands))
    fatal = wild_parts(case.commands[-1].command) if case.commands else set()
    last = max(fault.tick, case.commands[-1].tick if case.commands else 0)
    return Haul(sortie.number, sortie.runs, suspects=[Suspect(replace(case, last_tick=last), fault)], fatal=fatal)


def _logged(log: Path) -> Iterator[Any]:
    """Yield the last run's header and the tick that it began at, and then its commands."""
    # The folder is this user's alone, so what is unpickled is only ever what the worker pickled.
    with log.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(file)


def _fly(sim: SimLike, sortie: Sortie, log: Path) -> Haul:
    _limit_memory()
    with log.open("wb", buffering=0) as file:
        return _Flight(sim, sortie, file).fly()


def _limit_memory() -> None:
    """A huge argument then raises MemoryError, and does not stall the machine."""
    if sys.platform == "linux":  # Windows has no such limit, and macOS may refuse it
        import resource

        half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (half, hard))


@lru_cache(maxsize=1)
def _code_files(factory: object) -> tuple[Path, ...]:
    return tuple(GameCode.of(factory).files)


class _Flight:
    def __init__(self, sim: SimLike, sortie: Sortie, log: IO[bytes]) -> None:
        self._sim, self._sortie, self._log = sim, sortie, log
        self._header: Header = sortie.entry.case.header
        self._random, self._haul = Random(sortie.seed), Haul(sortie.number)
        self._deadline = time.monotonic() + sortie.seconds
        self._asked: Timed | None = None
        files = _code_files(factory := factory_of(self._header, sim))
        words, numbers = vocabulary_of(files)
        vocabulary = Vocabulary((*words, *sortie.words), numbers)
        self._mutator = Mutator(self._random, self._header.setup.players, vocabulary, sortie.examples)
        self._watch = FeatureWatch(sortie.known, files)
        self._is_program, self._probes = isinstance(factory, Program), self._random.random() < 0.5 or not sortie.number

    def fly(self) -> Haul:
        with self._watching_refuse():
            for _ in range(self._sortie.runs or 1):
                if time.monotonic() < self._deadline:
                    self._run()
                    self._haul.runs += bool(self._sortie.runs)
        return self._haul

    @contextmanager
    def _watching_refuse(self) -> Iterator[None]:
        """Log a command on which `refuse` seems to hang. It is asked about far too many to log them all."""
        ended = threading.Event()

        def watch() -> None:
            before = logged = None
            while not ended.wait(_WATCH_SECONDS):
                asked = self._asked
                if asked and asked is before and asked is not logged:
                    with suppress(ContractError):
                        command = stored_command(asked.command, self._header.setup.players)
                        self._log.write(pickle.dumps(Timed(asked.tick, command)))
                    logged = asked
                before = asked

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _run(self) -> None:
        """Go on from the entry's keyframe, or play its commands again from the start, perhaps with a few changed."""
        random, entry = self._random, self._sortie.entry
        if self._sortie.runs and not entry.features:
            seed = random.choice((random.randrange(16), random.randrange(2**31)))
            self._header = replace(self._header, setup=replace(self._header.setup, seed=seed))
            entry = Entry(Case(self._header, 0))
        case, script = entry.case, entry.case.commands
        if self._sortie.runs and script and len(case.ticks) <= _MOST_REWORKED_TICKS and random.random() < 0.2:
            entry, script = entry._replace(keyframe=b""), tuple(self._mutator.reworked(script, case.ticks))
        if entry.keyframe:
            start = replace(case, restores=(*case.restores[-_KEPT_RESTORES:], case.last_tick))
        else:
            start, entry = Case(case.header, case.header.first_tick), Entry(case)
        length = random.choice(_PROGRAM_RUN_TICKS if self._is_program else _RUN_TICKS) if self._sortie.runs else 0
        last = max(min(case.last_tick + length, self._sortie.last_tick), case.last_tick)
        run = _Played(start, entry.sums[:-CHECKSUM_BYTES], restore_tick=random.randint(start.last_tick, last))
        self._log.seek(0)
        self._log.truncate()
        pickle.dump((self._header, start.last_tick), self._log)
        try:
            with playing(self._header, self._sim, entry.keyframe) as game:
                self._play(game, run, replace(case, commands=script), last)
            if run.entries or random.random() < 0.4:
                self._check(run, entry.keyframe)
            self._haul.sample = run.case(run.last_tick)
        except RefusedSetupError:  # such as a seed out of its range
            pass
        except FaultError as error:
            fault, case = error.fault, run.case(error.fault.tick)
            restores = case.restores if fault.restored is None else (fault.restored, *case.restores)
            self._haul.suspects.append(Suspect(replace(case, restores=restores), fault))
        self._watch.take()
        self._haul.entries.append(run.entries)
        self._haul.ticks += len(run.states)

    def _play(self, game: Game, run: "_Played", script: Case, last: int) -> None:
        random, watch, scripted = self._random, self._watch, script.by_tick()
        players = range(self._header.setup.players)
        bots = random.choice([players, players, (), [each for each in players if random.random() < 0.5]])
        rate, restores = random.choice(_RATES) if players else 0, game.has_method("restore")
        self._mutator.rest_some_kinds()
        while True:
            run.states.append(game.fingerprint(state := game.state()))
            check_violations(game)
            watch.note_tick(game, readouts := game.readouts(), state)
            self._mutator.amounts = [each for each in readouts.values() if not isinstance(each, str)]
            if restores and game.tick == run.restore_tick:
                run.keyframe = keyframe_of(game)
            if watch.new and not game.finished:
                run.keep(game.tick, watch.take(), keyframe_of(game) if restores else b"")
            if game.tick >= last or game.finished or time.monotonic() > self._deadline:
                return
            report_tick(game.tick + 1)
            if game.tick < script.last_tick:
                commands = [each for each in scripted.get(game.tick + 1, ()) if self._takes(game, each)]
            else:
                commands = self._new_commands(game, bots, rate)
            for command in commands:
                run.commands.append(Timed(game.tick + 1, command))
                pickle.dump(run.commands[-1], self._log)
                watch.note_command(command)
                self._mutator.show(command)
                self._haul.examples[shape_of(command)] = command
            with watch.tracing():
                step(game, commands)

    def _new_commands(self, game: Game, bots: Sequence[int], rate: float) -> list[Command]:
        random, players = self._random, self._header.setup.players
        given = [stored_command(each, players) for player in bots for each in game.bot(player)]
        commands = [each for each in given if self._takes(game, each)]
        if self._probes and players and game.has_method("refuse"):
            self._probes = False
            found = discover(partial(self._refusal, game), self._mutator, random, random.randrange(players))
            commands += [each for each in found if self._takes(game, each)]
        while random.random() < rate / (1 + rate):
            # A host asks about each of a tick's commands in one state, so both of two alike get through.
            commands += self._made_up(game) * random.choice((1, 1, 1, 1, 1, 1, 2, 3))
        if len(commands) > 1 and random.random() < 0.3:
            random.shuffle(commands)
        return commands

    def _made_up(self, game: Game) -> list[Command]:
        for _ in range(_TRIES):
            command = self._mutator.command()
            if self._random.random() < 0.7:
                command, _ = completed(command, partial(self._refusal, game), self._mutator)
            with suppress(ContractError):  # such as one that nests too deep
                command = stored_command(command, self._header.setup.players)
                if self._takes(game, command):
                    is_pushed = self._random.random() < 0.1
                    return [at_edge(command, partial(self._refusal, game), self._random) if is_pushed else command]
        return []

    def _takes(self, game: Game, command: Command) -> bool:
        return not self._refusal(game, command)

    def _refusal(self, game: Game, command: Command) -> str:
        """A reason may name the commands that there are, in a game whose code cannot be read."""
        if self._sortie.avoided and wild_parts(command) & self._sortie.avoided:
            return "?"
        self._asked = Timed(game.tick + 1, command)
        reason = refusal(game, command)
        self._asked = None
        if self._is_program:
            self._haul.words |= dict.fromkeys(self._mutator.learn(reason, command))
        return reason

    def _check(self, run: "_Played", keyframe: bytes) -> None:
        """Play the run again, from a state on its way or from where it began."""
        commands = run.case(run.last_tick).by_tick()
        if run.keyframe and self._random.random() < 0.7:
            states = run.states[run.restore_tick - run.start.last_tick :]
            play_restored(self._header, self._sim, run.keyframe, commands, states)
        else:
            with playing(self._header, self._sim, keyframe) as game:
                play_beside(game, commands, run.states, "desync", "two runs in one process")


@dataclass
class _Played:
    """What one run has played since `start`. `earlier_sums` are the checksums before that's last tick."""

    start: Case
    earlier_sums: bytes
    restore_tick: int
    keyframe: bytes = b""
    commands: list[Timed] = field(default_factory=list)
    states: list[Fingerprint] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    @property
    def last_tick(self) -> int:
        return self.start.last_tick + len(self.states) - 1

    def case(self, tick: int) -> Case:
        return replace(self.start, commands=(*self.start.commands, *self.commands)).up_to(tick)

    def keep(self, tick: int, features: list[str], keyframe: bytes) -> None:
        sums = self.earlier_sums + sums_of([each.checksum for each in self.states])
        self.entries.append(Entry(self.case(tick), features, sums, keyframe))
