"""Writes the script: the map, the fights, and the result."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from replaykit.analysis.action import fight_radius
from replaykit.core.errors import UsageError
from replaykit.core.times import format_time
from replaykit.director import cuts
from replaykit.director.angles import Angle, choose_angle
from replaykit.director.cuts import Cut
from replaykit.director.outline import Outline
from replaykit.sampling.match import MatchInfo
from replaykit.scene.axes import Axes

_BOOKEND_SECONDS = Fraction(3)
_SHORTEST_REEL_SECONDS = 1
_NOUNS = dict.fromkeys(("shot", "hit", "death", "throw"), "fighting")


class PlannedShot(NamedTuple):
    """A shot as a script has it, and why it is there."""

    shot: dict[str, Any]
    reason: str


def direct(info: MatchInfo, outline: Outline, aspect: float, highlights: Fraction | None = None) -> list[PlannedShot]:
    """Plan the whole match in real time, or a reel of exactly the length of `highlights`."""
    start, end = info.start, info.end
    length = end - start if highlights is None else highlights
    if highlights is not None and not _SHORTEST_REEL_SECONDS <= highlights <= end - start:
        raise UsageError(
            f"--highlights is {format_time(highlights)}; give from 1s to the match's {format_time(end - start)}"
        )
    if highlights is None and (info.draws_itself or length < 3 * _BOOKEND_SECONDS):
        return [
            PlannedShot(
                {"name": "the match"} | ({} if info.draws_itself else {"orbit": {"around": "all"}}),
                "From start to end.",
            )
        ]
    bookend = _BOOKEND_SECONDS if length >= 3 * _BOOKEND_SECONDS else Fraction(0)
    reach = fight_radius(outline.world)
    if highlights is None:
        middle = cuts.in_real_time(outline.moments, start + bookend, end, reach)
    else:
        middle = cuts.highlights(outline.moments, start + bookend, end - bookend, length - 2 * bookend, reach)
    plan = list(_fights(info, outline, middle, aspect))
    if not bookend:
        return plan

    opening = {"name": "the field", **_timing(Cut(start, start + bookend, bookend), info.tick_rate)}
    opening |= _over_all(info, outline, zoom=[0.8, 0.95])
    if highlights is None:  # the fighting goes on to the last tick, so the result is shown over it
        closing, reason = plan.pop()
    else:
        opening["fade_in"] = "0.5s"
        closing = {"name": "", "from": f"end - {bookend}s", "duration": f"{bookend}s", "fade_out": "0.5s"}
        closing, reason = closing | _over_all(info, outline, zoom=[1.1, 0.85], ease="out"), "How it ends."
    closing["name"] = "the result"
    names = outline.world.stage.team_names
    if outline.winner is not None and 0 <= outline.winner < len(names):
        last_seconds = 0 if highlights else math.floor(middle[-1].duration - _BOOKEND_SECONDS)
        closing["title"] = {"text": f"{names[outline.winner]} wins", "at": f"{last_seconds + 0.5}s", "size": 0.09}
    return [PlannedShot(opening, "Where it all happens."), *plan, PlannedShot(closing, reason)]


def _fights(info: MatchInfo, outline: Outline, middle: list[Cut], aspect: float) -> Iterator[PlannedShot]:
    angles: list[Angle | None] = []
    for cut in middle:
        angles.append(angle := None if info.draws_itself else choose_angle(outline, cut, angles, aspect))
        shot = {"name": angle.size if angle else "everyone", **_timing(cut, info.tick_rate)}
        if angle is None:
            shot |= _over_all(
                info,
                outline,
                start=round(math.degrees(outline.world.front)) if outline.world.upright else 70 * len(angles) % 360,
            )
        else:
            shot |= {"orbit": _orbit(angle, info.stage.axes)} | (
                {"shake": {"blasts": 1}} if angle.size == "close" else {}
            )
        yield PlannedShot(shot, _reason(cut))


def _over_all(info: MatchInfo, outline: Outline, **keys: object) -> dict[str, Any]:
    pitch = {} if outline.world.upright else {"pitch": [-15, -22]}
    return {} if info.draws_itself else {"orbit": {"around": "all", **keys, **pitch}}


def as_yaml(plan: list[PlannedShot], heading: str, video: dict[str, str]) -> str:
    """Write a script with a comment over each shot, and each rig on one line."""
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    shots = CommentedSeq(CommentedMap((key, inline(value)) for key, value in shot.items()) for shot, _ in plan)
    for number, (_, reason) in enumerate(plan):
        shots.yaml_set_comment_before_after_key(number, before=_one_line(reason), indent=2)
    script = CommentedMap(({"video": inline(video)} if video else {}) | {"shots": shots})
    script.yaml_set_start_comment(_one_line(heading))
    yaml.dump(script, text := io.StringIO())
    return text.getvalue()


def _timing(cut: Cut, tick_rate: Fraction) -> dict[str, Any]:
    def spelled(time: Fraction, plain: str) -> str:
        """Milliseconds cannot hold every tick, and a film's length must be exact."""
        ticks = time * tick_rate
        return (
            plain
            if (time * 1000).denominator == 1
            else f"{ticks} ticks"
            if ticks.denominator == 1
            else f"{float(time):.9f}s"
        )

    timing: dict[str, Any] = {
        "from": spelled(cut.start, format_time(cut.start)),
        "duration": spelled(cut.duration, f"{float(cut.duration):g}s"),
    }
    if cut.ramp:
        timing["speed"] = [{"at": f"{float(at):g}s", "speed": float(speed)} for at, speed in cut.ramp]
    return timing


def _orbit(angle: Angle, axes: Axes) -> dict[str, Any]:
    digits = 2 - math.floor(math.log10(angle.reaches[0]))

    def metres(length: float) -> float:
        return round(float(length), digits) + 0.0 if digits > 0 else round(length)

    first, last = map(math.degrees, angle.bearings)
    return {
        "around": [metres(each) for each in axes.outward(angle.centre)],
        "radius": [metres(each) for each in angle.reaches],
        "height": metres(angle.height),
        "start": round(first),
        "degrees": round(last) - round(first),
    }


def _reason(cut: Cut) -> str:
    if not cut.moments:
        return "Between the peaks."
    return (
        "For "
        + " and ".join(
            f"the {_NOUNS.get(moment.kind, moment.kind)} at {format_time(round(moment.time, 1))}"
            for moment in cut.moments
        )
        + "."
    )


def inline(value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    node = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    node.fa.set_flow_style()
    return node


def _one_line(text: str) -> str:
    """Names come from files, and must not end a comment."""
    return "".join(each if each.isprintable() else " " for each in text)
