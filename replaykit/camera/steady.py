"""Keeps a rig's camera off the ground, and from flipping over as it passes above its target.

Both look a second ahead and behind, on a fixed grid of film times. So the camera starts to climb before it
meets a hill, and a frame does not depend on which others were drawn.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.rigs import RigOutput
from replaykit.core.columns import Floats
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

LOOK_AHEAD_SECONDS = 1.5

_STEP_SECONDS = 0.1
_REACH_STEPS = 12
_STEEP, _SHEER = math.radians(60), math.radians(80)
# Shares of the way from the target to the camera at which the ground must not block the view.
_SIGHT_LINE = np.linspace(0.1, 1, 19)
# A camera that only just cleared a hill would have half its picture full of it. This is a share of its distance.
_HEADROOM = 0.16


def clearance(world: World) -> float:
    return 0.4 * world.actor_size


def above_ground(camera: Camera, world: World, lift: float = 0.0, *, aimed: bool = False) -> Camera:
    """Raise a camera by `lift`, or by more if it would still be in the ground."""
    x, y, z = camera.position.tolist()
    lift = max(lift, float(world.ground(x, z)) + clearance(world) - y)
    if lift <= 0:
        return camera
    position = np.array([x, y + lift, z])
    if not aimed:
        return replace(camera, position=position)
    return replace(Camera.toward(position, camera.target, camera.fov, overhead_yaw=camera.yaw), roll=camera.roll)


class SteadyRig:
    """A rig, for a take that is on screen for `length` seconds."""

    def __init__(self, rig: Callable[[float], RigOutput], world: World, length: float) -> None:
        self.rig, self._world, self._length = rig, world, length
        self._probe = lru_cache(maxsize=128)(self._probe_at)
        self._window = lru_cache(maxsize=4)(self._window_at)

    def at(self, time: float) -> Camera:
        camera, aimed, _ = self.rig(time)
        place = time / _STEP_SECONDS
        nearest = round(place)
        offsets = np.arange(-_REACH_STEPS, _REACH_STEPS + 1) + (nearest - place)
        lifts, yaws = self._window(nearest)
        lift = float(_bell(offsets, _REACH_STEPS / 2) @ lifts) if lifts.any() else 0.0
        camera = above_ground(camera, self._world, lift, aimed=aimed)
        if not aimed or abs(camera.pitch) <= _STEEP:
            return camera
        # Seen from above, yaw only turns the picture; so roll can spread a sudden turn over time.
        slow_yaw = float(_bell(offsets, _REACH_STEPS) @ yaws)
        yaw = yaws[_REACH_STEPS] + short_way(camera.yaw - yaws[_REACH_STEPS])
        share = smoothstep((abs(camera.pitch) - _STEEP) / (_SHEER - _STEEP))
        return replace(camera, roll=camera.roll + share * math.copysign(1, camera.pitch) * (slow_yaw - yaw))

    def _window_at(self, middle: int) -> tuple[Floats, Floats]:
        """Return, round a grid time, the most lift that is needed near each step, and the yaw unwrapped."""
        lifts, yaws = np.array([self._probe(middle + step) for step in range(-_REACH_STEPS, _REACH_STEPS + 1)]).T
        padded = np.pad(lifts, _REACH_STEPS // 2, mode="edge")
        return sliding_window_view(padded, _REACH_STEPS + 1).max(axis=1), np.unwrap(yaws)

    def _probe_at(self, step: int) -> tuple[float, float]:
        camera, _, free = self.rig(min(max(step * _STEP_SECONDS, 0), self._length))
        roomy = free and self._world.stage.terrain is not None
        shares = _SIGHT_LINE if roomy else _SIGHT_LINE[-1:]
        x, y, z = (camera.target + (camera.position - camera.target) * shares[:, None]).T
        room = clearance(self._world) + roomy * _HEADROOM * camera.focus * shares**2
        # The line need only reach the head of what stands at the target.
        short = (self._world.ground(x, z) + room - y - self._world.actor_size * (1 - shares)) / shares
        return max(min(float(short.max()), 2 * camera.focus), float(short[-1]), 0.0), camera.yaw


def _bell(offsets: Floats, reach: float) -> Floats:
    weights = 1 + np.cos(np.pi * np.minimum(np.abs(offsets) / (reach - 0.5), 1))
    return np.asarray(weights / weights.sum())
