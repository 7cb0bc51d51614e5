"""Resets and steps an environment for `RecordReplay`, recording some episodes and having them checked."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, SupportsFloat, cast

from gymnasium import wrappers

from replaykit.adapters.episodes import attributes
from replaykit.adapters.episodes.box2d import FixtureOrder
from replaykit.adapters.episodes.causes import Clues
from replaykit.adapters.episodes.check_client import LAST_CHECKS_PRIORITY, CheckError, checker
from replaykit.adapters.episodes.check_process import CHECKING, EnvironmentSource
from replaykit.adapters.episodes.episode_file import EpisodeFile, Opening
from replaykit.adapters.episodes.making import describe, stored_arguments, wrappers_of
from replaykit.core.errors import ReplaykitError, UsageError, disk_errors, warn
from replaykit.core.paths import shortest

Outcome = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]

_HARMLESS = (
    wrappers.PassiveEnvChecker,
    wrappers.OrderEnforcing,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)


class EpisodeRecorder:
    """It calls the environment just as it is called, whatever goes wrong with the recording.

    A copy of it, or a fork, records nothing until its next reset.
    """

    def __init__(self, env: Any, folder: Path, *, check: bool) -> None:
        if CHECKING in os.environ:
            raise UsageError("importing the environment's module starts a recording")
        self._folder, self._description = folder, describe(env)
        self._baseline = attributes.baseline_of(env)  # until the checking process has made a new environment
        self._needs_examining = check
        self._source: EnvironmentSource | None = None
        self._inner_wrappers = [type(layer).__name__ for layer in wrappers_of(env) if type(layer) not in _HARMLESS]
        self._fixtures = FixtureOrder()
        self._file: EpisodeFile | None = None
        self._at_exit: Finalize | None = None
        with disk_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def reset(self, env: Any, seed: int | None, options: Any, number: int | None) -> tuple[Any, dict[str, Any]]:
        """Reset the environment, and record the episode under its number if it has one."""
        self._end("stopped")
        self._report(wait=False)
        path, opening = self._folder / f"episode-{number}.rkr", None
        if number is not None:
            with _warning_of_faults(path, "is not recorded"):
                opening = self._opening(env, seed, options)
        with self._fixtures.resetting(env):
            result: tuple[Any, dict[str, Any]] = env.reset(seed=seed, options=options)
        if opening:
            with _warning_of_faults(path, "is not recorded"):
                setup = opening.setup(env, self._description, self._fixtures.freed)
                self._file = EpisodeFile(path, env, result[0], setup, opening.left_out)
                # Unlike `atexit`, this is called as a worker process ends, and if the recorder is dropped.
                ending = self._file, "stopped", self._source, self._inner_wrappers
                self._at_exit = Finalize(self, _end_and_check, ending, exitpriority=LAST_CHECKS_PRIORITY + 1)
        return result

    def step(self, env: Any, action: Any) -> Outcome:
        self._report(wait=False)
        if not self._file or self._file.is_inherited:
            return cast(Outcome, env.step(action))
        try:
            self._record(EpisodeFile.before_step, action)
            outcome: Outcome = env.step(action)
            self._record(EpisodeFile.after_step, outcome)
        except BaseException as error:
            self._end("crashed" if isinstance(error, Exception) else "interrupted")
            raise
        return outcome

    def close(self) -> None:
        self._end("stopped")
        self._report(wait=True)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": None, "_at_exit": None, "_fixtures": FixtureOrder()}

    def _opening(self, env: Any, seed: int | None, options: Any) -> Opening:
        stored = stored_arguments(options, "options")
        if self._needs_examining:
            self._needs_examining = False
            try:
                self._source, new = checker().examine(self._description, env.render_mode is not None, stored)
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
        return Opening(env, self._baseline, seed, stored)

    def _record(self, part: Callable[[EpisodeFile, Any], None], value: Any) -> None:
        if not (file := self._file):
            return
        try:
            part(file, value)
            is_finished = file.finished
        except Exception as error:
            self._end("interrupted")
            warn(f"{shortest(file.path)} ends before its episode does: {_cause(error, file.path)}")
            return
        if is_finished:
            self._end("finished")

    def _end(self, reason: str) -> None:
        file, self._file = self._file, None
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
        if file.end(reason) and source and reason != "crashed":
            clues = Clues(inner_wrappers, file.left_out, file.changed_attributes())
            checker().check(source, file.path, clues)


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
    if isinstance(error, ReplaykitError):
        return str(error).removeprefix(f"{shortest(path)}: ")
    return f"{type(error).__name__}: {error}"
