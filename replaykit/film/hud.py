"""The scores and the clock."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from replaykit.assets.files import FileContent
from replaykit.assets.fonts import STRONG
from replaykit.assets.text import TextStyle
from replaykit.camera.script_marks import Hud
from replaykit.camera.templates import ABSENT
from replaykit.core.errors import warn
from replaykit.core.options import Size
from replaykit.core.readouts import Readout
from replaykit.core.text import format_number
from replaykit.core.times import format_time
from replaykit.film.placing import shares_of
from replaykit.film.theme import LEAST_TEXT_PIXELS, Theme
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color
from replaykit.scene.frame import Frame
from replaykit.scene.world import LoadedStage

_NAME_SHARE, _FIGURE_SHARE, _PAD_SHARE = 0.42, 0.52, 0.34
"""Of a panel's height."""
_LEAST_PIXELS = 20
_MOST_ROOM = 0.45
"""The scores cover at most so much of the picture's height, or at a corner, of its width."""
_MOST_PANELS = 400
_LEAST_READ_SIDE = 180
"""No one reads the scores of a smaller picture, so it is no news that they do not fit."""


class _Cell(NamedTuple):
    """A name and its figure, which has room for at least so many digits, so that the row does not shuffle."""

    name: str
    figure: str
    digits: float
    color: Color | None = None
    name_first: bool = True


class _PanelStyle(NamedTuple):
    height: int
    widest: int
    font: FileContent | None
    theme: Theme

    @property
    def names(self) -> TextStyle:
        return TextStyle(max(_NAME_SHARE * self.height, min(LEAST_TEXT_PIXELS, 0.56 * self.height)), self.font)

    @property
    def figures(self) -> TextStyle:
        return TextStyle(max(_FIGURE_SHARE * self.height, 1.12 * self.names.pixels), self.font, STRONG)


def score_sprites(hud: Hud, frame: Frame, short_side: int, room: Size, theme: Theme) -> list[Sprite]:
    """Return a panel for each readout, in its team's colour, and one for the clock. They count from one corner.

    At the top or the bottom they stand in rows, and at a corner in columns.
    """
    cells = _cells(hud, frame)
    height = max(round(short_side * hud.size), min(_LEAST_PIXELS, short_side // 9), 6)
    across, _ = shares_of(hud.place)
    style = _PanelStyle(height, room[0] if across == 0.5 else round(_MOST_ROOM * room[0]), hud.font, theme)
    lines = _rows(cells, style, room) if across == 0.5 else _columns(cells, style, room)
    if (shown := sum(map(len, lines))) < len(cells):
        if short_side >= _LEAST_READ_SIDE:
            warn(
                "there are more readouts than the picture has room for; choose some with `hud: [name, ...]` in a script"
            )
        lines[-1][-1] = _Cell("more", f"+{len(cells) - shown + 1}", 0, name_first=False)
    return _in_rows(lines, style) if across == 0.5 else _in_columns(lines, style)


def score_row(hud: Hud, frame: Frame, room: Size, theme: Theme) -> list[Sprite]:
    """Return the scores as one row of the room's height, or nothing if they do not fit. They have no panels."""
    cells, style = _cells(hud, frame), _PanelStyle(room[1], 10**6, hud.font, theme._replace(panel=(*theme.paper, 0)))
    # They are judged by their names alone, so that they do not move in and out as their figures change.
    usual = [cell._replace(figure="") if cell.digits else _clock_cell(hud, 0, 0) for cell in cells[:_MOST_PANELS]]
    fits = cells and sum(_width(cell, style) + _gap(style) for cell in usual) <= room[0]
    return _in_rows([cells], style) if fits else []


def _cells(hud: Hud, frame: Frame) -> list[_Cell]:
    if frame.picture is not None and not frame.readouts:  # it has a clock of its own, or wants none
        return []
    names, colors = frame.readouts if isinstance(hud.show, bool) else hud.show, team_colors(frame.world.stage)
    cells = [_Cell(name, *_figure(frame.readouts.get(name, ABSENT)), colors.get(name.casefold())) for name in names]
    if "step" in names and "tick" not in hud.model_fields_set:  # the game counts for itself
        hud = hud.model_copy(update={"tick": False})
    if hud.clock or hud.tick:
        middle = (len(cells) + 1) // 2 if shares_of(hud.place)[0] == 0.5 and len(cells) <= 8 else 0
        cells.insert(middle, _clock_cell(hud, frame.time, frame.tick))
    return cells


def _clock_cell(hud: Hud, time: float, tick: int) -> _Cell:
    clock = format_time(int(time + 1e-9)) if hud.clock else ""
    return _Cell(f"tick {tick:,}" if hud.tick else "", clock, 0, name_first=False)


@lru_cache(maxsize=32)
def team_colors(stage: LoadedStage) -> dict[str, Color]:
    """Return the teams' colours by their names, in lower case."""
    colors = np.round(255 * stage.team_colors(np.arange(len(stage.team_names)))).astype(int).tolist()
    return {
        name.casefold(): (red, green, blue) for name, (red, green, blue) in zip(stage.team_names, colors, strict=True)
    }


def _figure(value: Readout) -> tuple[str, float]:
    if isinstance(value, str):
        return value, 4
    return format_number(value), 3.5 if isinstance(value, int) else 7.5


def _rows(cells: Sequence[_Cell], style: _PanelStyle, room: Size) -> list[list[_Cell]]:
    rows: list[list[_Cell]] = []
    used, most = math.inf, max(int(_MOST_ROOM * room[1] / (style.height + _gap(style))), 1)
    for cell in cells[:_MOST_PANELS]:
        if (used := used + _gap(style) + _width(cell, style)) > room[0]:
            if len(rows) == most:
                break
            rows.append([])
            used = _width(cell, style)
        rows[-1].append(cell)
    return rows


def _columns(cells: Sequence[_Cell], style: _PanelStyle, room: Size) -> list[list[_Cell]]:
    depth, used, columns = max(room[1] // (style.height + _gap(style)), 1), 0, list[list[_Cell]]()
    for first in range(0, min(len(cells), _MOST_PANELS), depth):
        column = list(cells[first : first + depth])
        if (used := used + max(_width(cell, style) for cell in column)) > _MOST_ROOM * room[0] and columns:
            break
        columns.append(column)
    return columns


def _in_rows(rows: Sequence[Sequence[_Cell]], style: _PanelStyle) -> list[Sprite]:
    sprites, gap = [], _gap(style)
    widths = [sum(_width(cell, style) + gap for cell in row) for row in rows]
    for number, (row, width) in enumerate(zip(rows, widths, strict=True)):
        left = (max(widths) - width) // 2
        for cell in row:
            sprites.append(Sprite(_panel(cell, _width(cell, style), style), left, number * (style.height + gap)))
            left = sprites[-1].box.right + gap
    return sprites


def _in_columns(columns: Sequence[Sequence[_Cell]], style: _PanelStyle) -> list[Sprite]:
    sprites, left, gap = [], 0, _gap(style)
    for column in columns:
        width = max(_width(cell, style) for cell in column)
        sprites += [
            Sprite(_panel(cell, width, style), left, row * (style.height + gap)) for row, cell in enumerate(column)
        ]
        left += width + gap
    return sprites


def _gap(style: _PanelStyle) -> int:
    return max(style.height // 12, 1)


@lru_cache(maxsize=1024)
def _fitted(cell: _Cell, style: _PanelStyle) -> tuple[str, str, int]:
    """Return a cell's name and figure, cut only where they are wider than the picture, and its panel's width."""
    pads = (3 if cell.name and (cell.figure or cell.digits) else 2) * _PAD_SHARE * style.height
    digit, free = style.figures.width("0"), style.widest - pads
    figure = style.figures.shortened(cell.figure, max(free - style.names.width(cell.name[:200]), free / 2))
    name = style.names.shortened(cell.name, free - style.figures.width(figure))
    room = style.figures.width(figure)
    if cell.digits:
        room = digit * (cell.digits + 2 * max(math.ceil((room / digit - cell.digits) / 2 - 0.01), 0))
    # The tick has room for three digits from the start.
    spare = style.names.width("0") * max(8 - len(name), 0) if name and not cell.name_first else 0
    return name, figure, min(math.ceil(pads + style.names.width(name) + spare + room), style.widest)


def _width(cell: _Cell, style: _PanelStyle) -> int:
    return _fitted(cell, style)[2]


@lru_cache(maxsize=512)
def _panel(cell: _Cell, width: int, style: _PanelStyle) -> Image.Image:
    (name, figure, _), theme, height = _fitted(cell, style), style.theme, style.height
    panel, pad = Image.new("RGBA", (width, height), theme.panel), _PAD_SHARE * height
    if cell.color:
        ImageDraw.Draw(panel).rectangle((0, height - max(round(height / 11), 1), width, height), cell.color)
    left, right = (pad, 0), (width - pad, 1)
    (name_x, name_side), (figure_x, figure_side) = (left, right) if cell.name_first else (right, left)
    # Both stand on one baseline.
    middle = 0.48 * height + 0.365 * (style.figures.pixels - style.names.pixels)
    style.names.draw(panel, name, name_x, middle, theme.tinted(cell.color) if cell.color else theme.faint, name_side)
    style.figures.draw(panel, figure, figure_x, 0.48 * height, theme.ink, figure_side)
    return panel
