"""What a run puts into MuJoCo's data between two steps: controls, applied forces, mocap poses, or a new state."""

from collections.abc import Mapping

import mujoco
import numpy as np
from mujoco import MjData, MjModel, mjtState

from replaykit.core.errors import ContractError

_PARTS = {
    name.removeprefix("mjSTATE_").lower(): int(bit)
    for name, bit in mjtState.__members__.items()
    if name.startswith("mjSTATE_") and int(bit).bit_count() == 1 and int(bit) & int(mjtState.mjSTATE_INTEGRATION)
}
"""All that a step depends on, in the order in which MuJoCo lays it out."""
_ALL_BUT_CONTROLS = int(mjtState.mjSTATE_INTEGRATION) & ~_PARTS["ctrl"]

Inputs = dict[str, bytes]
"""Parts of MuJoCo's state by name, as little-endian doubles."""


class InputWatch:
    """Call `changes` just before each step, and `note` just after it."""

    def __init__(self, model: MjModel, data: MjData) -> None:
        self._model, self._data, self._controls = model, data, data.ctrl
        self._state = np.zeros(mujoco.mj_stateSize(model, _ALL_BUT_CONTROLS))
        sizes = {name: 8 * mujoco.mj_stateSize(model, bit) for name, bit in _PARTS.items() if name != "ctrl"}
        ends = np.cumsum(list(sizes.values())).tolist()
        self._spans = {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}
        self.most_bytes = self._state.nbytes + self._controls.nbytes
        self.note()

    def note(self) -> None:
        self._before, self._controls_before = self._read(), self._controls.tobytes()

    def changes(self) -> Inputs:
        now, controls, before = self._read(), self._controls.tobytes(), self._before
        changed = {} if controls == self._controls_before else {"ctrl": controls}
        if now != before:
            changed |= {name: now[span] for name, span in self._spans.items() if now[span] != before[span]}
        return changed

    def last(self, name: str) -> bytes:
        """Return a part as the last step left it."""
        return self._before[self._spans[name]]

    def _read(self) -> bytes:
        mujoco.mj_getState(self._model, self._data, self._state, _ALL_BUT_CONTROLS)
        return self._state.tobytes()


def whole_state(model: MjModel, data: MjData) -> Inputs:
    """Return the parts in which some data differs from new data."""
    watch = InputWatch(model, new := MjData(model))
    state = np.zeros(mujoco.mj_stateSize(model, mjtState.mjSTATE_INTEGRATION))
    mujoco.mj_getState(model, data, state, mjtState.mjSTATE_INTEGRATION)
    mujoco.mj_setState(model, new, state, mjtState.mjSTATE_INTEGRATION)
    return watch.changes()


def put_inputs(model: MjModel, data: MjData, inputs: Mapping[str, object]) -> None:
    for name, content in inputs.items():
        bit = _PARTS.get(name)
        if bit is None or not isinstance(content, bytes) or len(content) != 8 * mujoco.mj_stateSize(model, bit):
            raise ContractError(f"its {name!r:.40} does not fit the MuJoCo model")
        mujoco.mj_setState(model, data, np.frombuffer(content, "<f8").copy(), bit)
