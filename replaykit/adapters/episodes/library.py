"""What differs between Gymnasium and PettingZoo, as two interfaces. All else in this package serves both."""

import importlib
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from replaykit.adapters.episodes import typed
from replaykit.core.errors import SetupError


class Outcomes(ABC):
    """What an episode's reset and steps have given so far. It is the same when recording and when replaying."""

    @abstractmethod
    def add_step(self, outcome: Any) -> None:
        """Take what the environment's `step` has just returned."""

    @abstractmethod
    def state(self) -> Mapping[str, object]:
        """Return the fields that are checksummed."""

    @abstractmethod
    def rewards(self) -> dict[str, float]:
        """Return the last step's rewards, as readouts."""

    @abstractmethod
    def returns(self) -> dict[str, float]:
        """Return the sums of the rewards, as readouts. The first is `return`."""

    @property
    @abstractmethod
    def finished(self) -> bool:
        """Whether no more steps may follow."""

    @property
    def is_decided(self) -> bool:
        """Whether the episode has run its course, though steps that only tidy up may follow."""
        return self.finished

    def add_observation(self, agent: Any, observation: Any) -> None:
        """Take an observation that the run has asked for between two steps."""
        raise NotImplementedError("only a turn-based environment is observed between its steps")


class Library(ABC):
    """How one library's environments are made. A description is the part of a setup's options that names one.

    Attributes:
        name: of the simulation, and of the package.
    """

    name: ClassVar[str]
    rules_version: ClassVar[int]

    @abstractmethod
    def make(self, description: Mapping[str, Any], *, drawing: bool = True) -> Any:
        """Make an environment from its registry. With `drawing`, its render mode is `rgb_array` if it has that mode."""

    @abstractmethod
    def draws(self, env: Any) -> bool:
        """Whether an environment from `make` gives pictures."""

    @abstractmethod
    def outcomes(self, env: Any, first: Any) -> Outcomes:
        """Start to follow an episode, given what its reset has returned."""

    @abstractmethod
    def is_harmless(self, wrapper: Any) -> bool:
        """Whether a replay is sure to go the same way without a wrapper, or to have it too."""

    @abstractmethod
    def entry(self, description: Mapping[str, Any]) -> tuple[Any, Any]:
        """Return the environment's entry in the registry, for another process, and the class or function in it."""

    @abstractmethod
    def register(self, entry: Any) -> None:
        """Put an entry from another process in the registry."""

    def limits(self, env: Any) -> dict[str, Any]:
        """Return the parts of a description that the run may change between episodes."""
        return {}


def look_up(
    name: object, registry: Mapping[str, Any], suites: Mapping[str, tuple[str, str]], where: str, page: str
) -> Any:
    """Return the entry of an id from a file. It may first import the module that registers a well-known suite.

    Args:
        suites: for each pattern of ids, that module and its package.
        where, page: the registry's name and the page of the docs, for the error.
    """
    if not isinstance(name, str) or len(name) > 200:
        raise SetupError("its id is not what RecordReplay writes")
    suite = next((suite for ids, suite in suites.items() if re.fullmatch(ids, name)), None)
    advice = ""
    if suite and name not in registry:
        module, package = suite
        try:
            importlib.import_module(module)
        except ImportError as error:
            advice = f"if it is from {package}, install that ({error}); "
    if name not in registry:
        raise SetupError(f"{name!r} is not in {where}; {advice}see {page} for your own environments")
    return registry[name]


def reward_number(reward: Any) -> float:
    """A reward with several parts counts as their sum, and one that is no number as NaN."""
    if isinstance(reward, float):
        return float(reward)
    try:
        parts = np.asarray(typed.as_array(reward))
    except ValueError:  # its parts have different shapes
        return math.nan
    return float(parts.sum()) if parts.dtype.kind in "biuf" else math.nan
