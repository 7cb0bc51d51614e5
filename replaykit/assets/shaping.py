"""From a line of text to glyphs in their places. python-bidi orders them, and HarfBuzz shapes them."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb
from bidi import algorithm as bidi

from replaykit.assets.files import FileContent
from replaykit.assets.fonts import fonts_to_try, own_font
from replaykit.core.errors import warn

_UNSEEN = ("Cf", "Zs", "Mn")
"""Categories of character that need no font of their own."""
_ISOLATES = ("LRI", "RLI", "FSI", "PDI")


class Glyph(NamedTuple):
    """`x` and `y` are in ems from the start of the baseline, with y down."""

    font: hb.Font
    number: int
    x: float
    y: float


class ShapedLine(NamedTuple):
    """Glyphs from left to right, and their width in ems."""

    glyphs: tuple[Glyph, ...]
    width: float


class _Kind(NamedTuple):
    """What the characters of one run have in common. An odd `level` runs from right to left."""

    level: int
    font: hb.Font
    script: str


@lru_cache(maxsize=4096)
def shape(text: str, chosen: FileContent | None, weight: int) -> ShapedLine:
    """Shape one line, with a warning if no font has some character. replaykit's digits are all equally wide."""
    glyphs, pen = [], 0.0
    for kind, run in _runs(_printable(text), chosen, weight):
        buffer = hb.Buffer()
        buffer.add_str(run)
        buffer.direction, buffer.language = "rtl" if kind.level % 2 else "ltr", "und"
        buffer.guess_segment_properties()
        # Inter would join typed signs, such as `->` and `1x2`, into others.
        features = {"tnum": run.isascii() and not run[0].isalpha(), "calt": False}
        hb.shape(kind.font, buffer, features if kind.font is own_font(weight) else {})
        em = kind.font.face.upem
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            glyphs.append(Glyph(kind.font, info.codepoint, pen + place.x_offset / em, -place.y_offset / em))
            pen += place.x_advance / em
    return ShapedLine(tuple(glyphs), pen)


def _printable(text: str) -> str:
    """Control characters become spaces. Isolates are dropped, since python-bidi's levels do not know them."""
    kept = (each for each in unicodedata.normalize("NFC", text) if unicodedata.bidirectional(each) not in _ISOLATES)
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") else each for each in kept)


def _runs(text: str, chosen: FileContent | None, weight: int) -> Iterator[tuple[_Kind, str]]:
    """Yield the runs from left to right. Each has its characters in the order in which they were typed."""
    letters, lacking = _leveled(text), []
    kind = _Kind(0, next(fonts_to_try(chosen, weight)), "")
    kinds = []
    for character, level in letters:
        font, script = kind.font, kind.script
        if unicodedata.category(character) not in _UNSEEN or not font.get_nominal_glyph(ord(character)):
            found = next(
                (each for each in fonts_to_try(chosen, weight) if each.get_nominal_glyph(ord(character))), None
            )
            font = found or font
            if not found and unicodedata.category(character) not in _UNSEEN:
                lacking.append(character)
        if character.isalnum():
            script = unicodedata.name(character, "").partition(" ")[0]
        kinds.append(kind := _Kind(level, font, script))
    if lacking:
        glyphs = ", ".join(f"{each} (U+{ord(each):04X})" for each in list(dict.fromkeys(lacking))[:8])
        warn(f"there is no glyph for {glyphs} in any font here; install one, or give a script's text a `font`")
    runs = [
        (kind, "".join(character for (character, _), _ in run))
        for kind, run in groupby(zip(letters, kinds, strict=True), key=lambda pair: pair[1])
    ]
    for level in range(max((kind.level for kind, _ in runs), default=0), 0, -1):
        stretches = [(turned, list(some)) for turned, some in groupby(runs, key=lambda run: run[0].level >= level)]
        runs = [run for turned, some in stretches for run in (some[::-1] if turned else some)]
    yield from runs


def _leveled(text: str) -> list[tuple[str, int]]:
    """Return each character with its level in Unicode's bidirectional algorithm."""
    if not any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in text):
        return [(each, 0) for each in text]
    storage = bidi.get_empty_storage()
    storage["base_level"] = bidi.get_base_level(text)
    storage["base_dir"] = "LR"[storage["base_level"]]
    bidi.get_embedding_levels(text, storage)
    for letter in storage["chars"]:
        # The algorithm would drop the joiners, which shaping needs, and stop at a character that it does not know.
        letter["type"] = {"BN": "NSM", "": "L"}.get(letter["type"], letter["type"])
    bidi.explicit_embed_and_overrides(storage)
    bidi.resolve_weak_types(storage)
    bidi.resolve_neutral_types(storage, False)
    bidi.resolve_implicit_levels(storage, False)
    return [(letter["ch"], letter["level"]) for letter in storage["chars"]]
