"""Draws pictures with OpenGL. It holds the context, a pipeline for each world and look, and reads pixels back."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from itertools import cycle, islice
from typing import cast

import moderngl
import numpy as np

from replaykit.core.columns import Pixels, Raster
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.context import create_context, device_name, is_software
from replaykit.rendering.gl_mixer import Drawn, GlMixer
from replaykit.rendering.glyph_atlas import GlyphAtlas
from replaykit.rendering.image_mixer import mix_images
from replaykit.rendering.layers import Layer, PaneView
from replaykit.rendering.letterbox import letterboxed
from replaykit.rendering.measuring import MeasurePipeline
from replaykit.rendering.pipeline import Device, Pipeline
from replaykit.rendering.programs import Programs
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.shadow_windows import window_texels
from replaykit.rendering.textures import ImageCache, RecentTextures
from replaykit.rendering.tiles import largest_side
from replaykit.rendering.view_target import Views, ViewTarget
from replaykit.scene.camera import Camera

_KEPT_SIZES, _KEPT_PIPELINES = 6, 20


class GlRenderer:
    """`size` is that of the first picture, and fixes how fine shadows are."""

    def __init__(
        self, size: Size, quality: QualityPreset, stopwatch: Stopwatch, *, growing_ground: bool, alpha: bool
    ) -> None:
        self._quality, self._stopwatch, self._growing_ground = quality, stopwatch, growing_ground
        self._context = context = create_context()
        context.gc_mode = "context_gc"
        on_gpu, programs = not is_software(device_name(context)), Programs(context, {})
        self._device = Device(
            context,
            ImageCache(context, on_gpu=on_gpu),
            RecentTextures(context),
            GlyphAtlas(context),
            on_gpu,
            largest_point(context),
            window_texels(size),
        )
        self._target = lru_cache(_KEPT_SIZES)(
            partial(ViewTarget, programs, quality=quality, stopwatch=stopwatch, on_gpu=on_gpu)
        )
        self._mixer = lru_cache(1)(partial(GlMixer, programs, self._device.recent, alpha=alpha))
        self._measurer = lru_cache(_KEPT_PIPELINES)(partial(MeasurePipeline, self._device))
        self._pipelines: dict[Hashable, Pipeline] = {}
        self._spare_buffers: list[moderngl.Buffer] = []

    def draw(self, layers: Sequence[Layer], size: Size) -> Callable[[], Pixels]:
        """Begin a picture, and return the function that collects it."""
        with self._context, self._stopwatch("drawing"):
            self._context.gc()
            if max(size) <= largest_side(self._context):
                return self._read_back(self._mixer(size).mix(layers, self._draw_view))
            pixels = mix_images(layers, size, self._pixels_of)
            return lambda: pixels

    def measure(self, view: PaneView, measure: str) -> Raster:
        frame, camera = view.exposures[0]
        assert isinstance(camera, Camera)
        with self._context, self._stopwatch("drawing"):
            self._context.gc()
            look = view.look or frame.world.stage.look
            pipeline = self._measurer(frame.world, look, view.background, self._quality, measure)
            return pipeline.draw(frame, camera, view.box.size)

    def close(self) -> None:
        self._context.release()

    def _draw_view(self, view: PaneView) -> Drawn:
        if not view.is_3d:
            return letterboxed(view)
        views = cast(Views, list(islice(cycle(view.exposures), self._quality.exposures)))
        pipeline = self._pipeline(view)
        return self._target(view.box.size, matte=pipeline.look.plain).draw(pipeline, views, view.aperture)

    def _pixels_of(self, view: PaneView) -> Pixels:
        drawn = self._draw_view(view)
        if isinstance(drawn, moderngl.Framebuffer):
            drawn = np.frombuffer(drawn.read(components=4), np.uint8).reshape(drawn.height, drawn.width, 4).copy()
        elif not view.is_3d:
            return drawn.copy()
        if not view.is_cut_out:
            drawn[..., 3] = 255
        return drawn

    def _pipeline(self, view: PaneView) -> Pipeline:
        frame = view.exposures[0].frame
        world, look = frame.world, view.look or frame.world.stage.look
        # Ground that grows brings a new world each time, with the same centre.
        place = id(world.centre if self._growing_ground else world)
        key = place, look, view.background, frame.fog and (frame.fog.cell_size, frame.fog.levels.shape)
        if (pipeline := self._pipelines.pop(key, None)) is None:
            with self._stopwatch("baking"):
                pipeline = Pipeline(self._device, world, frame.fog, look, view.background, self._quality)
        elif self._growing_ground:
            pipeline.follow_ground(world)
        self._pipelines[key] = pipeline
        if len(self._pipelines) > _KEPT_PIPELINES:
            del self._pipelines[next(iter(self._pipelines))]
        return pipeline

    def _read_back(self, picture: moderngl.Framebuffer) -> Callable[[], Pixels]:
        """A GPU copies into one of a ring of buffers while the next frame is prepared. Software would gain nothing."""
        pixels = np.empty((picture.height, picture.width, 4), np.uint8)
        if not self._device.on_gpu:
            picture.read_into(pixels, components=4)
            return lambda: pixels
        self._spare_buffers = [buffer for buffer in self._spare_buffers if buffer.size == pixels.nbytes]
        buffer = (
            self._spare_buffers.pop(0)
            if self._spare_buffers
            else self._context.buffer(reserve=pixels.nbytes, dynamic=True)
        )
        picture.read_into(buffer, components=4)

        def collect() -> Pixels:
            with self._context, self._stopwatch("drawing"):
                buffer.read_into(pixels)
            self._spare_buffers.append(buffer)
            return pixels

        return collect


def largest_point(context: moderngl.Context) -> float:
    return float(context.info["GL_POINT_SIZE_RANGE"][1])
