"""The sampler: a replay time goes in, and a `Frame` comes out."""

import math
import os
import pickle
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from fractions import Fraction
from functools import lru_cache, partial
from typing import IO, NamedTuple, Self

from replaykit.core.columns import Pixels
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.temporary import temporary_file_errors
from replaykit.sampling.cue_store import CueStore
from replaykit.sampling.fades import earlier_ticks, with_fades
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import TickReader
from replaykit.sampling.traces import Traces
from replaykit.scene.actors import ActorMotion, ActorTable
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Effects, Frame
from replaykit.scene.world import LoadedStage, World

_KEPT_SNAPSHOTS, _KEPT_FOR_FADES = 4, 24
_EFFECTS_SECONDS = 0.5
"""Frames share their effects for so long, since finding and sorting those costs more than drawing them."""


class Snapshot(NamedTuple):
    """What one tick shows, copied out of the game."""

    actors: ActorTable
    picture: Pixels | None
    fog: Fog | None
    readouts: Mapping[str, float]

    @property
    def nbytes(self) -> int:
        arrays = self.actors.rows, self.picture, self.fog.levels if self.fog else None
        return sum(array.nbytes for array in arrays if array is not None)


class Sampler:
    """One viewer's frames at any time, quickest when times go forward. Use it in a `with` block.

    Args:
        stopwatch: is charged for stepping the game.
    """

    def __init__(self, match: Match, world: World, viewer: Viewer = None, stopwatch: Stopwatch | None = None) -> None:
        self._match, self._world, self._viewer = match, world, viewer
        self._stopwatch = stopwatch or Stopwatch()
        self._resources = ExitStack()
        self._playback = self._resources.enter_context(match.playback())
        self._snapshots: dict[int, Snapshot] = {}
        self._least_kept = self._kept_snapshots = _KEPT_SNAPSHOTS + (
            _KEPT_FOR_FADES if match.info.stage.has_clips else 0
        )
        self._motion: tuple[tuple[int, int], ActorMotion] | None = None
        self._effects = lru_cache(maxsize=2)(partial(_effects_in, world.stage))
        self._spool: IO[bytes] | None = None
        self._spooled: dict[int, int] = {}

    def frame(self, time: Fraction | float, traces: Traces) -> Frame:
        """Return the frame at a replay time. Outside the replay, it holds the nearest tick."""
        info = self._match.info
        place = min(max(time * info.tick_rate, 0), info.ticks)
        tick, seconds = math.floor(place), float(place / info.tick_rate)
        earlier = [
            (float(each / info.tick_rate), self._snapshot(each, traces).actors) for each in earlier_ticks(info, tick)
        ]
        now = self._snapshot(tick, traces)
        if now.picture is not None:
            return Frame(seconds, self._world, picture=now.picture, readouts=now.readouts)
        ticks, fraction = (tick, min(tick + 1, info.ticks)), float(place - tick)
        following = self._snapshot(ticks[1], traces)
        if self._motion is None or self._motion[0] != ticks:
            self._motion = ticks, ActorMotion(now.actors, following.actors, float(1 / info.tick_rate))
        return Frame(
            seconds,
            self._world,
            actors=with_fades(self._motion[1].at(fraction), seconds, earlier, float(tick / info.tick_rate)),
            effects=self._effects(traces.cues, traces.cues.revision, math.floor(seconds / _EFFECTS_SECONDS)),
            fog=now.fog and following.fog and now.fog.toward(following.fog, fraction),
            readouts=now.readouts,
        )

    def spool(self, ticks: Iterable[int], traces: Traces) -> None:
        """Take these ticks' snapshots in one forward run and keep them on disk, so that any order is quick."""
        wanted = {each for tick in ticks for each in (*earlier_ticks(self._match.info, tick), tick)}
        for tick in sorted(wanted - self._spooled.keys()):
            snapshot = self._take_snapshot(tick, traces)
            with temporary_file_errors():
                self._spool = self._spool or self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
                self._spooled[tick] = self._spool.seek(0, os.SEEK_END)
                # The file has no name, so what is unpickled is only ever what was pickled here.
                pickle.dump(snapshot, self._spool, pickle.HIGHEST_PROTOCOL)
                self._spool.flush()

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _snapshot(self, tick: int, traces: Traces) -> Snapshot:
        snapshot = self._snapshots.pop(tick, None)
        if snapshot is None and self._spool and tick in self._spooled:
            self._spool.seek(self._spooled[tick])
            snapshot = pickle.load(self._spool)
        self._snapshots[tick] = snapshot = snapshot or self._take_snapshot(tick, traces)
        while len(self._snapshots) > self._kept_snapshots:
            del self._snapshots[next(iter(self._snapshots))]
        return snapshot

    def _take_snapshot(self, tick: int, traces: Traces) -> Snapshot:
        with self._stopwatch("simulation"):
            self._playback.seek(tick)
        reader, fog = TickReader(self._playback.game, self._match.info, self._viewer), None
        if vision := reader.vision():
            explored = traces.exploration.explored_by(tick) if vision.explored is None else vision.explored
            fog = Fog.of(vision.cell_size, vision.visible, explored)
        return Snapshot(reader.actors(), reader.picture(), fog, reader.readouts())


def _effects_in(stage: LoadedStage, cues: CueStore, _revision: int, period: int) -> Effects:
    start = period * _EFFECTS_SECONDS
    return cues.effects(stage, start, start + 1.01 * _EFFECTS_SECONDS)
