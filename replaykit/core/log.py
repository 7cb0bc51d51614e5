"""The kit reports what happens through `logging`, under the name `replaykit`. This passes such lines to a function."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Log = Callable[[str], None]


class _FunctionHandler(logging.Handler):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        self._log(record.getMessage())


def logger_for(name: str, log: Log | None) -> logging.Logger:
    """Return the logger of this name; or, for a caller that gave `log=`, a private one whose lines go only there."""
    if log is None:
        return logging.getLogger(name)
    logger = logging.Logger(name, logging.INFO)
    logger.addHandler(_FunctionHandler(log))
    return logger


@contextmanager
def logging_to(log: Log) -> Iterator[None]:
    """Send the kit's lines to a function, and not to the handlers that a game may have set up."""
    logger, handler = logging.getLogger("replaykit"), _FunctionHandler(log)
    level, propagate = logger.level, logger.propagate
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate
