"""Hands recorded episodes to the checking process, and warns of those that do not replay."""

import dataclasses
import os
import pickle
import queue
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import cloudpickle
import gymnasium

from replaykit.adapters.episodes import checks
from replaykit.adapters.episodes.checks import Failure, NewEnvironment, Source
from replaykit.adapters.episodes.making import creator_of
from replaykit.core.errors import warn
from replaykit.core.paths import shortest
from replaykit.core.processes import Subprocess, describe_exit

_MOST_WAITING = 64
"""A run that gets this far ahead of the checks waits for them."""
_MOST_NAMED = 5


class CheckError(Exception):
    """The checking process could not do a job."""


class Circumstances(NamedTuple):
    """What the run knows of an episode that could explain a failure.

    Attributes:
        wrappers: those inside `RecordReplay` that a replay does not make again.
        left_out: the attributes that could not be stored.
        changed: the attributes that changed while the episode ran.
    """

    path: Path
    is_first: bool
    wrappers: list[str]
    left_out: list[str]
    changed: list[str]


def checker() -> "Checker":
    """Return the one that all of this process's environments share."""
    return _checker_of(os.getpid())


@cache
def _checker_of(process: int) -> "Checker":
    return Checker()


class Checker:
    """A thread of its own talks to the checking process. Warnings are given on the thread that calls `report`."""

    def __init__(self) -> None:
        self._child: Subprocess | None = None
        self._jobs = queue.SimpleQueue[tuple[Future[Any], bytes]]()
        self._waiting = deque[tuple[Future[Failure | None], Circumstances]]()
        self._reporting = threading.RLock()
        threading.Thread(target=self._work, name="replaykit checker", daemon=True).start()
        # Python calls finalizers newest first, so this comes after those that end the last recordings.
        weakref.finalize(self, self._finish, os.getpid())

    def examine(
        self, description: Mapping[str, Any], drawing: bool, reset_options: Any
    ) -> tuple[Source, NewEnvironment]:
        """Find a way to give the checking process an environment's code, and have it make some. Raises CheckError."""
        spec, errors = gymnasium.registry[description["id"]], []
        for by_value in (False, True):
            try:
                source = _source_of(spec, by_value)
                return source, self._submit(source, checks.examine, description, drawing, reset_options).result()
            except CheckError as error:
                errors.append(error)
        raise errors[0]

    def check(self, source: Source, content: bytes, circumstances: Circumstances) -> None:
        self._waiting.append((self._submit(source, checks.check, content), circumstances))

    def report(self, *, wait: bool) -> None:
        """Warn of the failures so far. With `wait`, first let every check end."""
        with self._reporting:
            while self._waiting and (wait or len(self._waiting) > _MOST_WAITING or self._waiting[0][0].done()):
                future, episode = self._waiting[0]
                error = future.exception()
                self._waiting.popleft()
                if error:
                    warn(f"{shortest(episode.path)} could not be checked, and may not replay: {error}")
                elif failure := future.result():
                    warn(f"{shortest(episode.path)} cannot be replayed: {_likely_cause(failure, episode)}")

    def _submit(self, source: Source, job: Callable[..., Any], *arguments: object) -> Future[Any]:
        future = Future[Any]()
        self._jobs.put((future, pickle.dumps((source, job, arguments))))
        return future

    def _work(self) -> None:
        while True:
            future, request = self._jobs.get()
            try:
                future.set_result(self._ask(request))
            except Exception as error:
                future.set_exception(CheckError(str(error)))

    def _ask(self, request: bytes) -> Any:
        child = self._child = self._child or _start_child()
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(cast(IO[bytes], child.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            last_line = child.printed(2000).strip().rpartition("\n")[2]
            ending = describe_exit(child.wait(5) or 0)
            self._stop_child()
            raise CheckError(f"the process that plays it crashed or hung: it {ending} {last_line}".strip()) from None
        if error:
            raise CheckError(error)
        return result

    def _stop_child(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()
            for pipe in (child.stdin, cast(IO[bytes], child.stdout)):
                with suppress(OSError):
                    pipe.close()

    def _finish(self, process: int) -> None:
        if os.getpid() == process:  # a fork inherits this call, and not the thread
            try:
                self.report(wait=True)
            finally:
                self._stop_child()


def _start_child() -> Subprocess:
    """This is no `Worker`, which would run the user's script again, and cannot be started by a vector's worker."""
    variables = os.environ | {checks.CHECKING: "1", "PYTHONPATH": os.pathsep.join(_import_path())}
    command = [sys.executable, "-P", "-c", f"from {checks.__name__} import serve; serve()"]
    return Subprocess(command, talks=True, env=variables, start_new_session=True)  # Ctrl-C is for the run


def _import_path() -> tuple[str, ...]:
    return tuple(os.fspath(Path(entry).absolute()) for entry in sys.path)


def _source_of(spec: Any, by_value: bool) -> Source:
    """Pickle a registered environment. What `__main__` defines goes by value, and so can its own module's classes."""
    try:
        creator = creator_of(spec)
        with _pickled_by_value(sys.modules.get(getattr(creator, "__module__", "")) if by_value else None):
            pickled = cloudpickle.dumps(dataclasses.replace(spec, entry_point=creator, vector_entry_point=None))
        return Source(pickled, os.fspath(Path.cwd()), _import_path())
    except Exception as error:  # pickling runs the user's code
        raise CheckError(f"{type(error).__name__}: {error}") from None


@contextmanager
def _pickled_by_value(module: Any) -> Iterator[None]:
    if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _likely_cause(failure: Failure, episode: Circumstances) -> str:
    where = f"step {failure.tick}" if failure.tick else "its reset"
    set_outside = [path for path in episode.changed if path not in failure.changed and not path.endswith("np_random")]
    if failure.shared_generators and not failure.is_steady:
        names = " and ".join(f"`{name}`" for name in failure.shared_generators)
        return f"{where} differs, and the environment draws from the global {names}. Have it use self.np_random"
    if not failure.is_steady:
        return (
            f"{where} differs each time that it is played. The environment probably reads the clock, or draws from a "
            "generator that is not one of its attributes, such as a space's. Have it use self.np_random"
        )
    if episode.wrappers:
        return (
            f"{where} depends on {', '.join(episode.wrappers)}. "
            "Put RecordReplay directly round gymnasium.make, and other wrappers outside it"
        )
    differs = f"{where} fails ({failure.error})" if failure.error else f"{where} differs"
    if episode.left_out:
        return (
            f"{differs}, probably since {_named(episode.left_out)} could not be stored: too large, or text that could "
            "name a file. Register an id that has it built in"
        )
    if set_outside and failure.tick > 1 and not failure.error:
        return (
            f"{differs}, probably since {_named(set_outside)} changed during the episode. "
            "Change an environment only before an episode's first step"
        )
    if failure.shared_generators:
        names = " and ".join(f"`{name}`" for name in failure.shared_generators)
        return f"{differs}, and the environment shares the global {names} with the run. Have it use self.np_random"
    suspects = (
        "was changed from outside" if episode.is_first else "was changed from outside or kept from earlier episodes"
    )
    return f"{differs} in a new environment, probably since something that is no plain attribute {suspects}"


def _named(paths: list[str]) -> str:
    return ", ".join(paths[:_MOST_NAMED]) + (" and more" if len(paths) > _MOST_NAMED else "")
