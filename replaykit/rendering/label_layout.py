"""Moves labels up or down, to keep them clear of each other.

A label's shift is a continuous function of where the labels are. So it needs no memory of other frames, and a small
move of one label never makes another jump.
"""

import numpy as np

from replaykit.core.columns import Floats, Ints

_ROUNDS = 12
_REACH = 2.5
"""Labels are heeded up to this many of their heights apart."""
_MARGIN = 0.7
"""Labels that come together from the sides begin to give way at this many of their heights."""
_LEAN, _TURN = 0.4, 0.15
"""Of two that are level, the earlier goes below. It passes over the other when it is so much higher, give or take."""
_CROWDED = (4.0, 7.0)
"""A label that touches so many others cannot be freed, and stays where it is."""
_MOST_PAIRS = 400_000


def shifts_of(middles: Floats, halves: Floats, ways: Floats) -> Floats:
    """Return how far down to move each of some boxes, all in pixels. One with a way of 1 or -1 goes only that way."""
    count = len(middles)
    first, second = _neighbours(middles, halves)
    (x, y), (across, down) = middles.T, halves.T
    rooms, drops = down[first] + down[second], y[first] - y[second]
    sideways = _ramp((across[first] + across[second] - np.abs(x[first] - x[second])) / (_MARGIN * rooms) + 1)
    touching = sideways * _ramp(2 * (1.3 - np.abs(drops) / rooms))
    crowding = np.bincount(first, touching, count) + np.bincount(second, touching, count)
    freedom = _ramp((_CROWDED[1] - crowding) / (_CROWDED[1] - _CROWDED[0]))
    sides = np.clip((drops / rooms + _LEAN) / _TURN, -1, 1)
    strengths = sideways * np.abs(sides) * _ramp(_REACH - np.abs(drops) / rooms) * freedom[first] * freedom[second]
    first, second, rooms, drops, sides, strengths = (
        each[strengths > 0] for each in (first, second, rooms, drops, np.sign(sides), strengths)
    )
    wanted = np.where(rooms > sides * drops, strengths, 1) * (rooms - sides * drops)
    loads = np.maximum(np.bincount(first, strengths, count) + np.bincount(second, strengths, count), 1)
    rates = strengths / (loads[first] + loads[second]) * (2 - 1 / np.maximum(loads[first], loads[second]))
    shifts = np.zeros(count)
    for _ in range(_ROUNDS if len(first) else 0):
        pushes = sides * rates * np.maximum(wanted - sides * (shifts[first] - shifts[second]), 0)
        shifts += np.bincount(first, pushes, count) - np.bincount(second, pushes, count)
        shifts[shifts * ways < 0] = 0
    return shifts


def _neighbours(middles: Floats, halves: Floats) -> tuple[Ints, Ints]:
    """Return the earlier and the later of each pair that is near, or no pairs if there are too many to part."""
    (x, y), (across, down) = middles.T, halves.T
    order = np.argsort(x - across)
    counts = (x - across)[order].searchsorted((x + across + 2 * _MARGIN * down.max(initial=0))[order])
    counts = np.maximum(counts - np.arange(1, len(order) + 1), 0)
    if counts.sum() > _MOST_PAIRS:
        counts[:] = 0
    lefts = np.arange(len(order)).repeat(counts)
    one, other = order[lefts], order[lefts + 1 + np.arange(len(lefts)) - (counts.cumsum() - counts)[lefts]]
    near = np.abs(y[one] - y[other]) < _REACH * (down[one] + down[other])
    return np.minimum(one[near], other[near]), np.maximum(one[near], other[near])


def _ramp(values: Floats) -> Floats:
    shares = np.clip(values, 0, 1)
    return np.asarray(shares * shares * (3 - 2 * shares))
