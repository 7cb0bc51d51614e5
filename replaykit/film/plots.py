"""Plots of readouts against replay time. The axes and curves are drawn once, and each frame adds only a cursor."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from replaykit.analysis.series import Series
from replaykit.assets.fonts import STRONG
from replaykit.assets.text import TextStyle
from replaykit.camera.script import Overlay
from replaykit.camera.templates import ABSENT
from replaykit.core.columns import Floats
from replaykit.core.options import Box, Size
from replaykit.core.readouts import Readout
from replaykit.core.scales import format_mark, marks_between, round_limits, round_step
from replaykit.core.text import format_number
from replaykit.core.times import format_time
from replaykit.film.theme import Theme, rounded
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color

_CLOCK_STEPS = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 18_000, 36_000, 86_400)
_FUTURE_OPACITY = 0.3
_VALUE_DIGITS = 7
_MOST_KEY_ROWS = 3


class PlotCurve(NamedTuple):
    name: str
    color: Color
    series: Series


class Plot:
    """What has happened so far is drawn strong, and what is still to come is faint.

    Args:
        span: the replay times at its two sides.
        em: the size of its text, in pixels.
    """

    def __init__(
        self,
        overlay: Overlay,
        heading: str,
        curves: Sequence[PlotCurve],
        span: tuple[float, float],
        size: Size,
        em: float,
        theme: Theme,
    ) -> None:
        self._curves, self._theme, self._span = curves, theme, (span[0], max(span[1], span[0] + 1e-3))
        self._style = TextStyle(min(em, size[1] / 7, size[0] / 16), overlay.font)
        self._base = rounded(size, em / 4, theme.panel)
        self._value_places = self._draw_key(heading)
        top = round(max((y for _, y in self._value_places), default=em) + 1.4 * self._style.pixels)
        self._draw_axes(top, overlay.limits)
        self._strong = Image.new("RGBA", size)
        for curve in reversed(curves):
            self._strong.alpha_composite(self._stroke(curve))
        faint = self._strong.copy()
        faint.putalpha(faint.getchannel("A").point([round(level * _FUTURE_OPACITY) for level in range(256)]))
        self._base.alpha_composite(faint)
        self._strong_corner = (box := self._strong.getbbox() or (0, 0, 1, 1))[:2]
        self._strong = self._strong.crop(box)
        self._cursor = Image.new("RGBA", (max(round(em / 14), 1), self._area.height), theme.faint)
        side = max(round(0.55 * self._style.pixels), 3)
        self._dots = [rounded((side, side), side / 2, curve.color) for curve in curves]

    def sprites(self, time: float, now: Sequence[tuple[float, Readout]]) -> list[Sprite]:
        """Return it at a replay time. `now` has each curve's own time and value."""
        area, x = self._area, round(self._x(np.clip(time, *self._span)).item())
        past = Sprite(
            self._strong, *self._strong_corner, columns=min(max(x - self._strong_corner[0], 0), self._strong.width)
        )
        sprites = [Sprite(self._base, 0, 0), past, Sprite(self._cursor, x, area.top)]
        for number, (own_time, value) in enumerate(now):
            if (
                not isinstance(value, str)
                and self._limits[0] <= value <= self._limits[1]
                and self._span[0] <= own_time <= self._span[1]
            ):
                dot = self._dots[number]
                left, top = self._x(np.array(own_time)).item(), self._y(np.array(value)).item()
                sprites.append(Sprite(dot, round(left - dot.width / 2 + 0.5), round(top - dot.height / 2)))
            if number < len(self._value_places):
                text = ABSENT if isinstance(value, str) else format_number(value)
                image = _value_image(text, self._style._replace(weight=STRONG), self._theme.ink)
                left, middle = self._value_places[number]
                sprites.append(Sprite(image, round(left), round(middle) - image.height // 2))
        return sprites

    def _x(self, times: Floats) -> Floats:
        first, last = self._span
        return np.asarray(self._area.left + (times - first) / (last - first) * (self._area.width - 1))

    def _y(self, values: Floats) -> Floats:
        low, high = self._limits
        return np.asarray(self._area.bottom - np.clip((values - low) / (high - low), -1, 2) * self._area.height)

    def _draw_key(self, heading: str) -> list[tuple[float, float]]:
        """Draw the heading, and each curve's colour and name. Return where their present values go."""
        style, em, width = self._style, self._style.pixels, self._base.width
        strong = style._replace(weight=STRONG)
        heading = strong.shortened(heading, 0.4 * width)
        strong.draw(self._base, heading, 0.7 * em, em, self._theme.ink)
        left = 0.7 * em + (strong.width(heading) + 1.5 * em if heading else 0)
        fixed = 2.2 * em + _VALUE_DIGITS * strong.width("0")
        rows = min(max(int(0.4 * self._base.height / (1.25 * em)), 1), _MOST_KEY_ROWS)
        widest = max((width - left) / math.ceil(len(self._curves) / rows) - fixed, 2.5 * em)
        x, row, places = left, 0, []
        for number, curve in enumerate(self._curves):
            name = style.shortened(curve.name, widest)
            if x > left and x + style.width(name) + fixed > width + 0.01:
                x, row = left, row + 1
            if row == rows:
                more = f"+{len(self._curves) - number}"
                style.draw(self._base, more, width - 0.3 * em, em * (1.25 * rows - 0.25), self._theme.faint, 1)
                break
            middle, thickness = em * (1 + 1.25 * row), max(round(0.22 * em), 2)
            dash = rounded((round(0.9 * em), thickness), thickness / 2, curve.color)
            self._base.alpha_composite(dash, (round(x), round(middle - thickness / 2)))
            style.draw(self._base, name, x + 1.25 * em, middle, self._theme.faint)
            places.append((x + 1.7 * em + style.width(name), middle))
            x += style.width(name) + fixed
        return places

    def _draw_axes(self, top: int, limits: tuple[float, float] | None) -> None:
        """Draw the marks and their rules, and fix the box within them and the values at its bottom and top."""
        style, em, theme, draw = self._style, self._style.pixels, self._theme, ImageDraw.Draw(self._base)
        height = max(self._base.height - round(1.8 * em) - top, 2)
        most = min(max(int(height / (1.5 * em)), 1), 6)
        low, high = limits or round_limits(*self._bounds(), 2 * most + 4)
        step = round_step(high - low, most)
        while len(marks := marks_between(low, high, step)) < 2:
            step = round_step(0.4 * step, 1)
        texts = [format_mark(mark, step) for mark in marks]
        left = round(max(map(style.width, texts)) + 1.2 * em)
        area = Box(left, top, max(self._base.width - left - round(1.2 * em), 2), height)
        self._area, self._limits = area, (low, high)
        thickness = max(round(em / 22), 1)
        for y, text in zip(self._y(np.array(marks)).round().tolist(), texts, strict=True):
            draw.rectangle((area.left, y, area.right, y + thickness - 1), theme.rule)
            style.draw(self._base, text, area.left - 0.5 * em, y, theme.faint, 1)
        draw.rectangle((area.left, area.bottom, area.right, area.bottom + thickness - 1), theme.faint)
        for time in marks_between(*self._span, _time_step(self._span[1] - self._span[0], area.width / (6 * em))):
            x = round(self._x(np.array(time)).item())
            draw.rectangle((x, area.bottom, x + thickness - 1, area.bottom + round(em / 4)), theme.faint)
            text = format_time(round(time, 3))
            middle = min(x, self._base.width - style.width(text) / 2 - 2)
            style.draw(self._base, text, middle, area.bottom + em, theme.faint, 0.5)

    def _bounds(self) -> tuple[float, float]:
        shown = [self._within(curve.series) for curve in self._curves]
        lows, highs = (np.concatenate([each[column] for each in shown]) for column in (1, 2))
        return float(np.fmin.reduce(lows, initial=np.inf)), float(np.fmax.reduce(highs, initial=-np.inf))

    def _within(self, series: Series) -> Series:
        first, last = series.times.searchsorted(self._span[0], "right"), series.times.searchsorted(self._span[1])
        return Series(*(column[max(first - 1, 0) : last + 1] for column in series))

    def _stroke(self, curve: PlotCurve) -> Image.Image:
        """Draw a curve too large, and shrink it. It passes through both bounds of each bin, so no spike is lost."""
        times, lows, highs = self._within(curve.series)
        fine, width = 3 if self._base.width < 2500 else 2, max(self._style.pixels / 8, 1.4)
        falling = np.append(np.diff(lows) < 0, False)[:, None]
        values = np.where(falling, np.column_stack([highs, lows]), np.column_stack([lows, highs])).ravel()
        points = fine * (np.column_stack([self._x(times.repeat(2)), self._y(values)]) + 0.5)
        mask = Image.new("L", (fine * self._base.width, fine * self._base.height))
        draw = ImageDraw.Draw(mask)
        for run in np.split(points, np.flatnonzero(np.isnan(values))):
            if len(run := run[~np.isnan(run[:, 1])]):
                draw.line(run.ravel().tolist(), 255, round(fine * width), joint="curve")
                draw.circle(run[0].tolist(), fine * width / 2, 255)
        left, top, right, bottom = self._area.left, self._area.top, self._area.right, self._area.bottom
        window = left - 1, top - math.ceil(width), right + 1, bottom + math.ceil(width)
        inside = Image.new("L", self._base.size)
        inside.paste(mask.reduce(fine).crop(window), window[:2])
        stroke = Image.new("RGBA", self._base.size, curve.color)
        stroke.putalpha(inside)
        return stroke


def _time_step(seconds: float, most: float) -> float:
    step = round_step(seconds, max(int(most), 1))
    return step if step <= 10 else next((each for each in _CLOCK_STEPS if each * max(most, 1) >= seconds), step)


@lru_cache(maxsize=256)
def _value_image(text: str, style: TextStyle, color: Color) -> Image.Image:
    image = Image.new("RGBA", (math.ceil(style.width(text)) + 2, 2 * math.ceil(0.7 * style.pixels)))
    style.draw(image, text, 0, image.height / 2, color)
    return image
