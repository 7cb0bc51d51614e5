"""Camera shake, as a function of time and a seed."""

import math
from dataclasses import replace

import numpy as np

from replaykit.camera.script import Shake
from replaykit.sampling.cue_store import CueStore
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

_HAND_HERTZ = np.array([0.31, 0.73, 1.37, 2.9])
_HAND_WEIGHTS = np.array([0.45, 0.3, 0.17, 0.08])
_JOLT_HERTZ = np.array([[7.3], [9.1], [5.9]])
_JOLT_SECONDS = 1.2
_JOLT_DEGREES = 1.2


def shaken(camera: Camera, shake: Shake, world: World, cues: CueStore, film_time: float, replay_time: float) -> Camera:
    """The hand wobbles in film time. A blast rings in replay time, so it slows with the picture."""
    phases = (np.arange(1, 13).reshape(3, 4) * (shake.seed + 1) * (math.sqrt(5) - 1) / 2) ** 2 % 1
    degrees = shake.amount * np.sin(math.tau * (_HAND_HERTZ * film_time + phases)) @ _HAND_WEIGHTS
    if shake.blasts:
        jolt = np.zeros(3)
        for kind, style in world.stage.cue_styles.items():
            if style.effect == "explosion":
                blasts = cues.between(kind, replay_time - _JOLT_SECONDS, replay_time)
                ages = replay_time - blasts["time"]
                reach = 15 * world.actor_size * blasts["strength"]
                felt = reach**2 / (reach**2 + np.square(blasts["position"] - camera.position).sum(axis=1) + 1e-12)
                rings = np.sin(math.tau * _JOLT_HERTZ * ages * (0.8 + 0.4 * blasts["seed"]))
                jolt += rings @ (felt * (1 - ages / _JOLT_SECONDS) ** 3)
        degrees = degrees + shake.blasts * _JOLT_DEGREES * np.tanh(jolt)
    yaw, pitch, roll = np.radians(degrees).tolist()
    return replace(camera, yaw=camera.yaw + yaw, pitch=camera.pitch + pitch, roll=camera.roll + roll / 2)
