"""Moves a texture that is only a palette into the vertices, which saves a look-up at every pixel.

Low-poly art commonly lays each triangle on a plain or an evenly shaded swatch.
"""

from dataclasses import replace

import numpy as np

from replaykit.assets.geometry import compacted, pack_vertices
from replaykit.assets.textures import decoded, texels_at
from replaykit.scene.color import linear
from replaykit.scene.mesh import MeshPart

_MOST_PIXELS, _MOST_TRIANGLES = 1024**2, 200_000
_STEP_LEVELS = 3
"""Neighbouring texels that differ by more have an edge between them."""
_ERROR = 0.03
"""In the root of linear light. It allows for a swatch that is shaded evenly in sRGB."""
_INNER_POINTS = np.array([(a, b, 4 - a - b) for a in range(4) for b in range(4) if 0 < a + b <= 4]) / 4


def without_palette(part: MeshPart) -> MeshPart:
    """Return the part itself, unless its corners' colours can stand for its one texture on every triangle."""
    material = part.material
    painted = material.map("color")
    if painted is None or len(material.maps) > 1 or material.alpha != "OPAQUE" or len(part.triangles) > _MOST_TRIANGLES:
        return part
    image, uvs = decoded(painted.texture), part.vertices[painted.uvs]
    if image.width * image.height > _MOST_PIXELS or not 0 <= uvs.min() <= uvs.max() <= 1 or part.vertices["tint"].any():
        return part
    # Count the edges in the rectangle round each triangle, from running totals.
    pixels, texels = np.asarray(image, np.int16)[..., :3], np.minimum(uvs * image.size, np.subtract(image.size, 1))
    low, high = (bound(texels.astype(int)[part.triangles], axis=1).T[::-1] for bound in (np.min, np.max))
    for axis in (0, 1):
        edges = np.abs(np.diff(pixels, axis=axis)).max(axis=2) > _STEP_LEVELS
        totals = np.pad(edges.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
        (top, left), (bottom, right) = low, high + np.array([[axis], [1 - axis]])
        if (totals[bottom, right] - totals[top, right] - totals[bottom, left] + totals[top, left]).any():
            return part
    colors = linear(texels_at(painted.texture, uvs)[:, :3])
    inner = texels_at(painted.texture, (_INNER_POINTS @ uvs[part.triangles]).reshape(-1, 2))[:, :3]
    if np.abs(np.sqrt(linear(inner)) - np.sqrt(_INNER_POINTS @ colors[part.triangles]).reshape(-1, 3)).max() > _ERROR:
        return part
    columns = {name: part.vertices[name] for name in part.fields if name not in ("vertex", painted.uvs)}
    columns["paint"] = columns["paint"] * np.column_stack([colors, np.ones(len(colors))])
    return compacted(
        replace(part, vertices=pack_vertices(part.vertices["vertex"], columns), material=replace(material, maps=()))
    )
