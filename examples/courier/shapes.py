"""Simple shapes with normals and UVs, which the art is put together from."""

from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    positions: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray
    triangles: np.ndarray

    def at(self, x, y, z):
        return self._replace(positions=self.positions + np.array([x, y, z]))

    def turned(self, axis, angle):
        first, second = (("xyz".index(axis) + step) % 3 for step in (1, 2))
        matrix = np.eye(3)
        matrix[np.ix_([first, second], [first, second])] = [
            [np.cos(angle), np.sin(angle)],
            [-np.sin(angle), np.cos(angle)],
        ]
        return self._replace(positions=self.positions @ matrix, normals=self.normals @ matrix)

    def stretched(self, x, y, z):
        return self._replace(positions=self.positions * (x, y, z), normals=_unit(self.normals / (x, y, z)))


def sheet(points, normals, repeats=(1, 1)):
    """Join a grid of points. Seen from the front, its rows run down and its columns to the right."""
    rows, columns, _ = points.shape
    numbers = np.arange(rows * columns).reshape(rows, columns)
    here, below, right, beyond = numbers[:-1, :-1], numbers[1:, :-1], numbers[:-1, 1:], numbers[1:, 1:]
    uvs = np.dstack(np.meshgrid(np.linspace(0, repeats[0], columns), np.linspace(0, repeats[1], rows)))
    normals = _unit(np.broadcast_to(normals, points.shape))
    triangles = np.dstack([here, below, right, right, below, beyond]).reshape(-1, 3)
    return Shape(points.reshape(-1, 3), normals.reshape(-1, 3), uvs.reshape(-1, 2), triangles)


def joined(shapes):
    shapes = list(shapes)
    starts = np.cumsum([0, *(len(each.positions) for each in shapes[:-1])])
    shifted = [each._replace(triangles=each.triangles + start) for each, start in zip(shapes, starts, strict=True)]
    return Shape(*map(np.concatenate, zip(*shifted, strict=True)))


def lathe(profile, sides=16, repeats=(1, 1)):
    """Sweep rows of radius and height, from the top down, round the y axis."""
    (radii, heights), angles = np.transpose(profile)[..., None], np.linspace(0, 2 * np.pi, sides + 1)
    widening, rising = np.gradient(radii, axis=0), np.gradient(heights, axis=0)

    def swept(out, up):
        return np.dstack([out * np.sin(angles), up + 0 * angles, out * np.cos(angles)])

    return sheet(swept(radii, heights), swept(-rising, widening), repeats)


def ball(radius, sides=16):
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    return lathe(radius * np.column_stack([np.sin(angles), np.cos(angles)]), sides)


def block(width, height, depth, rounding=0.0):
    """Return a box about its middle, with the whole of a texture on each side."""
    half = np.array([width, height, depth]) / 2
    marks = np.array([(-1, -1), (-1, -0.4), (-1, 0), (1, 0), (1, 0.4), (1, 1)] if rounding else [(-1, 0), (1, 0)])
    (right, bulge_right), (up, bulge_up) = marks.T[:, None, :, None], -marks.T[:, :, None, None]
    faces = []
    for out, along in ((0, (0, 0, -1)), (1, (1, 0, 0)), (2, (1, 0, 0))):
        for way in (1, -1):
            normal, across = way * np.eye(3)[out], way * np.array(along)
            above = np.cross(normal, across)
            normals = _unit(normal + bulge_right * across + bulge_up * above)
            faces.append(
                sheet((normal + right * across + up * above) * (half - rounding) + rounding * normals, normals)
            )
    return joined(faces)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
