"""Draws cues. The shaders make each particle from its cue and its age, so nothing is carried between frames."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from replaykit.assets.primitives import ball
from replaykit.core.columns import Floats, Ints
from replaykit.rendering.programs import Programs, Stream, set_uniforms, upload, vertex_array
from replaykit.rendering.tile_view import MAX_LIGHTS, TileView
from replaykit.scene.cues import CUE, EFFECT_SECONDS
from replaykit.scene.frame import Effects

_PARTICLE = np.dtype([("age", "<f4"), ("unused", "<f4"), *CUE.descr[1:]])
"""A `CUE` row with its age written over its time, which 32 bits could not hold."""
_CORNER = np.dtype([("corner", "<f4", 3), ("part", "<f4")])
_KEPT_BATCHES = 3
_FIRE_LIGHT = np.array([10.0, 3.4, 0.7])


def _copies(corners: Floats, count: int) -> Floats:
    """Repeat triangles, and number each copy in a fourth column."""
    corners = corners.reshape(-1, 3)
    return np.column_stack([np.tile(corners, (count, 1)), np.arange(count).repeat(len(corners))])


def _quads(count: int) -> Floats:
    return _copies(np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, -1, 0), (1, 1, 0), (-1, 1, 0)]), count)


def _balls(count: int) -> Floats:
    return _copies(ball(0), count)


def _shards(count: int) -> Floats:
    points = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]) / math.sqrt(3)
    return _copies(points[[[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]], count)


def _bands(sides: int, bands: int, count: int = 1) -> Floats:
    """Return rings whose corners are a direction as x and z, and how far out they lie from 0 to 1."""
    steps = np.array([(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)])
    side, band = (np.indices((sides, bands)).T[:, :, None] + steps).reshape(-1, 2).T
    return _copies(
        np.column_stack([np.sin(side * math.tau / sides), np.cos(side * math.tau / sides), band / bands]), count
    )


class EffectLayer(NamedTuple):
    """One draw call's share of an effect.

    Attributes:
        group: which pass draws it, and so how it blends.
        seconds: how long it lasts after its cue's duration, up to `EFFECT_SECONDS`.
        reach: how far it strays from its cue, in actor sizes at strength 1.
        pixels: it fades away as an actor at its place shrinks to this size on screen.
    """

    effect: str
    group: str
    shader: str
    name: str
    shape: Callable[[], Floats]
    seconds: float
    reach: float
    pixels: float = 0.0


LAYERS = (
    EffectLayer("explosion", "stain", "decal", "SCORCH", partial(_bands, 10, 2), EFFECT_SECONDS["explosion"], 3, 1.5),
    EffectLayer("explosion", "mark", "decal", "SHOCK", partial(_bands, 28, 1), 0.55, 6),
    EffectLayer("order", "mark", "decal", "ORDER", partial(_bands, 36, 1, 2), EFFECT_SECONDS["order"], 7),
    EffectLayer("capture", "mark", "decal", "CAPTURE", partial(_bands, 56, 1, 2), EFFECT_SECONDS["capture"], 22),
    EffectLayer("explosion", "solid", "chunk", "FIRE", partial(_balls, 9), 0.95, 6),
    EffectLayer("explosion", "solid", "chunk", "DEBRIS", partial(_shards, 14), 1.5, 9, 4),
    EffectLayer("death", "solid", "chunk", "SHATTER", partial(_shards, 6), 0.8, 2, 9),
    EffectLayer("explosion", "smoke", "smoke", "PUFF", partial(_quads, 5), 3.2, 11),
    EffectLayer("death", "glow", "streak", "SOUL", partial(_quads, 1), EFFECT_SECONDS["death"], 6, 3),
    EffectLayer("spawn", "glow", "streak", "SPAWN", partial(_quads, 1), EFFECT_SECONDS["spawn"], 3, 3),
    EffectLayer("order", "glow", "streak", "BEACON", partial(_quads, 1), EFFECT_SECONDS["order"], 9),
    EffectLayer("capture", "glow", "streak", "PILLAR", partial(_quads, 13), EFFECT_SECONDS["capture"], 45),
    EffectLayer("hit", "glow", "streak", "SPARKS", partial(_quads, 4), EFFECT_SECONDS["hit"], 2, 7),
    EffectLayer("throw", "glow", "streak", "GRENADE", partial(_quads, 8), EFFECT_SECONDS["throw"], 2),
    EffectLayer("shot", "glow", "streak", "BOLT", partial(_quads, 1), EFFECT_SECONDS["shot"], 1),
    EffectLayer("shot", "glow", "streak", "MUZZLE", partial(_quads, 1), 0.0, 1, 12),
    # The last layer's cues also light what is round them.
    EffectLayer("explosion", "glow", "streak", "FLASH", partial(_quads, 15), 0.8, 9),
)


class _EffectBatch(NamedTuple):
    """A row for each layer of each cue, sorted by layer. `starts` has each layer's first."""

    rows: NDArray[np.void]
    starts: Ints
    begins: Floats
    ends: Floats
    middles: Floats
    reaches: Floats
    ranges: Floats


class EffectPass:
    def __init__(self, programs: Programs, actor_size: float) -> None:
        self._programs, self._actor_size = programs, actor_size
        self._arrays: dict[int, tuple[moderngl.Buffer, moderngl.VertexArray]] = {}
        self._shown: dict[str, list[tuple[moderngl.VertexArray, int]]] = {}
        self._batches: deque[tuple[Effects, _EffectBatch]] = deque(maxlen=_KEPT_BATCHES)

    def load(self, effects: Effects, time: float, view: TileView) -> Floats:
        """Upload the cues that show at a replay time, and return the lights that they cast."""
        self._shown = {}
        if not effects:
            return np.zeros((0, 8))
        batch = self._batch(effects)
        batch.rows["age"] = time - batch.begins
        alive = (batch.begins <= time) & (time < batch.ends)
        inside, depths = view.measure(batch.middles)
        chosen = np.flatnonzero(alive & (inside > -batch.reaches) & (depths < batch.ranges * view.focal))
        rows = batch.rows.take(chosen)
        for number, (start, end) in enumerate(pairwise(chosen.searchsorted(batch.starts).tolist())):
            if end > start:
                buffer, array = self._array(number)
                upload(buffer, rows[start:end])
                self._shown.setdefault(LAYERS[number].group, []).append((array, end - start))
        flashes = slice(batch.starts[-2], None)
        return self._lights(batch.rows[flashes].compress(alive[flashes]), view)

    @property
    def showing(self) -> bool:
        return bool(self._shown)

    def draw(self, group: str) -> None:
        for array, count in self._shown.get(group, ()):
            array.render(instances=count)

    def _batch(self, effects: Effects) -> _EffectBatch:
        for known, batch in self._batches:
            if known is effects:
                return batch
        batch = self._sorted_by_layer(effects)
        self._batches.append((effects, batch))
        return batch

    def _sorted_by_layer(self, effects: Effects) -> _EffectBatch:
        parts = [effects.get(layer.effect, np.zeros(0, CUE)) for layer in LAYERS]
        cues, counts = np.frombuffer(bytearray().join(part.tobytes() for part in parts), CUE), list(map(len, parts))
        seconds, reaches, pixels = np.repeat(
            [(layer.seconds, layer.reach, layer.pixels) for layer in LAYERS], counts, axis=0
        ).T
        scales = self._actor_size * np.maximum(cues["strength"], 1)
        lengths = np.abs(cues["end"] - cues["position"]) @ np.full(3, 0.5)
        return _EffectBatch(
            rows=cues.view(_PARTICLE),
            starts=np.cumsum([0, *counts]),
            begins=cues["time"].copy(),
            ends=cues["time"] + cues["duration"] + seconds,
            middles=(cues["position"] + cues["end"]) / 2,
            reaches=lengths + reaches * scales,
            ranges=scales / np.maximum(pixels, 1e-9),
        )

    def _lights(self, blasts: NDArray[np.void], view: TileView) -> Floats:
        ages, radii = blasts["age"] / LAYERS[-1].seconds, 3 * self._actor_size * blasts["strength"]
        power = np.minimum(ages * 25, 1) * (1 - ages) ** 2
        lights = np.zeros((len(blasts), 8))
        lights[:, :3] = blasts["position"]
        lights[:, 1] += 0.6 * radii
        lights[:, 3] = 4.5 * radii + 1e-9
        lights[:, 4:7] = power[:, None] * _FIRE_LIGHT
        # The choice must not depend on the tile, or tiles would differ at their seams.
        worth = power * radii / (np.linalg.norm(lights[:, :3] - view.camera.target, axis=1) + view.camera.focus)
        return lights[np.argsort(-worth, kind="stable")[:MAX_LIGHTS]]

    def _array(self, number: int) -> tuple[moderngl.Buffer, moderngl.VertexArray]:
        if number not in self._arrays:
            layer = LAYERS[number]
            context, program = self._programs.context, self._programs.get(layer.shader, layer.name)
            set_uniforms(program, lifetime=layer.seconds, least_pixels=layer.pixels)
            rows, shape = context.buffer(reserve=64, dynamic=True), context.buffer(layer.shape().astype(np.float32))
            array = vertex_array(program, Stream(shape, _CORNER), Stream(rows, _PARTICLE, per_instance=True))
            self._arrays[number] = rows, array
        return self._arrays[number]
