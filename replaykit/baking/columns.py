"""Columns of integers in few bytes. Decoding raises ValueError for what is no such column."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats, Ints

MAX_ROWS = 2**23

_FLOAT_BITS = 26
"""A step is never so fine that a value needs more bits than this, which is more than a 32-bit float has."""
_LEAST_EXPONENT, _MOST_EXPONENT = -60, 127


def pack_column(values: ArrayLike) -> NDArray[np.uint8]:
    """Return the low bytes of all the zigzagged values, then their second bytes, and so on while any is not 0."""
    signed = np.ravel(values).astype("<i8")
    zigzag = ((signed << 1) ^ (signed >> 63)).view("<u8")
    width = max((int(zigzag.max(initial=0)).bit_length() + 7) // 8, 1)
    return np.ascontiguousarray(zigzag.view(np.uint8).reshape(-1, 8)[:, :width].T)


def unpack_column(planes: Any, rows: int | None = None) -> Ints:
    is_bytes = isinstance(planes, np.ndarray) and planes.dtype == np.uint8 and planes.ndim == 2
    if not is_bytes or not 1 <= len(planes) <= 8 or planes.shape[1] > MAX_ROWS or rows not in (None, planes.shape[1]):
        raise ValueError("a column has the wrong type or length")
    wide = np.zeros((planes.shape[1], 8), np.uint8)
    wide[:, : len(planes)] = planes.T
    zigzag = wide.view("<u8")[:, 0]
    return np.asarray((zigzag >> 1).view(np.int64) ^ -(zigzag & 1).view(np.int64))


def unpack_bounded(planes: Any, rows: int | None, low: int, high: int) -> Ints:
    values = unpack_column(planes, rows)
    if len(values) and not low <= values.min() <= values.max() <= high:
        raise ValueError(f"a column has a value that is not from {low} to {high}")
    return values


def differences(values: Ints) -> Ints:
    """Return each value less the one before it, along the last axis. The first stays as it is."""
    changes = values.copy()
    changes[..., 1:] -= values[..., :-1]
    return changes


def step_exponents(steps: ArrayLike, largest: ArrayLike) -> Ints:
    """Return the powers of two that are at most some steps, for values up to `largest`.

    On such a grid whole numbers, halves and so on come back exactly.
    """
    usable = np.maximum(np.maximum(steps, np.ldexp(largest, -_FLOAT_BITS)), 2.0**_LEAST_EXPONENT)
    return np.asarray(np.minimum(np.frexp(usable)[1] - 1, _MOST_EXPONENT))


def unpack_steps(exponents: Any, rows: int) -> Floats:
    return np.ldexp(1.0, unpack_bounded(exponents, rows, _LEAST_EXPONENT, _MOST_EXPONENT))
