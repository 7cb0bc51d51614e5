"""Waits that Ctrl-C can end. On Windows, Python sees Ctrl-C only after a wait for a lock or a process is over."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.1


def short_waits(timeout: float | None = None) -> Iterator[float]:
    """Yield the length of each short wait that a long one is made of. There is always at least one."""
    left = math.inf if timeout is None else max(timeout, 0)
    deadline = time.perf_counter() + left
    while True:
        yield min(left, _SLICE_SECONDS)
        left = deadline - time.perf_counter()
        if left <= 0:
            return


def wait_for(future: Future[T], timeout: float | None = None) -> Future[T]:
    """Return a future once it is done. Raises TimeoutError."""
    for seconds in short_waits(timeout):
        with suppress(TimeoutError):
            future.exception(seconds)
            return future
    raise TimeoutError


def take_from(queue: SimpleQueue[T], timeout: float) -> T:
    """Return a queue's next item. Raises `queue.Empty`."""
    with suppress(Empty):
        return queue.get_nowait()
    for seconds in short_waits(timeout):
        with suppress(Empty):
            return queue.get(timeout=seconds)
    raise Empty
