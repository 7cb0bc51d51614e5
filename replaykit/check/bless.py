"""Blesses a replay in a child process, so that a game which dies on one leaves the others to go on."""

import warnings
from pathlib import Path

from replaykit.check.diff import DiffResult, diff_recordings
from replaykit.core.errors import ReplaykitWarning, warn
from replaykit.core.output import discard_draft
from replaykit.replay import rewrite
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike
from replaykit.workers.process import Worker, WorkerDiedError, report_tick


def bless_in(worker: Worker, replay: Replay, out: Path, sim: SimLike, *, keyframes: bool = False) -> DiffResult:
    """Return where the new replay first differs from the old."""
    try:
        result, messages = worker.run(_bless, replay, out, sim, keyframes)
    except WorkerDiedError:
        discard_draft(out)
        raise
    for message in messages:
        warn(message)
    return result


def _bless(replay: Replay, out: Path, sim: SimLike, keyframes: bool) -> tuple[DiffResult, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ReplaykitWarning)
        rewrite.bless(replay, out, sim, report_tick, keyframes=keyframes)
        result = diff_recordings(replay, Replay(out), sim, most=0)
    return result, [str(each.message) for each in caught]
