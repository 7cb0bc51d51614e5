"""What happened in the last step. Cues are made from this log; the rules never read it."""

import numpy as np

from .fixed import Ints
from .jit import rule

KINDS = ("shot", "throw", "hit", "explosion", "death", "spawn", "order", "capture")
SHOT, THROW, HIT, EXPLOSION, DEATH, SPAWN, ORDERED, CAPTURE = range(len(KINDS))

# AMOUNT is a shot's height at its end, a throw's ticks in the air, or an explosion's radius.
# Events with the same SOURCE happen at the same moment within the tick.
KIND, TEAM, FROM_X, FROM_Z, TO_X, TO_Z, AMOUNT, SOURCE = range(8)


def blank_log(units: int) -> Ints:
    """Return an empty log. Its first row holds the number of events, which follow."""
    return np.zeros((2 * units + 256, 8), np.int32)


def logged(log: Ints) -> Ints:
    return log[1 : 1 + log[0, 0]]


@rule
def clear(log: Ints) -> None:
    log[0, 0] = 0


@rule
def note_path(log: Ints, kind: int, team: int, path: tuple[int, int, int, int], amount: int, source: int) -> None:
    row = int(log[0, 0]) + 1
    if row < len(log):
        log[0, 0] = row
        log[row, KIND], log[row, TEAM], log[row, AMOUNT], log[row, SOURCE] = kind, team, amount, source
        log[row, FROM_X], log[row, FROM_Z], log[row, TO_X], log[row, TO_Z] = path


@rule
def note(log: Ints, kind: int, team: int, x: int, z: int, source: int) -> None:
    note_path(log, kind, team, (x, z, x, z), 0, source)
