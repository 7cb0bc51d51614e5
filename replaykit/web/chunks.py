"""Plays one replay into chunks: its actors and cues in the baked encoding, and the rest on tapes."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.series import Bins
from replaykit.baking.actors import encode_actors
from replaykit.baking.cues import CueBatch, encode_cues
from replaykit.camera.templates import Template
from replaykit.core.progress import Progress
from replaykit.core.readouts import Readouts, numbers_among
from replaykit.core.text import format_number
from replaykit.sampling.drawings import tabulate
from replaykit.sampling.fades import earlier_ticks
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import TickReader, walk
from replaykit.sampling.traces import Exploration
from replaykit.scene.actors import NO_ACTORS, ActorTable
from replaykit.scene.cues import EFFECT_SECONDS, LINGER_SECONDS, cue_rows
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.world import World
from replaykit.web.parcels import Parcels, table
from replaykit.web.tapes import Tapes, drawing_values

MAX_PLOTS = 64

_CHUNK_SECONDS, _MOST_CHUNK_TICKS = 10, 2000
_MOST_CHUNK_BYTES = 48 * 2**20
"""Of what is waiting to be encoded. It also bounds what a seek has to unpack."""
_TAPE_WEIGHT = 6
"""A page unpacks a tape whole, but only the keys of its actors' tracks."""
_PLOT_POINTS = 600


@dataclass
class Usage:
    """What some replays were seen to need."""

    models: dict[str, None] = field(default_factory=dict)
    cues: dict[str, None] = field(default_factory=dict)
    loops: dict[str, None] = field(default_factory=dict)
    layers: dict[str, None] = field(default_factory=dict)
    characters: set[str] = field(default_factory=set)


class ChunkSource(NamedTuple):
    """What to keep of one replay.

    Attributes:
        tolerance: in metres, or None to scale it to each actor.
        exploration: under fog, what the viewer explored up to the last of the ticks.
        templates: the texts with readouts that a script lays over it.
        ghostly: whether only its actors and its readouts are shown.
    """

    match: Match
    world: World
    viewer: Viewer
    ticks: range
    tolerance: float | None
    exploration: Exploration | None = None
    templates: Sequence[Template] = ()
    ghostly: bool = False


class _Tick(NamedTuple):
    number: int
    actors: ActorTable
    cues: list[CueBatch]
    drawings: Drawings
    values: dict[Hashable, object]


class ChunkWriter:
    """Neighbouring chunks share a tick, so that the player never has to mix two of them."""

    def __init__(self, source: ChunkSource, parcels: Parcels, usage: Usage) -> None:
        self._source, self._parcels, self._usage = source, parcels, usage
        self._info, self._stage, self._rate = source.match.info, source.world.stage, float(source.match.info.tick_rate)
        self._bins: dict[str, Bins] = {}
        self._lingering = 0.0

    def write(self, progress: Progress) -> dict[str, Any]:
        """Return the replay's entry in the page."""
        chunks, waiting, tapes, nbytes = list[dict[str, Any]](), list[_Tick](), Tapes(), 0
        source, longest = self._source, min(math.ceil(_CHUNK_SECONDS * self._rate), _MOST_CHUNK_TICKS)
        ticks = self._ticks(progress)
        earlier: list[_Tick] = []
        first = source.ticks.start
        for now, later in pairwise(_with_last_twice(ticks)):
            if now.number < first:
                earlier.append(now)
                continue
            waiting.append(now)
            nbytes += now.actors.rows.nbytes
            values = now.values | dict(
                drawing_values(now.drawings, later.drawings, later.actors.ids[later.actors.jumped])
            )
            tapes.add(now.number, values)
            is_full = len(waiting) > longest or nbytes + _TAPE_WEIGHT * tapes.nbytes > _MOST_CHUNK_BYTES
            if later is now or (is_full and len(waiting) > 1):
                chunks.append(self._chunk(earlier, waiting, tapes, opens=not chunks))
                fading = earlier_ticks(self._info, now.number).start
                earlier = [each for each in waiting[:-1] if each.number >= fading]
                waiting, tapes, nbytes = [now], Tapes(), 0
                tapes.add(now.number, values)
        return {
            "chunks": chunks,
            "lingering": self._lingering,
            "series": [(name, table(np.column_stack(bins.series))) for name, bins in self._bins.items()],
        }

    def _ticks(self, progress: Progress) -> Iterator[_Tick]:
        """Yield the source's ticks, and before them those whose cues may still show, with nothing but their cues."""
        source = self._source
        lead_in = math.ceil(LINGER_SECONDS * self._rate) if self._info.has_cues and not source.ghostly else 0
        ticks = range(max(source.ticks.start - lead_in, self._info.first_tick), source.ticks.stop)
        with source.match.playback() as playback:
            for reader in walk(playback, self._info, source.viewer, ticks):
                shown = reader.tick in source.ticks
                yield self._read(reader) if shown else _Tick(reader.tick, NO_ACTORS, self._cues(reader), Drawings(), {})
                progress("page", reader.tick - ticks.start + 1, len(ticks))

    def _read(self, reader: TickReader) -> _Tick:
        usage, readouts = self._usage, reader.readouts()
        self._measure(reader.tick, readouts)
        actors = NO_ACTORS if self._info.draws_itself else reader.actors()
        usage.models |= dict.fromkeys(model for model, span in actors.spans.items() if span.stop > span.start)
        written = [(name, each if isinstance(each, str) else format_number(each)) for name, each in readouts.items()]
        values: dict[Hashable, object] = {"readouts": {"type": "readouts", "pairs": written}}
        if self._source.ghostly:
            return _Tick(reader.tick, actors, [], Drawings(), values)
        texts = [each.filled_at(reader.tick, reader.tick / self._rate, readouts) for each in self._source.templates]
        values["texts"] = {"type": "texts", "texts": texts}
        usage.characters.update(*texts, *(name + figure for name, figure in written))
        if self._info.draws_itself:
            return _Tick(reader.tick, actors, self._cues(reader), Drawings(), values)
        with reader.errors_of("scene"):
            drawings = tabulate(reader.drawings(), actors, self._stage, self._source.world.grids)
        for tables in (drawings.grids, drawings.lines, drawings.labels):
            usage.layers |= dict.fromkeys(each.layer for each in tables)
        for names in (actors.names, *(each.texts for each in drawings.labels)):
            usage.characters.update("" if names is None else "".join(names.tolist()))
        return _Tick(reader.tick, actors, self._cues(reader), drawings, values | dict(self._extras(reader, actors)))

    def _extras(self, reader: TickReader, actors: ActorTable) -> Iterator[tuple[Hashable, object]]:
        if (lead := reader.game.lead_actor()) is not None and lead in actors.ids:
            yield "lead", {"type": "lead", "id": str(lead)}
        for sound, rows in reader.loops():
            self._usage.loops[sound] = None
            levels = table(np.column_stack([rows["volume"], rows["pitch"]]))
            yield (
                ("loops", sound),
                {"type": "loops", "sound": sound, "ids": list(map(str, rows["id"])), "levels": levels},
            )
        if vision := reader.vision():
            explored = vision.explored
            if explored is None:
                assert self._source.exploration
                explored = self._source.exploration.explored_by(reader.tick)
            cells = np.add(explored, vision.visible, dtype=np.uint8)
            yield "fog", {"type": "fog", "size": cells.shape[::-1], "cells": cells.tobytes()}

    def _cues(self, reader: TickReader) -> list[CueBatch]:
        batches = list(filter(len, reader.cue_batches()))
        with reader.errors_of("cues"):
            for kind, rows in cue_rows(batches, self._stage, reader.tick, self._rate):
                self._usage.cues[kind] = None
                if effect := self._stage.cue_styles[kind].effect:
                    self._lingering = max(self._lingering, float(rows["duration"].max()) + EFFECT_SECONDS[effect])
        return list(map(CueBatch.of, batches))

    def _measure(self, tick: int, readouts: Readouts) -> None:
        ticks = self._source.ticks
        for name, value in numbers_among(readouts).items():
            if name not in self._bins and len(self._bins) < MAX_PLOTS:
                self._bins[name] = Bins(ticks, self._rate, _PLOT_POINTS)
            if name in self._bins and math.isfinite(value):
                self._bins[name].add(tick, value)

    def _chunk(self, earlier: list[_Tick], ticks: list[_Tick], tapes: Tapes, *, opens: bool) -> dict[str, Any]:
        """`earlier` has the ticks whose cues may linger if this `opens` the match, else those whose clips may fade."""
        tolerance = self._source.tolerance
        moving, sounding = (ticks, earlier + ticks) if opens else (earlier + ticks, ticks[1:])
        actors, typical = encode_actors([each.actors for each in moving], self._stage, tolerance)
        cues = encode_cues([each.cues for each in sounding], self._stage, typical, coarse=tolerance is not None)
        return {
            "first": ticks[0].number,
            "last": ticks[-1].number,
            "scenes": self._parcels.add({"first": moving[0].number, "actors": actors, "tapes": tapes.encoded()}),
            "cues": cues and self._parcels.add({"first": sounding[0].number, "cues": cues}),
        }


def _with_last_twice(ticks: Iterator[_Tick]) -> Iterator[_Tick]:
    tick = next(ticks)
    yield tick
    for tick in ticks:
        yield tick
    yield tick
