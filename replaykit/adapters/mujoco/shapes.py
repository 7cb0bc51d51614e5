"""The triangles of MuJoCo's shapes, each in its own frame, with textures laid on as MuJoCo's renderer lays them."""

import math

import numpy as np
from mujoco import MjModel, mjtGeom

from replaykit.assets.geometry import face_normals, smooth_normals
from replaykit.core.columns import Floats, Ints
from replaykit.scene.rotations import normalised

POSITION, NORMAL, UV, UNIT = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 11)
"""The columns of each of a triangle's corners. `UNIT` is its place on the unscaled shape, which a cube map follows."""

_SIDES, _QUARTER_RINGS = 32, 8
_SHARP_COSINE = 0.8
_ENDLESS_EXTENTS = 30


def shape_corners(model: MjModel, kind: int, size: Floats, data_id: int) -> tuple[Floats, bool] | None:
    """Return the corners, and whether they have UVs of their own; or None for a kind that has no triangles."""
    match kind:
        case mjtGeom.mjGEOM_SPHERE | mjtGeom.mjGEOM_ELLIPSOID:
            return _scaled(_dome(math.pi / 2, -math.pi / 2, 2 * _QUARTER_RINGS), size), True
        case mjtGeom.mjGEOM_CAPSULE:
            return np.concatenate([_scaled(_tube(), size), _cap(size, 1), _cap(size, -1)]), True
        case mjtGeom.mjGEOM_CYLINDER:
            return _scaled(np.concatenate([_tube(), _disc(1), _disc(-1)]), size), True
        case mjtGeom.mjGEOM_BOX:
            return _scaled(_box(), size), True
        case mjtGeom.mjGEOM_PLANE:
            halves = np.where(size[:2] > 0, size[:2], _ENDLESS_EXTENTS * model.stat.extent)
            return _scaled(_square(2, 1) * (1, 1, 0, *[1] * 7, 0), np.append(halves, 1)), bool(size[:2].all())
        case mjtGeom.mjGEOM_HFIELD:
            return _height_field(model, data_id), False
        case mjtGeom.mjGEOM_MESH | mjtGeom.mjGEOM_SDF if data_id >= 0:
            return _mesh(model, data_id), bool(model.mesh_texcoordadr[data_id] >= 0)
    return None


def three_sides(kind: int, size: Floats) -> Floats:
    """Return a shape's half sides along x, y and z, of which MuJoCo keeps only those that may differ."""
    if kind == mjtGeom.mjGEOM_SPHERE:
        return size[[0, 0, 0]]
    return size[[0, 0, 1]] if kind in (mjtGeom.mjGEOM_CAPSULE, mjtGeom.mjGEOM_CYLINDER) else size


def _corners(positions: Floats, normals: Floats, uvs: Floats) -> Floats:
    return np.concatenate([positions, np.broadcast_to(normals, positions.shape), uvs, positions], axis=-1)


def _scaled(corners: Floats, size: Floats) -> Floats:
    corners[..., POSITION] *= size
    corners[..., NORMAL] = normalised(corners[..., NORMAL] / np.maximum(size, 1e-12))
    return corners


def _triangles(grid: Floats) -> Floats:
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
    return _triangles(_corners(points, points, uvs))


def _cap(size: Floats, end: int) -> Floats:
    corners = _dome(max(end, 0) * math.pi / 2, min(end, 0) * math.pi / 2, _QUARTER_RINGS)
    corners[..., POSITION] = corners[..., POSITION] * size[0] + (0, 0, end * size[2])
    corners[..., UNIT] += (0, 0, end)
    return corners


def _tube() -> Floats:
    points, uvs = _turned(np.ones(2), np.array([1.0, -1.0]))
    return _triangles(_corners(points, points * (1, 1, 0), uvs))


def _disc(end: int) -> Floats:
    points, _ = _turned(np.array([0.0, 1.0])[::end], np.full(2, end))
    return _triangles(_corners(points, np.array([0, 0, end]), 0.5 + points[..., :2] / 2))


def _square(axis: int, end: int) -> Floats:
    """Return one face of a box."""
    across, up = (each for each in range(3) if each != axis)
    points = np.full((2, 2, 3), float(end))
    points[..., across], points[..., up] = [-1, 1], [[1], [-1]]
    uvs = 0.5 + points[..., [across, up]] * (0.5, -0.5)
    corners = _triangles(_corners(points, end * np.eye(3)[axis], uvs))
    return corners if face_normals(corners[..., POSITION])[0, axis] * end > 0 else corners[:, ::-1]


def _box() -> Floats:
    return np.concatenate([_square(axis, end) for axis in range(3) for end in (1, -1)])


def _height_field(model: MjModel, field: int) -> Floats:
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    half_x, half_y, top, depth = model.hfield_size[field]
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].reshape(rows, columns)[::-1]
    xs, ys = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(half_y, -half_y, rows))
    # MuJoCo splits each cell from its (-x, -y) corner, as `_triangles` does.
    points = np.stack([xs, ys, heights * top], axis=-1)
    rim = np.concatenate([points[-1, :-1], points[:0:-1, -1], points[0, :0:-1], points[:, 0]])
    base = rim * (1, 1, 0) - (0, 0, depth)
    bottom = points[:: rows - 1, :: columns - 1][::-1] * (1, 1, 0) - (0, 0, depth)
    places = np.concatenate([_triangles(grid) for grid in (points, np.stack([rim, base]), bottom)])
    return _corners(places, smooth_normals(places, creased=True), 0 * places[..., :2])


def _mesh(model: MjModel, mesh: int) -> Floats:
    faces = slice(model.mesh_faceadr[mesh], model.mesh_faceadr[mesh] + model.mesh_facenum[mesh])

    def gathered(values: Floats, starts: Ints, numbers: Ints) -> Floats:
        return np.asarray(values[starts[mesh] + numbers[faces]], np.float64)

    places = gathered(model.mesh_vert, model.mesh_vertadr, model.mesh_face)
    normals = gathered(model.mesh_normal, model.mesh_normaladr, model.mesh_facenormal)
    if model.mesh_texcoordadr[mesh] >= 0:
        return _corners(places, normals, gathered(model.mesh_texcoord, model.mesh_texcoordadr, model.mesh_facetexcoord))
    flat = normalised(face_normals(places))[:, None]
    is_sharp = (normals * flat).sum(axis=-1, keepdims=True) < _SHARP_COSINE
    return _corners(places, np.where(is_sharp, flat, normals), 0 * places[..., :2])
