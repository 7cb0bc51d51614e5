"""Worker processes on this machine."""

import multiprocessing
import os
import pickle
import signal
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, Self

from replaykit.core.errors import MachineError, UsageError
from replaykit.core.processes import exit_after
from replaykit.workers.pool import Facts

_SPAWN = multiprocessing.get_context("spawn")  # a fork after OpenGL has started would hang


class LocalPool:
    """A process for each of `environments`, whose variables it gets. Use it in a `with` block."""

    shares_disk = True

    def __init__(self, environments: Sequence[Mapping[str, str]]) -> None:
        self.width, self._environments = len(environments), environments
        self._pool: tuple[ProcessPoolExecutor, Connection] | None = None

    def executor(self, facts: Callable[[], Facts]) -> Executor:
        if self._pool is None:
            theirs, ours = _SPAWN.Pipe(duplex=False)
            arguments = self._environments, _SPAWN.Value("i"), theirs
            self._pool = ProcessPoolExecutor(self.width, _SPAWN, _settle_in, arguments), ours
        return self._pool[0]

    def share(self, value: object) -> Any:
        try:
            pickle.dumps(value)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise UsageError(f"for more than one job, the simulation must be picklable: {error}") from None
        return value

    def explain(self, error: BaseException) -> BaseException:
        if not isinstance(error, BrokenExecutor):
            return error
        self.close()
        return MachineError("a worker process died, perhaps for want of memory; run this again with fewer --jobs")

    def close(self) -> None:
        if self._pool:
            (pool, lifeline), self._pool = self._pool, None
            lifeline.close()
            pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _settle_in(environments: Sequence[Mapping[str, str]], started: Any, lifeline: Connection) -> None:
    with started.get_lock():
        os.environ.update(environments[started.value % len(environments)])
        started.value += 1
    os.dup2(2, 1)  # what a game prints must not land among results
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_after(lambda: lifeline.poll(None))  # the pipe closes however the parent goes
