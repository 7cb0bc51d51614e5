"""The standard streams of the kit's own processes. A game prints to them too, and must not crash for their sake."""

import os
import sys
from collections.abc import Iterable
from typing import Any, TextIO


class ForgivingStream:
    """A text stream that, after a failure of some kind, drops all that it is given.

    Attributes:
        gone: whether that has happened.
    """

    def __init__(self, stream: TextIO, forgiven: type[OSError]) -> None:
        self.gone = False
        self._stream, self._forgiven = stream, forgiven

    def write(self, text: str) -> int:
        try:
            return self._stream.write(text)
        except self._forgiven:
            self._drop_the_rest()
            return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except self._forgiven:
            self._drop_the_rest()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _drop_the_rest(self) -> None:
        self.gone = True
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


def forgive_streams() -> None:
    """Go on if stdout's reader has had enough, as `head` does, or if stderr fails in any way."""
    sys.stdout = sys.stdout and ForgivingStream(sys.stdout, BrokenPipeError)
    sys.stderr = sys.stderr and ForgivingStream(sys.stderr, OSError)


def divert_stdout() -> None:
    """From now on, what Python or compiled code prints goes to stderr."""
    sys.stdout.flush()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
