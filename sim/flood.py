"""How far every cell is from a goal, going round whatever is in the way."""

from math import isqrt

import numpy as np

from .fixed import ONE, Ints
from .jit import kernel, rule

FLAT_COST = 32  # of crossing one open, level cell; no cell costs as much as BUCKETS
UNREACHED = 2**30
BUCKETS = 128

# What a wave adds in crossing a cell at a slant, by how much later it reaches one side than the other.
_SLANTS = np.array([(lag + isqrt(2 * ONE * ONE - lag * lag)) // 2 for lag in range(ONE + 1)], np.int64)


def distances_to(costs: Ints, cells: int, goal: int) -> Ints:
    distances = np.full(len(costs), UNREACHED, np.int32)
    if costs[goal]:
        queue = np.empty((4 * len(costs) + 1, 2), np.int32)
        _flood(costs, cells, goal, distances, np.full(BUCKETS, -1, np.int32), queue)
    return distances


@kernel
def _flood(costs: Ints, cells: int, goal: int, distances: Ints, buckets: Ints, queue: Ints) -> None:
    """Fast marching, whose wave is round, so that routes run at any angle and not only along the grid.

    Cells wait in a ring of linked lists, one for each distance. A row of `queue` is a cell and the next row.
    """
    distances[goal] = 0
    queue[0, 0], queue[0, 1] = goal, -1
    buckets[0] = 0
    queued, served, reach = 1, 0, 0
    while served < queued:
        entry = int(buckets[reach % BUCKETS])
        if entry < 0:
            reach += 1
            continue
        cell = int(queue[entry, 0])
        buckets[reach % BUCKETS] = queue[entry, 1]
        served += 1
        if distances[cell] != reach:
            continue
        for step, across in ((1, cells), (-1, cells), (cells, 1), (-cells, 1)):
            near = cell + step
            if costs[near] == 0 or distances[near] <= reach:
                continue
            beside = min(int(distances[near - across]), int(distances[near + across]))
            distance = _arrival(reach, beside, int(costs[near]))
            if distance < distances[near]:
                distances[near] = distance
                queue[queued, 0], queue[queued, 1] = near, buckets[distance % BUCKETS]
                buckets[distance % BUCKETS] = queued
                queued += 1


@rule
def _arrival(reach: int, beside: int, cost: int) -> int:
    lag = reach - beside
    if lag < 0 or lag >= cost:
        return reach + cost
    return max(beside + (cost * int(_SLANTS[lag * ONE // cost]) + ONE // 2) // ONE, reach + 1)
