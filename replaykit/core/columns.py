"""Turn what a simulation hands over into arrays, or say what is wrong with it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.errors import ContractError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Vector = tuple[float, float, float]


def floats(name: str, values: ArrayLike, *shape: int | None) -> Floats:
    """Return finite float32s of the given shape, in which None stands for any length."""
    with np.errstate(over="ignore"):
        array = _shaped(name, values, shape, "biuf", "numbers").astype(np.float32, copy=False)
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
        raise ContractError(f"{name} has NaN or infinity in row {row}; give finite numbers")
    return array


def ints(name: str, values: ArrayLike, *shape: int | None) -> Ints:
    return _shaped(name, values, shape, "biu", "integers").astype(np.int64, copy=False)


def fractions(name: str, values: ArrayLike, *shape: int | None) -> Floats:
    """Return numbers from 0 to 1, such as colours."""
    array = floats(name, values, *shape)
    if array.size and not (array.min() >= 0 and array.max() <= 1):
        raise ContractError(f"{name} runs from {array.min():g} to {array.max():g}; give values from 0 to 1")
    return array


def _shaped(name: str, values: ArrayLike, shape: tuple[int | None, ...], kinds: str, noun: str) -> NDArray[Any]:
    """Check type and shape. Where the number of rows is known, one row may stand for all."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ContractError(f"{name} has rows of different lengths; give {_spell(shape)}") from None
    if array.size == 0 and shape and not shape[0]:
        return np.zeros([length or 0 for length in shape])
    if array.dtype.kind not in kinds:
        raise ContractError(f"{name} holds {array.dtype.name}; give {noun}")
    if shape and shape[0] is not None and array.shape == shape[1:]:
        return np.broadcast_to(array, (shape[0], *array.shape))
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ContractError(f"{name} has shape {array.shape}; give {_spell(shape)}")
    return array


def _spell(shape: tuple[int | None, ...]) -> str:
    return "shape " + str(tuple("n" if length is None else length for length in shape)).replace("'", "")
