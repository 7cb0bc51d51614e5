"""Textures on the device: images, and tables of numbers that vertex shaders read."""

import math

import moderngl
import numpy as np

from replaykit.assets.textures import decoded
from replaykit.core.columns import Floats, Pixels
from replaykit.scene.material import CLAMP, LINEAR, MIRROR, TRILINEAR, Texture

TABLE_WIDTH = 2048


class ImageCache:
    """Uploads each image once, however many models use it."""

    def __init__(self, context: moderngl.Context, *, on_gpu: bool) -> None:
        self._context, self._on_gpu = context, on_gpu
        self._uploaded: dict[Texture, moderngl.Texture] = {}

    def get(self, texture: Texture) -> moderngl.Texture:
        """Look it up by UVs times `span_of`."""
        if texture not in self._uploaded:
            image, limit = decoded(texture), self._context.info["GL_MAX_TEXTURE_SIZE"]
            if (excess := max(np.divide(image.size, span_of(texture))) / limit) > 1:
                image = image.reduce(math.ceil(excess))
            # moderngl cannot ask for a mirrored repeat, so the image is laid beside its mirror image.
            widths = [(0, side * (wrap == MIRROR)) for side, wrap in zip(image.size, texture.wraps, strict=True)]
            pixels = np.pad(np.asarray(image), [*reversed(widths), (0, 0)], "symmetric")
            self._uploaded[texture] = uploaded = mipmapped(self._context, pixels, on_gpu=self._on_gpu)
            uploaded.filter = texture.filters
            uploaded.repeat_x, uploaded.repeat_y = (wrap != CLAMP for wrap in texture.wraps)
        return self._uploaded[texture]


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


class Table:
    """Rows of four floats, `TABLE_WIDTH` to each line of a texture, which grows as it must."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._texture: moderngl.Texture | None = None

    def write(self, rows: Floats) -> None:
        lines = np.zeros((rows.size // (4 * TABLE_WIDTH) + 1, TABLE_WIDTH, 4), np.float32)
        lines.ravel()[: rows.size] = rows.ravel()
        if self._texture is None or self._texture.height < len(lines):
            if self._texture:
                self._texture.release()
            self._texture = self._context.texture((TABLE_WIDTH, len(lines)), 4, dtype="f4")
            self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._texture.write(lines, (0, 0, TABLE_WIDTH, len(lines)))

    def use(self, unit: int) -> None:
        assert self._texture
        self._texture.use(unit)
