"""Compiling the rules with numba, and keeping the result until any source of the game changes.

Compiled and interpreted rules agree as long as every array is signed and every element is read through
`int()`: numba computes in 64 bits, where numpy would wrap at the element's own width.
"""

import gc
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parent

_LONGEST_PATH = 259 if sys.platform == "win32" else 1023
_LONGEST_CACHE_NAME = 130
"""What numba adds to the cache's folder: a folder with a hash in its name, and the name of a kernel's draft."""

# Kernels allocate nothing, so they can do without reference counts, which would cost more than the rules.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_numba: Any = numba


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    usual = _numba.config.CACHE_DIR
    # numba reads this setting as it decorates. Other people's kernels keep their own folder.
    _numba.config.CACHE_DIR = str(_CACHE or usual)
    try:
        return cast(Function, _numba.njit(cache=_CACHE is not None, **_OPTIONS)(function))
    finally:
        _numba.config.CACHE_DIR = usual


def rule(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return cast(Function, cast(Any, register_jitable)(forceinline=True, **_OPTIONS)(function))


def prepare(function: Any, *args: object) -> None:
    """Compile or load a kernel for these arguments now, without running it."""
    if not _numba.config.DISABLE_JIT and not function.signatures:
        # The compiler makes millions of objects, and the collector would scan them over and over.
        collecting = gc.isenabled()
        gc.disable()
        try:
            function.compile(tuple(_numba.typeof(arg) for arg in args))
        finally:
            if collecting:
                gc.enable()


def _cache_homes() -> Iterator[Path]:
    if _numba.config.CACHE_DIR:
        yield Path(_numba.config.CACHE_DIR)
    yield PACKAGE / "__pycache__"
    with suppress(RuntimeError):  # an account with no home
        home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        yield Path(home) / "replaykit"


def _find_cache() -> Path | None:
    """Return a writable folder named after all the sources, since numba watches only a kernel's own file."""
    digest = hashlib.sha256()
    for source in sorted(PACKAGE.glob("*.py")):
        digest.update(hashlib.sha256(source.read_bytes()).digest())
    for home in _cache_homes():
        folder = home / f"skirmish-{digest.hexdigest()[:16]}"
        if len(str(folder.absolute())) + _LONGEST_CACHE_NAME > _LONGEST_PATH:
            continue
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / token_hex(8)  # on Windows, tempfile tries an unwritable folder two billion times
            probe.touch()
            probe.unlink()
            _drop_stale(folder)
            return folder
    return None


def _drop_stale(folder: Path) -> None:
    """Remove what earlier sources left in the package. Other homes may be shared with other installations."""
    for old in (PACKAGE / "__pycache__").glob("skirmish-*"):
        if old.name != folder.name:
            shutil.rmtree(old, ignore_errors=True)


class _Notice(event.Listener):
    """Explains the wait when one of the game's kernels is not in the cache."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
            self.given = True
            when = "this happens once" if _CACHE else "set NUMBA_CACHE_DIR to a writable folder to keep them"
            print(f"Compiling skirmish's rules; {when}.", file=sys.stderr, flush=True)

    def on_end(self, event: Any) -> None:
        pass


_CACHE = _find_cache()
cast(Any, event).register("numba:compile", _Notice())
