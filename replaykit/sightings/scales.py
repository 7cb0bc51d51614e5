"""Turns sizes and colours into the whole numbers that a stream carries, and back."""

import numpy as np

from replaykit.core.columns import Floats, Ints


def code_size(sizes: Floats, steps: int = 32, bits: int = 10) -> Ints:
    """`steps` of the code double a size."""
    return code(steps * np.log2(np.maximum(np.abs(sizes), np.float32(1e-9))), bits)


def size(codes: Ints, steps: int = 32, bits: int = 10) -> Floats:
    return np.asarray(np.exp2((codes - 2 ** (bits - 1)) / steps))


def code_color(colors: Floats) -> Ints:
    return np.asarray(np.round(colors * 255).astype(np.int32) @ np.array([2**16, 2**8, 1], np.int32))


def color(codes: Ints) -> Floats:
    return np.asarray((codes[..., None] >> np.array([16, 8, 0]) & 255) / 255)


def code(values: Floats, bits: int) -> Ints:
    """Round numbers, and shift them so that 0 is the middle of what `bits` can hold."""
    return np.asarray(np.clip(np.rint(values) + 2 ** (bits - 1), 0, 2**bits - 1).astype(np.int32))
