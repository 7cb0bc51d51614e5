"""From a tick's drawings, as the game gave them, to the tables that a frame holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from replaykit.assets.colormaps import LEVELS, color_table
from replaykit.core.columns import Pixels
from replaykit.core.errors import ContractError, warn
from replaykit.core.scales import round_limits
from replaykit.scene.actors import ActorTable
from replaykit.scene.drawing_tables import Drawings, GridSheet, LabelTable, Legend, LineTable, legends_of
from replaykit.scene.drawings import Drawing, Grid, Labels, Lines
from replaykit.scene.world import GridFacts, GridKey, LoadedStage


def tabulate(
    drawings: Sequence[Drawing], actors: ActorTable, stage: LoadedStage, known: Mapping[GridKey, GridFacts]
) -> Drawings:
    """Copy drawings, so that the game may go on to change its arrays. `known` is what was measured of its grids."""
    labels: dict[str, list[Labels]] = defaultdict(list)
    lines: dict[tuple[str, bool], list[Lines]] = defaultdict(list)
    for each in filter(len, drawings):
        if isinstance(each, Labels):
            labels[each.layer or ""].append(each)
        elif isinstance(each, Lines):
            lines[each.layer or "", each.on_top].append(each)
    grids = [_sheet(grid, known.get(key)) for key, grid in keyed_grids(drawings)]
    return Drawings(
        [LabelTable.of(layer, batches, stage, actors) for layer, batches in labels.items()],
        [LineTable.of(layer, batches, stage) for (layer, _), batches in lines.items()],
        grids,
        legends_of(grids),
    )


def keyed_grids(drawings: Iterable[Drawing]) -> Iterator[tuple[GridKey, Grid]]:
    counts: dict[str, int] = defaultdict(int)
    for grid in (each for each in drawings if isinstance(each, Grid)):
        yield (layer := grid.layer or "", counts[layer]), grid
        counts[layer] += 1


def check_shape(grid: Grid, facts: GridFacts) -> None:
    if grid.values.shape[:2] != facts.shape:
        now, before = (" by ".join(map(str, shape[:2])) for shape in (grid.values.shape, facts.shape))
        raise ContractError(
            f"{_name(grid)} is {now} cells, and {before} at tick {facts.tick}; "
            "keep its shape, or give each shape a layer"
        )


def _name(grid: Grid) -> str:
    return f"the grid of the layer {grid.layer!r}" if grid.layer else "a grid"


def span_of(grid: Grid) -> tuple[float, float]:
    """Return the least and the greatest of a grid's finite numbers. With none, the least is the greater."""
    values = grid.values[np.isfinite(grid.values)].astype(np.float64) if grid.values.ndim == 2 else np.zeros(0)
    return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))


def _sheet(grid: Grid, facts: GridFacts | None) -> GridSheet:
    if facts:
        check_shape(grid, facts)
    pixels, legend = _mapped(grid, facts) if grid.values.ndim == 2 else (_colored(grid), None)
    opaque = bool(pixels.view("<u4").min() >> 24 == 255)
    return GridSheet(grid.layer or "", grid.on_top, pixels, opaque, grid.center.copy(), grid.cell_size, legend)


def _mapped(grid: Grid, facts: GridFacts | None) -> tuple[Pixels, Legend | None]:
    table = color_table(grid.colormap)
    measured = facts is not None and facts.span[0] <= facts.span[1]
    low, high = grid.limits or round_limits(*(facts.span if facts and measured else span_of(grid)))
    with np.errstate(over="ignore", invalid="ignore"):
        levels = np.subtract(grid.values, low, dtype=np.result_type(grid.values, np.float32), order="C")
        levels *= (LEVELS - 1) / (high - low)
    below, above = np.fmin.reduce(levels, axis=None) < -0.5, np.fmax.reduce(levels, axis=None) > LEVELS - 0.5
    if grid.limits is None and (below or above or not (measured or np.isnan(levels).all())):
        warn(f"{_name(grid)} has values that were not seen when its colours were fitted; give it `limits`")
    levels += 0.5
    np.fmin(levels.clip(0, LEVELS - 1, out=levels), LEVELS, out=levels)  # NaN takes the clear row
    pixels = _multiplied(table).view("<u4").ravel().take(levels.astype(np.uint8))[..., None].view(np.uint8)
    if grid.legend is False:
        return pixels, None
    heading = grid.legend if isinstance(grid.legend, str) else grid.layer or ""
    return pixels, Legend(heading, table[:LEVELS].tobytes(), (low, high), bool(below), bool(above))


def _colored(grid: Grid) -> Pixels:
    values = grid.values
    pixels = np.full((*values.shape[:2], 4), 255, np.uint8)
    pixels[..., : values.shape[2]] = values if values.dtype == np.uint8 else values * 255 + 0.5
    return _multiplied(pixels) if values.shape[2] == 4 else pixels


def _multiplied(pixels: Pixels) -> Pixels:
    product = pixels.copy()
    product[..., :3] = (pixels[..., :3].astype(np.uint16) * pixels[..., 3:] + 127) // 255
    return product
