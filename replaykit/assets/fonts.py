"""Finding a font for each character: a script's own, replaykit's, or one of the system's."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import uharfbuzz as hb
from PIL import ImageFont

from replaykit.assets.files import FileContent
from replaykit.core.errors import UsageError

REGULAR, STRONG = 460, 620
"""Weights, as CSS counts them. They apply to replaykit's own font."""

_NOTO_SCRIPTS = ("Hebrew", "Arabic", "Devanagari", "Bengali", "Tamil", "Thai", "Armenian", "Georgian", "Symbols2")
_SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc"),
    *(f"NotoSans{script}-Regular.ttf" for script in _NOTO_SCRIPTS),
    *("segoeui.ttf", "seguisym.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf", "LeelawUI.ttf"),
    "Arial Unicode.ttf",
)


@cache
def own_font(weight: int) -> hb.Font:
    """Return Inter, which covers Latin, Greek and Cyrillic."""
    font = hb.Font(hb.Face((files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf").read_bytes()))
    font.set_variations({"wght": weight})
    return font


@lru_cache(maxsize=16)
def script_font(file: FileContent) -> hb.Font:
    face = hb.Face(_unpacked(file) if file.data.startswith((b"wOFF", b"wOF2")) else file.data)
    if not face.glyph_count:
        raise UsageError(f"{file.path} is not a font; give a .ttf or .otf file")
    return hb.Font(face)


def fonts_to_try(chosen: FileContent | None, weight: int) -> Iterator[hb.Font]:
    """Yield fonts from the most wanted on. The system's are looked for only when they are reached."""
    if chosen:
        yield script_font(chosen)
    yield own_font(weight)
    yield from filter(None, map(_system_font, _SYSTEM_FONTS))


@cache
def _system_font(name: str) -> hb.Font | None:
    """Pillow knows where each system keeps its fonts."""
    with suppress(OSError):
        return hb.Font(hb.Face(Path(str(ImageFont.truetype(name).path)).read_bytes()))
    return None


def _unpacked(file: FileContent) -> bytes:
    """Return a web font as a plain one, or nothing if it is damaged."""
    from fontTools.ttLib import TTFont

    plain = io.BytesIO()
    with suppress(Exception):  # fontTools raises whatever its parsers do
        font = TTFont(file.open())
        font.flavor = None
        font.save(plain)
    return plain.getvalue()
