"""How much happens where and when, and the peaks of that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from replaykit.analysis import action
from replaykit.core.columns import Floats, Ints
from replaykit.scene.cues import CueRows
from replaykit.scene.world import World

# A row of heat sums up one period in one cell. AXIS is the line of fire, as a vector at twice its bearing, so that
# shots both ways along a line add up. KIND and TEAM are those of its heaviest cue, and PEAK is that cue's weight.
TIME, PLACE, WEIGHT, AXIS, KIND, TEAM, PEAK = 0, slice(1, 4), 4, slice(5, 7), 7, 8, 9

MOTION = "motion"
"""The kind of moment in a match that has no cues."""
FIGHTING = "fighting"

_MOMENT_PERIODS = 2
_APART_PERIODS = 4
_PLACES_A_PERIOD = 8
_LEAST_STANDING = 0.5
_SMALL_CUES = ("shot", "hit", "death", "throw")


class Moment(NamedTuple):
    """Something that a shot may be for.

    Attributes:
        kind: such as the name of the cues that counted most in it.
        standing: its strength against that of the strongest moment at about the same time.
        spectacular: whether it is worth seeing slowly.
        performers: in a match of a few subjects, the numbers of those in it. The first matters most.
        caption: what a title may say of it.
    """

    time: float
    place: Floats
    strength: float
    kind: str
    standing: float = 1.0
    team: int = -1
    spectacular: bool = False
    performers: tuple[int, ...] = ()
    caption: str = ""


class WeighedCues(NamedTuple):
    """A batch of cues, the number of its kind, and that kind's interest."""

    rows: CueRows
    kind: int
    interest: float


def teams_of(colors: Floats, world: World) -> Ints:
    """Cues keep only their team's colour. Return the first team that has each, or -1."""
    palette = world.stage.palette
    nearest = np.abs(colors[:, None] - palette).sum(axis=2).argmin(axis=1)
    return np.where(nearest == len(palette) - 1, -1, nearest)


def condensed(found: Sequence[WeighedCues], cell_size: float, world: World) -> Floats:
    """Sum cues by cell. A cell's time leans toward its heaviest cue, so that a moment falls on its blast."""
    if not found:
        return np.zeros((0, PEAK + 1))
    rows = np.concatenate([each.rows for each in found])
    kinds, interests = np.repeat([each[1:] for each in found], [len(each.rows) for each in found], axis=0).T
    weights = rows["strength"] * interests
    keep = (weights > 0) & action.in_play(rows["position"], world)
    rows, kinds, weights = rows[keep], kinds[keep], weights[keep]
    starts, ends = rows["position"], rows["end"]
    points = (starts.astype(np.float64) + ends) / 2
    bearings = 2 * np.arctan2(*(ends - starts).T[::2])
    aimed = weights * (ends != starts).any(axis=1)
    cells = action.cells_of(points, cell_size)
    summed = weights**3, weights**3 * rows["time"], weights, *(points.T * weights)
    heavy, timed, mass, *sums = (np.bincount(cells, each) for each in summed)
    axis = [np.bincount(cells, aimed * each) for each in (np.cos(bearings), np.sin(bearings))]
    heaviest = np.lexsort((weights, cells))[np.cumsum(np.bincount(cells)) - 1]
    return np.column_stack(
        [
            *(timed / np.maximum(heavy, 1e-300), *(each / mass for each in sums), mass, *axis),
            *(kinds[heaviest], teams_of(rows["color"][heaviest], world), weights[heaviest]),
        ]
    )


def peaks_of(periods: Sequence[Floats], kinds: Sequence[str], reach: float, world: World) -> list[Moment]:
    """Weigh each period's busiest places with what happens round them in space and time, and keep the peaks."""
    candidates = []
    for number, rows in enumerate(periods):
        if len(rows):
            rows = rows[np.argsort(-rows[:, WEIGHT], kind="stable")[:_PLACES_A_PERIOD]]
            around = np.concatenate(periods[max(number - _MOMENT_PERIODS, 0) : number + _MOMENT_PERIODS + 1])
            pull = action.nearness(rows[:, None, PLACE], around[:, PLACE], reach) * around[:, WEIGHT]
            # A blast of its own counts for a little more, so that a moment falls on it and not beside it.
            strengths = pull.sum(axis=1) + 0.1 * rows[:, WEIGHT]
            candidates += [(strength, number, row) for strength, row in zip(strengths.tolist(), rows, strict=True)]
    peaks: dict[int, list[Moment]] = {}
    for strength, number, row in sorted(candidates, key=lambda each: -each[0]):
        near = range(number - _APART_PERIODS, number + _APART_PERIODS + 1)
        rivals = [each for period in near for each in peaks.get(period, ())]
        standing = strength / max((each.strength for each in rivals), default=strength)
        if standing > _LEAST_STANDING and all(math.dist(each.place, row[PLACE]) > 1.5 * reach for each in rivals):
            moment = moment_of(row, kinds, world)
            kind = crowd_kind(moment.kind)
            peaks.setdefault(number, []).append(moment._replace(strength=strength, standing=standing, kind=kind))
    return sorted((moment for found in peaks.values() for moment in found), key=lambda moment: moment.time)


def crowd_kind(kind: str) -> str:
    """In a crowd, the small built-in cues are all one kind of event."""
    return FIGHTING if kind in _SMALL_CUES else kind


def moment_of(row: Floats, kinds: Sequence[str], world: World) -> Moment:
    """Return the moment of one row of heat."""
    kind, styles = kinds[int(row[KIND])], world.stage.cue_styles
    return Moment(
        float(row[TIME]),
        row[PLACE],
        float(row[WEIGHT]),
        kind,
        team=int(row[TEAM]),
        spectacular=kind in styles and styles[kind].effect == "explosion",
    )
