"""Plain values to msgpack and back, with extension types for what msgpack lacks."""

import math
import re
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from replaykit.core.values import ARRAY_KINDS, MAX_NESTING, int_bytes, little_endian

ARRAY, BIG_INT, NARROW_FLOAT = 1, 2, 3
# A value's own nesting, and the few levels of the record round it.
_MAX_DEPTH = MAX_NESTING + 5
_DTYPE = re.compile(rf"[<|][{ARRAY_KINDS}][1-9]\d{{0,8}}(\[\w{{1,8}}\])?", re.ASCII)


def pack(value: Any) -> bytes:
    """Encode a value that `plain` has returned, or lists and mappings of such."""
    return bytes(msgpack.packb(value, default=_to_extension))


def unpack(data: bytes) -> Any:
    """Decode untrusted bytes, in memory proportional to their length. Raises ValueError."""
    try:
        if len(data) <= _MAX_DEPTH:
            return msgpack.unpackb(data, ext_hook=_from_extension, strict_map_key=False, object_pairs_hook=_mapping)
        # msgpack sizes a list by its header alone, so first see that every item is really there.
        checker = msgpack.Unpacker(max_buffer_size=len(data))
        checker.feed(data)
        checker.skip()
        del checker
        value = msgpack.unpackb(data, ext_hook=_from_extension, strict_map_key=False, object_pairs_hook=_mapping)
    except (msgpack.UnpackException, TypeError, OverflowError) as error:
        raise ValueError(f"it is not valid msgpack ({type(error).__name__})") from None
    _check_depth(value)
    return value


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[str | int, Any]:
    pairs = list(pairs)
    mapping = {key: item for key, item in pairs if type(key) in (str, int)}
    if len(mapping) != len(pairs):
        raise ValueError("a mapping has a repeated key, or one that is neither text nor an integer")
    return mapping


def _check_depth(value: Any) -> None:
    level = [value] if type(value) in (list, dict) else []
    for _ in range(_MAX_DEPTH):
        level = [
            item
            for container in level
            for item in (container.values() if type(container) is dict else container)
            if type(item) in (list, dict)
        ]
        if not level:
            return
    raise ValueError(f"it nests more than {MAX_NESTING} deep")


def _to_extension(value: Any) -> Any:
    if isinstance(value, int):
        return msgpack.ExtType(BIG_INT, int_bytes(value))
    if isinstance(value, np.floating):
        return msgpack.ExtType(NARROW_FLOAT, little_endian(np.asarray(value)).tobytes())
    array = little_endian(value)
    dtype = array.dtype
    layout = [[name, dtype[name].base.str, dtype[name].shape] for name in dtype.names] if dtype.names else dtype.str
    head = msgpack.packb([layout, array.shape])
    return msgpack.ExtType(ARRAY, len(head).to_bytes(4, "little") + head + array.tobytes())


def _from_extension(code: int, data: bytes) -> Any:
    if code == BIG_INT:
        return int.from_bytes(data, "little", signed=True)
    if code == NARROW_FLOAT and len(data) in (2, 4):
        return np.frombuffer(data, f"<f{len(data)}")[0]
    if code == ARRAY:
        return _array(data)
    raise ValueError(f"it holds a value of unknown type {code}")


def _array(data: bytes) -> NDArray[Any]:
    start = 4 + int.from_bytes(data[:4], "little")
    if start > 2**16:
        raise ValueError("an array's description is too long")
    layout, shape = msgpack.unpackb(data[4:start], max_array_len=1024, max_map_len=0, max_ext_len=0)
    if isinstance(layout, str):
        dtype = _dtype(layout)
    else:
        dtype = np.dtype([(str(name), _dtype(column), _shape(inner)) for name, column, inner in layout])
    if not dtype.itemsize or math.prod(_shape(shape)) * dtype.itemsize != len(data) - start:
        raise ValueError("an array's shape does not fit its bytes")
    return little_endian(np.frombuffer(data, dtype, offset=start).reshape(shape)).copy()


def _dtype(text: str) -> np.dtype[Any]:
    if not _DTYPE.fullmatch(text):
        raise ValueError(f"an array has the unknown type {text[:20]!r}")
    return np.dtype(text)


def _shape(lengths: list[int]) -> tuple[int, ...]:
    if not all(type(length) is int and length >= 0 for length in lengths):
        raise ValueError("an array has an impossible shape")
    return tuple(lengths)
