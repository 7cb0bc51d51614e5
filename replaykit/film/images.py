"""Images: cards, and laying one over a frame."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from replaykit.assets.files import FileContent
from replaykit.camera.script import Card
from replaykit.core.columns import Pixels
from replaykit.core.errors import UsageError
from replaykit.core.options import Size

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
            scale = _LOGO_SHARE * min(size[0] / image.width, size[1] / image.height)
            image = image.resize(
                (max(round(image.width * scale), 1), max(round(image.height * scale), 1)), Image.Resampling.LANCZOS
            )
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


def stamp(pixels: Pixels, sprite: Image.Image, left: int, top: int, opacity: float = 1.0) -> None:
    """Lay an RGBA image over a frame, cropping what falls outside."""
    region = pixels[max(top, 0) : max(top + sprite.height, 0), max(left, 0) : max(left + sprite.width, 0)]
    if region.size:
        mask = (
            sprite if opacity >= 1 else sprite.getchannel("A").point([round(level * opacity) for level in range(256)])
        )
        under = Image.frombytes("RGBA", region.shape[1::-1], region.tobytes())
        under.paste(sprite, (min(left, 0), min(top, 0)), mask)
        region[:] = np.asarray(under)


def _cause(error: Exception) -> object:
    return "it is in no format that is known" if isinstance(error, UnidentifiedImageError) else error
