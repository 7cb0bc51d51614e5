"""What tells a viewer the meaning of colours: a grid's legend, and the key to a shot's ghosts."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from PIL import Image

from replaykit.assets.fonts import STRONG
from replaykit.assets.text import TextStyle
from replaykit.core.options import Box
from replaykit.film.placing import Placer
from replaykit.film.theme import LEAST_TEXT_PIXELS, Theme, rounded
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color
from replaykit.scene.drawing_tables import Legend

_TEXT_SHARE = 0.02
_BAR_EMS = 10


def text_pixels(short_side: int) -> float:
    """Return the size of small text, such as an axis has."""
    return max(_TEXT_SHARE * short_side, min(LEAST_TEXT_PIXELS, short_side / 18))


def legend_sprites(legends: Sequence[Legend], box: Box, placer: Placer, theme: Theme) -> Iterator[Sprite]:
    for legend in legends:
        yield from placer.placed([Sprite(_legend_image(legend, min(box.size), theme), 0, 0)], "bottom_right", box)


@lru_cache(maxsize=16)
def _legend_image(legend: Legend, short_side: int, theme: Theme) -> Image.Image:
    style, (first, last) = TextStyle(em := text_pixels(short_side)), legend.marks
    pad, bar = round(0.6 * em), round(max(_BAR_EMS * em, style.width(first + last) + em))
    top = round(1.9 * em) if legend.heading else pad
    image = rounded((bar + 2 * pad, top + round(2.5 * em)), em / 4, theme.panel)
    heading = style._replace(weight=STRONG)
    heading.draw(image, heading.shortened(legend.heading, bar), pad, em, theme.ink)
    colors = Image.frombytes("RGBA", (len(legend.colors) // 4, 1), legend.colors)
    image.alpha_composite(colors.resize((bar, round(0.7 * em)), Image.Resampling.NEAREST), (pad, top))
    style.draw(image, first, pad, top + 1.55 * em, theme.faint)
    style.draw(image, last, pad + bar, top + 1.55 * em, theme.faint, 1)
    return image


@lru_cache(maxsize=16)
def key_image(entries: tuple[tuple[str, Color | None], ...], short_side: int, theme: Theme) -> Image.Image:
    """Return a list of names, each after its colour. One with no colour is the replay that has the ghosts."""
    em = min(1.1 * text_pixels(short_side), 0.55 * short_side / len(entries))
    style, line = TextStyle(em), 1.45 * em
    names = [style.shortened(name, 0.6 * short_side) for name, _ in entries]
    size = math.ceil(max(map(style.width, names)) + 2.5 * em), round(len(entries) * line + 0.6 * em)
    image, side = rounded(size, em / 4, theme.panel), max(round(0.8 * em), 2)
    for number, (name, (_, color)) in enumerate(zip(names, entries, strict=True)):
        middle = 0.3 * em + line * (number + 0.5)
        if color:
            image.alpha_composite(rounded((side, side), side / 2, color), (round(0.6 * em), round(middle - side / 2)))
        style._replace(weight=style.weight if color else STRONG).draw(
            image, name, (1.8 if color else 0.6) * em, middle, theme.ink
        )
    return image
