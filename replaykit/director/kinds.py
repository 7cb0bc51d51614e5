"""Works out what kind of match it is: a crowd, a few subjects, or a board."""

from typing import NamedTuple

import numpy as np

from replaykit.analysis.action import in_play
from replaykit.analysis.strays import fallen
from replaykit.analysis.tracks import CROWD
from replaykit.core.columns import Bools, Floats, Ints
from replaykit.director.outline import Layout, Outline
from replaykit.scene.world import World

MOST_SUBJECTS = 12

_MOST_PARTS = 96
_MOST_LINES = 200
_LEAST_PRESENCE, _LEAST_TRAVEL = 0.3, 0.15
_MOST_SAMPLES = 100

Body = list[int]
"""The ids of the actors that make up one subject, the largest first."""


class _Travellers(NamedTuple):
    """The actors that last and that move, the farthest travelled first. `paths` has NaN where one is absent."""

    ids: list[int]
    sizes: Floats
    teams: Ints
    paths: Floats
    more: bool


def kind_of(outline: Outline) -> str:
    """A game that names a leader is a race, however many take part."""
    if _is_board(outline):
        return "board"
    movers, busy = _movers(outline), np.quantile([layout.moved.sum() for layout in outline.layouts], 0.75)
    if not movers.ids:
        return "subjects" if busy == 0 and 0 < len(outline.opening.ids) <= CROWD else "crowd"
    few = len(_joined(movers, outline)) <= MOST_SUBJECTS and not movers.more and busy <= len(movers.ids) + CROWD
    return "subjects" if few or (outline.leaders and not movers.more) else "crowd"


def bodies_of(outline: Outline) -> list[Body]:
    """Return the subjects of a match: any leaders, then the farthest travelled. If nothing moves, all are one."""
    if bodies := _joined(_movers(outline), outline):
        return sorted(bodies, key=outline.leaders.isdisjoint)[: 2 * MOST_SUBJECTS]
    layout = max(outline.layouts, key=lambda each: len(each.ids))
    return [layout.ids[np.argsort(-layout.sizes, kind="stable")[:_MOST_PARTS]].tolist()] if len(layout.ids) else []


def _is_board(outline: Outline) -> bool:
    """On a board, whatever moves or appears comes to the crossings of a few evenly spaced lines."""
    world, layouts = outline.world, outline.layouts
    if world.grid_box is not None and not any(each.population for each in layouts):
        return True
    places = np.concatenate([each.positions[each.arrived] for each in layouts])
    sizes = np.concatenate([each.sizes[each.arrived] for each in layouts])
    if not any(each.moved.any() or each.born.any() for each in layouts):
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


def _movers(outline: Outline) -> _Travellers:
    layouts = outline.layouts[:: len(outline.layouts) // _MOST_SAMPLES + 1]
    moving = np.unique(np.concatenate([each.ids[each.moved] for each in outline.layouts]))
    known, counts = np.unique(np.concatenate([each.ids for each in layouts]), return_counts=True)
    ids = np.intersect1d(moving, known[counts >= _LEAST_PRESENCE * len(layouts)])
    paths, sizes, teams = np.full((len(layouts), len(ids), 3), np.nan), np.zeros(len(ids)), np.zeros(len(ids), int)
    for path, layout in zip(paths, layouts, strict=True):
        _, columns, rows = np.intersect1d(ids, layout.ids, return_indices=True)
        path[columns] = _standing_positions(layout, outline)[rows]
        sizes[columns], teams[columns] = layout.sizes[rows], layout.teams[rows]
    travels = np.nansum(np.linalg.norm(np.diff(paths, axis=0), axis=2), axis=0)
    count = np.count_nonzero(travels)
    leads = np.isin(ids, list(outline.leaders)) & (travels > 0)
    order = np.lexsort((-travels, ~leads))[: min(count, _MOST_PARTS)]
    return _Travellers(ids[order].tolist(), sizes[order], teams[order], paths[:, order], more=bool(count > _MOST_PARTS))


def _standing_positions(layout: Layout, outline: Outline) -> Floats:
    return np.where(is_lost(layout.positions, layout.sizes, outline.world)[:, None], np.nan, layout.positions)


def is_lost(positions: Floats, sizes: Floats, world: World) -> Bools:
    """Return which actors have fallen out of the world, or been thrown far from it."""
    return fallen(positions, sizes, world) | ~in_play(positions, world)


def _joined(movers: _Travellers, outline: Outline) -> list[Body]:
    """Actors that are always side by side are parts of one body, unless they are rivals.

    One that goes far less far than another is a prop.
    """
    if not movers.ids:
        return []
    gaps = np.linalg.norm(movers.paths[:, :, None] - movers.paths[:, None], axis=3)
    widest, sizes = np.fmax.reduce(gaps, axis=0), movers.sizes[:, None] + movers.sizes
    linked = (widest <= 0.9 * sizes) & (widest - np.fmin.reduce(gaps, axis=0) <= 0.35 * sizes)
    teams, leads = movers.teams, np.isin(movers.ids, list(outline.leaders))
    linked &= ((teams[:, None] == teams) | (np.minimum(teams[:, None], teams) < 0)) & ~(leads[:, None] & leads)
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
