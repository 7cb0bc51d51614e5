"""Cameras for a board. They are upright and still, and all look the same way."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from replaykit.analysis.floor import ExtentMeter
from replaykit.camera.composition import Area
from replaykit.camera.spelling import metres, point
from replaykit.core.columns import Floats
from replaykit.director.choices import Choice, clear_area
from replaykit.director.cuts import Cut
from replaykit.director.kinds import is_lost
from replaykit.director.moments import Moment
from replaykit.director.outline import Outline
from replaykit.scene.actors import ActorTable
from replaykit.scene.camera import PARALLEL_FOV, Camera, view_extents

_FOV = 28
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_GLIDE_SECONDS = Fraction(9, 10)
_CLOSE_SIZES, _WIDEST_BOARD_SIZES = 2.6, 26


class BoardShots:
    def __init__(self, outline: Outline, aspect: float) -> None:
        self._world, self._aspect = outline.world, aspect
        low, high = _board_box(outline)
        self._middle, self._halves = (low + high) / 2, (high - low) / 2
        self._flat = self._halves[1] < 0.2 * self._world.actor_size and not self._world.upright

    def shoot(self, cuts: Sequence[Cut]) -> list[Choice]:
        choices: list[Choice] = []
        for cut in cuts:
            area = clear_area(self._aspect, titled=bool(cut.caption))
            keys = self._close(cut.moments[0], area) if cut.moments else self._camera(self._middle, self._halves, area)
            if choices and choices[-1].cut.role != "hook" and not keys.items() <= choices[-1].keys.items():
                keys["transition"] = {"glide": f"{float(round(min(_GLIDE_SECONDS, cut.duration / 3), 2)):g}s"}
            choices.append(Choice(cut, "move in" if cut.moments else "whole board", keys))
        return choices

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


def _board_box(outline: Outline) -> tuple[Floats, Floats]:
    """Return the lowest and the highest corner of all that is played, and of any scenery that is the board under it."""
    world, ends = outline.world, list[ArrayLike]()
    for layout in outline.layouts:
        if len(places := layout.positions[(kept := ~is_lost(layout.positions, layout.sizes, world))]):
            halves, (_, middle, _), (_, height, _) = (
                layout.sizes[kept, None] / 2,
                layout.everyone.centre,
                layout.everyone.halves,
            )
            low, high = (places - halves).min(axis=0), (places + halves).max(axis=0)
            ends += [(low[0], max(low[1], middle - height), low[2]), (high[0], min(high[1], middle + height), high[2])]
    ends += [] if world.grid_box is None else list(world.grid_box)
    ends = ends or [world.centre - world.radius, world.centre + world.radius]
    low, high = np.array(ends).min(axis=0), np.array(ends).max(axis=0)
    if world.stage.scenery:
        lows, highs = ExtentMeter(world.stage).measure(ActorTable.of(world.stage.scenery, world.stage))
        whole = np.minimum(low, lows.min(axis=0)), np.maximum(high, highs.max(axis=0))
        if np.ptp(whole, axis=0).max() < max(_WIDEST_BOARD_SIZES * world.actor_size, 1.3 * (high - low).max()):
            return whole
    return low, high


def _fitted(facing: Camera, points: Floats, area: Area, aspect: float) -> Camera:
    """Move a camera, without turning it, to where some points just fill a part of its picture."""
    seen, extents = facing.relative(points), np.array(view_extents(facing.fov, aspect))
    lows, highs = (2 * np.array([(area.left, 1 - area.bottom), (area.right, 1 - area.top)]) - 1) * extents
    least, most = (seen[:, :2] - lows * seen[:, 2:]).min(axis=0), (seen[:, :2] - highs * seen[:, 2:]).max(axis=0)
    depth = float(((least - most) / (highs - lows)).min())
    shift = np.append((least + most + (lows + highs) * depth) / 2, depth)
    return replace(facing, position=facing.position + shift @ facing.axes, focus=-depth)
