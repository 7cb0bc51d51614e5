"""The renderer's one entrance: draw this scene from this camera."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

import moderngl
import numpy as np

from replaykit.core.errors import MachineError
from replaykit.core.options import Size
from replaykit.core.pose import Pose
from replaykit.core.stopwatch import Stopwatch
from replaykit.gl.bloom import Bloom
from replaykit.gl.canvas import canvas, sample
from replaykit.gl.context import create_context, device_name, is_software
from replaykit.gl.programs import Programs, set_uniforms, vertex_array
from replaykit.gl.smoothing import Smoothing
from replaykit.gl.view import Tile, View
from replaykit.gl.world import QUALITIES, World
from replaykit.survey.source import Pixels, Scene
from replaykit.survey.survey import Survey

MAX_TILE_SIDE = 4096

_BLUR_SHARE = 0.0028
"""At an aperture of 1, the radius of the horizon's blur as a share of the picture's shorter side."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

Instant = Callable[[float], tuple[Scene, Pose]]
"""Gives the scene and the camera at a part of the time that the shutter is open, from -0.5 to 0.5."""


class _Exposure(NamedTuple):
    moment: float
    jitter: tuple[float, float]
    lens: tuple[float, float]


class Renderer:
    """Use it in a `with` block. A picture too large for one framebuffer is drawn in tiles."""

    def __init__(self, size: Size, quality: str, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch
        self.size, self._quality = size, QUALITIES[quality]
        self._worlds: dict[str, World] = {}
        self._context = context = create_context()
        limit = min(MAX_TILE_SIDE, context.info["GL_MAX_RENDERBUFFER_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"])
        width, height = self._tile_size = _even_part(size[0], limit), _even_part(size[1], limit)
        self._tiles = [Tile(x, y, width, height) for y in range(0, size[1], height) for x in range(0, size[0], width)]
        self._exposures = _exposures(self._quality.exposures)
        try:
            self._allocate()
        except moderngl.Error as error:
            context.release()
            raise MachineError(f"OpenGL cannot draw {width}x{height} at {quality} quality: {error}") from None

    def _allocate(self) -> None:
        context, size, programs = self._context, self._tile_size, Programs(self._context, {})
        software = is_software(device_name(context))
        samples = min(4, context.max_samples) if self._quality.smooth and not software else 0
        self._smoothing = Smoothing(programs, size) if self._quality.smooth and software else None
        self._finished = canvas(context, size)
        color = context.renderbuffer(size, samples=samples) if samples else self._finished.color_attachments[0]
        self._drawn = context.framebuffer(color, context.depth_renderbuffer(size, samples=samples))
        self._multisampled = bool(samples)
        self._bloom = Bloom(programs, self.size) if self._quality.finish else None
        if len(self._exposures) > 1:
            self._sum = canvas(context, size, "f4")
            self._expose, self._develop = (
                vertex_array(programs.get("exposure", name)) for name in ("EXPOSE", "DEVELOP")
            )

    def draw(self, instant: Instant, survey: Survey, look: str, aperture: float = 1.0) -> Pixels:
        """Return rows of RGBX pixels from the top. Every call gives the same survey."""
        with self._context, self._stopwatch("drawing"):
            if look not in self._worlds:
                with self._stopwatch("baking"):
                    self._worlds[look] = World(
                        self._context, survey.setting, survey.cues, look, self._quality, self._stopwatch
                    )
            world, whole = self._worlds[look], len(self._tiles) == 1
            if self._bloom and not whole:
                self._guide_bloom(self._bloom, world, *instant(0))
            pixels = np.empty((self.size[1], self.size[0], 4), np.uint8)
            for tile in self._tiles:
                self._draw_tile(world, instant, tile, aperture)
                if self._bloom and (world.glows or not whole):
                    if whole:
                        self._bloom.gather(self._finished)
                    self._bloom.add(self._finished, tile, world.look.bloom)
                if whole:
                    self._finished.read_into(pixels, components=4)
                else:
                    part = pixels[tile.y : tile.y + tile.height, tile.x : tile.x + tile.width]
                    read = self._finished.read((0, 0, part.shape[1], part.shape[0]), components=4)
                    part[:] = np.frombuffer(read, np.uint8).reshape(part.shape)
            return pixels

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._context.release()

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
            self._copy(self._expose, self._finished, self._sum)
        context.enable_only(moderngl.NOTHING)
        set_uniforms(self._develop.program, exposures=len(self._exposures), origin=tile[:2])
        self._copy(self._develop, self._sum, self._finished)

    def _shoot(self, world: World, scene: Scene, view: View) -> None:
        world.draw(scene, view, self._drawn, self._smoothing)
        if self._multisampled:
            self._context.copy_framebuffer(self._finished, self._drawn)

    def _guide_bloom(self, bloom: Bloom, world: World, scene: Scene, pose: Pose) -> None:
        """Glow crosses seams, so take it from the whole picture drawn small enough for one tile.

        The picture is squeezed into the tile, which keeps the level of detail that it has at full size.
        """
        self._shoot(world, scene, View(pose, self.size, Tile(0, 0, *self.size), world.near(pose)))
        bloom.gather(self._finished)

    @staticmethod
    def _copy(shader: moderngl.VertexArray, source: moderngl.Framebuffer, target: moderngl.Framebuffer) -> None:
        sample(source)
        target.use()
        shader.render(vertices=3)


def _even_part(side: int, limit: int) -> int:
    """Return a tile's side. Where there are several it is even, so that derivatives pair the same pixels."""
    return side if side <= limit else 2 * math.ceil(side / math.ceil(side / (limit & ~1)) / 2)


def _exposures(count: int) -> list[_Exposure]:
    """Spread exposures over the shutter's time, the pixel and the lens, with no order in common."""
    exposures = []
    for number in range(count):
        jitter = ((number * 3 % count + 0.5) / count - 0.5, (number * 5 % count + 0.5) / count - 0.5)
        spiral = number * 7 % count
        radius, angle = math.sqrt((spiral + 0.5) / count), spiral * _GOLDEN_ANGLE
        exposures.append(
            _Exposure((number + 0.5) / count - 0.5, jitter, (radius * math.cos(angle), radius * math.sin(angle)))
        )
    return exposures
