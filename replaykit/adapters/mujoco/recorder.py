"""Records a hand-written MuJoCo loop."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self, SupportsFloat

import mujoco
from mujoco import MjData, MjModel

from replaykit.adapters.mujoco.inputs import InputWatch, whole_state
from replaykit.adapters.mujoco.model_baker import ModelBaker
from replaykit.adapters.mujoco.physics import Stepped, is_jump
from replaykit.adapters.mujoco.stored_model import model_digests, model_options, why_unstorable
from replaykit.core.errors import UsageError, warn
from replaykit.core.match import Command, Setup
from replaykit.core.output import check_new
from replaykit.core.paths import shortest
from replaykit.replay.baker import Baker
from replaykit.replay.logs import LogValue
from replaykit.replay.recorder import Recorder

_CALLBACKS = ("control", "passive", "contactfilter", "act_dyn", "act_gain", "act_bias")
_COMMAND_BYTES = 200
"""The most that a command takes beside its numbers."""


class MujocoRecorder:
    """Steps a MuJoCo model, and writes its replay. Use it in a `with` block, and call `step` in place of `mj_step`.

    The run goes just as it would without it. The replay starts from the model and the data as they are at the first
    call of any method.

    Args:
        bake: whether to keep what a film needs, so that it outlives this version of MuJoCo.
        tolerance: as for `replaykit bake`, in metres.
        metadata, overwrite: as for `Recorder`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: MjModel,
        data: MjData,
        *,
        bake: bool = True,
        tolerance: float | None = None,
        metadata: Mapping[str, Any] | None = None,
        overwrite: bool = False,
    ) -> None:
        if not isinstance(model, MjModel) or not isinstance(data, MjData):
            raise UsageError("MujocoRecorder takes a path, a mujoco.MjModel and a mujoco.MjData")
        if (cause := why_unstorable(model)) and not bake:
            raise UsageError(f"this MuJoCo model cannot be stored, since {cause}; leave bake=True, to film it")
        self._path, self._model, self._data = Path(path).absolute(), model, data
        if not overwrite:
            check_new(self._path, overwrite=False)
        self._options: dict[str, Any] = {"bake": bake, "tolerance": tolerance, "metadata": metadata}
        self._overwrite = overwrite
        self._recorder: _StepRecorder | None = None

    def step(self, nstep: int = 1) -> None:
        """Store what has been put into the data since the last step, and take so many steps."""
        recorder = self._recorder or self._start()
        for _ in range(nstep):
            recorder.step_physics()

    def reward(self, reward: SupportsFloat) -> None:
        """Log the last step's `reward`, and the `return` so far."""
        (self._recorder or self._start()).add_reward(float(reward))

    def log(self, name: str, value: LogValue) -> None:
        """Keep a number, a text or drawings at the present tick, as `Recorder.log` does."""
        (self._recorder or self._start()).log(name, value)

    def mark(self, name: str) -> None:
        """Name the present tick, as `Recorder.mark` does."""
        (self._recorder or self._start()).mark(name)

    def close(self) -> None:
        """End the file. Leaving the `with` block does this."""
        (self._recorder or self._start()).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._recorder or not error:
            (self._recorder or self._start()).__exit__(kind, error, trace)

    def _start(self) -> "_StepRecorder":
        model, data, name = self._model, self._data, shortest(self._path)
        setup = Setup(options=model_options(model) | {"start": whole_state(model, data)})
        physics = Stepped(model, data)
        self._recorder = _StepRecorder.attach(self._path, physics, setup, overwrite=self._overwrite, **self._options)
        self._recorder.watch()
        if cause := why_unstorable(model):
            warn(f"{name} can be filmed, and not verified: its model is not stored, since {cause}")
        elif callbacks := [each for each in _CALLBACKS if getattr(mujoco, f"get_mjcb_{each}")()]:
            warn(f"{name} may not verify, since a replay cannot hold the callback mjcb_{callbacks[0]}")
        return self._recorder


class _StepRecorder(Recorder):
    """A command for each step, and a letter for each tick. Call `watch` before the first."""

    sim: Stepped

    def watch(self) -> None:
        self._inputs, self._digests = InputWatch(self.sim.model, self.sim.data), model_digests(self.sim.model)
        self._commands: list[Command] = []
        self._most_letter_bytes = self.sim.steps_a_tick * (self._inputs.most_bytes + _COMMAND_BYTES)
        self._return, self._jumped = 0.0, False

    def step_physics(self) -> None:
        self._begin_tick()
        physics, commands, inputs = self.sim, self._commands, self._inputs.changes()
        if "qpos" in inputs:
            self._jumped |= is_jump(self._inputs.last("qpos"), inputs)
        commands.append(Command(0, "step", inputs))
        if ends_tick := len(commands) == physics.steps_a_tick:
            self._commands = []
            self._journal.hold_letter(commands, self._most_letter_bytes)
        try:
            mujoco.mj_step(physics.model, physics.data)
            physics.steps += 1
            self._inputs.note()
            if ends_tick:
                physics.end_tick(jumped=self._jumped)
                self._jumped = False
                self._game.count_step(physics)
                self._journal.store_checksum()
        except BaseException as error:
            self._abandon(error)
            raise

    def add_reward(self, reward: float) -> None:
        self._return += reward
        self.log("reward", reward)
        self.log("return", self._return)
        self._result = {"return": self._return}

    def close(self) -> None:
        if self._closed:
            return
        super().close()
        if changed := [name for name, each in model_digests(self.sim.model).items() if each != self._digests[name]]:
            warn(
                f"{self._writer.name}: the model's {', '.join(changed[:4])} changed after the first step, which a "
                "replay does not keep. It may not verify, and its film shows shapes and colours as they were before"
            )

    def _new_baker(self, tolerance: float | None) -> Baker:
        return ModelBaker(self._game, tolerance, self.sim, self.sim.readouts)
