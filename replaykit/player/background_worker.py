"""Work that needs much of the match, done in other processes so that the window stays smooth."""

import os
import warnings
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.scale import measure_world
from replaykit.analysis.survey import Need, Tracks, run_survey
from replaykit.core.columns import Floats
from replaykit.core.errors import ReplaykitWarning
from replaykit.core.options import Size
from replaykit.director.direct import DirectorOptions, direct
from replaykit.director.moments import TIME, WEIGHT
from replaykit.director.outline import outline_match
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match, Viewer, Wishes
from replaykit.scene.world import World
from replaykit.simulation.contract import SimLike
from replaykit.workers.local import LocalPool
from replaykit.workers.process import Worker

NICENESS = 15
"""How much lower the priority of a background worker is than the window's."""

_BARS = 400


class MatchSource(NamedTuple):
    """What a background worker opens. With `fog`, the game is played even if the replay is baked."""

    path: Path
    sim: SimLike
    fog: bool = False


class ProfileQuestion(NamedTuple):
    """`ticks` is the replay's length, so that one which has grown gets a new answer. `size` is the picture's."""

    ticks: int
    size: Size


class TracksQuestion(NamedTuple):
    """`path` and `ticks` tell one replay, at one length, from others. The rest are for `run_survey`."""

    path: Path
    ticks: int
    world: World
    viewer: Viewer
    needs: tuple[Need, ...]


class ActionProfile(NamedTuple):
    """How intense the action is from `start` to `end`, from 0 to 1, and the director's shots."""

    start: float
    end: float
    intensity: Floats
    shots: list[dict[str, Any]]


class BackgroundWorker:
    """One process, which does its jobs in turn and remembers their results."""

    def __init__(self, resources: ExitStack) -> None:
        self._pool = resources.enter_context(LocalPool([{}]))
        self._jobs: dict[Hashable, Future[Any]] = {}

    def answer(self, job: Callable[..., Any], source: MatchSource, question: Hashable) -> Any:
        """Return the answer if it has come, and else None. It raises what the job raised."""
        if question not in self._jobs:
            self._jobs[question] = self._pool.submit(Worker.run, _run_aside, NICENESS, job, source, question)
        return self._jobs[question].result() if self._jobs[question].done() else None

    def forget_waiting(self) -> None:
        self._jobs = {question: job for question, job in self._jobs.items() if not job.cancel()}


def profile_action(source: MatchSource, question: ProfileQuestion) -> ActionProfile:
    match = _open(source)
    outline = outline_match(match, measure_world(match))
    start, end = float(match.info.start), float(match.info.end)
    bars = max(min(_BARS, int(end - start)), 1)
    heat = np.histogram(outline.heat[:, TIME], bars, (start, end), weights=outline.heat[:, WEIGHT])[0]
    return ActionProfile(
        start, end, heat / (heat.max() or 1), direct(match, outline, DirectorOptions(question.size)).shots
    )


def find_tracks(source: MatchSource, question: TracksQuestion) -> Tracks:
    return run_survey(_open(source), question.world, question.viewer, question.needs).tracks


def _open(source: MatchSource) -> Match:
    return Match.open(Replay(source.path), source.sim, allow_divergence=True, wishes=Wishes(source.fog))


def _run_aside(niceness: int, job: Callable[..., Any], source: MatchSource, question: Hashable) -> Any:
    _step_aside(niceness)
    return job(source, question)


@cache
def _step_aside(niceness: int) -> None:
    warnings.simplefilter("ignore", ReplaykitWarning)  # the window meets the same, and says so itself
    if hasattr(os, "nice"):
        os.nice(niceness)
