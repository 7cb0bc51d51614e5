"""Resets and steps an environment for `RecordReplay`, recording some episodes and having them checked."""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, SupportsFloat, cast

from gymnasium import wrappers

from replaykit.adapters.episodes import attributes
from replaykit.adapters.episodes.box2d import FixtureOrder
from replaykit.adapters.episodes.checker import CheckError, Circumstances, checker
from replaykit.adapters.episodes.checks import CHECKING, Source
from replaykit.adapters.episodes.making import describe, wrappers_of
from replaykit.adapters.episodes.recording import Opening, Recording, stored_options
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

    A copy of it records nothing until its next reset.
    """

    def __init__(self, env: Any, folder: Path, *, check: bool) -> None:
        if CHECKING in os.environ:
            raise UsageError("importing the environment's module starts a recording")
        self._folder, self._description = folder, describe(env)
        self._baseline = attributes.baseline_of(env)  # until the checking process has made a new environment
        self._needs_examining = check
        self._source: Source | None = None
        self._suspects = [type(layer).__name__ for layer in wrappers_of(env) if type(layer) not in _HARMLESS]
        self._fixtures = FixtureOrder()
        self._current: _OpenEpisode | None = None
        self._finalizer: Any = None
        self._resets = 0
        with disk_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def reset(self, env: Any, seed: int | None, options: Any, number: int | None) -> tuple[Any, dict[str, Any]]:
        """Reset the environment, and record the episode under its number if it has one."""
        self._end("stopped")
        if self._source:
            checker().report(wait=False)
        wish, opening = self._folder / f"episode-{number}.rkr", None
        if number is not None:
            with _warning_of_faults(wish, "is not recorded"):
                opening = self._opening(env, seed, options)
        with self._fixtures.resetting(env):
            result: tuple[Any, dict[str, Any]] = env.reset(seed=seed, options=options)
        self._resets += 1
        if opening:
            with _warning_of_faults(wish, "is not recorded"):
                recording = Recording(wish, env, result[0], opening.setup(env, self._description, self._fixtures.freed))
                facts = Circumstances(recording.path, self._resets == 1, self._suspects, opening.left_out, [])
                self._current = _OpenEpisode(recording, self._source, facts)
                self._finalizer = weakref.finalize(self, self._current.end, "stopped")
        return result

    def step(self, env: Any, action: Any) -> Outcome:
        if self._current and self._current.recording.is_inherited:
            self._current = None
        if not self._current:
            return cast(Outcome, env.step(action))
        recording = self._current.recording
        self._try(recording.before_step, action)
        try:
            outcome: Outcome = env.step(action)
        except BaseException as error:
            self._end("crashed" if isinstance(error, Exception) else "interrupted")
            raise
        if self._current:
            self._try(recording.after_step, outcome)
            if recording.finished:
                self._end("finished")
        return outcome

    def close(self) -> None:
        self._end("stopped")
        if self._source:
            checker().report(wait=True)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_current": None, "_finalizer": None, "_fixtures": FixtureOrder()}

    def _opening(self, env: Any, seed: int | None, options: Any) -> Opening:
        stored = stored_options(options)
        if self._needs_examining:
            self._needs_examining = False
            try:
                self._source, new = checker().examine(self._description, env.render_mode is not None, stored)
            except CheckError as error:
                warn(
                    f"the episodes in {shortest(self._folder)} cannot be checked, and may not replay, since another "
                    f"process cannot make and reset {self._description['id']}: {error}. "
                    "To accept that, give check=False"
                )
            else:
                self._baseline = new.baseline
                self._suspects = [name for name in self._suspects if name not in (*new.wrappers, "RecordReplay")]
        return Opening(env, self._baseline, seed, stored)

    def _try(self, record: Callable[[Any], None], value: Any) -> None:
        try:
            record(value)
        except ReplaykitError as error:
            assert self._current
            path = self._current.recording.path
            self._end("interrupted")
            warn(f"{shortest(path)} ends before its episode does: {error}")

    def _end(self, reason: str) -> None:
        current, self._current = self._current, None
        if current:
            self._finalizer.detach()
            current.end(reason)


class _OpenEpisode:
    """It ends with its episode, or else when its recorder is dropped or Python exits."""

    def __init__(self, recording: Recording, source: Source | None, circumstances: Circumstances) -> None:
        self.recording, self._source, self._circumstances = recording, source, circumstances

    def end(self, reason: str) -> None:
        recording, known = self.recording, self._circumstances
        if recording.is_inherited:
            return
        with _warning_of_faults(recording.path, "may be cut short"):
            if recording.end(reason) and self._source and reason != "crashed":
                with disk_errors(recording.path):
                    content = recording.path.read_bytes()
                left_out, changed = known.left_out + recording.left_out, recording.changed_attributes()
                checker().check(self._source, content, known._replace(left_out=left_out, changed=changed))


@contextmanager
def _warning_of_faults(path: Path, consequence: str) -> Iterator[None]:
    try:
        yield
    except ReplaykitError as error:
        warn(f"{shortest(path)} {consequence}: {str(error).removeprefix(f'{shortest(path)}: ')}")
