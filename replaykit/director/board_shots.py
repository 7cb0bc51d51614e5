"""Films a board: all of it, upright and steady, with a few moves in to decisive moments."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np

from replaykit.camera.composition import Area
from replaykit.core.columns import Floats
from replaykit.director.cuts import Cut, Role
from replaykit.director.moments import MOTION, Moment
from replaykit.director.outline import Outline
from replaykit.director.reel import Reel
from replaykit.director.rhythm import on_beats
from replaykit.director.setups import Setup, clear_area, metres, point
from replaykit.director.story import varied
from replaykit.scene.camera import PARALLEL_FOV, Camera, view_extents

_FOV = 28
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_HOOK_SECONDS, _RESULT_SECONDS = Fraction(2), Fraction(7, 2)
_MOVE_SECONDS = (Fraction(7, 2), Fraction(9, 2), Fraction(4))
_STRONGEST_SECONDS = Fraction(11, 2)
_LEAST_WHOLE_SECONDS = Fraction(5, 2)
_APART_SHARE = 0.15
_REEL_SECONDS_A_MOVE, _MATCH_SECONDS_A_MOVE = 11, 20
_GLIDE_SECONDS = Fraction(9, 10)
_CLOSE_SIZES = 2.6


def board_cuts(reel: Reel, length: Fraction | None, beats: Sequence[Fraction]) -> list[Cut]:
    """A reel runs through the whole match, and so hurries between its moves in. The film has no jump in time."""
    moments = [each for each in reel.moments if each.kind != MOTION]
    strongest = max(moments, key=lambda each: each.strength, default=None)
    total = reel.end - reel.start if length is None else length
    hooked = length is not None and strongest is not None and total >= 14
    ending = min(_RESULT_SECONDS, total / 3)
    span, room = (reel.start, reel.end - ending), total - ending - _HOOK_SECONDS * hooked
    if span[1] - span[0] < room or (hooked and span[1] - span[0] == room):
        hooked, room = False, total - ending
    first = [each for each in (reel.turning_point, strongest) if each and each.kind != MOTION]
    ranked = [*first, *(moment for _, moment in varied(moments, first, 60, reel.reach))]
    moves: list[Cut] = []
    for moment in ranked:
        if len(moves) < room / (_MATCH_SECONDS_A_MOVE if length is None else _REEL_SECONDS_A_MOVE) - 0.5:
            tried = sorted([*moves, _move(reel, moment, strongest, len(moves))], key=lambda cut: cut.start)
            moves = tried if _whole_seconds(tried, span, room) else moves
    wholes = [
        Cut(start, seconds)
        for start, seconds in zip(
            [span[0], *(each.end for each in moves)], _whole_seconds(moves, span, room), strict=True
        )
    ]
    cuts = [cut for pair in zip(wholes, [*moves, Cut(span[1], ending, role="result")], strict=True) for cut in pair]
    if hooked:
        shown = [moment for cut in moves for moment in cut.moments]
        spare = [each for each in ranked if each.spectacular and all(each is not other for other in shown)]
        cuts.insert(0, reel.placed(Cut(reel.start, _HOOK_SECONDS, [*spare, *ranked][:1], role="hook"), 0.35))
    return _retimed(cuts, reel, total, beats, real_time=length is None)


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
            timed.append(replace(cut, moments=[each for each in cut.moments if cut.start < each.time < cut.end]))
    for number, (cut, following) in enumerate(pairwise([] if real_time else timed)):
        if cut.role == "middle" and not cut.moments:
            start = timed[number - 1].end if number and timed[number - 1].role != "hook" else reel.start
            speed = Fraction(math.floor(1000 * max(following.start - start, Fraction(0)) / cut.duration), 1000)
            timed[number] = replace(cut, start=start, ramp=[] if speed == 1 else [(Fraction(0), speed)])
    return timed


class BoardShots:
    def __init__(self, outline: Outline, aspect: float) -> None:
        self._world, self._aspect = outline.world, aspect
        low = np.min([each.everyone.centre - each.everyone.halves for each in outline.layouts], axis=0)
        high = np.max([each.everyone.centre + each.everyone.halves for each in outline.layouts], axis=0)
        self._middle, self._halves = (low + high) / 2, (high - low) / 2
        self._flat = self._halves[1] < 0.2 * self._world.actor_size and not self._world.upright

    def shoot(self, cuts: Sequence[Cut]) -> list[Setup]:
        setups: list[Setup] = []
        for cut in cuts:
            area = clear_area(self._aspect, titled=bool(cut.caption))
            keys = self._close(cut.moments[0], area) if cut.moments else self._camera(self._middle, self._halves, area)
            if setups and setups[-1].cut.role != "hook" and not keys.items() <= setups[-1].keys.items():
                keys["transition"] = {"glide": f"{float(round(min(_GLIDE_SECONDS, cut.duration / 3), 2)):g}s"}
            setups.append(Setup(cut, "move in" if cut.moments else "whole board", keys))
        return setups

    def _close(self, moment: Moment, area: Area) -> dict[str, Any]:
        """Frame some cells round a moment. Near an edge, the frame stays over the board."""
        halves = np.minimum(self._halves, max(_CLOSE_SIZES * self._world.actor_size, 0.2 * self._halves.max()))
        room = self._halves - 0.7 * halves
        middle = np.clip(moment.place, self._middle - room, self._middle + room)
        return self._camera(middle, halves, area)

    def _camera(self, middle: Floats, halves: Floats, area: Area) -> dict[str, Any]:
        world = self._world
        pitch = -90 if self._flat else -4 if world.upright else -58 if self._aspect > 1 else -72
        fov = PARALLEL_FOV if self._flat else math.radians(_FOV)
        facing = Camera(middle, world.front + math.pi, math.radians(pitch), fov, 1)
        camera = _fitted(facing, middle + _CORNERS * halves, area, self._aspect)
        scale, axes = world.actor_size, world.stage.axes
        if self._flat:
            span = metres(2 * camera.focus * math.tan(fov / 2), scale)
            return {"top": {"of": point(camera.target, scale, axes), "span": span}}
        position = camera.position.copy()
        position[1] = max(position[1], float(world.ground(*position[::2])) + scale / 2)
        return {
            "fixed": {
                "position": point(position, scale, axes),
                "look_at": point(camera.target, scale, axes),
                "fov": _FOV,
            }
        }


def _fitted(facing: Camera, points: Floats, area: Area, aspect: float) -> Camera:
    """Move a camera, without turning it, to where some points just fill a part of its picture."""
    seen, extents = facing.relative(points), np.array(view_extents(facing.fov, aspect))
    lows, highs = (2 * np.array([(area.left, 1 - area.bottom), (area.right, 1 - area.top)]) - 1) * extents
    least, most = (seen[:, :2] - lows * seen[:, 2:]).min(axis=0), (seen[:, :2] - highs * seen[:, 2:]).max(axis=0)
    depth = float(((least - most) / (highs - lows)).min())
    shift = np.append((least + most + (lows + highs) * depth) / 2, depth)
    return replace(facing, position=facing.position + shift @ facing.axes, focus=-depth)
