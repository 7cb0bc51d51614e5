"""Images for models and skies: finding their files, checking them, and decoding them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image
from xxhash import xxh3_128

from replaykit.core.columns import Floats, Pixels
from replaykit.core.errors import ContractError
from replaykit.scene.material import CLAMP, MIRROR, Texture

MAX_FILE_BYTES = 2**30
MAX_IMAGE_SIDE = 16_384
MAX_IMAGE_PIXELS = 2**27

_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "TGA", "GIF", "TIFF", "DDS")


def read_art(path: Path) -> bytes:
    """Return a file's bytes. An error says what is wrong with "it", for the caller to name."""
    try:
        if not path.is_file():
            raise ContractError("there is no such file")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise ContractError(f"it has {size:,} bytes, and the limit is 1 GiB")
        return path.read_bytes()
    except OSError as error:
        raise ContractError(f"it cannot be read: {error.strerror}") from None


def beside(model: Path, name: str) -> Path:
    """Return the file that a model names, as Windows would find it: with either slash, and in any letter case.

    Exporters also write whole paths of their own machine, so the last resort is that file's name, next to the model.
    """
    written = PureWindowsPath(name)
    if (exact := model.parent / written.as_posix()).is_file():
        return exact
    for parts in (written.parts, written.parts[-1:] if written.anchor else ()):
        found = model.parent
        for part in parts:
            alike = [each for each in found.glob("*") if each.name.casefold() == part.casefold()]
            found = alike[0] if len(alike) == 1 else found / part
        if found.is_file():
            return found
    return exact


def texture_of(data: bytes) -> Texture:
    """Check an image by decoding it."""
    texture = Texture(data, xxh3_128(data).hexdigest())
    decoded(texture)
    return texture


def texture_of_pixels(pixels: Pixels) -> Texture:
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
    return texture_of(file.getvalue())


@lru_cache(maxsize=2)
def decoded(texture: Texture) -> Image.Image:
    """Return it as RGBA. The image is shared, so leave it as it is."""
    with _opened(texture.data) as image:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, and not scale it
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return image.convert("RGBA")


def pixel_count(data: bytes) -> int:
    """Read an image's size without decoding it."""
    with _opened(data) as image:
        return image.width * image.height


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=_known_formats())
        if max(image.size) > MAX_IMAGE_SIDE or image.width * image.height > MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise ContractError(f"it is larger than {MAX_IMAGE_SIDE:,} by {MAX_IMAGE_PIXELS // MAX_IMAGE_SIDE:,}") from None
    except (OSError, ValueError, SyntaxError):
        raise ContractError("it is damaged, or is not an image such as a PNG or a JPEG") from None


def texels_at(texture: Texture, uvs: Floats) -> Floats:
    """Return the nearest texels, as sRGB and alpha from 0 to 1."""
    pixels, places = np.asarray(decoded(texture)), []
    for along, wrap, side in zip(uvs.T, texture.wraps, pixels.shape[1::-1], strict=True):
        shares = along if wrap == CLAMP else 1 - np.abs(along % 2 - 1) if wrap == MIRROR else along % 1
        places.append((shares * side).clip(0, side - 1).astype(np.intp))
    return np.asarray(pixels[places[1], places[0]] / 255)


def _known_formats() -> list[str]:
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]
