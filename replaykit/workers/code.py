"""Which code a simulation and the kit are made of: to tell when it has changed, and to send it to workers."""

import ast
import inspect
import pickle
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from replaykit.adapters.remote import Program
from replaykit.core.digest import digest, digest_of_files
from replaykit.simulation.contract import SimLike
from replaykit.simulation.loading import locate
from replaykit.workers.pool import Facts, Shipment

_CODE = (".py", ".so", ".pyd", ".glsl")


def facts_of(names: Iterable[str], shipment: Shipment) -> Facts:
    """Describe the kit here, and the simulation that was given or else those of these names."""
    facts, given = {"replaykit": kit_version()}, shipment.sim
    if given is not None:
        names = [given] if isinstance(given, str) else []
    for sim in names:
        factory, name = locate(sim), sim.rpartition(":")[2]
        facts[f"rules version of {name}"] = str(getattr(factory, "rules_version", "unstated"))
        facts[f"code of {name}"] = code_digest(factory)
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
