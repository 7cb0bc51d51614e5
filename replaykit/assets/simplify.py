"""Coarser copies of a mesh, for where it is small on screen.

Edges collapse onto one of their ends, by Garland and Heckbert's measure of error, in rounds of many at once. Vertices
on the two sides of a seam keep their own colours, normals and UVs, and the seam keeps its course.
"""

from dataclasses import replace

import numpy as np

from replaykit.assets.geometry import compacted, distinct, face_normals, pack_vertices, smooth_normals, sums
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.scene.mesh import SKIN_FIELDS, Mesh, MeshPart
from replaykit.scene.rotations import normalised

_LONGEST_EDGE = 24
"""In tolerances. Without a limit, a straight limb would lose the vertices that it bends at."""
_STIFF_WEIGHT = 100
"""Among larger triangles than this weight stands for, less error is allowed, so that thin layers do not cross."""
_DENSE_VERTICES = (10_000, 100_000)
"""Between these counts, the grid's cells grow from nothing to three tolerances."""
_MOST_COLLAPSED_TRIANGLES = 120_000
_SEAM_WEIGHT = 3
_SEAM_STEPS = {"uv0": 16, "paint": 16, "tint": 4, "glow": 4}
"""Two vertices at one place are on a seam if they differ in one of these by more than a step."""
_MOST_ROUNDS, _JOINING_ROUNDS = 32, 6


def simplified(mesh: Mesh, tolerance: float) -> Mesh:
    """Return a mesh whose surface at rest is within about `tolerance` metres of this one's."""
    rest = mesh.rest
    parts = [
        part if part.morphs is not None else _simplified(part, part.posed(rest) / tolerance) for part in mesh.parts
    ]
    return replace(mesh, parts=[part for part in parts if len(part.triangles)])


def lit_by_corner(part: MeshPart, *, two_joints: bool) -> MeshPart:
    """Return a part that has a normal at each vertex, and if asked, follows only its two strongest joints there."""
    dropped = SKIN_FIELDS[1] if two_joints else ()
    columns = {name: part.vertices[name].copy() for name in part.fields if name not in dropped}
    positions = columns.pop("vertex")
    if "normal" not in columns:
        columns["normal"] = np.zeros_like(positions)
        columns["normal"][part.triangles] = smooth_normals(positions[part.triangles])
    if two_joints and "weights" in columns:
        columns["weights"][:, 2:] = 0
        columns["weights"] /= columns["weights"].sum(axis=1, keepdims=True)
    return replace(part, vertices=pack_vertices(positions, columns))


def _simplified(part: MeshPart, positions: Floats) -> MeshPart:
    """`positions` are in tolerances."""
    positions = (positions - positions.min(axis=0)).astype(float)
    # A dense mesh is first thinned by a grid, which is quick. Vertices that follow different joints stay apart.
    joints = part.vertices["joints"][:, 0] if "joints" in part.fields else np.zeros(len(positions))
    cells = np.round(positions / np.interp(len(positions), _DENSE_VERTICES, (0.001, 3)))
    firsts, places = distinct(np.column_stack([cells, joints]))
    points, whole = positions[firsts], _has_three(places[part.triangles])
    if not whole.any():
        return replace(part, triangles=part.triangles[whole])
    targets, kept = places, part.triangles[whole]
    if len(kept) <= _MOST_COLLAPSED_TRIANGLES:
        steps = [np.round(part.vertices[name] * count) for name, count in _SEAM_STEPS.items() if name in part.fields]
        sides = distinct(np.column_stack([places, *steps]))[1]
        targets = _collapse(points, places[kept], _quadrics(points, places[kept], sides[kept]))[places]

    corners, vertices = targets[part.triangles], part.vertices.copy()
    for name in {"vertex", *(name for names in SKIN_FIELDS for name in names)} & set(part.fields):
        vertices[name] = part.vertices[name][firsts[targets]]
    stand_ins = _joined(part.triangles, corners, np.linalg.norm(positions - points[targets], axis=1))
    coarse = replace(part, vertices=vertices, triangles=stand_ins[part.triangles[_has_three(corners)]])
    return compacted(coarse) if len(coarse.triangles) else coarse


def _quadrics(points: Floats, triangles: Ints, sides: Ints) -> Floats:
    """Return for each point the matrix that sums the squared distances to its planes, and the sum of their weights.

    The planes are those of its triangles, and one upright on each border or seam. Equal `sides` have none between them.
    """
    faces = face_normals(points[triangles]).repeat(3, axis=0)
    starts, ends, normals = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel(), normalised(faces)
    low, high = np.sort([sides.ravel(), np.roll(sides, -1, axis=1).ravel()], axis=0).astype(np.int64)
    _, edges, uses = np.unique(low * (high.max() + 1) + high, return_inverse=True, return_counts=True)
    seam = uses[edges] == 1
    along = points[ends[seam]] - points[starts[seam]]
    walls, lengths = normalised(np.cross(along, normals[seam])), _SEAM_WEIGHT * np.linalg.norm(along, axis=1)
    owners, normals = np.concatenate([starts, starts[seam], ends[seam]]), np.concatenate([normals, walls, walls])
    weights = np.concatenate([np.sqrt(np.linalg.norm(faces, axis=1)), lengths, lengths])
    planes = np.column_stack([normals, -np.einsum("ij,ij->i", normals, points[owners])])
    rows = [sums(owners, planes * (weights * each)[:, None], len(points)) for each in planes.T]
    return np.column_stack([*rows, np.bincount(owners, weights, len(points))])


def _collapse(points: Floats, triangles: Ints, quadrics: Floats) -> Ints:
    """Return the point that each one ends up at."""
    count = len(points)
    targets, resting = np.arange(count), np.zeros(count, np.intp)
    homogeneous = np.column_stack([points, np.ones(count)])
    for number in range(_MOST_ROUNDS):
        first, second = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
        edges = np.sort(np.concatenate([first * count + second, second * count + first]))
        starts, ends = np.divmod(edges[np.diff(edges, prepend=-1) > 0], count)
        at = homogeneous[ends]
        errors = np.einsum("ni,nij,nj->n", at, quadrics[starts, :16].reshape(-1, 4, 4), at)
        errors /= quadrics[starts, 16].clip(1e-30, _STIFF_WEIGHT)
        lengths = np.linalg.norm(points[starts] - points[ends], axis=1)
        allowed = np.flatnonzero((errors <= 1) & (lengths <= _LONGEST_EDGE) & (resting[starts] <= number))
        if not len(allowed):
            break
        # Each point takes its cheapest edge, and moves only if no neighbour has a cheaper one. The scatter breaks ties.
        costs = errors[allowed] + 0.002 * lengths[allowed] + 0.05 * (allowed * 0.7548776662 % 1)
        order = allowed[costs.argsort()]
        movers, ranks = np.unique(starts[order], return_index=True)
        rank_of, rivals = np.full(count, len(order)), np.full(count, len(order))
        rank_of[movers] = ranks
        np.minimum.at(rivals, starts, rank_of[ends])
        moves, free = np.arange(count), ranks < rivals[movers]
        moves[movers[free]] = ends[order[ranks[free]]]
        folding = triangles[_folded(points, triangles, moves[triangles])].ravel()
        folding = folding[moves[folding] != folding]
        moves[folding], resting[folding] = folding, number + 4
        moved = np.flatnonzero(moves != np.arange(count))
        np.add.at(quadrics, moves[moved], quadrics[moved])
        targets, triangles = moves[targets], moves[triangles][_has_three(moves[triangles])]
    return targets


def _folded(points: Floats, before: Ints, after: Ints) -> Bools:
    """Return which triangles a move would turn over."""
    changed = _has_three(after) & (before != after).any(axis=1)
    first, second = (normalised(face_normals(points[each[changed]])) for each in (before, after))
    changed[changed] = (np.einsum("ij,ij->i", first, second) < 0.2) & first.any(axis=1)
    return np.asarray(changed)


def _has_three(triangles: Ints) -> Bools:
    return np.asarray((triangles != np.roll(triangles, 1, axis=1)).all(axis=1))


def _joined(triangles: Ints, corners: Ints, moved: Floats) -> Ints:
    """Return what stands in for each vertex: of those that collapsed edges join it to, the one that has moved least."""
    collapsed = corners == np.roll(corners, 1, axis=1)
    starts, ends, order = triangles[collapsed], np.roll(triangles, 1, axis=1)[collapsed], moved.argsort(kind="stable")
    ranks = order.argsort()
    for _ in range(_JOINING_ROUNDS):
        np.minimum.at(ranks, starts, ranks[ends])
        np.minimum.at(ranks, ends, ranks[starts])
        ranks = ranks[order[ranks]]
    return order[ranks]
