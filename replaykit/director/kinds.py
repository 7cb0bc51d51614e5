"""Works out what kind of match it is: a crowd, a few subjects, or a board."""

from typing import NamedTuple

import numpy as np

from replaykit.analysis.action import in_play
from replaykit.analysis.bounds import fallen
from replaykit.analysis.tracks import CROWD
from replaykit.core.columns import Bools, Floats
from replaykit.director.outline import Layout, Outline
from replaykit.scene.world import World

MOST_SUBJECTS = 12

_MOST_PARTS = 96
_MOST_LINES = 200
_LEAST_PRESENCE, _LEAST_TRAVEL = 0.3, 0.15
_MOST_SAMPLES = 100

Body = list[int]
"""The ids of the actors that make up one subject, the largest first."""


class _Movers(NamedTuple):
    """The actors that last and that move, the farthest travelled first. `paths` has NaN where one is absent."""

    ids: list[int]
    sizes: Floats
    paths: Floats
    more: bool


def kind_of(outline: Outline) -> str:
    if _is_board(outline):
        return "board"
    movers, busy = _movers(outline), np.quantile([layout.moved.sum() for layout in outline.layouts], 0.75)
    if not movers.ids:
        return "subjects" if busy == 0 and 0 < len(outline.opening.ids) <= CROWD else "crowd"
    few = not movers.more and busy <= len(movers.ids) + CROWD and len(_joined(movers)) <= MOST_SUBJECTS
    return "subjects" if few else "crowd"


def bodies_of(outline: Outline) -> list[Body]:
    """Return the subjects of a match, the farthest travelled first. If nothing moves, all its actors are one."""
    if bodies := _joined(_movers(outline))[:MOST_SUBJECTS]:
        return bodies
    layout = max(outline.layouts, key=lambda each: len(each.ids))
    return [layout.ids[np.argsort(-layout.sizes, kind="stable")[:_MOST_PARTS]].tolist()] if len(layout.ids) else []


def _is_board(outline: Outline) -> bool:
    """On a board, whatever moves or appears comes to the crossings of a few evenly spaced lines."""
    world, layouts = outline.world, outline.layouts
    places = np.concatenate([each.positions[each.moved | each.born] for each in layouts])
    sizes = np.concatenate([each.sizes[each.moved | each.born] for each in layouts])
    if not len(places):
        places, sizes = layouts[0].positions, layouts[0].sizes
    across = 2 if world.stage.axes.up == "z" else 0
    axes = (across, 1) if world.upright else (0, 2)
    return len(places) >= 5 and all(_on_lines(places[:, axis], float(np.median(sizes)) or 1) for axis in axes)


def _on_lines(values: Floats, size: float) -> bool:
    lines, counts = np.unique(np.round(values.astype(np.float64) / size, 2), return_counts=True)
    lines, shared = lines[counts > 1], counts[counts > 1].sum()
    if not 2 <= len(lines) <= _MOST_LINES or shared < 0.6 * len(values):
        return False
    gaps = np.diff(lines)
    return bool(gaps.min() > 0.4 and np.abs(gaps / gaps.min() - np.round(gaps / gaps.min())).mean() < 0.06)


def _movers(outline: Outline) -> _Movers:
    layouts = outline.layouts[:: len(outline.layouts) // _MOST_SAMPLES + 1]
    moving = np.unique(np.concatenate([each.ids[each.moved] for each in outline.layouts]))
    known, counts = np.unique(np.concatenate([each.ids for each in layouts]), return_counts=True)
    ids = np.intersect1d(moving, known[counts >= _LEAST_PRESENCE * len(layouts)])
    paths, sizes = np.full((len(layouts), len(ids), 3), np.nan), np.zeros(len(ids))
    for path, layout in zip(paths, layouts, strict=True):
        _, columns, rows = np.intersect1d(ids, layout.ids, return_indices=True)
        path[columns], sizes[columns] = _standing_positions(layout, outline)[rows], layout.sizes[rows]
    travels = np.nansum(np.linalg.norm(np.diff(paths, axis=0), axis=2), axis=0)
    order = np.argsort(-travels, kind="stable")[: np.count_nonzero(travels)]
    movers = _Movers(ids[order].tolist(), sizes[order], paths[:, order], more=False)
    if len(order) > _MOST_PARTS:
        kept = slice(_MOST_PARTS)
        return _Movers(movers.ids[kept], movers.sizes[kept], movers.paths[:, kept], more=True)
    return movers


def _standing_positions(layout: Layout, outline: Outline) -> Floats:
    return np.where(is_lost(layout.positions, layout.sizes, outline.world)[:, None], np.nan, layout.positions)


def is_lost(positions: Floats, sizes: Floats, world: World) -> Bools:
    """Return which actors have fallen out of the world, or been thrown far from it."""
    return fallen(positions, sizes, world) | ~in_play(positions, world)


def _joined(movers: _Movers) -> list[Body]:
    """Actors that are always side by side are parts of one body. One that goes far less far than another is a prop."""
    if not movers.ids:
        return []
    apart = np.fmax.reduce(np.linalg.norm(movers.paths[:, :, None] - movers.paths[:, None], axis=3), axis=0)
    linked = apart <= 0.9 * (movers.sizes[:, None] + movers.sizes)
    groups = np.arange(len(movers.ids))
    for _ in movers.ids:
        groups = np.where(linked, groups, groups[:, None]).min(axis=1)
    ranges = np.linalg.norm(np.nanmax(movers.paths, axis=0) - np.nanmin(movers.paths, axis=0), axis=1)
    parts = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    return [
        [movers.ids[part] for part in each[np.argsort(-movers.sizes[each], kind="stable")]]
        for each in parts
        if ranges[each].max() >= _LEAST_TRAVEL * ranges.max()
    ]
