"""Draws one view of a world: its tiles, its exposures and its bloom."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import moderngl
import numpy as np

from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.rendering.bloom import Bloom
from replaykit.rendering.canvas import PATCH_PIXELS, Canvas
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.pipeline import OCCLUSION_SHARE, Pipeline
from replaykit.rendering.programs import Programs, set_uniforms, vertex_array
from replaykit.rendering.quality import QualityPreset
from replaykit.rendering.tile_view import Tile, TileView, near_plane
from replaykit.rendering.tiles import largest_side, tiles_of
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame

Views = Sequence[tuple[Frame, Camera]]

_BLUR_SHARE = 0.0024
"""At an aperture of 1, the radius of the horizon's blur as a share of the picture's shorter side."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class _Offset(NamedTuple):
    """Where one exposure lies within the pixel, on the lens and on the sun, and among its frame's, as in `TileView`."""

    jitter: tuple[float, float]
    lens: tuple[float, float]
    sun: tuple[float, float] = (0.0, 0.0)
    exposure: float = 0.0
    leeway: tuple[float, float] = (0.0, 0.0)


_CENTRED = _Offset((0.0, 0.0), (0.0, 0.0))


class ViewTarget:
    """The framebuffers for views of one size. One that is too large for a framebuffer is drawn in tiles."""

    def __init__(
        self, programs: Programs, size: Size, quality: QualityPreset, stopwatch: Stopwatch, *, matte: bool, on_gpu: bool
    ) -> None:
        self._context, self._size, self._stopwatch = programs.context, size, stopwatch
        self._on_gpu = on_gpu
        self._offsets, limit = _offsets(quality.exposures), largest_side(self._context)
        # A tile is drawn too large all round, so that anti-aliasing and occlusion see across its seams.
        reach = OCCLUSION_SHARE * min(size) if quality.occlusion else 0
        self._overlap = PATCH_PIXELS * max(math.ceil(min(reach + 2, limit / 3) / PATCH_PIXELS), 2)
        self._tiles = tiles_of(size, limit, self._overlap)
        self._canvas = Canvas(programs, self._tiles[0][2:], smooth=quality.smooth, matte=matte, on_gpu=on_gpu)
        self._finished = self._canvas.finished
        self._bloom = Bloom(programs, size) if quality.finish else None
        if len(self._offsets) > 1:
            self._sum = texture_framebuffer(self._context, self._finished.size, "f4", matte=matte)
            self._expose, self._develop = (
                vertex_array(programs.get("exposure", name, f"MATTE {matte:d}")) for name in ("EXPOSE", "DEVELOP")
            )

    def draw(self, pipeline: Pipeline, views: Views, aperture: float) -> moderngl.Framebuffer | Pixels:
        """Draw a frame and a camera for each exposure. What took tiles comes back as pixels."""
        if len(self._tiles) > 1:
            return self._draw_in_tiles(pipeline, views, aperture)
        self._draw_tile(pipeline, views, self._tiles[0], aperture)
        bloom = self._bloom if pipeline.glows else None
        if bloom:
            bloom.gather(self._finished, self._size)
        self._finish_tile(pipeline, self._tiles[0], bloom)
        return self._finished

    def _finish_tile(self, pipeline: Pipeline, tile: Tile, bloom: Bloom | None) -> None:
        if pipeline.look.plain:
            self._canvas.add_background(pipeline.look.paper)
        if bloom:
            bloom.add(self._finished, tile, pipeline.look.bloom)

    def _draw_in_tiles(self, pipeline: Pipeline, views: Views, aperture: float) -> Pixels:
        (width, height), overlap, size = self._finished.size, self._overlap, self._size
        if self._bloom:  # glow crosses seams, so take it from the whole picture drawn small enough for one tile
            scale = min(width / size[0], height / size[1])
            guide = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
            self._draw_exposure(pipeline, *views[len(views) // 2], guide, Tile(0, 0, width, height))
            self._canvas.resolve()
            self._bloom.gather(self._finished, guide)
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        for tile in self._tiles:
            self._draw_tile(pipeline, views, tile, aperture)
            self._finish_tile(pipeline, tile, self._bloom)
            part = pixels[tile.y + overlap : tile.y + height - overlap, tile.x + overlap : tile.x + width - overlap]
            read = self._finished.read((overlap, overlap, part.shape[1], part.shape[0]), components=4)
            part[:] = np.frombuffer(read, np.uint8).reshape(part.shape)
        return pixels

    def _draw_tile(self, pipeline: Pipeline, views: Views, tile: Tile, aperture: float) -> None:
        frame, camera = views[len(views) // 2]
        if len(views) == 1:
            self._draw_exposure(pipeline, frame, camera, self._size, tile)
        else:
            self._draw_exposures(pipeline, views, tile, aperture)
        with self._stopwatch("drawings"):
            pipeline.annotate(self._canvas, frame, TileView(camera, self._size, tile, near_plane(camera, frame)))
        self._canvas.resolve()

    def _draw_exposures(self, pipeline: Pipeline, views: Views, tile: Tile, aperture: float) -> None:
        """The middle one comes last, and leaves its depths for the lines and the labels."""
        context, middle = self._context, len(views) // 2
        self._sum.clear()
        leeway = _leeway([camera for _, camera in views], aperture, self._size) if self._on_gpu else (0.0, 0.0)
        for number in sorted(range(len(views)), key=lambda number: number == middle):
            (frame, camera), offset = views[number], self._offsets[number]
            radius = _lens_radius(camera, aperture)
            offset = offset._replace(lens=(radius * offset.lens[0], radius * offset.lens[1]), leeway=leeway)
            self._draw_exposure(pipeline, frame, camera, self._size, tile, offset, again=number > 0)
            context.enable_only(moderngl.BLEND)
            context.blend_func = moderngl.ONE, moderngl.ONE
            _copy(self._expose, self._canvas.resolved, self._sum)
        context.enable_only(moderngl.NOTHING)
        set_uniforms(self._develop.program, exposures=len(views), origin=tile[:2])
        _copy(self._develop, self._sum, self._canvas.resolved)

    def _draw_exposure(
        self,
        pipeline: Pipeline,
        frame: Frame,
        camera: Camera,
        size: Size,
        tile: Tile,
        offset: _Offset = _CENTRED,
        *,
        again: bool = False,
    ) -> None:
        with self._stopwatch("culling"):
            pipeline.load(frame, TileView(camera, size, tile, near_plane(camera, frame), *offset), again=again)
        pipeline.draw(self._canvas)


def _lens_radius(camera: Camera, aperture: float) -> float:
    return aperture * _BLUR_SHARE * 2 * camera.half_extents(1)[0] * camera.focus


def _leeway(cameras: Sequence[Camera], aperture: float, size: Size) -> tuple[float, float]:
    """Return a `TileView.leeway` within which all of a frame's exposures lie, seen from any one of them."""
    lens = 2 * max(_lens_radius(camera, aperture) for camera in cameras)
    moved, turned = (
        float(np.linalg.norm(np.ptp([getattr(camera, name) for camera in cameras], axis=0)))
        for name in ("position", "axes")
    )
    zoomed = float(np.ptp([camera.fov for camera in cameras])) * max(size) / min(size)
    return moved + lens, turned + zoomed + lens / cameras[0].focus + 2 / cameras[0].focal_length(size)


def _copy(shader: moderngl.VertexArray, source: moderngl.Framebuffer, target: moderngl.Framebuffer) -> None:
    bind_color(source)
    target.use()
    shader.render(vertices=3)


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
