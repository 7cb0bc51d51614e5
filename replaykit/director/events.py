"""The moments of a match of a few subjects: its cues, and the passes, leaps and finish that their paths show."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from replaykit.analysis.filters import greatest, smooth
from replaykit.director.headlines import headline
from replaykit.director.moments import MOTION, PEAK, Moment, moment_of
from replaykit.director.outline import Outline, Result, favouring_winner
from replaykit.director.performers import Lineup, Performer
from replaykit.scene.rotations import normalised

PASS, LEAD, LEAP, FINISH = "overtake", "change of lead", "leap", "finish"

# Strengths, against that of the match's strongest cue.
_STRENGTHS = {PASS: 0.8, LEAD: 1.2, LEAP: 1.5, FINISH: 4.0}
_AT_ONCE_SECONDS, _LAST_BLOW_SECONDS = 0.3, 2
_SETTLE_SECONDS = 1.2
_APART_SECONDS = 1.0


def subject_moments(outline: Outline, lineup: Lineup) -> list[Moment]:
    """Return them in order of time."""
    cues, result = list(_cues(outline, lineup)), outline.result
    scale = max((each.strength for each in cues), default=1.0)
    leads = list(_changes_of_lead(lineup))
    passes = [each for each in _passes(lineup) if not any(_is_same_event(each, lead) for lead in leads)]
    found = [*leads, *passes, *_leaps(lineup), *_finish(result, lineup, cues)]
    moments = [*cues, *(each._replace(strength=each.strength * _STRENGTHS[each.kind] * scale) for each in found)]
    moments = [favouring_winner(each, result) for each in moments]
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


def _moment(lineup: Lineup, kind: str, sample: int, *performers: int, caption: str = "", strength: float = 1) -> Moment:
    main = lineup.performers[performers[0]]
    time, place = float(main.times[sample]), main.centres[sample]
    return Moment(time, place, strength, kind, 1, main.team, spectacular=True, performers=performers, caption=caption)


def _cues(outline: Outline, lineup: Lineup) -> Iterator[Moment]:
    for row in outline.heat:
        moment = moment_of(row, outline.kinds, outline.world)
        if moment.kind != MOTION and (number := lineup.owner(moment)) is not None:
            yield moment._replace(strength=float(row[PEAK]), performers=(number,))


def _samples_in(seconds: float, performer: Performer) -> int:
    return max(int(np.searchsorted(performer.times, performer.times[0] + seconds)), 1)


def _changes_of_lead(lineup: Lineup) -> Iterator[Moment]:
    """A lead counts once it has been held for a while."""
    settle, leaders, holder = _samples_in(_SETTLE_SECONDS, lineup.performers[0]), lineup.leaders, -1
    for sample in np.flatnonzero(np.diff(leaders, prepend=-1)).tolist():
        leader = int(leaders[sample])
        held = (leaders[sample : sample + settle] == leader).all()
        if leader not in (-1, holder) and held and lineup.performers[leader].present[sample : sample + settle].all():
            if holder >= 0 and lineup.performers[holder].present[sample]:
                yield _moment(
                    lineup, LEAD, sample, leader, holder, caption=headline(lineup.performers[leader].name, "lead")
                )
            holder = leader


def _passes(lineup: Lineup) -> Iterator[Moment]:
    """Two go the same way side by side, and the one that was behind stays ahead."""
    for (number, one), (other_number, other) in permutations(enumerate(lineup.performers), 2) if lineup.is_race else ():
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
                caption = f"{one.name} passes {other.name}" if one.name and other.name else ""
                yield _moment(lineup, PASS, sample, number, other_number, caption=caption)


def _leaps(lineup: Lineup) -> Iterator[Moment]:
    for number, performer in enumerate(lineup.performers):
        bottoms = (performer.centres - performer.halves)[:, 1:2]
        reach = _samples_in(0.8, performer)
        # What is left of its height when every bump shorter than a leap is shaved off is the ground under it.
        heights = (bottoms + smooth(-greatest(-greatest(-bottoms, reach), reach), 1))[:, 0] / performer.size
        tops = (heights > 0.35) & (heights == greatest(heights[:, None], reach)[:, 0]) & performer.present
        tops[:reach] = tops[-reach:] = False
        rests = np.abs(performer.velocities[:, 1]) < 0.05 * performer.size  # what flies is seldom level for long
        for sample in np.flatnonzero(
            tops & (rests[performer.present].mean() > 0.3) & (performer is not lineup.ball)
        ).tolist():
            yield _moment(lineup, LEAP, sample, number, strength=min(0.6 + heights[sample] / 2, 1.3))


def _finish(result: Result, lineup: Lineup, cues: list[Moment]) -> Iterator[Moment]:
    """A race is over when the game names its winner, or a lone run when it stops. A fight ends on its last blow."""
    first, number = lineup.performers[0], lineup.winner(result)
    strongest = max((each.strength for each in cues), default=0)
    # A blow decides if the game is won at once, or soon after a great one.
    blows = [
        each
        for each in cues
        if -_AT_ONCE_SECONDS
        < result.decided - each.time
        < (_LAST_BLOW_SECONDS if each.strength > strongest / 2 else _AT_ONCE_SECONDS)
    ]
    if lineup.is_race:
        blows = [each for each in blows if each.spectacular and result.decided - each.time < _AT_ONCE_SECONDS]
    if result.winner is not None and blows:
        yield max(blows, key=lambda each: each.strength)._replace(kind=FINISH, strength=1)
    elif lineup.is_race and number is not None:
        yield _moment(lineup, FINISH, int(np.abs(first.times - result.decided).argmin()), number)
    elif lineup.is_race and result.finished and result.winner is None:
        moving = np.flatnonzero(np.linalg.norm(first.velocities, axis=1) > first.size)
        yield from (_moment(lineup, FINISH, sample, 0) for sample in moving[-1:].tolist())
