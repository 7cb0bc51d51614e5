"""Some actors of one model, chosen for a frame, and how their meshes are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import moderngl
import numpy as np

from replaykit.core.columns import Bools, Floats, Ints
from replaykit.rendering.model_batch import ModelBatch
from replaykit.rendering.part_buffers import PartBuffers
from replaykit.rendering.passes import set_culling
from replaykit.scene.actors import ActorRows
from replaykit.scene.rotations import rotated

_MOST_DRAWN_ALONE, _MOST_LEVELS = 4, 16
_MOST_GHOSTS = 200
"""Up to so many translucent actors are drawn one by one, each as one skin. More show their insides."""


@dataclass(frozen=True)
class Instances:
    """Each column has a row for each actor.

    Attributes:
        spheres: x, y, z and radius.
        poses: the first row of each one's pose, for a model that has clips.
        switches, uniforms: for their shaders.
    """

    batch: ModelBatch
    rows: ActorRows
    spheres: Floats
    poses: Floats | None = None
    switches: tuple[str, ...] = ()
    handover: tuple[float, float] = (-2.0, -1.0)

    @classmethod
    def of(cls, batch: ModelBatch, rows: ActorRows, **more: Any) -> Self:
        centres = rows["position"] + rotated(rows["rotation"], batch.centre * rows["scale"])
        return cls(batch, rows, np.column_stack([centres, batch.radius * np.abs(rows["scale"]).max(axis=1)]), **more)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        poses = None if self.poses is None else self.poses[chosen]
        return replace(self, rows=self.rows[chosen], spheres=self.spheres[chosen], poses=poses)

    @property
    def mirrored(self) -> Bools:
        return np.asarray(self.rows["scale"].prod(axis=1) < 0)

    @property
    def translucent(self) -> bool:
        """Whether any part of any of them is."""
        return self.batch.blends or bool(self.rows["opacity"].min() < 1)

    def load(self) -> dict[str, Any]:
        """Make these the actors that the model's parts draw, and return the uniforms for that."""
        self.batch.load(self.rows, self.poses)
        return self.batch.uniforms | {"handover": self.handover}

    def grouped(self, keys: Ints) -> Iterator[tuple[int, Self]]:
        distinct = sorted(set(keys.tolist()))
        return ((key, self if len(distinct) == 1 else self[keys == key]) for key in distinct)


class Shown(NamedTuple):
    """Actors in view, from near to far, and each one's level of detail and depth."""

    instances: Instances
    levels: Ints
    depths: Floats


def draw_solid(context: moderngl.Context, shown: Sequence[Shown], switches: tuple[str, ...]) -> None:
    """Draw all that is opaque, from near to far, so that little is shaded in vain. For that, backs come last."""
    draws = []
    for instances, levels, depths in shown:
        # The nearest few each have a draw call, since other models stand between them.
        turns = np.minimum(np.arange(len(levels)), _MOST_DRAWN_ALONE) if len(shown) > 1 else 0
        keys = np.where(instances.rows["opacity"] < 1, -1, 2 * (_MOST_LEVELS * turns + levels) + instances.mirrored)
        distinct, firsts = np.unique(keys, return_index=True)
        draws += [
            (depths[row], key, instances[keys == key]) for key, row in zip(distinct.tolist(), firsts, strict=True)
        ]
    draws.sort(key=lambda draw: draw[0])
    for hidden in ("back", "front"):
        for _, key, group in (draw for draw in draws if draw[1] >= 0):
            parts = [part for part in group.batch.parts(key // 2 % _MOST_LEVELS) if part.material.alpha != "BLEND"]
            if parts := [part for part in parts if hidden == "back" or part.material.double_sided]:
                uniforms = group.load()
                set_culling(context, hidden, mirrored=bool(key % 2))
                for part in parts:
                    part.draw(len(group), (group.batch.sketch.shape, *group.switches, *switches), uniforms)


class _Layer(NamedTuple):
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


def _layers(source: int, shown: Shown, eye: Floats) -> Iterator[_Layer]:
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
            _Layer(depth, source, level, part, flip, row) for depth, level, flip, row in zip(*columns, strict=True)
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
            part.draw(len(group), switches, uniforms)


def _draw_ghost(
    context: moderngl.Context,
    ghost: Instances,
    parts: Sequence[PartBuffers],
    switches: tuple[str, ...],
    *,
    mirrored: bool,
) -> None:
    """Draw its depth first, so that only its nearest surface shows, and not its insides."""
    target = context.fbo
    target.depth_mask, target.color_mask = True, (False,) * 4
    _draw_both_sides(
        context, ghost, [part for part in parts if part.material.alpha != "BLEND"], switches, mirrored=mirrored
    )
    target.depth_mask, target.color_mask = False, (True,) * 4
    _draw_both_sides(context, ghost, parts, switches, mirrored=mirrored)
