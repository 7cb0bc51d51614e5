"""What a shot of a crowd is of."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.analysis.action import fight_radius, hottest, nearness, travel_together
from replaykit.core.columns import Floats
from replaykit.director.cuts import Cut
from replaykit.director.moments import AXIS, FIGHTING, KIND, MOTION, PEAK, PLACE, WEIGHT
from replaykit.director.outline import Layout, Outline
from replaykit.scene.world import World

ONLOOKERS = 12
"""How many of the actors round a place stand for them all."""

_SURROUNDINGS = 0.3 * np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
_THRONG = 150
_FIREBALL_SIZES = 3.5


class Content(NamedTuple):
    """Points that should be seen, and how much each counts.

    Attributes:
        onlookers: how many of the last points are actors.
        throng: whether there are enough actors there to be worth seeing from far off.
        line: the bearing of the line of fire, if there is one.
    """

    centre: Floats
    points: Floats
    weights: Floats
    onlookers: int
    throng: bool
    least_radius: float
    line: float | None


def content_of(cut: Cut, outline: Outline, *, whole_match: bool) -> Content | None:
    """Return None if no one place holds the action."""
    reach, layout = fight_radius(outline.world), outline.layout(cut.key_time)
    if cut.role == "opening" and whole_match:
        return None
    spheres = [outline.layout(float(time)).everyone for time in (cut.start, cut.key_time, cut.end + 4)]
    if cut.role in ("opening", "result") and not cut.moments and layout.crowded:
        return None if spheres[0].radius < reach else _troops(layout, outline)
    heat = outline.between(float(cut.start), float(cut.end))
    only_motion = all(moment.kind == MOTION for moment in cut.moments) and spheres[0].radius < reach / 2
    if not len(heat) or travel_together(spheres, reach) or (only_motion and not layout.crowded):
        return None
    return _fight(cut, heat, layout, outline.world, whole_match=whole_match)


def fireballs(cut: Cut, outline: Outline) -> Floats:
    """Return where a camera would be engulfed during a cut, as rows of x, y, z and radius."""
    heat, interests = outline.between(float(cut.start) - 1, float(cut.end)), np.full(len(outline.kinds), np.inf)
    for kind, style in outline.world.stage.cue_styles.items():
        if style.effect == "explosion":
            interests[outline.kinds.index(kind)] = style.interest
    radii = _FIREBALL_SIZES * outline.world.actor_size * heat[:, PEAK] / interests[heat[:, KIND].astype(int)]
    return np.column_stack([heat[:, PLACE], radii]).compress(radii > 0, axis=0)


def _fight(cut: Cut, heat: Floats, layout: Layout, world: World, *, whole_match: bool) -> Content:
    reach, peaks = fight_radius(world), np.array([moment.place for moment in cut.moments]).reshape(-1, 3)
    shares = np.array([moment.strength**2 for moment in cut.moments])
    shares /= shares.sum() or 1
    anchor = shares @ peaks if cut.moments else hottest(heat[:, PLACE], heat[:, WEIGHT], reach)
    near = nearness(heat[:, PLACE], anchor, 1.2 * reach) + 1e-12
    weights = heat[:, WEIGHT] * near
    centre = 0.7 * anchor + 0.3 * weights @ heat[:, PLACE] / weights.sum()
    top, least = np.argsort(-weights, kind="stable")[:6], 2 * world.actor_size
    onlookers, throng = _onlookers(layout.positions, centre, reach), _is_throng(layout, centre, reach)
    if not layout.crowded:  # among a few actors, each matters
        centre = (centre + layout.everyone.centre) / 2
        least = max(float(np.linalg.norm(heat[top, PLACE] - centre, axis=1).max()) + world.actor_size, least)
    elif not (whole_match or throng) and len(onlookers) and all(each.kind == FIGHTING for each in cut.moments):
        # The middle of a small firefight is empty ground.
        centre = (centre + hottest(onlookers.astype(np.float64), np.ones(len(onlookers)), reach / 3)) / 2
    tall = layout.landmarks[np.linalg.norm(layout.landmarks[:, :3] - centre, axis=1) < reach / 2][:2]
    groups = (
        (peaks, 0.55 * shares),
        ((peaks[:, None] + reach * _SURROUNDINGS).reshape(-1, 3), 0.03 * shares.repeat(4)),
        (heat[top, PLACE], 0.13 * weights[top] / weights[top].sum()),
        (tall[:, :3] + tall[:, 3:] * (0, 0.9, 0), np.full(len(tall), 0.12)),
        (onlookers, np.full(len(onlookers), 0.2 / ONLOOKERS)),
    )
    points, worths = (np.concatenate(each) for each in zip(*groups, strict=True))
    cosine, sine = near @ heat[:, AXIS]
    line = math.atan2(sine, cosine) / 2 if cosine or sine else None
    return Content(_raised(centre, world), points, worths, len(onlookers), throng, least, line)


def _troops(layout: Layout, outline: Outline) -> Content:
    """Return where the winner's actors stand thickest. Its line runs from there to the middle of the field."""
    world, own, reach = outline.world, layout.teams == outline.result.winner, fight_radius(outline.world)
    places = layout.positions[own if own.any() else slice(None)].astype(np.float64)
    centre = _raised(hottest(places, np.ones(len(places)), reach / 3), world)
    points, (x, _, z) = _onlookers(places, centre, reach), world.centre - centre
    weights, throng = np.full(len(points), 1 / ONLOOKERS), _is_throng(layout, centre, reach)
    return Content(centre, points, weights, len(points), throng, 2 * world.actor_size, math.atan2(x, z))


def _raised(centre: Floats, world: World) -> Floats:
    lowest = float(world.ground(centre[0], centre[2])) + 0.6 * world.actor_size
    return np.array([centre[0], max(centre[1], lowest), centre[2]])


def _onlookers(places: Floats, centre: Floats, reach: float) -> Floats:
    near = places[np.linalg.norm(places - centre, axis=1) < 0.8 * reach]
    return np.asarray(near[np.linspace(0, len(near) - 1, min(len(near), ONLOOKERS)).astype(int)])


def _is_throng(layout: Layout, centre: Floats, reach: float) -> bool:
    near = np.count_nonzero(np.linalg.norm(layout.positions - centre, axis=1) < reach)
    return bool(near * layout.population > _THRONG * len(layout.ids))
