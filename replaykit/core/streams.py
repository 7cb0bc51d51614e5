"""The standard streams of replaykit's own processes. A game prints to them too, and must not crash for their sake."""

import errno
import io
import os
import sys
import warnings
from typing import Any, TextIO

from replaykit.core.text import escape_controls


def is_broken_pipe(error: OSError) -> bool:
    """Windows calls a write to a pipe that has no reader an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


class ForgivingFile(io.RawIOBase):
    """The file beneath a text stream. After an error of the kind `forgiven`, it drops all that it is given.

    Attributes:
        gone: whether that has happened.
    """

    def __init__(self, file: Any, forgiven: type[OSError]) -> None:
        self._file, self.forgiven, self.gone = file, forgiven, False
        self.name = file.name

    def write(self, data: Any, /) -> int | None:
        try:
            written: int | None = self._file.write(data)
        except OSError as error:
            if not isinstance(error, self.forgiven) and not is_broken_pipe(error):
                raise
            self.gone = True
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            return len(data)
        return written

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._file.fileno())

    def isatty(self) -> bool:
        return bool(self._file.isatty())


_stdout_file: ForgivingFile | None = None


def forgive_streams() -> None:
    """Go on if stdout's reader has had enough, as `head` does, or if stderr fails in any way."""
    global _stdout_file
    if sys.stdout:
        _stdout_file = ForgivingFile(_file_beneath(sys.stdout), BrokenPipeError)
        sys.stdout = _text_stream(_stdout_file, like=sys.stdout)
    if sys.stderr:
        sys.stderr = _text_stream(ForgivingFile(_file_beneath(sys.stderr), OSError), like=sys.stderr)


def owns_streams() -> bool:
    """Return whether this process is one of replaykit's own, and not a program that calls it."""
    return _stdout_file is not None


def stdout_reader_has_gone() -> bool:
    return _stdout_file is not None and _stdout_file.gone


def treat_stdout_as_log() -> None:
    """From now on, go on if stdout fails in any way."""
    if _stdout_file:
        _stdout_file.forgiven = OSError


def copy_of_stdout() -> TextIO:
    """Return a stream that goes where stdout does now, even after `divert_stdout`."""
    file = os.fdopen(os.dup(1), "wb", buffering=0)  # unlike FileIO, this gives a Windows console text that it can show
    return io.TextIOWrapper(io.BufferedWriter(ForgivingFile(file, BrokenPipeError)), "utf-8")


def divert_stdout() -> None:
    """From now on, what Python or compiled code prints goes to stderr."""
    sys.stdout.flush()
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def escape_warnings() -> None:
    """A game's warning may quote a replay."""
    usual = warnings.formatwarning
    warnings.formatwarning = lambda *parts, **named: escape_controls(usual(*parts, **named), lines=True)


def _file_beneath(stream: TextIO) -> Any:
    return getattr(stream.buffer, "raw", stream.buffer)


def _text_stream(file: ForgivingFile, like: Any) -> TextIO:
    like.flush()
    buffer: Any = file if like.write_through else io.BufferedWriter(file)
    return io.TextIOWrapper(
        buffer, like.encoding, like.errors, line_buffering=like.line_buffering, write_through=like.write_through
    )
