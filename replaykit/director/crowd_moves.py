"""The ways in which a camera can move round a place in a crowd, and each as a script's rig."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from replaykit.analysis.action import fight_radius
from replaykit.camera.riding import CHASE_FILL
from replaykit.camera.rigs import fitting_distance
from replaykit.camera.script_rigs import USUAL_FOV
from replaykit.camera.spelling import metres, point
from replaykit.core.columns import Floats
from replaykit.director.choices import way
from replaykit.director.cuts import Cut
from replaykit.director.outline import Outline
from replaykit.scene.world import World

SIZES = {"close": 0.4, "mid": 0.8, "wide": 1.7}
"""The radius that each size of shot frames, in fights."""


class Style(NamedTuple):
    """A kind of move. Angles are in degrees, and a pair is at its start and its end.

    Attributes:
        pitches: to try for a close shot, of which the first looks best. Wider shots look further down.
        turn: how far round it goes in a second.
        reaches: its distances, against the one that fits.
        climb: what it adds to its pitch.
        slide: how far it goes sideways in a second, in distances.
        rarity: how much less often than others it is wanted.
        upright: whether it suits action that is seen from the front.
    """

    rig: str
    sizes: tuple[str, ...]
    pitches: tuple[int, ...]
    fov: float = USUAL_FOV
    turn: float = 0
    reaches: tuple[float, float] = (1, 1)
    climb: tuple[float, float] = (0, 0)
    slide: float = 0
    rarity: float = 0
    upright: bool = True


STYLES = {
    "low dolly": Style("path", ("close",), (6, 10, 16), fov=50, reaches=(0.85, 0.85), slide=0.085, upright=False),
    "orbit": Style("orbit", tuple(SIZES), (11, 22, 38), turn=4, reaches=(1.05, 0.95)),
    "long lens": Style("fixed", ("close", "mid"), (8, 14, 24), fov=20),
    "push in": Style("path", ("close", "mid"), (12, 22, 34), reaches=(1.3, 0.85)),
    "crane": Style("path", tuple(SIZES), (5, 12, 24), reaches=(0.7, 1.15), climb=(0, 14), upright=False),
    "top down": Style("top", ("mid",), (90,), reaches=(0.95, 0.8), rarity=0.7, upright=False),
}

_SHARES = np.linspace(0, 1, 5)
_BEARINGS = np.radians(np.arange(0, 360, 20))
_FRONT_BEARINGS = np.radians([-32, -16, 0, 16, 32])
_SOLDIER_ZOOM, _SOLDIER_PITCH, _SOLDIER_FOV = 0.75, 16, 55


class Move(NamedTuple):
    """Where a camera stands and looks at five times across a shot. `unit` is the actor that it rides with."""

    style: str
    size: str
    fov: float
    eyes: Floats
    looks: Floats
    unit: int | None = None

    @property
    def bearings(self) -> Floats:
        offsets = self.eyes - self.looks
        return np.arctan2(offsets[..., 0], offsets[..., 2])

    @property
    def span(self) -> float:
        """How much of the world the picture's shorter side holds, midway."""
        return 2 * math.tan(self.fov / 2) * math.dist(self.eyes[2], self.looks[2])


class Moves(NamedTuple):
    """Some moves of one style and size, and how much each is preferred."""

    style: str
    size: str
    fov: float
    eyes: Floats
    looks: Floats
    preferences: Floats
    units: list[int] | None = None

    @property
    def bearings(self) -> Floats:
        offsets = self.eyes - self.looks
        return np.arctan2(offsets[..., 0], offsets[..., 2])

    @property
    def reaches(self) -> Floats:
        return np.asarray(np.linalg.norm(self.eyes[:, 0] - self.looks[:, 0], axis=1))

    def pick(self, number: int) -> Move:
        unit = self.units[number] if self.units else None
        return Move(self.style, self.size, self.fov, self.eyes[number], self.looks[number], unit)


def moves_of(
    name: str, size: str, centre: Floats, radius: float, cut: Cut, number: int, world: World, aspect: float
) -> Moves:
    """Return a style's moves from every side. `number` is the shot's, so that they do not all go the same way."""
    style, seconds = STYLES[name], float(cut.duration) * (-1) ** (number // 2) * (0.5 if world.upright else 1)
    pitches = np.array([6] if world.upright else style.pitches, float)
    pitches += 0 if world.upright else 6 * list(SIZES).index(size) + (14 if aspect < 1 else 0)
    sides = _FRONT_BEARINGS + world.front if world.upright else _BEARINGS
    if style.rig == "top":
        pitches, sides = np.array([89.9]), np.array([world.front])
    fitted = [
        fitting_distance(radius, math.radians(USUAL_FOV), pitch, aspect, upright=world.upright)
        for pitch in np.radians(pitches)
    ]
    lens = math.tan(math.radians(USUAL_FOV) / 2) / math.tan(math.radians(style.fov) / 2)
    ranks, sides = np.tile(np.arange(len(pitches)), len(sides))[:, None], sides.repeat(len(pitches))[:, None]
    distances = np.array(fitted)[ranks] * lens * np.interp(_SHARES, (0, 1), style.reaches)
    slopes = np.radians(pitches[ranks] + np.interp(_SHARES, (0, 1), style.climb))
    bearings = sides + math.radians(style.turn * seconds * (1.8 if cut.slow else 1)) * (_SHARES - 0.5)
    eyes = way(bearings) * (distances * np.cos(slopes))[..., None]
    eyes[..., 1] = distances * np.sin(slopes)
    slides = way(sides + math.pi / 2) * (distances * style.slide * seconds * (_SHARES - 0.5))[..., None]
    if style.rig == "path":  # between two keys it goes straight
        eyes = eyes[:, :1] + (eyes[:, -1:] - eyes[:, :1]) * _SHARES[:, None]
    return Moves(
        name, size, math.radians(style.fov), centre + eyes + slides, centre + 0.3 * slides, -0.12 * ranks[:, 0]
    )


def soldier_move(cut: Cut, outline: Outline, aspect: float) -> Moves | None:
    """Return the ways of riding behind an actor that runs toward a cut's blast, and lives through the shot."""
    world, layouts = outline.world, outline.layouts_between(float(cut.start) - 0.5, float(cut.end) + 0.5)
    seen_often = np.diff([each.time for each in layouts]).max(initial=0) <= 1.1
    if world.upright or not seen_often or not any(each.spectacular for each in cut.moments[:1]):
        return None
    blast, reach, size = cut.moments[0].place, fight_radius(world), world.actor_size
    ids = layouts[0].ids[np.abs(np.log(np.maximum(layouts[0].sizes, 1e-9) / size)) < 0.3]
    for layout in layouts:
        ids = np.intersect1d(ids, layout.ids)
    rows = [np.intersect1d(ids, layout.ids, return_indices=True)[2] for layout in layouts]
    paths = np.stack([layout.positions[each] for layout, each in zip(layouts, rows, strict=True)], axis=1)
    headings = np.stack([layout.headings[each] for layout, each in zip(layouts, rows, strict=True)], axis=1)
    toward = np.arctan2(*(blast - paths).transpose(2, 0, 1)[::2])
    gaps, runs = np.linalg.norm(blast - paths, axis=2), np.linalg.norm(paths[:, -1] - paths[:, 0], axis=1) / size
    facing = np.cos(headings - toward).min(axis=1, initial=1)
    fit = (facing > math.cos(math.radians(35 if aspect > 1 else 20))) & (gaps.min(axis=1, initial=np.inf) > 0.2 * reach)
    fit &= gaps.mean(axis=1) < 1.1 * reach
    if not fit.any():
        return None
    times = (
        np.interp(cut.samples(len(_SHARES))[1], [each.time for each in layouts], range(len(layouts)))
        .round()
        .astype(int)
    )
    places, ways = paths[fit][:, times], way(headings[fit][:, times])
    out = size / (2 * CHASE_FILL * math.tan(math.radians(_SOLDIER_FOV) / 2)) / _SOLDIER_ZOOM
    eyes = places - out * ways + np.array([0, size / 2 + out * math.tan(math.radians(_SOLDIER_PITCH)), 0])
    looks = places + 2 * out * ways + np.array([0, size / 2, 0])
    preferences = 0.5 + 0.1 * np.minimum(runs[fit], 6) - 0.3 * gaps[fit].mean(axis=1) / reach
    return Moves("soldier", "close", math.radians(_SOLDIER_FOV), eyes, looks, preferences, ids[fit].tolist())


def move_keys(move: Move, duration: Fraction, world: World) -> dict[str, Any]:
    """Return the rig that makes a move."""
    if move.unit is not None:
        keys = {"pitch": -_SOLDIER_PITCH, "zoom": _SOLDIER_ZOOM, "look_ahead": 1, "smoothing": 1.2}
        return {"chase": {"target": {"unit": move.unit}, **keys}}
    rig, axes, offsets = STYLES[move.style].rig, world.stage.axes, (move.eyes - move.looks)[[0, -1]]
    scale = min(move.span, 10 * world.actor_size)
    eyes, looks = ([point(each, scale, axes) for each in some[[0, -1]]] for some in (move.eyes, move.looks))
    lens = {} if STYLES[move.style].fov == USUAL_FOV else {"fov": STYLES[move.style].fov}
    if rig == "top":
        return {
            "top": {
                "of": looks[0],
                "span": [metres(2 * math.tan(move.fov / 2) * each, scale) for each in offsets[:, 1]],
            }
        }
    if rig == "fixed":
        return {"fixed": {"position": eyes[0], "look_at": looks[0], **lens}}
    if rig == "path":
        first = {"at": "0s", "position": eyes[0], "look_at": looks[0], **lens}
        return {"path": [first, {"at": f"{float(duration):g}s", "position": eyes[1], "look_at": looks[1]}]}
    first_bearing, last_bearing = np.degrees(np.unwrap(move.bearings))[[0, -1]].round().astype(int).tolist()
    return {
        "orbit": {
            "around": looks[0],
            "radius": [metres(each, scale) for each in np.linalg.norm(offsets[:, ::2], axis=1)],
            "height": [metres(each, scale) for each in offsets[:, 1]],
            "start": first_bearing,
            "degrees": last_bearing - first_bearing,
        }
    }
