"""Gymnasium's environments: how a replay names one and makes it again, and what its steps give."""

import dataclasses
import math
import os
import sys
from collections.abc import Mapping
from typing import Any

from replaykit.adapters.episodes import typed
from replaykit.adapters.episodes.arguments import changed_arguments, check_arguments
from replaykit.adapters.episodes.layers import wrappers_of
from replaykit.adapters.episodes.library import Library, Outcomes, look_up, reward_number
from replaykit.core.errors import SetupError

_SUITES = {
    r"ALE/.*": ("ale_py", "ale-py"),
    r"(MiniGrid|BabyAI)-.*": ("minigrid", "minigrid"),
    r"MiniWorld-.*": ("miniworld", "miniworld"),
    r"(Fetch|Hand(Reach|Manipulate)|AdroitHand|AntMaze|PointMaze|FrankaKitchen).*": (
        "gymnasium_robotics",
        "gymnasium-robotics",
    ),
    r"(highway|merge|roundabout|parking|intersection|racetrack|exit|two-way|u-turn|lane-keeping|random-road)-.*": (
        "highway_env",
        "highway-env",
    ),
    r"(dm_control|bsuite)/.*": ("shimmy", "shimmy"),
    r"Meta-World/.*": ("metaworld", "metaworld"),
    r"Panda[A-Z].*": ("panda_gym", "panda-gym"),
    r"Vizdoom.*": ("vizdoom.gymnasium_wrapper", "vizdoom"),
    r"FlappyBird-.*": ("flappy_bird_gymnasium", "flappy-bird-gymnasium"),
    r"[A-Z]\w*(-ram)?(NoFrameskip|Deterministic)?-v[04]": ("ale_py", "ale-py"),
}
"""The ids of each well-known suite, the module that registers them, and its package. Only these are ever imported."""

_RESERVED_ARGUMENTS = ("id", "max_episode_steps", "disable_env_checker", "render_mode")
_FIELDS = ("observation", "reward", "terminated", "truncated")

_own_specs: dict[str, Any] = {}


class SoloOutcomes(Outcomes):
    """The outcomes of an episode that has one agent."""

    def __init__(self, observation: Any) -> None:
        self.last: tuple[Any, ...] = (observation, 0.0, False, False, {})
        self._reward = self._return = 0.0

    def add_step(self, outcome: Any) -> None:
        self.last = outcome
        self._reward = reward_number(outcome[1])
        self._return += self._reward

    def state(self) -> Mapping[str, object]:
        return dict(zip(_FIELDS, map(typed.as_array, self.last), strict=False))

    def rewards(self) -> dict[str, float]:
        return {"reward": self._reward}

    def returns(self) -> dict[str, float]:
        return {"return": self._return}

    @property
    def finished(self) -> bool:
        return bool(self.last[2] or self.last[3])


class GymnasiumLibrary(Library):
    name = "gymnasium"
    rules_version = 2

    def describe(self, env: Any) -> dict[str, Any]:
        """Return what `make` needs. Raises SetupError unless the environment came from `gymnasium.make`."""
        import gymnasium

        spec = env.unwrapped.spec if isinstance(env, gymnasium.Env) else None
        if spec is None or spec.id not in gymnasium.registry:
            raise SetupError(
                "RecordReplay needs one environment from gymnasium.make, since a replay names it by its id"
            )
        arguments = changed_arguments(spec.kwargs, gymnasium.registry[spec.id].kwargs)
        return {"id": spec.id, "kwargs": arguments, **self.limits(env)}

    def limits(self, env: Any) -> dict[str, Any]:
        from gymnasium.wrappers import TimeLimit

        limits = [layer._max_episode_steps for layer in wrappers_of(env) if isinstance(layer, TimeLimit)]
        return {"max_episode_steps": int(min(limits)) if limits and min(limits) < math.inf else None}

    def make(self, description: Mapping[str, Any], *, drawing: bool = True) -> Any:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        try:
            import gymnasium
        except ImportError:
            raise SetupError("Gymnasium is not installed; install replaykit with its extra `gym`") from None
        name, limit = description.get("id"), description.get("max_episode_steps")
        arguments = typed.decode(description.get("kwargs", {}))
        is_plain = isinstance(arguments, dict) and isinstance(limit, int | None)
        if not is_plain or arguments.keys() & _RESERVED_ARGUMENTS:
            raise SetupError("its kwargs or max_episode_steps are not what RecordReplay writes")
        check_arguments(arguments, "kwargs")
        # `gymnasium.make` would import the module of an id like "module:Env", so look only in the registry.
        spec = look_up(name, gymnasium.registry, _SUITES, "Gymnasium's registry", "docs/gymnasium.md")
        try:
            modes = getattr(_creator_of(spec), "metadata", None)
            if drawing and (not isinstance(modes, Mapping) or "rgb_array" in modes.get("render_modes", ())):
                arguments["render_mode"] = "rgb_array"
            return gymnasium.make(spec, max_episode_steps=limit or -1, disable_env_checker=True, **arguments)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise SetupError(f"{name} cannot be made: {error}") from None

    def draws(self, env: Any) -> bool:
        return bool(env.unwrapped.spec.kwargs.get("render_mode") == "rgb_array")

    def outcomes(self, env: Any, first: Any) -> Outcomes:
        return SoloOutcomes(first[0])

    def is_harmless(self, wrapper: Any) -> bool:
        from gymnasium import wrappers

        return type(wrapper) in (
            wrappers.PassiveEnvChecker,
            wrappers.OrderEnforcing,
            wrappers.TimeLimit,
            wrappers.RecordEpisodeStatistics,
            wrappers.RecordVideo,
            wrappers.RenderCollection,
            wrappers.HumanRendering,
        )

    def entry(self, description: Mapping[str, Any]) -> tuple[Any, Any]:
        import gymnasium

        spec = gymnasium.registry[description["id"]]
        creator = _creator_of(spec)
        return dataclasses.replace(spec, entry_point=creator, vector_entry_point=None), creator

    def register(self, entry: Any) -> None:
        """Where importing the environment's package has registered the same id, use that entry, as `verify` will."""
        import gymnasium

        own = _own_specs.setdefault(entry.id, gymnasium.registry.get(entry.id))
        creator = own.entry_point if own else None
        if isinstance(creator, str):
            module, _, name = creator.partition(":")
            creator = getattr(sys.modules.get(module), name, None)
        gymnasium.registry[entry.id] = own if creator is entry.entry_point else entry


GYMNASIUM = GymnasiumLibrary()


def _creator_of(spec: Any) -> Any:
    """Return the class or function that builds a registered environment."""
    from gymnasium.envs.registration import load_env_creator

    return load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
