"""Some actors of one model, chosen for a frame, and how their meshes are drawn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

import moderngl
import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.rendering.model_batch import ModelBatch
from replaykit.rendering.motion_table import is_in_table, source_switches
from replaykit.rendering.part_buffers import PartBuffers
from replaykit.rendering.passes import COVER, KEEP, set_blend, set_culling
from replaykit.rendering.shadow_windows import ShadowWindows
from replaykit.scene.actors import ActorRows
from replaykit.scene.rotations import rotated

_SIDES = {"back": 1, "front": -1}
"""Which way normals point, by the side that is left out."""
_MOST_DRAWN_ALONE = 4
_MOST_GHOSTS = 200
"""Up to so many translucent actors are drawn one by one, each as one skin. More show their insides."""


@dataclass(frozen=True)
class Instances:
    """Each column has a row for each actor.

    Attributes:
        rows: for a model that has clips, `phase` is the first row of each one's pose.
        spheres: x, y, z and radius.
        switches: for their shaders.
        handover: the sizes on screen over which their sprites give way to meshes.
    """

    batch: ModelBatch
    rows: ActorRows
    spheres: Floats
    switches: tuple[str, ...] = ()
    handover: tuple[float, float] = (-2.0, -1.0)

    @classmethod
    def of(cls, batch: ModelBatch, rows: ActorRows, switches: tuple[str, ...] = (), **more: Any) -> Self:
        centres = rows["position"] + rotated(rows["rotation"], batch.centre * rows["scale"])
        scales = np.abs(rows["scale"]).max(axis=1)
        radii = batch.radius * scales
        if is_in_table(rows):
            radii += rows["travel"] + rows["swing"] * (radii + math.hypot(*batch.centre) * scales)
        return cls(batch, rows, np.column_stack([centres, radii]), (*switches, *source_switches(rows)), **more)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        numbers = np.arange(len(self))[chosen]  # `take` copies whole rows, where indexing goes field by field
        rows, spheres = self.rows.take(numbers), self.spheres.take(numbers, axis=0)
        return type(self)(self.batch, rows, spheres, self.switches, self.handover)

    @property
    def mirrored(self) -> Bools:
        return np.asarray(self.rows["scale"].prod(axis=1) < 0)

    @property
    def translucent(self) -> bool:
        """Whether any part of any of them is."""
        return self.batch.blends or bool(self.rows["opacity"].min() < 1)

    def load(self) -> dict[str, Any]:
        """Make these the actors that the model's parts draw, and return the uniforms for that."""
        self.batch.load(self.rows)
        return self.batch.uniforms | {"handover": self.handover}

    def grouped(self, *columns: Ints | Bools) -> Iterator[tuple[list[int], int, Self]]:
        """Yield each set that agrees in some columns of small numbers: those numbers, its first row, and the set."""
        table = np.array(columns, np.intp)
        keys = 32 ** np.arange(len(columns)) @ table
        distinct = sorted(set(keys.tolist()))
        for key in distinct:
            members = np.flatnonzero(keys == key)
            yield table[:, members[0]].tolist(), int(members[0]), self if len(distinct) == 1 else self[members]


class Shown(NamedTuple):
    """Actors in view, from near to far, and each one's level of detail and depth."""

    instances: Instances
    levels: Ints
    depths: Floats


def draw_solid(
    context: moderngl.Context,
    shown: Sequence[Shown],
    switches: tuple[str, ...],
    windows: ShadowWindows | None,
    *,
    on_gpu: bool,
) -> None:
    """Draw all that is opaque, from near to far, so that little is shaded in vain. For that, backs come last."""
    draws = []
    for instances, levels, depths in shown:
        # The nearest few each have a draw call, since other models stand between them. To a GPU, calls cost more.
        turns = np.minimum(np.arange(len(levels)), _MOST_DRAWN_ALONE if len(shown) > 1 and not on_gpu else 0)
        pairs = windows.pairs(instances.spheres) if windows else 0 * levels
        groups = instances.grouped(levels, pairs, instances.mirrored, instances.rows["opacity"] < 1, turns)
        draws += [(float(depths[first]), key, group) for key, first, group in groups if not key[3]]
    draws.sort(key=lambda draw: draw[0])
    for hidden in ("back", "front"):
        for _, (level, pair, mirrored, *_), group in draws:
            parts = [part for part in group.batch.parts(level) if part.material.alpha != "BLEND"]
            if parts := [part for part in parts if hidden == "back" or part.material.double_sided]:
                uniforms = group.load() | {"window_number": pair, "side": _SIDES[hidden]}
                shadowing = windows.switches(pair) if windows else ()
                set_culling(context, hidden, mirrored=bool(mirrored))
                for part in parts:
                    part.draw(len(group), (group.batch.sketch.shape, *group.switches, *switches, *shadowing), uniforms)


def draw_surfaces(context: moderngl.Context, shown: Sequence[Shown]) -> None:
    """Draw every part as if it were opaque, for a shader that leaves out the pixels that do not count."""
    for instances, levels, _ in shown:
        for (level, mirrored), _, group in instances.grouped(levels, instances.mirrored):
            switches = group.batch.sketch.shape, *group.switches
            _draw_both_sides(context, group, group.batch.parts(level), switches, mirrored=bool(mirrored))


class _SortedPart(NamedTuple):
    """One part of one actor, or with `part` as -1, the whole of a translucent actor."""

    depth: float
    source: int
    level: int
    part: int
    mirrored: bool
    row: int


def draw_translucent(context: moderngl.Context, shown: Sequence[Shown], switches: tuple[str, ...], eye: Floats) -> None:
    """Draw from far to near. Neighbours in that order that are alike share a draw call."""
    layers = sorted((layer for source, each in enumerate(shown) for layer in _layers(source, each, eye)), reverse=True)
    ghosts_apart = sum(layer.part < 0 for layer in layers) <= _MOST_GHOSTS
    for (source, level, part, mirrored), run in groupby(layers, key=lambda layer: layer[1:5]):
        group = shown[source].instances[np.array([layer.row for layer in run])]
        parts, own = group.batch.parts(level), (group.batch.sketch.shape, *group.switches, *switches, "TRANSLUCENT")
        if part >= 0:
            _draw_both_sides(context, group, parts[part : part + 1], own, mirrored=mirrored)
        elif (group.batch.sketch.shape != "FIGURE" and not group.batch.is_own) or not ghosts_apart:
            _draw_both_sides(context, group, parts, own, mirrored=mirrored)
        else:
            for row in range(len(group)):
                _draw_ghost(context, group[row : row + 1], parts, own, mirrored=mirrored)


def _layers(source: int, shown: Shown, eye: Floats) -> Iterator[_SortedPart]:
    instances, levels, _ = shown
    faded, mirrored = instances.rows["opacity"] < 1, instances.mirrored
    pieces = [(-1, np.flatnonzero(faded), instances.batch.centre)]
    for level in np.unique(levels).tolist() if instances.batch.blends else ():
        parts = enumerate(instances.batch.parts(level))
        chosen = np.flatnonzero(~faded & (levels == level))
        pieces += [(number, chosen, part.middle) for number, part in parts if part.material.alpha == "BLEND"]
    for part, chosen, middle in pieces:
        rows = instances.rows[chosen]
        distances = np.linalg.norm(rows["position"] + rotated(rows["rotation"], middle * rows["scale"]) - eye, axis=1)
        columns = (each.tolist() for each in (distances, levels[chosen], mirrored[chosen], chosen))
        yield from (
            _SortedPart(depth, source, level, part, flip, row) for depth, level, flip, row in zip(*columns, strict=True)
        )


def _draw_both_sides(
    context: moderngl.Context,
    group: Instances,
    parts: Sequence[PartBuffers],
    switches: tuple[str, ...],
    *,
    mirrored: bool,
) -> None:
    uniforms = group.load()
    for part in parts:
        for hidden in ("front", "back") if part.material.double_sided else ("back",):
            set_culling(context, hidden, mirrored=mirrored)
            part.draw(len(group), switches, uniforms | {"side": _SIDES[hidden]})


def _draw_ghost(
    context: moderngl.Context,
    ghost: Instances,
    parts: Sequence[PartBuffers],
    switches: tuple[str, ...],
    *,
    mirrored: bool,
) -> None:
    """Draw its depth first, so that only its nearest surface shows, and not its insides."""
    context.fbo.depth_mask = True
    set_blend(context, KEEP)
    _draw_both_sides(
        context, ghost, [part for part in parts if part.material.alpha != "BLEND"], switches, mirrored=mirrored
    )
    context.fbo.depth_mask = False
    set_blend(context, COVER)
    _draw_both_sides(context, ghost, parts, switches, mirrored=mirrored)
