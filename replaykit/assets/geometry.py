"""Makes the parts of a mesh from columns of numbers, and works out the normals and tangents that a file lacks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import ContractError
from replaykit.scene.color import linear
from replaykit.scene.material import MATTE, Material
from replaykit.scene.mesh import Mesh, MeshPart, Vertices
from replaykit.scene.rotations import normalised

MAX_TRIANGLES = 5_000_000

_CREASE = math.cos(math.radians(35))
_MOST_NEIGHBOURS = 24
_MOST_SORTED_PARTS = 32
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise ContractError(f"it has {count:,} triangles, and a model may have at most {MAX_TRIANGLES:,}; simplify it")


def pack_vertices(positions: Floats, columns: Mapping[str, ArrayLike | None]) -> Vertices:
    """Join columns, in which one row may stand for all. Those that are None are left out."""
    given: dict[str, ArrayLike] = {"vertex": positions, "paint": (1, 1, 1, 1), "tint": 0, "glow": 0}
    given |= {name: each for name, each in columns.items() if each is not None}
    layout = [(name, "<f4", _row_shape(name, each)) for name, each in given.items()]
    vertices = np.zeros(len(positions), sorted(layout))
    for name, each in given.items():
        vertices[name] = each
    return vertices


def _row_shape(name: str, column: ArrayLike) -> tuple[int, ...]:
    return () if name in ("tint", "glow") else np.shape(column)[-1:]


def distinct(rows: NDArray[Any]) -> tuple[Ints, Ints]:
    """Return the first of each set of equal rows, and the number of each row's set."""
    if rows.dtype.names:
        rows = rows.view(np.float32).reshape(len(rows), -1)
    # Sorting whole rows takes several times as long as sorting a hash of each, and 64 bits do not collide.
    hashes = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        hashes = (hashes ^ (column + np.float64(0)).astype(np.float64).view(np.uint64)) * _MIXER  # -0 becomes 0
        hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    _, firsts, numbers = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts, numbers


def compacted(part: MeshPart) -> MeshPart:
    """Return a part with no vertex twice and none unused. They stand in order of use, which suits a vertex cache."""
    corners = part.triangles.ravel()
    if part.morphs is None:
        present = np.flatnonzero(np.bincount(corners, minlength=len(part.vertices)))
        firsts, numbers = distinct(part.vertices[present])
        stand_ins = np.zeros(len(part.vertices), np.intp)
        stand_ins[present] = present[firsts[numbers]]
        corners = stand_ins[corners]
    used = corners[np.sort(np.unique(corners, return_index=True)[1])]
    places = np.zeros(len(part.vertices), np.uint32)
    places[used] = np.arange(len(used))
    morphs = None if part.morphs is None else part.morphs[:, used]
    return replace(part, vertices=part.vertices[used], triangles=places[corners].reshape(-1, 3), morphs=morphs)


def merged(parts: Sequence[MeshPart]) -> list[MeshPart]:
    """Join the parts that one draw call can serve. A few translucent ones stay apart, to be drawn from far to near."""
    groups: dict[object, list[MeshPart]] = {}
    sorts = sum(part.material.alpha == "BLEND" for part in parts) <= _MOST_SORTED_PARTS
    for number, part in enumerate(parts):
        alone = part.morphs is not None or (sorts and part.material.alpha == "BLEND")
        groups.setdefault(number if alone else (part.material, part.vertices.dtype), []).append(part)
    joined = []
    for group in groups.values():
        starts = np.cumsum([0, *(len(part.vertices) for part in group[:-1])])
        triangles = np.concatenate([part.triangles + start for part, start in zip(group, starts, strict=True)])
        vertices = np.concatenate([part.vertices for part in group])
        joined.append(compacted(replace(group[0], vertices=vertices, triangles=triangles)))
    return joined


def part_of_corners(corners: Floats, material: Material = MATTE, **columns: ArrayLike | None) -> MeshPart:
    """Build from triangles' corners. A column has a value for all, for each triangle as [n, 1], or for each corner."""
    rows = {}
    for name, each in columns.items():
        if each is not None:
            tail = _row_shape(name, each)
            rows[name] = np.broadcast_to(each, (len(corners), 3, *tail)).reshape(-1, *tail)
    vertices = pack_vertices(corners.reshape(-1, 3), rows)
    return compacted(MeshPart(vertices, np.arange(len(vertices)).reshape(-1, 3), material))


def build_mesh(
    corners: Floats,
    material: Material = MATTE,
    *,
    normals: Floats | None = None,
    paint: ArrayLike = (1, 1, 1),
    tint: ArrayLike = 1,
    glow: ArrayLike = 0,
    **columns: ArrayLike | None,
) -> Mesh:
    """Build a mesh of one part. `paint` (sRGB), `tint` and `glow` are by triangle, and the rest by corner."""
    paints = np.ones((len(corners), 1, 4))
    paints[:, 0, :3] = linear(paint)
    if normals is None:
        normals = normalised(face_normals(corners))[:, None].round(5)
    tints, glows = (np.reshape(each, (-1, 1)) for each in (tint, glow))
    return Mesh([part_of_corners(corners, material, normal=normals, paint=paints, tint=tints, glow=glows, **columns)])


def face_normals(corners: Floats) -> Floats:
    """Each is twice as long as its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def is_closed(part: MeshPart) -> bool:
    """Whether every edge is run both ways, so that behind each face there is one that faces the other way."""
    places = distinct(part.vertices["vertex"])[1][part.triangles].astype(np.int64)
    starts, ends = places.ravel(), np.roll(places, 1, axis=1).ravel()
    return np.array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


def smooth_normals(corners: Floats, *, creased: bool = False) -> Floats:
    """Return a normal for each corner, from the triangles that meet at its place. If `creased`, sharp edges stay so."""
    faces = normalised(face_normals(corners)).repeat(3, axis=0)
    sides = normalised(np.roll(corners, -1, axis=1) - corners)
    angles = np.arccos(np.clip(-(sides * np.roll(sides, 1, axis=1)).sum(axis=-1), -1, 1))
    weighted, places = faces * angles.reshape(-1, 1), distinct(corners.reshape(-1, 3))[1]
    if not creased:
        return normalised(sums(places, weighted)[places]).reshape(corners.shape)
    order, totals = np.argsort(places, kind="stable"), weighted.copy()
    ordered = places[order]
    for apart in range(1, _MOST_NEIGHBOURS):
        meeting = np.flatnonzero(ordered[:-apart] == ordered[apart:])
        first, second = order[meeting], order[meeting + apart]
        gentle = np.einsum("ij,ij->i", faces[first], faces[second]) > _CREASE
        totals[first[gentle]] += weighted[second[gentle]]
        totals[second[gentle]] += weighted[first[gentle]]
    return normalised(totals).round(4).reshape(corners.shape)


def tangents(positions: Floats, uvs: Floats, triangles: Ints) -> Floats:
    """Return for each vertex the way in which u grows, and glTF's sign for the way in which v falls."""
    (first, second), (along, across) = (
        np.moveaxis(rows[triangles[:, 1:]] - rows[triangles[:, :1]], 1, 0) for rows in (positions, uvs)
    )
    turning = np.sign(along[:, :1] * across[:, 1:] - along[:, 1:] * across[:, :1])
    ways = np.hstack([normalised(first * across[:, 1:] - second * along[:, 1:]) * turning, -turning])
    totals = sums(triangles.ravel(), ways.repeat(3, axis=0), len(positions))
    return np.column_stack([normalised(totals[:, :3]), np.where(totals[:, 3] < 0, -1, 1)])


def sums(groups: Ints, rows: Floats, count: int = 0) -> Floats:
    """Add up the rows of each numbered group."""
    return np.stack([np.bincount(groups, column, count) for column in rows.T], axis=1)
