"""Verifies many replays at once, each in a child process."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from replaykit.check.verify import GAME_FAILURES, Verdict, verify_if_possible
from replaykit.core.errors import CrashedError, ReplaykitError, warn
from replaykit.core.processes import cores
from replaykit.core.waiting import wait_for
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import anchored
from replaykit.workers.local import LocalPool
from replaykit.workers.process import Worker

_INTERMITTENT_HINT = (
    "so either the fault happens only sometimes (unseeded randomness, the clock or threads), "
    "or state leaks from one match to the next; `replaykit selftest` tells which"
)


def find_replays(paths: Iterable[Path]) -> list[Path]:
    """Expand folders, and those that they link to.

    A folder that cannot be read, or a given one with no replays, stands for itself. It then fails, so that CI cannot
    pass on nothing.
    """
    found: list[Path] = []
    for path in paths:
        found += sorted(_replays_under(path)) or [path]
    return list(dict.fromkeys(found))


def _replays_under(top: Path) -> list[Path]:
    found: list[Path] = []
    visited: set[str] = set()
    for folder, subfolders, files in os.walk(
        top, onerror=lambda error: found.append(Path(error.filename)), followlinks=True
    ):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort(key=lambda name: (os.path.islink(Path(folder, name)), name))  # noqa: PTH114
        for path in (Path(folder, name) for name in files):
            if path.suffix.lower() == ".rkr" or (os.path.islink(path) and _hides_its_target(path)):  # noqa: PTH114
                found.append(path)
    return found


def _hides_its_target(link: Path) -> bool:
    """Return whether a link leads to something that cannot be looked at, and so may be a folder of replays."""
    try:
        link.stat()
    except PermissionError:
        return True
    except OSError:
        warn(f"{link} is a broken link; if it should lead to a folder of replays, those replays are left out")
    return False


def verify_in_worker(worker: Worker, path: Path, sim: SimLike, any_rules: bool) -> Verdict:
    """A worker is reused, since starting a game can cost more than playing it.

    A replay that fails in a used one is played again in a fresh one. It has failed either way, but that says why.
    """
    reused = worker.used
    first = _try_in(worker, path, sim, any_rules)
    if not reused or first.status not in GAME_FAILURES:
        return first
    worker.stop()
    fresh = _try_in(worker, path, sim, any_rules)
    if fresh:
        return replace(first, message=f"{first.message}; it then passed in a fresh process, {_INTERMITTENT_HINT}")
    if (fresh.status, fresh.tick) != (first.status, first.tick):
        other = f"after other replays in one process it {first.status} at tick {first.tick}"
        return replace(fresh, message=f"{fresh.message}; {other}, {_INTERMITTENT_HINT}")
    return fresh


def _try_in(worker: Worker, path: Path, sim: SimLike, any_rules: bool) -> Verdict:
    try:
        verdict = worker.run(verify_if_possible, path.absolute(), anchored(sim), any_rules)
    except CrashedError as error:
        verdict = Verdict("", "crashed", max(error.tick - 1 - _first_tick(path), 0), error.tick, message=str(error))
    return replace(verdict, path=os.fspath(path))


def _first_tick(path: Path) -> int:
    with suppress(ReplaykitError):
        return Replay(path).header.first_tick
    return 0


def verify_all(
    paths: Sequence[Path], sim: SimLike, *, jobs: int | None, timeout: float, any_rules: bool
) -> Iterator[Verdict]:
    """Yield verdicts in the order of the paths."""
    with LocalPool([{}] * min(jobs or cores(), len(paths)), timeout) as pool:
        for future in [pool.submit(verify_in_worker, path, sim, any_rules) for path in paths]:
            yield wait_for(future).result()
