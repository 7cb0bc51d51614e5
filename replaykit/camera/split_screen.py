"""Where the parts of a picture lie: the panes of a split screen, plots, and second cameras."""

import math
from collections.abc import Iterable

from replaykit.camera.composition import Area, uncovered_area
from replaykit.camera.script import Overlay
from replaykit.core.options import Size

_PANE_ASPECT = 1.2
"""Panes are laid out so that a picture of this shape would be as large as it can be."""
_LEAST_HEADING_PIXELS = 24
_LEAST_PLOT_PIXELS, _LARGEST_PLOT_SIZE = 200, 0.36
_HEADING_SHARE, _LEAST_HEADING_SHARE = 0.075, 0.04
"""Of the shorter side of a pane, and of the whole picture."""
_USUAL_PLOT_SIZE, _USUAL_INSET_SIZE = 0.25, 0.3
_USUAL_PLACES = {
    "plot": "bottom",
    "camera": "top_right",
    "image": "bottom_right",
    "text": "top_left",
    "captions": "bottom",
}


def place_of(overlay: Overlay) -> str:
    return overlay.place or _USUAL_PLACES[overlay.kind]


def plot_size(overlay: Overlay, short_side: int) -> float:
    """A plot's text stops shrinking in a small picture, so the plot takes more of that."""
    return overlay.size or min(max(_USUAL_PLOT_SIZE, _LEAST_PLOT_PIXELS / short_side), _LARGEST_PLOT_SIZE)


def inset_shape(overlay: Overlay, aspect: float) -> tuple[float, float]:
    """Return a second camera's width and height, as shares of the shorter side. A map is square."""
    height = overlay.size or _USUAL_INSET_SIZE
    square = aspect < 1 or (overlay.camera is not None and overlay.camera.top is not None)
    return height if square else height * aspect, height


def room_beside(plots: Iterable[Overlay], size: Size) -> Area:
    """Return what is left of a picture by some plots that each take a strip of it."""
    top, bottom, safe = 0.0, 1.0, uncovered_area(size[0] / size[1])
    for plot in plots:
        height = plot_size(plot, min(size)) * min(size) / size[1]
        if place_of(plot) == "top":
            top = max(top, safe.top + height)
        else:
            bottom = min(bottom, safe.bottom - height)
    return Area(0, top, 1, bottom)


def pane_areas(count: int, room: Area, aspect: float) -> list[Area]:
    """Divide some room into equal panes, row by row. A last row that is not full is centred."""
    width, height = room.right - room.left, room.bottom - room.top

    def merit(columns: int) -> float:
        rows = math.ceil(count / columns)
        filled = count / (columns * rows)
        return min(aspect * width / columns / _PANE_ASPECT, height / rows) * filled**2

    columns = max(range(1, count + 1), key=merit)
    across, down = width / columns, height / math.ceil(count / columns)
    areas = []
    for row, column in (divmod(number, columns) for number in range(count)):
        left = room.left + across * (column + (columns - min(count - row * columns, columns)) / 2)
        areas.append(Area(left, room.top + row * down, left + across, room.top + (row + 1) * down))
    return areas


def under_heading(area: Area, size: Size) -> Area:
    """Return a pane's area, less the strip at its top that holds its title and its scores."""
    width, height = size[0] * (area.right - area.left), size[1] * (area.bottom - area.top)
    strip = max(_HEADING_SHARE * min(width, height), _LEAST_HEADING_SHARE * min(size), _LEAST_HEADING_PIXELS)
    return area._replace(top=area.top + min(strip, 0.25 * height) / size[1])


def aspect_of(area: Area, whole: float) -> float:
    return whole * (area.right - area.left) / (area.bottom - area.top)
