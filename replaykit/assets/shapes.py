"""The triangles of four plain shapes, round the z axis, with a texture laid on each as MuJoCo lays it."""

import math

import numpy as np

from replaykit.assets.geometry import face_normals
from replaykit.core.columns import Floats
from replaykit.scene.rotations import normalised

POSITION, NORMAL, UV, UNIT = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 11)
"""The columns of each of a triangle's corners. `UNIT` is its place on the unscaled shape, which a cube map follows."""

SHAPES = ("ellipsoid", "capsule", "cylinder", "box")

_SIDES, _QUARTER_RINGS = 32, 8


def shape_corners(shape: str, halves: Floats) -> Floats:
    """`halves` are its half sides. Those of a capsule leave out its round ends."""
    if shape == "ellipsoid":
        return _scaled(_dome(math.pi / 2, -math.pi / 2, 2 * _QUARTER_RINGS), halves)
    if shape == "capsule":
        return np.concatenate([_scaled(_tube(), halves), _cap(halves, 1), _cap(halves, -1)])
    return _scaled(np.concatenate([_tube(), _disc(1), _disc(-1)]) if shape == "cylinder" else _box(), halves)


def joined_corners(positions: Floats, normals: Floats, uvs: Floats) -> Floats:
    return np.concatenate([positions, np.broadcast_to(normals, positions.shape), uvs, positions], axis=-1)


def _scaled(corners: Floats, size: Floats) -> Floats:
    corners[..., POSITION] *= size
    corners[..., NORMAL] = normalised(corners[..., NORMAL] / np.maximum(size, 1e-12))
    return corners


def grid_triangles(grid: Floats) -> Floats:
    """Join a grid of corners. Seen from outside, its rows run downward and its columns to the right."""
    here, right, below, beyond = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    corners = np.stack([here, below, right, right, below, beyond], axis=2).reshape(-1, 3, grid.shape[-1])
    return np.asarray(corners[face_normals(corners[..., POSITION].round(9)).any(axis=1)])


def _turned(radii: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Return the points of a profile as it turns about z, and UVs that run round it and down it."""
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, _SIDES + 1), np.linspace(0, 1, len(radii))), axis=-1)
    angles, radii = math.tau * (uvs[..., 0] % 1), radii.round(12)[:, None]
    return np.stack([radii * np.cos(angles), radii * np.sin(angles), heights[:, None] + 0 * angles], axis=-1), uvs


def _dome(top: float, bottom: float, rings: int) -> Floats:
    angles = np.linspace(top, bottom, rings + 1)
    points, uvs = _turned(np.cos(angles), np.sin(angles))
    return grid_triangles(joined_corners(points, points, uvs))


def _cap(size: Floats, end: int) -> Floats:
    corners = _dome(max(end, 0) * math.pi / 2, min(end, 0) * math.pi / 2, _QUARTER_RINGS)
    corners[..., POSITION] = corners[..., POSITION] * size[0] + (0, 0, end * size[2])
    corners[..., UNIT] += (0, 0, end)
    return corners


def _tube() -> Floats:
    points, uvs = _turned(np.ones(3), np.array([1.0, 0.0, -1.0]))  # the middle ring keeps a cube map even
    return grid_triangles(joined_corners(points, points * (1, 1, 0), uvs))


def _disc(end: int) -> Floats:
    points, _ = _turned(np.array([0.0, 1.0])[::end], np.full(2, end))
    return grid_triangles(joined_corners(points, np.array([0, 0, end]), 0.5 + points[..., :2] / 2))


def _square(axis: int, end: int) -> Floats:
    """Return one face of a box."""
    across, up = (each for each in range(3) if each != axis)
    points = np.full((2, 2, 3), float(end))
    points[..., across], points[..., up] = [-1, 1], [[1], [-1]]
    uvs = 0.5 + points[..., [across, up]] * (0.5, -0.5)
    corners = grid_triangles(joined_corners(points, end * np.eye(3)[axis], uvs))
    return corners if face_normals(corners[..., POSITION])[0, axis] * end > 0 else corners[:, ::-1]


def _box() -> Floats:
    return np.concatenate([_square(axis, end) for axis in range(3) for end in (1, -1)])
