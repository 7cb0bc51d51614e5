"""Resets and steps an environment for `RecordReplay`, recording some episodes and having them checked."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, TypeVar

from replaykit.adapters.episodes import attributes
from replaykit.adapters.episodes.arguments import stored_arguments
from replaykit.adapters.episodes.box2d import FixtureOrder
from replaykit.adapters.episodes.causes import Clues
from replaykit.adapters.episodes.check_client import LAST_CHECKS_PRIORITY, CheckError, checker
from replaykit.adapters.episodes.check_process import CHECKING, EnvironmentSource
from replaykit.adapters.episodes.episode import Episode
from replaykit.adapters.episodes.episode_file import EpisodeFile, Opening
from replaykit.adapters.episodes.layers import wrappers_of
from replaykit.adapters.episodes.library import Library
from replaykit.adapters.episodes.schedule import EpisodePlan
from replaykit.core.errors import ReplaykitError, UsageError, disk_errors, warn
from replaykit.core.paths import shortest
from replaykit.replay.logs import LogValue

T = TypeVar("T")


class EpisodeRecorder:
    """It calls the environment just as it is called, whatever goes wrong with the recording.

    A copy of it, or a fork, records nothing until its next reset.

    Attributes:
        resets_in_step: whether a reset follows an episode's last step before the run can log anything. A log then goes
            to both episodes.
    """

    def __init__(
        self, library: Library, env: Any, description: Mapping[str, Any], folder: Path, *, check: bool
    ) -> None:
        if CHECKING in os.environ:
            raise UsageError("importing the environment's module starts a recording")
        self.resets_in_step = False
        self._library, self._env = library, env
        self._folder, self._description = folder, description
        self._baseline = attributes.baseline_of(env)  # until the checking process has made a new environment
        self._needs_examining = check
        self._source: EnvironmentSource | None = None
        self._inner_wrappers = [type(layer).__name__ for layer in wrappers_of(env) if not library.is_harmless(layer)]
        self._fixtures = FixtureOrder()
        self._file: EpisodeFile | None = None
        self._finished: EpisodeFile | None = None  # it takes logs until the next step or reset
        self._previous: EpisodeFile | None = None  # see `resets_in_step`
        self._at_exit: Finalize | None = None
        with disk_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def reset(self, reset: Callable[..., T], seed: int | None, options: Any, plan: EpisodePlan | None) -> T:
        """Call the environment's `reset`, and record the episode if there is a plan for it."""
        just_finished = self._finished if self.resets_in_step else None
        self._end("stopped")
        self._previous = just_finished
        self._report(wait=False)
        opening = None
        if plan:
            with _warning_of_faults(self._folder / plan.name, "is not recorded"):
                opening = self._opening(seed, options)
        with self._fixtures.resetting(self._env):
            first = reset(seed=seed, options=options)
        if plan and opening:
            with _warning_of_faults(self._folder / plan.name, "is not recorded"):
                self._begin(plan, opening, first)
        return first

    def step(self, step: Callable[[Any], T], action: Any) -> T:
        """Call the environment's `step`."""
        self._finished = self._previous = None
        self._report(wait=False)
        if not self._file or self._file.is_inherited:
            return step(action)
        try:
            self._record(EpisodeFile.before_step, action)
            outcome = step(action)
            self._record(EpisodeFile.after_step, outcome)
        except BaseException as error:
            self._end("crashed" if isinstance(error, Exception) else "interrupted")
            raise
        return outcome

    def observe(self, agent: Any) -> Any:
        """Call a turn-based environment's `observe`."""
        self._record(EpisodeFile.before_observing)
        observation = self._env.observe(agent)
        self._record(EpisodeFile.after_observing, "observe", agent, observation)
        return observation

    def last(self) -> Any:
        """Call a turn-based environment's `last`, with an observation."""
        self._record(EpisodeFile.before_observing)
        last = self._env.last()
        self._record(EpisodeFile.after_observing, "last", self._env.agent_selection, last[0])
        return last

    def log(self, name: str, value: LogValue) -> None:
        for file in (self._previous, self._finished, self._file):
            if file and not file.is_inherited:
                with _warning_of_faults(file.path, "lacks a log"):
                    file.log(name, value)

    def close(self) -> None:
        self._end("stopped")
        self._report(wait=True)

    def __getstate__(self) -> dict[str, Any]:
        files = dict.fromkeys(("_file", "_finished", "_previous", "_at_exit"))
        return vars(self) | files | {"_fixtures": FixtureOrder()}

    def _opening(self, seed: int | None, options: Any) -> Opening:
        stored = stored_arguments(options, "options")
        if self._needs_examining:
            self._needs_examining = False
            drawing = getattr(self._env, "render_mode", None) is not None
            try:
                self._source, new = checker().examine(self._library, self._description, drawing, stored)
            except CheckError as error:
                warn(
                    f"the episodes in {shortest(self._folder)} cannot be checked, and may not replay. Another process "
                    f"cannot make and reset {self._description['id']} from its arguments as plain data: {error}. "
                    "If it can be made only once, give check=False"
                )
            else:
                remade = *new.wrappers, "RecordReplay"
                self._baseline = new.baseline
                self._inner_wrappers = [name for name in self._inner_wrappers if name not in remade]
        return Opening(self._env, self._baseline, seed, stored)

    def _begin(self, plan: EpisodePlan, opening: Opening, first: Any) -> None:
        env = self._env
        setup = opening.setup(env, {**self._description, **self._library.limits(env)}, self._fixtures.freed)
        episode = Episode(self._library, env, first, setup.options["fps"])
        self._file = EpisodeFile(self._folder, plan, episode, setup, opening.left_out)
        # Unlike `atexit`, this is called as a worker process ends, and if the recorder is dropped.
        ending = self._file, "stopped", self._source, self._inner_wrappers
        self._at_exit = Finalize(self, _end_and_check, ending, exitpriority=LAST_CHECKS_PRIORITY + 1)
        if plan.fault:
            warn(f"{shortest(self._file.path)} has no metadata: {plan.fault}")

    def _record(self, part: Callable[..., None], *values: Any) -> None:
        file = self._file
        if not file or file.is_inherited:
            return
        try:
            part(file, *values)
            is_finished = file.finished
        except Exception as error:
            self._end("interrupted")
            warn(f"{shortest(file.path)} ends before its episode does: {_cause(error, file.path)}")
            return
        if is_finished:
            self._end("finished")
            self._finished = file

    def _end(self, reason: str) -> None:
        file, self._file = self._file, None
        self._finished = self._previous = None
        if self._at_exit:
            self._at_exit.cancel()
        if file and not file.is_inherited:
            _end_and_check(file, reason, self._source, self._inner_wrappers)

    def _report(self, *, wait: bool) -> None:
        if self._source:
            checker().report(wait=wait)


def _end_and_check(
    file: EpisodeFile, reason: str, source: EnvironmentSource | None, inner_wrappers: Sequence[str]
) -> None:
    with _warning_of_faults(file.path, "may be cut short"):
        if not file.end(reason):
            return
        if source and reason != "crashed":
            clues = Clues(source.library.name, inner_wrappers, file.left_out, file.changed_attributes())
            checker().check(source, file.path, clues)
    if file.needs_baking:
        with _warning_of_faults(file.path, "is not baked"):
            if not source:
                raise UsageError("the process that checks episodes also draws them, and it is not in use")
            checker().bake(source, file.path)


@contextmanager
def _warning_of_faults(path: Path, consequence: str) -> Iterator[None]:
    """Any exception counts, since recording calls into the user's values, as to make an array of an action."""
    try:
        yield
    except Warning:  # the user has asked for warnings to be errors
        raise
    except Exception as error:
        warn(f"{shortest(path)} {consequence}: {_cause(error, path)}")


def _cause(error: Exception, path: Path) -> str:
    if isinstance(error, ReplaykitError | CheckError):
        return str(error).removeprefix(f"{shortest(path)}: ")
    return f"{type(error).__name__}: {error}"
