"""Cuts a shape's triangles where a cube map passes from face to face, so that each face can be a plain texture."""

import math
from collections.abc import Iterator

import numpy as np

from replaykit.assets.geometry import face_normals
from replaykit.assets.shapes import POSITION, UNIT, UV
from replaykit.core.columns import Floats

_FACES = np.array(
    [
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(-1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, -1, 0), (1, 0, 0), (0, 0, -1)],
        [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
        [(0, 0, -1), (-1, 0, 0), (0, -1, 0)],
    ],
    float,
)
"""In OpenGL's order: the way that each face lies, and the ways in which its u and its v grow."""


_DEPTH_RATIOS, _FEW_TRIANGLES, _MOST_DEPTHS = (1.06, 2.0), 200, 30
"""The ratio is finer for a shape of few triangles, since each is wide."""


def by_cube_face(corners: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield the number of each face that shows, and the triangles that it covers, with its UVs."""
    for number, (outward, right, down) in enumerate(_FACES):
        covered = corners
        for edge in (right, -right, down, -down):
            covered = _clipped(covered, outward + edge)
        if len(covered := covered[face_normals(covered[..., POSITION]).any(axis=1)]):
            covered = _evened(covered, outward, _DEPTH_RATIOS[len(corners) > _FEW_TRIANGLES])
            ways = covered[..., UNIT]
            depths = np.maximum(ways @ outward, 1e-12)[..., None]
            covered[..., UV] = 0.5 + ways @ np.column_stack([right, down]) / depths / 2
            yield number, covered


def _evened(corners: Floats, outward: Floats, ratio: float) -> Floats:
    """Cut triangles at depths that rise by a fixed ratio. A cube map is not linear across one that spans many."""
    depths = corners[..., UNIT] @ outward
    if not (is_deep := depths.max(axis=1) > ratio * depths.min(axis=1)).any():
        return corners
    pieces, rest, farthest = [corners[~is_deep]], corners[is_deep], depths[is_deep].max()
    for level in farthest / ratio ** np.arange(1, math.log(_MOST_DEPTHS, ratio)):
        pieces.append(_clipped(rest, outward, level))
        rest = _clipped(rest, -outward, -level)
    return np.concatenate([*pieces, rest])


def _clipped(corners: Floats, way: Floats, level: float = 0.0) -> Floats:
    """Return what lies beyond a plane."""
    heights = (corners[..., UNIT] @ way - level).round(9)
    inside = heights > 0
    is_cut = inside.any(axis=1) & (heights < 0).any(axis=1)
    pieces = [corners[inside.any(axis=1) & ~is_cut]]
    for count in (1, 2):
        rows = np.flatnonzero(is_cut & (inside.sum(axis=1) == count))[:, None]
        # The corner that is alone on its side comes first.
        order = ((inside[rows[:, 0]] == (count == 1)).argmax(axis=1)[:, None] + np.arange(3)) % 3
        (alone, second, third), levels = corners[rows, order].swapaxes(0, 1), heights[rows, order].T[..., None]
        near, far = (
            alone + (other - alone) * levels[0] / (levels[0] - level)
            for other, level in ((second, levels[1]), (third, levels[2]))
        )
        kept = [(alone, near, far)] if count == 1 else [(near, second, third), (near, third, far)]
        pieces += [np.stack(each, axis=1) for each in kept]
    return np.concatenate(pieces)
