"""What a camera can follow, and which actors of a scene that is."""

import unicodedata
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Ints
from replaykit.core.errors import UsageError
from replaykit.scene.actors import ActorTable

ONE_ACTOR = ("unit", "leader", "hero")
"""The kinds of subject that are a single actor at any one time."""

Unit = int | str
"""An actor's id, or its name."""


class Subject(NamedTuple):
    """What is tracked: `all`, a `team`, a `unit`, some `units`, the `leader`, the `hero`, the `map`, or an `action`.

    It may also be a `camera` of the game's own, whose name is its one unit.

    Attributes:
        number: the team's.
        start, end: the replay times that a shot spans, on which its action depends.
        posed: whether one actor's exact pose is tracked, in place of a sphere round it.
    """

    kind: str
    number: int = 0
    start: float = 0.0
    end: float = 0.0
    units: tuple[Unit, ...] = ()
    posed: bool = False

    def __str__(self) -> str:
        if self.units:
            return f"{self.kind} {', '.join(map(repr, self.units))}"
        return f"team {self.number}" if self.kind == "team" else self.kind


EVERYONE, MAP = Subject("all"), Subject("map")


class TargetError(UsageError):
    """A fault in a script's target that only playing the match can find. Its arguments are the subject and why."""

    def __str__(self) -> str:
        return f"{self.args[0]} {self.args[1]}"


def rows_of(subject: Subject, actors: ActorTable, lead: int | None = None) -> Ints:
    """Return a subject's rows in a scene. `lead` is the id of the leader or the hero, for those kinds."""
    if subject.kind == "all":
        return np.flatnonzero(actors.rows["opacity"] > 0)
    if subject.kind == "team":
        return np.flatnonzero((actors.teams == subject.number) & (actors.rows["opacity"] > 0))
    units = subject.units or ([] if lead is None else [lead])
    found = [np.flatnonzero(actors.ids == unit) if isinstance(unit, int) else _named(unit, actors) for unit in units]
    rows = np.unique(np.concatenate([np.zeros(0, np.intp), *found]))
    if len(rows) > 1 and subject.kind == "unit":
        ids = ", ".join(map(str, sorted(actors.ids[rows].tolist())[:6]))
        raise TargetError(
            subject, f"is the name of {len(rows)} actors at the same time; give one of their ids, such as {ids}"
        )
    return rows


def names_in(actors: ActorTable) -> set[str]:
    return set() if actors.names is None else set(actors.names.tolist()) - {""}


def _named(name: str, actors: ActorTable) -> Ints:
    """Letter case counts only where it tells actors apart."""
    if actors.names is None:
        return np.zeros(0, np.intp)
    if len(exact := np.flatnonzero(actors.names == name)):
        return exact
    alike = [each for each in np.unique(actors.names).tolist() if _plain(each) == _plain(name)]
    return np.flatnonzero(np.isin(actors.names, alike))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())
