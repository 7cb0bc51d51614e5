"""Text as pictures, and putting them over a frame."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageFont
from PIL.ImageFont import FreeTypeFont

from replaykit.core.columns import Pixels
from replaykit.core.errors import UsageError, warn

# Pillow's own font has little beyond English. For other text, the first of these that the machine has and that
# covers it is used.
_WIDER_FONTS = (
    "DejaVuSans.ttf",
    "NotoSans-Regular.ttf",
    "segoeui.ttf",
    "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
)


@lru_cache(maxsize=64)
def font_at(source: Path | str | None, pixels: int) -> FreeTypeFont:
    font = ImageFont.truetype(source, pixels) if source else ImageFont.load_default(pixels)
    assert isinstance(font, FreeTypeFont)
    return font


@lru_cache(maxsize=256)
def typeface(text: str, chosen: Path | None = None) -> Path | str | None:
    """Return what `font_at` takes to set a text, with a warning if glyphs are missing."""
    lacks = {}
    for source in [chosen] if chosen else [None, *_WIDER_FONTS]:
        with suppress(OSError):
            lacks[source] = _lacking(font_at(source, 24), text)
            if not lacks[source]:
                return source
    if not lacks:
        raise UsageError(f"{chosen} is not a font; give a .ttf or .otf file")
    best = min(lacks, key=lambda source: len(lacks[source]))
    glyphs = ", ".join(f"{each} (U+{ord(each):04X})" for each in lacks[best][:8])
    warn(f"the font has no glyph for {glyphs} in {text[:60]!r}; give the title a `font` that has")
    return best


def _lacking(font: FreeTypeFont, text: str) -> list[str]:
    def drawn(character: str) -> tuple[bytes, float]:
        return bytes(font.getmask(character)), font.getlength(character)

    box = drawn("\uffff")
    visible = (each for each in dict.fromkeys(text) if unicodedata.category(each) not in ("Cc", "Cf", "Zs"))
    return [each for each in visible if drawn(each) == box]


def wrapped(text: str, font: FreeTypeFont, width: float) -> Iterator[str]:
    """Break at spaces, or within a word that is too long for a line."""
    for paragraph in text.expandtabs(4).splitlines():
        line = ""
        for word in paragraph.split(" "):
            if font.getlength(longer := f"{line} {word}" if line else word) <= width:
                line = longer
                continue
            if line:
                yield line
            line = ""
            for character in word:
                if line and font.getlength(line + character) > width:
                    yield line
                    line = ""
                line += character
        yield line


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
