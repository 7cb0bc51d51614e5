"""Meshes. A model's geometry is written once, and each colour that actors wear refers to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from replaykit.assets.geometry import compacted, distinct
from replaykit.assets.gltf.document import Json
from replaykit.core.columns import Floats, Ints, Vector
from replaykit.export.glb import INDICES, VERTICES, GlbWriter
from replaykit.export.materials import MaterialWriter, uv_sets
from replaykit.scene.axes import Axes
from replaykit.scene.color import linear
from replaykit.scene.mesh import SKIN_FIELDS, MeshPart
from replaykit.scene.rotations import normalised

_MOST_PLAIN_COLORS = 12
"""A part with no more colours gets a material for each, which is easier to edit than colours in its vertices."""
_GLOW_STEPS = 8
_MOST_SHORT_INDICES = 2**16 - 1


class ActorPaint(NamedTuple):
    """An actor's colour in sRGB, and its opacity."""

    color: Vector = (1.0, 1.0, 1.0)
    opacity: float = 1.0


class MeshWriter:
    """Some parts that make one glTF mesh. All have the same morph targets, and all or none have joints."""

    def __init__(
        self, glb: GlbWriter, materials: MaterialWriter, axes: Axes, name: str, parts: Sequence[MeshPart]
    ) -> None:
        self._glb, self._materials, self._name = glb, materials, name
        self._pieces = [piece for part in parts for piece in _by_finish(part)]
        self._shapes = [_write_shape(glb, piece, axes) for piece in self._pieces]
        self.is_tinted = any(part.vertices["tint"].any() for part in parts)
        self._meshes: dict[ActorPaint, int] = {}
        self._colors: dict[tuple[int, Vector], int] = {}

    def number(self, paint: ActorPaint) -> int:
        """Return the number of the mesh in an actor's paint."""
        paint = paint if self.is_tinted else ActorPaint(opacity=paint.opacity)
        if paint not in self._meshes:
            primitives = [self._primitive(number, paint) for number in range(len(self._pieces))]
            self._meshes[paint] = self._glb.add("meshes", {"name": self._name, "primitives": primitives})
        return self._meshes[paint]

    def _primitive(self, number: int, paint: ActorPaint) -> Json:
        piece, primitive, name = self._pieces[number], dict(self._shapes[number]), self._name
        colors, tints = piece.vertices["paint"].astype(np.float64), piece.vertices["tint"][:, None]
        if tints.any():
            colors[:, :3] = colors[:, :3] * (1 - tints) + linear(paint.color) * tints
            name += " #" + bytes(round(255 * min(max(each, 0), 1)) for each in paint.color).hex()
        else:
            paint = ActorPaint(opacity=paint.opacity)
        factor, glow = colors[0], (colors[:, :3] * piece.vertices["glow"][:, None]).mean(axis=0)
        if (colors != factor).any():
            if (key := (number, paint.color)) not in self._colors:
                shorts = np.rint(colors.clip(0, 1) * 65_535).astype("<u2")
                self._colors[key] = self._glb.add_array(shorts, VERTICES, normalized=True)
            primitive["attributes"] = primitive["attributes"] | {"COLOR_0": self._colors[key]}
            factor = np.ones(4)
        return primitive | {"material": self._materials.number(name, piece.material, factor, glow, paint.opacity)}


def _by_finish(part: MeshPart) -> Iterator[MeshPart]:
    """Split a part so that one material can stand for each piece's tint and glow."""
    vertices, firsts = part.vertices, part.triangles[:, 0]
    finishes = distinct(np.column_stack([vertices["paint"], vertices["tint"], vertices["glow"]]))[1]
    kinds: Ints = finishes[firsts]
    if finishes.max() >= _MOST_PLAIN_COLORS or (finishes[part.triangles] != kinds[:, None]).any():
        tints, glows = vertices["tint"][firsts], np.ceil(vertices["glow"][firsts] * _GLOW_STEPS)
        kinds = (3 * glows + (tints > 0) + (tints == 1)).astype(np.intp)
    for kind in np.unique(kinds):
        yield compacted(replace(part, triangles=part.triangles[kinds == kind]))


def _write_shape(glb: GlbWriter, part: MeshPart, axes: Axes) -> Json:
    """Return a primitive that lacks only its colours and its material."""
    vertices, columns = part.vertices, dict[str, Floats | Ints]()
    if "normal" in part.fields:
        columns["NORMAL"] = axes.to_gltf(_unit(vertices["normal"]))
        if "tangent" in part.fields:
            ways, signs = _unit(vertices["tangent"][:, :3]), np.where(vertices["tangent"][:, 3] < 0, -1.0, 1.0)
            columns["TANGENT"] = np.column_stack([axes.to_gltf(ways), signs])
    columns |= {f"TEXCOORD_{number}": vertices[name] for number, name in enumerate(uv_sets(part.material))}
    if "joints" in part.fields:
        columns |= _skin_columns(part)
    attributes = {name: glb.add_array(rows, VERTICES) for name, rows in columns.items()}
    attributes["POSITION"] = glb.add_array(axes.to_gltf(vertices["vertex"]), VERTICES, bounded=True)
    indices = part.triangles.ravel().astype("<u2" if len(vertices) <= _MOST_SHORT_INDICES else "<u4")
    primitive: Json = {"attributes": attributes, "indices": glb.add_array(indices, INDICES)}
    if part.morphs is not None:
        primitive["targets"] = [_write_target(glb, part, morph, axes) for morph in part.morphs]
    return primitive


def _write_target(glb: GlbWriter, part: MeshPart, morph: Floats, axes: Axes) -> Json:
    target = {"POSITION": glb.add_array(axes.to_gltf(morph[:, :3]), VERTICES, bounded=True)}
    if "normal" in part.fields and morph[:, 3:].any():
        lengths = np.linalg.norm(part.vertices["normal"], axis=1, keepdims=True)
        target["NORMAL"] = glb.add_array(axes.to_gltf(morph[:, 3:] / np.where(lengths > 1e-9, lengths, 1)), VERTICES)
    return target


def _unit(vectors: Floats) -> Floats:
    """glTF allows no other length, even on a triangle that has no area."""
    units = normalised(vectors.astype(np.float64))
    units[np.linalg.norm(units, axis=1) < 0.999] = (0, 1, 0)
    return units


def _skin_columns(part: MeshPart) -> dict[str, Floats | Ints]:
    """glTF wants weights that add up to 1, and no joint twice on one vertex."""
    fields = [names for names in SKIN_FIELDS if names[0] in part.fields]
    joints = np.hstack([part.vertices[name] for name, _ in fields]).astype("<u2")
    weights = np.hstack([part.vertices[name] for _, name in fields]).astype(np.float64).clip(0)
    for later in range(joints.shape[1]):
        for earlier in range(later):
            same = joints[:, earlier] == joints[:, later]
            weights[same, earlier] += weights[same, later]
            weights[same, later] = 0
    weights /= weights.sum(axis=1, keepdims=True)
    joints[weights == 0] = 0
    return {
        f"{name}_{number}": rows[:, 4 * number : 4 * number + 4]
        for number in range(len(fields))
        for name, rows in (("JOINTS", joints), ("WEIGHTS", weights))
    }
