"""Locks that end with their process, however it dies. They tell what is in use from what a killed run has left."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
