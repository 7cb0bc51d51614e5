"""A shot's titles, drawn over it."""

import math
import unicodedata
from fractions import Fraction
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from replaykit.assets.fonts import Typeface, font_at, typeface, wrapped
from replaykit.camera.composition import uncovered_area
from replaykit.camera.curves import smoothstep
from replaykit.camera.script import Title
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.film.images import stamp

_FADE_SECONDS = Fraction(2, 5)
_MARGIN = 0.07
_LEADING = 1.25


def title_typeface(title: Title) -> Typeface:
    return typeface(unicodedata.normalize("NFC", title.text), title.font)


def draw_titles(pixels: Pixels, take: Take, time: Fraction, timeline: Timeline) -> None:
    size = pixels.shape[1], pixels.shape[0]
    for title in take.shot.title:
        start = timeline.seconds(title.at)
        end = min(start + timeline.seconds(title.duration), take.shown) if title.duration else take.shown
        if not start <= time < end:
            continue
        fade = min(_FADE_SECONDS, (end - start) / 4)
        # A title that is there for the whole of its shot comes and goes with it.
        rising = smoothstep(float((time - start) / fade)) if start else 1.0
        falling = smoothstep(float((end - time) / fade)) if end < take.duration else 1.0
        sprite, left, top = _lettered(
            title, size, on_card=take.shot.card is not None, under_image=bool(take.shot.card and take.shot.card.image)
        )
        stamp(pixels, sprite, left, top, rising * falling)


@lru_cache(maxsize=8)
def _lettered(title: Title, size: Size, *, on_card: bool, under_image: bool) -> tuple[Image.Image, int, int]:
    """Return a title with its soft shadow, and where it goes. Text too long for the picture is set smaller."""
    place = title.place or ("center" if on_card and not under_image else "bottom")
    text, face = unicodedata.normalize("NFC", title.text).strip(), title_typeface(title)
    area = uncovered_area(size[0] / size[1])
    (first_x, first_y), (last_x, last_y) = np.clip([area[:2], area[2:]], _MARGIN, 1 - _MARGIN) * size
    room = last_x - first_x, last_y - first_y
    height = max(round(min(size) * (title.size or (0.085 if place == "center" else 0.055))), 6)
    while True:
        font = font_at(face, height)
        lines = list(wrapped(text, font, room[0])) or [""]
        if (overflow := len(lines) * height * _LEADING / room[1]) <= 1 or height == 6:
            break
        height = max(min(int(height / math.sqrt(overflow)), height - 1), 6)
    width, tall = math.ceil(max(map(font.getlength, lines))), round(min(len(lines) * height * _LEADING, size[1]))
    across, anchor = (0.0, "lm") if place.endswith("left") else (1.0, "rm") if place.endswith("right") else (0.5, "mm")
    down = 0.06 if place.startswith("top") else 0.97 if place.startswith("bottom") else 0.5

    letters = Image.new("L", (width + 2 * height, tall + 2 * height))
    for number, line in enumerate(lines):
        at = (height + across * width, height * (1 + _LEADING * (number + 0.5)))
        ImageDraw.Draw(letters).text(at, line, 255, font, anchor)
    sprite, ink = Image.new("RGBA", letters.size), Image.new("RGBA", letters.size, title.color)
    if not on_card:
        sprite.putalpha(
            letters.filter(ImageFilter.GaussianBlur(0.16 * height)).point([min(2 * level, 150) for level in range(256)])
        )
    ink.putalpha(letters)
    sprite.alpha_composite(ink)
    left = first_x + across * (room[0] - width)
    top = first_y + down * (room[1] - tall)
    return sprite, round(left) - height, round(top) - height
