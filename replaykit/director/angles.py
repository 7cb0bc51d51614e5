"""Where to put the camera for a shot: try many places, and take the one that sees most and cuts best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from replaykit.analysis.action import fight_radius, hottest, nearness, travel_together
from replaykit.analysis.sight import over_ground
from replaykit.camera.rigs import fitting_distance
from replaykit.camera.script import USUAL_FOV
from replaykit.core.columns import Floats
from replaykit.director.cuts import Cut
from replaykit.director.outline import AXIS, PLACE, WEIGHT, Outline
from replaykit.scene.camera import framed_from

# For each size: the radius that it frames, in fights, and the pitches to try, of which the first looks best.
SIZES = {"close": (0.42, (11, 22, 38)), "mid": (0.85, (17, 28, 45)), "wide": (1.9, (22, 34, 50))}
_RHYTHM = ("wide", "mid", "close", "mid", "close")
_BEARINGS = np.radians(np.arange(0, 360, 20))
_FRONT_BEARINGS = np.radians([-32, -16, 0, 16, 32])
_DEGREES_PER_SECOND = 3.2
_SURROUNDINGS = 0.3 * np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_PUSH = 0.06
_MEMORY_SHOTS = 8
_LEAST_TURN = math.radians(30)
_FOV = math.radians(USUAL_FOV)


@dataclass(frozen=True)
class Angle:
    """A short arc round a point. `bearings` and `reaches` are at its start and end; `line` is that of the action."""

    size: str
    centre: Floats
    bearings: tuple[float, float]
    reaches: tuple[float, float]
    height: float
    line: float | None


class _ShotContent(NamedTuple):
    """What a shot is of: weighted points, of which the moments come first."""

    centre: Floats
    points: Floats
    weights: Floats
    least_radius: float
    line: float | None


def choose_angle(outline: Outline, cut: Cut, earlier: Sequence[Angle | None], aspect: float) -> Angle | None:
    """Choose the angle that follows the `earlier` ones. Return None if no one place holds the action."""
    number, before = len(earlier) + 1, earlier[-1] if earlier else None
    if (content := _shot_content(outline, cut)) is None:
        return None
    world, layout = outline.world, outline.layout(float(cut.start))
    reach = fight_radius(world)
    wanted = ("close", "mid")[number % 3 == 2] if cut.ramp else _RHYTHM[number % len(_RHYTHM)]
    turn = math.radians(_DEGREES_PER_SECOND * float(cut.duration) * (2 if cut.ramp else 1)) * (-1) ** (number // 2)
    turn /= 2 if world.upright else 1
    push = _PUSH * (1, 1, -1)[number % 3]

    rows = []
    for place, (size, (fights, pitches)) in enumerate(SIZES.items()):
        radius = max(min(fights * reach, layout.everyone.radius), content.least_radius * (1 + 0.2 * place))
        for rank, pitch in enumerate(np.radians((6,) if world.upright else pitches)):
            distance = fitting_distance(radius, _FOV, pitch, aspect, upright=world.upright)
            preference = -0.12 * rank - 0.3 * (size != wanted) - 0.25 * (before is not None and size == before.size)
            bearings = _FRONT_BEARINGS + world.front if world.upright else _BEARINGS
            rows += [
                (place, bearing, distance * math.cos(pitch), distance * math.sin(pitch), preference)
                for bearing in bearings
            ]
    places, bearings, reaches, heights, scores = np.array(rows).T
    # Each candidate is judged at the start, middle and end of its arc.
    arcs, outs = (
        bearings[:, None] + turn * np.array([-0.5, 0, 0.5]),
        reaches[:, None] * (1 + push * np.array([1, 0, -1])),
    )
    eyes = content.centre + np.stack([outs * np.sin(arcs), heights[:, None] + 0 * outs, outs * np.cos(arcs)], axis=-1)

    seen = framed_from(eyes, content.centre, content.points, _FOV, aspect, margin=0.8)
    seen &= over_ground(world, eyes[:, :, None], content.points)
    scores = (
        scores + 4 * (seen @ content.weights).mean(axis=1) - _cramped(outline, eyes, content.centre, layout.landmarks)
    )
    if content.line is not None and not world.upright:
        # A slant across the line of fire shows both sides. Close up, that takes looking over one side's shoulders.
        scores -= 0.5 * np.abs(np.abs(np.sin(bearings - content.line)) - np.where(places == 0, 0.45, 0.8))
    for used in filter(None, earlier[-_MEMORY_SHOTS:]):
        if math.dist(used.centre, content.centre) < reach:
            scores -= (
                0.2 * (places == list(SIZES).index(used.size)) * np.maximum(np.cos(bearings - used.bearings[0]), 0) ** 4
            )
    if before and math.dist(before.centre, content.centre) < 2 * reach:
        alike = np.abs(np.log(reaches / before.reaches[1])) < math.log(1.5)
        scores -= 6 * (alike & (np.cos(arcs[:, 0] - before.bearings[1]) > math.cos(_LEAST_TURN)))
        if before.line is not None and not world.upright:
            scores -= 6 * (np.sin(arcs[:, 0] - before.line) * math.sin(before.bearings[1] - before.line) <= 0.02)
    best = int(scores.round(6).argmax())
    ends = (float(arcs[best, 0]), float(arcs[best, 2])), (float(outs[best, 0]), float(outs[best, 2]))
    return Angle(list(SIZES)[int(places[best])], content.centre, *ends, float(heights[best]), content.line)


def _shot_content(outline: Outline, cut: Cut) -> _ShotContent | None:
    world, heat = outline.world, outline.between(float(cut.start), float(cut.end))
    if not len(heat):
        return None
    reach = fight_radius(world)
    spheres = [outline.layout(float(time)).everyone for time in (cut.start, (cut.start + cut.end) / 2, cut.end + 4)]
    only_motion = all(moment.kind == "motion" for moment in cut.moments) and spheres[0].radius < reach / 2
    if travel_together(spheres, reach) or (only_motion and not outline.layout(float(cut.start)).crowded):
        return None
    peaks = np.array([moment.place for moment in cut.moments]).reshape(-1, 3)
    shares = np.array([moment.strength**2 for moment in cut.moments])
    shares /= shares.sum() or 1
    anchor = shares @ peaks if cut.moments else hottest(heat[:, PLACE], heat[:, WEIGHT], reach)
    near = nearness(heat[:, PLACE], anchor, 1.2 * reach) + 1e-12
    weights = heat[:, WEIGHT] * near
    centre = 0.6 * anchor + 0.4 * weights @ heat[:, PLACE] / weights.sum()
    centre[1] = max(centre[1], float(world.ground(centre[0], centre[2])) + 0.6 * world.actor_size)
    top = np.argsort(-weights, kind="stable")[:10]
    least = 2 * world.actor_size
    if not (layout := outline.layout(float(cut.start))).crowded:  # among a few actors, each matters
        centre = (centre + layout.everyone.centre) / 2
        least = max(float(np.linalg.norm(heat[top, PLACE] - centre, axis=1).max()) + world.actor_size, least)
    cosine, sine = near @ heat[:, AXIS]
    return _ShotContent(
        centre,
        np.vstack([peaks, (peaks[:, None] + reach * _SURROUNDINGS).reshape(-1, 3), heat[top, PLACE]]),
        np.concatenate([0.6 * shares, 0.05 * shares.repeat(4), 0.2 * weights[top] / weights[top].sum()]),
        least,
        math.atan2(sine, cosine) / 2 if cosine or sine else None,
    )


def _cramped(outline: Outline, eyes: Floats, centre: Floats, landmarks: Floats) -> Floats:
    """Return a penalty for each candidate whose foreground is ground or a landmark."""
    world = outline.world
    way = centre - eyes
    distances = np.linalg.norm(way, axis=-1, keepdims=True)
    aside = np.cross(way, (0, 1, 0))
    probes = np.stack(
        [
            eyes + way * ahead + aside * side
            for ahead, side in ((0, 0), (0.2, -0.12), (0.2, 0.12), (0.4, -0.2), (0.4, 0.2))
        ],
        axis=-2,
    )
    rooms = probes[..., 1] - world.ground(probes[..., 0], probes[..., 2])
    penalty = 2 * np.maximum(1 - rooms / (0.09 * distances), 0).mean(axis=-1) + 20 * (
        rooms[..., 0] < world.actor_size / 2
    )
    offsets = landmarks[:, :3] - eyes[..., None, :]
    along = (offsets * way[..., None, :]).sum(axis=-1) / distances**2
    apart = np.linalg.norm((offsets - along[..., None] * way[..., None, :])[..., ::2], axis=-1)
    in_front = (along > -0.1) & (along < 0.9) & (apart < 0.4 * landmarks[:, 3] + 0.25 * along * distances)
    looming = np.minimum(landmarks[:, 3] / (np.maximum(along, 0.05) * distances), 1)
    return np.asarray((penalty + 1.5 * (in_front * looming).sum(axis=-1)).max(axis=1))
