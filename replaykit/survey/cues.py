"""The cues of a match, kept on disk so that memory does not grow with its length."""

import tempfile
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from replaykit.core.errors import ContractError, suggest
from replaykit.core.output import disk_errors
from replaykit.scene.batches import Cues
from replaykit.simulation.contract import can
from replaykit.survey.actors import batches
from replaykit.survey.setting import Scenery

CUE = np.dtype(
    [
        ("time", "<f8"),
        ("position", "<f4", 3),
        ("strength", "<f4"),
        ("end", "<f4", 3),
        ("duration", "<f4"),
        ("color", "<f4", 3),
        ("seed", "<f4"),
    ]
)
"""`time` is replay time. `seed`, from 0 to 1, gives a cue the same variations in every frame and on every machine."""

CueRows = NDArray[np.void]

MAX_FLIGHT_SECONDS = 4.0
_FLIGHT_SECONDS = {"shot": 0.18, "throw": 1.0}


def cues_of(sim: Any, scenery: Scenery, tick: int, tick_rate: float) -> Iterator[tuple[str, CueRows]]:
    """Yield the cues of the step that led to a tick, by kind."""
    count = 0
    for batch in batches(sim, "cues", Cues, tick) if tick and can(sim, "cues") else []:
        yield batch.kind, _rows(batch, scenery, tick, tick_rate, count)
        count += len(batch)


def _rows(batch: Cues, scenery: Scenery, tick: int, tick_rate: float, first: int) -> CueRows:
    """Copy a batch. `first` is how many cues of the same tick came before it."""
    if batch.kind not in scenery.cue_styles:
        raise ContractError(
            f"cues() at tick {tick}: there is no kind {batch.kind!r} built in or in Stage.cues; "
            + suggest(str(batch.kind), scenery.cue_styles)
        )
    rows = np.empty(len(batch), CUE)
    rows["time"] = (tick + batch.offsets.astype(np.float64)) / tick_rate
    rows["position"], rows["end"], rows["strength"] = batch.positions, batch.ends, np.maximum(batch.strengths, 0)
    usual = _FLIGHT_SECONDS.get(scenery.cue_styles[batch.kind].effect or "", 0.0)
    rows["duration"] = np.where(batch.durations > 0, np.minimum(batch.durations, MAX_FLIGHT_SECONDS), usual)
    rows["color"] = scenery.team_colors(batch.teams)
    mixed = (np.arange(first, first + len(batch), dtype=np.uint64) + np.uint64(tick * 7919 + 1)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    rows["seed"] = (mixed >> np.uint64(40)) / 2**24
    return rows


class CueSource(Protocol):
    """Cues by kind and time. `revision` changes when what `between` gives may have."""

    revision: int

    @property
    def kinds(self) -> Sequence[str]: ...

    def between(self, kind: str, start: float, end: float) -> CueRows:
        """Return the cues with start <= time < end."""


class CueLog:
    """A `CueSource` that is filled in order of tick, and read afterwards."""

    revision = 0

    def __init__(self, tick_rate: float) -> None:
        self._tick_rate = tick_rate
        self._reels: dict[str, _Reel] = {}

    @property
    def kinds(self) -> Sequence[str]:
        return sorted(self._reels)

    def add(self, kind: str, tick: int, rows: CueRows) -> None:
        with disk_errors(f"temporary files in {tempfile.gettempdir()}"):
            if kind not in self._reels:
                self._reels[kind] = _Reel()
            self._reels[kind].append(tick, rows)

    def between(self, kind: str, start: float, end: float) -> CueRows:
        if kind not in self._reels:
            return np.zeros(0, CUE)
        rows = self._reels[kind].read(start * self._tick_rate - 1.001, end * self._tick_rate + 0.001)
        return rows.compress((rows["time"] >= start) & (rows["time"] < end))

    def close(self) -> None:
        for frame_range in self._reels.values():
            frame_range.file.close()


class _Reel:
    """One kind's cues in a temporary file, with a table of where each tick's begin."""

    def __init__(self) -> None:
        self.file: Any = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (CueLog closes it)
        self._ticks = array("q")
        self._starts = array("q", [0])

    def append(self, tick: int, rows: CueRows) -> None:
        self.file.seek(self._starts[-1] * CUE.itemsize)
        data = rows.tobytes()
        while data:
            data = data[self.file.write(data) :]
        self._ticks.append(tick)
        self._starts.append(self._starts[-1] + len(rows))

    def read(self, first_tick: float, last_tick: float) -> CueRows:
        start = self._starts[bisect_left(self._ticks, first_tick)]
        rows = np.empty(max(self._starts[bisect_right(self._ticks, last_tick)] - start, 0), CUE)
        self.file.seek(start * CUE.itemsize)
        self.file.readinto(rows.view(np.uint8))
        return rows
