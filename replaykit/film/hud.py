"""The scores and the clock."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from replaykit.assets.fonts import font_at, typeface
from replaykit.camera.composition import uncovered_area
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.times import format_time
from replaykit.film.images import stamp
from replaykit.scene.frame import Frame
from replaykit.scene.world import LoadedStage

_MAX_READOUTS = 8
_MAX_NAME_CHARS = 16
_PANEL = (8, 11, 20, 168)
_WHITE, _GREY = (255, 255, 255), (178, 188, 205)


class Hud:
    """A row of panels along the top: the readouts, in their teams' colours, either side of the clock."""

    def __init__(self, size: Size, stage: LoadedStage) -> None:
        self._size, self._area = size, uncovered_area(size[0] / size[1])
        self._strip = lru_cache(maxsize=2)(self._lay_out)
        colors = np.round(255 * stage.team_colors(np.arange(len(stage.team_names)))).astype(int).tolist()
        self._colors = {name.casefold(): tuple(color) for name, color in zip(stage.team_names, colors, strict=True)}

    def draw(self, pixels: Pixels, frame: Frame) -> None:
        if placed := self.placed(frame):
            stamp(pixels, *placed)

    def placed(self, frame: Frame) -> tuple[Image.Image, int, int] | None:
        """Return the panels, and the left and the top of where they go."""
        if frame.picture is not None and not frame.readouts:  # it has a clock of its own, or wants none
            return None
        strip = self._strip(int(frame.time + 1e-9), tuple(frame.readouts.items())[:_MAX_READOUTS])
        return strip, (self._size[0] - strip.width) // 2, round((self._area.top or 0.025) * self._size[1])

    def _lay_out(self, second: int, readouts: tuple[tuple[str, float], ...]) -> Image.Image:
        cells = [
            (name[:_MAX_NAME_CHARS].upper(), _figure(value), self._colors.get(name.casefold(), _GREY))
            for name, value in readouts
        ]
        cells.insert((len(cells) + 1) // 2, ("", format_time(second), _GREY))
        height = max(round(min(self._size) * 0.04), 12)
        if (
            spread := sum(_panel(*cell, height).width for cell in cells)
            / (min(self._area.right - self._area.left, 0.92) * self._size[0])
        ) > 1:
            height = max(int(height / spread), 6)
        panels, gap = [_panel(*cell, height) for cell in cells], max(height // 12, 1)
        strip, left = Image.new("RGBA", (sum(panel.width + gap for panel in panels) - gap, height)), 0
        for panel in panels:
            strip.paste(panel, (left, 0))
            left += panel.width + gap
        return strip


def _figure(value: float) -> str:
    if value.is_integer() and abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:,.2f}" if 0.1 <= abs(value) < 1e6 else f"{value:.3g}"


@lru_cache(maxsize=64)
def _panel(name: str, figure: str, color: tuple[int, ...], height: int) -> Image.Image:
    """Its width allows for four digits, so that the row does not shuffle as numbers change."""
    font = font_at(None, round(0.54 * height))
    room = font.getlength("0") * max(len(figure), 5 if name else 4)
    panel = _blank_panel(name, color, height, round(room)).copy()
    x, anchor = (panel.width - 0.36 * height, "rs") if name else (panel.width / 2, "ms")
    ImageDraw.Draw(panel).text((x, 0.66 * height), figure, _WHITE, font, anchor)
    return panel


@lru_cache(maxsize=64)
def _blank_panel(name: str, color: tuple[int, ...], height: int, room: int) -> Image.Image:
    font, name = font_at(typeface(name), round(0.33 * height)), " ".join(name.split())
    panel = Image.new("RGBA", (round(font.getlength(name) + (0.95 if name else 0.72) * height) + room, height), _PANEL)
    draw = ImageDraw.Draw(panel)
    if name:
        draw.rectangle((0, height - max(round(height / 11), 1), panel.width, height), color)
        draw.text((0.36 * height, 0.6 * height), name, tuple((2 * each + 255) // 3 for each in color), font, "ls")
    return panel
