"""Readouts: the numbers and texts that a game shows, or that were logged."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import cast

import numpy as np

Readout = int | float | str
Readouts = Mapping[str, Readout]

_LARGEST = 1e300


def as_readout(value: object) -> Readout | None:
    """Return a plain number or text, or None for what is neither. An array of one number counts as that number."""
    if isinstance(value, np.generic | np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral) and abs(int(value)) < 2**63:
        return int(value)
    if isinstance(value, float | np.floating):
        return float(value)
    if not isinstance(value, Real):
        return None
    return float(value) if -_LARGEST < cast(float, value) < _LARGEST else -_LARGEST if value < 0 else _LARGEST


def numbers_among(readouts: Readouts) -> dict[str, float]:
    return {
        name: max(min(float(value), _LARGEST), -_LARGEST)
        for name, value in readouts.items()
        if not isinstance(value, str)
    }
