"""Examines cases in child processes, where a game may hang or die."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self, TypeVar

from replaykit.check.cases import Case
from replaykit.check.examining import Examined, examine, keyframe_at, warm_up
from replaykit.check.faults import Examination, FaultKind, GameFault, one_line
from replaykit.core.errors import CrashedError
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
from replaykit.replay.records import Header, sums_of
from replaykit.simulation.contract import SimLike
from replaykit.workers.process import Worker, WorkerDiedError, WorkerHungError

T = TypeVar("T")

_HASH_SEEDS = ("1", "2", "3")
"""Any two may put a small set in one order."""
_REPEATS = 4


def run_warm(
    worker: Worker, header: Header, sim: SimLike, timeout: float, job: Callable[..., T], *arguments: object
) -> T:
    """Run a job in which a tick may take `timeout`. A new worker first has longer, in which to load the game."""
    if not worker.used:
        worker.timeout = max(timeout, USUAL_TIMEOUT_SECONDS)
        worker.run(warm_up, header, sim)
    worker.timeout = timeout
    return worker.run(job, *arguments)


def fault_of_worker(error: WorkerDiedError | WorkerHungError) -> GameFault:
    """Nothing says where such a game was, so all hangs count as one fault, and so do all deaths by one signal."""
    if isinstance(error, WorkerHungError):
        return GameFault("hang", frozenset(["hang"]), error.tick, f"the game hung at tick {error.tick}")
    return GameFault("crash", frozenset([error.ending]), error.tick, one_line(str(error)))


class Judge:
    """Use it in a `with` block. `timeout` is the longest that a tick may take, and may be changed."""

    def __init__(self, sim: SimLike, timeout: float) -> None:
        self.sim, self.timeout = sim, timeout
        self._worker = Worker()
        self._seeded = [Worker(start_environment={"PYTHONHASHSEED": seed}) for seed in _HASH_SEEDS]

    def examine(self, case: Case, examination: Examination) -> Examined:
        return self._examine_in(self._worker, case, examination)

    def across_processes(self, case: Case, examination: Examination) -> Examined:
        """Compare processes that order their sets differently. No other thread may start a program meanwhile."""
        plain = replace(case, restores=())
        first = self._examine_in(self._seeded[0], plain, examination)
        for worker in self._seeded[1:]:
            other = self._examine_in(worker, plain, examination)
            for tick, (one, two) in enumerate(zip(first.states, other.states, strict=False), case.header.first_tick):
                if one.checksum != two.checksum:
                    fault = GameFault.of_parting("hash_order", "runs in two processes", one, two, tick)
                    return Examined(first.case.up_to(tick), fault, first.states)
            if first.fault and not other.fault:
                return self._failed_in_one(self._seeded[0], first, examination)
            if other.fault and not first.fault:
                return self._failed_in_one(worker, other, examination)
        return first

    def look_for(self, kind: FaultKind, case: Case, examination: Examination) -> Examined:
        """Examine a case in the way that shows a kind of fault."""
        if kind == "hash_order":
            return self.across_processes(case, examination)
        return self.examine(case, examination._replace(twice=kind == "desync"))

    def sums(self, case: Case, fault: GameFault | None, examination: Examination) -> bytes:
        """Return a case's checksums, as far as it plays."""
        last = fault.tick - 1 if fault and fault.kind in ("crash", "hang") else case.last_tick
        played = replace(case.up_to(max(last, case.header.first_tick)), restores=())
        states = self.examine(played, Examination(obeys=examination.obeys, upgrades=examination.upgrades)).states
        return sums_of([each.checksum for each in states])

    def keyframe(self, case: Case, examination: Examination) -> bytes:
        try:
            return run_warm(self._worker, case.header, self.sim, self.timeout, keyframe_at, case, self.sim, examination)
        except CrashedError:
            return b""

    def stop(self) -> None:
        """Its next job starts afresh."""
        for worker in (self._worker, *self._seeded):
            worker.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _failed_in_one(self, worker: Worker, failed: Examined, examination: Examination) -> Examined:
        """Return a fault that another process did not have. If this one has it every time, its sets are the cause."""
        fault = failed.fault
        assert fault
        for _ in range(_REPEATS):
            if fault.kind == "hang" or not fault.is_like(self._examine_in(worker, failed.case, examination).fault):
                return failed
        cause = f"in only some processes, {fault.cause}"
        return failed._replace(fault=replace(fault, kind="hash_order", cause=cause))

    def _examine_in(self, worker: Worker, case: Case, examination: Examination) -> Examined:
        try:
            return run_warm(worker, case.header, self.sim, self.timeout, examine, case, self.sim, examination)
        except (WorkerDiedError, WorkerHungError) as error:
            fault = fault_of_worker(error)
            return Examined(case.up_to(min(max(fault.tick, case.header.first_tick), case.last_tick)), fault)
