"""The cuts of a highlight reel: a hook, the opening, the story in order, its strongest moment, and the result."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.director.cuts import Cut, Ramp, Role
from replaykit.director.events import FINISH
from replaykit.director.moments import Moment
from replaykit.director.story import varied

_LEAD_SECONDS, _TAIL_SECONDS = 0.7, 0.7
_MOST_STARTS = 4000
_MOST_OF_A_KIND = 0.4
_SLOW_EVERY_SECONDS = 20
_LEAST_SLOW_SECONDS = 3.2
_SLOWEST_RESULT = Fraction(1, 2)

# Shares of a shot, and the speed at each; and the share at which its moment comes.
_RAMPS = {
    "climax": ([(0.22, 1), (0.34, 0.25), (0.9, 0.25)], 0.42),
    "finish": ([(0.38, 1), (0.55, 0.3)], 0.68),
    "dip": ([(0.25, 1), (0.38, 0.35), (0.68, 0.35), (0.85, 1)], 0.45),
    "release": ([(0, 0.5), (0.6, 0.5), (0.85, 1)], 0.35),
}


@dataclass(frozen=True)
class Reel:
    """What a reel is cut from: the match from `start` to `end`. Moments within `reach` are at one place."""

    start: Fraction
    end: Fraction
    moments: Sequence[Moment]
    turning_point: Moment | None
    reach: float

    def cuts(self, slots: Sequence[tuple[Role, Fraction]]) -> list[Cut]:
        """Every reel has a slot for its climax, unless beats are so far apart that the slot was dropped."""
        lengths = dict(slots)
        climax, turn = self._climax(lengths["climax"]) if "climax" in lengths else (None, self.turning_point)
        finish = climax if climax and any(each.kind == FINISH for each in climax.moments) else None
        hook = self._hook(lengths["hook"], climax, turn) if "hook" in lengths else None
        opening = Cut(self.start, lengths["opening"], role="opening") if "opening" in lengths else None
        result = self._result(lengths["result"], finish) if "result" in lengths else None

        durations = [duration for role, duration in slots if role == "middle"]
        first, last = opening.end if opening else self.start, result.start if result else self.end
        if finish and finish.start - first > sum(durations) + 1:  # nothing is shown after the finish
            last = min(last, max(finish.start, Fraction(turn.time + 1 if turn else 0)))
        middle = self._middle(durations, (first, last), list(filter(None, [hook, climax])), turn)
        return list(filter(None, [hook, opening, *self._with_slow_motion(middle), climax, result]))

    def placed(self, cut: Cut, share: float) -> Cut:
        return cut.placed(share, self.start, self.end)

    def _slowed(self, cut: Cut, style: str) -> Cut:
        keys, share = _RAMPS[style]
        ramp: Ramp = [(round(cut.duration * Fraction(at), 2), Fraction(str(speed))) for at, speed in keys]
        return self.placed(replace(cut, ramp=ramp), share)

    def _climax(self, duration: Fraction) -> tuple[Cut, Moment | None]:
        """Return the climax, and the turning point unless the climax shows that too."""
        turn = self.turning_point
        strongest = max(reversed(self.moments), key=lambda each: each.strength, default=None)  # of equals, the last
        if strongest is None:
            return Cut(max(round(self.end - 2 * duration, 2), self.start), duration, role="climax"), turn
        is_finish = strongest.kind == FINISH
        cut = self._slowed(Cut(self.start, duration, [strongest], role="climax"), "finish" if is_finish else "climax")
        if turn and turn.time == strongest.time:
            return replace(cut, caption=turn.caption), None
        if turn and is_finish and cut.start < turn.time < cut.end:
            return replace(cut, moments=[strongest, turn], caption=turn.caption), None
        return cut, turn

    def _hook(self, duration: Fraction, climax: Cut | None, turn: Moment | None) -> Cut:
        """It is a spectacle that the reel will not show again, if there is one. It never gives away the finish."""
        shown = [*(climax.moments if climax else ()), *filter(None, [turn])]
        finish = min((each.time for each in shown if each.kind == FINISH), default=math.inf)
        moments = [each for each in self.moments if each.time < finish - duration]
        spectacles = [each for each in moments if each.spectacular]
        ranked = [moment for some in (spectacles, moments) for _, moment in varied(some, shown, 1, self.reach)]
        ranked += [each for each in shown if each.time < finish - duration]
        return self.placed(
            Cut(round((self.start + self.end - duration) / 2, 2), duration, ranked[:1], role="hook"), 0.35
        )

    def _result(self, duration: Fraction, finish: Cut | None) -> Cut:
        """After a finish, it goes on from there, slowly if little is left."""
        speed = Fraction(1)
        if finish:
            left = Fraction(math.floor(20 * (self.end - finish.end) / duration), 20)
            speed = min(max(left, _SLOWEST_RESULT), speed)
        ramp = [] if speed == 1 else [(Fraction(0), speed)]
        start = Fraction(math.floor(1000 * (self.end - duration * speed)), 1000)
        return Cut(max(start, self.start), duration, ramp=ramp, role="result")

    def _middle(
        self, durations: Sequence[Fraction], span: tuple[Fraction, Fraction], others: Sequence[Cut], turn: Moment | None
    ) -> list[Cut]:
        """Fill the slots in the match's order. No kind of moment gets too many, if there are other kinds."""
        shown = [moment for cut in others for moment in cut.moments]
        pool = varied(self.moments, [*shown, *filter(None, [turn])], 10 * len(durations), self.reach)
        most = max(int(_MOST_OF_A_KIND * (len(durations) + len(others) + 1)), 1)
        while True:
            offered = [*pool, (100.0, turn)] if turn else pool
            cuts = _best_order(durations, span, offered, others)
            chosen = [moment for cut in cuts for moment in cut.moments]
            kinds = Counter(moment.kind for moment in [*shown, *chosen])
            kind, count = max(kinds.items(), key=lambda each: each[1], default=("", 0))
            spare = [entry for entry in pool if entry[1].kind == kind and any(entry[1] is each for each in chosen)]
            if count <= most or not spare or all(each.kind in (kind, FINISH) for each in self.moments):
                break
            pool = [entry for entry in pool if entry[1].kind != kind] + spare[: most - count]
        for number, cut in enumerate(cuts):
            if turn and any(moment is turn for moment in cut.moments):
                cuts[number] = replace(cut, role="turning point", caption=turn.caption)
        return cuts

    def _with_slow_motion(self, cuts: list[Cut]) -> list[Cut]:
        """Slow a few long shots of spectacles, never two running. A slowed shot shows less, so it still fits."""
        fitting = [
            number
            for number, cut in enumerate(cuts[:-1])
            if cut.moments and cut.moments[0].spectacular and cut.duration >= _LEAST_SLOW_SECONDS
        ]
        slowed: list[int] = []
        for number in sorted(fitting, key=lambda number: -cuts[number].moments[0].strength):
            room = sum(cut.duration for cut in cuts) / _SLOW_EVERY_SECONDS
            if len(slowed) < round(room) and all(abs(number - each) > 1 for each in slowed):
                slowed.append(number)
        styles = {number: ("dip", "release")[place % 2] for place, number in enumerate(slowed)}
        return [self._slowed(cut, styles[number]) if number in styles else cut for number, cut in enumerate(cuts)]


def _best_order(
    durations: Sequence[Fraction],
    span: tuple[Fraction, Fraction],
    offered: Sequence[tuple[float, Moment]],
    others: Sequence[Cut],
) -> list[Cut]:
    """Find the starts, in order and with no overlap, that give the slots the most appeal between them."""
    first, last = map(float, span)
    leads = [moment.time - lead for _, moment in offered for lead in (0.9, 1.3, 1.8, 2.3)]
    even = np.linspace(first, last, _MOST_STARTS + 4 * len(durations))
    starts = np.unique(np.clip(np.round([*even, *leads], 2), math.ceil(100 * first) / 100, last))
    slack = even[1] - even[0] + 0.01
    totals, steps = np.zeros(len(starts)), list[tuple[Ints, Ints]]()
    for number, duration in enumerate(map(float, durations)):
        worths, which = _worths(starts, duration, offered)
        for cut in others:  # what another shot shows is not shown again, if that can be helped
            overlaps = np.minimum(starts + duration, float(cut.end)) - np.maximum(starts, float(cut.start))
            worths -= 0.03 * overlaps.clip(0)
        # Shots with no moment spread out over the match.
        worths -= 0.01 * np.square((starts - first) / max(last - first, 1) - number / len(durations))
        leaders = np.maximum.accumulate(np.where(totals == np.maximum.accumulate(totals), np.arange(len(starts)), 0))
        earlier = np.searchsorted(starts, starts - (float(durations[number - 1]) - slack if number else 0), "right") - 1
        totals = np.where(
            (earlier >= 0) & (starts + duration <= last), totals[leaders[earlier]] + worths, -1e9 - starts
        )
        steps.append((which, leaders[earlier]))
    cuts, place = [], int(totals.argmax())
    for length, (which, before) in zip(durations[::-1], steps[::-1], strict=True):
        moments = [offered[which[place]][1]] if which[place] >= 0 else []
        cuts.append(Cut(Fraction(f"{starts[place]:.2f}"), length, moments))
        place = before[place]
    return cuts[::-1]


def _worths(starts: Floats, duration: float, offered: Sequence[tuple[float, Moment]]) -> tuple[Floats, Ints]:
    """Return what a shot from each start is worth, and for which moment. That comes best a little before its middle."""
    worths, which = np.zeros(len(starts)), np.full(len(starts), -1)
    tail, lead = (min(seconds, 0.3 * duration) for seconds in (_TAIL_SECONDS, _LEAD_SECONDS))
    for number, (appeal, moment) in enumerate(offered):
        part = slice(*np.searchsorted(starts, (moment.time - duration + tail, moment.time - lead)))
        values = appeal * (1 - 3 * np.square((moment.time - starts[part]) / duration - 0.45)) * duration**0.3
        better = values > worths[part]
        worths[part], which[part] = np.where(better, values, worths[part]), np.where(better, number, which[part])
    return worths, which
