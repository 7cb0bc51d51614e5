"""The built-in soldier, one metre tall.

Each part has a fine shape and a coarse one that it morphs into with distance. Small parts shrink to a point,
and limbs to spikes, so the coarse mesh is the same table with its empty triangles left out.
"""

from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Vector
from replaykit.gl.meshes import Level, Mesh, mesh, prism

End = tuple[float, float, float, float, float]
"""One end of a part: x, y and z of its centre, then its width and depth."""

_HIP, _KNEE = 0.5, 0.27


class Finish(NamedTuple):
    paint: Vector
    tint: float
    glow: float = 0.0


ARMOUR = Finish((1, 1, 1), 1.0)
TRIM = Finish((1, 1, 1), 0.72)
SUIT = Finish((0.10, 0.11, 0.14), 0.42)
STEEL = Finish((0.16, 0.17, 0.21), 0.03)
VISOR = Finish((1, 1, 1), 0.35, 0.8)


class Part(NamedTuple):
    finish: Finish
    fine: tuple[End, End]
    coarse: tuple[End, End] | None = None
    leg: bool = False


_PAIRED = [
    Part(
        ARMOUR,
        ((0.075, 0.26, 0.015, 0.085, 0.095), (0.066, 0.52, 0, 0.115, 0.13)),
        ((0.085, -0.06, 0, 0, 0), (0.066, 0.54, 0, 0.15, 0.16)),
        leg=True,
    ),
    Part(SUIT, ((0.08, 0.05, -0.005, 0.062, 0.07), (0.075, 0.27, 0.012, 0.082, 0.095)), leg=True),
    Part(ARMOUR, ((0.08, 0, 0.022, 0.085, 0.16), (0.08, 0.075, 0, 0.072, 0.09)), leg=True),
    Part(TRIM, ((0.185, 0.715, 0, 0.11, 0.14), (0.165, 0.815, 0, 0.085, 0.1))),
    Part(SUIT, ((0.175, 0.585, 0.035, 0.06, 0.065), (0.185, 0.73, 0, 0.07, 0.08))),
]
_SINGLE = [
    Part(
        ARMOUR,
        ((0, 0.575, 0, 0.2, 0.135), (0, 0.8, 0.005, 0.3, 0.185)),
        ((0, 0.48, 0, 0.22, 0.14), (0, 0.8, 0.005, 0.4, 0.2)),
    ),
    Part(SUIT, ((0, 0.47, 0, 0.225, 0.14), (0, 0.58, 0, 0.18, 0.12))),
    Part(
        ARMOUR,
        ((0, 0.825, 0.01, 0.155, 0.17), (0, 0.945, 0.005, 0.165, 0.18)),
        ((0, 0.8, 0.01, 0.15, 0.16), (0, 0.99, 0.005, 0.16, 0.17)),
    ),
    Part(TRIM, ((0, 0.945, 0.005, 0.165, 0.18), (0, 1.0, 0, 0.1, 0.115))),
    Part(VISOR, ((0, 0.875, 0.085, 0.12, 0.04), (0, 0.92, 0.085, 0.145, 0.04))),
    Part(SUIT, ((0, 0.6, -0.115, 0.15, 0.07), (0, 0.79, -0.125, 0.19, 0.09))),
    Part(ARMOUR, ((-0.175, 0.595, 0.02, 0.06, 0.06), (-0.07, 0.625, 0.16, 0.055, 0.055))),
    Part(ARMOUR, ((0.175, 0.595, 0.02, 0.06, 0.06), (-0.03, 0.635, 0.26, 0.05, 0.05))),
    Part(
        STEEL,
        ((-0.07, 0.665, 0.04, 0.05, 0.09), (-0.045, 0.685, 0.44, 0.035, 0.045)),
        ((-0.07, 0.665, 0.04, 0.07, 0.1), (-0.045, 0.685, 0.5, 0, 0)),
    ),
    Part(VISOR, ((-0.045, 0.685, 0.44, 0.028, 0.032), (-0.042, 0.687, 0.49, 0.022, 0.025))),
]


def figure_levels() -> list[Level]:
    parts = [*_SINGLE, *_PAIRED, *map(_mirrored, _PAIRED)]
    return [Level(_mesh(parts, fine=False), 7, 10, 34), Level(_mesh(parts, fine=True), 34, 52)]


def _mirrored(part: Part) -> Part:
    def flip(ends: tuple[End, End]) -> tuple[End, End]:
        return (-ends[0][0], *ends[0][1:]), (-ends[1][0], *ends[1][1:])

    return part._replace(fine=flip(part.fine), coarse=part.coarse and flip(part.coarse))


def _shape(ends: tuple[End, End]) -> Floats:
    """Return a tapered box, without the lower face, which the ground or another part hides."""
    along = np.subtract(ends[1][:3], ends[0][:3])
    across, deep = np.eye(3)[0], np.eye(3)[2]
    if abs(along[2]) > abs(along[1]):  # it points forward
        deep, across = -np.eye(3)[1], np.array([along[2], 0, -along[0]]) / np.hypot(along[0], along[2])
    square = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2
    return prism(*(np.array(end[:3]) + (square * end[3:]) @ (across, deep) for end in ends))[:-2]


def _mesh(parts: list[Part], *, fine: bool) -> Mesh:
    shapes = np.array([_shape(part.fine) for part in parts])
    spine = shapes.mean(axis=(1, 2), keepdims=True) * np.array([0.5, 1, 0.2])
    coarse = np.array(
        [
            _shape(part.coarse) if part.coarse else 0 * shape + point
            for part, shape, point in zip(parts, shapes, spine, strict=True)
        ]
    )
    corners, smaller = (shapes, coarse) if fine else (coarse, coarse * (0, 1, 0))
    # At full stride a leg's vertex goes forward by the first number, or back and up by the second.
    side = np.array([np.sign(part.fine[0][0]) * part.leg for part in parts])[:, None, None]
    height = corners[..., 1]
    gait = np.stack([side * 0.55 * (_HIP - height).clip(0), side * 0.45 * (_KNEE - height).clip(0)], axis=-1)
    paint, tint, glow = (
        np.repeat(each, shapes.shape[1], axis=0) for each in zip(*(part.finish for part in parts), strict=True)
    )
    return mesh(
        corners.reshape(-1, 3, 3),
        coarse=smaller.reshape(-1, 3, 3),
        paint=paint,
        tint=tint,
        glow=glow,
        gait=gait.reshape(-1, 3, 2),
    )
