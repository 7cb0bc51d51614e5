"""Where things stand in the picture. Places run from 0, 0 at its top left to 1, 1."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replaykit.camera.curves import smoothstep
from replaykit.core.columns import Floats
from replaykit.scene.camera import Camera

_PHONE_ASPECT = 0.6
_STEEP, _SHEER = math.radians(45), math.radians(65)


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def uncovered_area(aspect: float) -> Area:
    """Return the part of a picture that no app covers. On a phone, apps put their buttons and captions round it."""
    return Area(0.1, 0.12, 0.9, 0.8) if aspect <= _PHONE_ASPECT else Area(0, 0, 1, 1)


def places_of(camera: Camera, points: ArrayLike, aspect: float) -> Floats:
    """Return where points are in the picture. Those behind the camera are far outside it."""
    seen = camera.relative(points)
    places = 0.5 + 0.5 * seen[..., :2] * (1, -1) / camera.half_extents(aspect) / np.maximum(seen[..., 2:], 1e-9)
    return np.where(seen[..., 2:] > 0, places, -1e9)


def with_target_at(camera: Camera, place: tuple[float, float], aspect: float) -> Camera:
    """Turn a camera so that what it looks at stands at a place. An orthographic one slides instead."""
    across, up = (2 * np.array(place) - 1) * (1, -1) * camera.half_extents(aspect)
    if camera.orthographic:
        return replace(camera, position=camera.position - camera.focus * np.array([across, up]) @ camera.axes[:2])
    way = np.array([across, up, 1]) / math.hypot(across, up, 1)
    level, tilted = _panned(camera, way), _swung(camera, way)
    steepness = smoothstep((abs(camera.pitch) - _STEEP) / (_SHEER - _STEEP))
    _, top, forward = level.axes + (tilted - level.axes) * steepness
    return Camera.facing(camera.position, forward, top, camera.fov, camera.focus * way[2])


def _panned(camera: Camera, way: Floats) -> Camera:
    """Pan and tilt, which keeps the horizon as it was, until the old axis lies along `way` in the camera's own axes."""
    cosine, sine = math.cos(camera.roll), math.sin(camera.roll)
    x, y, z = way[0] * cosine + way[1] * sine, way[1] * cosine - way[0] * sine, way[2]
    pitch = math.asin(min(max(math.sin(camera.pitch) / math.hypot(y, z), -1), 1)) - math.atan2(y, z)
    return replace(camera, yaw=camera.yaw + math.atan2(x, z * math.cos(pitch) - y * math.sin(pitch)), pitch=pitch)


def _swung(camera: Camera, way: Floats) -> Floats:
    """Return the axes after the least turn that does the same. Looking down, a pan would spin the picture."""
    x, y, z = way
    turn = np.array(
        [(z + y * y / (1 + z), -x * y / (1 + z), x), (-x * y / (1 + z), z + x * x / (1 + z), y), (-x, -y, z)]
    )
    return np.asarray(turn @ camera.axes)
