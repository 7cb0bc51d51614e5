"""Builds the simulation that a header asks for, or says how the one at hand differs."""

import dataclasses
from copy import deepcopy

from replaykit.core.errors import IncompatibleError, ReplaykitError, SetupError
from replaykit.core.values import plain
from replaykit.replay.records import SCENES, SIGHTINGS, Header, Keyframe
from replaykit.scene.batches import Cues
from replaykit.simulation.contract import Factory, SimLike, Simulation
from replaykit.simulation.game import Game, sim_errors
from replaykit.simulation.loading import installed, locate


class OtherRulesError(IncompatibleError):
    """Its message names both versions, and leaves the way out to the caller."""


class RefusedSetupError(IncompatibleError):
    """The game raised a `SetupError` for a header's seed, players or options."""


class OpenedGame(Game):
    """A game whose replay begins at a keyframe. As at tick 0, no step has led to that tick, so it has no cues."""

    def __init__(self, sim: Simulation, first_tick: int) -> None:
        super().__init__(sim)
        self._first_tick = first_tick

    def cues(self) -> list[Cues]:
        return [] if self.tick == self._first_tick else super().cues()


def factory_of(header: Header, sim: SimLike) -> Factory:
    """Return what the user gave, or else the installed simulation that a header names."""
    return installed(header.simulation) if sim is None or header.simulation in (SIGHTINGS, SCENES) else locate(sim)


def build_for(header: Header, factory: Factory, *, any_rules: bool = False) -> Game:
    """Return the game at the header's `first_tick`: a new one, or one that is restored from the opening."""
    version = header.rules_version
    stated = getattr(factory, "rules_version", None)
    if isinstance(stated, int):  # a class can be turned away before it meets a setup that was not meant for it
        oldest = getattr(factory, "oldest_rules_version", stated)
        version = _playable(header, getattr(factory, "name", None), oldest, stated, any_rules)
    setup = dataclasses.replace(header.setup, options=plain(header.setup.options, "options"), rules_version=version)
    try:
        with sim_errors("__init__"):
            sim = factory(setup)
    except SetupError as error:
        raise RefusedSetupError(f"{header.simulation} refuses its setup: {error}") from None
    game = game_for(sim, header.opening)
    try:
        name, newest, oldest, rate = game.identity
        _playable(header, name, oldest, newest, any_rules)
        if rate != header.tick_rate:
            raise IncompatibleError(f"it has {header.tick_rate} ticks a second, and {name} here has {rate}")
        restore_opening(game, header.opening)
    except ReplaykitError:
        game.close()
        raise
    return game


def game_for(sim: Simulation, opening: Keyframe | None) -> Game:
    """Return the handle of a new simulation, which `restore_opening` then brings to its first tick."""
    return OpenedGame(sim, opening.tick) if opening else Game(sim)


def restore_opening(game: Game, opening: Keyframe | None) -> None:
    if opening is None:
        return
    if not game.has_method("restore"):
        raise IncompatibleError(f"it begins at a keyframe, and {game.identity.name} here has no restore()")
    game.restore(deepcopy(opening.state), opening.tick)  # the game may keep and change what it is given


def _playable(header: Header, name: object, oldest: int, newest: int, any_rules: bool) -> int:
    """Return the rules version to play under."""
    if isinstance(name, str) and name != header.simulation:
        raise IncompatibleError(f"it is a match of {header.simulation!r}, not of {name!r}")
    if oldest <= header.rules_version <= newest:
        return header.rules_version
    if any_rules:
        return newest
    plays = f"version {newest}" if oldest == newest else f"versions {oldest} to {newest}"
    raise OtherRulesError(f"rules version {header.rules_version}, and this {header.simulation} plays {plays}")
