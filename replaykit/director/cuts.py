"""When to cut, and which moments each shot is there for."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field, replace
from fractions import Fraction

from replaykit.camera.clock import Clock
from replaykit.director.outline import Moment

SHORTEST_SECONDS, LONGEST_SECONDS = 3, 8

_STEP = Fraction(1, 2)
_USUAL_SECONDS = 5
_LEAD_SECONDS, _TAIL_SECONDS = 1.2, 0.8
_HIGHLIGHT_SECONDS = 4.5
_STALE = 0.8
_SLOW = Fraction(3, 10)

Ramp = list[tuple[Fraction, Fraction]]


@dataclass(frozen=True)
class Cut:
    """A shot before it has a camera. It shows `start` to `end` of the replay in `duration` of film."""

    start: Fraction
    end: Fraction
    duration: Fraction
    moments: list[Moment] = field(default_factory=list)
    ramp: Ramp = field(default_factory=list)


def in_real_time(moments: list[Moment], start: Fraction, end: Fraction, reach: float) -> list[Cut]:
    """Divide a span so that the strongest moments each fall well inside a shot that is already at their place."""
    steps = int((end - start) / _STEP)
    lengths = range(int(SHORTEST_SECONDS / _STEP), int(LONGEST_SECONDS / _STEP) + 1)
    if steps < lengths.start:
        return (
            [Cut(start, end, end - start, _best_group(moments, float(start), float(end), reach)[1])]
            if end > start
            else []
        )
    typical = sorted(moment.strength for moment in moments)[len(moments) // 2] if moments else 1.0
    best: dict[int, tuple[float, int, list[Moment]]] = {0: (0.0, 0, [])}
    for step in range(lengths.start, steps + 1):
        options = []
        for before in (step - length for length in lengths if step - length in best):
            opening, closing = (float(start) + each * float(_STEP) for each in (before, step))
            worth, group = _best_group(moments, opening, closing, reach)
            score = best[before][0] + worth / typical - 0.01 * (closing - opening - _USUAL_SECONDS) ** 2 - 0.3
            options.append((score, before, group))
        best[step] = max(options, key=lambda option: option[0])
    cuts, step, closes = [], steps, end
    while step:
        _, step, group = best[step]
        opens = start + step * _STEP
        cuts.append(Cut(opens, closes, closes - opens, group))
        closes = opens
    return cuts[::-1]


def _best_group(moments: list[Moment], start: float, end: float, reach: float) -> tuple[float, list[Moment]]:
    """Return the moments of a span that are best seen together, and what that is worth."""
    first, last = (bisect_left(moments, time, key=lambda moment: moment.time) for time in (start + 0.3, end - 0.2))

    def worth(moment: Moment) -> float:
        """The eye goes to the greatest thing going on, and needs a moment to settle after a cut."""
        room = min((moment.time - start) / _LEAD_SECONDS, (end - moment.time) / _TAIL_SECONDS, 1)
        return moment.strength * moment.standing**4 * math.pow(room, 0.25)

    inside = moments[first:last]
    groups = [[each for each in inside if math.dist(each.place, lead.place) < 1.5 * reach] for lead in inside]
    return max(((sum(map(worth, group)), group) for group in groups), key=lambda each: each[0], default=(0.0, []))


def highlights(moments: list[Moment], start: Fraction, end: Fraction, length: Fraction, reach: float) -> list[Cut]:
    """Return shots of the strongest moments that add up to `length`, with the greater half in slow motion."""
    count = max(round(length / Fraction(_HIGHLIGHT_SECONDS)), 1)
    duration = Fraction(math.floor(1000 * length / count), 1000)
    cuts: list[Cut] = []
    appeal = {number: moment.strength for number, moment in enumerate(moments)}
    while appeal and len(cuts) < count:
        del appeal[best := max(appeal, key=appeal.__getitem__)]
        cut = _highlight(moments[best], Fraction(moments[best].time), duration, start, end, slow=len(cuts) < count / 2)
        if all(cut.end <= other.start or other.end <= cut.start for other in cuts):
            cuts.append(cut)
            for number in appeal:  # a reel should not dwell on one place
                appeal[number] *= _STALE if math.dist(moments[number].place, moments[best].place) < reach else 1
    while len(cuts) < count:  # too few moments: fill the longest gap
        edges = [start, *sorted(time for cut in cuts for time in (cut.start, cut.end)), end]
        opens, closes = max(zip(edges[::2], edges[1::2], strict=True), key=lambda gap: gap[1] - gap[0])
        cuts.append(_highlight(None, (opens + closes) / 2, duration, start, end, slow=False))
    cuts.sort(key=lambda cut: cut.start)
    return [replace(cuts[0], duration=length - (count - 1) * duration), *cuts[1:]]


def _highlight(
    moment: Moment | None, time: Fraction, duration: Fraction, start: Fraction, end: Fraction, *, slow: bool
) -> Cut:
    """Slow motion sets in just before the moment, and lets go toward the end."""
    keys = [round(duration * Fraction(share, 100), 2) for share in (18, 30, 80, 95)]
    ramp = (
        list(zip(keys, (Fraction(1), _SLOW, _SLOW, Fraction(1)), strict=True)) if slow and len(set(keys)) == 4 else []
    )
    clock = Clock(Fraction(0), ramp or [(Fraction(0), Fraction(1))])
    shown = clock.at(duration)
    opens = max(round(min(time - clock.at(duration * Fraction(36, 100)), end - shown - Fraction(1, 100)), 2), start)
    return Cut(opens, opens + shown, duration, [moment] if moment else [], ramp)
