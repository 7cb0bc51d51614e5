"""The built-in soldier, one metre tall. shaders/sprite.glsl and shaders/shade.glsl sketch the same proportions."""

from functools import cache
from typing import NamedTuple

import numpy as np

from replaykit.assets.geometry import build_mesh
from replaykit.assets.primitives import prism
from replaykit.core.columns import Floats, Vector
from replaykit.scene.mesh import Mesh

End = tuple[float, float, float, float, float]
"""One end of a part: x, y and z of its centre, then its width and depth."""

_HIP, _KNEE = 0.5, 0.27


class Finish(NamedTuple):
    paint: Vector
    tint: float
    glow: float = 0.0


ARMOUR = Finish((1, 1, 1), 1.0)
TRIM = Finish((1, 1, 1), 0.93)
SUIT = Finish((0.10, 0.11, 0.14), 0.17)
STEEL = Finish((0.16, 0.17, 0.21), 0.03)
VISOR = Finish((1, 1, 1), 0.5, 0.8)


class Part(NamedTuple):
    """A tapered box with no bottom. It has a top only where that can be seen."""

    finish: Finish
    bottom: End
    top: End
    capped: bool = True


_LEG = [
    Part(ARMOUR, (0.075, 0.25, 0.015, 0.09, 0.1), (0.066, 0.52, 0, 0.12, 0.135), capped=False),
    Part(SUIT, (0.08, 0.0, 0.02, 0.085, 0.14), (0.075, 0.27, 0.01, 0.075, 0.085), capped=False),
]
_SHOULDER = Part(TRIM, (0.19, 0.69, 0, 0.115, 0.145), (0.165, 0.815, 0, 0.085, 0.1))
_BODY = [
    Part(ARMOUR, (0, 0.575, 0, 0.2, 0.135), (0, 0.8, 0.005, 0.3, 0.185)),
    Part(SUIT, (0, 0.47, 0, 0.25, 0.145), (0, 0.58, 0, 0.18, 0.12), capped=False),
    Part(ARMOUR, (0, 0.815, 0.01, 0.15, 0.165), (0, 0.95, 0.005, 0.165, 0.18), capped=False),
    Part(TRIM, (0, 0.95, 0.005, 0.165, 0.18), (0, 1.0, 0, 0.1, 0.115)),
    Part(VISOR, (0, 0.875, 0.085, 0.115, 0.04), (0, 0.915, 0.085, 0.14, 0.04)),
    Part(SUIT, (0, 0.6, -0.115, 0.15, 0.07), (0, 0.79, -0.125, 0.19, 0.09)),
    Part(SUIT, (-0.18, 0.7, -0.02, 0.08, 0.08), (-0.08, 0.62, 0.16, 0.06, 0.06), capped=False),
    Part(SUIT, (0.18, 0.7, 0.0, 0.08, 0.08), (-0.03, 0.645, 0.27, 0.055, 0.055), capped=False),
    Part(STEEL, (-0.07, 0.665, 0.04, 0.05, 0.09), (-0.045, 0.685, 0.47, 0.03, 0.04)),
]


@cache
def figure_mesh() -> Mesh:
    legs = [*_LEG, *map(_mirrored, _LEG)]
    parts = [*legs, *_BODY, _SHOULDER, _mirrored(_SHOULDER)]
    shapes = [_shape(part) for part in parts]
    corners, counts = np.concatenate(shapes), [len(shape) for shape in shapes]
    paint, tint, glow = (np.repeat(each, counts, axis=0) for each in zip(*(part.finish for part in parts), strict=True))
    # At full stride a leg's vertex goes forward by the first number, or back and up by the second.
    side = np.repeat([np.sign(part.bottom[0]) * (part in legs) for part in parts], counts)[:, None]
    height = corners[..., 1]
    gait = np.stack([side * 0.55 * (_HIP - height).clip(0), side * 0.45 * (_KNEE - height).clip(0)], axis=-1)
    return build_mesh(corners, paint=paint, tint=tint, glow=glow, gait=gait)


def _mirrored(part: Part) -> Part:
    return part._replace(bottom=(-part.bottom[0], *part.bottom[1:]), top=(-part.top[0], *part.top[1:]))


def _shape(part: Part) -> Floats:
    along = np.subtract(part.top[:3], part.bottom[:3])
    across, deep = np.eye(3)[0], np.eye(3)[2]
    if abs(along[2]) > abs(along[1]):  # it points forward
        deep, across = -np.eye(3)[1], np.array([along[2], 0, -along[0]]) / np.hypot(along[0], along[2])
    square = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2
    rings = (np.array(end[:3]) + (square * end[3:]) @ (across, deep) for end in (part.bottom, part.top))
    return prism(*rings)[: 10 if part.capped else 8]
