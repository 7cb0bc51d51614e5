"""What earlier ticks leave in a later frame: cues that still show, explored ground, and sounds that go on."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from replaykit.core.columns import Bools, Ints
from replaykit.core.errors import ContractError
from replaykit.sampling.cue_store import CueStore
from replaykit.sampling.ticks import TickReader
from replaykit.scene.loops import LOOP

_NEVER = 2**31 - 1


class Exploration:
    """The tick at which a player first saw each cell. Only a run from the replay's first tick can tell.

    Attributes:
        next_tick: the one after the last that was added, or 0 if none was.
    """

    def __init__(self) -> None:
        self.next_tick = 0
        self._first_seen: Ints = np.zeros(0, np.int32)

    def add(self, reader: TickReader) -> None:
        vision = reader.vision()
        assert vision and self.next_tick in (0, reader.tick)
        if not self.next_tick:
            self._first_seen = np.full(vision.visible.shape, _NEVER, np.int32)
        if vision.visible.shape != self._first_seen.shape:
            raise ContractError(
                f"view() at tick {reader.tick} has a different grid from tick 0; keep the grid the same"
            )
        self._first_seen[vision.visible & (self._first_seen == _NEVER)] = reader.tick
        self.next_tick = reader.tick + 1

    def explored_by(self, tick: int) -> Bools:
        assert tick < self.next_tick, "the survey reaches every tick that is shown"
        return self._first_seen <= tick


@dataclass(frozen=True, eq=False)
class Traces:
    """Those of one viewer. A film's survey gathers them beforehand, and the window as it goes."""

    cues: CueStore
    exploration: Exploration
    loops: CueStore

    @classmethod
    def empty(cls, tick_rate: Fraction) -> "Traces":
        return cls(CueStore(float(tick_rate)), Exploration(), CueStore(float(tick_rate), LOOP))
