"""What `RecordReplay` makes of a Gymnasium vector environment."""

import os
import pickle
import uuid
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorEnv, VectorWrapper

from replaykit.adapters.episodes.member_links import LinkServer
from replaykit.adapters.episodes.members import Member, RemoteMember
from replaykit.adapters.episodes.schedule import Baking, EpisodePlan, Metadata, Schedule, Trigger
from replaykit.core.errors import SetupError, warn
from replaykit.replay.logs import LogValue


class VectorRecordReplay(VectorWrapper):
    """Writes `folder/env-M-episode-N.rkr` for each episode of each member. Each member counts its own episodes."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        folder: str | os.PathLike[str],
        episode_trigger: Trigger | None = None,
        *,
        metadata: Metadata | None = None,
        check: bool = True,
        bake: bool | None = None,
        tolerance: float | None = None,
    ) -> None:
        super().__init__(env)
        vector, path = env.unwrapped, Path(folder).absolute()
        if not isinstance(vector, SyncVectorEnv | AsyncVectorEnv):
            raise SetupError(
                f"{type(vector).__name__} steps all its environments as one, so it has no members to record; "
                'give make_vec vectorization_mode="sync" or "async"'
            )
        self._plans = _MemberPlans(env.num_envs, episode_trigger, metadata, Baking(bake, tolerance))
        planners = [partial(self._plans.next_episode, index) for index in range(env.num_envs)]
        self._members: _LocalMembers | _WorkerMembers
        if isinstance(vector, SyncVectorEnv):
            self._members = _LocalMembers(vector, planners, path, check)
        else:
            self._members = _WorkerMembers(vector, planners, path, check)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        first = self.env.reset(seed=seed, options=options)
        self._members.report()
        return first

    def step(self, actions: Any) -> Any:
        outcome = self.env.step(actions)
        self._members.report()
        return outcome

    def log(self, name: str, values: Iterable[LogValue]) -> None:
        """Keep a value for each member, at the present tick of its episode. A fault is a warning."""
        try:
            each = _one_for_each(values, self.num_envs)
            if recorded := {index: each[index] for index in sorted(self._plans.recording.copy())}:
                self._members.log(name, recorded)
        except Warning:  # the user has asked for warnings to be errors
            raise
        except Exception as error:
            warn(f"log({name!r}) is not kept: {error}")
        self._members.report()

    def close(self, **kwargs: Any) -> None:
        """End the last replays, and wait for the checks."""
        self._plans.recording.clear()
        super().close(**kwargs)
        self._members.report()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _MemberPlans:
    """A schedule for each member.

    Attributes:
        recording: the members that may take a log, since one of their last two episodes was chosen.
    """

    def __init__(self, count: int, trigger: Trigger | None, metadata: Metadata | None, baking: Baking) -> None:
        self._schedules = [Schedule(trigger, metadata, baking, f"env-{index}-") for index in range(count)]
        self._chosen = [False] * count
        self.recording: set[int] = set()

    def next_episode(self, index: int) -> EpisodePlan | None:
        plan = self._schedules[index].next_episode()
        if plan:
            self.recording.add(index)
        elif not self._chosen[index]:
            self.recording.discard(index)
        self._chosen[index] = plan is not None
        return plan


class _LocalMembers:
    """The members of a `SyncVectorEnv`."""

    def __init__(self, vector: Any, planners: Sequence[Any], folder: Path, check: bool) -> None:
        self._members = [
            Member(env, folder, planner, check=check) for env, planner in zip(vector.envs, planners, strict=True)
        ]
        for member in self._members:
            member.start(_resets_in_step(vector))

    def log(self, name: str, values: Mapping[int, LogValue]) -> None:
        for index, value in values.items():
            self._members[index].log(name, value)

    def report(self) -> None:
        """These members give their own warnings."""


class _WorkerMembers:
    """The members of an `AsyncVectorEnv`."""

    def __init__(self, vector: Any, planners: Sequence[Any], folder: Path, check: bool) -> None:
        self._vector, self._server = vector, LinkServer(planners)
        self._attribute = f"replaykit_{uuid.uuid4().hex}"
        links = self._server.links
        try:
            members = [RemoteMember(self._attribute, index, link, folder, check) for index, link in enumerate(links)]
            vector.set_attr(self._attribute, members)
        finally:
            for link in links:
                link.close()
        for error in filter(None, vector.call(self._attribute, "prepare")):
            raise error
        vector.call(self._attribute, "start", _resets_in_step(vector))

    def log(self, name: str, values: Mapping[int, LogValue]) -> None:
        """The values go as bytes, since one that a worker could not unpickle would end it."""
        self._vector.call(self._attribute, "log", name, {index: pickle.dumps(each) for index, each in values.items()})

    def report(self) -> None:
        self._server.report()


def _resets_in_step(vector: Any) -> bool:
    mode = getattr(vector, "autoreset_mode", None)  # Gymnasium 1.0 has no modes
    return mode is not None and mode.name == "SAME_STEP"


def _one_for_each(values: Any, count: int) -> list[LogValue]:
    given = values.tolist() if hasattr(values, "tolist") else values  # such as a tensor on a GPU
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    each = list(given) if is_list else []
    if len(each) != count:
        raise ValueError(f"give a list with a value for each of the {count} members")
    return each
