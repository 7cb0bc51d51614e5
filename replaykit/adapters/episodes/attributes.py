"""The plain values and random generators that an environment holds, by paths such as `model.geom_friction`.

An episode may depend on any of them: on a generator that an earlier episode has drawn from, a map that was made at
random, or a friction that the user has set. A replay stores those that a new environment would not have.
"""

import inspect
import io
import pickle
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_digest

from replaykit.adapters.episodes import mujoco, typed
from replaykit.adapters.episodes.arguments import suspect_texts
from replaykit.core.errors import ContractError, SetupError
from replaykit.core.packing import pack
from replaykit.core.values import ARRAY_KINDS, canonical, plain
from replaykit.replay.records import KIB, MIB

Snapshot = dict[str, bytes]
"""Each attribute's value, pickled, which is quick to make and to compare. These never go into a file."""

MAX_BYTES = 512 * KIB
"""For one attribute, and for all that one header or letter stores."""

_MAX_ITEMS = 1024
"""In a list or a mapping. A longer one is usually a history, which would make each episode slower than the last."""
_MAX_HASHED_BYTES = MIB
_SMALL_BYTES = KIB
_TOO_LARGE = b"!"
"""In a snapshot, this and a digest stand for a value that cannot be stored."""
_GENERATOR = b"?"
"""This marks a generator's pickle."""
_NONE = pickle.dumps(None)
_ABOUT_DRAWING = re.compile(r"(?<![a-z])render|Render")
_DEPTH = 2
_PROPERTY = "np_random"
_GENERATOR_NAMES = (_PROPERTY, "_np_random", "randomizer", "rng")
_NOT_STATE = ("spec", "metadata", "_saved_kwargs", "_ezpickle_args", "_ezpickle_kwargs")
_NOT_OWN_PACKAGES = frozenset({"builtins", "typing", "abc", "gymnasium"})
_ENGINES = frozenset({"rlcard"})
"""Packages whose objects count as an environment's own, since they hold its generator."""


class Baseline(NamedTuple):
    """What any new environment of one kind is like, before its first reset.

    Attributes:
        values: without those that differ from one new environment to the next.
        owners: the paths of the objects that hold attributes, each with its dot.
        set_by_reset: the paths whose value after a reset does not depend on the one before.
    """

    values: Snapshot
    owners: frozenset[str]
    set_by_reset: frozenset[str] = frozenset()


class Changes(NamedTuple):
    """Attributes as a replay holds them, and the paths of those that it cannot."""

    stored: dict[str, Any]
    left_out: list[str]


def snapshot(env: Any) -> Snapshot:
    values = {}
    for prefix, owner in _owners(env):
        for name in _names(owner):
            if callable(getattr(type(owner), name, None)):  # it hides a method, which a file may not replace
                continue
            if (frozen := _freeze(_value(owner, name))) is not None:
                values[prefix + name] = frozen
    path, generator = main_generator(env)
    if path not in values and type(generator) in typed.GENERATORS:
        values[path] = _GENERATOR + pickle.dumps(generator)
    return values


def main_generator(env: Any) -> tuple[str, Any]:
    """Return the path and the value of `np_random`, without making one. A subclass may define it afresh."""
    import gymnasium

    core = env.unwrapped
    if not isinstance(core, gymnasium.Env):
        return _conventional_generator(core)
    if getattr(type(core), _PROPERTY) is gymnasium.Env.np_random:
        return "_np_random", vars(core).get("_np_random")
    return _PROPERTY, getattr(core, _PROPERTY, None)


def _conventional_generator(core: Any) -> tuple[str, Any]:
    """PettingZoo has no rule for where the generator is, but its own environments keep to a few places."""
    for prefix, owner in ("", core), ("env.", vars(core).get("env")):
        for name in _GENERATOR_NAMES:
            if type(generator := getattr(owner, "__dict__", {}).get(name)) in typed.GENERATORS:
                is_reached = not prefix or _package(type(owner)) in _own_packages(type(core))
                return (prefix + name, generator) if is_reached else (_PROPERTY, None)
    return _PROPERTY, None


def baseline_of(env: Any) -> Baseline:
    """It has no generators, since their states may be chance."""
    values = {path: frozen for path, frozen in snapshot(env).items() if not frozen.startswith(_GENERATOR)}
    return Baseline(values, frozenset(prefix for prefix, _ in _owners(env)))


def is_better_unset(at_first: bytes | None, after_reset: bytes) -> bool:
    """Whether a value that a reset seems to set should be left for it to set.

    A large one would waste room. A placeholder, such as None, False or -1, may tell the reset to make something that
    cannot be stored, such as a connection. Any other value may be read by a later reset, as a curriculum's level is.
    """
    if after_reset.startswith(_GENERATOR):  # an unseeded reset goes on drawing from it
        return False
    if at_first is None or len(after_reset) > _SMALL_BYTES or after_reset.startswith(_TOO_LARGE):
        return True
    value = _thaw(at_first)
    if isinstance(value, list | tuple | dict | set):
        return not value
    return value is None or isinstance(value, bool) or (isinstance(value, int) and value < 0)


def differing(now: Snapshot, before: Snapshot) -> list[str]:
    return [path for path, frozen in now.items() if before.get(path) != frozen]


def carried_over(now: Snapshot, baseline: Baseline) -> list[str]:
    """Return the paths that a new environment must be given, for a reset to go as it will in this one."""
    return [
        path
        for path in differing(now, baseline.values)
        if _split(path)[0] in baseline.owners and path not in baseline.set_by_reset and not mujoco.is_cleared(path)
    ]


def changes(paths: list[str], now: Snapshot, before: Snapshot) -> Changes:
    """Store the values at some paths, smallest first, for an environment that has those of `before`."""
    found, room = Changes({}, []), MAX_BYTES
    for path in sorted(paths, key=lambda path: len(now[path])):
        value = _thaw(now[path])
        with suppress(ContractError):
            stored = plain(typed.encode(value), path)
            size = len(pack(stored))
            if size <= room and not _adds_suspect_text(path, value, _thaw(before.get(path, _NONE))):
                found.stored[path], room = stored, room - size
                continue
        found.left_out.append(path)
    return found


def assign(env: Any, stored: Any) -> None:
    """Give an environment the attributes that a file holds. A file may replace only plain values, with plain values."""
    if not isinstance(stored, dict):
        raise SetupError("its attributes are not what RecordReplay writes")
    owners, refilled = dict(_owners(env)), set[int]()
    for path, item in stored.items():
        prefix, name = _split(str(path))
        owner, value = owners.get(prefix), typed.decode(item)
        if path == _PROPERTY and _refill(main_generator(env)[1], value):
            continue
        if owner is None or not _may_set(owner, name):
            raise SetupError(f"it sets {str(path)[:80]!r}, which is not a plain attribute of this environment")
        present = _value(owner, name)
        if _adds_suspect_text(path, value, present):
            raise SetupError(f"it sets {path} to text that could name code or a file")
        if mujoco.field_names(owner):
            mujoco.set_field(owner, name, value)
        elif id(present) not in refilled and _refill(present, value):
            refilled.add(id(present))
        elif id(present) not in refilled or canonical(present) != canonical(value):  # paths may share a generator
            vars(owner)[name] = value


def _refill(present: Any, value: Any) -> bool:
    """Keep a generator and change its state, if that can be done, since other objects may hold it too."""
    if type(value) not in typed.GENERATORS or type(present) is not type(value):
        return False
    try:
        typed.copy_state(value, present)
    except ValueError:
        return False
    return True


def _owners(env: Any) -> Iterator[tuple[str, Any]]:
    """Yield the bare environment and the objects of its own that it holds, each with the start of its paths."""
    import gymnasium

    core = env.unwrapped
    packages = _own_packages(type(core))

    def is_own(value: Any) -> bool:
        if isinstance(value, Enum | gymnasium.Space | gymnasium.Wrapper) or not hasattr(type(value), "__weakref__"):
            return False
        return (_package(type(value)) in packages or isinstance(value, gymnasium.Env)) and hasattr(value, "__dict__")

    level, seen = [("", core)], {id(core)}
    for _ in range(_DEPTH + 1):
        inner = []
        for prefix, owner in level:
            yield prefix, owner
            if mujoco.field_names(owner):
                yield from ((f"{prefix}{name}.", part) for name, part in mujoco.parts(owner))
                continue
            for name in _names(owner):
                value = vars(owner)[name]
                if id(value) not in seen and (mujoco.field_names(value) or is_own(value)):
                    seen.add(id(value))
                    inner.append((f"{prefix}{name}.", value))
        level = inner


def _own_packages(kind: type) -> set[str]:
    return {_package(base) for base in kind.__mro__} - _NOT_OWN_PACKAGES | _ENGINES


def _names(owner: Any) -> list[str]:
    return list(mujoco.field_names(owner)) or [name for name in vars(owner) if _is_state(name)]


def _is_state(name: object) -> bool:
    """What is about drawing belongs to the one who draws."""
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("__"):
        return False
    return name not in _NOT_STATE and not _ABOUT_DRAWING.search(name)


def _value(owner: Any, name: str) -> Any:
    """Read an attribute without running any of the environment's code, such as a property."""
    if mujoco.field_names(owner):
        return getattr(owner, name)
    return vars(owner)[name] if name in vars(owner) else inspect.getattr_static(owner, name, None)


def _may_set(owner: Any, name: str) -> bool:
    if fields := mujoco.field_names(owner):
        return name in fields
    return _is_state(name) and _freeze(_value(owner, name)) is not None


def _adds_suspect_text(path: str, value: Any, present: Any) -> bool:
    """A settings dict may keep the name of a class that the environment itself put there."""
    found = set(suspect_texts(value, path))
    return bool(found and found - set(suspect_texts(present, path)))


def _split(path: str) -> tuple[str, str]:
    prefix, dot, name = path.rpartition(".")
    return prefix + dot, name


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _freeze(value: Any) -> bytes | None:
    """Return a value as a snapshot holds it, or None if it is not plain."""
    if type(value) in typed.GENERATORS:
        return _GENERATOR + pickle.dumps(value)
    if type(value) in (list, tuple, dict, set) and len(value) > _MAX_ITEMS:
        return _TOO_LARGE + b"%d" % len(value)
    if type(value) is np.ndarray and value.nbytes > MAX_BYTES and value.dtype.kind in ARRAY_KINDS:
        return _TOO_LARGE + xxh3_64_digest(value.flat[: _MAX_HASHED_BYTES // value.itemsize].tobytes())
    buffer = _SmallBuffer()
    pickler = _PlainPickler(buffer)
    pickler.fast = True  # no memo, so that equal values give equal bytes
    try:
        pickler.dump(value)
    except (ValueError, RecursionError):
        return None
    return buffer.getvalue()


def _thaw(frozen: bytes) -> Any:
    """For a value that was too large, return an object that cannot be stored."""
    return object() if frozen.startswith(_TOO_LARGE) else pickle.loads(frozen.removeprefix(_GENERATOR))


class _SmallBuffer(io.BytesIO):
    def write(self, data: Any, /) -> int:
        if self.tell() + len(data) > MAX_BYTES:
            raise ValueError("too large")
        return super().write(data)


class _PlainPickler(pickle.Pickler):
    """Python asks it only about what is not a built-in value or container. Of those it takes numpy's alone."""

    def reducer_override(self, value: Any, /) -> Any:
        if value is _array:
            return NotImplemented
        is_scalar = isinstance(value, np.generic)
        if (is_scalar or type(value) is np.ndarray) and value.dtype.kind in ARRAY_KINDS and value.nbytes <= MAX_BYTES:
            return _array, (value.dtype.str, value.shape, value.tobytes(), is_scalar)
        raise ValueError("not plain")


def _array(dtype: str, shape: tuple[int, ...], data: bytes, is_scalar: bool) -> Any:
    array = np.ndarray(shape, dtype, data)
    return array[()] if is_scalar else array
