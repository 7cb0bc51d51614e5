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
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from replaykit.adapters.episodes import attributes, typed
from replaykit.adapters.episodes.atari import Rewinder
from replaykit.adapters.episodes.attributes import Baseline, Snapshot
from replaykit.adapters.episodes.causes import CheckResult, Failure
from replaykit.adapters.episodes.episode import Remade
from replaykit.adapters.episodes.file_guard import FileGuard
from replaykit.adapters.episodes.layers import wrappers_of
from replaykit.adapters.episodes.library import Library
from replaykit.core.errors import DivergedError, ReplaykitError
from replaykit.core.processes import USUAL_TIMEOUT_SECONDS
from replaykit.core.temporary import scratch_folder
from replaykit.replay.playback import Run
from replaykit.replay.reader import Replay
from replaykit.replay.rewrite import bake
from replaykit.simulation.contract import GAME_FAULTS
from replaykit.simulation.loading import installed

CHECKING = "REPLAYKIT_CHECKING"
"""This variable is set in the process."""

_MOST_BUILDS, _BUILDING_SECONDS = 8, 0.05
_FIRST_SEED, _SECOND_SEED = 1, 2


class EnvironmentSource(NamedTuple):
    """Where an environment's code is: its pickled entry in the registry, and what it takes to import that."""

    library: Library
    entry: bytes
    folder: str
    import_path: tuple[str, ...]


class NewEnvironment(NamedTuple):
    """A new environment's attributes, and the names of the wrappers that `make` puts round it."""

    baseline: Baseline
    wrappers: list[str]


def examine(library: Library, description: Mapping[str, Any], drawing: bool, reset_options: Any) -> NewEnvironment:
    """Make an environment several times, to see what is the same in each, and what a reset sets."""
    options = typed.decode(reset_options)

    def before_and_after(*seeds: int) -> tuple[Baseline, Snapshot, list[str]]:
        with _guard().on(), closing(library.make(description, drawing=drawing)) as env:
            before = attributes.baseline_of(env)
            for seed in seeds:
                env.reset(seed=seed, options=options)
            return before, attributes.snapshot(env), [type(layer).__name__ for layer in wrappers_of(env)]

    first, after_one, wrappers = before_and_after(_SECOND_SEED)
    began = time.monotonic()
    second, after_two, _ = before_and_after(_FIRST_SEED, _SECOND_SEED)
    others = [second]
    while len(others) < _MOST_BUILDS and time.monotonic() - began < _BUILDING_SECONDS:  # a coin may fall alike twice
        others.append(before_and_after()[0])
    same = {path: old for path, old in first.values.items() if all(each.values.get(path) == old for each in others)}
    set_by_reset = frozenset(
        path
        for path in attributes.differing(after_one, first.values)
        if after_two.get(path) == after_one[path]
        and attributes.is_better_unset(first.values.get(path), after_one[path])
    )
    return NewEnvironment(Baseline(same, first.owners, set_by_reset), wrappers)


def check(library: Library, content: bytes) -> CheckResult:
    """Play an episode, given the bytes of its replay. Play it again if it fails, or draws from a global generator."""
    with scratch_folder() as folder:
        (path := folder / "episode.rkr").write_bytes(content)
        replay = Replay(path, "the replay")
        first, drawn = _play_unseeded(library, replay, may_rewind=True)
        if not (first or drawn):
            return CheckResult(None)
        second, drawn_again = _play_unseeded(library, replay, may_rewind=False)
    # One that the environment seeds ends in the same state both times.
    unseeded = [name for name, state in drawn_again.items() if drawn.get(name, state) != state]
    return CheckResult(first or second, first == second, unseeded)


def baked(library: Library, content: bytes) -> bytes:
    """Return a replay with its pictures in it. To draw them in the run itself might change the run."""
    remade = cast(type[Remade], installed(library.name))
    guarded = type("Guarded", (remade,), {name: _guard().on()(getattr(remade, name)) for name in ("__init__", "step")})
    with scratch_folder() as folder:
        (path := folder / "episode.rkr").write_bytes(content)
        bake(Replay(path, "the replay"), out := folder / "baked.rkr", guarded, None, _watchdog.feed)
        return out.read_bytes()


def _play_unseeded(library: Library, replay: Replay, may_rewind: bool) -> tuple[Failure | None, dict[str, bytes]]:
    """Play as a new process would. Also return the last state of each global generator that the episode has used.

    What the constructor draws does not count, since the attributes that come of it are stored.
    """
    random.seed()
    np.random.seed()  # noqa: NPY002
    before = _global_generators()

    class Checked(Remade):
        name, rules_version, _library = library.name, library.rules_version, library

        def _new_environment(self, options: Mapping[str, Any]) -> Any:
            env = _rewound_or_new(library, options) if may_rewind else library.make(options)
            before.update(_global_generators())
            return env

    with _guard().on():
        failure = _play(replay, Checked)
    return failure, {name: state for name, state in _global_generators().items() if state != before[name]}


def _rewound_or_new(library: Library, options: Mapping[str, Any]) -> Any:
    """Use the last Atari environment again, if it is of the same kind."""
    kind = pickle.dumps([library.name] + [options.get(key) for key in ("id", "kwargs", "max_episode_steps")])
    if kind in _last_atari:
        return _last_atari[kind].rewound()
    env = library.make(options)
    if Rewinder.suits(env):
        _last_atari.clear()
        _last_atari[kind] = Rewinder(env)
    return env


def _play(replay: Replay, factory: type[Remade]) -> Failure | None:
    run = None
    try:
        with closing(Run(replay, factory)) as run:
            env = cast(Remade, run.game.sim).env
            start = attributes.snapshot(env)
            try:
                run.begin()
                _play_on(run)
            except DivergedError as error:
                checksum = run.game.fingerprint().checksum
                with suppress(ReplaykitError):
                    _play_on(run)
                changed = frozenset(attributes.differing(attributes.snapshot(env), start))
                return Failure(error.tick, checksum, changed=changed)
    except ReplaykitError as error:
        return Failure(run.tick if run else 0, error=str(error).removeprefix(f"{replay.name}: "))
    return None


def _play_on(run: Run) -> None:
    while run.step():
        _watchdog.feed()


def _global_generators() -> dict[str, bytes]:
    return {"random": pickle.dumps(random.getstate()), "np.random": pickle.dumps(np.random.get_state())}  # noqa: NPY002


class _Watchdog:
    """Ends this process if an environment hangs, even in compiled code."""

    def __init__(self) -> None:
        self._due = 0.0

    def feed(self, *_: object) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + 1
            faulthandler.dump_traceback_later(USUAL_TIMEOUT_SECONDS, exit=True)

    def rest(self) -> None:
        self._due = 0.0
        faulthandler.cancel_dump_traceback_later()


_watchdog = _Watchdog()
_guard = cache(FileGuard)
_load_entry = lru_cache(maxsize=64)(pickle.loads)
_last_atari: dict[bytes, Rewinder] = {}


def _answer(request: bytes) -> tuple[Any, str]:
    """Return a job's result, or what it raised."""
    try:
        source, job, arguments = pickle.loads(request)
        os.chdir(source.folder)
        sys.path[:] = source.import_path
        with _guard().on():
            source.library.register(_load_entry(source.entry))
        return job(source.library, *arguments), ""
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
