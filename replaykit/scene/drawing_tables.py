"""The drawings of one moment, copied out of the game, and their motion from one tick to the next."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Bools, Floats, Ints, Pixels
from replaykit.core.scales import format_mark, round_step
from replaykit.scene.actors import ActorTable
from replaykit.scene.drawings import Labels, Lines
from replaykit.scene.trails import TrailTable
from replaykit.scene.world import LoadedStage

LABEL = np.dtype(
    [
        ("position", "<f4", 3),
        ("color", "<f4", 3),
        ("size", "<f4"),
        ("offset", "<f4", 2),
        ("radius", "<f4"),
        ("depth", "<f4"),
        ("of_team", "?"),
        ("pinned", "?"),
        ("on_top", "?"),
    ]
)
"""A label with a `radius` stands over something that wide, and is not centred on its position. One shows from
`depth` metres behind a surface. A colour that is `of_team` may be made lighter or darker, so that it reads."""

POINT = np.dtype([("position", "<f4", 3), ("width", "<f4"), ("color", "<f4", 3), ("opacity", "<f4")])

INK = -1.0
"""In place of a colour: whichever reads well in the look."""
NO_ID = np.iinfo(np.int64).min
LEGEND = "legend"
"""The layer of grids' legends."""


@dataclass(frozen=True, eq=False)
class LabelTable:
    """The labels of one layer."""

    layer: str
    rows: NDArray[np.void]
    texts: NDArray[np.str_]
    ids: Ints

    @classmethod
    def of(cls, layer: str, batches: Sequence[Labels], stage: LoadedStage, actors: ActorTable) -> Self:
        rows = np.zeros(sum(map(len, batches)), LABEL)
        for batch, part in zip(batches, np.split(rows, np.cumsum(list(map(len, batches)))), strict=False):
            part["position"], part["color"], part["size"] = batch.positions, _colors(batch, stage), batch.sizes
            part["offset"], part["pinned"], part["on_top"] = batch.offsets, batch.pinned, batch.on_top
            part["of_team"] = batch.colors is None
        ids = _ids(batches)
        rows["depth"] = _depths_within(rows["position"], ids, actors)
        return cls(layer, rows, np.concatenate([batch.texts for batch in batches]), ids)

    def toward(self, later: Self, fraction: float, jumped: Ints) -> Self:
        own, theirs = _matched(self.ids, later.ids, jumped)
        rows = self.rows.copy()
        rows["position"][own] += (later.rows["position"][theirs] - rows["position"][own]) * np.float32(fraction)
        return replace(self, rows=rows)


@dataclass(frozen=True, eq=False)
class LineTable:
    """Paths of one layer. `points` has them end to end, and the other columns have a row for each."""

    layer: str
    on_top: bool
    points: NDArray[np.void]
    counts: Ints
    arrows: Bools
    ids: Ints

    @classmethod
    def of(cls, layer: str, batches: Sequence[Lines], stage: LoadedStage) -> Self:
        counts, arrows = (np.concatenate([getattr(each, name) for each in batches]) for name in ("counts", "arrows"))
        styles = np.zeros(len(counts), POINT)
        for batch, part in zip(batches, np.split(styles, np.cumsum(list(map(len, batches)))), strict=False):
            part["width"], part["color"], part["opacity"] = batch.widths, _colors(batch, stage), batch.opacities
        points = styles.repeat(counts)
        points["position"] = np.concatenate([batch.points for batch in batches])
        return cls(layer, batches[0].on_top, points, counts, arrows, _ids(batches))

    def toward(self, later: Self, fraction: float, jumped: Ints) -> Self:
        own, theirs = _matched(self.ids, later.ids, jumped)
        alike = self.counts[own] == later.counts[theirs]
        if not alike.any():
            return self
        own, theirs, points = self._points_of(own[alike]), later._points_of(theirs[alike]), self.points.copy()
        points["position"][own] += (later.points["position"][theirs] - points["position"][own]) * np.float32(fraction)
        return replace(self, points=points)

    def _points_of(self, paths: Ints) -> Ints:
        counts = self.counts[paths]
        return np.asarray(np.arange(counts.sum()) + (np.cumsum(self.counts)[paths] - np.cumsum(counts)).repeat(counts))


class Legend(NamedTuple):
    """`colors` is RGBA from low to high. `below` and `above` are whether some cells are beyond the limits."""

    heading: str
    colors: bytes
    limits: tuple[float, float]
    below: bool
    above: bool

    @property
    def marks(self) -> tuple[str, str]:
        """Its limits as text. A sign before one says that some cells are beyond it."""
        low, high = self.limits
        step = round_step(high - low, 1000)
        while 10 * step <= high - low and all(
            abs(math.remainder(each / (10 * step), 1)) < 1e-6 for each in self.limits
        ):
            step *= 10
        first, last = "\u2264" if self.below else "", "\u2265" if self.above else ""
        return first + format_mark(low, step), last + format_mark(high, step)


@dataclass(frozen=True, eq=False)
class GridSheet:
    """A grid as an image, whose RGB has been multiplied by its alpha."""

    layer: str
    on_top: bool
    pixels: Pixels
    opaque: bool
    center: Floats
    cell_size: float
    legend: Legend | None


@dataclass(frozen=True, eq=False)
class Drawings:
    labels: Sequence[LabelTable] = ()
    lines: Sequence[LineTable] = ()
    grids: Sequence[GridSheet] = ()
    legends: Sequence[Legend] = ()
    trails: Sequence[TrailTable] = ()

    @property
    def has_marks(self) -> bool:
        """Whether there is any but a grid."""
        return bool(self.labels or self.lines or self.trails)

    @property
    def nbytes(self) -> int:
        arrays = [each.rows for each in self.labels] + [each.points for each in self.lines]
        return sum(array.nbytes for array in arrays) + sum(each.pixels.nbytes for each in self.grids)

    def without(self, layers: Collection[str]) -> "Drawings":
        """Leave some layers out, whatever their letter case."""
        if not layers:
            return self
        hidden = {layer.casefold() for layer in layers}
        grids = [each for each in self.grids if each.layer.casefold() not in hidden]
        return Drawings(
            [each for each in self.labels if each.layer.casefold() not in hidden],
            [each for each in self.lines if each.layer.casefold() not in hidden],
            grids,
            () if LEGEND in hidden else legends_of(grids),
        )

    def toward(self, later: "Drawings", fraction: float, jumped: Ints) -> "Drawings":
        """Return these on their way to the next tick's. `jumped` has the ids that do not glide."""
        if not fraction:
            return self
        labels = {each.layer: each for each in later.labels}
        lines = {(each.layer, each.on_top): each for each in later.lines}
        return replace(
            self,
            labels=[each.toward(labels.get(each.layer, each), fraction, jumped) for each in self.labels],
            lines=[each.toward(lines.get((each.layer, each.on_top), each), fraction, jumped) for each in self.lines],
        )


def legends_of(grids: Sequence[GridSheet]) -> list[Legend]:
    return list(dict.fromkeys(grid.legend for grid in grids if grid.legend))


def _colors(batch: Labels | Lines, stage: LoadedStage) -> Floats:
    if batch.colors is not None:
        return batch.colors
    return np.where(batch.teams[:, None] < 0, INK, stage.team_colors(batch.teams))


def _depths_within(positions: Floats, ids: Ints, actors: ActorTable) -> Floats:
    """Return how deep each label may be within its own actor: one that has its id, or that stands at its x and z."""
    depths = np.zeros(len(ids))
    for own, theirs in ((ids, actors.ids), (_place_keys(positions), _place_keys(actors.positions))):
        order = np.argsort(theirs, kind="stable")
        rows = order.take(theirs[order].searchsorted(own), mode="clip") if len(order) else order
        if len(rows):
            reaches = actors.sizes[rows]
            near = np.abs(actors.positions[rows] - positions).max(axis=1) <= reaches
            depths = np.maximum(depths, np.where(near & (theirs[rows] == own), reaches, 0))
    return depths


def _place_keys(positions: Floats) -> Ints:
    return np.ascontiguousarray(positions[:, ::2] + np.float32(0)).view(np.int64).ravel()


def _ids(batches: Sequence[Labels | Lines]) -> Ints:
    return np.concatenate([np.full(len(batch), NO_ID) if batch.ids is None else batch.ids for batch in batches])


def _matched(ids: Ints, later: Ints, jumped: Ints) -> tuple[Ints, Ints]:
    """Return the rows that have the same id at two ticks. Of several with one id, the first goes with the first."""
    own, theirs = np.argsort(ids, kind="stable"), np.argsort(later, kind="stable")
    ids, later = ids[own], later[theirs]
    places = later.searchsorted(ids) + np.arange(len(ids)) - ids.searchsorted(ids)
    found = (np.append(later, NO_ID).take(places, mode="clip") == ids) & (ids != NO_ID) & ~np.isin(ids, jumped)
    return own[found], theirs[places[found]]
