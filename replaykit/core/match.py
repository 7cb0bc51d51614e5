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


@dataclass(frozen=True, slots=True)
class Gesture:
    """What a person did in the window, for a simulation's `control` to turn into commands.

    Attributes:
        kind: `click`, or the `press` or `release` of a key that the window has no use for.
        point: the ground under the pointer, if any. In a game's own picture, the pixel as x, y, 0.
        unit: the id of the actor under the pointer, if any.
        center, radius: of the circle that the person has dragged, if any. A click uses it up.
        key: its name in lower case, such as `x`, `1` or `left`.
    """

    kind: str
    point: tuple[float, float, float] | None = None
    unit: int | None = None
    center: tuple[float, float, float] | None = None
    radius: float = 0.0
    key: str = ""


class Letter(NamedTuple):
    """A numbered batch of commands, which apply on the first of the ticks that it covers."""

    number: int
    ticks: int
    commands: tuple[Command, ...] = ()
