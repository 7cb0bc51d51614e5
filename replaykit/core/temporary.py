"""Temporary folders. Those that a killed run has left are removed by the next run that needs one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from replaykit.core.errors import MachineError, disk_errors
from replaykit.core.locks import LockedError, locked

_PREFIX, _FILES = "replaykit-", "files"
_LOCK = ".replaykit-scratch.lock"
"""Only a folder that holds this file is replaykit's own."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty folder, which goes afterward."""
    _remove_abandoned()
    with temporary_file_errors():
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    try:
        with locked(folder / _LOCK):
            with temporary_file_errors():
                (folder / _FILES).mkdir()  # only now, so that no one takes a new folder for an abandoned one
            yield folder / _FILES
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    with suppress(OSError):
        for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(LockedError, MachineError, OSError):
                if (folder / _LOCK).is_file() and (folder / _FILES).is_dir() and not folder.is_symlink():
                    with locked(folder / _LOCK):
                        pass
                    shutil.rmtree(folder)


def temporary_file_errors() -> AbstractContextManager[None]:
    return disk_errors(f"temporary files in {tempfile.gettempdir()}")
