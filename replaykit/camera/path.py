"""The rigs that are given as keys: a path, of which `fixed` is the case with one key, and a pan."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from replaykit.camera.curves import EASES, Curve, eased, segment, short_way
from replaykit.camera.fields import Named, Target
from replaykit.camera.rigs import RigOutput
from replaykit.camera.script_rigs import USUAL_FOV, Aim, PanKey, PathRig
from replaykit.camera.targets import ALL, TargetLocator
from replaykit.camera.timeline import Timeline
from replaykit.core.columns import Floats
from replaykit.scene.axes import Axes
from replaykit.scene.camera import Camera, Crop

_ARC_SAMPLES = 4096
_ZOOM_FOVS = math.radians(1), math.radians(100)

T = TypeVar("T")


class _KeyAim(NamedTuple):
    """A key's aim, with what it left out filled in: a target or else angles, and a `fill` or else a `fov`."""

    target: Target | None
    yaw: float = math.pi
    pitch: float = 0.0
    fov: float = USUAL_FOV
    fill: float | None = None


def _kept(values: Sequence[T | None], first: T) -> list[T]:
    return list(accumulate(values, lambda before, value: before if value is None else value, initial=first))[1:]


class PathCamera:
    """A camera that passes through keys."""

    def __init__(self, rig: PathRig | Aim, targets: TargetLocator) -> None:
        self._targets = targets
        self._rig = rig if isinstance(rig, PathRig) else None
        keys: Sequence[Aim] = self._rig.keys if self._rig else [rig]  # type: ignore[list-item]
        self._times = [float(targets.timeline.seconds(key.at)) for key in self._rig.keys] if self._rig else [0.0]
        self._eases = [key.ease for key in self._rig.keys] if self._rig else ["linear"]
        self._turns = [key.turns for key in self._rig.keys] if self._rig else [0.0]
        self._rests = {"first": self._times[0] > 0, "last": self._times[-1] < targets.take.shown}
        rolls = np.unwrap(_kept([key.roll for key in keys], 0.0), period=360)
        axes = Axes(self._rig.up) if self._rig and self._rig.up else targets.world.stage.axes
        rows = [(*axes.inward(key.position), roll) for key, roll in zip(keys, rolls, strict=True)]
        self._curve = Curve(self._times, rows).resting(**self._rests)
        self._key_aims = _key_aims(keys)
        self._arc = self._measure() if self._rig and self._rig.constant_speed and len(keys) > 1 else None

    def at(self, time: float) -> RigOutput:
        along = self._along(time)
        roll = float(self._curve.at(along)[-1])
        position = self._position(along, time)
        # Each nearby key's aim is taken from where the camera is now, so a target that two keys share stays centred.
        key = segment(self._times, along) if len(self._times) > 1 else 0
        near = range(max(key - 1, 0), min(key + 3, len(self._times)))
        aims = np.array([self._aim(each, position, time) for each in near])
        for row, each in enumerate(near[1:], 1):
            turn = self._turn(each, time)
            aims[row, 0] = aims[row - 1, 0] + turn + short_way(aims[row, 0] - aims[row - 1, 0] - turn)
        curve = Curve(self._times[near.start : near.stop], aims).resting(**self._rests)
        yaw, pitch, focus, fov = curve.at(along).tolist()
        aimed = any(self._key_aims[each].target is not None for each in near)
        fitted = self._rig is not None and self._rig.within is not None
        return RigOutput(Camera(position, yaw, pitch, fov, focus, math.radians(roll)), aimed, placed=not fitted)

    def _along(self, time: float) -> float:
        """Return how far through the keys' own times the camera is."""
        first, last = self._times[0], self._times[-1]
        if self._rig is None or not first < time < last:
            return time
        progress = EASES[self._rig.ease]((time - first) / (last - first))
        if self._arc is not None:
            return float(np.interp(progress, *self._arc))
        return eased(self._times, self._eases, first + progress * (last - first))

    def _position(self, along: float, time: float) -> Floats:
        point = self._curve.at(along)[:3]
        if self._rig and self._rig.within is not None:
            sphere = self._targets.locate(self._rig.within, time)
            return np.asarray(sphere.centre + point * sphere.radius)
        return point

    def _aim(self, key: int, position: Floats, time: float) -> tuple[float, float, float, float]:
        """Return a key's yaw, pitch, distance of focus and field of view, as seen from a position."""
        aim, world = self._key_aims[key], self._targets.world
        if aim.target is None:
            above = max(float(position[1] - world.centre[1]), 5 * world.actor_size)
            return aim.yaw, aim.pitch, above / max(-math.sin(aim.pitch), 0.2), math.radians(aim.fov)
        sphere = self._targets.locate(aim.target, time)
        camera, fov = Camera.toward(position, sphere.centre, 0), math.radians(aim.fov)
        if aim.fill:
            size = sphere.size if isinstance(aim.target, Named) else world.actor_size
            fov = min(max(2 * math.atan(size / (2 * aim.fill * camera.focus)), _ZOOM_FOVS[0]), _ZOOM_FOVS[1])
        return camera.yaw, camera.pitch, camera.focus, fov

    def _turn(self, key: int, time: float) -> float:
        """Return about how far yaw turns on the way to a key: the short way as seen from midway, and any turns."""
        midway = self._position((self._times[key - 1] + self._times[key]) / 2, time)
        turn = short_way(self._aim(key, midway, time)[0] - self._aim(key - 1, midway, time)[0])
        return turn + math.tau * round(self._turns[key])

    def _measure(self) -> tuple[Floats, Floats] | None:
        """Return shares of the path's length, and the key times at which they are reached."""
        count = max(_ARC_SAMPLES // len(self._times), 8)
        times = np.concatenate([np.linspace(*ends, count) for ends in pairwise(self._times)])
        points = np.array([self._curve.at(time)[:3] for time in times])
        lengths = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
        return (lengths / lengths[-1], times) if lengths[-1] else None


def _key_aims(keys: Sequence[Aim]) -> list[_KeyAim]:
    aim, aims = _KeyAim(ALL, fov=next((key.fov for key in keys if key.fov), USUAL_FOV)), []
    for key in keys:
        if key.fov or key.fill:
            aim = aim._replace(fov=key.fov or aim.fov, fill=key.fill)
        if key.look_at is not None:
            aim = aim._replace(target=key.look_at)
        elif key.yaw is not None or key.pitch is not None:
            yaw = aim.yaw if key.yaw is None else math.radians(key.yaw)
            aim = aim._replace(target=None, yaw=yaw, pitch=aim.pitch if key.pitch is None else math.radians(key.pitch))
        aims.append(aim)
    return aims


class Pan:
    def __init__(self, keys: Sequence[PanKey], timeline: Timeline) -> None:
        centres, zooms = _kept([key.center for key in keys], (0.5, 0.5)), _kept([key.zoom for key in keys], 1.0)
        rows = [(*centre, math.log(zoom)) for centre, zoom in zip(centres, zooms, strict=True)]
        self._curve = Curve([float(timeline.seconds(key.at)) for key in keys], rows)
        self._eases = [key.ease for key in keys]

    def at(self, time: float) -> Crop:
        x, y, zoom = self._curve.at(eased(self._curve.times, self._eases, time)).tolist()
        return Crop(x, y, math.exp(zoom))
