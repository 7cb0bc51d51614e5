"""The folder that a film's finished chunks wait in."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from replaykit.core.digest import digest_of_files
from replaykit.core.errors import MachineError, UsageError, disk_errors
from replaykit.core.locks import LockedError, locked
from replaykit.core.log import logger_for
from replaykit.core.paths import shortest

_LOCK = "lock"
_FINISHED = re.compile(r"([0-9a-f]{32})-([0-9a-f]{16})\.chunk")
_UNFINISHED = re.compile(r"[0-9a-f]{16}\.part")


class ChunkCache:
    """A chunk's name holds its key and the hash of its bytes, so one that is stale or damaged is never used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stored: dict[str, Path] = {}

    @classmethod
    @contextmanager
    def beside(cls, out: Path, *, keep: bool) -> Iterator["ChunkCache"]:
        """Lock the folder. It goes if the block ends well, unless `keep`; and whenever there is nothing in it."""
        folder = out.with_name(f"{out.name[:100]}.chunks")
        with disk_errors(folder):
            folder.mkdir(exist_ok=True)
        with ExitStack() as resources:
            resources.callback(_remove_if_empty, folder)
            try:
                resources.enter_context(locked(folder / _LOCK))
            except LockedError:
                raise UsageError(f"{shortest(folder)} is in use: another replaykit is making {shortest(out)}") from None
            cache = cls(folder)
            cache._sweep(_UNFINISHED)
            resources.callback(cache._sweep, _UNFINISHED)
            cache._stored = {found[1]: path for path in folder.iterdir() if (found := _FINISHED.fullmatch(path.name))}
            try:
                yield cache
            except KeyboardInterrupt:
                if cache._stored:
                    logger_for(__name__).info(
                        "run the same command again to continue from the chunks in %s", shortest(folder)
                    )
                raise
            if not keep:
                cache._sweep(_FINISHED)

    def has(self, key: str) -> bool:
        path = self._stored.get(key)
        return path is not None and path.name == _name(key, path)

    def path(self, key: str) -> Path:
        if not self._stored[key].is_file():
            raise MachineError(f"a chunk in {shortest(self.folder)} was removed during the render; run this again")
        return self._stored[key]

    def scratch(self) -> Path:
        return self.folder / f"{token_hex(8)}.part"

    def put(self, key: str, scratch: Path) -> Path:
        with disk_errors(self.folder):
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            self._stored[key] = scratch.replace(self.folder / _name(key, scratch))
        return self._stored[key]

    def take(self, key: str, made: Path | bytes) -> None:
        """Take a chunk from a worker: its bytes, or where that worker has `put` it."""
        if isinstance(made, Path):
            self._stored[key] = made
            return
        with disk_errors(self.folder):
            (scratch := self.scratch()).write_bytes(made)
        self.put(key, scratch)

    def _sweep(self, pattern: re.Pattern[str]) -> None:
        for path in self.folder.glob("*"):  # unlike iterdir, it allows for a folder that has gone
            if pattern.fullmatch(path.name):
                with suppress(OSError):
                    path.unlink()


def _name(key: str, path: Path) -> str:
    return f"{key}-{digest_of_files([path])[:16]}.chunk"


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
