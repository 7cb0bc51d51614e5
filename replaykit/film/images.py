"""Frames that need no GL: a game's own picture, and cards."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from replaykit.camera.path import Crop
from replaykit.camera.script import Card
from replaykit.core.columns import Pixels
from replaykit.core.errors import UsageError
from replaykit.core.options import Size

_LOGO_SHARE = 0.6
_CRISP_FROM = 3


def letterboxed(picture: Pixels, size: Size, crop: Crop) -> Pixels:
    """Fit a picture within the frame, or zoom in on it. A pan stops at the picture's edges."""
    image = Image.fromarray(picture)
    scale = crop.zoom * min(size[0] / image.width, size[1] / image.height)
    if (whole := min(int(scale), 8192 // max(image.size))) >= _CRISP_FROM:  # pixel art keeps its edges
        image, scale = (
            image.resize((image.width * whole, image.height * whole), Image.Resampling.NEAREST),
            scale / whole,
        )
    shown = [max(min(round(side * scale), limit), 1) for side, limit in zip(image.size, size, strict=True)]
    spans = [min(side / scale, limit) for side, limit in zip(shown, image.size, strict=True)]
    x, y = (
        min(max(centre * side - span / 2, 0), side - span)
        for centre, side, span in zip(crop[:2], image.size, spans, strict=True)
    )
    box = (x, y, min(x + spans[0], image.width), min(y + spans[1], image.height))
    frame = Image.new("RGBA", size, "black")
    frame.paste(
        image.resize((shown[0], shown[1]), Image.Resampling.BICUBIC, box),
        ((size[0] - shown[0]) // 2, (size[1] - shown[1]) // 2),
    )
    return np.array(frame)


@lru_cache(maxsize=2)
def card_pixels(card: Card, size: Size) -> Pixels:
    """An image of the picture's own shape fills it. Any other is a logo, centred on the colour."""
    frame = Image.new("RGBA", size, card.color)
    if card.image:
        image = open_image(card.image)
        if abs(image.width * size[1] / (image.height * size[0]) - 1) < 0.01:
            image = image.resize(size, Image.Resampling.LANCZOS)
        else:
            scale = _LOGO_SHARE * min(size[0] / image.width, size[1] / image.height)
            image = image.resize(
                (max(round(image.width * scale), 1), max(round(image.height * scale), 1)), Image.Resampling.LANCZOS
            )
        frame.alpha_composite(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    return np.array(frame)


def open_image(path: Path) -> Image.Image:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")) as image:
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # Pillow would clip 16-bit grey, not scale it
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise UsageError(f"cannot read the image {path} ({error}); give a PNG or a JPEG") from None
