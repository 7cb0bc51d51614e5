"""Locks that end with their process, however it dies. They tell what is in use from what a killed run has left."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from replaykit.core.errors import disk_errors


class LockedError(Exception):
    """Another run holds the lock."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock file, which goes afterward. Raises LockedError at once if it is taken."""
    from filelock import FileLock, Timeout  # it is slow to import, and most commands write nothing

    lock = FileLock(path)
    with disk_errors(path.parent):
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise LockedError from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


if sys.platform == "win32":
    import msvcrt

    _FAR_BYTE = 2**31 - 2
    """Windows bars readers from the bytes that are locked, so the lock is on one that few files reach."""

    def _set_lock(descriptor: int, held: bool) -> None:
        place = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, _FAR_BYTE, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)
        finally:
            os.lseek(descriptor, place, os.SEEK_SET)

else:
    import fcntl

    def _set_lock(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


def lock_in_place(file: BinaryIO) -> None:
    """Mark an open file as being written, with no second file and no bar to readers. Raises LockedError."""
    try:
        _set_lock(file.fileno(), True)
    except (BlockingIOError, PermissionError):
        raise LockedError from None
    except OSError:  # some network disks have no locks, and that is no reason to refuse a recording
        pass


def unlock_and_close(file: BinaryIO) -> None:
    """Closing alone would leave the lock with any process that has been forked meanwhile."""
    if not file.closed:
        with suppress(OSError):
            _set_lock(file.fileno(), False)
        file.close()


def is_locked_in_place(path: Path) -> bool:
    try:
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            with path.open("rb") as file:
                lock_in_place(file)
                unlock_and_close(file)
    except LockedError:
        return True
    except OSError:
        pass
    return False
