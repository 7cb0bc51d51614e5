"""Work that needs much of the match, done in other processes so that the window stays smooth."""

import math
import os
import warnings
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.errors import ReplaykitWarning
from replaykit.director.direct import direct
from replaykit.director.outline import TIME, WEIGHT, outline
from replaykit.simulation.contract import SimLike
from replaykit.survey.match import Match
from replaykit.survey.survey import Need, Tracks, survey
from replaykit.workers.process import Pulse, Worker

_BARS = 400


class Source(NamedTuple):
    """What a scout opens."""

    path: Path
    sim: SimLike


class ActionProfile(NamedTuple):
    """How fierce the action is from `start` to `end`, from 0 to 1, and the director's shots."""

    start: float
    end: float
    fierceness: Floats
    shots: list[dict[str, Any]]


class BackgroundWorker:
    """One process, which does its jobs in turn and remembers their results."""

    def __init__(self, resources: ExitStack) -> None:
        self._worker, self._thread = resources.enter_context(Worker(math.inf)), ThreadPoolExecutor(1)
        self._jobs: dict[Hashable, Future[Any]] = {}
        resources.callback(self._thread.shutdown, cancel_futures=True)
        resources.callback(self._worker.cancel)

    def ask(self, job: Callable[..., Any], source: Source, question: Hashable) -> Any:
        """Return the answer if it has come, and else None. It raises what the job raised."""
        if question not in self._jobs:
            self._jobs[question] = self._thread.submit(self._worker.run, job, source, question)
        return self._jobs[question].result() if self._jobs[question].done() else None

    def forget_waiting(self) -> None:
        self._jobs = {question: job for question, job in self._jobs.items() if not job.cancel()}


def overview(_: Pulse, source: Source, question: tuple[int, float]) -> ActionProfile:
    with _open(source) as match:
        brief, start, end = outline(match), float(match.start), float(match.end)
        bars = max(min(_BARS, int(end - start)), 1)
        heat = np.histogram(brief.heat[:, TIME], bars, (start, end), weights=brief.heat[:, WEIGHT])[0]
        return ActionProfile(
            start, end, heat / (heat.max() or 1), [shot for shot, _ in direct(match, brief, question[1])]
        )


def tracks(_: Pulse, source: Source, question: tuple[int | None, tuple[Need, ...]]) -> Tracks:
    with _open(source) as match:
        return survey(match.through(question[0]), question[1]).tracks


def _open(source: Source) -> Match:
    _step_aside()
    return Match(source.path, source.sim, allow_divergence=True)


@cache
def _step_aside() -> None:
    warnings.simplefilter("ignore", ReplaykitWarning)  # the window meets the same, and says so itself
    if hasattr(os, "nice"):
        os.nice(15)
