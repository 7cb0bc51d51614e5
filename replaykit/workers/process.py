"""A child process to run a game in, so that one that hangs or segfaults takes nothing else with it."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar
from unittest.mock import patch

from replaykit.core.errors import CrashedError, ReplaykitError
from replaykit.core.processes import describe_exit, exit_after

T = TypeVar("T")
Pulse = Callable[[int], None]
"""A job calls this with each tick that it is about to work on."""

_SPAWN = multiprocessing.get_context("spawn")
_ENVIRONMENT_LOCK = threading.Lock()
_POLL_SECONDS = 0.1


class Worker:
    """It starts on its first job, and again after a crash. `timeout` is the longest that one tick may take."""

    def __init__(self, timeout: float, environment: Mapping[str, str] | None = None) -> None:
        self._timeout, self._environment = timeout, environment or {}
        self._tick = _SPAWN.RawValue("q", 0)
        self._running: tuple[Any, Connection] | None = None
        self._cancelled = False

    @property
    def used(self) -> bool:
        return self._running is not None

    def run(self, job: Callable[..., T], *arguments: object) -> T:
        """Return `job(pulse, *arguments)`, or raise what it raised."""
        self._tick.value = 0
        process, pipe = self._running or self._start()
        seen, since = 0, time.monotonic()
        try:
            pipe.send((job, arguments))
            while not pipe.poll(_POLL_SECONDS):
                if self._cancelled or not process.is_alive():
                    raise EOFError
                if self._tick.value != seen:
                    seen, since = self._tick.value, time.monotonic()
                elif time.monotonic() - since > self._timeout:
                    self.stop()
                    raise CrashedError(
                        f"the game hung at tick {seen}, for more than the --timeout of {self._timeout:g}s", seen
                    )
            result, error, trace = pipe.recv()
        except (EOFError, OSError):
            process.join(0 if self._cancelled else 5)
            ending = describe_exit(process.exitcode or 0)
            self.stop()
            raise CrashedError(f"the game {ending} at tick {self._tick.value}", self._tick.value) from None
        if error:
            raise error from (RuntimeError(f"in the game's own process:\n{trace}") if trace else None)
        return result  # type: ignore[no-any-return]

    def cancel(self) -> None:
        """From another thread, make the present job and any later one fail."""
        self._cancelled = True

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

    def _start(self) -> tuple[Any, Connection]:
        ours, theirs = _SPAWN.Pipe()
        process = _SPAWN.Process(target=_work, args=(theirs, self._tick))
        with _ENVIRONMENT_LOCK, patch.dict(os.environ, self._environment):
            process.start()
        theirs.close()
        self._running = process, ours
        return self._running


def _work(pipe: Connection, tick: Any) -> None:
    os.dup2(2, 1)  # what a game prints must not land among results
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)

    def pulse(number: int) -> None:
        tick.value = number

    with suppress(EOFError, OSError):
        while True:
            job, arguments = pipe.recv()
            outcome: tuple[object, ReplaykitError | None, str]
            try:
                outcome = job(pulse, *arguments), None, ""
            except ReplaykitError as error:
                outcome = None, error, "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
            except Exception as error:
                outcome = None, CrashedError(f"{type(error).__name__}: {error}", tick.value), traceback.format_exc()
            sys.stdout.flush()
            pipe.send(outcome)
