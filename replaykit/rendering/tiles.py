"""Divides a picture that is too large for one framebuffer."""

import math

import moderngl

from replaykit.core.options import Size
from replaykit.rendering.canvas import PATCH_PIXELS
from replaykit.rendering.tile_view import Tile

MAX_TILE_SIDE = 4096


def largest_side(context: moderngl.Context) -> int:
    return int(min(MAX_TILE_SIDE, context.info["GL_MAX_RENDERBUFFER_SIZE"], *context.info["GL_MAX_VIEWPORT_DIMS"]))


def tiles_of(size: Size, limit: int, overlap: int) -> list[Tile]:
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
