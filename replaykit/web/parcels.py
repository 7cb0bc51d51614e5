"""Parcels: the pieces of a page's data, each unpacked only when it is needed. player/parcels.js reads them."""

import struct
import zlib
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from replaykit.core.digest import digest
from replaykit.core.packing import pack

_TABLE = 4
"""The msgpack extension type, after those of a replay."""
_DIGITS = np.array([code for code in range(ord("("), ord("~") + 1) if chr(code) not in "<\\"], np.uint8)
"""These 85 need no escape in a script, in a string or in an attribute."""


class Parcels:
    """A parcel is named by its content, so what several pages have in common is kept once.

    Args:
        keep: is given each new parcel's name and text.
    """

    def __init__(self, keep: Callable[[str, str], None]) -> None:
        self._keep, self._names = keep, set[str]()

    def add(self, value: object) -> str:
        """Return its name."""
        content = pack(value)
        name = digest(np.frombuffer(content, np.uint8))[:20]
        if name not in self._names:
            self._keep(name, _in_digits(_deflated(content)))
            self._names.add(name)
        return name


def _deflated(content: bytes) -> bytes:
    """Columns differ from each other and seldom repeat, so short blocks with few short matches pack them best."""
    packer = zlib.compressobj(7, memLevel=5, strategy=zlib.Z_FILTERED)
    return packer.compress(content) + packer.flush()


def _in_digits(data: bytes) -> str:
    """Return how many bytes are padding, and then five digits for every four bytes. Base64 would take 7% more."""
    padding = -len(data) % 4
    words = np.frombuffer(data + bytes(padding), "<u4")
    digits = np.stack([_DIGITS[words // 85**place % 85] for place in range(5)], axis=1)
    return f"{padding}{digits.tobytes().decode()}"


def table(rows: NDArray[Any] | list[Any]) -> msgpack.ExtType:
    """Return rows of floats, or of `uint32`, with like bytes laid together, which deflates far better."""
    rows = np.ascontiguousarray(rows)
    is_whole = rows.dtype == np.uint32
    rows = rows if rows.dtype.names else rows.astype("<u4" if is_whole else "<f4")
    width = rows.nbytes // max(len(rows), 1)
    planes = rows.view(np.uint8).reshape(len(rows), width).T
    return msgpack.ExtType(_TABLE, struct.pack("<?I", is_whole, width) + planes.tobytes())


def layout_of(dtype: np.dtype[np.void]) -> list[tuple[str, int]]:
    """Return the name and the count of floats of each field."""
    return [(name, dtype[name].itemsize // 4) for name in dtype.names or ()]


def floats(values: object) -> list[float]:
    return list(np.ravel(np.asarray(values, np.float64)).tolist())


def as_text(name: str) -> str:
    """A file's name may have bytes that are no text."""
    return name.encode(errors="replace").decode()
