"""The way of every actor from one tick to the next, on the device, where vertex shaders interpolate it."""

from dataclasses import replace

import moderngl
import numpy as np

from replaykit.rendering.programs import TEXTURE_UNITS
from replaykit.rendering.textures import Table
from replaykit.scene.actors import ACTOR, ActorMotion, ActorRows, ActorTable, as_floats

_MOVING_ACTOR = np.dtype([*ACTOR.descr[:-2], ("number", "<f4"), ("travel", "<f4"), ("unused", "<f4"), ACTOR.descr[-1]])
"""An `ACTOR` that is in the table. In place of its colour it has its row there, and how far it may yet move."""

NUMBERED_ACTOR = np.dtype([("number_phase", "<f4", 2)])
"""All that a draw uploads of one."""


def is_in_table(rows: ActorRows) -> bool:
    return "number" in (rows.dtype.names or ())


def source_switches(rows: ActorRows) -> tuple[str, ...]:
    """Return those that tell shaders/instance.glsl where some actors' numbers are."""
    return ("IN_TABLE",) if is_in_table(rows) else ()


class MotionTable:
    """It is uploaded once for a tick, however many frames and exposures show it.

    Attributes:
        farthest: the most that any actor moves in the tick.
    """

    def __init__(self, context: moderngl.Context) -> None:
        self._table = Table(context)
        self._motion: ActorMotion | None = None
        self._travels, self.farthest = np.zeros(0, np.float32), 0.0

    def holds(self, motion: ActorMotion | None) -> bool:
        return motion is not None and motion is self._motion

    def load(self, motion: ActorMotion) -> None:
        if not self.holds(motion):
            self._table.write(np.hstack([as_floats(motion.start.rows), motion.change]))
            self._motion, self._travels = motion, np.abs(motion.change[:, :3]) @ np.ones(3, np.float32)
            self.farthest = float(self._travels.max(initial=0))
        self._table.use(TEXTURE_UNITS["motion"])

    def numbered(self, actors: ActorTable, *, moves_on: bool) -> ActorTable:
        """Return the actors at some moment of the loaded motion, as rows for which `is_in_table` holds."""
        rows = as_floats(actors.rows).flatten().view(_MOVING_ACTOR)
        rows["number"], rows["travel"] = np.arange(len(rows)), self._travels if moves_on else 0
        return replace(actors, rows=rows)
