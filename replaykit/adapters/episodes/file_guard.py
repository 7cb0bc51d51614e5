"""Keeps an environment in the checking process from changing files that it finds, such as the run's own log."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGED_ARGUMENTS = {"os.remove": 1, "os.truncate": 1, "shutil.rmtree": 1, "os.rename": 2}
"""For each of Python's audit events, how many of its first arguments are paths that it changes."""


class FileGuard:
    """It sees what Python does, and not what compiled code does. New files may be made, and then changed."""

    def __init__(self) -> None:
        self._is_on = False
        self._own: set[str] = set()
        sys.addaudithook(self._audit)

    @contextmanager
    def on(self) -> Iterator[None]:
        self._is_on = True
        try:
            yield
        finally:
            self._is_on = False

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_on:
            return
        if (event == "os.mkdir" and not os.path.lexists(arguments[0])) or (event == "open" and arguments[2] & _WRITING):
            self._check(arguments[0])
        for path in arguments[: _CHANGED_ARGUMENTS.get(event, 0)]:
            self._check(path)

    def _check(self, given: Any) -> None:
        if isinstance(given, int):  # a file that is open already
            return
        path = os.path.realpath(os.fsdecode(given))
        if not os.path.lexists(path):
            self._own.add(path)
        elif path not in self._own and "__pycache__" not in path and (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
            raise PermissionError(f"it would change {os.fsdecode(given)}, which may be the run's own file")
