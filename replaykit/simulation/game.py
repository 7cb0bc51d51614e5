"""The handle through which replaykit calls a user's simulation."""

import errno
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from replaykit.core.checksum import Fingerprint, fingerprint
from replaykit.core.columns import Pixels
from replaykit.core.errors import ContractError, CrashedError, MachineError, ReplaykitError, UsageError
from replaykit.core.match import Command, Gesture, Setup
from replaykit.core.options import Size
from replaykit.core.readouts import Readout, as_readout
from replaykit.scene.batches import Actors, Cues, Loops
from replaykit.scene.drawings import Drawing
from replaykit.scene.stage import Stage
from replaykit.scene.view import View
from replaykit.simulation.contract import (
    GAME_FAULTS,
    OPTIONAL_METHODS,
    Factory,
    Identity,
    Simulation,
    identify,
)

Item = TypeVar("Item", Actors, Cues, Command)

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LIST_METHODS = frozenset({"scene", "cues", "bot", "control", "violations"})


class Scene(NamedTuple):
    """What `scene()` returned, by kind, less empty actors and loops. An empty drawing still names its layer."""

    actors: list[Actors]
    loops: list[Loops]
    drawings: list[Drawing]


class Game:
    """A simulation and its tick. It checks what each method returns, and names the method and the tick in any error.

    Where the simulation lacks an optional method, this does what docs/simulations.md says happens without it.

    Args:
        wrap_errors: whether the simulation's own exceptions become a `CrashedError`, or pass as they are.
    """

    def __init__(self, sim: Simulation, *, wrap_errors: bool = True) -> None:
        self.sim = sim
        self.tick = 0
        self._wrap_errors = wrap_errors
        self._picture_size: Size | None = None

    @cached_property
    def identity(self) -> Identity:
        return identify(self.sim)

    @property
    def finished(self) -> bool:
        try:
            return bool(getattr(self.sim, "finished", False))
        except GAME_FAULTS:
            with sim_errors("finished", self.tick) if self._wrap_errors else nullcontext():
                raise

    @property
    def winner(self) -> int | None:
        winner = getattr(self.sim, "winner", None)
        return int(winner) if isinstance(winner, Integral) and not isinstance(winner, bool) else None

    @property
    def controls(self) -> dict[str, str] | None:
        """The help for its keys and clicks, or None if a person cannot play it."""
        controls = getattr(self.sim, "controls", None)
        if not isinstance(controls, Mapping):  # a robot's `controls` may be its motors
            return {} if self.has_method("control") else None
        return {str(key): str(job) for key, job in controls.items()}

    def has_method(self, name: str) -> bool:
        assert name in OPTIONAL_METHODS, f"the contract has no optional method {name}"
        return callable(getattr(self.sim, name, None))

    def check_filmable(self) -> None:
        if not (self.has_method("scene") or self.has_method("picture")):
            raise ContractError(
                f"{self.identity.name} has nothing to film; give it a method scene() "
                "that returns a list of rk.Actors, or picture() that returns its pixels"
            )

    def call_sim(self, method: str, *arguments: object) -> Any:
        """Return what a method returns, unchecked. An iterator in place of a list is run here, since it may raise."""
        try:
            result = getattr(self.sim, method)(*arguments)
            return list(result) if method in _LIST_METHODS and isinstance(result, Iterator) else result
        except GAME_FAULTS as error:
            if not self._wrap_errors:
                raise
            raise wrap_sim_error(error, method, self.tick) from (None if isinstance(error, ReplaykitError) else error)

    def step(self, commands: Iterable[Command]) -> None:
        self.tick += 1
        self.call_sim("step", list(commands))

    def count_step(self, sim: Simulation) -> None:
        """Note a step that the game's own loop has made. `sim` is the game after it, which may be a new object."""
        self.sim = sim
        self.tick += 1

    def state(self) -> Mapping[str, object]:
        return cast(Mapping[str, object], self.call_sim("state"))

    def fingerprint(self, state: Mapping[str, object] | None = None) -> Fingerprint:
        """Return the checksums of the present state. A caller that has just asked for `state` may pass it."""
        state = self.state() if state is None else state
        try:
            return fingerprint(state)
        except ContractError as error:
            raise wrap_sim_error(error, "state", self.tick) from None

    def restore(self, state: Mapping[str, object], tick: int) -> None:
        self.tick = tick
        self.call_sim("restore", state)

    def bot(self, player: int) -> list[Command]:
        return self._list_of(Command, "bot", player)

    def control(self, player: int, gesture: Gesture) -> list[Command]:
        return self._list_of(Command, "control", player, gesture)

    def refuse(self, command: Command) -> str:
        """Return why the game will not have a command, or "" if it will."""
        return str(self.call_sim("refuse", command) or "") if self.has_method("refuse") else ""

    def violations(self) -> list[str]:
        """Return what the game finds wrong with its own state. One text may stand alone."""
        given = (self.call_sim("violations") if self.has_method("violations") else None) or []
        texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise ContractError(f"violations() at tick {self.tick} gave {given!r:.80}; return a list of texts")
        return texts

    def stage(self) -> Stage:
        stage = self.call_sim("stage") if self.has_method("stage") else Stage()
        if not isinstance(stage, Stage):
            raise ContractError(f"stage(): it returned a {type(stage).__name__}; return an rk.Stage")
        return stage

    def scene(self) -> Scene:
        given = self.call_sim("scene") if self.has_method("scene") else []
        items = list(given) if isinstance(given, Iterable) else [given]
        actors = self._checked(Actors, "scene", [item for item in items if not isinstance(item, Loops | Drawing)])
        return Scene(
            list(filter(len, actors)),
            [item for item in items if isinstance(item, Loops) and len(item)],
            [item for item in items if isinstance(item, Drawing)],
        )

    def cues(self) -> list[Cues]:
        """Return the batches of the last step that are not empty."""
        return [batch for batch in self._list_of(Cues, "cues") if len(batch)] if self.tick else []

    def view(self, player: int) -> View:
        view = self.call_sim("view", player)
        if not isinstance(view, View):
            raise ContractError(f"view() at tick {self.tick} gave a {type(view).__name__}; return an rk.View")
        return view

    def readouts(self, view: View | None = None) -> dict[str, Readout]:
        """Return the scores; given a view, those that its player may know."""
        readouts: object = {}
        if view:
            readouts = view.readouts
        elif self.has_method("readouts"):
            readouts = self.call_sim("readouts")
        if not isinstance(readouts, Mapping):
            raise ContractError(
                f"readouts() at tick {self.tick} gave {readouts!r:.80}; return a mapping from names to numbers or texts"
            )
        checked = {}
        for name, given in readouts.items():
            if (value := as_readout(given)) is None:
                raise ContractError(
                    f"readouts() at tick {self.tick} gave {given!r:.80} for {name!r}; give a number or a text"
                )
            checked[str(name)] = value
        return checked

    def lead_actor(self) -> int | None:
        lead = self.call_sim("lead_actor") if self.has_method("lead_actor") else None
        if lead is not None and (isinstance(lead, bool) or not isinstance(lead, Integral) or abs(int(lead)) >= 2**63):
            raise ContractError(f"lead_actor() at tick {self.tick} gave {lead!r:.80}; return an actor's id, or None")
        return None if lead is None else int(lead)

    def picture(self, size: Size | None = None) -> Pixels:
        """A game that can draw at any size is first told of `size`."""
        if size and size != self._picture_size and self.has_method("resize_picture"):
            self.call_sim("resize_picture", *size)
            self._picture_size = size
        given = self.call_sim("picture")
        try:
            picture = np.array(given)
        except (ValueError, TypeError):  # such as rows of different lengths
            picture = np.array(None)
        if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
            raise ContractError(
                f"picture() at tick {self.tick} gave {picture.dtype.name} of shape {picture.shape}; "
                "return uint8 of shape (height, width, 3)"
            )
        return picture

    def close(self) -> None:
        if self.has_method("close"):
            self.call_sim("close")

    def _list_of(self, kind: type[Item], method: str, *arguments: object) -> list[Item]:
        """Call a method that returns a list. One item may stand alone."""
        if not self.has_method(method):
            return []
        given = self.call_sim(method, *arguments)
        return self._checked(kind, method, list(given) if isinstance(given, Iterable) else [given])

    def _checked(self, kind: type[Item], method: str, items: list[Any]) -> list[Item]:
        for item in items:
            if not isinstance(item, kind):
                raise ContractError(
                    f"{method}() at tick {self.tick} gave a {type(item).__name__}; return a list of rk.{kind.__name__}"
                )
        return items


def build_sim(factory: Factory, setup: Setup) -> Simulation:
    """Build a simulation. If the setup has no rules version, it is told the number of its newest, as a replay will."""
    if setup.rules_version is not None:
        return factory(setup)
    stated = getattr(getattr(factory, "func", factory), "rules_version", None)
    if isinstance(stated, int):
        return factory(replace(setup, rules_version=stated))
    trial = Game(factory(setup))
    if not hasattr(trial.sim, "oldest_rules_version"):
        return trial.sim
    trial.close()
    return factory(replace(setup, rules_version=trial.identity.rules_version))


@contextmanager
def sim_errors(method: str, tick: int = 0) -> Iterator[None]:
    """Turn what a simulation's code raises in the block into replaykit's error."""
    try:
        yield
    except GAME_FAULTS as error:
        raise wrap_sim_error(error, method, tick) from (None if isinstance(error, ReplaykitError) else error)


def wrap_sim_error(error: BaseException, method: str, tick: int) -> ReplaykitError:
    """Return replaykit's error for one that came out of a simulation's method."""
    if isinstance(error, ContractError):
        return ContractError(f"{method}() at tick {tick}: {error}")
    if isinstance(error, ReplaykitError):
        return error
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return MachineError(f"{method}() at tick {tick} could not write: {error.strerror}")
    return CrashedError(f"{method}() raised {type(error).__name__} at tick {tick}: {error}", tick)


def check_viewable(name: str, player: int, players: int, *, has_view: bool) -> None:
    """Refuse a player whose fog of war cannot be shown."""
    if not has_view:
        raise UsageError(f"{name} has no fog of war; give it a method view(player) that returns an rk.View")
    check_player(player, players)


def check_player(player: int, players: int) -> None:
    if not 0 <= player < players:
        raise UsageError(f"there is no player {player}; the match has {players} players, counted from 0")
