"""Makes a failing case ever simpler, for as long as it still fails."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from replaykit.check.cases import Case, Timed
from replaykit.core.packing import pack
from replaykit.core.progress import Progress

Trial = Callable[[Case], Case | None]
"""Returns the part of a case that fails in the way that is wanted, or None."""

_SHORT_GAPS = (1, 16)


class _OutOfTimeError(Exception):
    pass


class Shrinker:
    """`best` is the simplest case so far."""

    def __init__(self, case: Case, trial: Trial, seconds: float, progress: Progress) -> None:
        self.best, self._trial, self._progress = case, trial, progress
        self._began, self._seconds = time.monotonic(), seconds
        self._gains = 0

    def run(self, *, simplifies: bool = True) -> bool:
        """Return whether it came to an end within its time. With `simplifies`, seed and arguments may change."""
        with suppress(_OutOfTimeError):
            while True:
                gains = self._gains
                self._drop_commands()
                self._close_gaps()
                if simplifies:
                    self._simplify()
                if self._gains == gains:
                    return True
        return False

    def _takes(self, case: Case) -> bool:
        if (spent := time.monotonic() - self._began) >= self._seconds:
            raise _OutOfTimeError
        self._progress("shrink", int(spent), math.ceil(self._seconds))
        if failing := self._trial(case):
            self.best = failing
            self._gains += 1
        return failing is not None

    def _drop_commands(self) -> None:
        """Whole kinds go first, and then ever shorter runs. Idle ticks go as soon as they can, to make trials quick."""
        squeezes = self._squeeze()
        for kind in dict.fromkeys(each.command.kind for each in self.best.commands):
            others = tuple(each for each in self.best.commands if each.command.kind != kind)
            if len(others) < len(self.best.commands):
                self._takes(replace(self.best, commands=others))
        length = len(self.best.commands)
        while length > 1:
            squeezes = squeezes and self._squeeze()
            length, start = math.ceil(min(length, len(self.best.commands)) / 2), 0
            while length and start < len(commands := self.best.commands):
                if not self._takes(replace(self.best, commands=commands[:start] + commands[start + length :])):
                    start += length

    def _squeeze(self) -> bool:
        """Try to make all gaps short at once, and return whether they now are."""
        for longest in _SHORT_GAPS:
            ticks = self._events()
            moved = list(accumulate((min(b - a, longest) for a, b in pairwise(ticks)), initial=ticks[0]))
            if moved == ticks or self._takes(self.best.retimed(dict(zip(ticks, moved, strict=True)).__getitem__)):
                return True
        return False

    def _close_gaps(self) -> None:
        """Shorten each gap by halves, from the last. Commands may come to share a tick."""
        for number in reversed(range(1, len(self._events()))):
            cut = math.inf
            while number < len(ticks := self._events()):
                start, gap = ticks[number], ticks[number] - ticks[number - 1] - (number == 1)
                if not (cut := int(min(cut, gap))):
                    break
                if not self._takes(_earlier(self.best, start, cut)):
                    cut //= 2
                elif cut == gap:
                    break

    def _events(self) -> list[int]:
        case = self.best
        return sorted({case.header.first_tick, *(each.tick for each in case.commands), *case.restores, case.last_tick})

    def _simplify(self) -> None:
        if (header := self.best.header).setup.seed:
            self._takes(replace(self.best, header=replace(header, setup=replace(header.setup, seed=0))))
        for number in range(len(self.best.commands)):
            while any(map(self._takes, _with_simpler_command(self.best, number))):
                pass


def _earlier(case: Case, start: int, ticks: int) -> Case:
    return case.retimed(lambda tick: tick - ticks if tick >= start else tick)


def _with_simpler_command(case: Case, number: int) -> Iterator[Case]:
    for tick, command in case.commands[number : number + 1]:
        players = [replace(command, player=0)] if command.player else []
        for simpler in (*players, *(replace(command, args=args) for args in simpler_values(command.args))):
            yield replace(case, commands=(*case.commands[:number], Timed(tick, simpler), *case.commands[number + 1 :]))


def simpler_values(value: Any) -> Iterator[Any]:
    """Yield values that are each simpler by some measure that cannot fall for ever, with the simplest first."""
    match value:
        case bool():
            yield from [False] if value else []
        case int():
            yield from _smaller_integers(value)
        case float() | np.floating():
            rounded = [0.0, 1.0, *(round(float(value), digits) for digits in (-3, 0, 1, 3))]
            shorter = (each for each in rounded if (len(repr(each)), abs(each)) < (len(repr(float(value))), abs(value)))
            yield from map(type(value), dict.fromkeys(shorter))
        case Mapping():
            yield from ({key: item for key, item in value.items() if key != gone} for gone in value)
            yield from ({**value, key: simpler} for key, item in value.items() for simpler in simpler_values(item))
        case np.ndarray():
            yield from _parts(value) if value.ndim else ()
            yield from [np.zeros_like(value)] if pack(np.zeros_like(value)) != pack(value) else []
        case str() | bytes():
            yield from _parts(value)
        case list():
            yield from _parts(value)
            yield from (value[:place] + value[place + 1 :] for place in range(1, len(value) - 1))
            for place, item in enumerate(value):
                yield from ([*value[:place], simpler, *value[place + 1 :]] for simpler in simpler_values(item))


def _smaller_integers(value: int) -> Iterator[int]:
    """A search by halves for the least that fails, which tries far fewer for a huge one."""
    size, sign = abs(value), -1 if value < 0 else 1
    roots = [2 ** (size.bit_length() >> shift) for shift in (2, 1)]
    sizes = [0, 1, *roots, *(size - (size >> shift) for shift in range(1, min(size.bit_length(), 24)))]
    yield from (sign * each for each in dict.fromkeys(sizes) if each < size)
    yield from [size] if value < 0 else []


def _parts(sequence: Any) -> Iterator[Any]:
    count = len(sequence)
    spans = [(0, 0), (0, count // 2), (count // 2, count), (1, count), (0, count - 1)]
    return (sequence[start:end] for start, end in dict.fromkeys(spans) if 0 <= end - start < count)
