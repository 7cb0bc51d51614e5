"""What a model's contacts give a film: a quiet sound where one begins, and arrows for their forces."""

import math
from functools import cache

import mujoco
import numpy as np
from mujoco import MjData, MjModel

from replaykit.baking.cues import CueBatch
from replaykit.core.columns import Floats
from replaykit.core.sound import RATE
from replaykit.scene.stage import CueStyle

CONTACT, FORCES = "contact", "contact_forces"

_GRAVITY = 9.81
_LOUDEST_WEIGHTS, _QUIETEST, _MOST_SOUNDS = 4, 0.04, 4
_ARROW_SIZES, _LONGEST_WEIGHTS, _LEAST_WEIGHTS = 1.5, 3, 0.02
_ARROW_STEPS = 256


@cache
def contact_style() -> CueStyle:
    """Its sound is a soft knock: a few dying tones."""
    times = np.arange(RATE // 16) / RATE
    tones = ((150, 60, 1.0), (370, 110, 0.5), (910, 240, 0.25), (2300, 600, 0.12))
    knock = sum(level * np.sin(math.tau * pitch * times) * np.exp(-decay * times) for pitch, decay, level in tones)
    return CueStyle(sound=np.round(0.25 * knock * (1 - times / times[-1]) * 1024) / 1024, interest=1)


class Contacts:
    """It only reads the run's data. A force is measured against the weight of the lighter robot that it acts on.

    Args:
        size: that of a typical body, which sets the length of arrows.
    """

    def __init__(self, model: MjModel, data: MjData, size: float) -> None:
        self._model, self._data, self._size = model, data, size
        weights = _GRAVITY * np.maximum(model.body_subtreemass[model.body_rootid], 1e-9)
        weights[model.body_weldid == 0] = math.inf
        self._weights: list[float] = [*weights[model.geom_bodyid].tolist(), math.inf]  # a flex is geom -1
        self._force = np.zeros(6)

    def knocks(self, before: bytes) -> list[CueBatch]:
        """Return cues for the pairs of geoms that touch now, and did not when `touching` gave `before`."""
        if not (now := touching(self._data)) or now == before:
            return []
        old, geoms, found = set(memoryview(before).cast("q")), memoryview(now).cast("i"), []
        for number, pair in enumerate(memoryview(now).cast("q")):
            if pair not in old:
                mujoco.mj_contactForce(self._model, self._data, number, self._force)
                weight = min(self._weights[geoms[2 * number]], self._weights[geoms[2 * number + 1]])
                if (strength := self._force.item(0) / weight / _LOUDEST_WEIGHTS) > _QUIETEST:
                    found.append((min(strength, 1.0), number))
        if not found:
            return []
        places, rows = self._data.contact.pos.tolist(), []
        for strength, number in sorted(found)[-_MOST_SOUNDS:]:
            x, y, z = places[number]
            rows.append((y, z, x, y, z, x, strength, 0, 0, -1))
        return [CueBatch(CONTACT, np.array(rows))]

    def arrows(self) -> Floats:
        """Return the two ends of each force, in the model's coordinates. It points into the lighter robot."""
        contacts = self._data.contact
        forces, scales = np.zeros((self._data.ncon, 6)), []
        for number, (first, second) in enumerate(contacts.geom.tolist()):
            mujoco.mj_contactForce(self._model, self._data, number, forces[number])
            on_first, on_second = self._weights[first], self._weights[second]
            scales.append(1 / on_second if on_second <= on_first else -1 / on_first)
        pushes = (forces[:, None, :3] @ contacts.frame.reshape(-1, 3, 3))[:, 0] * np.array(scales)[:, None]
        weights = np.sqrt((pushes * pushes).sum(axis=1))
        shown = (weights > _LEAST_WEIGHTS) & (weights < math.inf)
        lengths = _ARROW_SIZES * self._size * np.minimum(1, _LONGEST_WEIGHTS / weights[shown])
        ends = contacts.pos[shown][:, None].repeat(2, axis=1)
        ends[:, 1] += pushes[shown] * lengths[:, None]
        step = 2.0 ** math.floor(math.log2(self._size / _ARROW_STEPS))  # round numbers pack well
        return np.asarray(np.rint(ends / step) * step, np.float32)


def touching(data: MjData) -> bytes:
    """Return the two geoms of each contact."""
    return bytes(data.contact.geom.tobytes()) if data.ncon else b""
