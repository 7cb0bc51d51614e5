"""A shot before it has a camera, and the cuts of a film that runs in real time."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

import numpy as np

from replaykit.camera.clock import Clock
from replaykit.core.columns import Floats
from replaykit.core.times import format_time
from replaykit.director.moments import Moment

SHORTEST_SECONDS, LONGEST_SECONDS = 3, 8

_STEP = Fraction(1, 2)
_USUAL_SECONDS = 5
_LEAD_SECONDS, _TAIL_SECONDS = 1.2, 0.8

Ramp = list[tuple[Fraction, Fraction]]
"""Film times, and the speed at each."""
Role = Literal["hook", "opening", "middle", "turning point", "climax", "result"]


@dataclass(frozen=True)
class Cut:
    """It shows the replay from `start`, for `duration` of film. The first of its moments matters most."""

    start: Fraction
    duration: Fraction
    moments: list[Moment] = field(default_factory=list)
    ramp: Ramp = field(default_factory=list)
    role: Role = "middle"
    caption: str = ""

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.start, self.ramp or [(Fraction(0), Fraction(1))])

    @cached_property
    def end(self) -> Fraction:
        return self.clock.at(self.duration)

    @property
    def slow(self) -> bool:
        return any(speed < 1 for _, speed in self.ramp)

    @property
    def key_time(self) -> float:
        """The replay time that matters most."""
        return self.moments[0].time if self.moments else float(self.start + self.end) / 2

    def placed(self, share: float, first: Fraction, last: Fraction) -> "Cut":
        """Move it so that its moment comes at a share of it, as far as a match from `first` to `last` allows."""
        lead = self.clock.at(self.duration * Fraction(share)) - self.start
        latest = Fraction(math.floor(1000 * (last - (self.end - self.start))), 1000)
        return replace(self, start=max(min(round(Fraction(self.key_time) - lead, 2), latest), first))

    def samples(self, count: int) -> tuple[Floats, Floats]:
        """Return film times spread evenly over it, and the replay time of each."""
        times = [self.duration * step / (count - 1) for step in range(count)]
        return np.array(times, float), np.array([self.clock.at(time) for time in times], float)

    def timing(self, tick_rate: Fraction) -> dict[str, Any]:
        """Return its times as a script has them."""

        def spelled(time: Fraction, plain: str) -> str:
            """Milliseconds cannot hold every tick, and a film's length must be exact."""
            if (time * 1000).denominator == 1:
                return plain
            return f"{time * tick_rate} ticks" if (time * tick_rate).denominator == 1 else f"{float(time):.9f}s"

        timing: dict[str, Any] = {
            "from": spelled(self.start, format_time(self.start)),
            "duration": spelled(self.duration, f"{float(self.duration):.10g}s"),
        }
        if len(self.ramp) == 1:
            timing["speed"] = float(self.ramp[0][1])
        elif self.ramp:
            timing["speed"] = [{"at": f"{float(at):g}s", "speed": float(speed)} for at, speed in self.ramp]
        return timing


def marks_of(start: Fraction, end: Fraction, beats: Sequence[Fraction]) -> list[Fraction]:
    """Return the times at which a cut may fall: the beats, and where there are none for a while, every half second."""
    marks = [start]
    for beat in (*(beat for beat in beats if start < beat < end), end):
        while beat - marks[-1] > (LONGEST_SECONDS - SHORTEST_SECONDS if beat < end else _STEP):
            marks.append(marks[-1] + _STEP)
        marks.append(beat)
    return marks


def in_real_time(moments: Sequence[Moment], marks: Sequence[Fraction], reach: float) -> list[Cut]:
    """Divide a span at some of its marks, so that the strongest moments each fall well inside a shot at their place."""
    times = list(map(float, marks))
    typical = sorted(moment.strength for moment in moments)[len(moments) // 2] if moments else 1.0
    best: dict[int, tuple[float, int, list[Moment]]] = {0: (0.0, 0, [])}
    for step, closing in enumerate(times):
        options = []
        first, last = bisect_left(times, closing - LONGEST_SECONDS), bisect_right(times, closing - SHORTEST_SECONDS)
        for before in (each for each in range(first, last) if each in best):
            worth, group = _best_group(moments, times[before], closing, reach)
            # Where nothing else decides, shots are now longer and now shorter.
            wanted = _USUAL_SECONDS + 1.5 * math.sin(closing)
            score = best[before][0] + worth / typical - 0.01 * (closing - times[before] - wanted) ** 2 - 0.3
            options.append((score, before, group))
        if options:
            best[step] = max(options, key=lambda option: option[0])
    step = len(marks) - 1
    if step not in best:
        before = max(best)
        best[step] = 0, before, _best_group(moments, times[before], times[step], reach)[1]
    cuts = []
    while step:
        _, before, group = best[step]
        cuts.append(Cut(marks[before], marks[step] - marks[before], sorted(group, key=lambda each: -each.strength)))
        step = before
    return cuts[::-1]


def _best_group(moments: Sequence[Moment], start: float, end: float, reach: float) -> tuple[float, list[Moment]]:
    """Return the moments of a span that are best seen together, and what that is worth."""
    first, last = (bisect_left(moments, time, key=lambda moment: moment.time) for time in (start + 0.3, end - 0.2))

    def worth(moment: Moment) -> float:
        """The eye goes to the greatest thing going on, and needs a moment to settle after a cut."""
        room = min((moment.time - start) / _LEAD_SECONDS, (end - moment.time) / _TAIL_SECONDS, 1)
        return moment.strength * moment.standing**4 * math.pow(room, 0.25)

    def go_together(moment: Moment, lead: Moment) -> bool:
        if lead.performers:
            return moment.performers[0] == lead.performers[0]
        return math.dist(moment.place, lead.place) < 1.5 * reach

    inside = moments[first:last]
    groups = [[each for each in inside if go_together(each, lead)] for lead in inside]
    return max(((sum(map(worth, group)), group) for group in groups), key=lambda each: each[0], default=(0.0, []))
