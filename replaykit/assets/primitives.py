"""Meshes for actors: the built-in solids, and a game's own models."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replaykit.assets.looks import linear
from replaykit.core.columns import Floats, Ints
from replaykit.scene.stage import Model

VERTEX_LAYOUT = "position:3 normal:3 paint:3 tint:1 glow:1 gait:2"


class Mesh(NamedTuple):
    vertices: Floats
    triangles: Ints

    @property
    def positions(self) -> Floats:
        return self.vertices[:, :3]

    @property
    def glows(self) -> bool:
        return bool(self.vertices[:, 10].any())

    @property
    def mean_paint(self) -> tuple[float, ...]:
        """The colour that it has of its own, and the share that it takes from the actor."""
        tints = self.vertices[:, 9:10]
        return (*(self.vertices[:, 6:9] * (1 - tints)).mean(axis=0).tolist(), float(tints.mean()))


def mesh(
    corners: Floats,
    *,
    normals: Floats | None = None,
    paint: ArrayLike = (1, 1, 1),
    tint: ArrayLike = 1,
    glow: ArrayLike = 0,
    gait: ArrayLike = (0, 0),
) -> Mesh:
    """Build from triangles' corners. `paint`, `tint` and `glow` are by triangle, and the rest by corner."""
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(faces, axis=1)
    rows = np.zeros((len(corners), 3, 13), np.float32)
    rows[..., 0:3] = corners
    rows[..., 3:6] = (faces / np.maximum(areas, 1e-30)[:, None])[:, None].round(5) if normals is None else normals
    rows[..., 6:9] = np.broadcast_to(linear(paint), faces.shape)[:, None]
    rows[..., 9], rows[..., 10] = (np.broadcast_to(each, areas.shape)[:, None] for each in (tint, glow))
    rows[..., 11:] = gait
    keep = areas > 1e-12 * areas.max() if areas.any() else slice(1)
    vertices, corner = np.unique(rows[keep].reshape(-1, 13) + 0, axis=0, return_inverse=True)
    return Mesh(vertices, corner.reshape(-1, 3).astype(np.uint32))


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
    return mesh(corners, normals=normals)


def solid_meshes(name: str) -> dict[float, Mesh]:
    """Return meshes by the most pixels that each may span, past which it would be half a pixel out of round."""
    if name == "box":
        return {math.inf: mesh(prism(ring(4, math.sqrt(0.5), -0.5), ring(4, math.sqrt(0.5), 0.5)))}
    if name == "sphere":
        return {
            pixels: mesh(ball(splits) / 2, normals=ball(splits))
            for splits, pixels in ((2, 70), (3, 300), (4, math.inf))
        }
    top_radius = 0.5 if name == "cylinder" else 0
    return {pixels: _round(sides, top_radius) for sides, pixels in ((10, 22), (24, 120), (64, math.inf))}


def model_mesh(model: Model) -> Mesh:
    return mesh(
        model.vertices[model.triangles].astype(np.float64), paint=model.colors, tint=model.tints, glow=model.glows
    )
