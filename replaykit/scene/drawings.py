"""What a game draws to explain itself: labels, lines and grids."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Floats, Ints, floats, fractions, ints
from replaykit.core.columns import texts as text_column
from replaykit.core.errors import ContractError

MAX_LABELS, MAX_LABEL_CHARACTERS = 100_000, 200
MAX_LINE_POINTS = 2_000_000
MAX_GRID_SIDE = 4096
MAX_LABEL_PIXELS, MAX_LINE_PIXELS = 200, 200
LABEL_PIXELS, LINE_PIXELS = 24, 3


class Labels:
    """Texts at places in the world. They stand upright, and are of one size on screen.

    Args:
        texts: texts or numbers. A line end starts a new line.
        positions: where the middle of each is.
        ids: with these, a label glides from one tick to the next. One that has an actor's id jumps when that does.
        teams, colors: as for `Actors`. With neither, a label is white, or dark on a light background.
        sizes: the height of the font, in pixels at 1080p.
        offsets: how far each is moved to the right and down, in pixels at 1080p.
        pinned: whether they stay in place. Otherwise labels move a little to keep clear of each other.
        on_top: whether they show through what is in front of them.
        layer: a name by which a script hides them.
    """

    def __init__(
        self,
        texts: ArrayLike,
        positions: ArrayLike,
        *,
        ids: ArrayLike | None = None,
        teams: ArrayLike = -1,
        colors: ArrayLike | None = None,
        sizes: ArrayLike = LABEL_PIXELS,
        offsets: ArrayLike = (0, 0),
        pinned: bool = False,
        on_top: bool = False,
        layer: str | None = None,
    ) -> None:
        self.layer, name = layer, _name("Labels", layer)
        self.positions = floats(f"{name}.positions", positions, None, 3)
        count = len(self.positions)
        if count > MAX_LABELS:
            raise ContractError(f"{name} has {count:,} labels, and the limit is {MAX_LABELS:,}")
        if _longest(spelled := _spelled(texts)) > MAX_LABEL_CHARACTERS:
            raise ContractError(f"{name} has a text of more than {MAX_LABEL_CHARACTERS} characters")
        self.texts = text_column(f"{name}.texts", spelled, count)
        self.ids = None if ids is None else ints(f"{name}.ids", ids, count)
        self.teams = ints(f"{name}.teams", teams, count)
        self.colors = None if colors is None else fractions(f"{name}.colors", colors, count, 3)
        self.sizes = _pixels(f"{name}.sizes", sizes, count, MAX_LABEL_PIXELS)
        self.offsets = floats(f"{name}.offsets", offsets, count, 2)
        self.pinned, self.on_top = bool(pinned), bool(on_top)

    def __len__(self) -> int:
        return len(self.positions)


class Lines:
    """Paths through the world, of one width on screen. An optional column has a row for each path, or one for all.

    Args:
        paths: each is rows of x, y, z. An array of shape (paths, points, 3) is the quickest.
        ids: with these, a path that keeps its count of points glides from one tick to the next.
        teams, colors: as for `Labels`.
        widths: in pixels at 1080p.
        opacities: from 0, unseen, to 1.
        arrows: whether a path ends in an arrowhead.
        on_top, layer: as for `Labels`.

    Attributes:
        points, counts: the points of all the paths, end to end, and how many each path has.
    """

    def __init__(
        self,
        paths: Iterable[ArrayLike],
        *,
        ids: ArrayLike | None = None,
        teams: ArrayLike = -1,
        colors: ArrayLike | None = None,
        widths: ArrayLike = LINE_PIXELS,
        opacities: ArrayLike = 1.0,
        arrows: ArrayLike = False,
        on_top: bool = False,
        layer: str | None = None,
    ) -> None:
        self.layer, name = layer, _name("Lines", layer)
        self.points, self.counts = _end_to_end(name, paths)
        count = len(self.counts)
        self.ids = None if ids is None else ints(f"{name}.ids", ids, count)
        self.teams = ints(f"{name}.teams", teams, count)
        self.colors = None if colors is None else fractions(f"{name}.colors", colors, count, 3)
        self.widths = _pixels(f"{name}.widths", widths, count, MAX_LINE_PIXELS)
        self.opacities = fractions(f"{name}.opacities", opacities, count)
        self.arrows = ints(f"{name}.arrows", arrows, count) != 0
        self.on_top = bool(on_top)

    @property
    def paths(self) -> list[Floats]:
        return np.split(self.points, np.cumsum(self.counts))[:-1]

    def __len__(self) -> int:
        return len(self.counts)


class Grid:
    """A level sheet of coloured cells. It keeps its shape for the whole match.

    Args:
        values: numbers by `[z, x]`, where NaN is a hole; or colours by `[z, x, 3 or 4]`, from 0 to 1 or as uint8. With
            z up, y takes the place of z.
        cell_size: in metres.
        center: the middle of the sheet.
        colormap: a name that matplotlib or the `cmap` package knows, or a list of colours from low to high.
        limits: the numbers at the two ends of the colour map. By default they are measured across the match.
        legend: the heading of its legend, which by default is its layer; or False for no legend.
        on_top, layer: as for `Labels`.
    """

    def __init__(
        self,
        values: ArrayLike,
        *,
        cell_size: float = 1.0,
        center: ArrayLike = (0, 0, 0),
        colormap: str | Sequence[Any] = "viridis",
        limits: ArrayLike | None = None,
        legend: str | bool = True,
        on_top: bool = False,
        layer: str | None = None,
    ) -> None:
        self.layer, name = layer, _name("Grid", layer)
        self.values = _cells(f"{name}.values", values)
        self.cell_size = float(floats(f"{name}.cell_size", cell_size))
        if self.cell_size <= 0:
            raise ContractError(f"{name}.cell_size is {self.cell_size:g}; give a size above 0")
        self.center = floats(f"{name}.center", center, 3).reshape(3)
        if not isinstance(colormap, str | list | tuple):
            raise ContractError(f"{name}.colormap is a {type(colormap).__name__}; give a name, or a list of colours")
        self.colormap = colormap if isinstance(colormap, str) else tuple(map(_frozen_color, colormap))
        self.limits = None if limits is None else _limits(f"{name}.limits", limits)
        self.legend = legend if isinstance(legend, str) else bool(legend)
        self.on_top = bool(on_top)

    def __len__(self) -> int:
        return len(self.values)


Drawing = Labels | Lines | Grid


def _name(kind: str, layer: object) -> str:
    if not isinstance(layer, str | None):
        raise ContractError(f"{kind}.layer is {layer!r:.40}; give a text")
    return f"{kind}(layer={layer!r})" if layer else kind


def _spelled(texts: Any) -> Any:
    """Return texts, with any numbers among them written out: integers in full, and others to four figures."""
    if isinstance(texts, np.ndarray):
        if texts.dtype.kind in "Ubiu":
            return texts.astype(str, copy=False)
        texts = texts.tolist()
    if isinstance(texts, list | tuple | range):
        return [each if type(each) is str else _spelled(each) for each in texts]
    if isinstance(texts, Integral):
        return str(texts)
    if isinstance(texts, Real):
        return f"{float(texts):.0f}" if 1e4 <= abs(float(texts)) + 0.5 < 1e9 else f"{float(texts):.4g}"
    return texts


def _longest(texts: Any) -> int:
    """Measure texts before they are an array, in which each would have the room of the longest."""
    if isinstance(texts, np.ndarray):
        return int(np.strings.str_len(texts).max(initial=0))
    if isinstance(texts, list):
        return max((len(each) if type(each) is str else _longest(each) for each in texts), default=0)
    return len(texts) if isinstance(texts, str) else 0


def _pixels(name: str, values: ArrayLike, count: int, most: int) -> Floats:
    pixels = floats(name, values, count)
    if count and not 0 < pixels.min() <= pixels.max() <= most:
        raise ContractError(f"{name} runs from {pixels.min():g} to {pixels.max():g}; give pixels above 0, up to {most}")
    return pixels


def _end_to_end(name: str, paths: Any) -> tuple[Floats, Ints]:
    if isinstance(paths, np.ndarray) and paths.ndim == 3 and paths.shape[2] == 3 and np.isfinite(paths).all():
        points, counts = floats(f"{name}.paths", paths.reshape(-1, 3), None, 3), np.full(len(paths), paths.shape[1])
    else:
        paths = list(paths) if isinstance(paths, Iterable) else [paths]
        if paths and all(isinstance(each, Iterable) and isinstance(next(iter(each), None), Real) for each in paths[:2]):
            raise ContractError(f"{name} takes a list of paths; for one path, write [path]")
        parts = [floats(f"{name}.paths[{number}]", path, None, 3) for number, path in enumerate(paths)]
        points, counts = np.concatenate([np.zeros((0, 3), np.float32), *parts]), np.array(list(map(len, parts)), int)
    if len(points) > MAX_LINE_POINTS:
        raise ContractError(f"{name} has {len(points):,} points, and the limit is {MAX_LINE_POINTS:,}")
    return points, counts


def _cells(name: str, values: ArrayLike) -> NDArray[Any]:
    try:
        cells = np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    except ValueError:
        raise ContractError(f"{name} has rows of different lengths") from None
    if cells.dtype.kind not in "biuf":
        raise ContractError(f"{name} holds {cells.dtype.name}; give numbers")
    if cells.shape[2:] not in ((), (3,), (4,)) or cells.ndim < 2:
        raise ContractError(f"{name} has shape {cells.shape}; give (rows, columns), or for colours (rows, columns, 3)")
    if not 0 < min(cells.shape[:2]) <= max(cells.shape[:2]) <= MAX_GRID_SIDE:
        raise ContractError(f"{name} has shape {cells.shape}; give from 1 to {MAX_GRID_SIDE} cells along each side")
    return cells if cells.ndim == 2 or cells.dtype == np.uint8 else fractions(name, cells, *cells.shape)


def _frozen_color(color: Any) -> Any:
    return tuple(np.ravel(color).tolist()) if isinstance(color, list | tuple | np.ndarray) else color


def _limits(name: str, limits: ArrayLike) -> tuple[float, float]:
    floats(name, limits, 2)
    low, high = np.broadcast_to(np.asarray(limits, np.float64), 2).tolist()
    if low >= high:
        raise ContractError(f"{name} is ({low:g}, {high:g}); give the lower first, and reverse the colormap with `_r`")
    return low, high
