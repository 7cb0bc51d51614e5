"""The one kind of Python child process. A game that hangs or segfaults in it takes nothing else with it."""

import faulthandler
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from replaykit.core.errors import CrashedError, ReplaykitError, UsageError
from replaykit.core.processes import describe_exit
from replaykit.core.streams import divert_stdout, escape_warnings, forgive_streams

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

T = TypeVar("T")

_SPAWN = multiprocessing.get_context("spawn")  # a fork after OpenGL has started would hang
_POLL_SECONDS = 0.1

_kept = threading.local()
_shared_tick: Any = None
"""In a worker, where it tells its parent how far it has come."""


class WorkerDiedError(CrashedError):
    """The process ended in the middle of a job. `ending` says how."""

    def __init__(self, message: str, tick: int = 0, ending: str = "died") -> None:
        super().__init__(message, tick)
        self.ending = ending


class WorkerHungError(CrashedError):
    """A job stayed at one tick for longer than the timeout."""


def report_tick(tick: int) -> None:
    """Say which tick a job is about to work on, for its worker's timeout and messages."""
    if _shared_tick is not None:
        _shared_tick.value = tick


class Worker:
    """It starts on its first job, and again after a crash.

    Args:
        timeout: the longest that a job may go without a `report_tick` of another tick.
        environment: variables that it sets before its first job.
        start_environment: variables that Python or the C library reads as it starts. This process's environment
            changes meanwhile, which can break another thread's start of a program, so use it only where one thread
            does all the work.
    """

    def __init__(
        self,
        timeout: float = math.inf,
        environment: Mapping[str, str] | None = None,
        start_environment: Mapping[str, str] | None = None,
    ) -> None:
        self.timeout, self._environment = timeout, dict(environment or {})
        self._start_environment = dict(start_environment or {})
        self._folder = Path.cwd()  # a game that this process loads later may leave it
        self._tick = _SPAWN.RawValue("q", 0)
        self._has_started = False
        self._running: tuple[BaseProcess, Connection] | None = None
        self._cancelled = False

    @property
    def used(self) -> bool:
        return self._running is not None

    def run(self, job: Callable[..., T], *arguments: object) -> T:
        """Return `job(*arguments)`, or raise what it raised."""
        try:
            request = pickle.dumps((job, arguments))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise UsageError(f"to run in another process, the simulation must be picklable: {error}") from None
        self._tick.value = 0
        is_new = not self._running
        process, pipe = self._running or self._start()
        try:
            if self._cancelled:
                raise EOFError
            if is_new:  # on Windows, a write would wait for ever if the child died before it took its end of the pipe
                self._wait(process, pipe)
                self._has_started = pipe.recv()
            pipe.send_bytes(request)
            self._wait(process, pipe)
            result, failure, trace = pipe.recv()
        except (EOFError, OSError):
            process.join(0 if self._cancelled else 5)
            exit_code = process.exitcode or 0
            self.stop()
            if exit_code > 0 and not self._has_started:
                raise UsageError(
                    "a worker process failed as it started; each one imports your script, "
                    'so put what the script does under `if __name__ == "__main__":`'
                ) from None
            ending, tick = describe_exit(exit_code), self._tick.value
            raise WorkerDiedError(f"the game {ending} at tick {tick}", tick, ending) from None
        if failure:
            raise failure from (RuntimeError(f"in the game's own process:\n{trace}") if trace else None)
        return cast(T, result)

    def cancel(self) -> None:
        """From another thread, make the present job and any later one fail, whatever it is stuck in, until `resume`."""
        self._cancelled = True
        if running := self._running:
            running[0].kill()

    def resume(self) -> None:
        self._cancelled = False

    def stop(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            pipe.close()
            process.kill()
            process.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = _SPAWN.Pipe()
        process = _SPAWN.Process(target=_serve, args=(theirs, self._tick, self._folder, self._environment))
        with _passing_on(self._start_environment), _ctrl_c_held_back():
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running

    def _wait(self, process: BaseProcess, pipe: Connection) -> None:
        seen, since = 0, time.monotonic()
        while not pipe.poll(_POLL_SECONDS):
            if not process.is_alive():  # a child of its own may hold the pipe open
                raise EOFError
            if self._tick.value != seen:
                seen, since = self._tick.value, time.monotonic()
            elif time.monotonic() - since > self.timeout:
                self.stop()
                raise WorkerHungError(
                    f"the game hung at tick {seen}, for more than the --timeout of {self.timeout:g}s", seen
                )


def kept_worker(purpose: object, timeout: float) -> Worker:
    """On a cluster, return this thread's child, so that a game that hangs or segfaults takes no worker with it.

    It is kept from task to task for as long as their `purpose` is equal.
    """
    multiprocessing.current_process().daemon = False  # Dask marks its workers so, which would forbid a child
    if getattr(_kept, "purpose", None) != purpose:
        if hasattr(_kept, "worker"):
            _kept.worker.stop()
        _kept.purpose, _kept.worker = purpose, Worker(timeout)
    return cast(Worker, _kept.worker)


@contextmanager
def _passing_on(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for a moment, since multiprocessing can only pass on this process's own."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Ctrl-C reaches every process of a command. A child that starts in the block inherits the mask, and is deaf."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # or else the first start would do this, and lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, tick: Any, folder: Path, environment: Mapping[str, str]) -> None:
    global _shared_tick
    _shared_tick = tick
    with suppress(OSError):
        pipe.send(True)  # it has started
    os.chdir(folder)
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    forgive_streams()
    escape_warnings()
    divert_stdout()  # what a game prints must not land among results
    _end_with_parent()
    with suppress(EOFError, OSError):
        while True:
            outcome = _outcome(pipe.recv_bytes())
            sys.stdout.flush()
            pipe.send(outcome)


def _outcome(request: bytes) -> tuple[object, ReplaykitError | None, str]:
    """Return a job's result, or else its error and the traceback of what caused that."""
    try:
        job, arguments = pickle.loads(request)
        return job(*arguments), None, ""
    except ReplaykitError as error:
        return None, error, "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
    except Exception as error:
        return None, CrashedError(f"{type(error).__name__}: {error}", _shared_tick.value), traceback.format_exc()


def _end_with_parent() -> None:
    """See that a parent which is killed leaves no orphan."""
    parent = multiprocessing.parent_process()
    assert parent
    if sys.platform == "linux":
        import fcntl

        # The kernel sends SIGIO when the parent's end of this pipe closes. Unlike the thread below, that also ends
        # a process which is stuck in compiled code.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
