"""Colour spaces."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats

Color = tuple[int, int, int]
"""sRGB from 0 to 255."""

TRANSPARENT = (0, 0, 0, 0)
Background = Color | tuple[int, int, int, int]
"""A colour, or `TRANSPARENT`."""


def linear(srgb: ArrayLike) -> Floats:
    """Decode sRGB to linear light."""
    value = np.asarray(srgb, np.float64)
    return np.asarray(np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4))


def srgb(light: ArrayLike) -> Floats:
    """Encode linear light."""
    value = np.maximum(light, 0.0)
    return np.asarray(np.where(value <= 0.0031308, 12.92 * value, 1.055 * value ** (1 / 2.4) - 0.055))


def luminance(colors: ArrayLike) -> Floats:
    """Return about how light some sRGB colours look, on their own scale."""
    return np.asarray(np.asarray(colors) @ np.array([0.3, 0.59, 0.11], np.float32))


SERIES_COLORS: Sequence[Color] = (
    *((64, 150, 255), (255, 146, 48), (52, 196, 132), (238, 82, 104), (168, 124, 255), (232, 196, 40), (40, 200, 216)),
    *((240, 120, 200), (150, 190, 60), (176, 124, 84), (132, 146, 170), (90, 96, 230), (200, 70, 30), (20, 140, 120)),
    *((170, 60, 170), (250, 176, 160)),
)
"""For the curves of a plot and for ghosts. Each reads on a dark and on a light background."""


def series_color(number: int) -> Color:
    return SERIES_COLORS[number % len(SERIES_COLORS)]
