"""What a model's contacts give a film: a quiet sound where one begins, and arrows for their forces."""

import math
from collections.abc import Sequence, Set
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco import MjData, MjModel

from replaykit.baking.cues import CueBatch
from replaykit.core.columns import Floats, Ints
from replaykit.core.sound import RATE
from replaykit.scene.stage import CueStyle

CONTACT, FORCES = "contact", "contact_forces"

_GRAVITY = 9.81
_LOUDEST_WEIGHTS, _QUIETEST, _MOST_SOUNDS = 4, 0.04, 4
_ARROW_SIZES, _LONGEST_WEIGHTS, _LEAST_WEIGHTS = 1.5, 3, 0.02
_ARROW_STEPS = 128
_MEMORY_SECONDS = 0.06


@cache
def contact_style() -> CueStyle:
    """Its sound is a soft knock: a few dying tones."""
    times = np.arange(RATE // 16) / RATE
    tones = ((150, 60, 1.0), (370, 110, 0.5), (910, 240, 0.25), (2300, 600, 0.12))
    knock = sum(level * np.sin(math.tau * pitch * times) * np.exp(-decay * times) for pitch, decay, level in tones)
    return CueStyle(sound=np.round(0.25 * knock * (1 - times / times[-1]) * 1024) / 1024, interest=1)


class Forces(NamedTuple):
    """A row for each contact, as MuJoCo has them."""

    geoms: Ints
    places: Floats
    frames: Floats
    forces: Floats


class Contacts:
    """It only reads the run's data. A force is measured against the weight of the lighter robot that it acts on.

    Args:
        size: that of a typical body, which sets the length of arrows.
    """

    def __init__(self, model: MjModel, data: MjData, size: float) -> None:
        self._model, self._data, self._arrow_length = model, data, _ARROW_SIZES * size
        self._arrow_step = 2.0 ** math.floor(math.log2(size / _ARROW_STEPS))
        weights = _GRAVITY * np.maximum(model.body_subtreemass[model.body_rootid], 1e-9)
        weights[model.body_weldid == 0] = math.inf
        self._weights: list[float] = [*weights[model.geom_bodyid].tolist(), math.inf]  # a flex is geom -1
        self._force = np.zeros(6)

    def knocks(self, pairs: Set[int]) -> list[CueBatch]:
        """Return cues for the strongest contacts of some pairs of geoms, as `Touches` numbers them."""
        contacts, found = self._data.contact, []
        for number, (first, second) in enumerate(contacts.geom.tolist()):
            if _pair(first, second) in pairs:
                mujoco.mj_contactForce(self._model, self._data, number, self._force)
                weight = min(self._weights[first], self._weights[second])
                if (strength := self._force.item(0) / weight / _LOUDEST_WEIGHTS) > _QUIETEST:
                    found.append((min(strength, 1.0), *contacts.pos[number].tolist()))
        rows = [(y, z, x, y, z, x, strength, 0, 0, -1) for strength, x, y, z in sorted(found)[-_MOST_SOUNDS:]]
        return [CueBatch(CONTACT, np.array(rows))] if rows else []

    def forces(self) -> Forces:
        """Copy what `arrows` needs of the present contacts."""
        contacts, forces = self._data.contact, np.empty((self._data.ncon, 6))
        for number, force in enumerate(forces):
            mujoco.mj_contactForce(self._model, self._data, number, force)
        return Forces(contacts.geom.copy(), contacts.pos.copy(), contacts.frame.copy(), forces)

    def arrows(self, moments: Sequence[Forces]) -> list[Floats]:
        """Return for each moment the two ends of its forces. They point into the lighter robot."""
        if not moments:
            return []
        geoms, places, frames, forces = map(np.concatenate, zip(*moments, strict=True))
        on_first, on_second = np.take(self._weights, geoms).T
        pushes = np.einsum("ij,ijk->ik", forces[:, :3], frames.reshape(-1, 3, 3))
        pushes *= np.where(on_second <= on_first, 1 / on_second, -1 / on_first)[:, None]
        weights = np.linalg.norm(pushes, axis=1)
        shown = np.flatnonzero((weights > _LEAST_WEIGHTS) & np.isfinite(weights))
        lengths = self._arrow_length * np.minimum(1, _LONGEST_WEIGHTS / weights[shown])
        ends = np.stack([places[shown], places[shown] + pushes[shown] * lengths[:, None]], axis=1)
        ends = np.asarray(np.rint(ends / self._arrow_step) * self._arrow_step, np.float32)  # round numbers pack well
        edges = shown.searchsorted(np.cumsum([0, *(len(each.geoms) for each in moments)])).tolist()
        return [ends[start:end] for start, end in pairwise(edges)]


class Touches:
    """Tells which pairs of geoms have just met. Two that touched a moment ago have not, so nothing rattles.

    Call `note` after each tick.
    """

    def __init__(self, data: MjData, tick_rate: float) -> None:
        self._data, self._period = data, math.ceil(tick_rate * _MEMORY_SECONDS)
        self._ticks, self._last = 0, b""
        self._known, self._lately = set[int](), set[int]()
        self.new = set[int]()
        self.note()

    def note(self) -> None:
        now = self._data.contact.geom.tobytes()
        self._ticks += 1
        if self._ticks % self._period == 0:  # forget those that have not touched for a whole period
            self._known, self._lately = self._lately, set(memoryview(self._last).cast("q"))
        if now == self._last:
            self.new.clear()
            return
        pairs, self._last = set(memoryview(now).cast("q").tolist()), now
        self.new = pairs - self._known
        self._known |= pairs
        self._lately |= pairs


def _pair(first: int, second: int) -> int:
    """Return two 32-bit numbers as the one that lies in the same bytes."""
    return second << 32 | first & 0xFFFFFFFF
