"""A shipment on its way to the workers of a cluster, which share no disk with this machine."""

import shutil
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Self
from zipfile import ZipFile

from replaykit.core.digest import digest, digest_of_files
from replaykit.core.temporary import temporary_file_errors
from replaykit.simulation.contract import SimLike
from replaykit.workers.code import loose_files
from replaykit.workers.pool import Shipment

_UNPACKING = threading.Lock()
_unpacked: list[Path] = []
"""In a worker, the folder of the loose game that it last loaded."""


@dataclass(frozen=True)
class Upload:
    """Names the files that Dask has put in each worker's own folder.

    Attributes:
        sim: as it was given; or, for a game in loose files, `file.py:Class` within `archive`.
        archive: a zip of those files. A game in a package has none, and must be installed on the workers.
        version: a digest of those files. A worker keeps the last version loaded for the next film.
    """

    sim: SimLike
    files: Mapping[str, str]
    archive: str | None = None
    version: str = ""

    @classmethod
    def pack(cls, shipment: Shipment, folder: Path) -> Self:
        """Fill a folder with what is to be uploaded, under names that clash with no other run's."""
        files = {name: f"replaykit-{token_hex(8)}{path.suffix}" for name, path in shipment.files.items()}
        sources = loose_files(shipment.sim)
        with temporary_file_errors():
            for name, path in shipment.files.items():
                shutil.copyfile(path, folder / files[name])
            if not sources:
                return cls(shipment.sim, files)
            archive = f"replaykit-{token_hex(8)}.zip"
            names = [path.relative_to(sources[0].parent).as_posix() for path in sources]
            with ZipFile(folder / archive, "w", strict_timestamps=False) as packed:
                for path, name in zip(sources, names, strict=True):
                    packed.write(path, name)
        sim = f"{names[0]}:{str(shipment.sim).rpartition(':')[2]}"
        return cls(sim, files, archive, digest(names, digest_of_files(sources)))

    def unpack(self, folder: Path) -> Shipment:
        """In a worker, return the shipment as it lies in that worker's folder."""
        files = {name: folder / stored for name, stored in self.files.items()}
        if self.archive is None:
            return Shipment(self.sim, files)
        game = folder / f"replaykit-{self.version}"
        with _UNPACKING:
            if _unpacked != [game]:
                _forget_game()
                shutil.unpack_archive(folder / self.archive, game)
                _unpacked.append(game)
        return Shipment(str(game / str(self.sim)), files)

    def remove(self, folder: Path) -> None:
        """In a worker, remove the files. The game stays, since the next film is often of the same one."""
        for stored in filter(None, [*self.files.values(), self.archive]):
            (folder / stored).unlink(missing_ok=True)


def _forget_game() -> None:
    """A worker outlives a version of a game, whose modules must not stand in for those of the next."""
    while _unpacked:
        game = _unpacked.pop()
        tops = {path.stem for path in game.glob("*")}
        for name in [name for name in sys.modules.copy() if name.partition(".")[0] in tops]:
            del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != game.resolve()]
        shutil.rmtree(game, ignore_errors=True)
