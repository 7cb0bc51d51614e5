"""Filters over columns of samples. Each looks equally far both ways, so none lags. A reach counts samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replaykit.core.columns import Floats


def smooth(values: Floats, reach: float, *, keep_moving: bool = False) -> Floats:
    """Past their ends the values rest, or with `keep_moving` go on as they were going."""
    half = int(reach)
    kernel = np.hanning(2 * half + 3)[1:-1]
    widths = ((half, half), (0, 0))
    padded = np.pad(values, widths, "reflect", reflect_type="odd") if keep_moving else np.pad(values, widths, "edge")
    return np.stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T], axis=1)


def greatest(values: Floats, reach: float) -> Floats:
    """Return the greatest value within reach of each."""
    half = int(reach)
    padded = np.pad(values, ((half, half), (0, 0)), "edge")
    return np.asarray(sliding_window_view(padded, 2 * half + 1, axis=0).max(axis=-1))


def envelope(values: Floats, reach: float) -> Floats:
    """Return a smooth curve that is never under the values."""
    return smooth(greatest(values, reach / 2), reach / 2)


def spline_weights(offset: float) -> Floats:
    """Return the quadratic B-spline's weights for a sample and its two neighbours, from -0.5 to 0.5 off it."""
    return np.array([(0.5 - offset) ** 2 / 2, 0.75 - offset * offset, (0.5 + offset) ** 2 / 2])
