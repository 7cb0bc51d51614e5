"""Writes one episode's replay, while the run resets and steps its own environment."""

import os
import pickle
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from replaykit.adapters.episodes import atari, attributes, typed
from replaykit.adapters.episodes.attributes import Baseline, main_generator
from replaykit.adapters.episodes.episode import Episode, action_command, attributes_command, fps_of, observation_command
from replaykit.adapters.episodes.episode_bake import EpisodeBake
from replaykit.adapters.episodes.schedule import EpisodePlan
from replaykit.core.match import Command, Setup
from replaykit.core.output import unused_name
from replaykit.core.values import generator_state
from replaykit.replay.journal import Journal
from replaykit.replay.late_logs import append_logs
from replaykit.replay.logs import LogValue, LogWriter
from replaykit.replay.recorder import header_of, stored_command
from replaykit.replay.records import Header, Logs
from replaykit.replay.rewrite import compact
from replaykit.replay.writer import NameTakenError, Writer
from replaykit.simulation.game import Game


class Opening:
    """What an episode starts from. Make it just before the reset.

    Attributes:
        left_out: the paths of the attributes that differ from a new environment's, and cannot be stored.
    """

    def __init__(self, env: Any, baseline: Baseline, seed: int | None, reset_options: Any) -> None:
        self._seed = seed
        self._options = {"reset": reset_options}
        if seed is None:
            getattr(env.unwrapped, "np_random", None)  # Gymnasium makes the generator at its first use
            self._options["seeded"] = False
            if emulator := atari.emulator_state(env):
                self._options["emulator"] = emulator
        self._generator = main_generator(env)[1]
        now = attributes.snapshot(env)
        self._stored, self.left_out = attributes.changes(attributes.carried_over(now, baseline), now, baseline.values)

    def setup(self, env: Any, description: Mapping[str, Any], freed_fixtures: list[int]) -> Setup:
        """Call this after the reset."""
        options, stored = {**description, **self._options, "fps": fps_of(env)}, dict(self._stored)
        path, generator = main_generator(env)
        if self._seed is not None and generator is not self._generator:
            stored.pop(path, None)  # the seed has replaced it
        if stored:
            options["attributes"] = stored
        if freed_fixtures:
            options["fixtures"] = np.array(freed_fixtures, np.int32)
        return Setup(0 if self._seed is None else self._seed, 1, options)


class EpisodeFile:
    """The replay of an episode whose reset has just returned. Call `before_step` and `after_step` round each step.

    Attributes:
        left_out: as for `Opening`, and of what was changed between the reset and the first step.
        needs_baking: whether it is to be baked once it has ended, by playing it again.
    """

    def __init__(self, folder: Path, plan: EpisodePlan, episode: Episode, setup: Setup, left_out: list[str]) -> None:
        self._env, self._episode = episode.env, episode
        self._game, self._process = Game(self._episode), os.getpid()
        self._game.fingerprint()  # an observation that cannot be stored must leave no file
        self._writer = _new_writer(folder / plan.name, header_of(self._game, setup, plan.metadata))
        self._journal = Journal(self._game, self._writer, keyframes=False)
        self._logs, self._has_ended = LogWriter(self, episode.tick_rate), False
        self._waiting: list[Command] = []
        self._start = attributes.snapshot(self._env)
        self._generator = self._generator_state()
        self.path = self._writer.path
        self.left_out = left_out
        wanted, tolerance = plan.baking
        self._bake = None if wanted is False else EpisodeBake(episode, self._game, self._writer, tolerance)
        self.needs_baking = bool(wanted) and not episode.shown_model()

    @property
    def finished(self) -> bool:
        return self._episode.finished

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork of the one that writes the file."""
        return os.getpid() != self._process

    def before_observing(self) -> None:
        self._waiting += self._outside_changes()

    def after_observing(self, method: str, agent: Any, observation: Any) -> None:
        """A replay observes just as the run did, since observing may change an environment, as by drawing noise."""
        self._waiting.append(observation_command(method, agent))
        self._episode.outcomes.add_observation(agent, observation)
        self._generator = self._generator_state()

    def before_step(self, action: Any) -> None:
        self._logs.flush_if_due(self._game.tick)
        commands, self._waiting = [*self._waiting, *self._outside_changes(), action_command(action)], []
        if self._bake and not self._game.tick:
            self._bake.add()
        self._journal.store_letter([stored_command(command, 1) for command in commands])

    def after_step(self, outcome: Any) -> None:
        self._episode.add_step(outcome)
        self._game.count_step(self._episode)
        self._journal.store_checksum()
        if self._bake:
            self._bake.add()
        self._generator = self._generator_state()

    def log(self, name: str, value: LogValue) -> None:
        """Keep a value at the present tick, even if the file has ended."""
        self._logs.add(self._journal.tick, name, value)
        if self._has_ended:
            self._logs.flush()

    def logs(self, record: Logs) -> None:
        """Take a record from the `LogWriter`."""
        if self._has_ended:
            append_logs(self.path, record)
        else:
            self._writer.logs(record)

    def changed_attributes(self) -> list[str]:
        """Return the paths whose values have changed since the first step began."""
        return attributes.differing(attributes.snapshot(self._env), self._start)

    def end(self, reason: str) -> bool:
        """Return whether the file is whole."""
        outcomes = self._episode.outcomes
        if reason == "stopped" and self._is_mid_step:
            reason = "interrupted"
        elif reason == "stopped" and outcomes.is_decided:
            reason = "finished"
        # A replay plays a step that was interrupted, and so earns a reward that is not known here.
        result = {} if self._is_mid_step and reason != "crashed" else outcomes.returns()
        try:
            if not (self._writer.failure or self._writer.unfinished_calls):
                self._logs.flush()
                if self._bake:
                    self._bake.end()
        finally:
            self._has_ended = True
            self._writer.close(reason, result)
        if self._writer.failure:
            return False
        compact(self.path)
        return True

    @property
    def _is_mid_step(self) -> bool:
        return self._journal.tick < self._writer.record_order.ticks

    def _outside_changes(self) -> list[Command]:
        """Note what has been set since the reset. Later on, only the generator is watched, which wrappers draw from."""
        stored: dict[str, Any] = {}
        if not self._game.tick:
            before, self._start = self._start, attributes.snapshot(self._env)
            stored, left_out = attributes.changes(attributes.differing(self._start, before), self._start, before)
            self.left_out += left_out
        elif self._generator_state() != self._generator:
            path, generator = main_generator(self._env)
            stored = {path: typed.encode(generator)}
        return [attributes_command(stored)] if stored else []

    def _generator_state(self) -> bytes:
        return pickle.dumps(generator_state(main_generator(self._env)[1]))


def _new_writer(path: Path, header: Header) -> Writer:
    """Take the first free name. Other processes may be taking names in the same folder."""
    while True:
        with suppress(NameTakenError):
            return Writer(unused_name(path), header, overwrite=False)
