"""The sampler: a replay time goes in, and a `Frame` comes out."""

import math
import os
import pickle
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import IO, NamedTuple, Self

from replaykit.core.columns import Pixels
from replaykit.core.readouts import Readouts
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.temporary import temporary_file_errors
from replaykit.sampling.annotations import NO_ANNOTATIONS, Annotations, Trail, name_labels
from replaykit.sampling.cue_store import CueStore
from replaykit.sampling.drawings import keyed_grids, tabulate
from replaykit.sampling.fades import earlier_ticks, with_fades
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import TickReader
from replaykit.sampling.traces import Traces
from replaykit.sampling.trails import TrailHistory
from replaykit.scene.actors import ActorMotion, ActorTable
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Effects, Frame
from replaykit.scene.subjects import rows_of
from replaykit.scene.world import GridFacts, LoadedStage, World

_KEPT_SNAPSHOTS, _KEPT_FOR_FADES = 4, 24
_KEPT_TRAILS = 16
_EFFECTS_SECONDS = 0.5
"""Frames share their effects for so long, since finding and sorting those costs more than drawing them."""


class Snapshot(NamedTuple):
    """What one tick shows, copied out of the game."""

    actors: ActorTable
    picture: Pixels | None
    fog: Fog | None
    readouts: Readouts
    drawings: Drawings
    lead: int | None

    @property
    def nbytes(self) -> int:
        arrays = self.actors.rows, self.picture, self.fog.levels if self.fog else None
        return self.drawings.nbytes + sum(array.nbytes for array in arrays if array is not None)


class Sampler:
    """One viewer's frames at any time, quickest when times go forward. Use it in a `with` block.

    Args:
        stopwatch: is charged for stepping the game.
    """

    def __init__(self, match: Match, world: World, viewer: Viewer = None, stopwatch: Stopwatch | None = None) -> None:
        self._match, self._world, self._viewer = match, world, viewer
        self._stopwatch = stopwatch or Stopwatch()
        self._resources = ExitStack()
        self._playback = match.playback()
        self._resources.push(self._playback)
        self._snapshots: dict[int, Snapshot] = {}
        self._least_kept = self._kept_snapshots = _KEPT_SNAPSHOTS + (
            _KEPT_FOR_FADES if match.info.stage.has_clips else 0
        )
        self._motion: tuple[tuple[int, int], ActorMotion] | None = None
        self._effects = lru_cache(maxsize=2)(partial(_effects_in, world.stage))
        self._spool: IO[bytes] | None = None
        self._spooled: dict[int, int] = {}
        self._grids = dict(world.grids)
        self._histories: dict[Trail, TrailHistory] = {}

    def frame(self, time: Fraction | float, traces: Traces, annotations: Annotations = NO_ANNOTATIONS) -> Frame:
        """Return the frame at a replay time. Outside the replay, it holds the nearest tick."""
        info = self._match.info
        place = min(max(time * info.tick_rate, info.first_tick), info.ticks)
        tick, seconds = math.floor(place), float(place / info.tick_rate)
        histories = self._reach(() if info.draws_itself else annotations.trails, tick, traces)
        earlier = [
            (float(each / info.tick_rate), self._snapshot(each, traces).actors) for each in earlier_ticks(info, tick)
        ]
        now = self._snapshot(tick, traces)
        if now.picture is not None:
            return Frame(seconds, self._world, picture=now.picture, readouts=now.readouts, tick=tick)
        ticks, fraction = (tick, min(tick + 1, info.ticks)), float(place - tick)
        following = self._snapshot(ticks[1], traces)
        if self._motion is None or self._motion[0] != ticks:
            self._motion = ticks, ActorMotion(now.actors, following.actors, float(1 / info.tick_rate))
        actors = with_fades(self._motion[1].at(fraction), seconds, earlier, float(tick / info.tick_rate))
        jumped = following.actors.ids[following.actors.jumped]
        drawings = now.drawings.without(annotations.hidden).toward(following.drawings, fraction, jumped)
        if annotations.names:
            names = name_labels(actors, rows_of(annotations.names, actors, now.lead), self._world)
            drawings = replace(drawings, labels=[*drawings.labels, names])
        trails = [
            history.table(float(place), actors, rows_of(trail.subject, actors, now.lead))
            for trail, history in zip(annotations.trails, histories, strict=True)
        ]
        return Frame(
            seconds,
            self._world,
            actors=actors,
            effects=self._effects(traces.cues, traces.cues.revision, math.floor(seconds / _EFFECTS_SECONDS)),
            fog=now.fog and following.fog and now.fog.toward(following.fog, fraction),
            readouts=now.readouts,
            tick=tick,
            drawings=replace(drawings, trails=trails),
            motion=self._motion[1],
            fraction=fraction,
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
        reader, fog = self._reader_at(tick), None
        if vision := reader.vision():
            explored = traces.exploration.explored_by(tick) if vision.explored is None else vision.explored
            fog = Fog.of(vision.cell_size, vision.visible, explored)
        actors, drawings = reader.actors(), [] if self._match.info.draws_itself else reader.drawings()
        with reader.errors_of("scene"):
            # A grid that the world's samples missed is held to the shape that it is first drawn with.
            for key, grid in keyed_grids(drawings):
                self._grids.setdefault(key, GridFacts(grid.values.shape[:2], tick, (math.inf, -math.inf)))
            tables = tabulate(drawings, actors, self._world.stage, self._grids)
        return Snapshot(actors, reader.picture(), fog, reader.readouts(), tables, reader.game.lead_actor())

    def _reader_at(self, tick: int) -> TickReader:
        """Trails and fades may look back past the replay's first tick, which then stands in."""
        with self._stopwatch("simulation"):
            self._playback.seek(max(tick, self._match.info.first_tick))
            return TickReader(self._playback, self._match.info, self._viewer)

    def _history(self, trail: Trail) -> TrailHistory:
        history = self._histories.pop(trail, None)
        self._histories[trail] = history or TrailHistory(trail, self._match.info.tick_rate)
        while len(self._histories) > _KEPT_TRAILS:
            del self._histories[next(iter(self._histories))]
        return self._histories[trail]

    def _reach(self, trails: Sequence[Trail], tick: int, traces: Traces) -> list[TrailHistory]:
        """Return each trail's history up to a tick. One forward run serves them all."""
        histories = [self._history(trail) for trail in trails]
        lacking = [set(history.lacks(tick)) for history in histories]
        shown = earlier_ticks(self._match.info, tick).start
        for each in sorted(set().union(*lacking)):
            if each >= shown or each in self._snapshots or each in self._spooled:
                actors, *_, lead = self._snapshot(each, traces)
            else:
                reader = self._reader_at(each)
                actors, lead = reader.actors(), reader.game.lead_actor()
            for trail, history, ticks in zip(trails, histories, lacking, strict=True):
                if each in ticks:
                    history.add(each, actors, rows_of(trail.subject, actors, lead))
        for history in histories:
            history.move_to(tick)
        return histories


def _effects_in(stage: LoadedStage, cues: CueStore, _revision: int, period: int) -> Effects:
    start = period * _EFFECTS_SECONDS
    return cues.effects(stage, start, start + 1.01 * _EFFECTS_SECONDS)
