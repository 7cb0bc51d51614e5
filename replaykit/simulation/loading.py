"""Find a simulation: by its registered name, or where the user says it is."""

import importlib
import importlib.util
import sys
from functools import reduce
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import cast

from replaykit.core.errors import CrashedError, IncompatibleError
from replaykit.core.imports import noting_imports
from replaykit.core.paths import shortest
from replaykit.simulation.contract import GAME_FAULTS, Factory, SimLike

ENTRY_POINT_GROUP = "replaykit.simulations"


def installed_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINT_GROUP).names)


def installed(name: str) -> Factory:
    """Look a name up. This is all that a replay can ask for, so a file never chooses code to run."""
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            with noting_imports():
                return cast(Factory, entry.load())
        except (ImportError, AttributeError) as error:
            raise IncompatibleError(f"the simulation {name!r} is registered but does not load: {error}") from None
    raise IncompatibleError(
        f"no simulation named {name!r} is installed (there are: {', '.join(installed_names()) or 'none'}); "
        "install it, or give --sim module:Class or --sim file.py:Class"
    )


def locate(sim: Factory | str) -> Factory:
    """Resolve what a user gave: a factory, a registered name, `module:Class` or `file.py:Class`."""
    if not isinstance(sim, str):
        return sim
    source, colon, attribute = sim.rpartition(":")
    if _is_file(sim):
        raise IncompatibleError(f"--sim {sim} names no class; write {sim}:YourClass")
    if not colon:
        return installed(sim)
    shown = shortest(source)
    try:
        module = _load_file(Path(source)) if _is_file(source) else _load_module(source)
    except IncompatibleError:
        raise
    except GAME_FAULTS as error:
        raise CrashedError(f"loading {shown} raised {type(error).__name__}: {error}") from error
    try:
        return cast(Factory, reduce(getattr, attribute.split("."), module))
    except AttributeError:
        classes = [name for name, value in vars(module).items() if isinstance(value, type) and hasattr(value, "step")]
        raise IncompatibleError(
            f"{shown} has no {attribute!r}; its simulations: {', '.join(classes) or 'none'}"
        ) from None


def anchored(sim: SimLike) -> SimLike:
    """Return what a user gave, in a form that means the same after the game has changed the current folder."""
    if not isinstance(sim, str):
        return sim
    source, _, attribute = sim.rpartition(":")
    return f"{Path(source).absolute()}:{attribute}" if _is_file(source) else sim


def _is_file(source: str) -> bool:
    return source.lower().endswith(".py")


def _load_module(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise IncompatibleError(f"{name!r} is neither a module's name nor a file that ends in .py")
    # As `python -m` does; an installed command does not see the current folder by itself.
    _search(Path.cwd())
    try:
        with noting_imports():
            return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and f"{name}.".startswith(f"{error.name}."):
            raise IncompatibleError(f"there is no module {name!r}; install it, or give its file") from None
        raise


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise IncompatibleError(f"there is no file {shortest(path)}")
    path = path.resolve()
    name = path.stem
    while known := sys.modules.get(name):
        if getattr(known, "__file__", None) == str(path):
            return known
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise IncompatibleError(f"Python cannot import {path}")
    _search(path.parent)
    with noting_imports(path):
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return module


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
