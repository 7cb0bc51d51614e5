"""Turns the window's view into a rig that starts from it."""

import math
from typing import Any, Literal

import numpy as np

from replaykit.analysis.tracks import measure_actor
from replaykit.camera.curves import short_way
from replaykit.camera.spelling import metres, point, unit_of
from replaykit.core.errors import UsageError
from replaykit.scene.camera import Camera
from replaykit.scene.frame import Frame
from replaykit.scene.rotations import rotated

ViewRig = Literal["chase", "mount", "zoom", "top"]

_STRAIGHT_DEGREES = 12


def rig_from_view(rig: ViewRig, camera: Camera, frame: Frame, following: int | None) -> dict[str, Any]:
    """Return the key and the value of a shot's rig. All but `top` need an actor that is being followed."""
    camera, world, actors = camera.nearby, frame.world, frame.actors
    axes, rows = world.stage.axes, np.flatnonzero(actors.ids == following)
    span = 2 * camera.focus * math.tan(camera.fov / 2)
    if rig == "top":
        of = {"unit": unit_of(actors, int(rows[0]))} if len(rows) else point(camera.target, span, axes)
        return {"top": {"of": of, "span": metres(span, span)}}
    if not len(rows):
        raise UsageError("click an actor first, and set the view as the shot should begin")
    target, sphere = {"unit": unit_of(actors, int(rows[0]))}, measure_actor(actors, rows, world)
    size, offset, fov = sphere.size, camera.position - actors.positions[rows[0]], round(math.degrees(camera.fov))
    if rig == "zoom":
        fill = size / (2 * math.dist(camera.position, sphere.centre) * math.tan(camera.fov / 2))
        position = point(camera.position, size, axes)
        return {"fixed": {"position": position, "look_at": target, "fill": min(max(round(fill, 2), 0.01), 4)}}
    rotation = actors.rows["rotation"][rows]
    if rig == "mount":
        own, forward = rotated(rotation * (-1, -1, -1, 1), np.array([offset, camera.axes[2]]))
        aim = Camera.toward(own, own + forward, 0)
        angles = {"yaw": round(math.degrees(aim.yaw)), "pitch": round(math.degrees(aim.pitch))}
        return {"mount": {"target": target, "offset": point(own, size, axes), **angles, "fov": fov}}
    x, height, z = offset.tolist()
    angle = round(math.degrees(short_way(math.atan2(-x, -z) - sphere.heading)))
    # An actor that has not turned may have no facing, and is then chased along the way that it goes.
    aside = {"angle": angle} if abs(angle) > _STRAIGHT_DEGREES and rotation[0, :3].any() else {}
    place = {"distance": metres(math.hypot(x, z), size), "height": metres(height, size)}
    return {"chase": {"target": target, **place, **aside, "fov": fov}}
