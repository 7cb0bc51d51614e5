"""Hands recorded episodes to the checking process, and warns of those that do not replay."""

import os
import pickle
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.util import Finalize
from pathlib import Path
from typing import IO, Any, cast

import cloudpickle

from replaykit.adapters.episodes import check_process
from replaykit.adapters.episodes.causes import CheckResult, Clues, global_generator_advice, likely_cause
from replaykit.adapters.episodes.check_process import EnvironmentSource, NewEnvironment
from replaykit.adapters.episodes.library import Library
from replaykit.core.errors import warn
from replaykit.core.imports import any_changed_since
from replaykit.core.output import atomic_write
from replaykit.core.paths import shortest
from replaykit.core.processes import DEAF_TO_CTRL_C, USUAL_TIMEOUT_SECONDS, Subprocess, describe_exit
from replaykit.core.waiting import wait_for

LAST_CHECKS_PRIORITY = 1
"""As a process ends, finalizers of a higher priority are called first."""

_MOST_WAITING = 64
"""A run that gets this far ahead of the checks waits for them."""


class CheckError(Exception):
    """The checking process could not do a job."""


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
        self._started_at = 0.0
        self._jobs = queue.SimpleQueue[tuple[Future[Any], bytes, bool]]()
        self._waiting = deque[tuple[Future[CheckResult], Path, Clues]]()
        self._reporting = threading.RLock()
        self._warned_folders: set[Path] = set()
        threading.Thread(target=self._work, name="replaykit checker", daemon=True).start()
        Finalize(None, self._finish, exitpriority=LAST_CHECKS_PRIORITY)

    def examine(
        self, library: Library, description: Mapping[str, Any], drawing: bool, reset_options: Any
    ) -> tuple[EnvironmentSource, NewEnvironment]:
        """Find a way to give the checking process an environment's code, and have it make some. Raises CheckError."""
        errors = []
        for by_value in (False, True):
            try:
                source = _source_of(library, description, by_value)
                arguments = description, drawing, reset_options
                future = self._submit(source, check_process.examine, arguments, may_restart=True)
                return source, wait_for(future).result()
            except CheckError as error:
                errors.append(error)
        raise errors[0]

    def check(self, source: EnvironmentSource, path: Path, clues: Clues) -> None:
        """The file is read now, since the run may move it."""
        self._waiting.append((self._submit(source, check_process.check, (path.read_bytes(),)), path, clues))

    def bake(self, source: EnvironmentSource, path: Path) -> None:
        """Replace a file with a baked one. Raises CheckError."""
        content = wait_for(self._submit(source, check_process.baked, (path.read_bytes(),))).result()
        with atomic_write(path) as draft:
            draft.write_bytes(content)

    def report(self, *, wait: bool) -> None:
        """Warn of the failures so far. With `wait`, first let every check end."""
        with self._reporting:
            while self._waiting and (wait or len(self._waiting) > _MOST_WAITING or self._waiting[0][0].done()):
                future, path, clues = self._waiting[0]
                error = wait_for(future).exception()
                self._waiting.popleft()
                if error:
                    warn(f"{shortest(path)} could not be checked, and may not replay: {error}")
                else:
                    self._warn_of(future.result(), path, clues)

    def _warn_of(self, result: CheckResult, path: Path, clues: Clues) -> None:
        if result.failure:
            warn(f"{shortest(path)} cannot be replayed: {likely_cause(result.failure, result, clues)}")
        elif result.global_generators and path.parent not in self._warned_folders:
            self._warned_folders.add(path.parent)
            warn(
                f"{shortest(path)} and the episodes beside it may replay only by luck: "
                + global_generator_advice(result.global_generators)
            )

    def _submit(
        self,
        source: EnvironmentSource,
        job: Callable[..., Any],
        arguments: tuple[object, ...],
        *,
        may_restart: bool = False,
    ) -> Future[Any]:
        future = Future[Any]()
        self._jobs.put((future, pickle.dumps((source, job, arguments)), may_restart))
        return future

    def _work(self) -> None:
        while True:
            future, request, may_restart = self._jobs.get()
            try:
                if may_restart and self._child and any_changed_since(self._started_at):  # as in a notebook that reloads
                    self._stop_child()
                future.set_result(self._ask(request))
            except Exception as error:
                future.set_exception(CheckError(str(error)))

    def _ask(self, request: bytes) -> Any:
        if not self._child:
            self._started_at = time.time()
            self._child = _start_child()
        child = self._child
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(cast(IO[bytes], child.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            last_line = child.printed(2000).strip().rpartition("\n")[2]
            ending = describe_exit(child.wait(5) or 0)
            self._stop_child()
            cause = f"it crashed, or spent {USUAL_TIMEOUT_SECONDS:g}s on one call"
            raise CheckError(f"the checking process {ending}: {last_line or cause}") from None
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

    def _finish(self) -> None:
        try:
            self.report(wait=True)
        finally:
            self._stop_child()


def _start_child() -> Subprocess:
    """This is no `Worker`, which would run the user's script again, and cannot be started by a vector's worker."""
    variables = os.environ | {check_process.CHECKING: "1", "PYTHONPATH": os.pathsep.join(_import_path())}
    command = [sys.executable, "-P", "-c", f"from {check_process.__name__} import serve; serve()"]
    return Subprocess(command, talks=True, env=variables, **DEAF_TO_CTRL_C)  # Ctrl-C is for the run


def _import_path() -> tuple[str, ...]:
    return tuple(os.fspath(Path(entry).absolute()) for entry in sys.path)


def _source_of(library: Library, description: Mapping[str, Any], by_value: bool) -> EnvironmentSource:
    """Pickle a registered environment. What `__main__` defines goes by value, and so can its own module's classes."""
    try:
        entry, creator = library.entry(description)
        with _pickled_by_value(sys.modules.get(getattr(creator, "__module__", "")) if by_value else None):
            pickled = cloudpickle.dumps(entry)
        return EnvironmentSource(library, pickled, os.fspath(Path.cwd()), _import_path())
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
