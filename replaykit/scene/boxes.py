"""The room that actors take up."""

from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.rotations import placements
from replaykit.scene.world import LoadedStage


class Boxes(NamedTuple):
    """The middle and the half sides of the box round each of some actors."""

    middles: Floats
    halves: Floats


def own_boxes(actors: ActorTable, rows: Ints, stage: LoadedStage, *, moving: bool = False) -> Boxes:
    """Return boxes in the actors' own axes, in metres from their positions. `moving` leaves room for every clip."""
    models = [(stage.moving_bounds(model) if moving else stage.bounds[model]) for model in actors.spans]
    which = np.searchsorted([span.stop for span in actors.spans.values()], rows, side="right")
    low, high = np.array(models, np.float64).reshape(-1, 2, 3)[which].transpose(1, 0, 2)
    scales = actors.rows["scale"][rows]
    return Boxes((low + high) / 2 * scales, (high - low) / 2 * np.abs(scales))


def world_boxes(actors: ActorTable, rows: Ints, stage: LoadedStage, *, moving: bool = True) -> Boxes:
    """Return boxes along the world's axes, which hold the actors as they are turned."""
    middles, halves = own_boxes(actors, rows, stage, moving=moving)
    turns = placements(middles, actors.rows["rotation"][rows], np.ones(3))[:, :3, :3]
    return Boxes(
        actors.positions[rows] + np.einsum("nij,nj->ni", turns, middles), np.einsum("nij,nj->ni", np.abs(turns), halves)
    )
