"""Quaternions, as x, y, z, w, and the matrices that place things."""

import numpy as np

from replaykit.core.columns import Floats


def normalised(vectors: Floats) -> Floats:
    """Return rows of length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.maximum(lengths, 1e-30))


def placements(translations: Floats, rotations: Floats, scales: Floats) -> Floats:
    """Return 4 by 4 matrices that scale, then rotate, then move. The rotations may have any length."""
    x, y, z, w = np.moveaxis(normalised(rotations) * 2**0.5, -1, 0)
    matrices = np.zeros((*x.shape, 4, 4), x.dtype)
    for row, values in enumerate(
        (
            (1 - y * y - z * z, x * y - z * w, x * z + y * w),
            (x * y + z * w, 1 - x * x - z * z, y * z - x * w),
            (x * z - y * w, y * z + x * w, 1 - x * x - y * y),
        )
    ):
        for column, value in enumerate(values):
            matrices[..., row, column] = value * scales[..., column]
    matrices[..., :3, 3], matrices[..., 3, 3] = translations, 1
    return matrices


def transformed(matrices: Floats, points: Floats) -> Floats:
    """Return points moved by one matrix, or each by its own."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices[..., :3, :3], points) + matrices[..., :3, 3])


def rotated(rotations: Floats, vectors: Floats) -> Floats:
    """Return vectors turned by quaternions of any length."""
    axes, shares = rotations[:, :3], rotations[:, 3:]
    twists = cross(axes, vectors) * (2 / np.einsum("ij,ij->i", rotations, rotations))[:, None]
    return np.asarray(vectors + shares * twists + cross(axes, twists))


def cross(first: Floats, second: Floats) -> Floats:
    """As numpy's, which takes far longer for a few rows."""
    return np.asarray(first[..., [1, 2, 0]] * second[..., [2, 0, 1]] - first[..., [2, 0, 1]] * second[..., [1, 2, 0]])
