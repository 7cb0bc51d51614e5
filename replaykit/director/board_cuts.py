"""The cuts of a film of a board: all of it, with a few moves in to decisive moments."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

from replaykit.director.cuts import Cut, Role
from replaykit.director.moments import MOTION, Moment
from replaykit.director.reel import Reel
from replaykit.director.rhythm import on_beats
from replaykit.director.story import WINNING_MOVE, varied

_HOOK_SECONDS, _RESULT_SECONDS = Fraction(2), Fraction(7, 2)
_MOVE_SECONDS = (Fraction(7, 2), Fraction(9, 2), Fraction(4))
_STRONGEST_SECONDS = Fraction(11, 2)
_LEAST_WHOLE_SECONDS = Fraction(5, 2)
_APART_SHARE = 0.15
_REEL_SECONDS_A_MOVE, _MATCH_SECONDS_A_MOVE = 11, 20
_SHORTEST_CUT_FILM_SECONDS = 6


def board_cuts(reel: Reel, length: Fraction | None, beats: Sequence[Fraction]) -> list[Cut]:
    """A reel runs through the whole match, and so hurries between its moves in. After its hook, time never jumps."""
    total = reel.end - reel.start if length is None else length
    if total < _SHORTEST_CUT_FILM_SECONDS:
        return [_running_to(Cut(reel.start, total, role="result"), reel.start, reel.end)]
    moments = [each for each in reel.moments if each.kind != MOTION]
    strongest = max(moments, key=lambda each: each.strength, default=None)
    first = [each for each in (reel.turning_point, strongest) if each and each.kind != MOTION]
    ranked = [*first, *(moment for _, moment in varied(moments, first, 60, reel.reach))]
    result, hooked = (
        _result(reel, strongest, total),
        any(each is not strongest for each in ranked) and length is not None and total >= 14,
    )
    span, room = (reel.start, result.start), total - result.duration - (_HOOK_SECONDS if hooked else 0)
    most = room / (_MATCH_SECONDS_A_MOVE if length is None else _REEL_SECONDS_A_MOVE) - Fraction(1, 2)
    moves: list[Cut] = []
    for moment in ranked:
        tried = sorted([*moves, _move(reel, moment, strongest, len(moves))], key=lambda cut: cut.start)
        if len(moves) < most and _whole_seconds(tried, span, room):
            moves = tried
    cuts = []
    if hooked:
        shown = [moment for cut in (*moves, result) for moment in cut.moments]
        spare = [each for each in ranked if each is not strongest]
        hook = min(spare, key=lambda each: (any(each is other for other in shown), not each.spectacular))
        cuts.append(Cut(reel.start, _HOOK_SECONDS, [hook], role="hook"))
    for seconds, following in zip(_whole_seconds(moves, span, room), [*moves, result], strict=True):
        cuts += [Cut(reel.start, seconds), following]
    return _retimed(cuts, reel, total, beats, real_time=length is None)


def _result(reel: Reel, strongest: Moment | None, total: Fraction) -> Cut:
    """Where the match ends on a winning move, the film ends close on that."""
    seconds = min(_RESULT_SECONDS, total / 3)
    if strongest and strongest.kind == WINNING_MOVE:
        since = round(reel.end - Fraction(strongest.time), 1)
        if since < seconds + _LEAST_WHOLE_SECONDS and since + 1 < total / 2:
            seconds = min(max(seconds, since + 2), total / 2)
            return Cut(reel.end - seconds, seconds, [strongest], role="result")
    return Cut(reel.end - seconds, seconds, role="result")


def _move(reel: Reel, moment: Moment, strongest: Moment | None, number: int) -> Cut:
    turn = reel.turning_point is not None and moment.time == reel.turning_point.time
    role: Role = "turning point" if turn else "middle"
    seconds = _STRONGEST_SECONDS if moment is strongest else _MOVE_SECONDS[number % len(_MOVE_SECONDS)]
    return reel.placed(Cut(reel.start, seconds, [moment], role=role, caption=moment.caption), 0.6)


def _whole_seconds(moves: Sequence[Cut], span: tuple[Fraction, Fraction], room: Fraction) -> list[Fraction]:
    """Return how long the whole board is shown before, between and after some moves; or nothing if they crowd."""
    edges = [span[0], *(time for cut in moves for time in (cut.start, cut.end)), span[1]]
    gaps = [end - start - _LEAST_WHOLE_SECONDS for start, end in zip(edges[::2], edges[1::2], strict=True)]
    spare = room - sum(cut.duration for cut in moves) - _LEAST_WHOLE_SECONDS * len(gaps)
    if not moves:
        return [room]
    if spare < 0 or min(gaps) <= 0 or min(gaps[1:-1], default=room) < _APART_SHARE * sum(gaps) / len(gaps):
        return []
    return [_LEAST_WHOLE_SECONDS + gap * spare / sum(gaps) for gap in gaps]


def _retimed(
    cuts: Sequence[Cut], reel: Reel, total: Fraction, beats: Sequence[Fraction], *, real_time: bool
) -> list[Cut]:
    """Put the cuts on the beat, or at round times, and have each shot of the whole board run up to the next."""
    ends = [round(end, 2) for end in accumulate(cut.duration for cut in cuts)]
    edges = on_beats([Fraction(0), *ends[:-1], total], beats)
    timed = []
    for cut, (start, end) in zip(cuts, pairwise(edges), strict=True):
        if end > start:
            cut = replace(cut, duration=end - start)
            if real_time or cut.role == "result":
                cut = replace(cut, start=reel.start + start if real_time else reel.end - cut.duration)
            elif cut.moments:
                cut = reel.placed(cut, 0.35 if cut.role == "hook" else 0.6)
            timed.append(
                replace(cut, moments=[each for each in cut.moments if cut.start < each.time <= float(cut.end)])
            )
    for number, (cut, following) in enumerate(pairwise([] if real_time else timed)):
        if cut.role == "middle" and not cut.moments:
            since = timed[number - 1].end if number and timed[number - 1].role != "hook" else reel.start
            timed[number] = _running_to(cut, since, following.start)
    return timed


def _running_to(cut: Cut, start: Fraction, end: Fraction) -> Cut:
    speed = Fraction(math.floor(1000 * max(end - start, Fraction(0)) / cut.duration), 1000)
    return replace(cut, start=start, ramp=[] if speed == 1 else [(Fraction(0), speed)])
