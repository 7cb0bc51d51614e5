"""The camera at every frame, for other programs."""

import base64
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from replaykit.camera.edit import Edit, ShotLayer
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.columns import Floats
from replaykit.core.errors import UsageError
from replaykit.scene.axes import Axes
from replaykit.scene.camera import Camera

_FLOAT = 5126
POINTER = "KHR_animation_pointer"
LENS_TARGET = {"path": "pointer", "extensions": {POINTER: {"pointer": "/cameras/0/perspective/yfov"}}}
"""The target of a glTF channel that animates the first camera's field of view."""


def filmed_layers(edit: Edit, times: Iterable[Fraction]) -> Iterator[ShotLayer]:
    """Yield the 3D take at each film time. Under a card, it is the nearest one before or after, which waits."""
    filmed = list(filter(edit.is_3d, edit.timeline.takes))
    if not filmed:
        raise UsageError(f"{edit.document.name}: there is no camera to export, since no shot shows a 3D scene")
    for time in times:
        take = edit.timeline.take_at(time)
        if not edit.is_3d(take):
            take = next((each for each in reversed(filmed) if each.start <= time), filmed[0])
        yield ShotLayer(take, min(max(time - take.start, Fraction(0)), take.duration), 1)


def cameras_at(cameras: ShotCameras, times: Iterable[Fraction]) -> Iterator[tuple[Fraction, Camera]]:
    """Yield replay times and cameras."""
    for layer in filmed_layers(cameras.edit, times):
        yield cameras.edit.timeline.replay_time(layer.take, layer.time), cameras.at(layer.take, layer.time)


def as_json(replay_time: Fraction, camera: Camera, axes: Axes) -> dict[str, Any]:
    """It is in the game's own coordinates."""
    _, up, forward = axes.outward(camera.axes).tolist()
    return {
        "replay_time": float(replay_time),
        "position": axes.outward(camera.position).tolist(),
        "forward": forward,
        "up": up,
        "fov": math.degrees(camera.fov),
    }


def as_gltf(frames: Sequence[Camera], fps: Fraction, aspect: float, axes: Axes) -> dict[str, Any]:
    """Return one animated camera. It steps from frame to frame, so that cuts stay cuts."""
    fovs = [2 * math.atan(camera.half_extents(aspect)[1]) for camera in frames]
    columns: list[tuple[str, Floats]] = [
        ("SCALAR", np.arange(len(frames)) / float(fps)),
        ("VEC3", axes.to_gltf([camera.position for camera in frames])),
        ("VEC4", np.array([gltf_rotation(camera, axes) for camera in frames])),
        ("SCALAR", np.array(fovs)),
    ]
    blobs = [values.astype("<f4").tobytes() for _, values in columns]
    accessors = [
        {"bufferView": view, "componentType": _FLOAT, "count": len(frames), "type": kind}
        for view, (kind, _) in enumerate(columns)
    ]
    accessors[0] |= {"min": [0.0], "max": [float(np.float32(columns[0][1][-1]))]}
    targets: list[dict[str, Any]] = [{"node": 0, "path": "translation"}, {"node": 0, "path": "rotation"}]
    targets.append(LENS_TARGET)
    data = b"".join(blobs)
    return {
        "asset": {"version": "2.0", "generator": "replaykit"},
        "extensionsUsed": [POINTER],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {
                "name": "camera",
                "camera": 0,
                "translation": columns[1][1][0].tolist(),
                "rotation": columns[2][1][0].tolist(),
            }
        ],
        "cameras": [
            {
                "type": "perspective",
                "perspective": {
                    "yfov": fovs[0],
                    "aspectRatio": aspect,
                    "znear": min(camera.focus for camera in frames) / 100,
                },
            }
        ],
        "animations": [
            {
                "samplers": [{"input": 0, "output": output, "interpolation": "STEP"} for output in (1, 2, 3)],
                "channels": [{"sampler": sampler, "target": target} for sampler, target in enumerate(targets)],
            }
        ],
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteOffset": sum(map(len, blobs[:view])), "byteLength": len(blob)}
            for view, blob in enumerate(blobs)
        ],
        "buffers": [
            {"byteLength": len(data), "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}
        ],
    }


def gltf_rotation(camera: Camera, axes: Axes) -> tuple[float, float, float, float]:
    """A glTF camera looks along its -z. Turn it about y, then its own x, then its own z."""
    halves = ((camera.yaw + axes.gltf_yaw - math.pi) / 2, camera.pitch / 2, -camera.roll / 2)
    (sy, sx, sz), (cy, cx, cz) = map(math.sin, halves), map(math.cos, halves)
    return (
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    )
