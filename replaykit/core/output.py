"""Output files, which appear whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from replaykit.core.errors import MachineError, UsageError


def check_output(out: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a name that cannot be written, or that would destroy an input."""
    if not out.parent.is_dir():
        raise UsageError(f"{out}: there is no folder {out.parent}; make it first")
    if not os.access(out.parent, os.W_OK):
        raise MachineError(f"{out}: the folder {out.parent} is not writable; choose another")
    if os.path.isdir(out):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise UsageError(f"{out} is a folder; give a file's name")
    if os.path.exists(out) and any(path and path.exists() and out.samefile(path) for path in inputs):  # noqa: PTH110
        raise UsageError(f"{out} is also an input; choose another name")


def check_new(out: Path, inputs: Iterable[Path | None] = (), *, overwrite: bool) -> None:
    """As `check_output`, for a file that could not be made again: a recording, or a script that may hold edits."""
    check_output(out, inputs)
    if os.path.lexists(out) and not overwrite:
        raise UsageError(f"{out} exists; choose another name, or give --force (in Python, overwrite=True)")


def unused_name(wish: Path) -> Path:
    """Return a name, with a number added if a file has it."""
    names = chain([wish], (wish.with_stem(f"{wish.stem}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def atomic_write(out: Path) -> Iterator[Path]:
    """Yield an empty file to fill, which takes the output's name if the block ends well."""
    check_output(out)
    target = out.resolve()
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110
        raise UsageError(f"{out} is not a regular file; give another name")
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with disk_errors(out):
            draft.touch(exist_ok=False)
        yield draft
        with disk_errors(out):
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def disk_errors(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(f"cannot write {name}: {error.strerror or error}") from None


def temporary_file_errors() -> AbstractContextManager[None]:
    return disk_errors(f"temporary files in {tempfile.gettempdir()}")
