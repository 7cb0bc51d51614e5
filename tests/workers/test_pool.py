import gc
import sys
from concurrent.futures import Future
from itertools import count
from threading import Thread

import pytest

from replaykit.workers.pool import feed_tasks


def test_a_ctrl_c_at_any_line_of_the_wait_leaves_no_future_locked():
    def interrupted_at(line):
        future, lines = Future(), count()

        def trace(*_):
            if next(lines) == line:
                raise KeyboardInterrupt
            return trace

        def own_work():
            sys.settrace(trace)
            yield from range(1000)
            pytest.fail("the interrupt was lost")

        gc.disable()  # Python ignores an exception in what a collection calls
        try:
            with pytest.raises(KeyboardInterrupt):
                next(feed_tasks(lambda _: future, lambda: 1, [0], own_work()))
        finally:
            gc.enable()
        return future

    for line in range(120):
        other = Thread(target=interrupted_at(line).cancel, daemon=True)
        other.start()
        other.join(20)
        assert not other.is_alive(), line
