"""Hands tasks to an executor, a few at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice
from typing import Any, Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

Facts = Mapping[str, str]
"""What must be the same on every machine, by name."""


class Pool(Protocol):
    """`shares_disk` is whether workers see this machine's files."""

    shares_disk: bool

    @property
    def width(self) -> int:
        """How many tasks it does at once."""

    def executor(self, facts: Callable[[], Facts]) -> Executor:
        """Return an executor on the workers whose `facts()` are the same as here."""

    def share(self, value: object) -> Any:
        """Return an argument that reaches tasks as this value. Over a network, it travels to each worker once."""

    def explain(self, error: BaseException) -> BaseException:
        """Return the kit's own error for one that an executor raised."""


def results(
    pool: Pool,
    facts: Callable[[], Facts],
    job: Callable[[Any, Task], Result],
    common: object,
    tasks: Iterable[Task],
    meanwhile: Iterable[object] = (),
) -> Iterator[Result]:
    """Yield `job(common, task)` for each task, as they finish. Tasks are made only just before they are needed.

    `meanwhile` is work for this process, which is stepped through while the workers are busy.
    """
    waiting, own_work, working = iter(tasks), iter(meanwhile), True
    running: set[Future[Result]] = set()
    try:
        executor, shared = pool.executor(facts), pool.share(common)
        while True:
            running |= {
                executor.submit(job, shared, task) for task in islice(waiting, max(2 * pool.width - len(running), 0))
            }
            working = working and next(own_work, own_work) is not own_work
            if not (running or working):
                return
            done, running = wait(running, 0 if working else 5, FIRST_COMPLETED)
            yield from (each.result() for each in sorted(done, key=lambda each: each.exception() is not None))
    except Exception as error:
        if (explained := pool.explain(error)) is error:
            raise
        raise explained from None
    finally:
        for each in running:
            each.cancel()
