"""A look's sun as a glTF light, and its sky as two colours."""

import math

import numpy as np

from replaykit.assets.gltf.document import Json
from replaykit.assets.looks import Look
from replaykit.camera.export import gltf_rotation
from replaykit.export.glb import GlbWriter
from replaykit.scene.axes import Axes
from replaykit.scene.camera import Camera
from replaykit.scene.color import linear

_LIGHTS = "KHR_lights_punctual"
_LUX = 683 * math.pi
"""Blender counts 683 lux to a watt, and a sun of pi watts shows a surface that faces it in its own colour."""
_BRIGHTEST_SUN, _LEAST_ON_GROUND = 1.3, 0.65
"""replaykit's tone curve has room for a stronger sun, which Blender's Standard view clips. A low one needs more."""
_FILL = 0.12
"""About what replaykit adds to the sky's light, so that the shaded side of an actor reads."""


def add_sun(glb: GlbWriter, look: Look, axes: Axes) -> None:
    strength = float(look.sun_light.max())
    light = {
        "name": "Sun",
        "type": "directional",
        "color": (look.sun_light / strength).tolist(),
        "intensity": _LUX * min(strength, max(_BRIGHTEST_SUN, _LEAST_ON_GROUND / float(look.sun[1]))),
    }
    glb.use_extension(_LIGHTS, {"lights": [light]})
    # A light shines the way that a camera looks.
    rotation = gltf_rotation(Camera.toward(look.sun, np.zeros(3), 1.0), axes)
    glb.add_node("Sun", rotation=np.clip(rotation, -1, 1).tolist(), extensions={_LIGHTS: {"light": 0}})


def sky_settings(look: Look) -> Json:
    """Return the linear colour that a camera sees, and the light that the sky gives. glTF has a place for neither."""
    seen = look.horizon if look.backdrop else 0.7 * look.horizon + 0.3 * look.zenith
    color = linear(look.paper) if look.plain else seen / max(seen.max(), 1)
    return {
        "sky_color": color.tolist(),
        "sky_light": (look.sky_light + _FILL).tolist(),
        "transparent": look.transparent,
    }
