"""Bloom: the glowing pixels, blurred at a small size that is the same for every size of picture."""

import math
from itertools import pairwise

import moderngl

from replaykit.core.options import Size
from replaykit.rendering.framebuffers import bind_color, texture_framebuffer
from replaykit.rendering.programs import Programs, set_uniforms, vertex_array
from replaykit.rendering.tile_view import Tile

_ROWS = 216
_LEVELS = 4
_PATCH_TEXELS = 8


class Bloom:
    def __init__(self, programs: Programs, size: Size) -> None:
        self._context, self._size = programs.context, size
        scale = _ROWS / min(size)
        sizes = [
            (math.ceil(size[0] * scale / 2**level), math.ceil(size[1] * scale / 2**level)) for level in range(_LEVELS)
        ]
        self._down = [texture_framebuffer(self._context, each) for each in sizes]
        self._up = [texture_framebuffer(self._context, each) for each in sizes[:-1]]
        self._passes = {
            name: vertex_array(programs.get("bloom", name)) for name in ("GATHER", "SHRINK", "SPREAD", "ADD")
        }

    def gather(self, picture: moderngl.Framebuffer, size: Size) -> None:
        """Take the glow of the whole picture, drawn at any size in a framebuffer's corner."""
        self._context.enable_only(moderngl.NOTHING)
        taps = math.ceil(size[1] / self._down[0].height / 2.5)
        self._pass(
            "GATHER", picture, self._down[0], taps=taps, extent=(size[0] / picture.width, size[1] / picture.height)
        )
        for source, target in pairwise(self._down):
            self._pass("SHRINK", source, target)
        source = self._down[-1]
        for finer, target in zip(self._down[-2::-1], self._up[::-1], strict=True):
            bind_color(finer, "finer")
            self._pass("SPREAD", source, target)
            source = target

    def add(self, target: moderngl.Framebuffer, tile: Tile, strength: float) -> None:
        """Lighten a tile, in patches, of which the shader drops those that have no glow."""
        patches = [math.ceil(side / _PATCH_TEXELS) for side in self._up[0].size]
        window = (self._size[0] / tile.width, self._size[1] / tile.height, -tile.x / tile.width, -tile.y / tile.height)
        self._context.enable_only(moderngl.BLEND)
        self._context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_COLOR
        self._pass(
            "ADD", self._up[0], target, 6 * math.prod(patches), patches=patches, window=window, strength=strength
        )

    def _pass(
        self,
        name: str,
        source: moderngl.Framebuffer,
        target: moderngl.Framebuffer,
        vertices: int = 3,
        **uniforms: object,
    ) -> None:
        bind_color(source)
        target.use()
        set_uniforms(self._passes[name].program, texel=(1 / target.width, 1 / target.height), **uniforms)
        self._passes[name].render(vertices=vertices)
