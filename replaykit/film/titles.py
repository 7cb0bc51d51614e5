"""Text over a shot: its titles, and blocks of text on a panel."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
from PIL import Image, ImageFilter

from replaykit.assets.files import FileContent
from replaykit.assets.fonts import STRONG
from replaykit.assets.text import TextStyle
from replaykit.camera.composition import uncovered_area
from replaykit.camera.curves import smoothstep
from replaykit.camera.script_marks import Title
from replaykit.camera.script_rigs import Card
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.options import Box, Size
from replaykit.film.placing import Placer, shares_of
from replaykit.film.theme import LEAST_TEXT_PIXELS, Theme, rounded
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color, luminance

_FADE_SECONDS = Fraction(2, 5)
_MARGIN = 0.07
_LEADING = 1.25
_SMALLEST_PIXELS = 6
_MOST_CHARACTERS = 4000


def title_layout(title: Title, card: Card | None) -> tuple[str, float]:
    """Return a title's place, and its height as a share of the picture's shorter side."""
    place = title.place or ("center" if card and not card.image else "bottom")
    return place, title.size or (0.085 if place == "center" else 0.055)


def title_sprites(
    titles: Sequence[Title], take: Take, time: Fraction, timeline: Timeline, box: Box, placer: Placer, theme: Theme
) -> Iterator[Sprite]:
    """Titles keep clear of overlays. They may cover each other, as when one fades into the next."""
    card = take.shot.card
    for title in titles:
        start = timeline.seconds(title.at)
        end = min(start + timeline.seconds(title.duration), take.shown) if title.duration else take.shown
        if not start <= time < end:
            continue
        fade = min(_FADE_SECONDS, (end - start) / 4)
        # A title that is there for the whole of its shot comes and goes with it.
        rising = smoothstep(float((time - start) / fade)) if start else 1.0
        falling = smoothstep(float((end - time) / fade)) if end < take.duration else 1.0
        place, share = title_layout(title, card)
        color = title.color or theme.ink
        image, letters = _lettered(title, box.size, place, share, color, in_pane=bool(take.part), shadowed=card is None)
        wish = letters._replace(left=box.left + letters.left, top=box.top + letters.top)
        left, top, width, height = placer.clear_of_others(wish, place, box)
        yield Sprite(image, left - (image.width - width) // 2, top - (image.height - height) // 2, rising * falling)


@lru_cache(maxsize=32)
def heading_image(title: Title, color: Color | None, room: Size, theme: Theme) -> Image.Image:
    """Return the title of a pane, for the strip over it. `color` is that of its curves, if it is plotted."""
    style = TextStyle(em := 0.56 * room[1], title.font, STRONG)
    left = (1.4 if color else 0.4) * em
    text = style.shortened(title.text, room[0] - left - em)
    image = Image.new("RGBA", (math.ceil(left + style.width(text) + em), room[1]))
    if color:
        side = max(round(0.62 * em), 1)
        image.alpha_composite(
            rounded((side, side), side / 2, color), (round(0.4 * em), round(0.54 * room[1] - side / 2))
        )
    style.draw(image, text, left, 0.54 * room[1], title.color or theme.ink)
    return image


@lru_cache(maxsize=64)
def text_panel(
    text: str, pixels: float, font: FileContent | None, color: Color | None, room: Size, align: float, theme: Theme
) -> Image.Image:
    """Return some text on a panel that fits the room."""
    style, lines = _fitted(text[:_MOST_CHARACTERS], TextStyle(pixels, font), (room[0] - pixels, room[1] - pixels / 2))
    letters = _letters(lines, style, align, (round(style.pixels / 2), round(style.pixels / 5)))
    panel = rounded(letters.size, style.pixels / 5, theme.panel)
    panel.alpha_composite(_inked(letters, color or theme.ink))
    return panel


@lru_cache(maxsize=40)
def _lettered(
    title: Title, size: Size, place: str, share: float, color: Color, *, in_pane: bool, shadowed: bool
) -> tuple[Image.Image, Box]:
    """Return a title with its soft shadow, and the box of its letters."""
    area = uncovered_area(1 if in_pane else size[0] / size[1])
    (first_x, first_y), (last_x, last_y) = np.clip([area[:2], area[2:]], _MARGIN, 1 - _MARGIN) * size
    room = last_x - first_x, last_y - first_y
    height = round(min(size) * share)
    least = LEAST_TEXT_PIXELS + 2 if in_pane and not title.size else _SMALLEST_PIXELS
    style, lines = _fitted(title.text.strip(), TextStyle(max(height, least), title.font, STRONG), room)
    (across, down), margin = shares_of(place), round(style.pixels)
    letters = _letters(lines[: math.ceil(size[1] / style.pixels)], style, across, (margin, margin))
    sprite = Image.new("RGBA", letters.size, "white" if luminance(color) < 70 else "black")
    blurred = letters.filter(ImageFilter.GaussianBlur(0.16 * style.pixels)) if shadowed else letters
    sprite.putalpha(blurred.point([min(2 * level, 150) if shadowed else 0 for level in range(256)]))
    sprite.alpha_composite(_inked(letters, color))
    width, tall = letters.width - 2 * margin, letters.height - 2 * margin
    left, top = first_x + across * (room[0] - width), first_y + min(max(down, 0.06), 0.97) * (room[1] - tall)
    return sprite, Box(round(left), round(top), width, tall)


def _fitted(text: str, style: TextStyle, room: tuple[float, float]) -> tuple[TextStyle, list[str]]:
    """Break a text into lines. One that is too long for its room is set smaller."""
    while True:
        lines = list(style.wrapped(text, room[0])) or [""]
        overflow = len(lines) * style.pixels * _LEADING / max(room[1], 1)
        if overflow <= 1 or style.pixels <= _SMALLEST_PIXELS:
            return style, lines
        smaller = min(int(style.pixels / math.sqrt(overflow)), style.pixels - 1)
        style = style._replace(pixels=max(smaller, _SMALLEST_PIXELS))


def _letters(lines: Sequence[str], style: TextStyle, align: float, margins: Size) -> Image.Image:
    width, tall = math.ceil(max(map(style.width, lines))), round(len(lines) * style.pixels * _LEADING)
    letters = Image.new("L", (width + 2 * margins[0], tall + 2 * margins[1]))
    for number, line in enumerate(lines):
        style.draw(
            letters, line, margins[0] + align * width, margins[1] + style.pixels * _LEADING * (number + 0.5), 255, align
        )
    return letters


def _inked(letters: Image.Image, color: Color) -> Image.Image:
    ink = Image.new("RGBA", letters.size, color)
    ink.putalpha(letters)
    return ink
