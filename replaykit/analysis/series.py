"""Plays a match for its readouts: their names, the layers that it draws, and the series that a plot shows."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Viewer
from replaykit.sampling.ticks import walk

_MOST_BINS = 4096


class Series(NamedTuple):
    """The least and the greatest value in each run of ticks, at its replay time. They are NaN where there is none."""

    times: Floats
    lows: Floats
    highs: Floats


class Wanted(NamedTuple):
    """The readouts to plot, and other readouts and layers that must be found somewhere in a match."""

    plotted: Collection[str] = ()
    readouts: Collection[str] = ()
    layers: Collection[str] = ()


@dataclass
class Inventory:
    """What was found. `texts` has the first tick at which each plotted readout was a text."""

    series: dict[str, Series] = field(default_factory=dict)
    readouts: dict[str, None] = field(default_factory=dict)
    layers: dict[str, None] = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)


def take_inventory(match: Match, viewer: Viewer, wanted: Wanted, progress: Progress = no_progress) -> Inventory:
    """With nothing to plot, it stops as soon as all is found. A series takes the same memory for any length."""
    info, found = match.info, Inventory()
    stride = math.ceil((info.ticks + 1) / _MOST_BINS)
    firsts = np.arange(0, info.ticks + 1, stride)
    bounds = {name: np.full((2, len(firsts)), np.nan) for name in wanted.plotted}
    lacking = {layer.casefold() for layer in wanted.layers}
    with match.playback() as playback:
        for reader in walk(playback, info, viewer, range(info.ticks + 1)):
            readouts = reader.readouts()
            found.readouts |= dict.fromkeys(readouts)
            if lacking:
                found.layers |= dict.fromkeys(each.layer for each in reader.drawings() if each.layer)
                lacking -= {layer.casefold() for layer in found.layers}
            for name, (lows, highs) in bounds.items():
                if isinstance(value := readouts.get(name, math.nan), str):
                    found.texts.setdefault(name, reader.tick)
                elif math.isfinite(value):
                    place = reader.tick // stride
                    lows[place], highs[place] = min(value, lows[place]), max(value, highs[place])
            if not (bounds or lacking) and all(name in found.readouts for name in wanted.readouts):
                break
            progress("readouts", reader.tick, info.ticks)
    times = (firsts + np.minimum(firsts + stride - 1, info.ticks)) / 2 / float(info.tick_rate)
    found.series = {
        name: Series(times, *each.clip(-1e300, 1e300)) for name, each in bounds.items() if name in found.readouts
    }
    return found
