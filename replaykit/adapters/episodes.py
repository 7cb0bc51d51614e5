"""A Gymnasium episode as a simulation. It is installed under the name `gymnasium`."""

import os
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from replaykit.core.errors import SetupError
from replaykit.core.match import Command, Setup

# An environment may take an argument for something to import, open or run. A file must not choose such a thing, so
# text has to be a plain word, and may not go under a name that sounds like one of those.
_PLAIN_TEXT = re.compile(r"[\w -]*", re.ASCII)
_NAMES_CODE = re.compile(
    r"entry|module|import|class|cls|func|fn$|callback|factory|creator|wrapper|plugin|script|code|command|cmd|exec"
    r"|eval|file|path|dir$|folder|url|host|xml|pickle|checkpoint",
    re.IGNORECASE,
)
_MAKES_OWN = ("id", "max_episode_steps", "disable_env_checker", "render_mode")


def check_arguments(value: Any, place: str) -> None:
    """Raise SetupError if plain data could name code."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "SUV":
        value = value.tolist()
    if isinstance(value, dict):
        for key, item in value.items():
            check_arguments(key, place)
            check_arguments(item, f"{place}.{key}")
    elif isinstance(value, list | tuple):
        for item in value:
            check_arguments(item, place)
    elif isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        if not _PLAIN_TEXT.fullmatch(text) or _NAMES_CODE.search(place):
            raise SetupError(
                f"{place} is {text[:60]!r}, which could name code or a file; register an id that has it built in"
            )


def action_command(action: Any) -> Command:
    """A numpy scalar is stored as an array, so that it keeps its dtype."""
    return (
        Command(0, "scalar", {"a": np.asarray(action)})
        if isinstance(action, np.generic)
        else Command(0, "act", {"a": action})
    )


def action_of(command: Command) -> Any:
    return command.args["a"][()] if command.kind == "scalar" else command.args["a"]


class Episode:
    """An episode of an environment that has just been reset."""

    name = "gymnasium"
    rules_version = 1

    def __init__(self, env: Any, observation: Any) -> None:
        self.env = env
        self.tick_rate = Fraction(env.metadata.get("render_fps") or 30).limit_denominator(1000)
        self.outcome: tuple[Any, ...] = (observation, 0.0, False, False, {})

    @property
    def finished(self) -> bool:
        return bool(self.outcome[2] or self.outcome[3])

    def step(self, commands: Sequence[Command]) -> None:
        for command in commands:
            self.outcome = self.env.step(action_of(command))

    def state(self) -> Mapping[str, object]:
        return dict(zip(("observation", "reward", "terminated", "truncated"), self.outcome, strict=False))


class Remade(Episode):
    """An episode made again from a replay's setup."""

    def __init__(self, setup: Setup) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        try:
            import gymnasium
        except ImportError:
            raise SetupError("Gymnasium is not installed; install replaykit with its extra `gym`") from None
        options = setup.options
        name, arguments, limit = options.get("id"), options.get("kwargs", {}), options.get("max_episode_steps")
        # `make` would import the module of an id like "module:Env", so look only in the registry.
        if not isinstance(name, str) or (spec := gymnasium.registry.get(name)) is None:
            raise SetupError(
                f"{name!r} is not in Gymnasium's registry; see docs/gymnasium.md for your own environments"
            )
        if (
            not isinstance(arguments, dict)
            or arguments.keys() & _MAKES_OWN
            or not isinstance(limit, int | None)
            or setup.seed < 0
        ):
            raise SetupError("its seed, kwargs or max_episode_steps are not what RecordReplay writes")
        check_arguments(arguments, "kwargs")
        check_arguments(options.get("reset"), "options")
        try:
            creator = (
                gymnasium.envs.registration.load_env_creator(spec.entry_point)
                if isinstance(spec.entry_point, str)
                else spec.entry_point
            )
            draws = "rgb_array" in getattr(creator, "metadata", {"render_modes": ["rgb_array"]}).get("render_modes", ())
            mode: dict[str, Any] = {"render_mode": "rgb_array"} if draws else {}
            env = gymnasium.make(spec, max_episode_steps=limit or -1, disable_env_checker=True, **mode, **arguments)
        except (gymnasium.error.Error, ImportError, TypeError) as error:
            raise SetupError(f"{name} cannot be made: {error}") from None
        super().__init__(env, env.reset(seed=setup.seed, options=options.get("reset"))[0])
        self.picture = env.render if draws else None

    def close(self) -> None:
        self.env.close()
