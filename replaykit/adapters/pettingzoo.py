"""Records PettingZoo episodes as replays, in place of video."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from replaykit.adapters.episodes.pettingzoo_episode import Remade
from replaykit.adapters.episodes.pettingzoo_library import PETTINGZOO
from replaykit.adapters.episodes.recorder import EpisodeRecorder
from replaykit.adapters.episodes.schedule import Baking, Metadata, Schedule, Trigger
from replaykit.core.errors import SetupError, UsageError
from replaykit.replay.logs import LogValue

__all__ = ["RecordReplay", "Remade"]


class _ForEitherApi:
    """A base class has `__new__`, so that `help(RecordReplay)` shows the arguments of `__init__`."""

    def __new__(cls, *arguments: Any, **named: Any) -> Any:
        if issubclass(cls, AECEnv | ParallelEnv):  # as when it is copied
            return super().__new__(cls)
        if cls is not RecordReplay:
            raise UsageError(
                f"{cls.__name__} cannot extend RecordReplay, whose class depends on the environment; wrap it"
            )
        env = arguments[0] if arguments else named.get("env")
        return super().__new__(_TurnRecordReplay if isinstance(env, AECEnv) else _ParallelRecordReplay)


class RecordReplay(_ForEitherApi):
    """Writes `folder/episode-N.rkr` for each episode. Put it directly around `pettingzoo.make`, inside other wrappers.

    It is a `ParallelEnv` round a parallel environment, and an `AECEnv` round a turn-based one. The run goes just as it
    would without it. What cannot be recorded is a warning, and never stops the run.

    Args:
        episode_trigger: takes an episode's number, from 0, and says whether to record it. By default all are.
        metadata: what to keep in each header: a mapping, or a function from an episode's number to one. It is read
            at each reset.
        check: whether another process plays each recorded episode, to warn of one that does not replay.
        bake: whether to keep what a film needs, so that it can be made without the environment. By default, that is
            done if it has a MuJoCo model.
        tolerance: as for `replaykit bake`, in metres.
        env_id: the environment's id in PettingZoo's registry. By default it is found from the class.
        env_kwargs: the arguments that it was made with. By default they are those that its `EzPickle` has kept.
    """

    def __init__(
        self,
        env: Any,
        folder: str | os.PathLike[str],
        episode_trigger: Trigger | None = None,
        *,
        metadata: Metadata | None = None,
        check: bool = True,
        bake: bool | None = None,
        tolerance: float | None = None,
        env_id: str | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(env, AECEnv | ParallelEnv):
            raise SetupError(f"this RecordReplay needs a PettingZoo AECEnv or ParallelEnv, not {type(env).__name__}")
        description = PETTINGZOO.describe(env, env_id, env_kwargs)
        if not check:
            PETTINGZOO.refuse_guesses(env, env_id, env_kwargs)
        self.env = env
        self._schedule = Schedule(episode_trigger, metadata, Baking(bake, tolerance))
        self._recorder = EpisodeRecorder(PETTINGZOO, env, description, Path(folder).absolute(), check=check)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return self._recorder.reset(self.env.reset, seed, options, self._schedule.next_episode())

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
            self.env.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __str__(self) -> str:
        return str(self.env)

    if TYPE_CHECKING:  # the rest comes from PettingZoo's wrappers, which have no types

        def __getattr__(self, name: str) -> Any: ...


class _ParallelRecordReplay(RecordReplay, BaseParallelWrapper):  # type: ignore[misc]
    def step(self, actions: Any) -> Any:
        return self._recorder.step(self.env.step, actions)


class _TurnRecordReplay(RecordReplay, BaseWrapper):  # type: ignore[misc]
    def step(self, action: Any) -> Any:
        return self._recorder.step(self.env.step, action)

    def observe(self, agent: Any) -> Any:
        return self._recorder.observe(agent)

    def last(self, observe: bool = True) -> Any:
        return self._recorder.last() if observe else self.env.last(False)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.env.agent_iter(max_iter)
