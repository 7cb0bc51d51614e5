"""Turn what a simulation hands over into arrays, or say what is wrong with it.

In a shape, None stands for any length. Where the number of rows is known, one row may stand for all.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.errors import ContractError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Raster = NDArray[Any]
"""A frame's `Pixels`, or what was measured at each."""
Vector = tuple[float, float, float]
Shape = tuple[int | None, ...]

_LARGEST = float(np.finfo(np.float32).max)


def floats(name: str, values: ArrayLike, *shape: int | None) -> Floats:
    """Return finite float32s."""
    array = _checked(name, values, shape, "biuf", "numbers")
    if array.size and not -_LARGEST <= float(array.min()) <= float(array.max()) <= _LARGEST:
        row = np.argwhere(~(np.abs(np.atleast_1d(array), dtype=np.float64) <= _LARGEST))[0, 0]
        raise ContractError(f"{name} has NaN or infinity in row {row}; give finite numbers")
    return _spread(array.astype(np.float32, copy=False), shape)


def ints(name: str, values: ArrayLike, *shape: int | None) -> Ints:
    return _spread(_checked(name, values, shape, "biu", "integers").astype(np.int64, copy=False), shape)


def octets(name: str, values: ArrayLike, *shape: int | None) -> Ints:
    array = _checked(name, values, shape, "biu", "integers")
    if array.size and not 0 <= array.min() <= array.max() <= 255:
        raise ContractError(f"{name} runs from {array.min()} to {array.max()}; give values from 0 to 255")
    return _spread(array.astype(np.uint8, copy=False), shape)


def fractions(name: str, values: ArrayLike, *shape: int | None) -> Floats:
    """Return numbers from 0 to 1, such as colours."""
    array = _checked(name, values, shape, "biuf", "numbers").astype(np.float32, copy=False)
    if array.size and not 0 <= array.min() <= array.max() <= 1:
        raise ContractError(f"{name} runs from {array.min():.8g} to {array.max():.8g}; give values from 0 to 1")
    return _spread(array, shape)


def texts(name: str, values: ArrayLike, count: int) -> NDArray[np.str_]:
    """None stands for an empty text."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "OT":
        values = values.tolist()
    if isinstance(values, list | tuple):
        values = ["" if each is None else each for each in values]
    return _spread(_checked(name, values, (count,), "U", "text").astype(str, copy=False), (count,))


def _checked(name: str, values: ArrayLike, shape: Shape, kinds: str, noun: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ContractError(f"{name} has rows of different lengths; give {_spell(shape)}") from None
    if array.size == 0 and shape and not shape[0]:
        return np.zeros([length or 0 for length in shape])
    if array.dtype.kind not in kinds:
        raise ContractError(f"{name} holds {array.dtype.name}; give {noun}")
    if array.shape == shape or (array.shape == shape[1:] and shape[0] is not None):
        return array
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ContractError(f"{name} has shape {array.shape}; give {_spell(shape)}")
    return array


def _spread(array: NDArray[Any], shape: Shape) -> NDArray[Any]:
    return array if array.ndim == len(shape) else array[None].repeat(shape[0] or 0, axis=0)


def _spell(shape: Shape) -> str:
    return "shape " + str(tuple("n" if length is None else length for length in shape)).replace("'", "")
