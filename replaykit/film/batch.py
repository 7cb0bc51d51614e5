"""A folder of films, one for each of several replays."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from replaykit.core.digest import digest, digest_of_files
from replaykit.core.errors import UsageError, disk_errors, suggest
from replaykit.core.options import MEASURES
from replaykit.encode.codecs import CONTAINERS
from replaykit.encode.frame_files import FRAME_ENDINGS


def batch_ending(folder: Path, ending: str | None, render_pass: str | None) -> str:
    endings = [each.removeprefix(".") for each in CONTAINERS]
    if folder.suffix.lower() in CONTAINERS and not folder.is_dir():
        raise UsageError(f"{folder}: for several replays, -o names a folder, and --format gives the file extension")
    usual = "exr" if str(render_pass).lower() in MEASURES else "mp4"
    if (word := (ending or usual).lower().removeprefix(".")) not in endings:
        raise UsageError(f"there is no --format {ending!r}; {suggest(word, endings)}")
    return f".{word}"


def batch_output(name: Path, ending: str) -> Path:
    """Return where a replay's film goes. Numbered frames get a folder."""
    if ending not in FRAME_ENDINGS:
        return name.with_suffix(ending)
    with disk_errors(name):
        (folder := name.with_suffix("")).mkdir(exist_ok=True)
    return folder / f"%05d{ending}"


@contextmanager
def receipts_in(folder: Path) -> Iterator[Path]:
    """Yield where finished films are noted. The notes stay until a run has made every film."""
    with disk_errors(folder):
        (receipts := folder.absolute() / ".unfinished-batch").mkdir(parents=True, exist_ok=True)
    try:
        yield receipts
        shutil.rmtree(receipts, ignore_errors=True)
    finally:
        if receipts.is_dir() and not any(receipts.iterdir()):
            receipts.rmdir()


class FilmReceipt:
    """The note that one film of a batch is finished. It holds only while its last file and `contents` stay the same."""

    def __init__(self, folder: Path, out: Path, contents: object) -> None:
        self._path, self._out, self._contents = folder / digest(out), out, contents

    def is_valid(self) -> bool:
        return self._path.exists() and self._out.exists() and self._path.read_text(errors="replace") == self._text()

    def write(self) -> None:
        with disk_errors(self._path):
            self._path.write_text(self._text())

    def _text(self) -> str:
        return digest(self._contents, digest_of_files([self._out]))
