"""The one steady shot in which a robot is filmed."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from replaykit.director.outline import Outline
from replaykit.scene.actors import ActorTable
from replaykit.scene.boxes import world_boxes

_AHEAD_DEGREES = 25
_WALLS_SHARE = 0.3
_TALLNESSES, _PITCHES = (0.1, 0.4, 0.75), (-45, -27, -16)
"""A robot that is flat, by its height over its length, is seen from higher up."""


def robot_rig(outlines: Sequence[Outline], *, together: bool = False) -> dict[str, Any]:
    """It is beside the robot and a little ahead, so that one which goes along +x walks to the right.

    It stands still if the robot stays in one place in every match, as an arm does. The robot is the first team, if
    there is one, and `together` is whether one picture must hold all the matches.
    """
    first, teams = outlines[0], outlines[0].world.stage.team_names
    halves = np.array([layout.everyone.halves for layout in first.layouts])
    tallness = (halves[:, 1] / np.maximum(halves[:, ::2].max(axis=1), 1e-9)).max()
    pitch = _PITCHES[0] - 10 if _is_walled_in(first) else float(np.interp(tallness, _TALLNESSES, _PITCHES))
    robot = {"team": teams[0]} if teams and (first.opening.teams == 0).any() and not together else "all"
    orbit = {
        "around": "map" if all(map(_stays, outlines)) else robot,
        "start": round(math.degrees(first.world.stage.axes.front)) + _AHEAD_DEGREES,
        "degrees": 0,
        "pitch": round(pitch),
        "fov": 35,
    }
    return {"orbit": orbit}


def _is_walled_in(outline: Outline) -> bool:
    """Whether it starts inside scenery that is low and wide, as a maze is."""
    stage = outline.world.stage
    if not stage.scenery:
        return False
    scenery = ActorTable.of(stage.scenery, stage)
    middles, halves = world_boxes(scenery, scenery.by_id, stage)
    low, high = (middles - halves).min(axis=0), (middles + halves).max(axis=0)
    centre, (width, height, depth) = outline.layouts[0].everyone.centre, high - low
    return bool(((low < centre) & (centre < high)).all() and height < _WALLS_SHARE * min(width, depth))


def _stays(outline: Outline) -> bool:
    """Whether it goes no farther than half the width of all that is there at the start."""
    layouts = [layout for layout in outline.layouts if len(layout.ids)]
    centres = [each.positions[(each.teams == 0) | ~(each.teams == 0).any()].mean(axis=0) for each in layouts]
    return not layouts or bool(np.linalg.norm(np.ptp(centres, axis=0)) < layouts[0].everyone.radius)
