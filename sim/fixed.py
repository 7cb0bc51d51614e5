"""Whole-number arithmetic: lengths, angles and random numbers that are the same on every machine."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .jit import rule

Ints = NDArray[np.signedinteger[Any]]
Whole = TypeVar("Whole", int, Ints)

METRE = 256  # lengths count 256ths of a metre, and speeds count those a tick
SECOND = 10  # times count ticks
TURN = 256  # angles count 256ths of a turn; 0 faces +z, and a quarter turn faces +x
ONE_BITS = 8  # hot code shifts, since a division that rounds down takes several steps
ONE = 1 << ONE_BITS  # fractions, and the length of a direction


def _sine(angle: int) -> int:
    """Bhaskara's approximation, which is good to a part in 600 and needs no floats."""
    half = TURN // 2
    arch = angle % half * (half - angle % half)
    size = (32 * ONE * arch // (5 * half * half - 4 * arch) + 1) // 2
    return size if angle < half else -size


_SINES = np.array([_sine(angle) for angle in range(TURN)], np.int64)


@rule
def direction(angle: int) -> tuple[int, int]:
    """Return the x and z of a vector of length ONE."""
    return int(_SINES[angle & (TURN - 1)]), int(_SINES[(angle + TURN // 4) & (TURN - 1)])


@rule
def wrap(angle: int) -> int:
    """Return the same angle within half a turn of zero."""
    return ((angle + TURN // 2) & (TURN - 1)) - TURN // 2


@rule
def bearing(x: int, z: int) -> int:
    """Return the angle of a vector."""
    slope = min(abs(x), abs(z)) * ONE // max(abs(x), abs(z), 1)
    angle = (slope * (TURN // 8 * ONE + 11 * (ONE - slope)) + ONE * ONE // 2) >> 2 * ONE_BITS
    if abs(x) > abs(z):
        angle = TURN // 4 - angle
    if z < 0:
        angle = TURN // 2 - angle
    return wrap(-angle if x < 0 else angle)


@rule
def length(x: int, z: int) -> int:
    """Return the length of a vector to within one percent, as its longest shadow on three axes."""
    long, short = max(abs(x), abs(z)), min(abs(x), abs(z))
    return (max(127 * long + 17 * short, 118 * long + 49 * short, 102 * long + 78 * short) + 64) >> 7


@rule
def split(x: int, z: int) -> tuple[int, int, int]:
    """Return a vector's direction and its length."""
    size = length(x, z)
    scale = (ONE << 20) // max(size, 1)
    return (x * scale + (1 << 19)) >> 20, (z * scale + (1 << 19)) >> 20, size


@rule
def clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


@rule
def share(value: int, fraction: int) -> int:
    """Return `fraction` / ONE of a value, rounded to the nearest so that nothing drifts one way."""
    return (value * fraction + ONE // 2) >> ONE_BITS


@rule
def turned(right: Whole, ahead: Whole, angle: int) -> tuple[Whole, Whole]:
    """Return the x and z of an offset that is given as seen by someone who faces `angle`."""
    x, z = direction(angle)
    return (ahead * x - right * z) >> ONE_BITS, (ahead * z + right * x) >> ONE_BITS


@rule
def roll(seed: int, what: Whole) -> Whole:
    """Return 31 random bits that depend on the arguments alone, so there is no generator to save.

    The multipliers are under 2**31, so no product overflows.
    """
    bits: Whole = ((what & 0xFFFFFFFF) * 0x3779B1A7 + seed) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    bits ^= bits >> 15
    return bits & 0x7FFFFFFF


def lengths(x: Ints, z: Ints) -> Ints:
    """Return the lengths of vectors: an octagon's estimate, then one step of Newton's method."""
    guess = np.maximum(abs(x), abs(z)) + np.minimum(abs(x), abs(z)) * 3 // 8
    result: Ints = (guess + (x * x + z * z) // np.maximum(guess, 1)) // 2
    return result
