"""The built-in solids."""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from replaykit.assets.geometry import build_mesh
from replaykit.core.columns import Floats
from replaykit.scene.material import SATIN
from replaykit.scene.mesh import Mesh


def prism(bottom: Floats, top: Floats) -> Floats:
    """Return the triangles between two rings that run anticlockwise seen from the top: sides, top, then bottom."""
    count = len(bottom)
    here, after, fan = np.arange(count), (np.arange(count) + 1) % count, np.arange(1, count - 1)
    triangles = [
        np.column_stack([here, after, after + count]),
        np.column_stack([here, after + count, here + count]),
        np.column_stack([0 * fan, fan, fan + 1]) + count,
        np.column_stack([0 * fan, fan + 1, fan]),
    ]
    return np.vstack([bottom, top])[np.vstack(triangles)]


def ring(sides: int, radius: float, y: float) -> Floats:
    angles = (np.arange(sides) + 0.5) * math.tau / sides
    return np.column_stack([radius * np.sin(angles), np.full(sides, y), radius * np.cos(angles)])


def ball(splits: int) -> Floats:
    """Return the triangles of an icosahedron of radius 1, each split in four so many times."""
    upper, lower = ring(5, 2, 1), -ring(5, 2, 1)[[3, 4, 0, 1, 2]]
    after = [1, 2, 3, 4, 0]
    pole = np.tile([0.0, 1.0, 0.0], (5, 1))
    faces = [
        (pole, upper, upper[after]),
        (upper, lower, upper[after]),
        (lower, lower[after], upper[after]),
        (-pole, lower[after], lower),
    ]
    corners = np.concatenate([np.stack(each, axis=1) for each in faces])
    for split in range(splits + 1):
        if split:
            points = np.concatenate([corners, corners + np.roll(corners, -1, axis=1)], axis=1)
            corners = points[:, [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]]].reshape(-1, 3, 3)
        corners /= np.linalg.norm(corners, axis=2, keepdims=True)
    return corners


def _round(sides: int, top_radius: float) -> Mesh:
    corners = prism(ring(sides, 0.5, -0.5), ring(sides, top_radius, 0.5))
    around = prism(ring(sides, 1, 0.5 - top_radius), ring(sides, 1, 0.5 - top_radius))
    normals = around / np.linalg.norm(around, axis=2, keepdims=True)
    normals[2 * sides :] = np.repeat([(0, 1, 0), (0, -1, 0)], sides - 2, axis=0)[:, None]
    return build_mesh(corners, SATIN, normals=normals)


def _capsule(sides: int) -> Mesh:
    """Return a ball with a seam round its middle. Its `gait` tells the two ends, which a shader draws apart."""
    angles = np.linspace(-math.pi / 2, 0, sides // 4 + 1)
    rings = [ring(sides, math.cos(angle), math.sin(angle)) for angle in (*angles, *-angles[::-1])]
    ends = [np.full((sides, 2), end) for end in np.repeat((-1, 1), len(angles))]
    corners, gait = (np.concatenate([prism(*two)[: 2 * sides] for two in pairwise(each)]) for each in (rings, ends))
    return build_mesh(corners / 2, SATIN, normals=corners, gait=gait)


@cache
def solid_meshes(name: str) -> dict[float, Mesh]:
    """Return meshes by the most pixels that each may span, past which it would be half a pixel out of round."""
    if name == "box":
        return {math.inf: build_mesh(prism(ring(4, math.sqrt(0.5), -0.5), ring(4, math.sqrt(0.5), 0.5)))}
    if name == "sphere":
        return {
            pixels: build_mesh(ball(splits) / 2, SATIN, normals=ball(splits))
            for splits, pixels in ((1, 8), (2, 70), (3, 300), (4, math.inf))
        }
    if name == "capsule":
        return {pixels: _capsule(sides) for sides, pixels in ((8, 22), (16, 70), (32, 300), (64, math.inf))}
    top_radius = 0.5 if name == "cylinder" else 0
    return {pixels: _round(sides, top_radius) for sides, pixels in ((10, 22), (24, 120), (64, math.inf))}
