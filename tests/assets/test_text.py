import io
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from fontTools import subset
from fontTools.ttLib import TTFont

from replaykit.assets import fonts
from replaykit.assets.files import FileContent
from replaykit.assets.fonts import REGULAR, own_font, script_font
from replaykit.assets.shaping import shape
from replaykit.assets.text import TextStyle
from systems import IS_LINUX

needs_system_font = pytest.mark.skipif(
    not IS_LINUX and not any(map(fonts._system_font, fonts._SYSTEM_FONTS)), reason="the system has no fonts"
)


def names(text):
    return [glyph.font.get_glyph_name(glyph.number) for glyph in shape(text, None, REGULAR).glyphs]


def test_latin_greek_and_cyrillic_need_no_font_of_the_systems(monkeypatch):
    monkeypatch.setattr(fonts, "_SYSTEM_FONTS", ())
    glyphs = shape("Żółć ğ ø Ωμέγα ε Жёлтый ї ≤ → °", None, REGULAR).glyphs
    assert all(glyph.font is own_font(REGULAR) and glyph.number for glyph in glyphs)


@needs_system_font
def test_hebrew_runs_from_right_to_left_and_its_numbers_do_not():
    alef, bet, one, two = (names(each)[0] for each in "\u05d0\u05d112")
    assert names("\u05d0\u05d1 12") == [one, two, "space", bet, alef]
    assert names("x \u05d0\u05d1 y") == ["x", "space", bet, alef, "space", "y"]


@needs_system_font
def test_arabic_letters_join():
    first, middle, last = names("\u0628\u0628\u0628")
    assert len({first, middle, last, *names("\u0628")}) == 4


def test_digits_are_equally_wide_and_typed_signs_stay_as_typed():
    style = TextStyle(20)
    assert style.width("111") == style.width("808")
    assert len(names("a->b")) == 4 and names("e\u0301") == names("\u00e9")


def test_a_text_is_shortened_only_when_it_must_be():
    style = TextStyle(20)
    assert style.shortened("m/s", 100) == "m/s"
    assert (short := style.shortened("word " * 10_000, 100)).endswith("\u2026") and 70 < style.width(short) <= 100


@pytest.mark.parametrize("flavor", ["woff", "woff2"])
def test_a_web_font_is_read(flavor):
    font, packed = TTFont(str(files("fontpkg_inter") / "files" / "Inter-Italic[opsz,wght].ttf")), io.BytesIO()
    cutter = subset.Subsetter(subset.Options(drop_tables=["GSUB", "GPOS", "GDEF", "HVAR", "gvar", "fvar", "avar"]))
    cutter.populate(text="A")
    cutter.subset(font)
    font.flavor = flavor
    font.save(packed)
    Path("a.woff").write_bytes(packed.getvalue())
    file = FileContent.read(Path("a.woff"))
    used = [glyph.font for glyph in shape("AB", file, REGULAR).glyphs]
    assert np.array_equal(used, [script_font(file), own_font(REGULAR)])
