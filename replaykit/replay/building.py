"""Builds the simulation that a header asks for, or says how the one at hand differs."""

import dataclasses

from replaykit.core.errors import IncompatibleError, ReplaykitError, SetupError
from replaykit.core.values import plain
from replaykit.replay.records import SCENES, SIGHTINGS, Header
from replaykit.simulation.contract import Factory, SimLike
from replaykit.simulation.game import Game, sim_errors
from replaykit.simulation.loading import installed, locate


class OtherRulesError(IncompatibleError):
    """Its message names both versions, and leaves the way out to the caller."""


def factory_of(header: Header, sim: SimLike) -> Factory:
    """Return what the user gave, or else the installed simulation that a header names."""
    return installed(header.simulation) if sim is None or header.simulation in (SIGHTINGS, SCENES) else locate(sim)


def build_for(header: Header, factory: Factory, *, any_rules: bool = False) -> Game:
    version = header.rules_version
    stated = getattr(factory, "rules_version", None)
    if isinstance(stated, int):  # a class can be turned away before it meets a setup that was not meant for it
        oldest = getattr(factory, "oldest_rules_version", stated)
        version = _playable(header, getattr(factory, "name", None), oldest, stated, any_rules)
    setup = dataclasses.replace(header.setup, options=plain(header.setup.options, "options"), rules_version=version)
    try:
        with sim_errors("__init__"):
            game = Game(factory(setup))
    except SetupError as error:
        raise IncompatibleError(f"{header.simulation} refuses its setup: {error}") from None
    try:
        name, newest, oldest, rate = game.identity
        _playable(header, name, oldest, newest, any_rules)
        if rate != header.tick_rate:
            raise IncompatibleError(f"it has {header.tick_rate} ticks a second, and {name} here has {rate}")
    except ReplaykitError:
        game.close()
        raise
    return game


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
