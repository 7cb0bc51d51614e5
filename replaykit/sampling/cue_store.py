"""The cues of a match, kept on disk so that memory does not grow with its length."""

import os
import tempfile
import weakref
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from replaykit.core.temporary import temporary_file_errors
from replaykit.scene.cues import CUE, EFFECT_SECONDS, CueRows
from replaykit.scene.frame import Effects
from replaykit.scene.world import LoadedStage

_MEMORY_BYTES = 2**18
"""So much of each kind is kept in memory before it goes to a file."""


class CueStore:
    """Cues by kind and time. Ticks may be added in any order. It can be pickled, with all its cues.

    Args:
        layout: of the rows, which may be of another kind that has a `time`.

    Attributes:
        revision: changes when cues are added.
    """

    def __init__(self, tick_rate: float, layout: np.dtype[np.void] = CUE) -> None:
        self.revision = 0
        self._tick_rate, self._layout = tick_rate, layout
        self._logs: dict[str, _CueLog] = {}

    @property
    def kinds(self) -> list[str]:
        return sorted(self._logs)

    def add(self, tick: int, cues: Iterable[tuple[str, CueRows]]) -> None:
        for kind, rows in cues:
            if kind not in self._logs:
                self._logs[kind] = _CueLog(self._layout)
            self._logs[kind].add(tick, rows)
            self.revision += 1

    def between(self, kind: str, start: float, end: float) -> CueRows:
        """Return the cues with start <= time < end."""
        if kind not in self._logs:
            return np.zeros(0, self._layout)
        log = self._logs[kind]
        rows = log.read(log.entries(*self._ticks_round(start, end)))
        return rows.compress((rows["time"] >= start) & (rows["time"] < end))

    def effects(self, stage: LoadedStage, start: float, end: float) -> Effects:
        """Return the cues that show at some time from `start` to `end`."""
        found = defaultdict(list)
        for kind in self.kinds:
            style = stage.cue_styles.get(kind)
            if style and style.effect:
                lasting = EFFECT_SECONDS[style.effect]
                rows = self.between(kind, start - lasting - self._logs[kind].longest_duration, end)
                found[style.effect].append(rows.compress(rows["time"] + rows["duration"] + lasting >= start))
        return {effect: np.concatenate(parts) for effect, parts in found.items() if any(map(len, parts))}

    def excerpt(self, spans: Iterable[tuple[float, float]]) -> "CueStore":
        """Return a store that has at least the cues of some spans of replay time."""
        part, ticks = CueStore(self._tick_rate, self._layout), [self._ticks_round(*span) for span in spans]
        for kind, log in self._logs.items():
            for entry in sorted({entry for first, last in ticks for entry in log.entries(first, last)}):
                part.add(log.ticks[entry], [(kind, log.read(range(entry, entry + 1)))])
        return part

    def _ticks_round(self, start: float, end: float) -> tuple[float, float]:
        """A cue happens up to a tick after its own."""
        return start * self._tick_rate - 1.001, end * self._tick_rate + 0.001


class _CueLog:
    """One kind's rows as they came, and an entry for each batch in order of tick: its first row, and its count."""

    def __init__(self, layout: np.dtype[np.void]) -> None:
        self._layout = layout
        self.ticks, self._starts, self._counts = array("q"), array("q"), array("q")
        self.longest_duration = 0.0
        self._open()

    def add(self, tick: int, rows: CueRows) -> None:
        with temporary_file_errors():
            start = self._file.seek(0, os.SEEK_END) // self._layout.itemsize
            self._file.write(rows.tobytes())
            self._file.flush()
        entry = bisect_right(self.ticks, tick)
        self.ticks.insert(entry, tick)
        self._starts.insert(entry, start)
        self._counts.insert(entry, len(rows))
        if self._layout == CUE:
            self.longest_duration = float(rows["duration"].max(initial=self.longest_duration))

    def entries(self, first_tick: float, last_tick: float) -> range:
        return range(bisect_left(self.ticks, first_tick), bisect_right(self.ticks, last_tick))

    def read(self, entries: range) -> CueRows:
        """Rows that were added in order of tick lie together, and take one read."""
        data = bytearray()
        if entries:
            starts = np.array(self._starts[entries.start : entries.stop])
            ends = starts + self._counts[entries.start : entries.stop]
            breaks = np.flatnonzero(starts[1:] != ends[:-1])
            for start, end in zip(starts[np.append(0, breaks + 1)], ends[np.append(breaks, -1)], strict=True):
                self._file.seek(start * self._layout.itemsize)
                data += self._file.read((end - start) * self._layout.itemsize)
        return np.frombuffer(data, self._layout)

    def __getstate__(self) -> tuple[Any, ...]:
        self._file.seek(0)
        return self._layout, self.ticks, self._starts, self._counts, self.longest_duration, self._file.read()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._layout, self.ticks, self._starts, self._counts, self.longest_duration, data = state
        self._open()
        with temporary_file_errors():
            self._file.write(data)

    def _open(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115 (it is closed with this object)
        weakref.finalize(self, self._file.close)
