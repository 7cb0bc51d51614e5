"""Passes the lines that are logged under the name `replaykit` to a function."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

Log = Callable[[str], None]

_default_log: Log | None = None


class FunctionLogger(logging.Logger):
    """Gives each line to one function and to nothing else, whatever a game has done to the settings of `logging`."""

    def __init__(self, name: str, log: Log) -> None:
        super().__init__(name)
        self._receive = log

    def isEnabledFor(self, level: int) -> bool:
        return level >= logging.INFO

    def handle(self, record: logging.LogRecord) -> None:
        with suppress(OSError, ValueError):  # a log that is closed, or full, must not stop the work that it tells of
            self._receive(record.getMessage())


def logger_for(name: str, log: Log | None = None) -> logging.Logger:
    """Return the logger of this name, unless the caller gave `log=` or is inside `logging_to`."""
    log = _default_log if log is None else log
    return logging.getLogger(name) if log is None else FunctionLogger(name, log)


@contextmanager
def logging_to(log: Log) -> Iterator[None]:
    """Send replaykit's lines to a function, as the command does."""
    global _default_log
    before, _default_log = _default_log, log
    try:
        yield
    finally:
        _default_log = before
