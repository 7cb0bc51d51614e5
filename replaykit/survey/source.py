"""The scene source: replay time in, interpolated scene out."""

import math
import pickle
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from replaykit.core.columns import Floats, Ints, Pixels
from replaykit.core.errors import ContractError
from replaykit.core.output import disk_errors
from replaykit.core.stopwatch import Stopwatch
from replaykit.simulation.contract import ask, can
from replaykit.survey.actors import ROW_FLOATS, Motion, Tableau
from replaykit.survey.fog import Fog
from replaykit.survey.match import Match

_REMEMBERED_TICKS = 4


@dataclass(frozen=True)
class Scene:
    """What there is to draw at one replay time: actors' rows, with a span for each model; or the game's own picture."""

    time: float
    actors: Floats = field(default_factory=lambda: np.zeros((0, ROW_FLOATS), np.float32))
    spans: Mapping[str, slice] = field(default_factory=dict)
    readouts: Mapping[str, float] = field(default_factory=dict)
    picture: Pixels | None = None
    ids: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    teams: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    fog: Fog | None = None


@dataclass(frozen=True)
class _Snapshot:
    tableau: Tableau | None
    picture: Pixels | None
    readouts: Mapping[str, float]
    fog: Fog | None = None


class SceneSource:
    """Gives the scene at any time, and is quickest when times go forward."""

    def __init__(self, match: Match, stopwatch: Stopwatch, lane: int = 0) -> None:
        self._match, self._stopwatch, self._lane = match, stopwatch, lane
        self._recent: dict[int, _Snapshot] = {}
        self._remembered, self._snapshot_bytes = _REMEMBERED_TICKS, 0
        self._motion: tuple[tuple[int, int], Motion] | None = None
        self._spooled: dict[int, int] = {}
        self._spool: Any = None

    def at(self, time: Fraction | float) -> Scene:
        place = min(max(time * self._match.tick_rate, 0), self._match.ticks)
        tick = math.floor(place)
        now = self._snapshot(tick)
        if now.tableau is None:
            return Scene(float(time), readouts=now.readouts, picture=now.picture)
        ticks = tick, min(tick + 1, self._match.ticks)
        if self._motion is None or self._motion[0] != ticks:
            self._motion = ticks, Motion(now.tableau, self._snapshot(ticks[1]).tableau or now.tableau)
        actors = self._motion[1].at(float(place - tick))
        fog = now.fog and now.fog.toward(self._snapshot(ticks[1]).fog or now.fog, float(place - tick))
        table, time = now.tableau, place / self._match.tick_rate
        return Scene(float(time), actors, table.spans, now.readouts, None, table.ids, table.teams, fog)

    def spool(self, ticks: Iterable[int]) -> None:
        """Take these ticks' scenes in one forward run and keep them on disk, so that any order is quick."""
        for tick in sorted(set(ticks) - self._spooled.keys()):
            snapshot = self._take(tick)
            with disk_errors(f"temporary files in {tempfile.gettempdir()}"):
                self._spool = self._spool or self._match.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                self._spooled[tick] = self._spool.seek(0, 2)
                # The file has no name, so what is unpickled is only ever what was pickled here.
                pickle.dump(snapshot, self._spool, pickle.HIGHEST_PROTOCOL)
                self._spool.flush()

    def _snapshot(self, tick: int) -> _Snapshot:
        snapshot = self._recent.pop(tick, None)
        if snapshot is None and tick in self._spooled:
            self._spool.seek(self._spooled[tick])
            snapshot = pickle.load(self._spool)
        self._recent[tick] = snapshot = snapshot or self._take(tick)
        self._snapshot_bytes = getattr(snapshot.tableau.rows if snapshot.tableau else snapshot.picture, "nbytes", 0)
        while len(self._recent) > self._remembered:
            del self._recent[next(iter(self._recent))]
        return snapshot

    def _take(self, tick: int) -> _Snapshot:
        playback = self._match.playback(self._lane)
        with self._stopwatch("simulation"):
            playback.seek(tick)
        sim = playback.sim
        readouts = checked_readouts(ask(sim, "readouts", tick) if can(sim, "readouts") else {}, tick)
        if self._match.flat:
            return _Snapshot(None, _picture(sim, tick), readouts)
        return _Snapshot(Tableau.of(sim, self._match.scenery, tick), None, readouts, self._match.fog(sim, tick))


def _picture(sim: Any, tick: int) -> Pixels:
    picture = np.array(ask(sim, "picture", tick))
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
        raise ContractError(
            f"picture() at tick {tick} gave {picture.dtype.name} of shape {picture.shape}; "
            "return uint8 of shape (height, width, 3)"
        )
    return picture


def checked_readouts(readouts: object, tick: int) -> dict[str, float]:
    if not isinstance(readouts, Mapping) or not all(isinstance(value, Real) for value in readouts.values()):
        raise ContractError(f"readouts() at tick {tick} gave {readouts!r:.80}; return a mapping from names to numbers")
    return {str(name): float(max(min(value, 1e300), -1e300)) for name, value in readouts.items()}
