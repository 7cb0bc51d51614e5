"""Where two values differ, down to the row or the nested key."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.values import canonical

ABSENT = "(absent)"
_WIDEST_ROW = 8


class Difference(NamedTuple):
    """`place` is as Python would index it, such as `units[17]['hp']`."""

    place: str
    a: Any
    b: Any


def differences(a: Mapping[str, Any], b: Mapping[str, Any], most: int) -> tuple[list[Difference], dict[str, int]]:
    """Compare plain states. Return the first few differences of each field, and how many each has."""
    shown, counts = [], {}
    for field in sorted(a.keys() | b.keys()):
        for count, difference in enumerate(_walk(field, a.get(field, ABSENT), b.get(field, ABSENT)), 1):
            counts[field] = count
            if count <= most:
                shown.append(difference)
    return shown, counts


def _walk(place: str, a: Any, b: Any) -> Iterator[Difference]:
    if canonical(a) == canonical(b):
        return
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            yield from _walk(f"{place}[{key!r}]", a.get(key, ABSENT), b.get(key, ABSENT))
    elif isinstance(a, list) and isinstance(b, list):
        for row, pair in enumerate(zip_longest(a, b, fillvalue=ABSENT)):
            yield from _walk(f"{place}[{row}]", *pair)
    elif isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and a.ndim and b.ndim:
        yield from _rows(place, a, b)
    else:
        yield Difference(place, a, b)


def _rows(place: str, a: NDArray[Any], b: NDArray[Any]) -> Iterator[Difference]:
    if a.dtype != b.dtype:
        yield Difference(f"{place}.dtype", str(a.dtype), str(b.dtype))
    if a.shape != b.shape:
        yield Difference(f"{place}.shape", list(a.shape), list(b.shape))
    if a.dtype == b.dtype and a.shape[1:] == b.shape[1:] and (shared := min(len(a), len(b))) and a.size:
        # Bytes find the rows quickly, and tell -0.0 from 0.0; the checksum's own test then lets NaNs be equal.
        left, right = (np.ascontiguousarray(each[:shared]).view(np.uint8).reshape(shared, -1) for each in (a, b))
        for row in np.flatnonzero((left != right).any(axis=1)).tolist():
            if a[row].size > _WIDEST_ROW:
                yield from _walk(f"{place}[{row}]", a[row], b[row])
            elif canonical(a[row : row + 1]) != canonical(b[row : row + 1]):
                yield Difference(f"{place}[{row}]", a[row], b[row])
