"""Triangles, as a renderer takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats, Ints
from replaykit.scene.material import MATTE, Material
from replaykit.scene.rotations import transformed
from replaykit.scene.skeleton import REST, Poses, Skeleton, playing

Vertices = NDArray[np.void]
"""Rows of floats, whose fields shaders take by name.

All have `vertex`, `paint` (linear RGBA), `tint` (the share of the actor's colour) and `glow`. Some have `normal`
(without it they are flat), `tangent`, `uv0` and so on, `gait` (how a built-in model's vertex moves), `joints` and
`weights`, and for a fifth to an eighth joint, `more_joints` and `more_weights`.
"""

SKIN_FIELDS = (("joints", "weights"), ("more_joints", "more_weights"))

_POSES_A_CLIP = 24
_SAMPLED_VERTICES = 2000


class Bounds(NamedTuple):
    """The lowest and the highest corner of a box round a model."""

    low: Floats
    high: Floats

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def sides(self) -> Floats:
        return self.high - self.low

    @property
    def size(self) -> float:
        return float(self.sides.max())


@dataclass(frozen=True, eq=False)
class MeshPart:
    """Triangles of one material: three row numbers of `vertices` for each.

    Attributes:
        morphs: for each target and vertex, what it adds to the position and to the normal.
        first_weight: the place of its first target among the skeleton's weights.
    """

    vertices: Vertices
    triangles: Ints
    material: Material = MATTE
    morphs: Floats | None = None
    first_weight: int = 0

    @property
    def fields(self) -> tuple[str, ...]:
        return self.vertices.dtype.names or ()

    @property
    def glows(self) -> bool:
        return bool(self.vertices["glow"].any() or any(self.material.emissive))

    def posed(self, poses: Poses | None, rows: slice = slice(None)) -> Floats:
        """Return where some vertices are in the first of some poses, as shaders/pose.glsl puts them."""
        vertices = self.vertices[rows]
        positions: Floats = vertices["vertex"]
        if poses and self.morphs is not None:
            weights = poses.weights[0, self.first_weight :][: len(self.morphs)]
            positions = positions + np.tensordot(weights, self.morphs[:, rows, :3], 1)
        if not poses or "joints" not in self.fields:
            return positions
        moved = np.zeros_like(positions)
        for joints, shares in (names for names in SKIN_FIELDS if names[0] in self.fields):
            for joint, share in zip(vertices[joints].T.astype(np.intp), vertices[shares].T, strict=True):
                moved += share[:, None] * transformed(poses.joints[0, joint], positions)
        return moved


@dataclass(frozen=True, eq=False)
class Mesh:
    """A model, ready to draw. It has a skeleton only if it has clips."""

    parts: Sequence[MeshPart]
    skeleton: Skeleton | None = None

    @property
    def triangle_count(self) -> int:
        return sum(len(part.triangles) for part in self.parts)

    @property
    def rest(self) -> Poses | None:
        return self.skeleton.poses(playing(np.array([REST]), np.zeros(1))) if self.skeleton else None

    def positions(self) -> Floats:
        """Return every part's vertices, at rest."""
        rest = self.rest
        return np.concatenate([part.posed(rest) for part in self.parts])

    @cached_property
    def bounds(self) -> Bounds:
        """At rest, or for a model that has no size then, as it moves."""
        return self._rest_bounds if self._rest_bounds.size else self.moving_bounds

    @cached_property
    def _rest_bounds(self) -> Bounds:
        positions = self.positions()
        return Bounds(positions.min(axis=0), positions.max(axis=0))

    @cached_property
    def moving_bounds(self) -> Bounds:
        """With room for every clip."""
        if self.skeleton is None:
            return self._rest_bounds
        low, high = self._rest_bounds
        for number, clip in enumerate(self.skeleton.clips):
            times = np.linspace(0, 0.999 * clip.seconds, _POSES_A_CLIP)
            for joints, weights in zip(*self.skeleton.poses(playing(np.full(len(times), number), times)), strict=True):
                for part in self.parts:
                    some = slice(None, None, len(part.vertices) // _SAMPLED_VERTICES + 1)
                    positions = part.posed(Poses(joints[None], weights[None]), some)
                    low, high = np.minimum(low, positions.min(axis=0)), np.maximum(high, positions.max(axis=0))
        room = 0.1 * (high - low).max()  # for what lies between the samples
        return Bounds(low - room, high + room)
