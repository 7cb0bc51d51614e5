"""What one player can see."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from replaykit.core.columns import Bools, Floats, floats, ints
from replaykit.core.errors import ContractError
from replaykit.scene.batches import Actors, Cues, subset
from replaykit.scene.stage import CueStyle

MAX_SIDE_CELLS = 2048


class View:
    """A player's sight at one tick. Its grid keeps its size and shape for the whole match.

    Args:
        cell_size: in metres. Under fog, actors are placed to within a cell and a half.
        visible: bools by `[z, x]`, centred on the origin. With z up, y takes the place of z, here and in `paths`.
        own: the player's actors, which are always seen.
        others: everyone else's. replaykit drops those that stand in a cell that is not visible.
        paths: where own actors are going, as rows of id, replay time in seconds, x and z.
        readouts: the scores that this player may know.
    """

    def __init__(
        self,
        cell_size: float,
        visible: ArrayLike,
        own: Iterable[Actors] = (),
        others: Iterable[Actors] = (),
        *,
        paths: ArrayLike = (),
        readouts: Mapping[str, float | str] | None = None,
    ) -> None:
        self.cell_size = float(floats("View.cell_size", cell_size))
        flags = isinstance(visible, np.ndarray) and visible.dtype == np.bool_ and visible.ndim == 2
        self.visible: Bools = np.asarray(visible) if flags else ints("View.visible", visible, None, None) != 0
        if self.cell_size <= 0 or not 0 < min(self.visible.shape) <= max(self.visible.shape) <= MAX_SIDE_CELLS:
            raise ContractError(f"View needs a cell_size above 0, and from 1 to {MAX_SIDE_CELLS} cells along each side")
        self.own = _batches("own", own)
        self._given_others = _batches("others", others)
        self.others = _batches("others", [subset(each, sees(self, each.positions)) for each in self._given_others])
        floats("View.paths", paths, None, 4)
        self.paths = np.asarray(paths, np.float64).reshape(-1, 4)
        self.readouts = dict(readouts or {})


def given_others(view: View) -> list[Actors]:
    """Return everyone else's actors as the game gave them, with those that are out of sight."""
    return view._given_others


def with_others(view: View, others: list[Actors]) -> View:
    """Put actors into a view, whether or not their cells are in sight."""
    view.others = view._given_others = others
    return view


def cells_in(view: View, x: Floats, z: Floats) -> Floats:
    """Return a row of x and a row of z, in cells from the grid's corner."""
    rows, columns = view.visible.shape
    cells = np.array([x, z], np.float64)
    cells /= view.cell_size
    cells += [[columns / 2], [rows / 2]]
    return cells


def sees(view: View, positions: Floats) -> Bools:
    return look_up(view.visible, np.floor(cells_in(view, positions[:, 0], positions[:, 2])))


def look_up(grid: Bools, cells: NDArray[np.number]) -> Bools:
    """Return a grid's flags at whole x and z, and False beyond it."""
    (x, z), (rows, columns) = cells, grid.shape
    inside = (x >= 0) & (x < columns) & (z >= 0) & (z < rows)
    x, z = (cells * inside).astype(np.intp)
    return np.asarray(inside & grid[z, x])


def _batches(name: str, given: Iterable[Actors]) -> list[Actors]:
    batches = [given] if isinstance(given, Actors) else list(given)
    if not all(isinstance(batch, Actors) for batch in batches):
        raise ContractError(f"View.{name} takes a list of rk.Actors")
    return [batch for batch in batches if len(batch)]


def cues_seen(cues: Iterable[Cues], view: View, player: int, styles: Mapping[str, CueStyle]) -> list[Cues]:
    """Return the cues that a player sees. Only its giver sees an order. A cue that ends out of sight loses its end."""
    seen = []
    for batch in cues:
        if batch.kind == "order" or (batch.kind in styles and styles[batch.kind].effect == "order"):
            seen.append(subset(batch, batch.teams == player))
        else:
            kept = subset(batch, sees(view, batch.positions), copy=True)
            kept.ends = np.where(sees(view, kept.ends)[:, None], kept.ends, kept.positions)
            seen.append(kept)
    return [batch for batch in seen if len(batch)]
