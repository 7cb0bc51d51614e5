"""Choosing a font for a text, and breaking the text into lines."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from PIL import ImageFont
from PIL.ImageFont import FreeTypeFont

from replaykit.assets.files import FileContent
from replaykit.core.errors import UsageError, warn

Typeface = FileContent | str | None
"""A script's font, the file name of one of the system's, or None for Pillow's own."""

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
def font_at(source: Typeface, pixels: int) -> FreeTypeFont:
    file = source.open() if isinstance(source, FileContent) else source
    font = ImageFont.truetype(file, pixels) if file else ImageFont.load_default(pixels)
    assert isinstance(font, FreeTypeFont)
    return font


@lru_cache(maxsize=256)
def typeface(text: str, chosen: FileContent | None = None) -> Typeface:
    """Return what `font_at` takes to set a text, with a warning if glyphs are missing."""
    lacks: dict[Typeface, list[str]] = {}
    for source in [chosen] if chosen else [None, *_WIDER_FONTS]:
        with suppress(OSError):
            lacks[source] = _lacking(font_at(source, 24), text)
            if not lacks[source]:
                return source
    if chosen and not lacks:
        raise UsageError(f"{chosen.path} is not a font; give a .ttf or .otf file")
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
