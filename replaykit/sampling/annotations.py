"""What a script adds to a frame, and takes from it."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Ints, Vector
from replaykit.scene.actors import ActorTable
from replaykit.scene.boxes import world_boxes
from replaykit.scene.drawing_tables import INK, LABEL, LabelTable
from replaykit.scene.drawings import LABEL_PIXELS, LINE_PIXELS, MAX_LABEL_CHARACTERS
from replaykit.scene.subjects import Subject
from replaykit.scene.world import World


class Trail(NamedTuple):
    """Where some actors have been in the last `seconds` of replay time. By default each has its actor's colour.

    Attributes:
        longest: the length of the match, which bounds how far apart the points of a very long trail are.
    """

    subject: Subject
    seconds: float
    width: float = LINE_PIXELS
    color: Vector | None = None
    longest: float = math.inf


class Annotations(NamedTuple):
    """`names` is whose names stand over them, and `hidden` the layers that are left out."""

    names: Subject | None = None
    trails: tuple[Trail, ...] = ()
    hidden: tuple[str, ...] = ()


NO_ANNOTATIONS = Annotations()


def name_labels(actors: ActorTable, rows: Ints, world: World) -> LabelTable:
    """Return a label over each of some actors that has a name. In a game that names none, it is the id."""
    if actors.names is None and world.has_names:
        rows = rows[:0]
    texts = actors.ids[rows].astype(str) if actors.names is None else actors.names[rows]
    if texts.itemsize > 4 * MAX_LABEL_CHARACTERS:
        texts = texts.astype(f"U{MAX_LABEL_CHARACTERS}")
    shown = np.flatnonzero((texts != "") & (actors.rows["opacity"][rows] > 0))
    shown = shown[np.argsort(actors.ids[rows[shown]])]  # labels give way by their order, which must not change
    rows, labels = rows[shown], np.zeros(len(shown), LABEL)
    middles, halves = world_boxes(actors, rows, world.stage, moving=False)
    labels["position"], labels["size"] = middles + halves * (0, 1, 0), LABEL_PIXELS
    labels["radius"] = np.maximum(np.minimum(halves[:, ::2].max(axis=1), actors.sizes[rows] / 2), 1e-9)
    labels["depth"], labels["of_team"] = labels["radius"], True
    teams = actors.teams[rows]
    labels["color"] = np.where(teams[:, None] < 0, INK, world.stage.team_colors(teams))
    return LabelTable("", labels, texts[shown], actors.ids[rows])
