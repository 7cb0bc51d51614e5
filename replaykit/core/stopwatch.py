"""Where the time goes, for `--profile`."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Times named sections of one thread's work. A section is not charged for the sections inside it.

    Attributes:
        wall, cpu: nanoseconds by section. `cpu` is the thread's own, without a driver's or an encoder's.
    """

    def __init__(self) -> None:
        self.wall: Counter[str] = Counter()
        self.cpu: Counter[str] = Counter()
        self._section = "other"
        self._marks = time.perf_counter_ns(), time.thread_time_ns()

    @contextmanager
    def __call__(self, section: str) -> Iterator[None]:
        outer = self._switch(section)
        try:
            yield
        finally:
            self._switch(outer)

    def _switch(self, section: str) -> str:
        (wall, cpu), ended = self._marks, self._section
        self._section, self._marks = section, (time.perf_counter_ns(), time.thread_time_ns())
        self.wall[ended] += self._marks[0] - wall
        self.cpu[ended] += self._marks[1] - cpu
        return ended
