"""When modules were imported, to tell whether their files still hold the code that is running."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec

KIT_IMPORTED_AT = time.time()

_noted: dict[str, tuple[ModuleSpec | None, float]] = {}


@contextmanager
def noting_imports() -> Iterator[None]:
    began, known = time.time(), set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - known:
            _noted[name] = getattr(sys.modules.get(name), "__spec__", None), began


def imported_at(name: str) -> float | None:
    """Return a time just before a module was imported, if the kit saw that and it has not been reloaded since."""
    spec, began = _noted.get(name, (None, None))
    return began if spec is getattr(sys.modules.get(name), "__spec__", None) else None
