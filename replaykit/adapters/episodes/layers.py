"""The wrappers round an environment, and the objects inside it."""

from typing import Any


def wrappers_of(env: Any) -> list[Any]:
    """Return them from the outermost to the innermost."""
    layers, bare = [], env.unwrapped
    while env is not bare and env is not None:
        layers.append(env)
        env = vars(env).get("aec_env", getattr(env, "env", None))  # PettingZoo's conversions use the first name
    return layers


def held_object(env: Any, type_name: str) -> Any:
    """Return the first attribute of the bare environment whose class has this name, or None."""
    return next((value for value in vars(env.unwrapped).values() if type(value).__name__ == type_name), None)
