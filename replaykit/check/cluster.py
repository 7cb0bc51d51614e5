"""Verifies many replays on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from replaykit.check.batch import verify_in_worker
from replaykit.check.verify import Verdict, verify_if_possible
from replaykit.core.errors import ReplaykitError
from replaykit.core.temporary import scratch_folder
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import installed_names
from replaykit.workers.cluster import Cluster
from replaykit.workers.code import facts_of
from replaykit.workers.pool import Shipment, Work
from replaykit.workers.process import kept_worker


class _VerifySettings(NamedTuple):
    timeout: float
    any_rules: bool


def verify_on(
    scheduler: str, paths: Sequence[Path], sim: SimLike, *, timeout: float, any_rules: bool
) -> Iterator[Verdict]:
    """Yield verdicts as they come. A file whose header cannot be read is judged here."""
    replays = {}
    for path in paths:
        with suppress(ReplaykitError):
            replays[path] = Replay(path)
    yield from (verify_if_possible(path, sim, any_rules) for path in paths if path not in replays)
    games = {replay.header.simulation for replay in replays.values()} & set(installed_names())
    work = Work(_verify_bytes, Shipment(sim), _VerifySettings(timeout, any_rules), partial(facts_of, sorted(games)))
    with Cluster(scheduler) as cluster:
        yield from cluster.results(work, ((replay.name, replay.path.read_bytes()) for replay in replays.values()))


def _verify_bytes(shipment: Shipment, settings: _VerifySettings, task: tuple[str, bytes]) -> Verdict:
    worker = kept_worker((shipment, settings), settings.timeout)
    name, content = task
    with scratch_folder() as folder:
        (path := folder / "replay.rkr").write_bytes(content)
        return replace(verify_in_worker(worker, path, shipment.sim, settings.any_rules), path=name)
