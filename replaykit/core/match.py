"""A match is a setup and a list of letters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Setup:
    """All that a simulation is built from.

    `rules_version` is the version to play under. `None` asks for the newest.
    """

    seed: int = 0
    players: int = 1
    options: Mapping[str, Any] = field(default_factory=dict)
    rules_version: int | None = None


@dataclass(frozen=True, slots=True)
class Command:
    """One thing that a player (counted from 0) asks for."""

    player: int
    kind: str
    args: Mapping[str, Any] = field(default_factory=dict)


class Letter(NamedTuple):
    """A numbered batch of commands, which apply on the first of the ticks that it covers."""

    number: int
    ticks: int
    commands: tuple[Command, ...] = ()
