"""Output files, which appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from xxhash import xxh32_hexdigest

from replaykit.core.errors import MachineError, UsageError, WriteError, disk_errors
from replaykit.core.locks import LockedError, is_locked_in_place, locked
from replaykit.core.paths import shortest


def check_output(out: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a name that cannot be written, or that would destroy an input."""
    name = shortest(out)
    if not out.parent.is_dir():
        raise UsageError(f"{name}: there is no folder {name.parent}; make it first")
    if not os.access(out.parent, os.W_OK):
        raise MachineError(f"{name}: the folder {name.parent} is not writable; choose another")
    if os.path.isdir(out):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise UsageError(f"{name} is a folder; give a file's name")
    if os.path.exists(out) and any(path and path.exists() and out.samefile(path) for path in inputs):  # noqa: PTH110
        raise UsageError(f"{name} is also an input; choose another name")
    check_not_in_use(out)


def check_not_in_use(out: Path) -> None:
    if is_locked_in_place(out):
        raise in_use(out)


def in_use(out: Path) -> UsageError:
    return UsageError(f"{shortest(out)} is in use: another replaykit is writing it; choose another name")


def check_new(out: Path, inputs: Iterable[Path | None] = (), *, overwrite: bool) -> None:
    """As `check_output`, for a file that could not be made again: a recording, or a script that may hold edits."""
    check_output(out, inputs)
    if os.path.lexists(out) and not overwrite:
        raise UsageError(f"{shortest(out)} exists; choose another name, or give --force (in Python, overwrite=True)")


def unused_name(wish: Path) -> Path:
    """Return a name, with a number added if a file has it."""
    names = chain([wish], (wish.with_stem(f"{wish.stem}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def atomic_write(out: Path) -> Iterator[Path]:
    """Yield an empty draft to fill, which takes the output's name if the block ends well.

    An output always has the same draft, so what a killed run has left goes when that output is next written.
    """
    check_output(out)
    target = out.resolve()
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110
        raise UsageError(f"{shortest(out)} is not a regular file; give another name")
    draft = _draft_of(target)
    with ExitStack() as lock:
        try:
            lock.enter_context(locked(draft.with_suffix(".lock")))
        except LockedError:
            raise in_use(out) from None
        try:
            with disk_errors(out):
                draft.unlink(missing_ok=True)
                draft.touch(exist_ok=False)
            yield draft
        except BaseException as error:
            with suppress(OSError):
                draft.unlink()
            if isinstance(error, WriteError) and error.path == os.fspath(draft):
                raise WriteError.of(out, error.cause) from None
            raise
        if is_locked_in_place(target):
            raise UsageError(f"another replaykit has begun to record {shortest(out)}; {_rescue(draft, target)}")
        try:
            draft.replace(target)
        except OSError as error:
            raise MachineError(f"cannot write {shortest(out)}: {error.strerror}; {_rescue(draft, target)}") from None


def discard_draft(out: Path) -> None:
    """Remove what a process left that died in `atomic_write`."""
    with suppress(LockedError, MachineError, OSError):
        draft = _draft_of(out.resolve())
        with locked(draft.with_suffix(".lock")):
            draft.unlink()


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{xxh32_hexdigest(os.fsencode(target.name))}.part")


def _rescue(draft: Path, target: Path) -> str:
    """Keep a finished draft that could not take its name, as when a player holds the old file open. Say where."""
    if not draft.exists():
        return "its temporary file has disappeared"
    with suppress(OSError):
        draft = draft.rename(unused_name(target.with_stem(f"{target.stem[:200]}-finished")))
    return f"the finished file is kept as {draft}"
