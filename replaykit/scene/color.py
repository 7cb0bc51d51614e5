"""Colour spaces."""

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats


def linear(srgb: ArrayLike) -> Floats:
    """Decode sRGB to linear light."""
    value = np.asarray(srgb, np.float64)
    return np.asarray(np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4))


def srgb(light: ArrayLike) -> Floats:
    """Encode linear light."""
    value = np.maximum(light, 0.0)
    return np.asarray(np.where(value <= 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055))
