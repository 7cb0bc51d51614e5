"""Draws 3D frames with OpenGL: tiles, exposures, bloom and reading back."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.core.columns import Pixels
from replaykit.core.errors import MachineError
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.bloom import Bloom
from replaykit.rendering.canvas import PATCH_PIXELS, Canvas
from replaykit.rendering.context import create_context, device_name, is_software
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.pipeline import OCCLUSION_SHARE, Device, Pipeline
from replaykit.rendering.programs import Programs, set_uniforms, vertex_array
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.shadow_windows import window_texels
from replaykit.rendering.textures import ImageCache
from replaykit.rendering.tile_view import Tile, TileView
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame

MAX_TILE_SIDE = 4096

_BLUR_SHARE = 0.0024
"""At an aperture of 1, the radius of the horizon's blur as a share of the picture's shorter side."""
_FEW_ACTORS = 1000
_LONG_LENS = math.radians(1)
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class _Offset(NamedTuple):
    """Where one exposure lies within the pixel, on the lens and on the sun, and among its frame's."""

    jitter: tuple[float, float]
    lens: tuple[float, float]
    sun: tuple[float, float] = (0.0, 0.0)
    exposure: float = 0.0


_CENTRED = _Offset((0.0, 0.0), (0.0, 0.0))


class GlRenderer:
    """A picture too large for one framebuffer is drawn in tiles."""

    def __init__(self, size: Size, quality: QualityPreset, stopwatch: Stopwatch, *, growing_ground: bool) -> None:
        self.size, self._quality, self._stopwatch = (0, 0), quality, stopwatch
        self._growing_ground, self._shadow_texels = growing_ground, window_texels(size)
        self._pipelines: dict[Hashable, Pipeline] = {}
        self._context = context = create_context()
        self._on_gpu = not is_software(device_name(context))
        self._images = ImageCache(context, on_gpu=self._on_gpu)
        context.gc_mode = "context_gc"
        self._programs, self._offsets = Programs(context, {}), _offsets(quality.exposures)
        try:
            self.resize(size)
        except MachineError:
            context.release()
            raise

    def resize(self, size: Size) -> None:
        if size == self.size:
            return
        with (context := self._context):
            limit = min(MAX_TILE_SIDE, context.info["GL_MAX_RENDERBUFFER_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"])
            # A tile is drawn too large all round, so that anti-aliasing and occlusion see across its seams.
            reach = OCCLUSION_SHARE * min(size) if self._quality.occlusion else 0
            self._overlap = PATCH_PIXELS * max(math.ceil(min(reach + 2, limit / 3) / PATCH_PIXELS), 2)
            self.size, self._tiles = size, _tiles(size, limit, self._overlap)
            self._spare_buffers: list[moderngl.Buffer] = []
            try:
                self._allocate(self._tiles[0][2:])
            except moderngl.Error as error:
                raise MachineError(f"OpenGL cannot draw {size[0]}x{size[1]} at this quality: {error}") from None
            context.gc()

    def _allocate(self, size: Size) -> None:
        context, programs = self._context, self._programs
        self._canvas = Canvas(programs, size, smooth=self._quality.smooth, on_gpu=self._on_gpu)
        self._finished = self._canvas.finished
        self._bloom = Bloom(programs, self.size) if self._quality.finish else None
        if len(self._offsets) > 1:
            self._sum = texture_framebuffer(context, size, "f4")
            self._expose, self._develop = (
                vertex_array(programs.get("exposure", name)) for name in ("EXPOSE", "DEVELOP")
            )

    def draw(self, views: Sequence[tuple[Frame, Camera]], look: str, aperture: float) -> Callable[[], Pixels]:
        """Begin a picture from a frame and a camera for each exposure, and return the function that collects it."""
        with self._context, self._stopwatch("drawing"):
            pipeline = self._pipeline(views[0][0], look)
            if len(self._tiles) > 1:
                pixels = self._draw_in_tiles(pipeline, views, aperture)
                return lambda: pixels
            self._draw_tile(pipeline, views, self._tiles[0], aperture)
            if self._bloom and pipeline.glows:
                self._bloom.gather(self._finished, self.size)
                self._bloom.add(self._finished, self._tiles[0], pipeline.look.bloom)
            return self._read_back()

    def close(self) -> None:
        self._context.release()

    def _pipeline(self, frame: Frame, look: str) -> Pipeline:
        key = look, frame.fog and (frame.fog.cell_size, frame.fog.levels.shape)
        pipeline = self._pipelines.get(key)
        if pipeline and self._growing_ground:
            pipeline.follow_ground(frame.world)
        elif pipeline is None or pipeline.world is not frame.world:
            with self._stopwatch("baking"):
                device = Device(
                    self._context, self._images, self._on_gpu, largest_point(self._context), self._shadow_texels
                )
                pipeline = Pipeline(device, frame.world, frame.fog, look, self._quality)
            self._pipelines[key] = pipeline
            self._context.gc()
        return pipeline

    def _read_back(self) -> Callable[[], Pixels]:
        """A GPU copies into one of a ring of buffers while the next frame is prepared. Software would gain nothing."""
        pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
        if not self._on_gpu:
            self._finished.read_into(pixels, components=4)
            return lambda: pixels
        buffer = (
            self._spare_buffers.pop(0)
            if self._spare_buffers
            else self._context.buffer(reserve=pixels.nbytes, dynamic=True)
        )
        self._finished.read_into(buffer, components=4)

        def collect() -> Pixels:
            with self._context, self._stopwatch("drawing"):
                buffer.read_into(pixels)
            self._spare_buffers.append(buffer)
            return pixels

        return collect

    def _draw_in_tiles(self, pipeline: Pipeline, views: Sequence[tuple[Frame, Camera]], aperture: float) -> Pixels:
        (width, height), overlap = self._finished.size, self._overlap
        if self._bloom:  # glow crosses seams, so take it from the whole picture drawn small enough for one tile
            scale = min(width / self.size[0], height / self.size[1])
            guide = max(round(self.size[0] * scale), 1), max(round(self.size[1] * scale), 1)
            self._draw_exposure(pipeline, *views[len(views) // 2], guide, Tile(0, 0, width, height))
            self._bloom.gather(self._finished, guide)
        pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
        for tile in self._tiles:
            self._draw_tile(pipeline, views, tile, aperture)
            if self._bloom:
                self._bloom.add(self._finished, tile, pipeline.look.bloom)
            part = pixels[tile.y + overlap : tile.y + height - overlap, tile.x + overlap : tile.x + width - overlap]
            read = self._finished.read((overlap, overlap, part.shape[1], part.shape[0]), components=4)
            part[:] = np.frombuffer(read, np.uint8).reshape(part.shape)
        return pixels

    def _draw_tile(
        self, pipeline: Pipeline, views: Sequence[tuple[Frame, Camera]], tile: Tile, aperture: float
    ) -> None:
        context = self._context
        if len(self._offsets) == 1:
            self._draw_exposure(pipeline, *views[0], self.size, tile)
            return
        self._sum.clear()
        for (frame, camera), offset in zip(views, self._offsets, strict=True):
            radius = aperture * _BLUR_SHARE * 2 * camera.half_extents(1)[0] * camera.focus
            lens = radius * offset.lens[0], radius * offset.lens[1]
            self._draw_exposure(pipeline, frame, camera, self.size, tile, offset._replace(lens=lens))
            context.enable_only(moderngl.BLEND)
            context.blend_func = moderngl.ONE, moderngl.ONE
            _copy(self._expose, self._finished, self._sum)
        context.enable_only(moderngl.NOTHING)
        set_uniforms(self._develop.program, exposures=len(self._offsets), origin=tile[:2])
        _copy(self._develop, self._sum, self._finished)

    def _draw_exposure(
        self, pipeline: Pipeline, frame: Frame, camera: Camera, size: Size, tile: Tile, offset: _Offset = _CENTRED
    ) -> None:
        with self._stopwatch("culling"):
            pipeline.load(frame, TileView(camera, size, tile, _near_plane(camera, frame), *offset))
        pipeline.draw(self._canvas)


def largest_point(context: moderngl.Context) -> float:
    return float(context.info["GL_POINT_SIZE_RANGE"][1])


def _near_plane(camera: Camera, frame: Frame) -> float:
    """Return a distance as far out as is safe, for the sake of depth precision."""
    if camera.fov < _LONG_LENS and camera.pitch < -1:  # it is far above all that there is
        return camera.focus / 2
    (x, y, z), actors, world = camera.position.tolist(), frame.actors, frame.world
    safe = min(0.02 * camera.focus, 0.25 * (y - float(world.ground(x, z))))
    if 0 < len(actors.ids) <= _FEW_ACTORS:  # one may fly close by a camera that looks far off
        gaps = np.linalg.norm(actors.positions - camera.position, axis=1) - actors.sizes
        safe = min(safe, float(np.maximum(gaps / 2, 0.02 * actors.sizes)[actors.sizes > 0].min(initial=np.inf)))
        return max(safe, 0.02 * float(actors.sizes[actors.sizes > 0].min(initial=world.actor_size)))
    return max(safe, 0.02 * world.actor_size)


def _copy(shader: moderngl.VertexArray, source: moderngl.Framebuffer, target: moderngl.Framebuffer) -> None:
    bind_color(source)
    target.use()
    shader.render(vertices=3)


def _tiles(size: Size, limit: int, overlap: int) -> list[Tile]:
    """Divide a picture evenly, along the lines between the anti-aliasing's patches."""
    if max(size) <= limit:
        return [Tile(0, 0, *size)]
    counts = [math.ceil(side / (limit - 2 * overlap)) for side in size]
    width, height = (
        PATCH_PIXELS * math.ceil(side / count / PATCH_PIXELS) for side, count in zip(size, counts, strict=True)
    )
    return [
        Tile(x - overlap, y - overlap, width + 2 * overlap, height + 2 * overlap)
        for y in range(0, size[1], height)
        for x in range(0, size[0], width)
    ]


def _offsets(count: int) -> list[_Offset]:
    """Spread exposures over the pixel, the lens and the sun, in orders that are unlike that of time."""
    offsets = []
    for number in range(count):
        jitter = ((number * 3 % count + 0.5) / count - 0.5, (number * 7 % count + 0.5) / count - 0.5)
        lens, sun = (_on_disc(number * factor % count, count) for factor in (11, 5))
        offsets.append(_Offset(jitter, lens, sun, number / count))
    return offsets


def _on_disc(number: int, count: int) -> tuple[float, float]:
    radius, angle = math.sqrt((number + 0.5) / count), number * _GOLDEN_ANGLE
    return radius * math.cos(angle), radius * math.sin(angle)
