"""Textures on the device: images, and tables of numbers that vertex shaders read."""

import math
from collections.abc import Callable
from typing import TypeVar

import moderngl
import numpy as np

from replaykit.assets.textures import decoded
from replaykit.core.columns import Floats, Pixels
from replaykit.rendering.programs import TEXTURE_UNITS
from replaykit.scene.material import CLAMP, LINEAR, MIRROR, TRILINEAR, Texture

TABLE_WIDTH = 2048

Image = TypeVar("Image")

_MOST_RECENT, _LEAST_RECENT, _RECENT_BYTES = 512, 4, 40_000_000


class ImageCache:
    """Uploads each image once, however many models use it."""

    def __init__(self, context: moderngl.Context, *, on_gpu: bool) -> None:
        self._context, self._on_gpu = context, on_gpu
        self._uploaded: dict[Texture, moderngl.Texture] = {}

    def get(self, texture: Texture) -> moderngl.Texture:
        """Look it up by UVs times `span_of`."""
        if texture not in self._uploaded:
            pixels = pixels_of(texture, self._context.info["GL_MAX_TEXTURE_SIZE"])
            self._uploaded[texture] = uploaded = mipmapped(self._context, pixels, on_gpu=self._on_gpu)
            uploaded.filter = texture.filters
            uploaded.repeat_x, uploaded.repeat_y = (wrap != CLAMP for wrap in texture.wraps)
        return self._uploaded[texture]


def pixels_of(texture: Texture, longest_side: int) -> Pixels:
    """moderngl cannot ask for a mirrored repeat, so an image that has one is laid beside its mirror image."""
    image = decoded(texture)
    if (excess := max(np.divide(image.size, span_of(texture))) / longest_side) > 1:
        image = image.reduce(math.ceil(excess))
    widths = [(0, side * (wrap == MIRROR)) for side, wrap in zip(image.size, texture.wraps, strict=True)]
    return np.pad(np.asarray(image), [*reversed(widths), (0, 0)], "symmetric")


def span_of(texture: Texture) -> tuple[float, ...]:
    return tuple(0.5 if wrap == MIRROR else 1.0 for wrap in texture.wraps)


def mipmapped(context: moderngl.Context, pixels: Pixels, *, on_gpu: bool) -> moderngl.Texture:
    """Anisotropic filtering is many times slower on a software driver, and next to free on a GPU."""
    texture = context.texture(pixels.shape[1::-1], 4, np.ascontiguousarray(pixels))
    texture.build_mipmaps()
    texture.filter, texture.repeat_x, texture.repeat_y = (TRILINEAR, LINEAR), False, False
    if on_gpu:
        texture.anisotropy = min(8, context.max_anisotropy)
    return texture


class RecentTextures:
    """Textures of images that last for some frames, such as a grid or a caption. An image is known by its identity."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context, self._bytes = context, 0
        self._kept: dict[int, tuple[object, moderngl.Texture]] = {}

    def use(self, image: Image, upload: Callable[[Image], moderngl.Texture]) -> None:
        """Let shaders read it as `image`."""
        if (entry := self._kept.pop(id(image), None)) is None:
            entry = image, upload(image)
            self._bytes += _bytes_of(entry[1])
        self._kept[id(image)] = entry
        while len(self._kept) > _MOST_RECENT or (self._bytes > _RECENT_BYTES and len(self._kept) > _LEAST_RECENT):
            self._bytes -= _bytes_of(self._kept.pop(next(iter(self._kept)))[1])
        entry[1].use(TEXTURE_UNITS["image"])


def _bytes_of(texture: moderngl.Texture) -> int:
    return 4 * texture.width * texture.height


class Table:
    """Rows of four floats, `TABLE_WIDTH` to each line of a texture, which grows as it must."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._texture: moderngl.Texture | None = None

    def write(self, rows: Floats) -> None:
        lines = np.zeros((rows.size // (4 * TABLE_WIDTH) + 1, TABLE_WIDTH, 4), np.float32)
        lines.ravel()[: rows.size] = rows.ravel()
        if self._texture is None or self._texture.height < len(lines):
            self._texture = self._context.texture((TABLE_WIDTH, len(lines)), 4, dtype="f4")
            self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._texture.write(lines, (0, 0, TABLE_WIDTH, len(lines)))

    def use(self, unit: int) -> None:
        assert self._texture
        self._texture.use(unit)
