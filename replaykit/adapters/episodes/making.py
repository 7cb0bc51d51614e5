"""Makes an environment from what a replay says of it: a registered id, and plain arguments."""

import importlib
import math
import os
import re
from collections.abc import Mapping
from typing import Any

from replaykit.adapters.episodes import typed
from replaykit.adapters.episodes.arguments import check_arguments
from replaykit.core.errors import ContractError, SetupError
from replaykit.core.values import canonical, plain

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

_ADDRESS = re.compile(r" at 0x\w+")
_RESERVED_ARGUMENTS = ("id", "max_episode_steps", "disable_env_checker", "render_mode")


def describe(env: Any) -> dict[str, Any]:
    """Return what `make` needs, for an environment that came from `gymnasium.make`."""
    import gymnasium

    spec = env.unwrapped.spec
    usual = gymnasium.registry[spec.id].kwargs
    given = {
        key: value
        for key, value in spec.kwargs.items()
        if key != "render_mode" and not (key in usual and _is_same(usual[key], value))
    }
    return {"id": spec.id, "kwargs": stored_arguments(given, "kwargs"), "max_episode_steps": time_limit(env)}


def stored_arguments(given: Any, place: str) -> Any:
    """Return the arguments of `make`, or the options of a reset, as a replay holds them."""
    stored = plain(typed.encode(given), place)
    check_arguments(typed.decode(stored), place)
    return stored


def time_limit(env: Any) -> int | None:
    from gymnasium.wrappers import TimeLimit

    limits = [layer._max_episode_steps for layer in wrappers_of(env) if isinstance(layer, TimeLimit)]
    return int(min(limits)) if limits and min(limits) < math.inf else None


def wrappers_of(env: Any) -> list[Any]:
    layers = []
    while env is not env.unwrapped:
        layers.append(env)
        env = env.env
    return layers


def held_object(env: Any, type_name: str) -> Any:
    """Return the first attribute of the bare environment whose class has this name, or None."""
    return next((value for value in vars(env.unwrapped).values() if type(value).__name__ == type_name), None)


def make(description: Mapping[str, Any], *, drawing: bool = True) -> Any:
    """Make an environment. With `drawing`, its render mode is `rgb_array` if it has that mode."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import gymnasium
    except ImportError:
        raise SetupError("Gymnasium is not installed; install replaykit with its extra `gym`") from None
    name, limit = description.get("id"), description.get("max_episode_steps")
    arguments = typed.decode(description.get("kwargs", {}))
    if not isinstance(arguments, dict) or arguments.keys() & _RESERVED_ARGUMENTS or not isinstance(limit, int | None):
        raise SetupError("its kwargs or max_episode_steps are not what RecordReplay writes")
    check_arguments(arguments, "kwargs")
    # `gymnasium.make` would import the module of an id like "module:Env", so look only in the registry.
    spec = _registered(name, gymnasium.registry)
    try:
        modes = getattr(creator_of(spec), "metadata", None)
        if drawing and (not isinstance(modes, Mapping) or "rgb_array" in modes.get("render_modes", ())):
            arguments["render_mode"] = "rgb_array"
        return gymnasium.make(spec, max_episode_steps=limit or -1, disable_env_checker=True, **arguments)
    except (gymnasium.error.Error, ImportError, TypeError) as error:
        raise SetupError(f"{name} cannot be made: {error}") from None


def creator_of(spec: Any) -> Any:
    """Return the class or function that builds a registered environment."""
    from gymnasium.envs.registration import load_env_creator

    return load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point


def _registered(name: object, registry: Mapping[str, Any]) -> Any:
    if not isinstance(name, str) or len(name) > 200:
        raise SetupError("its id is not what RecordReplay writes")
    suite = next((suite for ids, suite in _SUITES.items() if re.fullmatch(ids, name)), None)
    advice = ""
    if suite and name not in registry:
        module, package = suite
        try:
            importlib.import_module(module)
        except ImportError as error:
            advice = f"if it is from {package}, install that ({error}); "
    if name not in registry:
        raise SetupError(
            f"{name!r} is not in Gymnasium's registry; {advice}see docs/gymnasium.md for your own environments"
        )
    return registry[name]


def _is_same(usual: Any, given: Any) -> bool:
    """`gymnasium.make` copies the registered arguments. A repr would leave out the middle of a large array."""
    try:
        return canonical(typed.encode(usual)) == canonical(typed.encode(given))
    except ContractError:
        return _ADDRESS.sub("", repr(usual)) == _ADDRESS.sub("", repr(given))
