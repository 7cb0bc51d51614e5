"""How long the shots of a reel last."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, cycle, pairwise

from replaykit.director.cuts import Role

# For each role: the shortest reel that has it, and its seconds in a reel of _FULL_SECONDS or more.
_ROLES: dict[Role, tuple[int, float]] = {"hook": (9, 2), "opening": (14, 3), "climax": (0, 6), "result": (9, 3.6)}
_FULL_SECONDS = 30
_MIDDLE_SECONDS = (2.2, 2.8, 4.4, 3.0, 5.0, 2.4, 3.8, 4.6, 2.6, 3.4)
"""From the last to the first, so that the cutting quickens toward the climax."""
_SHORTEST = Fraction(6, 5)


def reel_slots(length: Fraction, beats: Sequence[Fraction]) -> list[tuple[Role, Fraction]]:
    """Return the role and the length of each shot. They add up to `length`."""
    scale = math.pow(min(float(length) / _FULL_SECONDS, 1), 0.4)
    slots = [(role, seconds * scale) for role, (least, seconds) in _ROLES.items() if length >= least]
    room, middle = float(length) - sum(seconds for _, seconds in slots), list[float]()
    for seconds in cycle(_MIDDLE_SECONDS):
        if sum(middle) + seconds * scale * 0.6 > room:
            break
        middle.insert(0, seconds * scale)
    climax = [role for role, _ in slots].index("climax")
    slots[climax:climax] = [("middle", seconds * room / sum(middle)) for seconds in middle]
    stretch = length / Fraction(sum(seconds for _, seconds in slots))
    ends = [round(Fraction(end) * stretch, 1) for end in accumulate(seconds for _, seconds in slots)]
    edges = on_beats([Fraction(0), *ends[:-1], length], beats)
    return [(role, end - start) for (role, _), (start, end) in zip(slots, pairwise(edges), strict=True) if end > start]


def on_beats(edges: Sequence[Fraction], beats: Sequence[Fraction]) -> list[Fraction]:
    """Move all but the first and the last of some cuts to the nearest beats.

    A cut with no beat of its own falls on the one before it, which drops a shot. Away from the music, cuts stay.
    """
    moved = [edges[0]]
    for edge, following in pairwise(edges[1:]):
        place = bisect_left(beats, edge)
        near = [beat for beat in beats[max(place - 2, 0) : place + 2] if abs(beat - edge) < 3] or [edge]
        fitting = [beat for beat in near if moved[-1] + _SHORTEST <= beat <= min(following, edges[-1] - _SHORTEST)]
        moved.append(min(fitting, key=lambda beat: abs(beat - edge), default=moved[-1]) if beats else edge)
    return [*moved, edges[-1]]
