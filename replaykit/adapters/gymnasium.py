"""Records Gymnasium episodes as replays, in place of video."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium

from replaykit.adapters.episodes import Remade
from replaykit.adapters.episodes.recorder import EpisodeRecorder
from replaykit.core.errors import SetupError

__all__ = ["RecordReplay", "Remade"]


class RecordReplay(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Writes `folder/episode-N.rkr` for each episode. Put it directly round `gymnasium.make`, inside other wrappers.

    The run goes just as it would without it. What cannot be recorded is a warning, and never stops the run.

    Args:
        episode_trigger: takes an episode's number, from 0, and says whether to record it. By default all are.
        check: whether another process plays each recorded episode, to warn of one that does not replay.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        folder: str | os.PathLike[str],
        episode_trigger: Callable[[int], bool] | None = None,
        *,
        check: bool = True,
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
            self, folder=os.fspath(folder), episode_trigger=episode_trigger, check=check, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self._trigger, self._episodes = episode_trigger, 0
        self._recorder = EpisodeRecorder(env, Path(folder).absolute(), check=check)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        number, self._episodes = self._episodes, self._episodes + 1
        is_wanted = self._trigger is None or self._trigger(number)
        return self._recorder.reset(self.env, seed, options, number if is_wanted else None)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        return self._recorder.step(self.env, action)

    def close(self) -> None:
        """End the last replay, and wait for the checks."""
        try:
            self._recorder.close()
        finally:
            super().close()
