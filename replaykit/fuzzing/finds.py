"""A failing case on its way to a file: it is shrunk, and saved so that `verify` looks for its fault."""

from dataclasses import dataclass, replace
from pathlib import Path

from replaykit.check.cases import Case
from replaykit.check.examining import Examined
from replaykit.check.faults import Examination, Find, GameFault
from replaykit.check.judge import Judge
from replaykit.core.errors import UsageError
from replaykit.core.progress import Progress
from replaykit.fuzzing.shrinking import Shrinker
from replaykit.replay.building import RefusedSetupError
from replaykit.replay.reader import read_keyframe

_HANG_SECONDS = 1.0
"""While a hang is shrunk, a tick that takes this long passes for one. The result is then tried for the full time."""


@dataclass
class FailingCase:
    """A case, and the fault that a judge finds in it. A subclass looks for its fault in another way."""

    judge: Judge
    case: Case
    fault: GameFault
    examination: Examination

    def examine(self, case: Case) -> Examined:
        return self.judge.look_for(self.fault.kind, case, self.examination)

    def trial(self, case: Case) -> Case | None:
        """If a case fails in the same way, make it this one's."""
        try:
            examined = self.examine(case)
        except RefusedSetupError:  # for a simpler seed
            return None
        if examined.fault is None or not self.fault.is_like(examined.fault):
            return None
        self.case, self.fault = examined.case, replace(examined.fault, marks=self.fault.marks)
        return self.case

    def shrink(self, seconds: float, progress: Progress) -> bool:
        """Return whether it came to an end within its time."""
        case, fault, timeout = self.case, self.fault, self.judge.timeout
        self.judge.timeout = min(timeout, _HANG_SECONDS) if fault.kind == "hang" else timeout
        try:
            self._examine_less()
            # The least number that hangs takes only just too long, and would pass on a quicker machine.
            is_done = Shrinker(self.case, self.trial, seconds, progress).run(simplifies=fault.kind != "hang")
        finally:
            is_hasty, self.judge.timeout = self.judge.timeout < timeout, timeout
        if is_hasty and not self.trial(self.case):
            self.case, self.fault = case, fault
        return is_done

    def begin_at_keyframe(self) -> None:
        """Begin as late as the fault allows. It may need something from earlier that a state leaves out."""
        case, back = self.case, 1
        while (tick := case.last_tick - back) > case.header.first_tick:
            if not (keyframe := self.judge.keyframe(case.up_to(tick), self.examination)):
                raise UsageError("--from-keyframe needs a game that has restore(state)")
            header = replace(case.header, opening=read_keyframe(keyframe))
            later = tuple(each for each in case.commands if each.tick > tick)
            if self.trial(replace(case, header=header, commands=later)):
                return
            back *= 4

    def save(self, out: Path) -> None:
        find = Find(self.fault.kind, self.fault.cause, self.examination, self.case.restores, self.judge.timeout)
        self.case.write(out, self.judge.sums(self.case, self.fault, self.examination), find.metadata())

    def _examine_less(self) -> None:
        """Leave out the calls that the fault does not need, since they take time."""
        compares = self.fault.kind not in ("crash", "hang", "violation")
        for less in ({"looks": False}, {"checksums": compares}):
            before, self.examination = self.examination, self.examination._replace(**less)
            if self.examination != before and not self.trial(self.case):
                self.examination = before
