"""The moments of a match of a few subjects: its cues, and the passes, leaps and finish that their paths show."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from replaykit.analysis.filters import greatest, smooth
from replaykit.director.cast import Cast, Performer
from replaykit.director.moments import MOTION, PEAK, Moment, moment_of
from replaykit.director.outline import Outline
from replaykit.scene.rotations import normalised

PASS, LEAD, LEAP, FINISH = "overtake", "change of lead", "leap", "finish"

# Strengths, against that of the match's strongest cue.
_STRENGTHS = {PASS: 0.8, LEAD: 1.2, LEAP: 1.5, FINISH: 4.0}
_WINNERS_SHARE = 1.3
_SETTLE_SECONDS = 1.2
_APART_SECONDS = 1.0


def subject_moments(outline: Outline, cast: Cast) -> list[Moment]:
    """Return them in order of time."""
    cues, winner = list(_cues(outline, cast)), cast.of_team(outline.result.winner)
    scale = max((each.strength for each in cues), default=1.0)
    leads = list(_changes_of_lead(cast))
    passes = [each for each in _passes(cast) if not any(_is_same_event(each, lead) for lead in leads)]
    found = [*leads, *passes, *_leaps(cast), *_finish(outline, cast)]
    moments = [*cues, *(each._replace(strength=each.strength * _STRENGTHS[each.kind] * scale) for each in found)]
    moments = [
        each._replace(strength=each.strength * _WINNERS_SHARE) if each.performers[0] == winner else each
        for each in moments
    ]
    kept: list[Moment] = []
    for moment in sorted(moments, key=lambda each: -each.strength):
        first, last = (
            bisect_left(kept, moment.time + way * _APART_SECONDS, key=lambda each: each.time) for way in (-1, 1)
        )
        if not any(_is_same_event(moment, each) for each in kept[first:last]):
            kept.insert(bisect_left(kept, moment.time, key=lambda each: each.time), moment)
    return kept


def _is_same_event(moment: Moment, other: Moment) -> bool:
    return abs(moment.time - other.time) < _APART_SECONDS and moment.performers[0] in other.performers


def _moment(cast: Cast, kind: str, sample: int, *performers: int, caption: str = "", strength: float = 1) -> Moment:
    main = cast.performers[performers[0]]
    time, place = float(main.times[sample]), main.centres[sample]
    return Moment(time, place, strength, kind, 1, main.team, spectacular=True, performers=performers, caption=caption)


def _cues(outline: Outline, cast: Cast) -> Iterator[Moment]:
    for row in outline.heat:
        moment = moment_of(row, outline.kinds, outline.world)
        if moment.kind != MOTION and (number := cast.nearest(moment.place, moment.time, moment.team)) is not None:
            yield moment._replace(strength=float(row[PEAK]), performers=(number,))


def _samples_in(seconds: float, performer: Performer) -> int:
    return max(int(np.searchsorted(performer.times, performer.times[0] + seconds)), 1)


def _changes_of_lead(cast: Cast) -> Iterator[Moment]:
    """A lead counts once it has been held for a while."""
    settle, leaders, holder = _samples_in(_SETTLE_SECONDS, cast.performers[0]), cast.leaders, -1
    for sample in np.flatnonzero(np.diff(leaders, prepend=-1)).tolist():
        leader = int(leaders[sample])
        if leader not in (-1, holder) and (leaders[sample : sample + settle] == leader).all():
            if holder >= 0:
                yield _moment(
                    cast, LEAD, sample, leader, holder, caption=f"{cast.performers[leader].name} takes the lead"
                )
            holder = leader


def _passes(cast: Cast) -> Iterator[Moment]:
    """Two go the same way side by side, and the one that was behind stays ahead."""
    for (number, one), (other_number, other) in () if cast.in_arena else permutations(enumerate(cast.performers), 2):
        settle, size = _samples_in(_SETTLE_SECONDS, one), max(one.size, other.size)
        offsets = one.centres - other.centres
        ahead = np.einsum("ij,ij->i", offsets, normalised(one.velocities + other.velocities))
        alike = np.einsum("ij,ij->i", normalised(one.velocities), normalised(other.velocities)) > 0.6
        racing = alike & (np.linalg.norm(offsets, axis=1) < 3 * size) & one.present & other.present
        racing &= np.linalg.norm(one.velocities, axis=1) > one.size
        for sample in (1 + np.flatnonzero(racing[1:] & (ahead[:-1] <= 0) & (ahead[1:] > 0))).tolist():
            before, after = ahead[max(sample - 2 * settle, 0) : sample], ahead[sample : sample + 2 * settle]
            clean = (before[-settle:] <= 0).mean() > 0.8 and (after[:settle] > 0).all()
            if clean and sample > settle and before.min() < -size / 3 and after.max() > size / 2:
                yield _moment(cast, PASS, sample, number, other_number, caption=f"{one.name} passes {other.name}")


def _leaps(cast: Cast) -> Iterator[Moment]:
    for number, performer in enumerate(cast.performers):
        bottoms = (performer.centres - performer.halves)[:, 1:2]
        reach = _samples_in(0.8, performer)
        # What is left of its height when every bump shorter than a leap is shaved off is the ground under it.
        heights = (bottoms + smooth(-greatest(-greatest(-bottoms, reach), reach), 1))[:, 0] / performer.size
        tops = (heights > 0.35) & (heights == greatest(heights[:, None], reach)[:, 0]) & performer.present
        for sample in np.flatnonzero(tops).tolist():
            yield _moment(cast, LEAP, sample, number, strength=min(0.6 + heights[sample] / 2, 1.3))


def _finish(outline: Outline, cast: Cast) -> Iterator[Moment]:
    """It is when the game names its winner. In a game that only ends, it is when the first performer stops."""
    finished, winner, decided = outline.result
    if (number := cast.of_team(winner)) is not None:
        yield _moment(cast, FINISH, int(np.abs(cast.performers[number].times - decided).argmin()), number)
    elif finished and winner is None:
        hero = cast.performers[0]
        if len(moving := np.flatnonzero(np.linalg.norm(hero.velocities, axis=1) > hero.size)):
            yield _moment(cast, FINISH, int(moving[-1]), 0)
