"""What `fuzz` does: it sends sorties out, confirms what they suspect, and saves each distinct fault."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, product, zip_longest
from pathlib import Path
from random import Random
from typing import NamedTuple

from replaykit.check.cases import Case
from replaykit.check.examining import Examined
from replaykit.check.faults import Examination, GameFault
from replaykit.check.judge import Judge
from replaykit.core.digest import digest
from replaykit.core.errors import SetupError, UsageError, warn
from replaykit.core.log import logger_for
from replaykit.core.match import Setup
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS, cores
from replaykit.core.progress import Progress
from replaykit.fuzzing.corpus import Corpus, case_for, stored_cases
from replaykit.fuzzing.finds import FailingCase
from replaykit.fuzzing.planning import HuntPlan, Planner
from replaykit.fuzzing.sorties import Haul, Sortie, Suspect, fly_in
from replaykit.replay.reader import Replay
from replaykit.replay.recorder import header_of, stored_setup
from replaykit.replay.records import Header
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game, build_sim, sim_errors
from replaykit.simulation.loading import locate
from replaykit.workers.cluster import Cluster
from replaykit.workers.code import facts_of
from replaykit.workers.local import LocalPool
from replaykit.workers.pool import Shipment, Work, feed_tasks
from replaykit.workers.process import Worker, kept_worker

MAX_SETUPS, MAX_FINDS = 256, 50

_THOROUGH = Examination(looks=True, twice=True)
_UNCONFIRMED = "it did not happen again, so it comes and goes, or refuse() changes the state as it rejects a command"
_WITHOUT_BOTS = Examination(twice=True)
_CONFIRMING_TRIES = 3
_MOST_SAMPLES, _LEAST_AUDITED_TICKS = 300, 1500
_AUDITED_SHARE = 0.03
"""Of the ticks that were hunted."""
_BUILDING_TICKS = 100
"""What building a game is taken to cost."""
_SHRINK_SECONDS = 30


class HuntFiles(NamedTuple):
    """`out` takes the finds, `corpus` keeps runs from hunt to hunt, and `shown` are replays to start from."""

    out: Path
    corpus: Path | None = None
    shown: Sequence[Replay] = ()


class Saved(NamedTuple):
    path: Path
    case: Case
    fault: GameFault


@dataclass
class HuntReport:
    runs: int = 0
    ticks: int = 0
    lines: int = 0
    kept: int = 0
    finds: list[Saved] = field(default_factory=list)


def hunt(
    sim: SimLike,
    plan: HuntPlan,
    files: HuntFiles,
    progress: Progress,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> HuntReport:
    """A find is saved as soon as it is confirmed, and shrunk when the hunt is over. Ctrl-C keeps finds and corpus."""
    headers = _headers(sim, plan)
    adopted = [case_for(headers[0], replay) for replay in files.shown]
    headers += [case.header for case in adopted if not case.header.opening]
    adopted += sorted(stored_cases(files.corpus, headers[0]), key=lambda case: case.last_tick) if files.corpus else []
    corpus, report, began = Corpus(), HuntReport(), time.monotonic()
    planner, samples = Planner(plan, corpus, headers, adopted), deque[Case](maxlen=_MOST_SAMPLES)
    with Judge(sim, plan.timeout) as judge:
        finds = _Finds(judge, files.out)
        try:
            with _hauls(sim, planner, jobs, scheduler) as hauls:
                for haul in (each for early in hauls for each in planner.take(early)):
                    report.runs, report.ticks = report.runs + haul.runs, report.ticks + haul.ticks
                    samples.extend(filter(None, [haul.sample]))
                    for suspect in haul.suspects:
                        finds.confirm(suspect)
                    planner.has_hung = any(each.fault.kind == "hang" for each in finds.failures)
                    progress("fuzz", *_done(plan, report.runs, time.monotonic() - began))
        finally:
            if files.corpus:
                corpus.save(files.corpus)
        entries = Random(plan.seed).sample(corpus.entries, len(corpus.entries))
        in_turns = chain.from_iterable(zip_longest(reversed(samples), (entry.case for entry in entries)))
        finds.audit(filter(None, in_turns), max(_AUDITED_SHARE * report.ticks, min(_LEAST_AUDITED_TICKS, report.ticks)))
        report.finds = finds.shrunk(progress)
    return replace(report, lines=corpus.lines, kept=len(corpus.entries))


def _done(plan: HuntPlan, runs: int, seconds: float) -> tuple[int, int]:
    return (int(seconds), round(plan.seconds)) if seconds / plan.seconds > runs / plan.runs else (runs, int(plan.runs))


def _headers(sim: SimLike, plan: HuntPlan) -> list[Header]:
    """Return one for each setup that the game takes."""
    choices = list(product(plan.players, *plan.varied.values()))
    if len(choices) > MAX_SETUPS:
        raise UsageError(f"--players and --vary make {len(choices)} setups, and the limit is {MAX_SETUPS}")
    headers, refusals = [], []
    with Worker(max(plan.timeout, USUAL_TIMEOUT_SECONDS)) as worker:
        for players, *values in choices:
            try:
                options = {**plan.options, **dict(zip(plan.varied, values, strict=True))}
                headers.append(worker.run(_header_for, sim, stored_setup(Setup(0, players, options))))
            except SetupError as error:
                refusals.append(error)
    if not headers:
        raise refusals[0]
    if refusals:
        warn(f"the game refuses {len(refusals)} of the {len(choices)} setups, which are left out: {refusals[0]}")
    return headers


def _header_for(sim: SimLike, setup: Setup) -> Header:
    assert sim
    with sim_errors("__init__"):
        game = Game(build_sim(locate(sim), setup))
    with closing(game):
        return header_of(game, setup, None)


@contextmanager
def _hauls(sim: SimLike, planner: Planner, jobs: int | None, scheduler: str | None) -> Iterator[Iterator[Haul]]:
    if scheduler is not None:
        work = Work(_fly_on_cluster, Shipment(sim), None, partial(facts_of, ()))
        with Cluster(scheduler) as cluster, closing(cluster.results(work, planner)) as hauls:
            yield hauls
        return
    count = jobs or cores()
    with LocalPool([{}] * count) as pool:
        yield feed_tasks(partial(pool.submit, fly_in, Shipment(sim), None), lambda: count, planner, ())


def _fly_on_cluster(shipment: Shipment, common: None, sortie: Sortie) -> Haul:
    return fly_in(kept_worker(shipment, sortie.timeout), shipment, common, sortie)


class _Finds:
    """The distinct faults of one hunt."""

    def __init__(self, judge: Judge, folder: Path) -> None:
        self._judge, self._folder = judge, folder
        self.failures: list[FailingCase] = []
        self._explained: list[GameFault] = []
        self._doubtful: list[Suspect] = []

    def confirm(self, suspect: Suspect) -> None:
        """Play it from its start in another process, which tells a fault of `restore` from any other."""
        if any(map(suspect.fault.is_like, self._explained)) or len(self.failures) >= MAX_FINDS:
            return
        is_hang = suspect.fault.kind == "hang"
        for _ in range(1 if is_hang else _CONFIRMING_TRIES):
            examined = self._judge.examine(suspect.case, _THOROUGH)
            if self._add(examined, _THOROUGH):
                if not suspect.fault.is_like(examined.fault):  # a bot that the run never asked may have failed first
                    self._add(self._judge.examine(suspect.case, _WITHOUT_BOTS), _WITHOUT_BOTS)
                self._explained.append(suspect.fault)
                return
        if is_hang:
            warn("a run hung, but not when it was played again; a busy machine can cause that, so nothing is saved")
        else:
            self._explained.append(suspect.fault)
            self._doubtful.append(suspect)

    def audit(self, cases: Iterable[Case], ticks: float) -> None:
        """Look for what shows only between processes, in what could not be confirmed and in some ticks of cases."""
        for failure in self.failures:
            self._check_hash_order(failure)
        for case, fault in self._doubtful:
            if not self._add(self._judge.across_processes(case, Examination()), Examination()):
                lone = replace(fault, cause=f"{fault.cause}; {_UNCONFIRMED}")
                self._add(Examined(case, lone), _THOROUGH)
        for case in cases:
            if ticks <= 0 or any(each.fault.kind in ("desync", "hash_order") for each in self.failures):
                return
            self._add(self._judge.across_processes(case, Examination()), Examination())
            ticks -= len(case.ticks) + _BUILDING_TICKS

    def shrunk(self, progress: Progress) -> list[Saved]:
        for failure in self.failures:
            failure.shrink(_SHRINK_SECONDS, progress)
            failure.save(self._path(failure.fault))
        return [Saved(self._path(each.fault), each.case, each.fault) for each in self.failures]

    def _check_hash_order(self, failure: FailingCase) -> None:
        """An exception or a violation that only some orders of a set bring would pass `verify` in any other process."""
        if failure.fault.kind != "violation" and not (failure.fault.kind == "crash" and failure.fault.traceback):
            return
        case, fault, _ = self._judge.across_processes(failure.case, failure.examination)
        if fault and fault.kind == "hash_order" and fault.marks & failure.fault.marks:
            self._path(failure.fault).unlink(missing_ok=True)
            failure.case, failure.fault = case, fault
            failure.save(self._path(fault))

    def _add(self, examined: Examined, examination: Examination) -> bool:
        """Return whether it has a fault, new or not."""
        case, fault, _ = examined
        if fault and not any(each.fault.is_like(fault) for each in self.failures):
            self.failures.append(failure := FailingCase(self._judge, case, fault, examination))
            failure.save(self._path(fault))
            logger_for(__name__).info("found: %s", fault.cause)
        return fault is not None

    def _path(self, fault: GameFault) -> Path:
        """A fault has the same name in every hunt."""
        return self._folder / f"{fault.kind}-{digest(sorted(fault.marks))[:8]}.rkr"
