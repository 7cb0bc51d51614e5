"""Which files a game's code is in, and whether they still hold the code that is running."""

import ast
import inspect
import os
import pickle
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from secrets import token_hex
from typing import Self

from xxhash import xxh3_128_hexdigest

from replaykit.adapters.remote import Program, RemoteSimulation
from replaykit.core.commands import split_command
from replaykit.core.digest import digest, digest_of_files
from replaykit.core.errors import UsageError
from replaykit.core.imports import holds_running_code, loaded_modules
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.loading import locate
from replaykit.workers.pool import Facts, Shipment

_SOURCE = (".py", ".glsl")
_CODE = (*_SOURCE, ".so", ".pyd")


@dataclass(frozen=True)
class GameCode:
    """A game's code files as they are now.

    Attributes:
        digest: the same on every machine that has the same code.
        files: the digest of each.
        outdated: those that have changed since replaykit imported them, so that other code is running.
        doubtful: those that have changed since replaykit itself was imported, and were imported at an unknown time.
    """

    digest: str
    files: Mapping[Path, str]
    outdated: Sequence[Path]
    doubtful: Sequence[Path]

    @classmethod
    def of(cls, *factories: object) -> Self:
        sources = [_sources(factory) for factory in factories]
        files = {path: _digest_of_code(path) for paths, _ in sources for path in dict.fromkeys(paths)}
        loaded = loaded_modules()
        current = {path: holds_running_code(loaded[str(path)], path) for path in files if str(path) in loaded}
        outdated = [path for path, is_current in current.items() if is_current is False]
        doubtful = [path for path, is_current in current.items() if is_current is None]
        return cls(digest(list(files.values()), [rest for _, rest in sources])[:12], files, outdated, doubtful)

    def check_current(self) -> None:
        """Raise unless a new process would load the code that this one runs."""
        for path, expected in self.files.items():
            if path in self.outdated or not _holds(path, expected):
                raise _changed(path)


class CodeGuard:
    """Sees to it that this process runs only the code that a `GameCode` describes.

    A module is checked once, after it is imported, so a later change to its file does no harm. A program's files are
    checked every time, since each instance of such a game is started from them afresh.
    """

    def __init__(self, code: GameCode, factory: Factory | None) -> None:
        self.code = code
        self._unchecked, self._is_program = dict(code.files), isinstance(factory, Program)
        self.check()

    def check(self) -> None:
        loaded = loaded_modules() if self._unchecked else {}
        for path, expected in list(self._unchecked.items()):
            if (self._is_program or str(path) in loaded) and not _holds(path, expected):
                raise _changed(path)
            if str(path) in loaded:
                del self._unchecked[path]


def _holds(path: Path, expected: str) -> bool:
    return path.is_file() and _digest_of_code(path) == expected


def _digest_of_code(path: Path) -> str:
    """Git on Windows may end lines with CRLF, which changes nothing that the code does."""
    if path.suffix in _SOURCE:
        return xxh3_128_hexdigest(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest_of_files([path])


def _changed(path: Path) -> UsageError:
    return UsageError(
        f"{path} has changed since the game was loaded; run this again, so that one version makes the film"
    )


def facts_of(names: Iterable[str], shipment: Shipment) -> Facts:
    """Describe replaykit here, and the simulation that was given or else those of these names."""
    facts, given = {"replaykit": kit_version()}, shipment.sim
    if given is not None:
        names = [given] if isinstance(given, str) else []
    for sim in names:
        factory, name = locate(sim), sim.rpartition(":")[2]
        facts[f"rules version of {name}"] = str(getattr(factory, "rules_version", "unstated"))
        code = GameCode.of(factory)
        facts[f"code of {name}"] = code.digest + (", which has changed since it was loaded" if code.outdated else "")
    return facts


def loose_files(sim: SimLike) -> list[Path]:
    """For a game that was named by a file outside any package, return that and the files beside it that it imports."""
    if not isinstance(sim, str) or ":" not in sim:
        return []
    locate(sim)
    source = sim.rpartition(":")[0]
    module = sys.modules.get(source)
    file = Path(source if module is None else module.__file__ or "")
    if (module and module.__package__) or file.suffix.lower() != ".py":
        return []
    return _with_siblings(file.resolve())


@cache
def kit_version() -> str:
    return f"{version('replaykit')} ({digest([_digest_of_code(path) for path in _package_files('replaykit')])[:8]})"


def _sources(factory: object) -> tuple[list[Path], object]:
    """Return the files that a factory's code is in, and what else decides what it builds.

    Those are the packages of a class and its bases, or for a loose file, that and the files beside it that it imports.
    """
    if isinstance(factory, Program):
        words = split_command(factory.command)
        program = shutil.which(words[0]) or shutil.which(f"{words[0]}.exe")  # Windows adds that ending
        paths = (Path(word) for word in (program or "", *words[1:]))
        return [path.absolute() for path in paths if os.path.isfile(path)], factory.command  # noqa: PTH113
    if factory is None or factory is RemoteSimulation:  # there is no game, or this only stands in for a program
        return [], None
    if isinstance(factory, partial):
        files, rest = _sources(factory.func)
        return files, [rest, _pickled((factory.args, factory.keywords))]
    owner = factory if inspect.isclass(factory) or inspect.isroutine(factory) else type(factory)
    held = None if owner is factory else _pickled(getattr(factory, "__dict__", None))
    files = []
    for name in dict.fromkeys(each.__module__ for each in getattr(owner, "__mro__", [owner])):
        module = sys.modules.get(name)
        if name.partition(".")[0] in sys.stdlib_module_names:
            continue
        if not (file := getattr(module, "__file__", None)):  # as in a notebook
            return files, token_hex(8)
        package = getattr(module, "__package__", "")
        files += _package_files(package.partition(".")[0]) if package else _with_siblings(Path(file))
    return files, [getattr(owner, "__qualname__", ""), held]


def _pickled(value: object) -> object:
    """A repr would leave out the middle of a large array."""
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return ascii(value)


def _package_files(name: str) -> list[Path]:
    folders = map(Path, getattr(sys.modules.get(name), "__path__", ()))
    in_order = partial(sorted, key=attrgetter("parts"))  # Windows would sort paths with no regard to case
    return [path for top in folders if top.is_dir() for path in in_order(top.rglob("*")) if path.suffix in _CODE]


def _with_siblings(file: Path) -> list[Path]:
    """Return a file, and those beside it or in folders beside it that it imports, directly or not."""
    root, found = file.parent, [file] if file.is_file() else []
    for each in found:
        source = each.read_bytes() if each.suffix == ".py" else b""
        for name in _sorted_imports(source, each.parent.relative_to(root).parts):
            found += [path for path in _files_of_module(root, name) if _is_spelt_so(path) and path not in found]
    return found


def _is_spelt_so(file: Path) -> bool:
    """On Windows and macOS `Game.py` opens `game.py`, though `from rules import Game` does not import that."""
    return file.is_file() and any(each.name == file.name for each in file.parent.iterdir())


def _files_of_module(root: Path, name: Sequence[str]) -> Iterator[Path]:
    """Yield each file that importing a dotted name from a folder could run."""
    for part in name:
        yield root / f"{part}.py"
        root /= part
        yield root / "__init__.py"


@lru_cache(maxsize=256)
def _sorted_imports(source: bytes, package: tuple[str, ...]) -> Sequence[tuple[str, ...]]:
    """Return each name of `_imported` once. Every film of a game asks again, and parsing is slow."""
    return sorted(set(_imported(source, package)))


def _imported(source: bytes, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the parts of each whole dotted name that a file in a package imports."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # it is being edited; importing it will say so, if that is ever done
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = node.module.split(".") if node.module else ()
            yield from ((*base, *module, alias.name) for alias in node.names)
