"""The renderer's one entrance: draw this scene from this camera."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import moderngl
import numpy as np

from replaykit.core.columns import Pixels
from replaykit.core.errors import MachineError
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.gl.bloom import Bloom
from replaykit.gl.canvas import canvas, sample
from replaykit.gl.context import create_context, device_name, is_software
from replaykit.gl.programs import Programs, set_uniforms, vertex_array
from replaykit.gl.smoothing import PATCH_PIXELS, Smoothing
from replaykit.gl.view import Tile, View
from replaykit.gl.world import QUALITIES, World
from replaykit.scene.camera import Camera
from replaykit.survey.cues import CueSource
from replaykit.survey.source import Scene
from replaykit.survey.survey import Survey

MAX_TILE_SIDE = 4096

_OVERLAP = 2 * PATCH_PIXELS
"""A tile is drawn this much too large all round, so that smoothing sees across its seams."""
_BLUR_SHARE = 0.0024
"""At an aperture of 1, the radius of the horizon's blur as a share of the picture's shorter side."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

Instant = Callable[[float], tuple[Scene, Camera]]
"""Gives the scene and the camera at a part of the time that the shutter is open, from -0.5 to 0.5."""
Pending = Callable[[], Pixels]
"""A picture on its way. Call it once, for rows of RGBX pixels from the top."""


class _Exposure(NamedTuple):
    moment: float
    jitter: tuple[float, float]
    lens: tuple[float, float]


class Renderer:
    """Use it in a `with` block. A picture too large for one framebuffer is drawn in tiles."""

    def __init__(self, size: Size, quality: str, stopwatch: Stopwatch) -> None:
        self.size, self._quality, self._stopwatch = (0, 0), QUALITIES[quality], stopwatch
        self._worlds: dict[tuple[str, CueSource], World] = {}
        self._context = context = create_context()
        self.device = device_name(context)
        self._on_gpu = not is_software(self.device)
        context.gc_mode = "context_gc"
        self._programs, self._exposures = Programs(context, {}), _exposures(self._quality.exposures)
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
            self.size, self._tiles = size, _tiles(size, limit)
            self._spare_buffers: list[moderngl.Buffer] = []
            try:
                self._allocate(self._tiles[0][2:])
            except moderngl.Error as error:
                raise MachineError(f"OpenGL cannot draw {size[0]}x{size[1]} at this quality: {error}") from None
            context.gc()

    def _allocate(self, size: Size) -> None:
        context, programs = self._context, self._programs
        self._samples = min(4, context.max_samples) if self._quality.smooth and self._on_gpu else 0
        self._smoothing = Smoothing(programs, size) if self._quality.smooth and not self._samples else None
        self._finished = canvas(context, size)
        color = (
            context.renderbuffer(size, samples=self._samples) if self._samples else self._finished.color_attachments[0]
        )
        self._drawn = context.framebuffer(color, context.depth_renderbuffer(size, samples=self._samples))
        self._bloom = Bloom(programs, self.size) if self._quality.finish else None
        if len(self._exposures) > 1:
            self._sum = canvas(context, size, "f4")
            self._expose, self._develop = (
                vertex_array(programs.get("exposure", name)) for name in ("EXPOSE", "DEVELOP")
            )

    def draw(self, instant: Instant, survey: Survey, look: str, aperture: float = 1.0) -> Pending:
        with self._context, self._stopwatch("drawing"):
            if (look, survey.cues) not in self._worlds:
                fog = instant(0)[0].fog
                with self._stopwatch("baking"):
                    self._worlds[look, survey.cues] = World(
                        self._context, survey.setting, survey.cues, fog, look, self._quality, self._stopwatch
                    )
            world = self._worlds[look, survey.cues]
            world.follow(survey.setting)
            if len(self._tiles) > 1:
                pixels = self._draw_in_tiles(world, instant, aperture)
                return lambda: pixels
            self._draw_tile(world, instant, self._tiles[0], aperture)
            if self._bloom and world.glows:
                self._bloom.gather(self._finished, self.size)
                self._bloom.add(self._finished, self._tiles[0], world.look.bloom)
            return self._read_back()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._context.release()

    def _read_back(self) -> Pending:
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

    def _draw_in_tiles(self, world: World, instant: Instant, aperture: float) -> Pixels:
        width, height = self._finished.size
        if self._bloom:  # glow crosses seams, so take it from the whole picture drawn small enough for one tile
            scale = min(width / self.size[0], height / self.size[1])
            guide = max(round(self.size[0] * scale), 1), max(round(self.size[1] * scale), 1)
            scene, pose = instant(0)
            self._shoot(world, scene, View(pose, guide, Tile(0, 0, width, height), world.near(pose)))
            self._bloom.gather(self._finished, guide)
        pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
        for tile in self._tiles:
            self._draw_tile(world, instant, tile, aperture)
            if self._bloom:
                self._bloom.add(self._finished, tile, world.look.bloom)
            part = pixels[tile.y + _OVERLAP : tile.y + height - _OVERLAP, tile.x + _OVERLAP : tile.x + width - _OVERLAP]
            read = self._finished.read((_OVERLAP, _OVERLAP, part.shape[1], part.shape[0]), components=4)
            part[:] = np.frombuffer(read, np.uint8).reshape(part.shape)
        return pixels

    def _draw_tile(self, world: World, instant: Instant, tile: Tile, aperture: float) -> None:
        context = self._context
        if len(self._exposures) == 1:
            scene, pose = instant(0)
            self._shoot(world, scene, View(pose, self.size, tile, world.near(pose)))
            return
        self._sum.clear()
        for moment, jitter, (across, up) in self._exposures:
            scene, pose = instant(moment)
            radius = aperture * _BLUR_SHARE * 2 * math.tan(pose.fov / 2) * pose.focus
            self._shoot(
                world, scene, View(pose, self.size, tile, world.near(pose), jitter, (radius * across, radius * up))
            )
            context.enable_only(moderngl.BLEND)
            context.blend_func = moderngl.ONE, moderngl.ONE
            _copy(self._expose, self._finished, self._sum)
        context.enable_only(moderngl.NOTHING)
        set_uniforms(self._develop.program, exposures=len(self._exposures), origin=tile[:2])
        _copy(self._develop, self._sum, self._finished)

    def _shoot(self, world: World, scene: Scene, view: View) -> None:
        world.draw(scene, view, self._drawn, self._smoothing)
        if self._samples:
            self._context.copy_framebuffer(self._finished, self._drawn)


def _copy(shader: moderngl.VertexArray, source: moderngl.Framebuffer, target: moderngl.Framebuffer) -> None:
    sample(source)
    target.use()
    shader.render(vertices=3)


def _tiles(size: Size, limit: int) -> list[Tile]:
    """Divide a picture evenly, along the lines between smoothing's patches."""
    if max(size) <= limit:
        return [Tile(0, 0, *size)]
    counts = [math.ceil(side / (limit - 2 * _OVERLAP)) for side in size]
    width, height = (
        PATCH_PIXELS * math.ceil(side / count / PATCH_PIXELS) for side, count in zip(size, counts, strict=True)
    )
    return [
        Tile(x - _OVERLAP, y - _OVERLAP, width + 2 * _OVERLAP, height + 2 * _OVERLAP)
        for y in range(0, size[1], height)
        for x in range(0, size[0], width)
    ]


def _exposures(count: int) -> list[_Exposure]:
    """Spread exposures over the shutter's time, the pixel and the lens, with no order in common."""
    exposures = []
    for number in range(count):
        jitter = ((number * 3 % count + 0.5) / count - 0.5, (number * 7 % count + 0.5) / count - 0.5)
        spiral = number * 11 % count
        radius, angle = math.sqrt((spiral + 0.5) / count), spiral * _GOLDEN_ANGLE
        exposures.append(
            _Exposure((number + 0.5) / count - 0.5, jitter, (radius * math.cos(angle), radius * math.sin(angle)))
        )
    return exposures
