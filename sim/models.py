"""The game's own models: a spawn point's tower and the crown that turns above it, and an aircraft."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import replaykit as rk

Triangles = NDArray[np.float64]  # [triangle, corner, axis]
Sheet = list[Sequence[Sequence[float]]]  # the same, written out


class Finish(NamedTuple):
    color: tuple[float, float, float]
    tint: float
    glow: float


DARK = Finish((0.10, 0.11, 0.15), tint=0.06, glow=0.0)
METAL = Finish((0.24, 0.26, 0.32), tint=0.15, glow=0.0)
PAINT = Finish((0.5, 0.5, 0.5), tint=0.9, glow=0.15)
LIGHT = Finish((1.0, 1.0, 1.0), tint=1.0, glow=1.0)
FLAME = Finish((1.0, 1.0, 1.0), tint=0.35, glow=1.0)


@cache
def build_models() -> dict[str, rk.Model]:
    return {"tower": _tower(), "crown": _crown(), "aircraft": _aircraft()}


def _tower() -> rk.Model:
    """A stepped plinth, and three fins that lean in round a shaft of light."""
    fin = np.array([(1.5, 1.0), (3.5, 1.0), (2.0, 5.2), (2.5, 10.4), (1.2, 6.0)])
    edge = np.array([(3.5, 1.0), (3.72, 1.0), (2.22, 5.2), (2.0, 5.2)])
    tip = np.array([(2.0, 5.2), (2.22, 5.2), (2.72, 10.4), (2.5, 10.4)])
    parts = [
        (_lathe([(4.6, -0.5), (4.4, 0.35)]), DARK),
        (_lathe([(4.4, 0.35), (4.0, 0.45)]), LIGHT),
        (_lathe([(4.0, 0.45), (3.7, 1.0), (1.5, 1.0)]), DARK),
        (_lathe([(1.5, 1.0), (1.1, 2.6), (0.4, 2.8)]), METAL),
        (_lathe([(0.4, 2.8), (0.25, 8.0), (0.0, 8.6)]), LIGHT),
    ]
    for third in range(3):
        angle = third * 2 * np.pi / 3
        parts.append((_spun(_slab(fin[[2, 3, 4, 0, 1]], 0.9), angle), DARK))
        parts += [(_spun(_slab(strip, 0.45), angle), LIGHT) for strip in (edge, tip)]
    return _assemble(parts)


def _crown() -> rk.Model:
    """A crystal within a broken halo, about its own centre."""
    halo = _lathe([(3.3, -0.16), (3.75, 0.0), (3.3, 0.16), (3.3, -0.16)], sides=12)
    arcs = halo.reshape(-1, 12, 3, 3)[:, np.arange(12) % 4 > 0].reshape(-1, 3, 3)
    return _assemble([(_lathe([(0.0, -1.9), (1.25, 0.0), (0.0, 2.3)], sides=4), LIGHT), (arcs, LIGHT)])


def _aircraft() -> rk.Model:
    """A dart with swept wings, lit along their leading edges."""
    nose, spine, keel, tail = (0, 0, 5.0), (0, 0.9, -1.2), (0, -0.6, -1.2), (0, 0.1, -2.8)
    root, heel, tip = (0.9, 0, 1.2), (1.1, 0, -2.4), (4.2, -0.3, -3.4)
    hull: Sheet = [(nose, root, spine), (root, heel, spine), (heel, tail, spine)]
    hull += [(nose, keel, root), (root, keel, heel), (heel, keel, tail)]
    sheets: list[tuple[Sheet, Finish]] = [
        ([(root, tip, heel)], PAINT),
        ([(nose, (1.25, 0, 1.3), root), (root, (1.25, 0, 1.3), (4.6, -0.3, -3.3))], LIGHT),
        ([(root, (4.6, -0.3, -3.3), tip)], LIGHT),
        ([((0.9, 0.1, -0.8), (1.7, 1.6, -3.3), heel)], METAL),
        ([((0.2, 0.1, -2.6), (0.9, 0.1, -2.4), (0.55, 0.1, -7.5))], FLAME),
    ]
    half = [(np.array(hull, float), METAL)] + [(_two_sided(sheet), finish) for sheet, finish in sheets]
    return _assemble(half + [(part[:, ::-1] * (-1, 1, 1), finish) for part, finish in half])


def _lathe(profile: Sequence[tuple[float, float]], sides: int = 6) -> Triangles:
    """Sweep a line of (radius, height), drawn from the bottom up, round the y axis."""
    angles = np.linspace(0, 2 * np.pi, sides + 1) + np.pi / 2
    rings = [np.column_stack([r * np.sin(angles), np.full(sides + 1, y), r * np.cos(angles)]) for r, y in profile]
    bands = []
    for low, high in pairwise(rings):
        bands += [np.stack([low[:-1], low[1:], high[1:]], 1), np.stack([low[:-1], high[1:], high[:-1]], 1)]
    return np.concatenate(bands)


def _slab(outline: NDArray[np.float64], thickness: float) -> Triangles:
    """Thicken an anticlockwise outline in the xy plane, all of which can be seen from its first corner."""
    front, back = (np.column_stack([outline, np.full(len(outline), z)]) for z in (thickness / 2, -thickness / 2))
    faces = []
    for n in range(len(outline)):
        faces += [(front[n - 1], back[n - 1], back[n]), (front[n - 1], back[n], front[n])]
        if n >= 2:
            faces += [(front[0], front[n - 1], front[n]), (back[0], back[n], back[n - 1])]
    return np.array(faces)


def _spun(triangles: Triangles, angle: float) -> Triangles:
    sin, cos = np.sin(angle), np.cos(angle)
    return triangles @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]], np.float64)


def _two_sided(sheet: Sheet) -> Triangles:
    triangles = np.array(sheet, np.float64)
    return np.concatenate([triangles, triangles[:, ::-1]])


def _assemble(parts: Sequence[tuple[Triangles, Finish]]) -> rk.Model:
    corners = np.concatenate([triangles for triangles, _ in parts])
    finishes = [finish for triangles, finish in parts for _ in triangles]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    solid = areas > 1e-6  # a lathe leaves slivers where its profile meets the axis
    colors, tints, glows = (np.array(column)[solid] for column in zip(*finishes, strict=True))
    vertices = corners[solid].reshape(-1, 3)
    return rk.Model(vertices, np.arange(len(vertices)).reshape(-1, 3), colors=colors, tints=tints, glows=glows)
