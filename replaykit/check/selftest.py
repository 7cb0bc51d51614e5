"""Names the kind of fault that would make a game's replays diverge, by changing one thing at a time."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from replaykit.check import trials
from replaykit.check.results import CHECKED_METHODS
from replaykit.check.trials import Mismatch, Reference, TrialMatch
from replaykit.core.errors import CrashedError, UsageError
from replaykit.core.progress import Progress, no_progress
from replaykit.core.times import Span
from replaykit.replay.platforms import libm_digest, older_processor
from replaykit.workers.process import Worker

T = TypeVar("T")

_HASH_SEEDS = ("1", "2", "3", "4")
_CLOCK_GAP_SECONDS = 1.1
_UNPROVEN_OF_A_PROGRAM = {
    "hash_order": "PYTHONHASHSEED changed nothing, but only a local Python program reads it",
    "leak": "each instance of a program is a process of its own, so its globals are not tested",
    "processor": "turning FMA off changed nothing, but only a local program that uses glibc sees it",
}
"""These trials can find a fault in a program, but finding none is no pass."""

HINTS = {
    "unseeded": (
        "unseeded randomness or the clock: two fresh processes played the same letters differently",
        "draw from a generator made from setup.seed, count time in ticks, and do not sort or hash by id()",
    ),
    "hash_order": (
        "dependence on hash order: the game played differently under another PYTHONHASHSEED",
        "sort a set before you loop over it, and do not use hash() of text",
    ),
    "leak": (
        "state leaked between instances: the game played differently after or beside another one",
        "move class attributes, globals and mutable defaults into __init__, and do not use the global `random`",
    ),
    "restore": (
        "an incomplete restore: a restored game continued differently",
        "put all that step() reads into state(), the random generator too, and set it all in restore()",
    ),
    "observer": (
        "a method that should only read the game changed the state",
        "only step() and restore() may change anything, the game's random generator included",
    ),
    "contract": (
        "a method returned something that replaykit cannot draw",
        "docs/simulations.md says what each method returns",
    ),
    "processor": (
        "dependence on the processor: the game played differently with FMA and AVX2 turned off, as on an older one",
        "its replays verify only on similar machines; keep sin, exp, pow and the like out of the rules, "
        "or accept this with --skip processor",
    ),
    "crash": ("the game crashed", "mend that first"),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    tick: int
    fields: list[str]
    method: str | None
    message: str
    hint: str

    @classmethod
    def of(cls, kind: str, mismatch: Mismatch, method: str | None = None) -> "Fault":
        meaning, hint = HINTS[kind]
        message = f"{method}() changed the state" if kind == "observer" else meaning
        if mismatch.detail:
            message += f" ({mismatch.detail})"
        return cls(kind, mismatch.tick, mismatch.fields, method, message, hint)


@dataclass(frozen=True)
class Skipped:
    """A trial that was not made, or that proves nothing of this game."""

    trial: str
    reason: str


@dataclass
class SelftestReport:
    ticks: int = 0
    passed: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def selftest(
    match: TrialMatch,
    duration: Span | None,
    timeout: float,
    skip: Collection[str] = (),
    progress: Progress = no_progress,
) -> SelftestReport:
    """Try a game on its own letters, or if it has none, on its bots'. Every run is in a fresh process."""
    report = SelftestReport()
    try:
        match = match if match.letters else _in_worker(timeout, {}, trials.with_bots, match, duration)
        if not match.letters:
            raise UsageError("there is no tick to test: the duration is 0, or the game is `finished` from the start")
        reference = _in_worker(timeout, {}, trials.reference_run, match)
        report.ticks = len(match.letters)
        time.sleep(_CLOCK_GAP_SECONDS)  # so that a clock read in whole seconds has moved on
        _Trials(match, reference, timeout, report).run(skip, progress)
    except CrashedError as error:
        report.faults.append(Fault.of("crash", Mismatch(error.tick, [], str(error))))
        report.notes += [str(error.__cause__)] if error.__cause__ else []
        return report
    if reference.float_fields:
        names = ", ".join(reference.float_fields)
        report.notes.append(
            f"there are floats in {names}; they may round differently on another machine, and integers cannot"
        )
    if not any(match.letters):
        report.notes.append("no commands were played; give the game a bot(), or give --replay")
    return report


def _in_worker(timeout: float, variables: Mapping[str, str], job: Callable[..., T], *arguments: object) -> T:
    with Worker(timeout, start_environment={"PYTHONHASHSEED": "0", **variables}) as worker:
        return worker.run(job, *arguments)


class _Trials:
    """Each trial records itself in the report: as passed, as a fault, or as skipped."""

    def __init__(self, match: TrialMatch, reference: Reference, timeout: float, report: SelftestReport) -> None:
        self._match, self._reference, self._timeout, self._report = match, reference, timeout, report

    def run(self, skip: Collection[str], progress: Progress) -> None:
        methods = self._reference.methods
        planned: list[tuple[str, Callable[[], None]]] = [
            ("unseeded", self._unseeded),
            ("hash_order", self._hash_order),
            ("leak", self._leak),
            *((method, partial(self._observer, method)) for method in trials.OBSERVERS if method in methods),
            ("restore", self._restore),
            ("contract", self._contract),
            ("processor", self._processor),
        ]
        for done, (name, trial) in enumerate(planned):
            progress("selftest", done, len(planned))
            if name in skip:
                self._skip(name, "--skip names it")
            elif self._has_failed("unseeded"):
                self._skip(name, "the game is not deterministic")
            else:
                try:
                    trial()
                except CrashedError:
                    self._report.skipped += [Skipped(name, "the game crashed") for name, _ in planned[done:]]
                    raise

    def _unseeded(self) -> None:
        self._record("unseeded", self._compare(trials.plain_run))

    def _hash_order(self) -> None:
        runs = (self._compare(trials.plain_run, variables={"PYTHONHASHSEED": seed}) for seed in _HASH_SEEDS)
        self._record("hash_order", next(filter(None, runs), None))

    def _leak(self) -> None:
        self._record("leak", self._compare(trials.run_beside_another))

    def _observer(self, method: str) -> None:
        if method == "refuse" and not any(self._match.letters):
            self._skip(method, "there is no command to ask it about")
        elif method in ("bot", "view") and not self._match.setup.players:
            self._skip(method, "the match has no players")
        else:
            self._record("observer", self._compare(trials.observed_run, method), method)

    def _restore(self) -> None:
        if "restore" not in self._reference.methods:
            self._skip("restore", "the game has no restore()")
        elif self._has_failed("leak"):
            self._skip("restore", "this trial needs several instances, and state leaks between them")
        elif mismatch := self._compare(trials.restored_runs):
            self._record("restore", mismatch)
        else:
            outcome = _in_worker(self._timeout, {}, trials.restored_at_every_tick, self._match, self._reference.trace)
            self._record("restore", outcome if isinstance(outcome, Mismatch) else None)
            if isinstance(outcome, int) and outcome < self._match.last_tick:
                self._report.notes.append(
                    f"the game is slow to build, so restoring at every tick ended at tick {outcome}"
                )

    def _contract(self) -> None:
        if not set(CHECKED_METHODS) & set(self._reference.methods):
            self._skip("contract", "the game has no method that draws")
            return
        found = _in_worker(self._timeout, {}, trials.unusable_results, self._match)
        if not found:
            self._report.passed.append("contract")
        for method, mismatch in found.items():
            if method in self._report.passed:
                self._report.passed.remove(method)
            if all(fault.method != method for fault in self._report.faults):
                self._record("contract", mismatch, method)

    def _processor(self) -> None:
        variables = older_processor()
        if _in_worker(self._timeout, variables, libm_digest) == libm_digest():
            self._skip("processor", "libm cannot be made to compute in another way here; that needs glibc and FMA")
        else:
            self._record("processor", self._compare(trials.plain_run, variables=variables))

    def _compare(
        self, job: Callable[..., Mismatch | None], *arguments: Any, variables: Mapping[str, str] | None = None
    ) -> Mismatch | None:
        return _in_worker(self._timeout, variables or {}, job, self._match, self._reference.trace, *arguments)

    def _record(self, kind: str, mismatch: Mismatch | None, method: str | None = None) -> None:
        if mismatch:
            self._report.faults.append(Fault.of(kind, mismatch, method))
        elif self._reference.is_program and kind in _UNPROVEN_OF_A_PROGRAM:
            self._skip(kind, _UNPROVEN_OF_A_PROGRAM[kind])
        else:
            self._report.passed.append(method or kind)

    def _skip(self, trial: str, reason: str) -> None:
        self._report.skipped.append(Skipped(trial, reason))

    def _has_failed(self, kind: str) -> bool:
        return any(fault.kind == kind for fault in self._report.faults)
