"""Records Gymnasium episodes as replays, in place of video."""

import os
from pathlib import Path
from typing import Any, SupportsFloat, cast

import gymnasium
from gymnasium.vector import VectorEnv

from replaykit.adapters.episodes import Remade
from replaykit.adapters.episodes.gymnasium_library import GYMNASIUM
from replaykit.adapters.episodes.recorder import EpisodeRecorder
from replaykit.adapters.episodes.schedule import Baking, Metadata, Schedule, Trigger
from replaykit.adapters.episodes.vector import VectorRecordReplay
from replaykit.replay.logs import LogValue

__all__ = ["RecordReplay", "Remade"]


class _AlsoForVectors:
    """A base class has `__new__`, so that `help(RecordReplay)` shows the arguments of `__init__`."""

    def __new__(cls, *arguments: Any, **named: Any) -> Any:
        env = arguments[0] if arguments else named.get("env")
        if cls is RecordReplay and isinstance(env, VectorEnv):
            return VectorRecordReplay(*arguments, **named)
        return super().__new__(cls)


class RecordReplay(_AlsoForVectors, gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Writes `folder/episode-N.rkr` for each episode. Put it directly around `gymnasium.make`, inside other wrappers.

    The run goes just as it would without it. What cannot be recorded is a warning, and never stops the run.

    Given a vector environment, it returns a `VectorWrapper` that writes `folder/env-M-episode-N.rkr` for each member.
    That one may go outside other wrappers, and its `log` takes a value for each member.

    Args:
        episode_trigger: takes an episode's number, from 0, and says whether to record it. By default all are.
        metadata: what to keep in each header: a mapping, or a function from an episode's number to one. It is read
            at each reset.
        check: whether another process plays each recorded episode, to warn of one that does not replay.
        bake: whether to keep what a film needs, so that it can be made without the environment. By default, that is
            done if it has a MuJoCo model.
        tolerance: as for `replaykit bake`, in metres.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any],
        folder: str | os.PathLike[str],
        episode_trigger: Trigger | None = None,
        *,
        metadata: Metadata | None = None,
        check: bool = True,
        bake: bool | None = None,
        tolerance: float | None = None,
    ) -> None:
        description = GYMNASIUM.describe(env)
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            folder=os.fspath(folder),
            episode_trigger=episode_trigger,
            metadata=metadata,
            check=check,
            bake=bake,
            tolerance=tolerance,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, cast(gymnasium.Env[Any, Any], env))
        self._schedule = Schedule(episode_trigger, metadata, Baking(bake, tolerance))
        self._recorder = EpisodeRecorder(GYMNASIUM, env, description, Path(folder).absolute(), check=check)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        return self._recorder.reset(self.env.reset, seed, options, self._schedule.next_episode())

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        return self._recorder.step(self.env.step, action)

    def log(self, name: str, value: LogValue) -> None:
        """Keep a number, a text or drawings at the present tick, as `Recorder.log` does. A fault is a warning.

        After an episode's last step, it goes to that episode. It does nothing in one that is not recorded.
        """
        self._recorder.log(name, value)

    def close(self) -> None:
        """End the last replay, and wait for the checks."""
        try:
            self._recorder.close()
        finally:
            super().close()
