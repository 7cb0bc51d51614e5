"""Draws pictures with OpenGL. It holds the context, a pipeline for each world and look, and reads pixels back."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import cycle, islice
from typing import cast

import moderngl
import numpy as np

from replaykit.core.columns import Pixels, Raster
from replaykit.core.errors import MachineError
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.context import create_context, device_name, takes_gpu_path
from replaykit.rendering.gl_mixer import Drawn, GlMixer
from replaykit.rendering.glyph_atlas import GlyphAtlas
from replaykit.rendering.image_mixer import mix_images
from replaykit.rendering.layers import Layer, PaneView
from replaykit.rendering.letterbox import letterboxed
from replaykit.rendering.measuring import MeasurePipeline
from replaykit.rendering.pipeline import Device, Pipeline
from replaykit.rendering.programs import Programs
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.read_back import ReadBack
from replaykit.rendering.shadow_windows import window_texels
from replaykit.rendering.textures import ImageCache, RecentTextures
from replaykit.rendering.tiles import largest_side
from replaykit.rendering.view_target import Views, ViewTarget
from replaykit.scene.camera import Camera

_KEPT_SIZES, _KEPT_PIPELINES = 6, 20
_NO_ERROR, _KINDS_OF_ERROR = "GL_NO_ERROR", 8


class GlRenderer:
    """`size` is that of the first picture, and fixes how fine shadows are."""

    def __init__(
        self,
        size: Size,
        quality: QualityPreset,
        stopwatch: Stopwatch,
        *,
        growing_ground: bool,
        alpha: bool,
        may_give_yuv: bool,
    ) -> None:
        self._quality, self._stopwatch, self._growing_ground = quality, stopwatch, growing_ground
        self._context = context = create_context()
        context.gc_mode = "context_gc"
        self._name = device_name(context)
        on_gpu, programs = takes_gpu_path(self._name), Programs(context, {})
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
        self._read_back = lru_cache(1)(partial(ReadBack, programs, on_gpu=on_gpu, may_give_yuv=may_give_yuv))
        for _ in range(_KINDS_OF_ERROR):  # moderngl has asked about features that an older OpenGL does not know
            _ = context.error

    def draw(self, layers: Sequence[Layer], size: Size) -> Callable[[], Pixels]:
        """Begin a picture, and return the function that collects it."""
        with self._drawing():
            self._context.gc()
            if max(size) <= largest_side(self._context):
                picture = self._mixer(size).mix(layers, self._draw_view)
                return partial(self._collect, self._read_back(size).begin(picture))
            pixels = mix_images(layers, size, self._pixels_of)
            return lambda: pixels

    def measure(self, view: PaneView, measure: str) -> Raster:
        frame, camera = view.exposures[0]
        assert isinstance(camera, Camera)
        with self._drawing():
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

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        """Make the context current. OpenGL skips what it cannot do, so any error of its own stops the film."""
        with self._context, self._stopwatch("drawing"):
            try:
                yield
                if (code := self._context.error) != _NO_ERROR:
                    raise moderngl.Error(code)
            except moderngl.Error as error:
                raise MachineError(
                    f"OpenGL could not draw on {self._name}: {error}; if it is short of memory, try a smaller --size"
                ) from None

    def _collect(self, collect: Callable[[], Pixels]) -> Pixels:
        with self._drawing():
            return collect()


def largest_point(context: moderngl.Context) -> float:
    return float(context.info["GL_POINT_SIZE_RANGE"][1])
