"""Draws the actors: each in view, as a mesh if it is large on screen and as a sprite if it is small.

A sprite works out its own shape at each pixel. So it has no edges to flicker, and costs one vertex.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.assets.figure import figure_mesh
from replaykit.assets.primitives import model_mesh, solid_meshes
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.tile_view import TileView
from replaykit.scene.actors import ACTOR, ActorTable
from replaykit.scene.mesh import VERTEX, Mesh
from replaykit.scene.world import LoadedStage

# The shape that sketches each built-in model, and the pixels up to which it passes for it.
_SPRITES = {"figure": ("FIGURE", 42.0), "box": ("BOX", 48.0), "sphere": ("BLOB", 16.0)}
_ANY_SPRITE = ("BLOB", 5.0)
_BLEND_FROM = 0.86
"""From this share of a sprite's largest size, it fades while the mesh grows out of it."""
_LEAST_SHADED_PIXELS = 4.0


class Detail(NamedTuple):
    """`sprites` scales the sizes up to which sprites serve. `shadow_length` is for a height of 1, or 0 for none."""

    sprites: float
    shadow_length: float
    shadow_map: bool


class _SizeGroup:
    """The actors of a model that are from `low` to `high` pixels across, and the ways to draw them."""

    def __init__(self, batch: "_ModelBatch", low: float, high: float, mesh: Mesh | None = None) -> None:
        context = batch.programs.context
        self.low, self.high, self.count = low, high, 0
        self.rows = context.buffer(reserve=64, dynamic=True)
        self._batch = batch
        self._mesh = mesh and (context.buffer(mesh.vertices), context.buffer(mesh.triangles))
        self._arrays: dict[tuple[str, ...], moderngl.VertexArray] = {}

    def draw(self, shader: str, *switches: str) -> None:
        if not self.count:
            return
        if (array := self._arrays.get((shader, *switches))) is None:
            program = self._batch.programs.get(shader, self._batch.shape, *switches)
            streams = [Stream(self.rows, ACTOR, per_instance=shader != "sprite")]
            if self._mesh:
                streams.append(Stream(self._mesh[0], VERTEX))
            array = self._arrays[shader, *switches] = vertex_array(
                program, *streams, indices=self._mesh and self._mesh[1]
            )
        set_uniforms(array.program, **self._batch.uniforms)
        if self._mesh:
            array.render(instances=self.count)
        elif shader == "sprite":
            array.render(moderngl.POINTS, vertices=self.count)
        else:
            array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=self.count)


class _ModelBatch:
    """All the actors of one model."""

    def __init__(self, programs: Programs, stage: LoadedStage, model: str, detail: Detail) -> None:
        own = stage.models.get(model)
        meshes = (
            {math.inf: model_mesh(own) if own else figure_mesh()} if own or model == "figure" else solid_meshes(model)
        )
        self.programs = programs
        self.shape, pixels = _ANY_SPRITE if own else _SPRITES.get(model, _ANY_SPRITE)
        pixels = max(pixels * detail.sprites, _ANY_SPRITE[1])
        finest = meshes[math.inf]
        self.glows = finest.glows
        self.reach = float(np.linalg.norm(finest.positions, axis=1).max()) / (stage.bounds[model].size or 1)
        self.uniforms = {
            "handover": (_BLEND_FROM * pixels, pixels),
            "span": (stage.bounds[model].bottom, stage.bounds[model].top),
            "girth": 0.16 if self.shape == "FIGURE" else float(np.ptp(finest.positions[:, ::2], axis=0).mean()) / 2,
            "mean_paint": finest.mean_paint,
            "least_pixels": _LEAST_SHADED_PIXELS,
        }
        self.sprites = _SizeGroup(self, 0, pixels)
        lows = [_BLEND_FROM * pixels, *meshes]
        self.meshes = [
            _SizeGroup(self, low, high, mesh) for low, (high, mesh) in zip(lows, meshes.items(), strict=False)
        ]
        # A figure's sketched shadow is good at any size, and far cheaper than its mesh laid flat.
        self.casts_mesh = self.shape != "FIGURE" or detail.shadow_map
        self.shades = _SizeGroup(self, _LEAST_SHADED_PIXELS, lows[0] if self.casts_mesh else math.inf)
        self.groups = [self.sprites, *self.meshes, *([self.shades] if detail.shadow_length else [])]


class ActorPass:
    def __init__(self, programs: Programs, stage: LoadedStage, detail: Detail) -> None:
        self._programs, self._stage, self._detail = programs, stage, detail
        self._batches: dict[str, _ModelBatch] = {}
        self._present: list[_ModelBatch] = []

    @property
    def glows(self) -> bool:
        return any(batch.glows for batch in self._present)

    def load(self, actors: ActorTable, view: TileView) -> None:
        """Choose and upload what a view needs."""
        for model in actors.spans.keys() - self._batches.keys():
            self._batches[model] = _ModelBatch(self._programs, self._stage, model, self._detail)
        self._present = [self._batches[model] for model in actors.spans]
        inside, depths = view.measure(actors.positions)
        sizes = np.ascontiguousarray(actors.sizes)
        # An actor out of view may still cast its shadow into it.
        reach = max((batch.reach for batch in self._present), default=0) + self._detail.shadow_length
        seen = np.flatnonzero(inside + sizes * reach + depths * (2 / view.focal) > 0)
        depths = depths[seen]
        pixels = sizes[seen] * view.focal / depths
        # Sprites blend, so they go from far to near. Keys of 16 bits sort fastest.
        keys = ~np.minimum(np.log2(depths / view.near) * 3000, 65_535).astype(np.uint16)
        starts = seen.searchsorted([span.start for span in actors.spans.values()]).tolist()
        for batch, (start, end) in zip(self._present, pairwise([*starts, len(seen)]), strict=True):
            order = start + keys[start:end].argsort(kind="stable")
            rows, spans = seen[order], pixels[order]
            for group in batch.groups:
                chosen = rows[(spans > group.low) & (spans <= group.high)]
                group.count = len(chosen)
                if group.count:
                    upload(group.rows, actors.rows.take(chosen if group is batch.sprites else chosen[::-1]))

    def draw_meshes(self, role: str) -> None:
        """Draw as `BODY`, as `GROUND_SHADOW`, or into the shadow map as `CASTER`."""
        for batch in self._present:
            for group in batch.meshes if role == "BODY" or batch.casts_mesh else ():
                group.draw("actor", role)

    def draw_shades(self) -> None:
        for batch in self._present:
            batch.shades.draw("shade")

    def draw_sprites(self, *, with_depth: bool) -> None:
        """Sprites are sorted only within a model, so they must write depth if several models have large ones.

        Call this both ways. It draws in the call that suits the frame.
        """
        needs_depth = sum(batch.sprites.high > _ANY_SPRITE[1] for batch in self._present) > 1
        if with_depth == needs_depth:
            for batch in self._present:
                batch.sprites.draw("sprite", *(["WRITES_DEPTH"] if with_depth else []))
