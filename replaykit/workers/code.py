"""Which code a simulation and the kit are made of: to tell when it has changed, and to send it to workers."""

import ast
import inspect
import pickle
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, Self

from replaykit.adapters.remote import Program
from replaykit.core.digest import digest, digest_of_files
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import locate
from replaykit.workers.pool import Facts

_CODE = (".py", ".so", ".pyd", ".glsl")
_THIS_PROCESS = token_hex(8)


class Shipment(NamedTuple):
    """A simulation on its way to a worker. Loose Python files travel with it; a package must be installed there."""

    sim: SimLike
    files: Mapping[str, bytes] = {}
    sender: str = ""

    @classmethod
    def of(cls, sim: SimLike) -> Self:
        if not isinstance(sim, str) or ":" not in sim:
            return cls(sim)
        source = sim.rpartition(":")[0]
        locate(sim)
        module = sys.modules.get(source)
        file = Path(source if module is None else module.__file__ or "")
        if (module and module.__package__) or file.suffix.lower() != ".py":
            return cls(sim)
        return cls(sim, {each.name: each.read_bytes() for each in _with_siblings(file.resolve())}, _THIS_PROCESS)

    def unpacked(self) -> SimLike:
        if self.sender in ("", _THIS_PROCESS):
            return self.sim
        folder = _unpack(tuple(self.files.items()))
        return f"{Path(folder.name) / next(iter(self.files))}:{str(self.sim).rpartition(':')[2]}"


@cache
def _unpack(files: tuple[tuple[str, bytes], ...]) -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory(prefix="replaykit-")
    for name, source in files:
        (Path(folder.name) / name).write_bytes(source)
        sys.modules.pop(Path(name).stem, None)  # a worker outlives a version of the game
    return folder


def facts_of(shipment: Shipment, names: Iterable[str]) -> Facts:
    """Describe the kit here, and the simulation that was given or else those of these names."""
    facts = {"replaykit": kit_version()}
    given = shipment.unpacked()
    for sim in names if given is None else [given] if isinstance(given, str) else []:
        factory, name = locate(sim), sim.rpartition(":")[2]
        facts[f"rules version of {name}"] = str(getattr(factory, "rules_version", "unstated"))
        facts[f"code of {name}"] = code_digest(factory)
    return facts


@cache
def kit_version() -> str:
    return f"{version('replaykit')} ({digest_of_files(_package_files('replaykit'))[:8]})"


def code_digest(factory: object) -> str:
    """It covers the packages of a class and its bases, or for a loose file the files beside it that it imports."""
    if isinstance(factory, Program):
        words = shlex.split(factory.command)
        files = [Path(word) for word in (shutil.which(words[0]) or "", *words[1:]) if Path(word).is_file()]
        return digest(factory.command, digest_of_files(files))[:12]
    if isinstance(factory, partial):
        return digest(code_digest(factory.func), _pickled((factory.args, factory.keywords)))[:12]
    owner = factory if inspect.isclass(factory) or inspect.isroutine(factory) else type(factory)
    held = _pickled(getattr(factory, "__dict__", None)) if owner is not factory else None
    files = []
    for name in dict.fromkeys(each.__module__ for each in getattr(owner, "__mro__", [owner])):
        module = sys.modules.get(name)
        if name.partition(".")[0] not in sys.stdlib_module_names and (file := getattr(module, "__file__", None)):
            package = getattr(module, "__package__", "")
            files += _package_files(package.partition(".")[0]) if package else _with_siblings(Path(file))
    return digest(getattr(owner, "__qualname__", ""), digest_of_files(dict.fromkeys(files)), held)[:12]


def _pickled(value: object) -> object:
    """A repr would leave out the middle of a large array."""
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return value


def _package_files(name: str) -> list[Path]:
    folders = map(Path, getattr(sys.modules.get(name), "__path__", ()))
    return [path for folder in folders if folder.is_dir() for path in sorted(folder.rglob("*")) if path.suffix in _CODE]


def _with_siblings(file: Path) -> list[Path]:
    found = [file] if file.is_file() else []
    for each in found:
        siblings = (file.with_name(f"{name}.py") for name in sorted(set(_imported(each))))
        found += [sibling for sibling in siblings if sibling.is_file() and sibling not in found]
    return found


def _imported(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
