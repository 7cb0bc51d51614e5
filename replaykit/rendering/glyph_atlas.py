"""The glyphs of labels: where each stands in its text, and its picture in a texture."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import moderngl
import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter, ImageOps

from replaykit.assets.fonts import STRONG, own_font
from replaykit.assets.shaping import Glyph, shape
from replaykit.assets.text import CAPITAL_EMS, ink_of
from replaykit.core.columns import Floats, Ints
from replaykit.core.errors import MachineError
from replaykit.rendering.programs import TEXTURE_UNITS

_LEADING_EMS = 1.15
_HALO_EMS = 0.055
_PLAIN = range(ord(" "), ord("~") + 1)
_FINE_BELOW_PIXELS = 48
"""A smaller glyph is drawn at twice its size, so that it stays sharp between pixels."""
_SIZE_STEPS = 4
"""Sizes are told apart to this part of a pixel."""
_SIZE_KEYS = 2**16

SLOT = np.dtype([("corner", "<f4", 2), ("size", "<f4", 2), ("texel", "<f4", 2), ("density", "<f4"), ("ink", "<f4", 2)])
"""A glyph's picture: its top left and size in pixels from its origin, its place and texels to a pixel in the texture,
and the left and the right of its ink."""


class SetTexts(NamedTuple):
    """Texts as glyphs.

    Attributes:
        rows, glyphs, origins: for each glyph: its text, its number in the atlas, and ems from its text's middle.
        halves: half of each text's width and height, in ems.
    """

    rows: Ints
    glyphs: Ints
    origins: Floats
    halves: Floats


class GlyphAtlas:
    """The texture has a glyph's ink in red, and in green the halo that parts it from the background."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._texture: moderngl.Texture | None = None
        self._slots: dict[int, tuple[object, ...]] = {}
        self._pen, self._shelf = (0, 0), 0
        self._numbers: dict[tuple[hb.Font, int], int] = {}
        self._glyphs: list[tuple[hb.Font, int]] = []
        self._shaped = lru_cache(maxsize=4096)(self._shape)

    def set_texts(self, texts: NDArray[np.str_]) -> SetTexts:
        """ASCII is set from a table, with no kerning, since thousands of labels may change at every tick."""
        codes = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), texts.itemsize // 4)
        codes = codes[:, : np.flatnonzero(codes.any(axis=0)).max(initial=0) + 1]
        odd = ((codes != 0) & ((codes < _PLAIN.start) | (codes >= _PLAIN.stop))).any(axis=1)
        codes = np.where(odd[:, None], 0, codes)
        numbers, advances = self._plain
        ends = advances[codes].cumsum(axis=1)
        halves = np.column_stack([ends[:, -1] / 2, np.full(len(texts), _LEADING_EMS / 2)])
        rows, columns = np.nonzero(codes > ord(" "))
        lefts = ends[rows, columns] - advances[codes[rows, columns]] - halves[rows, 0]
        parts = [(rows, numbers[codes[rows, columns]], np.column_stack([lefts, np.full(len(rows), CAPITAL_EMS / 2)]))]
        for row in np.flatnonzero(odd).tolist():
            glyphs, origins, halves[row] = self._shaped(str(texts[row]))
            parts.append((np.full(len(glyphs), row), glyphs, origins))
        rows, glyphs, origins = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return SetTexts(rows[order], glyphs[order], origins[order], halves)

    def slots(self, glyphs: Ints, pixels: Floats) -> NDArray[np.void]:
        """Return the `SLOT` of each of some glyphs at its size, and let shaders read the texture as `image`."""
        keys, places = np.unique(glyphs * _SIZE_KEYS + np.round(pixels * _SIZE_STEPS).astype(int), return_inverse=True)
        side = 0
        while not (self._texture and all(key in self._slots or self._add(key) for key in keys.tolist())):
            side = 2 * side if side else self._texture.width if self._texture else 1024
            self._begin_afresh(side)
        self._texture.use(TEXTURE_UNITS["image"])
        return np.array([self._slots[key] for key in keys.tolist()], SLOT).take(places)

    @cached_property
    def _plain(self) -> tuple[Ints, Floats]:
        """The number and the advance of each ASCII character."""
        numbers, advances = np.zeros(_PLAIN.stop, int), np.zeros(_PLAIN.stop)
        for code in _PLAIN:
            font = own_font(STRONG)
            glyph = (
                shape(chr(code), None, STRONG).glyphs[0].number if chr(code).isdigit() else font.get_nominal_glyph(code)
            )
            numbers[code], advances[code] = self._number(font, glyph), font.get_glyph_h_advance(glyph) / font.face.upem
        return numbers, advances

    def _shape(self, text: str) -> tuple[Ints, Floats, tuple[float, float]]:
        lines = [shape(line, None, STRONG) for line in text.splitlines()]
        numbers, origins = [], []
        for number, line in enumerate(lines):
            baseline = (number - (len(lines) - 1) / 2) * _LEADING_EMS + CAPITAL_EMS / 2
            numbers += [self._number(glyph.font, glyph.number) for glyph in line.glyphs]
            origins += [(glyph.x - line.width / 2, glyph.y + baseline) for glyph in line.glyphs]
        halves = max(line.width for line in lines) / 2, len(lines) * _LEADING_EMS / 2
        return np.array(numbers, int), np.reshape(origins, (-1, 2)), halves

    def _number(self, font: hb.Font, glyph: int) -> int:
        if (font, glyph) not in self._numbers:
            self._numbers[font, glyph] = len(self._glyphs)
            self._glyphs.append((font, glyph))
        return self._numbers[font, glyph]

    def _begin_afresh(self, side: int) -> None:
        if side > min(self._context.info["GL_MAX_TEXTURE_SIZE"], 8192):
            raise MachineError(
                "the labels of one frame have more glyphs and sizes than a texture holds; use fewer sizes"
            )
        self._texture = self._context.texture((side, side), 2)
        self._slots, self._pen, self._shelf = {}, (0, 0), 0

    def _add(self, key: int) -> bool:
        """Draw a glyph into the texture, unless there is no room."""
        assert self._texture
        number, steps = divmod(key, _SIZE_KEYS)
        density = 2 if steps < _FINE_BELOW_PIXELS * _SIZE_STEPS else 1
        em = density * steps / _SIZE_STEPS
        mask, left, top = ink_of([Glyph(*self._glyphs[number], 0, 0)], em)
        spread = max(_HALO_EMS * em, 0.55 * density)
        ink = ImageOps.expand(mask, margin := math.ceil(2 * spread) + 1)
        halo = ink.filter(ImageFilter.GaussianBlur(spread)).point(
            [min(max(6 * level - 24, 0), 255) for level in range(256)]
        )
        first_x, first_y, last_x, last_y = ImageChops.lighter(ink, halo).getbbox() or (margin,) * 4
        ink, halo = (each.crop((first_x - 1, first_y - 1, last_x + 1, last_y + 1)) for each in (ink, halo))
        (x, y), side = self._pen, self._texture.width
        if x + ink.width > side:
            x, y, self._shelf = 0, y + self._shelf, 0
        if max(x + ink.width, y + ink.height) > side:
            return False
        self._texture.write(Image.merge("LA", (ink, halo)).tobytes(), (x, y, *ink.size))
        self._pen, self._shelf = (x + ink.width, y), max(self._shelf, ink.height)
        # The picture is taken from the middles of its outer texels, so that no neighbour bleeds into it.
        corner, size = (
            (np.array([left + first_x, top + first_y]) - margin - 0.5) / density,
            (np.array(ink.size) - 1) / density,
        )
        self._slots[key] = corner, size, (x + 0.5, y + 0.5), density, np.array([left, left + mask.width]) / density
        return True
