"""How a cue reaches the listener: how loud, from which side, and how muffled."""

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats
from replaykit.scene.camera import Camera
from replaykit.scene.cues import CueRows

VOICE = np.dtype([("time", "f8"), ("gain", "f4"), ("pan", "f4"), ("far", "f4"), ("pitch", "f4"), ("seed", "f4")])
"""`time` is film time; `pan` runs from -1 on the left to 1; `far` from 0, bright, to 1, muffled."""

Voices = NDArray[np.void]

_LEAN = 0.7


def voices(cues: CueRows, camera: Camera | None, actor_size: float, carry: float) -> Voices:
    """Place cues for a camera, or with none, in the middle. Their `time` is left for the caller."""
    placed = np.zeros(len(cues), VOICE)
    placed["seed"], placed["pitch"] = cues["seed"], 1
    placed["gain"] = np.sqrt(np.minimum(cues["strength"], 9)) * (0.7 + 0.3 * (cues["seed"] * 97 % 1))
    if camera is not None:
        gains, placed["pan"], placed["far"] = heard_at(cues["position"], camera, actor_size, carry)
        placed["gain"] *= gains
    return placed


def heard_at(positions: Floats, camera: Camera, actor_size: float, carry: float) -> tuple[Floats, Floats, Floats]:
    """Return the gain, the pan and the `far` of sounds at some places.

    The listener leans most of the way toward what the camera looks at, and hears as far as the picture is
    wide. So what is on screen is heard from any distance, only more muffled from a long way off.
    """
    camera = camera.nearby
    seen, (half_view, _) = camera.relative(positions), camera.half_extents(1)
    across = max(camera.focus * half_view, 2 * actor_size)
    apart = np.minimum(np.linalg.norm(seen - (0, 0, _LEAN * camera.focus), axis=1), np.linalg.norm(seen, axis=1))
    remove = apart / (1.3 * carry * max(across, (1 - _LEAN) * camera.focus))
    height = across / (across + 60 * actor_size * carry)
    depths = np.maximum(np.abs(seen[:, 2]), 0.3 * camera.focus)
    pans = 0.9 * np.tanh(seen[:, 0] / (1.3 * depths * half_view))
    return (1 - 0.55 * height) / (1 + remove**2) ** 0.75, pans, 1 - (1 - 0.8 * height) / (1 + 0.3 * remove**2)
