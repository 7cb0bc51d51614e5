"""Verifies many replays on a cluster."""

import multiprocessing
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from replaykit.check.batch import verify_in_worker
from replaykit.check.verify import Verdict, verify
from replaykit.core.errors import ReplaykitError
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import installed_names
from replaykit.workers.cluster import Cluster
from replaykit.workers.code import Shipment, facts_of
from replaykit.workers.pool import results
from replaykit.workers.process import Worker


class _Terms(NamedTuple):
    shipment: Shipment
    timeout: float
    any_rules: bool


def verify_on(
    scheduler: str, paths: Sequence[Path], sim: SimLike, *, timeout: float, any_rules: bool
) -> Iterator[Verdict]:
    """Yield verdicts as they come. A file whose header cannot be read is judged here."""
    games = {}
    for path in paths:
        with suppress(ReplaykitError):
            games[path] = Replay(path).header.simulation
    yield from (verify(path, sim) for path in paths if path not in games)
    terms = _Terms(Shipment.of(sim), timeout, any_rules)
    facts = partial(facts_of, terms.shipment, sorted(set(games.values()) & set(installed_names())))
    with Cluster(scheduler) as cluster:
        yield from results(cluster, facts, _verify_bytes, terms, ((str(path), path.read_bytes()) for path in games))


_kept = threading.local()


def _verify_bytes(terms: _Terms, task: tuple[str, bytes]) -> Verdict:
    """The game runs in a child here too, so that one that hangs or segfaults takes no worker with it."""
    multiprocessing.current_process().daemon = False  # Dask marks its workers so, which would forbid a child
    if getattr(_kept, "terms", None) != terms:
        if hasattr(_kept, "worker"):
            _kept.worker.stop()
        _kept.terms, _kept.worker = terms, Worker(terms.timeout)
    with tempfile.TemporaryDirectory(prefix="replaykit-") as folder:
        (path := Path(folder) / "replay.rkr").write_bytes(task[1])
        return replace(verify_in_worker(_kept.worker, path, terms.shipment.unpacked(), terms.any_rules), path=task[0])
