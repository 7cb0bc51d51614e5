"""Verifies many replays at once, each in a child process."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from replaykit.check.verify import Verdict, verify
from replaykit.core.errors import CrashedError
from replaykit.core.processes import cores
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import anchored
from replaykit.workers.local import LocalPool
from replaykit.workers.process import Worker


def find_replays(paths: Iterable[Path]) -> list[Path]:
    """Expand folders. One with no replays stands for itself, and fails, so that CI cannot pass on nothing."""
    found: list[Path] = []
    for path in paths:
        inside = (
            [each for each in path.rglob("*") if each.suffix.lower() == ".rkr" and not each.is_dir()]
            if path.is_dir()
            else []
        )
        found += sorted(inside) or [path]
    return list(dict.fromkeys(found))


def verify_in_worker(worker: Worker, path: Path, sim: SimLike, any_rules: bool) -> Verdict:
    """A worker is reused, since starting a game can cost more than playing it.

    A game that leaks state could then fail for an earlier replay's sake, so only a fresh process may fail one.
    """
    reused = worker.used
    try:
        verdict = worker.run(partial(verify, any_rules=any_rules), path.absolute(), anchored(sim))
    except CrashedError as error:
        verdict = Verdict("", "crashed", max(error.tick - 1, 0), error.tick, message=str(error))
    if reused and verdict.status in ("diverged", "crashed"):
        worker.stop()
        return verify_in_worker(worker, path, sim, any_rules)
    return replace(verdict, path=os.fspath(path))


def verify_all(
    paths: Sequence[Path], sim: SimLike, *, jobs: int | None, timeout: float, any_rules: bool
) -> Iterator[Verdict]:
    """Yield verdicts in the order of the paths."""
    with LocalPool([{}] * min(jobs or cores(), len(paths)), timeout) as pool:
        for future in [pool.submit(verify_in_worker, path, sim, any_rules) for path in paths]:
            yield future.result()
