"""What modules' files held when they were imported, to tell whether they still hold the code that is running."""

import inspect
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

KIT_IMPORTED_AT = time.time()

_noted: dict[str, tuple[ModuleSpec, int]] = {}
"""The spec of each module that replaykit has seen imported, and the stamp of its file just before that."""


class _Watcher:
    """Python asks it first about each import. It stamps the file and finds nothing, so the import goes on as usual."""

    def __init__(self) -> None:
        self.stamps: dict[str, int] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        if (spec := PathFinder.find_spec(name, path)) and spec.origin:
            self.note(spec.origin)

    def note(self, file: str) -> None:
        with suppress(OSError):  # as in a zip
            self.stamps[file] = _stamp(Path(file))


@contextmanager
def noting_imports(*files: Path) -> Iterator[None]:
    """Note what is imported in the block. `files` are those that will be loaded by their path."""
    known, watcher = set(sys.modules), _Watcher()
    for file in files:
        watcher.note(str(file))
    sys.meta_path.insert(0, watcher)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(watcher)
        for name in sys.modules.keys() - known:
            if (spec := _spec_of(name)) and spec.origin in watcher.stamps:
                _noted[name] = spec, watcher.stamps[spec.origin]


def holds_running_code(name: str, file: Path) -> bool | None:
    """Return whether a module's file is as it was imported, or None if that cannot be known."""
    spec, stamp = _noted.get(name, (None, None))
    if spec and spec is _spec_of(name):  # a reload gives a module a new spec
        return _stamp(file) == stamp
    status = file.stat()  # a file that is moved into place keeps its old mtime, and a wrong clock may give a future one
    if any(KIT_IMPORTED_AT < changed <= time.time() for changed in (status.st_mtime, status.st_ctime)):
        return None
    return True


def loaded_modules() -> dict[str, str]:
    """Return the name of each module that has been imported, by its file. It wakes no module that loads lazily."""
    files = ((name, _file_of(module)) for name, module in sys.modules.copy().items())
    return {file: name for name, file in files if isinstance(file, str)}


def any_changed_since(moment: float) -> bool:
    """Return whether the file of any module that this process has imported was written after a time."""
    for file in loaded_modules():
        with suppress(OSError):
            if moment < Path(file).stat().st_mtime <= time.time():
                return True
    return False


def _file_of(module: object) -> object:
    if type(module) is ModuleType:  # there are thousands, and `getattr_static` is slow
        return vars(module).get("__file__")
    return inspect.getattr_static(module, "__file__", None)


def _spec_of(name: str) -> ModuleSpec | None:
    return getattr(sys.modules.get(name), "__spec__", None)


def _stamp(file: Path) -> int:
    """Compiled modules can be too large to read at every start."""
    if file.suffix.lower() == ".py":
        return hash(file.read_bytes())
    status = file.stat()
    return hash((status.st_size, status.st_mtime_ns))
