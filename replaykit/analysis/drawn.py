"""Measures a game's drawings: the room that they take up, and the shapes and numbers of its grids."""

from collections.abc import Iterable, Sequence

import numpy as np

from replaykit.assets.colormaps import color_table
from replaykit.core.columns import Floats
from replaykit.sampling.drawings import check_shape, keyed_grids, span_of
from replaykit.scene.drawings import Drawing, Grid, Labels
from replaykit.scene.world import GridFacts, GridKey


def drawn_box(drawings: Iterable[Drawing], *, grids_only: bool) -> Floats | None:
    """Return the lowest and the highest corner of some drawings, if they take up any room."""
    points: list[Floats] = []
    for each in drawings:
        if isinstance(each, Grid):
            halves = np.array([each.values.shape[1], 0, each.values.shape[0]]) * each.cell_size / 2
            points.append(each.center + np.array([-halves, halves]))
        elif not grids_only:
            points.append(each.positions if isinstance(each, Labels) else each.points)
    return box_round(points) if any(map(len, points)) else None


def box_round(points: Sequence[Floats]) -> Floats:
    joined = np.concatenate(points)
    return np.array([joined.min(axis=0), joined.max(axis=0)])


def _joined(*boxes: Floats | None) -> Floats | None:
    known = [box for box in boxes if box is not None]
    return box_round(known) if known else None


class DrawingMeter:
    """Takes the drawings of some ticks, and names any grid that is wrong.

    Attributes:
        grid_box, box: round the grids, and round all the drawings.
        cell_size: the least of any grid.
        fits_colors: whether any grid has numbers and no limits.
    """

    def __init__(self) -> None:
        self.grids: dict[GridKey, GridFacts] = {}
        self.grid_box: Floats | None = None
        self.box: Floats | None = None
        self.cell_size = np.inf
        self.fits_colors = False

    def add(self, tick: int, drawings: Sequence[Drawing]) -> None:
        self.grid_box = _joined(self.grid_box, drawn_box(drawings, grids_only=True))
        self.box = _joined(self.box, drawn_box(drawings, grids_only=False))
        for key, grid in keyed_grids(drawings):
            low, high = span_of(grid)
            facts = self.grids.get(key, GridFacts(grid.values.shape[:2], tick, (low, high)))
            check_shape(grid, facts)
            if grid.values.ndim == 2:
                color_table(grid.colormap)
                self.fits_colors |= grid.limits is None
            self.grids[key] = facts._replace(span=(min(low, facts.span[0]), max(high, facts.span[1])))
            self.cell_size = min(self.cell_size, grid.cell_size)
