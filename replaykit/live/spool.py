"""Bytes that only grow, kept in memory at first and then in a temporary file."""

from collections.abc import Callable
from typing import IO

from replaykit.core.temporary import temporary_file_errors
from replaykit.replay.records import MIB

Store = Callable[[], IO[bytes]]
"""Opens an empty, unbuffered file."""

_MEMORY_BYTES = 4 * MIB


class Spool:
    """If the disk fills, all can still be read, so that clients get the match up to there."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file: IO[bytes] | None = None
        self._in_file = 0
        self._in_memory = bytearray()

    def __len__(self) -> int:
        return self._in_file + len(self._in_memory)

    def append(self, data: bytes) -> None:
        if len(self._in_memory) >= _MEMORY_BYTES:
            self._move_to_file()
        self._in_memory += data

    def read(self, start: int, end: int) -> bytes:
        data = bytearray()
        while self._file and (missing := min(end, self._in_file) - start - len(data)) > 0:
            self._file.seek(start + len(data))
            if not (part := self._file.read(missing)):
                raise OSError("a temporary file has been cut short")
            data += part
        return bytes(data + self._in_memory[max(start - self._in_file, 0) : max(end - self._in_file, 0)])

    def _move_to_file(self) -> None:
        with temporary_file_errors():
            self._file = self._file or self._store()
            self._file.seek(self._in_file)
            while self._in_memory:
                written = self._file.write(self._in_memory)
                self._in_file += written
                del self._in_memory[:written]
