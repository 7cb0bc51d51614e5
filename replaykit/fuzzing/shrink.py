"""What `shrink` does: it finds how a replay fails, and writes the least that still fails so."""

import subprocess
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from replaykit.adapters.connection import ProgramConnection
from replaykit.adapters.remote import RemoteSimulation
from replaykit.check.cases import Case
from replaykit.check.examining import Examined
from replaykit.check.faults import FIND_KEY, Examination, Find, GameFault
from replaykit.check.judge import Judge
from replaykit.core.commands import split_command
from replaykit.core.errors import CrashedError, IncompatibleError, UsageError
from replaykit.core.progress import Progress
from replaykit.core.temporary import scratch_folder
from replaykit.fuzzing.finds import FailingCase
from replaykit.replay.building import restore_opening
from replaykit.replay.playback import check_has_game
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game

_AS_RECORDED = Examination(obeys=False, upgrades=False)
_TRIED_KEYFRAMES = 4


class ShrinkSettings(NamedTuple):
    """`against` is a command that serves another build, and `run` one that fails for a replay."""

    seconds: float
    timeout: float
    against: str | None = None
    run: str | None = None
    from_keyframe: bool = False


class Shrunk(NamedTuple):
    before: Case
    after: Case
    fault: GameFault
    is_done: bool


def shrink(replay: Replay, out: Path, sim: SimLike, settings: ShrinkSettings, progress: Progress) -> Shrunk:
    """Ctrl-C saves the best so far."""
    check_has_game(replay, "it has no commands to drop")
    case = Case.read(replay)
    with ExitStack() as resources:
        judge = resources.enter_context(Judge(sim, settings.timeout))
        if settings.against:
            other = _OtherBuild(settings.against, settings.timeout)
            resources.callback(other.close)
            failure: FailingCase = _BuildsDiffer(judge, case, _UNKNOWN, _AS_RECORDED, other)
        elif settings.run:
            file = resources.enter_context(scratch_folder()) / replay.path.name
            failure = _FailedCommand(
                judge, case, _UNKNOWN, _AS_RECORDED, _words(settings.run, file), file, settings.seconds
            )
        else:
            failure = _own_failure(judge, replay, case)
        if failure.fault is _UNKNOWN:
            examined = failure.examine(case)
            if examined.fault is None:
                what = "plays the same on both builds" if settings.against else "passes that command"
                raise UsageError(f"{replay.name} {what}, so there is nothing to shrink")
            failure.case, failure.fault = examined.case, examined.fault
        try:
            if settings.from_keyframe:
                failure.begin_at_keyframe()
            is_done = failure.shrink(settings.seconds, progress)
        except KeyboardInterrupt:
            judge.stop()
            failure.save(out)
            raise
        failure.save(out)
    return Shrunk(case, failure.case, failure.fault, is_done)


_UNKNOWN = GameFault("command", frozenset(), 0, "")


def _own_failure(judge: Judge, replay: Replay, case: Case) -> FailingCase:
    """A replay may hold commands that the game refuses, and fail only because of them."""
    if find := Find.in_metadata(replay.header.metadata):
        examination = find.examination
        examined = judge.look_for(find.kind, replace(case, restores=find.restores), examination)
    else:
        keyframes = [place.tick for place in replay.summary.index]
        case = replace(case, restores=tuple(keyframes[:: len(keyframes) // _TRIED_KEYFRAMES + 1]))
        for examination in (Examination(twice=True), Examination(looks=True, twice=True, obeys=False)):
            if (examined := judge.examine(case, examination)).fault:
                break
        else:
            examined = judge.across_processes(case, examination)
    if examined.fault is None:
        raise UsageError(
            f"{replay.name} has no crash, hang, violation or desync here, so there is nothing to shrink; "
            "if it differs from its recording, give the build that recorded it with --against"
        )
    return FailingCase(judge, examined.case, examined.fault, examination)


class _OtherBuild:
    """One `replaykit serve`, which starts each match afresh. It is run again if it dies."""

    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        self._connection: ProgramConnection | None = None

    def first_difference(self, ours: Examined) -> GameFault | None:
        header, commands = ours.case.header, ours.case.by_tick()
        self._connection = self._connection or ProgramConnection(self._command, self._timeout)
        other = RemoteSimulation(self._connection, header.setup, header.simulation)
        if other.name != header.simulation:
            raise IncompatibleError(
                f"`{self._command}` offers {other.name!r}, and the replay is of {header.simulation!r}"
            )
        game, agreed = Game(other), 0
        try:
            restore_opening(game, header.opening)
            if ours.states and game.fingerprint().checksum == ours.states[0].checksum:
                steps = zip(ours.case.ticks, ours.states[1:], strict=False)
                agreed = 1 + other.play([(commands.get(tick, ()), state.checksum) for tick, state in steps])
            if agreed == len(ours.states):
                return None
            tick = header.first_tick + agreed
            return GameFault.of_parting("difference", "the two builds", ours.states[agreed], game.fingerprint(), tick)
        except CrashedError as error:
            self.close()
            return replace(GameFault.of_error(error, ours.case.last_tick), kind="difference")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


@dataclass
class _PlainFailure(FailingCase):
    """One that is no fault of this build's alone. It is saved as a plain replay."""

    def save(self, out: Path) -> None:
        self.write(self.case, out)

    def write(self, case: Case, out: Path) -> None:
        case.write(out, self.judge.sums(case, None, _AS_RECORDED), case.header.metadata)


@dataclass
class _BuildsDiffer(_PlainFailure):
    other: _OtherBuild

    def save(self, out: Path) -> None:
        """If it was cut from a find, it is no longer one, and `verify` must heed its checksums."""
        metadata = {key: value for key, value in self.case.header.metadata.items() if key != FIND_KEY}
        self.write(replace(self.case, header=replace(self.case.header, metadata=metadata)), out)

    def examine(self, case: Case) -> Examined:
        ours = self.judge.examine(case, _AS_RECORDED)
        fault = self.other.first_difference(ours)
        return Examined(case.up_to(fault.tick) if fault else case, fault)


@dataclass
class _FailedCommand(_PlainFailure):
    """`words` name `file`. It fails in the same way if it ends with the same exit code."""

    words: list[str]
    file: Path
    seconds: float

    def examine(self, case: Case) -> Examined:
        self.write(case, self.file)
        try:
            code = subprocess.run(
                self.words, capture_output=True, stdin=subprocess.DEVNULL, timeout=self.seconds
            ).returncode
        except subprocess.TimeoutExpired:
            raise UsageError(
                f"--run took over {self.seconds:g}s, which is the whole of --time; give a longer --time"
            ) from None
        except OSError as error:
            raise UsageError(f"cannot run `{self.words[0]}`: {error.strerror}") from None
        fault = GameFault("command", frozenset([str(code)]), case.last_tick, f"the command exits with {code}")
        return Examined(case, fault if code else None)


def _words(command: str, file: Path) -> list[str]:
    words = split_command(command)
    return [word.replace("{}", str(file)) for word in words] if "{}" in command else [*words, str(file)]
