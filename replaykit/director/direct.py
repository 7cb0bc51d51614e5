"""The director: works out the kind of match, cuts it, gives each cut a camera, and writes the shots."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from replaykit.analysis.action import fight_radius
from replaykit.core.errors import UsageError
from replaykit.core.options import Size
from replaykit.core.progress import Progress, no_progress
from replaykit.core.times import format_time
from replaykit.director.board_cuts import board_cuts
from replaykit.director.board_shots import BoardShots
from replaykit.director.choices import Choice
from replaykit.director.crowd_shots import CrowdShots
from replaykit.director.cuts import Cut, in_real_time, marks_of
from replaykit.director.events import subject_moments
from replaykit.director.headlines import headline
from replaykit.director.kinds import bodies_of, kind_of
from replaykit.director.moments import Moment
from replaykit.director.outline import Outline
from replaykit.director.performers import follow_performers
from replaykit.director.reel import Reel
from replaykit.director.rhythm import reel_slots
from replaykit.director.robot_rig import robot_rig
from replaykit.director.story import rated_moments, turning_point, winning_move
from replaykit.director.subject_shots import SubjectShots
from replaykit.sampling.match import Match, MatchInfo

_OPENING_SECONDS = Fraction(3)
_SHORTEST_REEL_SECONDS = 1
_TITLE_SECONDS = 3


@dataclass(frozen=True)
class DirectorOptions:
    """What the director is asked for.

    Attributes:
        highlights: the exact length of a reel, or None for the whole match in real time.
        kind: of match, in place of the game's word or the director's own finding.
        beats: the film times at which cuts should fall.
    """

    size: Size
    highlights: Fraction | None = None
    kind: str | None = None
    beats: Sequence[Fraction] = ()

    def check(self, info: MatchInfo) -> None:
        length = info.end - info.start
        if self.highlights is not None and not _SHORTEST_REEL_SECONDS <= self.highlights <= length:
            raise UsageError(
                f"--highlights is {format_time(self.highlights)}; give from 1s to the match's {format_time(length)}"
            )


class PlannedShot(NamedTuple):
    """A shot as a script has it, and why it is there."""

    shot: dict[str, Any]
    reason: str


class Direction(NamedTuple):
    """The kind of match that it was taken for, and the shots."""

    kind: str
    plan: list[PlannedShot]

    @property
    def shots(self) -> list[dict[str, Any]]:
        return [shot for shot, _ in self.plan]


def direct(match: Match, outline: Outline, options: DirectorOptions, progress: Progress = no_progress) -> Direction:
    info = match.info
    options.check(info)
    kind = "picture" if info.draws_itself else options.kind or info.stage.kind or kind_of(outline)
    if kind == "robot" and options.highlights is None:
        return Direction(kind, [PlannedShot({"name": "the run"} | robot_rig([outline]), "From start to end.")])
    too_short = info.end - info.start < 3 * _OPENING_SECONDS and kind != "board"
    if options.highlights is None and (info.draws_itself or too_short):
        rig = {} if info.draws_itself else {"orbit": {"around": "all"}}
        return Direction(kind, [PlannedShot({"name": "the match"} | rig, "From start to end.")])
    moments, reach, shoot, winner, winners_name = _approach(kind, match, outline, options, progress)
    reel = Reel(info.start, info.end, moments, turning_point(outline, moments, winner), reach)
    if kind == "board":
        cuts = board_cuts(reel, options.highlights, options.beats)
    elif options.highlights is None:
        cuts = _whole_match(reel, options.beats)
    else:
        cuts = reel.cuts(reel_slots(options.highlights, options.beats))
    if cuts[-1].role == "result":
        cuts[-1] = replace(cuts[-1], caption=headline(winners_name or _winning_team(outline), "win"))
    return Direction(kind, _written(shoot(cuts), info, is_reel=options.highlights is not None))


class _Approach(NamedTuple):
    """How a kind of match is filmed.

    Attributes:
        reach: how near two moments are to be at one place.
        shoot: finds the cameras.
        winner, winners_name: in a race, the performer that wins it.
    """

    moments: list[Moment]
    reach: float
    shoot: Callable[[Sequence[Cut]], list[Choice]]
    winner: int | None = None
    winners_name: str = ""


def _approach(kind: str, match: Match, outline: Outline, options: DirectorOptions, progress: Progress) -> _Approach:
    world, aspect, whole = outline.world, options.size[0] / options.size[1], options.highlights is None
    if kind == "picture":
        return _Approach(outline.moments, fight_radius(world), _as_it_draws_itself)
    if kind == "board":
        return _Approach(
            [*rated_moments(outline), *winning_move(outline)], 3 * world.actor_size, BoardShots(outline, aspect).shoot
        )
    has_subjects = kind in ("subjects", "robot")
    if has_subjects and (lineup := follow_performers(match, outline, bodies_of(outline), progress)).performers:
        shots = SubjectShots(match, outline, lineup, options.size, progress)
        moments, winner = subject_moments(outline, lineup), lineup.winner(outline.result)
        name = lineup.performers[winner].name if lineup.is_race and winner is not None else ""
        return _Approach(moments, 3 * max(each.size for each in lineup.performers), shots.shoot, winner, name)
    moments = outline.moments if whole else rated_moments(outline)
    return _Approach(moments, fight_radius(world), CrowdShots(outline, aspect, whole_match=whole).shoot)


def _as_it_draws_itself(cuts: Sequence[Cut]) -> list[Choice]:
    return [Choice(cut, "picture", {}) for cut in cuts]


def _whole_match(reel: Reel, beats: Sequence[Fraction]) -> list[Cut]:
    """The match goes on to its last tick, so the result is shown over it."""
    marks = marks_of(reel.start, reel.end, [reel.start + beat for beat in beats])
    first = min(range(1, len(marks)), key=lambda number: abs(marks[number] - reel.start - _OPENING_SECONDS))
    *middle, last = in_real_time(reel.moments, marks[first:], reel.reach)
    return [Cut(reel.start, marks[first] - reel.start, role="opening"), *middle, replace(last, role="result")]


def _winning_team(outline: Outline) -> str:
    winner, names = outline.result.winner, outline.world.stage.team_names
    return names[winner] if winner is not None and 0 <= winner < len(names) else ""


def _written(choices: Sequence[Choice], info: MatchInfo, *, is_reel: bool) -> list[PlannedShot]:
    plan, names, reached = [], Counter[str](), info.start
    for choice in choices:
        cut, name = choice.cut, _name(choice)
        names[name] += 1
        shot = {
            "name": name if names[name] == 1 else f"{name} {names[name]}",
            **cut.timing(info.tick_rate),
            **choice.keys,
        }
        # Out of the match's order, the scores and the clock would only confuse.
        if cut.role == "hook" or (cut.role == "climax" and cut.start < reached - 1):
            shot["hud"] = False
        else:
            reached = cut.end
        if cut.caption:
            shot["title"] = _title(cut)
        if is_reel and cut.role == "result":
            shot["fade_out"] = f"{float(round(min(cut.duration / 4, Fraction(1, 2)), 2)):g}s"
        plan.append(PlannedShot(shot, _reason(cut)))
    return plan


def _title(cut: Cut) -> dict[str, Any]:
    """The verdict stands over the last seconds, and any other caption from just before its moment."""
    seconds = float(cut.duration)
    if cut.role == "result":
        at = min(max(math.floor(seconds - _TITLE_SECONDS), 0) + 0.5, seconds * 0.6 + max(seconds - 6, 0) * 0.4)
        return {"text": cut.caption, "at": f"{at:.1f}s", "size": 0.09}
    moment = float(cut.clock.reaching(Fraction(cut.moments[-1].time)) or 0)
    at = max(min(moment - 0.3, seconds - 2), 0)
    return {"text": cut.caption, "at": f"{at:.1f}s"} | ({"duration": "2.5s"} if seconds - at > 3 else {})


def _name(choice: Choice) -> str:
    cut = choice.cut
    if cut.role != "middle":
        return f"the {cut.role}"
    of = " ".join(filter(None, [choice.subject, *(each.kind for each in cut.moments[:1])]))
    return f"{of}, {choice.style}" if of else choice.style


def _reason(cut: Cut) -> str:
    if not cut.moments:
        return {"opening": "Where it begins.", "result": "How it ends."}.get(cut.role, "Between the peaks.")
    moments = sorted(cut.moments, key=lambda each: each.time)
    return f"For {' and '.join(f'the {each.kind} at {format_time(round(each.time, 2))}' for each in moments)}."
