"""Plays a match for its readouts: their names, the layers that it draws, and the series that a plot shows."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, MatchInfo, Viewer
from replaykit.sampling.ticks import walk

_MOST_BINS = 4096
_LARGEST = 1e300

PlotSpan = tuple[float, float] | None
"""The replay times that a plot spans, or None for the whole match."""
SeriesKey = tuple[str, PlotSpan]


class Series(NamedTuple):
    """The least and the greatest value in each run of ticks, at its replay time. They are NaN where there is none."""

    times: Floats
    lows: Floats
    highs: Floats


class Wanted(NamedTuple):
    """The readouts to plot, and other readouts and layers that must be found somewhere in a match."""

    plotted: Collection[SeriesKey] = ()
    readouts: Collection[str] = ()
    layers: Collection[str] = ()


@dataclass
class Inventory:
    """What was found. `texts` has the first tick at which each plotted readout was a text."""

    series: dict[SeriesKey, Series] = field(default_factory=dict)
    readouts: dict[str, None] = field(default_factory=dict)
    layers: dict[str, None] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)


class Bins:
    """The least and the greatest value of one readout, in up to so many runs of some ticks."""

    def __init__(self, ticks: range, tick_rate: float, most: int = _MOST_BINS) -> None:
        self.ticks, self._rate = ticks, tick_rate
        self._stride = math.ceil(len(ticks) / most)
        self._lows, self._highs = np.full((2, math.ceil(len(ticks) / self._stride)), np.nan)

    def add(self, tick: int, value: float) -> None:
        place = (tick - self.ticks.start) // self._stride
        self._lows[place], self._highs[place] = min(value, self._lows[place]), max(value, self._highs[place])

    @property
    def series(self) -> Series:
        firsts = np.array(self.ticks[:: self._stride])
        times = (firsts + np.minimum(firsts + self._stride - 1, self.ticks[-1])) / 2 / self._rate
        return Series(times, self._lows.clip(-_LARGEST, _LARGEST), self._highs.clip(-_LARGEST, _LARGEST))


def _ticks_round(span: PlotSpan, info: MatchInfo) -> range:
    rate = float(info.tick_rate)
    first, last = (0, info.ticks) if span is None else (math.floor(span[0] * rate), math.ceil(span[1] * rate))
    return range(info.nearest_tick(first), info.nearest_tick(last) + 1)


def take_inventory(match: Match, viewer: Viewer, wanted: Wanted, progress: Progress = no_progress) -> Inventory:
    """It stops as soon as all is found. A series takes the same memory for any length."""
    info, found = match.info, Inventory()
    bins = {(name, span): Bins(_ticks_round(span, info), float(info.tick_rate)) for name, span in wanted.plotted}
    last = max((each.ticks[-1] for each in bins.values()), default=0)
    names = {*wanted.readouts, *(name for name, _ in bins)}
    layers = {layer.casefold() for layer in wanted.layers}
    with match.playback() as playback:
        for reader in walk(playback, info, viewer, range(info.first_tick, info.ticks + 1)):
            readouts = reader.readouts()
            found.readouts |= dict.fromkeys(readouts)
            if layers:
                found.layers |= dict.fromkeys(each.layer for each in reader.drawings() if each.layer)
                layers -= {layer.casefold() for layer in found.layers}
            for (name, _), each in bins.items():
                if isinstance(value := readouts.get(name, math.nan), str):
                    found.texts.setdefault(name, reader.tick)
                elif reader.tick in each.ticks and math.isfinite(value):
                    each.add(reader.tick, value)
            if reader.tick >= last and not layers and names <= found.readouts.keys():
                break
            progress("readouts", reader.tick - info.first_tick, info.ticks - info.first_tick)
    found.series = {key: each.series for key, each in bins.items() if key[0] in found.readouts}
    return found
