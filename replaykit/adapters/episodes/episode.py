"""A Gymnasium episode as a simulation. docs/gymnasium.md says what its setup and its commands hold."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from replaykit.adapters.episodes import atari, attributes, box2d, mujoco, typed
from replaykit.adapters.episodes.arguments import check_arguments
from replaykit.adapters.episodes.making import make
from replaykit.core.errors import SetupError
from replaykit.core.match import Command, Setup
from replaykit.simulation.contract import MAX_TICK_RATE

_USUAL_FPS = 30


def action_command(action: Any) -> Command:
    """A numpy scalar, the commonest action, has a kind of its own in place of a tag."""
    if isinstance(action, np.generic):
        return Command(0, "scalar", {"a": np.asarray(action)})
    return Command(0, "act", {"a": typed.encode(action)})


def attributes_command(stored: Mapping[str, Any]) -> Command:
    return Command(0, "set", stored)


def fps_of(env: Any) -> float:
    return float(min(env.metadata.get("render_fps") or _USUAL_FPS, MAX_TICK_RATE))


class Episode:
    """An episode of an environment that has just been reset."""

    name = "gymnasium"
    rules_version = 2
    oldest_rules_version = 1

    def __init__(self, env: Any, observation: Any, fps: float) -> None:
        self.env = env
        self.tick_rate = Fraction(fps).limit_denominator(1000)
        self.outcome: tuple[Any, ...] = (observation, 0.0, False, False, {})

    @property
    def finished(self) -> bool:
        return bool(self.outcome[2] or self.outcome[3])

    def step(self, commands: Sequence[Command]) -> None:
        for command in commands:
            if command.kind == "set":
                attributes.assign(self.env, command.args)
            else:
                action = command.args["a"]
                self.outcome = self.env.step(action[()] if command.kind == "scalar" else typed.decode(action))

    def state(self) -> Mapping[str, object]:
        fields = ("observation", "reward", "terminated", "truncated")
        return dict(zip(fields, map(typed.as_array, self.outcome), strict=False))


class Remade(Episode):
    """An episode made again from a replay's setup."""

    def __init__(self, setup: Setup) -> None:
        options = setup.options
        if setup.seed < 0:
            raise SetupError("its seed is not what RecordReplay writes")
        check_arguments(reset_options := typed.decode(options.get("reset")), "options")
        env = self._new_environment(options)
        try:
            if "emulator" in options:
                atari.restore_emulator(env, options["emulator"])
            if "fixtures" in options:
                box2d.free_fixture_numbers(env, options["fixtures"])
            attributes.assign(env, options.get("attributes", {}))
            seed = setup.seed if options.get("seeded", True) else None
            super().__init__(env, env.reset(seed=seed, options=reset_options)[0], options.get("fps") or fps_of(env))
        except BaseException:
            env.close()
            raise
        self._has_drawn, self._return = False, 0.0
        self.picture = self._picture if env.unwrapped.spec.kwargs.get("render_mode") == "rgb_array" else None

    def step(self, commands: Sequence[Command]) -> None:
        super().step(commands)
        if any(command.kind != "set" for command in commands):
            self._return += self._reward

    def readouts(self) -> dict[str, float]:
        return {"reward": self._reward, "return": self._return}

    def close(self) -> None:
        self.env.close()

    @property
    def _reward(self) -> float:
        """A reward with several parts counts as their sum, and one that is no number as NaN."""
        reward = typed.as_array(self.outcome[1])
        return float(np.sum(reward)) if np.asarray(reward).dtype.kind in "biuf" else math.nan

    def _new_environment(self, options: Mapping[str, Any]) -> Any:
        return make(options)

    def _picture(self) -> Any:
        if self._has_drawn:
            return self.env.render()
        with mujoco.drawing_without_display():
            picture = self.env.render()
        self._has_drawn = True
        return picture
