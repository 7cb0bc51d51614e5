"""The way of every actor from one tick to the next, on the device, where vertex shaders interpolate it."""

from dataclasses import replace
from typing import NamedTuple, Self

import moderngl
import numpy as np

from replaykit.core.columns import Floats
from replaykit.rendering.programs import TEXTURE_UNITS
from replaykit.rendering.textures import Table
from replaykit.scene.actors import ACTOR, ActorMotion, ActorRows, ActorTable, as_floats

_MOVING_ACTOR = np.dtype([*ACTOR.descr[:-2], ("number", "<f4"), ("travel", "<f4"), ("swing", "<f4"), ACTOR.descr[-1]])
"""An `ACTOR` that is in the table, where its colour is. In place of that, it has its row there, how far its origin may
yet move, and how far turning and growing may move a point, as a share of the point's distance from the origin."""

_MOST_GROWTH = 0.05

NUMBERED_ACTOR = np.dtype([("number_phase", "<f4", 2)])
"""All that a draw uploads of one."""


def is_in_table(rows: ActorRows) -> bool:
    return "number" in (rows.dtype.names or ())


def source_switches(rows: ActorRows) -> tuple[str, ...]:
    """Return those that tell shaders/instance.glsl where some actors' numbers are."""
    return ("IN_TABLE",) if is_in_table(rows) else ()


class MotionTable:
    """It is uploaded once for a tick, however many frames and exposures show it."""

    def __init__(self, context: moderngl.Context) -> None:
        self._table = Table(context)
        self._motion: ActorMotion | None = None

    def load(self, motion: ActorMotion) -> None:
        if motion is not self._motion:
            self._table.write(np.hstack([as_floats(motion.start.rows), motion.change]))
            self._motion = motion
        self._table.use(TEXTURE_UNITS["motion"])


class Reaches(NamedTuple):
    """How far actors stray within one tick, as in `_MOVING_ACTOR`.

    Attributes:
        are_steady: whether every actor keeps its opacity, and nearly its size. If not, no one choice serves the tick.
    """

    travels: Floats
    swings: Floats
    are_steady: bool

    @classmethod
    def of(cls, motion: ActorMotion) -> Self:
        start, change = motion.start.rows, motion.change.reshape(-1).view(ACTOR)
        turns = 2 * np.linalg.norm(change["rotation"], axis=1) / np.linalg.norm(start["rotation"], axis=1)
        grows = (np.abs(change["scale"]) > _MOST_GROWTH * np.abs(start["scale"])).any()
        return cls(
            np.linalg.norm(change["position"], axis=1),
            np.minimum(turns, 2) + _MOST_GROWTH,
            are_steady=not (grows or change["opacity"].any()),
        )


def numbered(actors: ActorTable, reaches: Reaches | None) -> ActorTable:
    """Return the actors at some moment of a loaded motion, as rows for which `is_in_table` holds."""
    rows = as_floats(actors.rows).flatten().view(_MOVING_ACTOR)
    rows["number"] = np.arange(len(rows))
    rows["travel"], rows["swing"] = (reaches.travels, reaches.swings) if reaches else (0, 0)
    return replace(actors, rows=rows)
