"""The process that makes new environments and plays recorded episodes in them, so that the run is not disturbed.

It reads pickled jobs from its parent on stdin, and answers each on stdout.
"""

import faulthandler
import os
import pickle
import random
import sys
import time
import warnings
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np

from replaykit.adapters.episodes import attributes, typed
from replaykit.adapters.episodes.atari import Rewinder
from replaykit.adapters.episodes.attributes import Baseline, Snapshot
from replaykit.adapters.episodes.episode import Remade
from replaykit.adapters.episodes.making import make, wrappers_of
from replaykit.core.errors import DivergedError, ReplaykitError
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
from replaykit.core.temporary import scratch_folder
from replaykit.replay.playback import Run
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import GAME_FAULTS

CHECKING = "REPLAYKIT_CHECKING"
"""This variable is set in the process."""

_MOST_BUILDS, _BUILDING_SECONDS = 8, 0.05
_FIRST_SEED, _SECOND_SEED = 1, 2


class Source(NamedTuple):
    """Where an environment's code is: its pickled entry in the registry, and what it takes to import that."""

    spec: bytes
    folder: str
    import_path: tuple[str, ...]


class NewEnvironment(NamedTuple):
    """A new environment's attributes, and the names of the wrappers that `gymnasium.make` puts round it."""

    baseline: Baseline
    wrappers: list[str]


class Failure(NamedTuple):
    """Where an episode does not replay, and the signs of why.

    Attributes:
        error: what was raised, unless the episode only went differently.
        shared_generators: the global generators that the environment drew from.
        is_steady: whether a second try went wrong in just the same way.
        changed: the attributes that the environment itself changed as it was stepped.
    """

    tick: int
    error: str = ""
    shared_generators: tuple[str, ...] = ()
    is_steady: bool = True
    changed: frozenset[str] = frozenset()


def examine(description: Mapping[str, Any], drawing: bool, reset_options: Any) -> NewEnvironment:
    """Make an environment several times, to see what is the same in each, and what a reset sets."""
    options, began = typed.decode(reset_options), time.monotonic()
    with closing(make(description, drawing=drawing)) as env:
        first, wrappers = attributes.baseline_of(env), [type(layer).__name__ for layer in wrappers_of(env)]
        after_one = _after_resets(env, [_SECOND_SEED], options)
    values, after_two = first.values, None
    for _ in range(1, _MOST_BUILDS):
        with closing(make(description, drawing=drawing)) as env:
            other = attributes.snapshot(env)
            values = {path: frozen for path, frozen in values.items() if other.get(path) == frozen}
            if after_two is None:
                after_two = _after_resets(env, [_FIRST_SEED, _SECOND_SEED], options)
                began = time.monotonic()
        if time.monotonic() - began > _BUILDING_SECONDS:
            break
    set_by_reset = frozenset(
        path
        for path in attributes.differing(after_one, first.values)
        if after_two and after_two.get(path) == after_one[path] and not _is_generator(after_one[path])
    )
    return NewEnvironment(Baseline(values, first.owners, set_by_reset), wrappers)


def _after_resets(env: Any, seeds: list[int], options: Any) -> Snapshot:
    for seed in seeds:
        env.reset(seed=seed, options=options)
    return attributes.snapshot(env)


def _is_generator(frozen: bytes) -> bool:
    """A seeded reset may set one that an unseeded reset goes on drawing from."""
    return type(pickle.loads(frozen)) in typed.GENERATORS


def check(content: bytes) -> Failure | None:
    """Play an episode, given the bytes of its replay."""
    with scratch_folder() as folder:
        (path := folder / "episode.rkr").write_bytes(content)
        replay, before = Replay(path, "the replay"), _shared_generators()
        if (first := _play(replay, _Rewound)) is None:
            return None
        drawn = tuple(name for name, state in _shared_generators().items() if state != before[name])
        second = _play(replay, Remade)
        return first[0]._replace(shared_generators=drawn, is_steady=second == first)


class _Rewound(Remade):
    """It plays in the last Atari environment again, if that is of the same kind."""

    _last: ClassVar[dict[bytes, Rewinder]] = {}

    def _new_environment(self, options: Mapping[str, Any]) -> Any:
        kind = pickle.dumps([options[key] for key in ("id", "kwargs", "max_episode_steps")])
        if kind in self._last:
            return self._last[kind].rewound()
        env = make(options)
        if Rewinder.suits(env):
            self._last.clear()
            self._last[kind] = Rewinder(env)
        return env


def _play(replay: Replay, factory: type[Remade]) -> tuple[Failure, int] | None:
    """Return how an episode fails, and the checksum that it has there."""
    run, start = None, Snapshot()
    try:
        with closing(Run(replay, factory)) as run:
            env = run.game.sim.env  # type: ignore[attr-defined]
            start = attributes.snapshot(env)
            try:
                run.begin()
                while run.step():
                    _watchdog.feed()
            except DivergedError as error:
                checksum = run.game.fingerprint().checksum
                with suppress(ReplaykitError):
                    while run.step():
                        _watchdog.feed()
                changed = frozenset(attributes.differing(attributes.snapshot(env), start))
                return Failure(error.tick, changed=changed), checksum
    except ReplaykitError as error:
        return Failure(run.tick if run else 0, str(error).removeprefix(f"{replay.name}: ")), 0
    return None


def _shared_generators() -> dict[str, bytes]:
    return {"random": pickle.dumps(random.getstate()), "np.random": pickle.dumps(np.random.get_state())}  # noqa: NPY002


class _Watchdog:
    """Ends this process if an environment hangs, even in compiled code."""

    def __init__(self) -> None:
        self._due = 0.0

    def feed(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + 1
            faulthandler.dump_traceback_later(USUAL_TIMEOUT_SECONDS, exit=True)

    def rest(self) -> None:
        self._due = 0.0
        faulthandler.cancel_dump_traceback_later()


_watchdog = _Watchdog()
_load_spec = lru_cache(maxsize=64)(pickle.loads)


def _answer(request: bytes) -> tuple[Any, str]:
    """Return a job's result, or what it raised."""
    try:
        source, job, arguments = pickle.loads(request)
        os.chdir(source.folder)
        sys.path[:] = source.import_path
        spec = _load_spec(source.spec)
        gymnasium.registry[spec.id] = spec
        return job(*arguments), ""
    except GAME_FAULTS as error:
        return None, f"{type(error).__name__}: {error}"


def serve() -> None:
    warnings.simplefilter("ignore")
    with os.fdopen(os.dup(0), "rb") as inward, os.fdopen(os.dup(1), "wb") as outward, suppress(EOFError, OSError):
        nowhere = os.open(os.devnull, os.O_RDWR)  # an environment may print, or wait for input
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        while True:
            request = pickle.load(inward)
            _watchdog.feed()
            pickle.dump(_answer(request), outward)
            outward.flush()
            _watchdog.rest()
