"""Images from files: cards, and those that are laid over a shot."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from replaykit.assets.files import FileContent
from replaykit.camera.script_rigs import Card
from replaykit.core.columns import Pixels
from replaykit.core.errors import UsageError
from replaykit.core.options import Box, Size
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color

_LOGO_SHARE = 0.6


@lru_cache(maxsize=2)
def card_pixels(card: Card, size: Size) -> Pixels:
    """An image of the picture's own shape fills it. Any other is a logo, centred on the colour."""
    frame = Image.new("RGBA", size, card.color)
    if card.image:
        image = open_image(card.image)
        if abs(image.width * size[1] / (image.height * size[0]) - 1) < 0.01:
            image = image.resize(size, Image.Resampling.LANCZOS)
        else:
            image = _scaled(image, _LOGO_SHARE * min(size[0] / image.width, size[1] / image.height))
        frame.alpha_composite(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return np.array(frame)


def open_image(file: FileContent) -> Image.Image:
    try:
        with Image.open(file.open(), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")) as image:
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # Pillow would clip 16-bit grey, not scale it
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"cannot read the image {file.path} ({_cause(error)}); give a PNG or a JPEG") from None


@lru_cache(maxsize=32)
def scaled_image(file: FileContent, height: int, room: Size) -> Image.Image:
    """Return an image at a height, or smaller if it would not fit."""
    image = open_image(file)
    return _scaled(image, min(height / image.height, room[0] / image.width, room[1] / image.height))


def frame_sprites(box: Box, thickness: int, color: Color) -> list[Sprite]:
    """Return the four sides of a frame, just inside a box."""
    level, upright = _bar((box.width, thickness), color), _bar((thickness, box.height), color)
    corners = (
        (box.left, box.top),
        (box.left, box.bottom - thickness),
        (box.left, box.top),
        (box.right - thickness, box.top),
    )
    return [Sprite(bar, *corner) for bar, corner in zip((level, level, upright, upright), corners, strict=True)]


@lru_cache(maxsize=16)
def _bar(size: Size, color: Color) -> Image.Image:
    return Image.new("RGBA", size, color)


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    return image.resize(
        (max(round(image.width * scale), 1), max(round(image.height * scale), 1)), Image.Resampling.LANCZOS
    )


def _cause(error: Exception) -> object:
    return "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
