"""Measuring, wrapping and drawing text. HarfBuzz draws the glyphs, so they are the same on every machine."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from PIL import Image

from replaykit.assets.files import FileContent
from replaykit.assets.fonts import REGULAR
from replaykit.assets.shaping import Glyph, shape

CAPITAL_EMS = 0.73
"""The height of capitals and digits. Text is centred on them."""


class Ink(NamedTuple):
    """How much of each pixel is covered, and where the top left pixel is."""

    mask: Image.Image
    left: int
    top: int


class TextStyle(NamedTuple):
    """`pixels` is the size of an em. `font` is a script's own, which comes before replaykit's."""

    pixels: float
    font: FileContent | None = None
    weight: int = REGULAR

    def width(self, text: str) -> float:
        return shape(text, self.font, self.weight).width * self.pixels

    def draw(
        self, image: Image.Image, text: str, x: float, y: float, color: int | tuple[int, ...], align: float = 0.0
    ) -> None:
        """Draw a line with its middle at `y`. At `x` is its left for an `align` of 0, and its right for 1."""
        left, baseline = round(x - align * self.width(text)), round(y + CAPITAL_EMS * self.pixels / 2)
        ink = ink_of(shape(text, self.font, self.weight).glyphs, self.pixels)
        corner = left + ink.left, baseline + ink.top
        if image.mode != "RGBA":
            image.paste(color, corner, ink.mask)
            return
        letters = Image.new("RGBA", ink.mask.size, color)
        letters.putalpha(ink.mask)
        image.alpha_composite(letters, corner)

    def wrapped(self, text: str, width: float) -> Iterator[str]:
        """Break at spaces, or within a word that is too long for a line."""
        for paragraph in text.expandtabs(4).splitlines():
            line = ""
            for word in paragraph.split(" "):
                if self.width(longer := f"{line} {word}" if line else word) <= width:
                    line = longer
                    continue
                if line:
                    yield line
                line = ""
                for character in word:
                    if line and self.width(line + character) > width:
                        yield line
                        line = ""
                    line += character
            yield line

    def shortened(self, text: str, width: float) -> str:
        """Return one line that fits. If that is not all of the text, it ends in an ellipsis."""
        text = " ".join(text.split())
        kept = text[: max(round(5 * width / self.pixels), 1)]
        if kept == text and self.width(text) <= width:
            return text
        while kept and (excess := self.width(kept + "\u2026") - width) > 0:
            kept = kept[: -max(int(excess / self.pixels), 1)]
        return kept + "\u2026"


def ink_of(glyphs: Iterable[Glyph], pixels: float) -> Ink:
    """Draw glyphs from a baseline that starts at 0, 0."""
    raster = hb.RasterDraw()
    for font, number, x, y in glyphs:
        scale = pixels / font.face.upem
        raster.transform = scale, 0, 0, -scale, x * pixels, y * pixels
        raster.draw_glyph(font, number)
    image = raster.render()
    left, top, width, height, stride = image.extents
    if not width * height:
        return Ink(Image.new("L", (1, 1)), 0, 0)
    return Ink(Image.fromarray(np.frombuffer(image.buffer, np.uint8).reshape(height, stride)[:, :width]), left, top)
