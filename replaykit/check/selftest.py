"""Names the kind of fault that would make a game's replays diverge, by changing one thing at a time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from replaykit.check import trials
from replaykit.check.trials import Mismatch, TrialMatch
from replaykit.core.errors import CrashedError, UsageError
from replaykit.core.progress import Progress, no_progress
from replaykit.core.times import Span
from replaykit.workers.process import Worker

_HASH_SEEDS = ("1", "2", "3", "4")
_CLOCK_GAP_SECONDS = 1.1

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
        "an incomplete restore: a restored game played on differently",
        "put all that step() reads into state(), the random generator too, and set it all in restore()",
    ),
    "observer": (
        "a method that should only look changed the state",
        "only step() and restore() may change anything, the game's random generator included",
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
        message = f"{method}() changed the state" if method else meaning
        return cls(
            kind,
            mismatch.tick,
            mismatch.fields,
            method,
            f"{message} ({mismatch.detail})" if mismatch.detail else message,
            hint,
        )


@dataclass
class SelftestReport:
    ticks: int = 0
    passed: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def selftest(
    match: TrialMatch, duration: Span | None, timeout: float, progress: Progress = no_progress
) -> SelftestReport:
    """Try a game on its own letters, or if it has none, on its bots'. Every run is in a fresh process."""
    report = SelftestReport()

    def in_worker(job: Callable[..., Any], *arguments: object, hash_seed: str = "0") -> Any:
        with Worker(timeout, start_environment={"PYTHONHASHSEED": hash_seed}) as worker:
            return worker.run(job, *arguments)

    def checks() -> Iterator[tuple[str, str | None, Callable[[], Mismatch | None]]]:
        yield "unseeded", None, lambda: in_worker(trials.plain_run, match, reference)
        yield (
            "hash_order",
            None,
            lambda: next(
                filter(None, (in_worker(trials.plain_run, match, reference, hash_seed=seed) for seed in _HASH_SEEDS)),
                None,
            ),
        )
        yield "leak", None, lambda: in_worker(trials.run_beside_another, match, reference)
        for method in (method for method in trials.OBSERVERS if method in facts.methods):
            yield "observer", method, partial(in_worker, trials.observed_run, match, reference, method)
        if "restore" in facts.methods:
            yield "restore", None, lambda: in_worker(trials.restored_runs, match, reference)

    try:
        match = match if match.letters else in_worker(trials.with_bots, match, duration)
        if not match.letters:
            raise UsageError("there is no tick to try: the duration is 0, or the game is `finished` from the start")
        facts = in_worker(trials.reference_run, match)
        reference, report.ticks = facts.trace, len(match.letters)
        time.sleep(_CLOCK_GAP_SECONDS)  # so that a clock read in whole seconds has moved on
        planned = list(checks())
        for done, (kind, method, check) in enumerate(planned):
            progress("selftest", done, len(planned))
            if kind == "restore" and any(fault.kind == "leak" for fault in report.faults):
                report.notes.append("restore was not tried, since that takes several instances")
            elif mismatch := check():
                report.faults.append(Fault.of(kind, mismatch, method))
                if kind == "unseeded":
                    report.notes.append("nothing else can be tried until the game repeats itself")
                    break
            else:
                report.passed.append(method or kind)
    except CrashedError as error:
        report.faults.append(Fault.of("crash", Mismatch(error.tick, [], str(error))))
        report.notes += [str(error.__cause__)] if error.__cause__ else []
        return report
    if facts.float_fields:
        names = ", ".join(facts.float_fields)
        report.notes.append(
            f"there are floats in {names}; they may round differently on another machine, and integers cannot"
        )
    if not any(match.letters):
        report.notes.append("no commands were played; give the game a bot(), or give --replay")
    return report
