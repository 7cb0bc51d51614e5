"""The rigs that ride with one actor: chase and mount."""

import math
from dataclasses import replace

import numpy as np

from replaykit.camera.curves import EASES, short_way
from replaykit.camera.rigs import RigOutput, Tether, swept, swept_length, zoom_at
from replaykit.camera.script_rigs import Chase, Mount
from replaykit.camera.targets import TargetLocator
from replaykit.core.columns import Floats
from replaykit.scene.camera import Camera, view_extents

CHASE_FILL = 0.34
"""The share of the picture's shorter side that a chased actor's longest side would span, with no `distance`."""

_CHASE_PITCH = -17
_AHEAD_SECONDS = 0.3
_MOST_GLANCE = math.radians(14)
_MOUNT_FOCUS_SIZES = 5


def chase(rig: Chase, targets: TargetLocator, aspect: float, time: float) -> RigOutput:
    progress = EASES[rig.ease](time / float(targets.take.duration))
    pose, fov = targets.pose(rig.target, time, rig.smoothing), math.radians(rig.fov)
    middle = pose.centre
    pitch = math.radians(min(max(swept(rig.pitch, progress), -85), 85) if rig.pitch else _CHASE_PITCH)
    fitted = pose.size / (2 * CHASE_FILL * min(view_extents(fov, aspect)))
    out = swept_length(rig.distance, progress) if rig.distance else fitted * math.cos(pitch)
    up = swept_length(rig.height, progress) + pose.position[1] - middle[1] if rig.height else out * math.tan(-pitch)
    angle, zoom = math.radians(swept(rig.angle, progress)), zoom_at(rig, progress)
    position = middle + (np.array([0, up, 0]) - out * _way(pose.heading + angle)) / zoom

    # It looks at a point ahead of the actor, and a little into the corner that is coming.
    ahead = (rig.look_ahead if targets.take.shot.target_at is None else 0) * out / zoom
    turn = short_way(targets.pose(rig.target, time, rig.smoothing, _AHEAD_SECONDS).heading - pose.heading)
    lead = _way(pose.heading + _MOST_GLANCE * math.tanh(turn / _MOST_GLANCE / 3)) * max(math.cos(angle), 0.2)
    camera = Camera.toward(position, middle + ahead * lead, fov, overhead_yaw=pose.heading)
    camera = replace(camera, focus=math.dist(position, middle) or pose.size)
    return RigOutput(
        camera,
        free=rig.height is None,
        placed=bool(rig.distance or rig.height),
        tether=Tether(middle, 0.7 * pose.size, may_rise=False, may_near=True),
        scale=pose.size,
    )


def mount(rig: Mount, targets: TargetLocator, time: float) -> RigOutput:
    pose, fov = targets.pose(rig.carrier, time, rig.smoothing), math.radians(rig.fov)
    stage, is_behind = targets.world.stage, rig.offset is None and rig.camera is None
    if rig.camera is not None and "fov" not in rig.model_fields_set:
        fov = math.radians(stage.cameras[stage.camera_name(rig.camera)])
    if is_behind:  # above and behind, so that the actor's own back is in the picture
        offset = pose.middle + pose.sides * (0, 0.5, -0.5) + pose.size * np.array([0, 0.4, -0.85])
    else:
        offset = stage.axes.inward(np.array(rig.offset or (0, 0, 0), np.float64))
    pitch = (-18 if is_behind else 0) if rig.pitch is None else rig.pitch
    own = Camera(offset, math.radians(rig.yaw or 0), math.radians(pitch), fov, 1)
    reach, up, forward, top = pose.turned(np.array([offset, *own.axes[1:], (0, 1, 0)]))
    position, focus = pose.position + reach, _MOUNT_FOCUS_SIZES * pose.size
    if rig.look_at is not None:
        way = targets.locate(rig.look_at, time).centre - position
        if distance := float(np.linalg.norm(way)):
            forward, up, focus = way, top, distance
    return RigOutput(Camera.facing(position, forward, up, fov, focus), aimed=False, placed=True, rigid=True)


def _way(heading: float) -> Floats:
    return np.array([math.sin(heading), 0, math.cos(heading)])
