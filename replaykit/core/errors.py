"""Everything that can go wrong, each with the exit code that the command line gives it."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import ClassVar, Self

from replaykit.core.paths import shortest


class ReplaykitError(Exception):
    """The base of replaykit's errors. Its message names the place, the cause and the way out."""

    exit_code: ClassVar[int] = 2


class ReplaykitWarning(UserWarning):
    """The work goes on, but the result may not be what was meant."""


class UsageError(ReplaykitError, ValueError):
    """Bad arguments, or a bad script."""


class SetupError(UsageError):
    """For a simulation's constructor to raise when it refuses its players or options."""


class ContractError(UsageError, TypeError):
    """A simulation broke its contract with replaykit."""


class DivergedError(ReplaykitError):
    """The state at `tick` is not the one that was recorded."""

    exit_code = 1

    def __init__(self, message: str, tick: int = 0, fields: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.tick = tick
        self.fields = tuple(fields)


class CrashedError(ReplaykitError):
    """The simulation raised on its way to `tick`. Its own exception is the `__cause__`."""

    exit_code = 1

    def __init__(self, message: str, tick: int = 0) -> None:
        super().__init__(message)
        self.tick = tick


class DamagedError(ReplaykitError):
    """The file is not a whole replay."""

    exit_code = 3


class TruncatedError(DamagedError):
    """The file stops early; what is there is sound."""


class CorruptError(DamagedError):
    """The file holds wrong bytes, or is no replay at all."""


class IncompatibleError(ReplaykitError):
    """The replay needs another simulation, other rules or a newer replaykit."""

    exit_code = 4


class MachineError(ReplaykitError):
    """GL, ffmpeg, the disk or the network failed."""

    exit_code = 5


class WriteError(MachineError):
    """The file at `path` could not be written, for the system's reason `cause`."""

    def __init__(self, message: str, path: str = "", cause: str = "") -> None:
        super().__init__(message)
        self.path, self.cause = path, cause

    @classmethod
    def of(cls, path: str | os.PathLike[str], cause: str) -> Self:
        return cls(f"cannot write {shortest(path)}: {cause}", os.fspath(path), cause)


def warn(message: str) -> None:
    warnings.warn(message, ReplaykitWarning, stacklevel=3)


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the way out of a wrong name: the nearest right one, or else all of them."""
    names = list(choices)
    lowered = {name.lower(): name for name in names}
    if close := get_close_matches(word.lower(), lowered, n=1):
        return f"did you mean {lowered[close[0]]!r}?"
    return f"choose from {', '.join(names[:24])}" if names else "there are none"


@contextmanager
def disk_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError.of(path, error.strerror or str(error)) from None
