"""Triangles, as a renderer takes them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats, Ints
from replaykit.scene.color import linear

VERTEX = np.dtype(
    [
        ("vertex", "<f4", 3),
        ("normal", "<f4", 3),
        ("paint", "<f4", 3),
        ("tint", "<f4"),
        ("glow", "<f4"),
        ("gait", "<f4", 2),
    ]
)
"""`paint` is linear, and `gait` is how far a vertex swings in a walk. Shaders take each field by its name."""


class Mesh(NamedTuple):
    """Rows of `VERTEX`, and three row numbers for each triangle."""

    vertices: NDArray[np.void]
    triangles: Ints

    @property
    def positions(self) -> Floats:
        return self.vertices["vertex"]

    @property
    def glows(self) -> bool:
        return bool(self.vertices["glow"].any())

    @property
    def mean_paint(self) -> tuple[float, ...]:
        """The colour that it has of its own, and the share that it takes from the actor."""
        tints = self.vertices["tint"][:, None]
        return (*(self.vertices["paint"] * (1 - tints)).mean(axis=0).tolist(), float(tints.mean()))


def build_mesh(
    corners: Floats,
    *,
    normals: Floats | None = None,
    paint: ArrayLike = (1, 1, 1),
    tint: ArrayLike = 1,
    glow: ArrayLike = 0,
    gait: ArrayLike = (0, 0),
) -> Mesh:
    """Build from triangles' corners. `paint` (sRGB), `tint` and `glow` are by triangle, and the rest by corner."""
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(faces, axis=1)
    rows = np.zeros((len(corners), 3), VERTEX)
    rows["vertex"], rows["gait"] = corners, gait
    rows["normal"] = (faces / np.maximum(areas, 1e-30)[:, None])[:, None].round(5) if normals is None else normals
    rows["paint"] = np.broadcast_to(linear(paint), faces.shape)[:, None]
    rows["tint"], rows["glow"] = (np.broadcast_to(each, areas.shape)[:, None] for each in (tint, glow))
    keep = areas > 1e-12 * areas.max() if areas.any() else slice(1)
    values = rows[keep].view(np.float32).reshape(-1, VERTEX.itemsize // 4) + 0  # adding 0 makes -0 the same as 0
    vertices, numbers = np.unique(values, axis=0, return_inverse=True)
    return Mesh(vertices.reshape(-1).view(VERTEX), numbers.reshape(-1, 3).astype(np.uint32))
