"""Draws cues. The shaders make each particle from its cue and its age, so nothing is carried between frames."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.assets.primitives import ball
from replaykit.core.columns import Floats, Ints
from replaykit.gl.programs import Programs, set_uniforms, stream, vertex_array
from replaykit.gl.view import MAX_LIGHTS, View
from replaykit.survey.cues import CUE, MAX_FLIGHT_SECONDS, CueSource
from replaykit.survey.setting import Setting

# A `CUE` row seen as floats, with its age written over its time.
ROW_LAYOUT = "age:1 _:1 origin:3 strength:1 end:3 duration:1 color:3 seed:1"
AGE, ORIGIN, STRENGTH = 0, slice(2, 5), 5
ROW_FLOATS = 14

_BATCH_SECONDS = 0.5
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
        stage: when in the frame it is drawn, and so how it blends.
        seconds: how long it lasts, after any flight.
        reach: how far it strays from its cue, in actor sizes at strength 1.
        pixels: it fades away as an actor at its place shrinks to this size on screen.
    """

    effect: str
    stage: str
    shader: str
    name: str
    shape: Callable[[], Floats]
    seconds: float
    reach: float
    pixels: float = 0.0


LAYERS = (
    EffectLayer("explosion", "stain", "decal", "SCORCH", partial(_bands, 10, 2), 16.0, 3, 1.5),
    EffectLayer("explosion", "mark", "decal", "SHOCK", partial(_bands, 28, 1), 0.55, 6),
    EffectLayer("order", "mark", "decal", "ORDER", partial(_bands, 36, 1, 2), 1.8, 7),
    EffectLayer("capture", "mark", "decal", "CAPTURE", partial(_bands, 56, 1, 2), 2.6, 22),
    EffectLayer("explosion", "solid", "chunk", "FIRE", partial(_balls, 9), 0.95, 6),
    EffectLayer("explosion", "solid", "chunk", "DEBRIS", partial(_shards, 14), 1.5, 9, 4),
    EffectLayer("death", "solid", "chunk", "SHATTER", partial(_shards, 6), 0.8, 2, 9),
    EffectLayer("explosion", "smoke", "smoke", "PUFF", partial(_quads, 5), 3.2, 11),
    EffectLayer("death", "glow", "streak", "SOUL", partial(_quads, 1), 3.0, 6, 3),
    EffectLayer("spawn", "glow", "streak", "SPAWN", partial(_quads, 1), 0.6, 3, 3),
    EffectLayer("order", "glow", "streak", "BEACON", partial(_quads, 1), 1.8, 9),
    EffectLayer("capture", "glow", "streak", "PILLAR", partial(_quads, 13), 2.6, 45),
    EffectLayer("hit", "glow", "streak", "SPARKS", partial(_quads, 4), 0.3, 2, 7),
    EffectLayer("throw", "glow", "streak", "GRENADE", partial(_quads, 8), 0.0, 2),
    EffectLayer("shot", "glow", "streak", "BOLT", partial(_quads, 1), 0.06, 1),
    EffectLayer("shot", "glow", "streak", "MUZZLE", partial(_quads, 1), 0.0, 1, 12),
    # The last layer's cues also light what is round them.
    EffectLayer("explosion", "glow", "streak", "FLASH", partial(_quads, 15), 0.8, 9),
)


class _Batch(NamedTuple):
    """Every showing of a cue in a layer during half a second, sorted by layer. `starts` has each layer's first."""

    rows: Floats
    starts: Ints
    begins: Floats
    ends: Floats
    middles: Floats
    reaches: Floats
    ranges: Floats


class Effects:
    def __init__(self, programs: Programs, setting: Setting, cues: CueSource) -> None:
        self._programs, self._size, self._cues = programs, setting.actor_size, cues
        self._kinds: dict[str, list[str]] = {layer.effect: [] for layer in LAYERS}
        for kind in cues.kinds:
            if (style := setting.scenery.cue_styles.get(kind)) and style.effect:
                self._kinds[style.effect].append(kind)
        self._arrays: dict[int, tuple[moderngl.Buffer, moderngl.VertexArray]] = {}
        self._shown: dict[str, list[tuple[moderngl.VertexArray, int]]] = {}
        self._batch = lru_cache(maxsize=2)(self._gather)

    def load(self, time: float, view: View) -> Floats:
        """Upload the cues that show at a replay time, and return the lights that they cast."""
        self._shown = {}
        batch = self._batch(math.floor(time / _BATCH_SECONDS), self._cues.revision)
        if not len(batch.rows):
            return np.zeros((0, 8))
        batch.rows[:, AGE] = time - batch.begins
        alive = (batch.begins <= time) & (time < batch.ends)
        inside, depths = view.measure(batch.middles)
        chosen = np.flatnonzero(alive & (inside > -batch.reaches) & (depths < batch.ranges * view.focal))
        rows = batch.rows.take(chosen, axis=0)
        for number, (start, end) in enumerate(pairwise(chosen.searchsorted(batch.starts).tolist())):
            if end > start:
                buffer, array = self._array(number)
                stream(buffer, rows[start:end])
                self._shown.setdefault(LAYERS[number].stage, []).append((array, end - start))
        flashes = slice(batch.starts[-2], None)
        return self._lights(batch.rows[flashes][alive[flashes]], view)

    @property
    def showing(self) -> bool:
        return bool(self._shown)

    def draw(self, stage: str) -> None:
        for array, count in self._shown.get(stage, ()):
            array.render(instances=count)

    def _gather(self, number: int, _revision: int) -> _Batch:
        opening, found = number * _BATCH_SECONDS, {}
        for effect, kinds in self._kinds.items():
            start = opening - max(layer.seconds for layer in LAYERS if layer.effect == effect) - MAX_FLIGHT_SECONDS
            parts = [self._cues.between(kind, start, opening + 1.01 * _BATCH_SECONDS) for kind in kinds]
            cues = np.concatenate([np.zeros(0, CUE), *parts])
            found[effect] = cues, cues["time"] + cues["duration"]
        parts = [found[layer.effect][0].compress(found[layer.effect][1] + layer.seconds >= opening) for layer in LAYERS]
        cues, counts = np.concatenate(parts), [len(part) for part in parts]
        seconds, reaches, pixels = np.repeat(
            [(layer.seconds, layer.reach, layer.pixels) for layer in LAYERS], counts, axis=0
        ).T
        scales = self._size * np.maximum(cues["strength"], 1)
        lengths = np.abs(cues["end"] - cues["position"]) @ np.full(3, 0.5)
        return _Batch(
            rows=cues.view(np.float32).reshape(-1, ROW_FLOATS),
            starts=np.cumsum([0, *counts]),
            begins=cues["time"].copy(),
            ends=cues["time"] + cues["duration"] + seconds,
            middles=(cues["position"] + cues["end"]) / 2,
            reaches=lengths + reaches * scales,
            ranges=scales / np.maximum(pixels, 1e-9),
        )

    def _lights(self, blasts: Floats, view: View) -> Floats:
        ages, radii = blasts[:, AGE] / LAYERS[-1].seconds, 3 * self._size * blasts[:, STRENGTH]
        power = np.minimum(ages * 25, 1) * (1 - ages) ** 2
        lights = np.zeros((len(blasts), 8))
        lights[:, :3], lights[:, 3], lights[:, 4:7] = (
            blasts[:, ORIGIN],
            4.5 * radii + 1e-9,
            power[:, None] * _FIRE_LIGHT,
        )
        lights[:, 1] += 0.6 * radii
        # The choice must not depend on the tile, or tiles would differ at their seams.
        worth = power * radii / (np.linalg.norm(lights[:, :3] - view.pose.target, axis=1) + view.pose.focus)
        return lights[np.argsort(-worth, kind="stable")[:MAX_LIGHTS]]

    def _array(self, number: int) -> tuple[moderngl.Buffer, moderngl.VertexArray]:
        if number not in self._arrays:
            layer = LAYERS[number]
            context, program = self._programs.context, self._programs.get(layer.shader, layer.name)
            set_uniforms(program, lifetime=layer.seconds, least_pixels=layer.pixels)
            rows, shape = context.buffer(reserve=64, dynamic=True), context.buffer(layer.shape().astype(np.float32))
            self._arrays[number] = rows, vertex_array(program, (shape, "corner:3 part:1"), (rows, ROW_LAYOUT + " /i"))
        return self._arrays[number]
