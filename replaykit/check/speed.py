"""Times each tick of a replay on this build and on another, in the same way."""

import sys
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from replaykit.adapters.connection import ProgramConnection
from replaykit.adapters.remote import Program
from replaykit.check.diff import commands_up_to, start_build, steps_between
from replaykit.check.slowdowns import Slowdown, best_seconds, find_slowdowns, slower_ticks
from replaykit.core.checksum import fingerprint
from replaykit.core.commands import join_command
from replaykit.core.errors import UsageError, warn
from replaykit.core.match import Command
from replaykit.core.progress import Progress, no_progress
from replaykit.replay.reader import Replay

_WHOLE_ROUNDS = 3


@dataclass(frozen=True)
class SpeedResult:
    """What timing two builds showed.

    Attributes:
        seconds, other_seconds: the sums of each tick's best time.
        slowdowns: the worst few of `count`, each with the last commands up to its first tick.
    """

    ticks: int
    rounds: int
    seconds: float
    other_seconds: float
    count: int
    slowdowns: Mapping[Slowdown, Sequence[tuple[int, Command]]]


def compare_speed(
    replay: Replay,
    sim: Program | str | None,
    against: str,
    *,
    timeout: float,
    most_rounds: int,
    most: int,
    progress: Progress = no_progress,
) -> SpeedResult:
    """Play a few whole rounds, and then more for as long and as far as any tick still seems slower."""
    summary = replay.usable()
    ticks = range(replay.header.first_tick + 1, summary.ticks + 1 - (summary.reason == "crashed"))
    if not ticks:
        raise UsageError(f"{replay.name} has no tick to time")
    timer = _StepTimer(replay, [_own_command(sim), against], timeout, progress)
    ours, theirs = timer.times
    while timer.rounds < _WHOLE_ROUNDS:
        timer.play_round(ticks[-1])
    while timer.rounds < most_rounds and (suspects := slower_ticks(ours, theirs)):
        timer.play_round(suspects[-1])
    if timer.have_parted:
        warn("the builds do not play the same match, so they may not do the same work; `diff --against` says where")
    found = find_slowdowns(ours, theirs)
    worst = {each: commands_up_to(replay, each.first_tick) for each in found[:most]}
    return SpeedResult(
        len(ticks), timer.rounds, best_seconds(ours, ticks), best_seconds(theirs, ticks), len(found), worst
    )


def _own_command(sim: Program | str | None) -> str:
    """This build runs in another process too, so that both pay the same for the protocol."""
    if isinstance(sim, Program):
        return sim.command
    words = [sys.executable, "-P", "-m", "replaykit", "serve", *(["--sim", sim] if sim else [])]
    return join_command(words)


class _StepTimer:
    """Each round has fresh processes. They take turns at each tick, so a busy moment of the machine slows both."""

    def __init__(self, replay: Replay, commands: Sequence[str], timeout: float, progress: Progress) -> None:
        self._replay, self._commands, self._timeout, self._progress = replay, commands, timeout, progress
        self.times = [defaultdict[int, list[float]](list) for _ in commands]
        self.rounds = 0
        self.have_parted = False

    def play_round(self, last: int) -> None:
        self.rounds += 1
        first = self._replay.header.first_tick
        with ExitStack() as resources:
            connections = (
                resources.enter_context(closing(ProgramConnection(each, self._timeout))) for each in self._commands
            )
            builds = [start_build(connection, self._replay) for connection in connections]
            turns = list(zip(builds, self.times, strict=True))
            for tick, (commands, _) in enumerate(steps_between(self._replay, first + 1, last), first + 1):
                for build, times in turns if self.rounds % 2 else reversed(turns):
                    began = time.perf_counter()
                    build.step(commands)
                    times[tick].append(time.perf_counter() - began)
                self._progress(f"round {self.rounds}", tick - first, last - first)
            self.have_parted |= len({fingerprint(build.state()).checksum for build in builds}) > 1
