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
_ARROW_STEPS = 128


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
        self._model, self._data, self._arrow_length = model, data, _ARROW_SIZES * size
        self._arrow_step = 2.0 ** math.floor(math.log2(size / _ARROW_STEPS))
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
        contacts, force, ends = self._data.contact, self._force, list[float]()
        columns = contacts.geom.tolist(), contacts.pos.tolist(), contacts.frame.tolist()
        for number, ((first, second), (x, y, z), axes) in enumerate(zip(*columns, strict=True)):
            mujoco.mj_contactForce(self._model, self._data, number, force)
            normal, along, across = force[:3].tolist()
            on_first, on_second = self._weights[first], self._weights[second]
            newtons = math.hypot(normal, along, across)
            if _LEAST_WEIGHTS < (weights := newtons / min(on_first, on_second)) < math.inf:
                scale = self._arrow_length * min(weights, _LONGEST_WEIGHTS) / newtons
                scale = scale if on_second <= on_first else -scale
                dx, dy, dz = (scale * (normal * axes[i] + along * axes[i + 3] + across * axes[i + 6]) for i in range(3))
                ends += x, y, z, x + dx, y + dy, z + dz
        steps = np.rint(np.array(ends, np.float32) / self._arrow_step)  # round numbers pack well
        return np.reshape(steps * self._arrow_step, (-1, 2, 3))


def touching(data: MjData) -> bytes:
    """Return the two geoms of each contact."""
    return bytes(data.contact.geom.tobytes()) if data.ncon else b""
