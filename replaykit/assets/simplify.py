"""Coarser copies of a mesh, for where it is small on screen.

Vertices are drawn together by the cells of a grid, each onto the one of them that keeps the surface best. A cell whose
surface would move by more than the tolerance is left to a finer grid. So the error has a bound, whatever the model.
Each vertex keeps its own colour, normal and UVs, and so nothing bleeds across a seam.
"""

from dataclasses import replace

import numpy as np

from replaykit.assets.geometry import compacted, distinct, face_normals, sums
from replaykit.core.columns import Floats, Ints
from replaykit.scene.mesh import SKIN_FIELDS, Mesh, MeshPart
from replaykit.scene.rotations import normalised

_CELLS = (8, 4, 2, 1)
"""The sides of the grids' cells, in tolerances."""


def simplified(mesh: Mesh, tolerance: float) -> Mesh:
    """Return a mesh whose surface at rest is within about `tolerance` metres of this one's."""
    rest = mesh.rest
    parts = [part if part.morphs is not None else _simplified(part, part.posed(rest), tolerance) for part in mesh.parts]
    return replace(mesh, parts=[part for part in parts if len(part.triangles)])


def _simplified(part: MeshPart, positions: Floats, tolerance: float) -> MeshPart:
    positions = (positions - positions.min(axis=0)).astype(float)
    # Vertices that follow different joints part in other poses, however near they lie at rest.
    joints = part.vertices["joints"][:, 0] if "joints" in part.fields else np.zeros(len(positions))
    firsts, places = distinct(np.column_stack([positions, joints]))
    points = np.column_stack([positions[firsts], np.ones(len(firsts))])
    owners, planes = _planes(positions, part.triangles, places)
    quadrics = np.stack([sums(owners, planes * column[:, None], len(points)) for column in planes.T], axis=1)

    targets, settled = np.arange(len(points)), np.zeros(len(points), np.bool_)
    for side in _CELLS:
        cells = distinct(np.column_stack([points[:, :3] // (side * tolerance), joints[firsts]]))[1]
        together = sums(cells, quadrics.reshape(-1, 16)).reshape(-1, 4, 4)
        order = np.lexsort((np.einsum("ni,nij,nj->n", points, together[cells], points), cells))
        best = order[np.unique(cells[order], return_index=True)[1]][cells]
        strays = np.abs(np.einsum("ij,ij->i", planes, points[best[owners]])) > tolerance
        fitting = ~settled & (np.bincount(cells[owners], strays, len(together)) == 0)[cells]
        targets[fitting] = best[fitting]
        settled |= fitting

    corners = targets[places][part.triangles]
    vertices = part.vertices.copy()
    for name in {"vertex", *(name for names in SKIN_FIELDS for name in names)} & set(part.fields):
        vertices[name] = part.vertices[name][firsts[targets[places]]]
    kept = replace(
        part, vertices=vertices, triangles=part.triangles[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    )
    return compacted(kept) if len(kept.triangles) else kept


def _planes(positions: Floats, triangles: Ints, places: Ints) -> tuple[Ints, Floats]:
    """Return the planes that each place must stay near: its triangles', and one upright on each of its borders."""
    corners = positions[triangles]
    normals = normalised(face_normals(corners)).repeat(3, axis=0)
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    low, high = np.sort([places[starts], places[ends]], axis=0).astype(np.int64)
    _, edges, uses = np.unique(low * len(places) + high, return_inverse=True, return_counts=True)
    border = uses[edges] == 1
    walls = normalised(np.cross(positions[ends[border]] - positions[starts[border]], normals[border]))
    vertices = np.concatenate([starts, starts[border], ends[border]])
    normals = np.concatenate([normals, walls, walls])
    return places[vertices], np.column_stack([normals, -np.einsum("ij,ij->i", normals, positions[vertices])])
