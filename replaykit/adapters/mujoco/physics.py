"""A MuJoCo model as a simulation. docs/mujoco.md says what its setup and its commands hold."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import mujoco
import numpy as np
from mujoco import MjData, MjModel

from replaykit.adapters.mujoco.inputs import put_inputs
from replaykit.adapters.mujoco.shown import ShownModel
from replaykit.adapters.mujoco.stored_model import load_model
from replaykit.core.errors import SetupError
from replaykit.core.match import Command, Setup
from replaykit.core.readouts import Readout
from replaykit.simulation.contract import MAX_TICK_RATE

_JUMP = 0.5
"""A poke that moves a coordinate by more radians or metres than this is no motion."""


class Stepped(ShownModel):
    """A model and its data, as a simulation. Its recorder does the work of `step` itself, on the run's own data.

    Attributes:
        steps_a_tick: more than 1 where steps are too short to be ticks.
    """

    name = "mujoco"
    rules_version = 1

    def __init__(self, model: MjModel, data: MjData) -> None:
        if not 0 < (timestep := float(model.opt.timestep)) < math.inf:
            raise SetupError(f"the model's timestep is {timestep}")
        rate = Fraction(1 / timestep).limit_denominator(1000)
        self.steps_a_tick = math.ceil(rate / MAX_TICK_RATE)
        super().__init__(model, data, rate / self.steps_a_tick)
        self.steps = 0
        self._fields = {name: array for name in ("qpos", "qvel", "act") if (array := getattr(data, name)).size}

    def step(self, commands: Sequence[Command]) -> None:
        """Each command is one of MuJoCo's steps."""
        jumped = False
        for command in commands:
            before = self.data.qpos.tobytes()
            put_inputs(self.model, self.data, command.args)
            jumped |= is_jump(before, command.args)
            mujoco.mj_step(self.model, self.data)
            self.steps += 1
        self.end_tick(jumped=jumped)

    def state(self) -> Mapping[str, object]:
        return self._fields

    def readouts(self) -> dict[str, Readout]:
        return {"step": self.steps}


class Physics(Stepped):
    """The simulation `mujoco`, made again from a replay's setup."""

    def __init__(self, setup: Setup) -> None:
        model, start = load_model(setup.options), setup.options.get("start")
        if not isinstance(start, Mapping):
            raise SetupError("its start is not what MujocoRecorder writes")
        super().__init__(model, MjData(model))
        put_inputs(model, self.data, start)


def is_jump(qpos: bytes, inputs: Mapping[str, bytes]) -> bool:
    """Whether some inputs move the model far from where it was."""
    return "qpos" in inputs and bool(np.abs(np.frombuffer(inputs["qpos"]) - np.frombuffer(qpos)).max(initial=0) > _JUMP)
