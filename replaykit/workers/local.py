"""Worker processes on this machine."""

import math
import queue
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Self

from replaykit.core.errors import MachineError, ReplaykitError
from replaykit.workers.pool import Result, Task, Work, feed_tasks
from replaykit.workers.process import Worker, WorkerDiedError


class LocalPool:
    """A `Worker` for each of `environments`, each driven by a thread. Use it in a `with` block."""

    shares_disk = True

    def __init__(self, environments: Sequence[Mapping[str, str]], timeout: float = math.inf) -> None:
        self._workers = [Worker(timeout, environment) for environment in environments]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))

    def submit(self, use: Callable[..., Result], *arguments: object) -> Future[Result]:
        """Call `use(worker, *arguments)` on a thread, once a worker is free. `Worker.run` runs a job in it."""
        return self._threads.submit(self._lend, use, arguments)

    def warm_up(self, job: Callable[[], None]) -> None:
        for _ in range(sum(not worker.used for worker in self._workers)):
            self.submit(_try, job)

    def results(
        self, work: Work[Task, Result], tasks: Iterable[Task], meanwhile: Iterable[object] = ()
    ) -> Generator[Result]:
        submit = partial(self.submit, Worker.run, work.job, work.shipment, work.common)
        try:
            yield from feed_tasks(submit, partial(len, self._workers), tasks, meanwhile)
        except BaseException as error:
            self.stop()  # tasks that have begun must not go on writing files
            if isinstance(error, WorkerDiedError):
                raise MachineError(
                    f"a worker process {error.ending}; if memory ran out, run this again with fewer --jobs"
                ) from None
            raise

    def stop(self) -> None:
        """Kill the workers, and drop what they were to do. Later jobs start new ones."""
        for worker in self._workers:
            worker.cancel()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop()
            worker.resume()
        self._threads = ThreadPoolExecutor(len(self._workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _lend(self, use: Callable[..., Result], arguments: Sequence[object]) -> Result:
        worker = self._idle.get()
        try:
            return use(worker, *arguments)
        finally:
            self._idle.put(worker)


def _try(worker: Worker, job: Callable[[], None]) -> None:
    """After a failure the worker starts afresh, and its first task names the fault."""
    try:
        worker.run(job)
    except ReplaykitError:
        worker.stop()
