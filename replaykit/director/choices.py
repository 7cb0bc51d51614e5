"""What the ways of filming a crowd, a few subjects and a board have in common."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from replaykit.camera.composition import Area, uncovered_area
from replaykit.core.columns import Bools, Floats
from replaykit.director.cuts import Cut

_EDGE, _SCORES, _TITLE = 0.03, 0.08, 0.17
_MEMORY_SHOTS = 10


class Choice(NamedTuple):
    """A cut and its camera.

    Attributes:
        style: such as "chase" or "low dolly".
        keys: the rig, and whatever other keys of the shot go with it.
        subject: the name of who is in it, if anyone has one.
    """

    cut: Cut
    style: str
    keys: dict[str, Any]
    subject: str = ""


def clear_area(aspect: float, *, titled: bool = False) -> Area:
    """Return the part of the picture that is clear of its edges, the scores, any title, and a phone's buttons."""
    left, top, right, bottom = uncovered_area(aspect)
    short = min(aspect, 1)  # scores and titles are sized by the shorter side
    return Area(
        max(left, _EDGE), top + _SCORES * short, min(right, 1 - _EDGE), bottom - (_TITLE * short if titled else _EDGE)
    )


def inside(places: Floats, area: Area) -> Bools:
    return np.asarray(((places >= area[:2]) & (places <= area[2:])).all(axis=-1))


def on_third(side: float, area: Area, aspect: float, down: float = 0.58) -> list[float]:
    """Return a place on the left third for a negative `side`, or on the right. A tall picture has little room."""
    across = 0.5 + math.copysign(1 / 6 if aspect > 1.2 else 0.05, side) if side else 0.5
    return [round(across, 2), round(area.top + down * (area.bottom - area.top), 2)]


def staleness(style: str, rig: str, earlier: Sequence[Choice]) -> float:
    """Return how tired the eye is of a style and of its rig, from 0 for one that it has not seen."""
    recent = earlier[-_MEMORY_SHOTS:][::-1]
    styles = sum(0.45 + 0.9 / age**2 for age, each in enumerate(recent, 1) if each.style == style)
    rigs = sum(0.08 + 0.3 / age**2 for age, each in enumerate(recent, 1) if rig in each.keys)
    return styles + rigs + (0.1 * len(recent) if rigs else 0)


def way(bearings: Floats | float) -> Floats:
    """Return level unit vectors."""
    return np.stack([np.sin(bearings), np.zeros_like(bearings), np.cos(bearings)], axis=-1)
