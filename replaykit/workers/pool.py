"""What local processes and a cluster have in common: a pool that does tasks, a few at a time."""

from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from replaykit.core.errors import UsageError
from replaykit.core.waiting import take_from
from replaykit.simulation.contract import SimLike

Task = TypeVar("Task")
Result = TypeVar("Result")

Facts = Mapping[str, str]
"""What must be the same on every machine, by name."""

_WATCH_SECONDS = 2


class Shipment(NamedTuple):
    """A game, and files by a name. A pool sees to it that a task gets them as its own machine has them."""

    sim: SimLike
    files: Mapping[str, Path] = {}


@dataclass(frozen=True)
class Work(Generic[Task, Result]):
    """What some tasks share.

    Attributes:
        job: is called in a worker with the shipment, `common` and one task.
        common: travels to each worker of a cluster only once.
        facts: describes a machine. A worker whose facts are not this machine's is left out.
        peer_facts: describes what workers must have in common with each other, but not with this machine.
    """

    job: Callable[[Shipment, Any, Task], Result]
    shipment: Shipment
    common: object
    facts: Callable[[Shipment], Facts]
    peer_facts: Callable[[], Facts] = dict


class Pool(Protocol):
    """`shares_disk` is whether workers see this machine's files."""

    shares_disk: bool

    def warm_up(self, job: Callable[[], None]) -> None:
        """Have workers that are not yet running start, and do a job that only saves time later. This does not wait."""

    def results(
        self, work: Work[Task, Result], tasks: Iterable[Task], meanwhile: Iterable[object] = ()
    ) -> Generator[Result]:
        """Yield each task's result as it finishes. `meanwhile` is stepped through here while the workers are busy."""


def check_one_pool(jobs: int | None, scheduler: str | None) -> None:
    if jobs and scheduler is not None:
        raise UsageError("give either --jobs or --scheduler, not both")


def feed_tasks(
    submit: Callable[[Task], Future[Result]],
    width: Callable[[], int],
    tasks: Iterable[Task],
    meanwhile: Iterable[object],
) -> Generator[Result]:
    """Keep two tasks ready for each of `width()` workers, and make each task only just before it is needed."""
    waiting, own_work, working = iter(tasks), iter(meanwhile), True
    running: set[Future[Result]] = set()
    # A Ctrl-C inside `concurrent.futures.wait` can leave the futures locked, and Dask's thread then hangs on them.
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    try:
        while True:
            for future in map(submit, islice(waiting, max(2 * width() - len(running), 0))):
                running.add(future)
                future.add_done_callback(finished.put)
            try:
                next(own_work)
            except StopIteration:
                working = False
            if not (running or working):
                return
            done = _take_all(finished, 0 if working else _WATCH_SECONDS)
            running.difference_update(done)
            yield from (each.result() for each in sorted(done, key=lambda each: each.exception() is not None))
    finally:
        for each in running:
            each.cancel()


def _take_all(queue: SimpleQueue[Result], patience: float) -> list[Result]:
    items: list[Result] = []
    with suppress(Empty):
        while True:
            items.append(take_from(queue, 0 if items else patience))
    return items
