"""Which moments a reel should have: why the winner won, and the strongest of the rest, with variety."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from replaykit.analysis.action import fight_radius, nearness
from replaykit.core.columns import Floats
from replaykit.director.events import LEAD, PASS
from replaykit.director.headlines import headline
from replaykit.director.moments import PEAK, PLACE, WEIGHT, Moment, crowd_kind, moment_of
from replaykit.director.outline import Outline, favouring_winner

WINNING_MOVE = "winning move"

_SAME_KIND, _SAME_PLACE, _SAME_PERFORMER = 0.6, 1.2, 0.1
_CAUSE_SHARE = 0.12
"""What wins the lead is looked for in about this share of the match before it."""
_AT_ONCE_SECONDS = 4
_QUIET_SECONDS, _LEAST_INTEREST = 2, 1
_OUTSHINING, _SPECTACLE = 0.12, 1.8


def turning_point(outline: Outline, moments: Sequence[Moment], performer: int | None) -> Moment | None:
    """Return the winner's last pass, or else its strongest moment as it went ahead for good, or pulled away.

    Among a few subjects, `performer` is the winning one.
    """
    winner, names = outline.result.winner, outline.world.stage.team_names
    if winner is None:
        return None
    if passes := [each for each in moments if each.kind in (LEAD, PASS)]:
        own = [each for each in passes if each.performers[0] == performer and each.time < outline.result.decided]
        return max(own, key=lambda each: (each.kind == LEAD, each.time), default=None)
    times, margins = np.array([each.time for each in outline.layouts]), _margins(outline, winner)
    if not moments or margins is None or margins[-1] <= 0:
        return None
    behind = np.flatnonzero(margins <= 0)
    reach = max(_CAUSE_SHARE * (times[-1] - times[0]), _AT_ONCE_SECONDS)
    comes_back = len(behind) > 0 and times[behind[-1]] > times[0] + reach
    # One that leads from the start has won when its lead is half of what it will be.
    turn = times[behind[-1] + 1] if comes_back else times[(margins >= margins[-1] / 2).argmax()]

    def weight(moment: Moment) -> float:
        gap = (turn - moment.time) / (reach if moment.time <= turn else reach / 4)
        return math.sqrt(moment.strength) * math.exp(-gap * gap) * (1 if moment.team == winner else 0.2)

    best = max(moments, key=weight)
    if comes_back and abs(turn - best.time) < _AT_ONCE_SECONDS:
        return best._replace(caption=headline(names[winner], "lead"))
    if weight(best) and best.team == winner:
        return best._replace(caption=headline(names[winner], "move" if comes_back else "pull away"))
    return best if weight(best) else None


def rated_moments(outline: Outline) -> list[Moment]:
    """Return a crowd's or a board's moments as a viewer would rate them. A blast on an empty hill is a poor one."""
    reach, rated = 0.7 * fight_radius(outline.world), []
    for moment in (*outline.moments, *_quiet_peaks(outline)):
        # The eye goes to the greatest single thing near a peak, and takes the shot to be of that.
        heat = outline.between(moment.time - 1.5, moment.time + 1.5)
        draws = heat[:, PEAK] * nearness(heat[:, PLACE], moment.place, 2 * reach)
        if draws.max() > _OUTSHINING * moment.strength:
            greatest = moment_of(heat[draws.argmax()], outline.kinds, outline.world)
            moment = greatest._replace(kind=crowd_kind(greatest.kind), strength=moment.strength)
        layout = outline.layout(moment.time - 0.5)
        near = np.linalg.norm(layout.positions - moment.place, axis=1) < reach
        sides = np.sort(np.unique(layout.teams[near], return_counts=True)[1])[::-1] / (0.04 * len(near) + 1)
        drama = 0.1 + float(np.minimum(sides[:2], 1).sum()) if layout.crowded else 1
        rated.append(moment._replace(strength=moment.strength * drama * (_SPECTACLE if moment.spectacular else 1)))
    return sorted((favouring_winner(each, outline.result) for each in rated), key=lambda each: each.time)


def winning_move(outline: Outline) -> list[Moment]:
    """Return where a board last changed before the game named its winner, as the strongest moment of all."""
    _, winner, decided = outline.result
    changed = [each for each in outline.layouts_between(decided - 1, decided) if (each.moved | each.born).any()]
    if winner is None or not changed:
        return []
    layout = min(changed, key=lambda each: (each.time < decided, abs(each.time - decided)))
    rows = (layout.moved | layout.born) & (layout.teams == winner)
    if not 0 < rows.sum() <= 2:  # where many move at once, no one move wins
        return []
    strength = 10 * max((each.strength for each in outline.moments), default=1)
    return [Moment(decided, layout.positions[rows].mean(axis=0), strength, WINNING_MOVE, team=winner)]


def _quiet_peaks(outline: Outline) -> Iterator[Moment]:
    """Yield the busiest place of every few seconds that is away from the peaks, which may be all of one kind."""
    reach = fight_radius(outline.world)
    times, places = (np.array([getattr(each, name) for each in outline.moments]) for name in ("time", "place"))
    for start in np.arange(float(outline.start), float(outline.end), _QUIET_SECONDS).tolist():
        heat = outline.between(start, start + _QUIET_SECONDS)
        if len(heat) and len(times):
            busy = np.abs(times - start - _QUIET_SECONDS / 2) < _QUIET_SECONDS
            heat = heat[(np.linalg.norm(heat[:, None, PLACE] - places[busy], axis=2) > 2 * reach).all(axis=1)]
        if len(heat := heat[heat[:, PEAK] >= _LEAST_INTEREST]):
            row = heat[heat[:, WEIGHT].argmax()]
            moment = moment_of(row, outline.kinds, outline.world)
            strength = float(heat[:, WEIGHT] @ nearness(heat[:, PLACE], row[PLACE], 0.6 * reach))
            yield moment._replace(kind=crowd_kind(moment.kind), strength=strength)


def _margins(outline: Outline, winner: int) -> Floats | None:
    """Return how far the winner is ahead in each layout, if readouts have the teams' names."""
    names = [name.casefold() for name in outline.world.stage.team_names]
    scores = [{name.casefold(): value for name, value in each.scores.items()} for each in outline.layouts]
    rivals = [name for number, name in enumerate(names) if number != winner and name in scores[-1]]
    if not (0 <= winner < len(names) and names[winner] in scores[-1] and rivals):
        return None
    return np.array([each.get(names[winner], 0) - max(each.get(name, 0) for name in rivals) for each in scores])


def varied(moments: Sequence[Moment], shown: Sequence[Moment], count: int, reach: float) -> list[tuple[float, Moment]]:
    """Return the most appealing moments, and their appeal. Each takes some from those of its kind and at its place."""
    if not moments:
        return []
    strengths, times = (np.array([getattr(each, name) for each in moments]) for name in ("strength", "time"))
    places, kinds = np.array([each.place for each in moments]), np.array([each.kind for each in moments])
    performers = np.array([(*each.performers, -1)[0] for each in moments])
    worths, staleness = np.sqrt(strengths / (strengths.max() or 1)), np.ones(len(moments))

    def show(moment: Moment) -> None:
        distances = np.linalg.norm(places - moment.place, axis=1)
        staleness[kinds == moment.kind] += _SAME_KIND
        staleness[distances <= reach] += _SAME_PLACE
        staleness[np.isin(performers, moment.performers)] += _SAME_PERFORMER
        worths[(distances <= 2.5 * reach) & (np.abs(times - moment.time) < _AT_ONCE_SECONDS)] = 0

    for moment in shown:
        show(moment)
    ranked: list[tuple[float, Moment]] = []
    while len(ranked) < count and (appeals := worths / staleness).max() > 0:
        ranked.append((float(appeals.max()), moments[int(appeals.argmax())]))
        show(ranked[-1][1])
    return ranked
