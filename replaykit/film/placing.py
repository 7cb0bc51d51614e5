"""Finds places for what is laid over a picture, so that one thing does not cover another."""

from collections.abc import Sequence

from replaykit.camera.composition import Area, uncovered_area
from replaykit.camera.panes import PanePlan
from replaykit.core.options import Box, Size
from replaykit.rendering.layers import Sprite

_MARGIN = 0.025
_GAP_SHARE = 0.002
"""Of the picture's shorter side, on each side of a pane."""


def shares_of(place: str) -> tuple[float, float]:
    """Return how far across and down a place is, from 0 to 1."""
    across = 0.0 if place.endswith("left") else 1.0 if place.endswith("right") else 0.5
    return across, 0.0 if place.startswith("top") else 1.0 if place.startswith("bottom") else 0.5


def box_of(area: Area, size: Size) -> Box:
    left, right = round(area.left * size[0]), round(area.right * size[0])
    top, bottom = round(area.top * size[1]), round(area.bottom * size[1])
    return Box(left, top, max(right - left, 1), max(bottom - top, 1))


def pane_box(pane: PanePlan, panes: Sequence[PanePlan], size: Size) -> Box:
    """All of a shot's panes have one size, and so share their framebuffers."""
    box, gap, first = box_of(pane.area, size), max(round(_GAP_SHARE * min(size)), 1), panes[0].area
    if len(panes) == 1:
        return box
    width = int((first.right - first.left) * size[0] + 1e-6) - 2 * gap
    height = int((first.bottom - first.top) * size[1] + 1e-6) - 2 * gap
    return Box(min(box.left + gap, size[0] - 1), min(box.top + gap, size[1] - 1), max(width, 1), max(height, 1))


def extent(sprites: Sequence[Sprite]) -> Size:
    return max(each.box.right for each in sprites), max(each.box.bottom for each in sprites)


class Placer:
    """It serves one picture. Each thing goes to its place, or else as far in from the edge as it must."""

    def __init__(self, size: Size) -> None:
        self._safe = box_of(uncovered_area(size[0] / size[1]), size)
        self._taken: list[Box] = []

    def room(self, box: Box) -> Box:
        """Return the part of a box that is clear of its edges, and of a phone's buttons."""
        margin, safe = round(_MARGIN * min(box.size)), self._safe
        left, top = max(box.left + margin, safe.left), max(box.top + margin, safe.top)
        width, height = min(box.right - margin, safe.right) - left, min(box.bottom - margin, safe.bottom) - top
        return Box(left, top, width, height) if 3 * width > box.width and 3 * height > box.height else box

    def place(self, size: Size, place: str, within: Box) -> Box:
        room, (across, down) = self.room(within), shares_of(place)
        left, top = round(across * (room.width - size[0])), round(down * (room.height - size[1]))
        return self.settle(Box(room.left + left, room.top + top, *size), place, within)

    def settle(self, wish: Box, place: str, within: Box) -> Box:
        """Take the room that `clear_of_others` finds."""
        self._taken.append(self.clear_of_others(wish, place, within))
        return self._taken[-1]

    def clear_of_others(self, wish: Box, place: str, within: Box) -> Box:
        """Move a box up or down until it is clear. If it never is, it stays."""
        box, gap, down = wish, round(_MARGIN * min(within.size) / 2), shares_of(place)[1]
        while other := next((each for each in self._taken if each.overlaps(box)), None):
            box = box._replace(top=other.top - gap - box.height if down == 1 else other.bottom + gap)
        return box if within.top <= box.top and box.bottom <= within.bottom else wish

    def placed(self, sprites: Sequence[Sprite], place: str, within: Box) -> list[Sprite]:
        """Place some sprites as one. Theirs count from a common corner."""
        if not sprites:
            return []
        box = self.place(extent(sprites), place, within)
        return [sprite.moved(box.left, box.top) for sprite in sprites]
