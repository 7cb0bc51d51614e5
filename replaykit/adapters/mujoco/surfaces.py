"""The triangles of MuJoCo's planes, height fields and meshes, each in its own frame."""

import numpy as np
from mujoco import MjModel

from replaykit.assets.geometry import face_normals, smooth_normals
from replaykit.assets.shapes import grid_triangles, joined_corners
from replaykit.core.columns import Floats, Ints
from replaykit.scene.rotations import normalised

_SHARP_COSINE = 0.8


def plane_corners(halves: Floats) -> Floats:
    uvs = np.stack(np.meshgrid([0.0, 1.0], [0.0, 1.0]), axis=-1)
    points = np.append((2 * uvs - 1) * halves * (1, -1), np.zeros((2, 2, 1)), axis=-1)
    return grid_triangles(joined_corners(points, np.array([0, 0, 1]), uvs))


def height_field_corners(model: MjModel, field: int) -> Floats:
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    half_x, half_y, top, depth = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)[::-1]
    xs, ys = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(half_y, -half_y, rows))
    # MuJoCo splits each cell from its (-x, -y) corner, as `grid_triangles` does.
    points = np.stack([xs, ys, heights * top], axis=-1)
    rim = np.concatenate([points[-1, :-1], points[:0:-1, -1], points[0, :0:-1], points[:, 0]])
    base = rim * (1, 1, 0) - (0, 0, depth)
    bottom = points[:: rows - 1, :: columns - 1][::-1] * (1, 1, 0) - (0, 0, depth)
    places = np.concatenate([grid_triangles(grid) for grid in (points, np.stack([rim, base]), bottom)])
    return joined_corners(places, smooth_normals(places, creased=True), 0 * places[..., :2])


def mesh_corners(model: MjModel, mesh: int) -> Floats:
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])

    def gathered(values: Floats, starts: Ints, numbers: Ints) -> Floats:
        return np.asarray(values[starts[mesh] + numbers[faces]], np.float64)

    places = gathered(model.mesh_vert, model.mesh_vertadr, model.mesh_face)
    normals = gathered(model.mesh_normal, model.mesh_normaladr, model.mesh_facenormal)
    if model.mesh_texcoordadr[mesh] >= 0:
        uvs = gathered(model.mesh_texcoord, model.mesh_texcoordadr, model.mesh_facetexcoord)
        return joined_corners(places, normals, uvs)
    flat = normalised(face_normals(places))[:, None]
    is_sharp = (normals * flat).sum(axis=-1, keepdims=True) < _SHARP_COSINE
    return joined_corners(places, np.where(is_sharp, flat, normals), 0 * places[..., :2])
