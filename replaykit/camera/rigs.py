"""The rigs that fit themselves to a target: orbit, follow and overview."""

import math
from typing import NamedTuple

import numpy as np

from replaykit.analysis.tracks import TargetSphere
from replaykit.camera.curves import EASES
from replaykit.camera.script import Follow, Framing, Orbit, Overview
from replaykit.camera.targets import TargetLocator
from replaykit.scene.camera import Camera, view_extents

ORBIT_DEGREES_PER_SECOND = 5.0
_SWAY_DEGREES, _SWAY_SECONDS = 14.0, 24.0
_MARGIN = 1.08

Sweep = tuple[float, float]


class RigOutput(NamedTuple):
    """A rig's camera, before the ground has its say.

    Attributes:
        aimed: whether it should keep looking at its target when it is lifted.
        free: whether its height was left to the kit, which may then lift it to see over a hill.
    """

    camera: Camera
    aimed: bool = True
    free: bool = False


def fitting_distance(radius: float, fov: float, pitch: float, aspect: float, *, upright: bool) -> float:
    """Return how far off a target fills the picture: a disc on the ground, or one that faces the camera."""
    across, up = view_extents(fov, aspect)
    if upright:
        return _MARGIN * radius / min(across, up)
    # The disc's near edge reaches the bottom of the picture; some height is allowed for.
    tall = max(abs(math.sin(pitch)), 0.3) / up + math.cos(pitch)
    return _MARGIN * radius * max(math.hypot(1, 1 / across), tall)


def orbit(rig: Orbit, targets: TargetLocator, aspect: float, time: float) -> RigOutput:
    duration = float(targets.take.duration)
    progress = EASES[rig.ease](time / duration)
    upright = targets.world.upright
    if rig.degrees is not None:
        turned = rig.degrees * progress
    elif upright:  # from the side, flat action would be a line
        turned = _SWAY_DEGREES * math.sin(math.tau * progress * duration / _SWAY_SECONDS)
    else:
        turned = ORBIT_DEGREES_PER_SECOND * progress * duration
    bearing = (targets.world.front if rig.start is None else math.radians(rig.start)) + math.radians(turned)
    return _stand(
        rig, targets, targets.locate(rig.around, time), aspect, progress, bearing, -24, rig.radius, rig.height
    )


def follow(rig: Follow, targets: TargetLocator, aspect: float, time: float) -> RigOutput:
    sphere = targets.locate(rig.target, time)
    progress = EASES[rig.ease](time / float(targets.take.duration))
    behind = targets.world.front if targets.world.upright else sphere.heading + math.pi
    return _stand(
        rig, targets, sphere, aspect, progress, behind + math.radians(rig.angle), -17, rig.distance, rig.height
    )


def overview(rig: Overview, targets: TargetLocator, aspect: float, time: float) -> RigOutput:
    progress = EASES[rig.ease](time / float(targets.take.duration))
    bearing = targets.world.front if rig.yaw is None else math.radians(rig.yaw - 180)
    return _stand(rig, targets, targets.locate(rig.of, time), aspect, progress, bearing, -42)


def _stand(
    rig: Framing,
    targets: TargetLocator,
    sphere: TargetSphere,
    aspect: float,
    progress: float,
    bearing: float,
    usual_pitch: float,
    reach: Sweep | None = None,
    height: Sweep | None = None,
) -> RigOutput:
    """Place a camera on a bearing from its target, fitting whichever of reach and height is not given."""

    def swept(ends: Sweep) -> float:
        return ends[0] + (ends[1] - ends[0]) * progress

    upright, fov = targets.world.upright, math.radians(rig.fov)
    pitch = math.radians(min(max(swept(rig.pitch), -90), 90) if rig.pitch else -6 if upright else usual_pitch)
    zoom = rig.zoom[0] * (rig.zoom[1] / rig.zoom[0]) ** min(progress, 2)
    distance = fitting_distance(sphere.radius, fov, pitch, aspect, upright=upright)
    out = max(swept(reach), 0) if reach else distance * math.cos(pitch)
    if height:
        up = swept(height)
    else:
        up = out * math.tan(min(max(-pitch, -1.5), 1.5)) if reach and out else distance * math.sin(-pitch)
    position = sphere.centre + np.array([out * math.sin(bearing), up, out * math.cos(bearing)]) / zoom
    return RigOutput(Camera.toward(position, sphere.centre, fov, overhead_yaw=bearing + math.pi), free=height is None)
