"""Records Gymnasium episodes as replays, in place of video."""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
from gymnasium import wrappers

from replaykit.adapters.episodes import Episode, Remade, action_command, check_arguments
from replaykit.core.errors import CrashedError, DivergedError, SetupError, disk_errors, warn
from replaykit.core.match import Setup
from replaykit.core.values import plain
from replaykit.replay.playback import Playback
from replaykit.replay.recorder import Recorder
from replaykit.replay.rewrite import compact

__all__ = ["RecordReplay", "Remade"]

_HARMLESS = (
    wrappers.PassiveEnvChecker,
    wrappers.OrderEnforcing,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)


class RecordReplay(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Writes `folder/episode-N.rkr` for each episode. Put it directly round `gymnasium.make`, inside other wrappers.

    Args:
        episode_trigger: takes an episode's number, from 0, and says whether to record it. By default all are.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: str | os.PathLike[str],
        episode_trigger: Callable[[int], bool] | None = None,
    ) -> None:
        if (
            not isinstance(env, gymnasium.Env)
            or env.unwrapped.spec is None
            or env.unwrapped.spec.id not in gymnasium.registry
        ):
            raise SetupError(
                "RecordReplay needs one environment from gymnasium.make, since a replay names it by its id"
            )
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, folder=folder, episode_trigger=episode_trigger, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._folder, self._trigger = Path(folder).absolute(), episode_trigger
        self._episodes = 0
        self._recording: tuple[Recorder, Path] | None = None
        layers = list(_layers(env))
        self._suspects = [type(layer).__name__ for layer in layers if type(layer) not in (*_HARMLESS, RecordReplay)]
        limits = [layer._max_episode_steps for layer in layers if isinstance(layer, wrappers.TimeLimit)]
        self._options = {
            "id": env.unwrapped.spec.id,
            "kwargs": _own_arguments(env.unwrapped.spec),
            "max_episode_steps": min(limits, default=None),
        }
        with disk_errors(folder):
            self._folder.mkdir(parents=True, exist_ok=True)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """An episode that is recorded with no seed gets one from the environment's own generator."""
        self._end_episode()
        number, self._episodes = self._episodes, self._episodes + 1
        if self._trigger and not self._trigger(number):
            return self.env.reset(seed=seed, options=options)
        check_arguments(stored := plain(options, "reset's options"), "options")
        seed = int(self.env.np_random.integers(2**63)) if seed is None else seed
        observation, info = self.env.reset(seed=seed, options=options)
        names = (self._folder / f"episode-{number}{f'-{attempt}' if attempt > 1 else ''}.rkr" for attempt in count(1))
        path = next(name for name in names if not name.exists())
        setup = Setup(seed, 1, self._options | {"reset": stored})
        self._recording = Recorder.attach(path, Episode(self.env, observation), setup), path
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if self._recording is None:
            return self.env.step(action)
        recorder = self._recording[0]
        try:
            recorder.step([action_command(action)])
        except BaseException:
            self._recording = None
            recorder.close()
            raise
        observation, reward, terminated, truncated, info = recorder.sim.outcome
        if recorder.sim.finished:
            self._end_episode()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._end_episode()
        super().close()

    def _end_episode(self) -> None:
        if self._recording is None:
            return
        (recorder, path), self._recording = self._recording, None
        recorder.close()
        compact(path)
        # What an unknown wrapper does cannot be told from outside, so play the episode without it and see.
        if self._suspects:
            try:
                with Playback(path, Remade) as playback:
                    playback.seek(playback.ticks)
            except (DivergedError, CrashedError) as error:
                warn(
                    f"{path.name} cannot be replayed: step {error.tick} depends on {', '.join(self._suspects)}. "
                    "Put RecordReplay directly round gymnasium.make, and other wrappers outside it"
                )
                self._suspects = []


def _layers(env: Any) -> Iterator[Any]:
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def _own_arguments(spec: Any) -> dict[str, Any]:
    """Return the keyword arguments that the registry does not already have."""
    usual = gymnasium.registry[spec.id].kwargs
    given = {
        key: value
        for key, value in spec.kwargs.items()
        if key != "render_mode" and not (key in usual and repr(usual[key]) == repr(value))
    }
    check_arguments(arguments := plain(given, "kwargs"), "kwargs")
    return dict(arguments)
