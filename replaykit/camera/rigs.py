"""The rigs that fit themselves to a target: orbit, follow, overview and top."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from replaykit.analysis.tracks import TargetSphere
from replaykit.camera.curves import EASES
from replaykit.camera.script_rigs import Follow, Framing, Orbit, Overview, Top
from replaykit.camera.targets import TargetLocator
from replaykit.core.columns import Floats
from replaykit.scene.camera import PARALLEL_FOV, Camera, view_extents

ORBIT_DEGREES_PER_SECOND = 5.0
_SWAY_DEGREES, _SWAY_SECONDS = 14.0, 24.0
_MARGIN = 1.08

Sweep = tuple[float, float]


class Tether(NamedTuple):
    """What a camera must see past scenery, and how it may move to do so. Scenery within `radius` does not count."""

    centre: Floats
    radius: float
    may_rise: bool
    may_near: bool


class RigOutput(NamedTuple):
    """A rig's camera, before the ground and the scenery have their say.

    Attributes:
        aimed: whether it should keep looking at its target when it is lifted.
        free: whether its height was left to replaykit, which may then lift it to see over a hill.
        placed: whether the script says where it stands, so that moving it needs a warning.
        rigid: whether nothing may move it.
        scale: the size of its subject, which lets it nearer to the ground if that is less than a typical actor's.
    """

    camera: Camera
    aimed: bool = True
    free: bool = False
    placed: bool = False
    rigid: bool = False
    tether: Tether | None = None
    scale: float = math.inf


def fitting_distance(
    radius: float, fov: float, pitch: float, aspect: float, *, upright: bool, half_height: float = 0.0
) -> float:
    """Return how far off a target fills the picture: a level slice of a sphere, or a disc that faces the camera."""
    across, up = view_extents(fov, aspect)
    if upright:
        return _MARGIN * radius / min(across, up)
    # The near edge of the slice's middle, or of its top or bottom, reaches the edge of the picture.
    sine, cosine = abs(math.sin(pitch)), math.cos(pitch)
    heights = np.linspace(-1, 1, 9) * min(half_height, radius)
    rims = np.sqrt(np.maximum(radius**2 - heights**2, 0))
    edges = np.abs(rims * sine - heights * cosine) / up + rims * cosine + heights * sine
    flat = radius * max(math.hypot(1, 1 / across), max(sine, 0.3) / up + cosine)
    return _MARGIN * max(flat, float(edges.max()))


def swept(ends: Sweep, progress: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * progress


def swept_length(ends: Sweep, progress: float) -> float:
    """Sweep a distance or a height. Outside the shot, it stops at half of its least, and never reaches its target."""
    length = swept(ends, progress)
    return max(length, min(ends) / 2) if min(ends) >= 0 else length


def zoom_at(rig: Framing | Top, progress: float) -> float:
    return _scaled(rig.zoom, progress)


def _scaled(ends: Sweep, progress: float) -> float:
    """Sweep by equal ratios. Outside the shot, it goes on for at most the shot's own length."""
    return float(ends[0] * (ends[1] / ends[0]) ** min(max(progress, -1), 2))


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


def top(rig: Top, targets: TargetLocator, aspect: float, time: float) -> RigOutput:
    progress, sphere = EASES[rig.ease](time / float(targets.take.duration)), targets.locate(rig.of, time)
    yaw = targets.world.front + math.pi if rig.yaw is None else math.radians(rig.yaw)
    camera, extents = Camera(sphere.centre, yaw, -math.pi / 2, PARALLEL_FOV, 1), view_extents(PARALLEL_FOV, aspect)
    if rig.span:
        distance = _scaled(rig.span, progress) / 2 / min(extents)
    else:
        # One actor's sphere leaves room round it, which its box does not.
        halves = np.abs(camera.axes[:2]) @ sphere.halves + max(sphere.radius - float(np.linalg.norm(sphere.halves)), 0)
        distance = _MARGIN * float((np.maximum(halves, 0.1 * sphere.radius) / extents).max())
    distance /= zoom_at(rig, progress)
    return RigOutput(
        replace(camera, position=sphere.centre + np.array([0, distance, 0]), focus=distance), aimed=False, rigid=True
    )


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
    upright, fov = targets.world.upright, math.radians(rig.fov)
    pitch = math.radians(min(max(swept(rig.pitch, progress), -90), 90) if rig.pitch else -6 if upright else usual_pitch)
    half_height = float(sphere.halves[1]) if sphere.least else 0.0
    distance = fitting_distance(sphere.radius, fov, pitch, aspect, upright=upright, half_height=half_height)
    out = swept_length(reach, progress) if reach else distance * math.cos(pitch)
    if height:
        up = swept_length(height, progress)
    else:
        up = out * math.tan(min(max(-pitch, -1.5), 1.5)) if reach and out else distance * math.sin(-pitch)
    position = sphere.centre + np.array([out * math.sin(bearing), up, out * math.cos(bearing)]) / zoom_at(rig, progress)
    position[1] -= sphere.rise if height else 0
    girth = min(min(sphere.radius, sphere.size) / 2, math.dist(position, sphere.centre) / 3)
    aim = sphere.centre
    if height:  # it looks at where its target stands, or as much higher as shows the top
        seen = 0.7 * math.dist(position, aim) * view_extents(fov, aspect)[1]
        aim = aim - np.array([0, min(sphere.rise, max(seen - sphere.halves[1], 0)), 0])
    return RigOutput(
        Camera.toward(position, aim, fov, overhead_yaw=bearing + math.pi),
        free=not height,
        placed=bool(height),
        tether=Tether(sphere.centre, girth, may_rise=not height, may_near=not (height or reach)),
        scale=sphere.size,
    )
