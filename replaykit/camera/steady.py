"""Keeps a rig's camera off the ground and out of scenery, and from flipping over as it passes above its target.

All of it looks a second or so ahead and behind, on a fixed grid of film times. So the camera starts to move before it
meets a hill or a wall, and a frame does not depend on which others were drawn.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from replaykit.analysis.filters import greatest
from replaykit.analysis.obstacles import scenery_of
from replaykit.analysis.sight import free_reach
from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.rigs import RigOutput, Tether
from replaykit.core.columns import Floats
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

LOOK_AHEAD_SECONDS = 2.3

_STEP_SECONDS = 0.1
_LIFT_STEPS, _NEARING_STEPS = 12, 8
_STEEP, _SHEER = math.radians(60), math.radians(80)
# Shares of the way from the target to the camera at which the ground must not block the view.
_SIGHT_LINE = np.linspace(0.1, 1, 19)
# A camera that only just cleared a hill would have half its picture full of it. This is a share of its distance.
_HEADROOM = 0.16
_SLOPES = np.tan(np.radians(np.arange(4, 62, 3)))
_WIDEST_FOV = math.radians(85)
_CLEARANCE_SIZES, _PLACED_CLEARANCE_SIZES = 0.4, 0.1


def above_ground(
    camera: Camera, world: World, lift: float = 0.0, *, aimed: bool = False, clearance: float | None = None
) -> Camera:
    """Raise a camera by `lift`, or by more if it would still be in the ground."""
    x, y, z = camera.position.tolist()
    clearance = _CLEARANCE_SIZES * world.actor_size if clearance is None else clearance
    lift = max(lift, float(world.ground(x, z)) + clearance - y)
    if lift <= 0:
        return camera
    position = np.array([x, y + lift, z])
    if not aimed:
        return replace(camera, position=position)
    return replace(Camera.toward(position, camera.target, camera.fov, overhead_yaw=camera.yaw), roll=camera.roll)


class SteadyRig:
    """A rig, for a take that is on screen for `length` seconds.

    First the camera rises, over the ground and over scenery. If scenery still hides its target, it comes nearer.
    """

    def __init__(self, rig: Callable[[float], RigOutput], world: World, length: float) -> None:
        self.rig, self._world, self._length = lru_cache(maxsize=128)(rig), world, length
        self._probe = lru_cache(maxsize=128)(self._probe_at)
        self._window = lru_cache(maxsize=32)(self._window_at)
        self._nearing = lru_cache(maxsize=128)(self._nearing_at)

    def at(self, time: float) -> Camera:
        output = self.rig(time)
        if output.rigid:
            return output.camera
        camera = self._lifted(output, time)
        if (tether := output.tether) and tether.may_near and self._world.stage.scenery:
            nearest, offsets = _steps_round(time, _NEARING_STEPS)
            needed = np.array([[self._nearing(nearest + step)] for step in range(-_NEARING_STEPS, _NEARING_STEPS + 1)])
            share = float(_bell(offsets, _NEARING_STEPS / 2) @ greatest(needed, _NEARING_STEPS / 2)[:, 0])
            if share:
                camera = self._nearer(output, camera, tether, share)
        if not output.aimed or abs(camera.pitch) <= _STEEP:
            return camera
        # Seen from above, yaw only turns the picture; so roll can spread a sudden turn over time.
        nearest, offsets = _steps_round(time, _LIFT_STEPS)
        _, yaws = self._window(nearest)
        slow_yaw = float(_bell(offsets, _LIFT_STEPS) @ yaws)
        yaw = yaws[_LIFT_STEPS] + short_way(camera.yaw - yaws[_LIFT_STEPS])
        share = smoothstep((abs(camera.pitch) - _STEEP) / (_SHEER - _STEEP))
        return replace(camera, roll=camera.roll + share * math.copysign(1, camera.pitch) * (slow_yaw - yaw))

    def unsteadied(self, time: float) -> Camera:
        """Return the rig's own camera, only kept out of the ground. It is far quicker to find."""
        output = self.rig(time)
        if output.rigid:
            return output.camera
        return above_ground(output.camera, self._world, aimed=output.aimed, clearance=self._clearance(output))

    def _lifted(self, output: RigOutput, time: float) -> Camera:
        nearest, offsets = _steps_round(time, _LIFT_STEPS)
        lifts, _ = self._window(nearest)
        lift = float(_bell(offsets, _LIFT_STEPS / 2) @ lifts) if lifts.any() else 0.0
        return above_ground(output.camera, self._world, lift, aimed=output.aimed, clearance=self._clearance(output))

    def _nearer(self, output: RigOutput, camera: Camera, tether: Tether, share: float) -> Camera:
        """Move a share of the way to the target. A rig that holds a whole target in view widens its lens to do so."""
        position, fov = camera.position + (tether.centre - camera.position) * share, camera.fov
        if tether.may_rise:
            fov = max(min(2 * math.atan(math.tan(fov / 2) / (1 - share)), _WIDEST_FOV), fov)
        camera = replace(camera, position=position, fov=fov, focus=camera.focus * (1 - share))
        return above_ground(camera, self._world, aimed=True, clearance=self._clearance(output))

    def _clearance(self, output: RigOutput) -> float:
        sizes = _CLEARANCE_SIZES if output.free else _PLACED_CLEARANCE_SIZES
        return sizes * min(output.scale, self._world.actor_size)

    def _time_of(self, step: int) -> float:
        return min(max(step * _STEP_SECONDS, 0), self._length)

    def _window_at(self, middle: int) -> tuple[Floats, Floats]:
        """Return, round a grid time, the most lift that is needed near each step, and the yaw unwrapped."""
        probes = np.array([self._probe(middle + step) for step in range(-_LIFT_STEPS, _LIFT_STEPS + 1)])
        return greatest(probes[:, :1], _LIFT_STEPS / 2)[:, 0], np.unwrap(probes[:, 1])

    def _probe_at(self, step: int) -> tuple[float, float]:
        output = self.rig(self._time_of(step))
        lift = self._lift_over_ground(output)
        if (tether := output.tether) and tether.may_rise and self._world.stage.scenery:
            lift = self._lift_over_scenery(output, tether, lift)
        return lift, output.camera.yaw

    def _lift_over_ground(self, output: RigOutput) -> float:
        camera, roomy = output.camera, output.free and self._world.stage.terrain is not None
        shares = _SIGHT_LINE if roomy else _SIGHT_LINE[-1:]
        x, y, z = (camera.target + (camera.position - camera.target) * shares[:, None]).T
        room = self._clearance(output) + roomy * _HEADROOM * camera.focus * shares**2
        # The line need only reach the head of what stands at the target.
        short = (self._world.ground(x, z) + room - y - self._world.actor_size * (1 - shares)) / shares
        return max(min(float(short.max()), 2 * camera.focus), float(short[-1]), 0.0)

    def _lift_over_scenery(self, output: RigOutput, tether: Tether, least: float) -> float:
        """Return the least lift that sees the target, with a little to spare; or `least` if none does."""
        position = output.camera.position
        lifts = tether.centre[1] + _SLOPES * math.dist(position[::2], tether.centre[::2]) - position[1]
        lifts = np.array([least, *lifts[lifts > least]])
        clear = self._free_reach(output, tether, position + lifts[:, None] * (0, 1, 0)) == 1
        return least if clear[0] or not clear.any() else float(lifts[min(clear.argmax() + 1, len(lifts) - 1)])

    def _nearing_at(self, step: int) -> float:
        output = self.rig(time := self._time_of(step))
        assert output.tether
        return 1 - float(self._free_reach(output, output.tether, self._lifted(output, time).position))

    def _free_reach(self, output: RigOutput, tether: Tether, eyes: Floats) -> Floats:
        room = _CLEARANCE_SIZES * min(output.scale, self._world.actor_size)
        return free_reach(scenery_of(self._world.stage), eyes, tether.centre, tether.radius, room)


def _steps_round(time: float, reach: int) -> tuple[int, Floats]:
    """Return the nearest step of the grid, and how far from `time` it and those round it are."""
    place = time / _STEP_SECONDS
    return round(place), np.arange(-reach, reach + 1) + (round(place) - place)


def _bell(offsets: Floats, reach: float) -> Floats:
    weights = 1 + np.cos(np.pi * np.minimum(np.abs(offsets) / (reach - 0.5), 1))
    return np.asarray(weights / weights.sum())
