"""An episode as a simulation. docs/gymnasium.md and docs/pettingzoo.md say what its setup and its commands hold."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from replaykit.adapters.episodes import atari, attributes, box2d, mujoco, typed
from replaykit.adapters.episodes.arguments import check_arguments
from replaykit.adapters.episodes.gymnasium_library import GYMNASIUM
from replaykit.adapters.episodes.library import Library
from replaykit.core.errors import SetupError
from replaykit.core.match import Command, Setup
from replaykit.simulation.contract import MAX_TICK_RATE

if TYPE_CHECKING:
    from replaykit.adapters.mujoco.shown import ShownModel

_USUAL_FPS = 30
_RATE_TOLERANCE = 0.01
_LENT_BY_MODEL = ("stage", "scene", "cues", "lead_actor", "shows_mujoco_by")


def action_command(action: Any) -> Command:
    """A numpy scalar, the commonest action, has a kind of its own in place of a tag."""
    if isinstance(action, np.generic):
        return Command(0, "scalar", {"a": np.asarray(action)})
    return Command(0, "act", {"a": typed.encode(action)})


def attributes_command(stored: Mapping[str, Any]) -> Command:
    return Command(0, "set", stored)


def observation_command(method: str, agent: Any) -> Command:
    """`method` is `observe` or `last`, of a turn-based environment."""
    return Command(0, method, {"agent": typed.encode(agent)})


def fps_of(env: Any) -> float:
    """Return the tick rate to record. Many MuJoCo environments declare one that is far from their steps' own."""
    declared, seconds = _declared_fps(env), mujoco.step_seconds(env)
    if seconds and seconds > 0 and not math.isclose(1 / seconds, declared, rel_tol=_RATE_TOLERANCE):
        return min(round(1 / seconds, 6), MAX_TICK_RATE)
    return declared


def _declared_fps(env: Any) -> float:
    return float(min(getattr(env, "metadata", {}).get("render_fps") or _USUAL_FPS, MAX_TICK_RATE))


class Episode:
    """An episode of an environment that has just been reset. `first` is what the reset returned."""

    oldest_rules_version = 1

    def __init__(self, library: Library, env: Any, first: Any, fps: float) -> None:
        self.name, self.rules_version = library.name, library.rules_version
        self.env = env
        self.tick_rate = Fraction(fps).limit_denominator(1000)
        self.outcomes = library.outcomes(env, first)
        self._steps, self._shown = 0, mujoco.shown_model(env, self.tick_rate)

    def __getattr__(self, name: str) -> Any:
        """A MuJoCo model is filmed in 3D, unless a subclass shows the episode in a way of its own."""
        if name in _LENT_BY_MODEL and (shown := self.shown_model()):
            return getattr(shown, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def shown_model(self) -> "ShownModel | None":
        return None if any(map(self._is_replaced, ("picture", "scene", "stage"))) else self._shown

    def add_step(self, outcome: Any) -> None:
        """Take what the environment's `step` has just returned."""
        self.outcomes.add_step(outcome)
        self._steps += 1
        if self._shown:
            self._shown.end_tick()

    def readouts(self) -> dict[str, float]:
        steps = {"step": self._steps} if self.shown_model() else {}
        return steps | self.outcomes.rewards() | self.outcomes.returns()

    @property
    def finished(self) -> bool:
        return self.outcomes.finished

    def step(self, commands: Sequence[Command]) -> None:
        for command in commands:
            if command.kind == "set":
                attributes.assign(self.env, command.args)
            elif command.kind in ("observe", "last"):
                agent = typed.decode(command.args["agent"])
                observation = self.env.observe(agent) if command.kind == "observe" else self.env.last()[0]
                self.outcomes.add_observation(agent, observation)
            else:
                action = command.args["a"]
                self.add_step(self.env.step(action[()] if command.kind == "scalar" else typed.decode(action)))

    def state(self) -> Mapping[str, object]:
        return self.outcomes.state()

    def _is_replaced(self, name: str) -> bool:
        """Whether a subclass has given the class or this object a method."""
        own = vars(self).get(name) or getattr(type(self), name, None)
        return own is not None and getattr(own, "__func__", None) is not Remade._picture


class Remade(Episode):
    """A Gymnasium episode, made again from a replay's setup."""

    name = GYMNASIUM.name
    rules_version = GYMNASIUM.rules_version
    _library: ClassVar[Library] = GYMNASIUM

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
            first = env.reset(seed=seed, options=reset_options)
            super().__init__(self._library, env, first, options.get("fps") or _declared_fps(env))
        except BaseException:
            env.close()
            raise
        self._has_drawn = False
        if not self._is_replaced("picture"):
            self.picture = self._picture if self._library.draws(env) else None

    @property
    def outcome(self) -> Any:
        """What the last step of a Gymnasium environment returned. At tick 0 it has the reset's observation."""
        return getattr(self.outcomes, "last", None)

    def close(self) -> None:
        self.env.close()

    @property
    def resize_picture(self) -> Callable[[int, int], None] | None:
        can_resize = hasattr(self.env.unwrapped, "mujoco_renderer") and not self._is_replaced("picture")
        return partial(mujoco.resize_renderer, self.env) if can_resize else None

    def _new_environment(self, options: Mapping[str, Any]) -> Any:
        return self._library.make(options)

    def _picture(self) -> Any:
        if self._has_drawn:
            return self.env.render()
        with mujoco.drawing_without_display():
            picture = self.env.render()
        self._has_drawn = True
        return picture
