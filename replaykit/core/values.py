"""The values that a state, a command or an option may hold, and their canonical bytes.

Two values are the same exactly when their canonical bytes are. docs/format.md specifies those.
"""

import dataclasses
import math
import random
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from datetime import date, timedelta
from enum import Enum
from functools import lru_cache
from numbers import Number
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from replaykit.core.errors import ContractError

MAX_NESTING = 32
ARRAY_KINDS = "biufcSUMm"

_tagged_count = struct.Struct("<cQ").pack
_tagged_int = struct.Struct("<cq").pack
_tagged_double = struct.Struct("<cd").pack
_hash_bytes = struct.Struct("<Q").pack
# Arrays of these are hashed as they lie in memory.
_READY = frozenset(np.dtype(f"<{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)) | {np.dtype(bool)}
_PLAIN_FLOATS = frozenset({np.dtype("<f4"), np.dtype("<f8")})
_QUIET_NANS = {2: b"e\0\x7e", 4: b"f\0\0\xc0\x7f", 8: b"d\0\0\0\0\0\0\xf8\x7f"}
_TWISTER_WORDS = 625
_twister_words = struct.Struct("<" + "xq" * _TWISTER_WORDS).pack
_SCALARS = frozenset({type(None), bool, int, float, bytes, np.float32, np.float16})


class UnstorableError(ContractError):
    """A value that no replay can hold. It gathers its place on the way out of the recursion."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f"{place} {cause}")
        self.cause, self.place = cause, place

    def within(self, outer: str) -> "UnstorableError":
        return UnstorableError(self.cause, outer + self.place)


def plain(value: Any, name: str) -> Any:
    """Return a copy made of the types that come back from a file. `name` is for the error message."""
    try:
        return _plain(value, 0)
    except UnstorableError as error:
        raise ContractError(str(error.within(name))) from None


def plain_state(state: Mapping[str, object]) -> dict[str, Any]:
    """Copy a state field by field, so that each may nest as deep as any value."""
    return {name: plain(value, f"field {name!r}") for name, value in state.items()}


def canonical(value: Any, depth: int = 0) -> bytes:
    """Return bytes that do not depend on order, memory layout, byte order or a NaN's bits."""
    if encode := _ENCODERS.get(type(value)):
        return encode(value)
    if type(value) in (list, tuple):
        _check_depth(depth)
        return _tagged_count(b"l", len(value)) + b"".join([canonical(item, depth + 1) for item in value])
    if type(value) is dict:
        _check_depth(depth)
        pairs = [canonical(key) + canonical(item, depth + 1) for key, item in _keyed(value)]
        return _tagged_count(b"m", len(pairs)) + b"".join(sorted(pairs))
    return canonical(_simplify(value, depth), depth)


def generator_state(value: object) -> Any:
    """Return a random generator's state, in the form that its own library takes back. For anything else, None."""
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return value.getstate()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    return value.state if isinstance(value, np.random.BitGenerator) else None


def int_bytes(value: int) -> bytes:
    return value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True)


def little_endian(array: NDArray[Any]) -> NDArray[Any]:
    """Return the array in C order and little-endian, copying only if it is not."""
    return np.asarray(array, _storable(array.dtype), order="C")


def _plain(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is str:
        _text(value)
        return value
    if kind is np.ndarray:
        _columns(value)
        return np.array(value, _storable(value.dtype), order="C")
    if kind not in (list, tuple, dict):
        return _plain(_simplify(value, depth), depth)
    _check_depth(depth)
    items = {}
    for key, item in _keyed(value) if kind is dict else enumerate(value):
        try:
            items[_plain(key, 0)] = _plain(item, depth + 1)
        except UnstorableError as error:
            raise error.within(f"[{key!r}]") from None
    return items if kind is dict else list(items.values())


def _simplify(value: Any, depth: int) -> Any:
    """Return the outermost layer of an accepted type as a plain one."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.bool_ | np.integer | np.float64 | np.str_ | np.bytes_):
        return value.item()
    if isinstance(value, np.ndarray) and not isinstance(value, np.ma.MaskedArray):
        return np.asarray(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Set):
        in_natural_order = {type(item) for item in value} in ({int}, {str})
        return sorted(value) if in_natural_order else sorted(value, key=lambda item: canonical(item, depth + 1))
    for accepted, convert in _CONVERSIONS:
        if isinstance(value, accepted):
            return convert(value)
    if (state := generator_state(value)) is not None:
        return state
    raise UnstorableError(f"is a {type(value).__name__}, which cannot be stored; {_way_to_store(value)}")


def _way_to_store(value: Any) -> str:
    if isinstance(value, np.ma.MaskedArray):
        return "give its `data` and its `mask`"
    if hasattr(value, "__array__"):
        return "give np.asarray() of it, with a numeric dtype"
    if value is random or value is np.random:
        return "all games in a process share it, so use a generator such as random.Random(setup.seed)"
    if isinstance(value, random.SystemRandom):
        return "it cannot be seeded, so use random.Random(setup.seed)"
    if isinstance(value, Number | date | timedelta | PurePath | UUID):
        return "give str() of it"
    if callable(value):
        return "give a name that stands for it, or leave it out"
    if isinstance(value, Iterator):
        return "give how far it has come, as a number, or keep its items in a list"
    if isinstance(value, Iterable):
        return "give list() of it"
    return (
        "make its class a dataclass, or give a dict of its attributes; "
        "those may be numbers, str, bytes, None, numpy arrays, random generators, or lists and mappings of them"
    )


def _keyed(mapping: dict[Any, Any]) -> Iterable[tuple[str | int, Any]]:
    if all(type(key) in (str, int) for key in mapping):
        return mapping.items()
    keys = [_plain(key, 0) for key in mapping]
    for original, key in zip(mapping, keys, strict=True):
        if type(key) not in (str, int):
            raise UnstorableError(f"has the key {original!r}; give str or int keys, or a list of pairs")
    if len(set(keys)) < len(keys):
        raise UnstorableError("has two keys that would be stored as the same one")
    return zip(keys, mapping.values(), strict=True)


def _check_depth(depth: int) -> None:
    if depth >= MAX_NESTING:
        raise UnstorableError(f"nests more than {MAX_NESTING} deep, or contains itself")


@lru_cache(maxsize=256)
def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the little-endian, unpadded twin of a dtype."""
    if dtype.fields and dtype.names:
        columns = [(name, dtype[name]) for name in dtype.names]
        if not any(column.base.names for _, column in columns):
            return np.dtype([(name, _storable(column.base), column.shape) for name, column in columns])
    elif dtype.kind in ARRAY_KINDS and dtype.char not in "gG":
        return dtype.newbyteorder("<")
    raise UnstorableError(f"is an array of {dtype}, which cannot be stored; give it a numeric dtype")


def _array(array: Any) -> bytes:
    dtype = array.dtype
    if array.flags.c_contiguous and (not _has_nan(array) if dtype in _PLAIN_FLOATS else dtype in _READY):
        return _array_prefix(dtype, array.shape) + _hash_bytes(xxh3_64_intdigest(array))
    if array.dtype.names:
        _storable(array.dtype)
        return b"r" + canonical([array.shape, _columns(array)])
    array = little_endian(array)
    prefix = _array_prefix(array.dtype, array.shape)
    if array.dtype.kind in "fc":
        array = array.reshape(-1).view(array.real.dtype)
        if (nans := np.isnan(array)).any():
            array = array.copy()
            array[nans] = np.frombuffer(_QUIET_NANS[array.itemsize][1:], array.dtype)
    elif array.dtype.kind in "Mm":
        array = array.view("<i8")
    return prefix + _hash_bytes(xxh3_64_intdigest(array))


def _columns(array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Return a record array's columns. Each has the array's dimensions and its own, and numpy limits their sum."""
    try:
        return {name: array[name] for name in array.dtype.names or ()}
    except ValueError:
        raise UnstorableError("is a record array with more dimensions than numpy allows; give it fewer") from None


def _has_nan(array: NDArray[np.floating[Any]]) -> bool:
    """`argmax` stops at a NaN, and is several times as quick to call as `isnan` and `any`."""
    return array.size > 0 and math.isnan(array.item(array.argmax()))


@lru_cache(maxsize=1024)
def _array_prefix(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    return b"a" + canonical(dtype.str) + canonical(shape)


def _int(value: int) -> bytes:
    if -(2**63) <= value < 2**63:
        return _tagged_int(b"i", value)
    data = int_bytes(value)
    return _tagged_count(b"I", len(data)) + data


def _twister(generator: random.Random) -> bytes:
    """Return `canonical(generator.getstate())`, without a call for each word."""
    version, words, next_gauss = generator.getstate()
    packed = bytearray(_twister_words(*words))
    packed[::9] = b"i" * _TWISTER_WORDS
    items = (_int(version), _tagged_count(b"l", _TWISTER_WORDS), packed, canonical(next_gauss))
    return _tagged_count(b"l", 3) + b"".join(items)


def _narrow_float(value: np.floating[Any]) -> bytes:
    nan = _QUIET_NANS[value.itemsize]
    return nan if value != value else struct.pack("<c" + chr(nan[0]), nan[:1], value)


def _text(value: str) -> bytes:
    try:
        data = value.encode()
    except UnicodeEncodeError:
        raise UnstorableError(f"holds {value!r}, which is not valid Unicode; give bytes") from None
    return _tagged_count(b"s", len(data)) + data


_ENCODERS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"N",
    bool: lambda value: b"T" if value else b"F",
    int: _int,
    float: lambda value: _tagged_double(b"d", value) if value == value else _QUIET_NANS[8],
    np.float32: _narrow_float,
    np.float16: _narrow_float,
    str: _text,
    bytes: lambda value: _tagged_count(b"b", len(value)) + value,
    np.ndarray: _array,
    random.Random: _twister,
}
_CONVERSIONS: list[tuple[Any, Callable[[Any], Any]]] = [
    (Mapping, dict),
    (list | tuple | deque, list),
    (bytes | bytearray, bytes),
    (int, int),
    (float, float),
    (str, str.__str__),
]
