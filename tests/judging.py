"""Judges a film's cameras against a match's cues, using none of the director's own reckoning."""

import math
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import numpy as np

import replaykit as rk
from replaykit.film.inputs import open_film
from replaykit.film.script_tools import whole_film_cameras
from replaykit.sampling.sampler import Sampler
from replaykit.scene.cues import BUILT_IN_CUES

FIGURE_METRES = 1.8
LEAST_SHARE = 0.01
"""A moment is large enough to see if a figure there spans this share of the picture's height."""


class Judgement(NamedTuple):
    seen: int
    underground: int
    empty: int
    distance: float


def strongest_moments(replay, count=20):
    """Sum the cues' interest in 2 s by 30 m boxes that overlap by half, and take the greatest, 2.5 s or more apart."""
    boxes = defaultdict(lambda: np.zeros(5))
    with rk.Playback(replay) as playback:
        while playback.step():
            for cues in playback.sim.cues():
                points = (cues.positions + cues.ends) / 2
                weights = cues.strengths * BUILT_IN_CUES[cues.kind].interest
                rows = (
                    np.column_stack([np.ones(len(cues)), np.full(len(cues), playback.tick / 10), points])
                    * weights[:, None]
                )
                cells, members = np.unique(np.floor(points[:, ::2] / 15) @ (1, 1j), return_inverse=True)
                for number, cell in enumerate(cells.tolist()):
                    boxes[playback.tick // 10, cell] += rows[members == number].sum(axis=0)
    wide = defaultdict(lambda: np.zeros(5))
    for (second, cell), total in boxes.items():
        for key in [(second - back, cell - side) for back in (0, 1) for side in (0, 1, 1j, 1 + 1j)]:
            wide[key] += total
    moments = []
    for total in sorted(wide.values(), key=lambda total: -total[0]):
        if all(abs(total[1] / total[0] - time) >= 2.5 for time, _ in moments):
            moments.append((total[1] / total[0], total[2:] / total[0]))
        if len(moments) == count:
            break
    return moments


def judge(replay, camera, moments):
    """Count moments seen, frames underground and empty shots, in a film that runs in real time."""
    with open_film(replay, camera=camera) as inputs:
        cameras = whole_film_cameras(inputs)
        timeline, ground = cameras.edit.timeline, cameras.worlds[0].ground

        def pose_at(time):
            take = timeline.take_at(Fraction(time))
            return cameras.at(take, Fraction(time) - take.start)

        def shows(pose, point):
            line = np.linspace(pose.position, np.add(point, (0, FIGURE_METRES, 0)), 200)[:-6]
            share = FIGURE_METRES / (2 * math.tan(pose.fov / 2) * math.dist(pose.position, point))
            return bool(
                pose.frames(point, 16 / 9) and share >= LEAST_SHARE and (line[:, 1] > ground(*line.T[::2])).all()
            )

        poses = [pose_at(Fraction(frame, 30)) for frame in range(round(30 * timeline.length))]
        x, y, z = np.transpose([pose.position for pose in poses])
        middles = [take.start + take.duration / 2 for take in timeline.takes]
        with Sampler(inputs.match, cameras.worlds[0]) as sampler:
            crowds = {time: sampler.frame(time, cameras.surveys[0, None].traces).actors.positions for time in middles}
        return Judgement(
            seen=sum(shows(pose_at(time), point) for time, point in moments),
            underground=int((y < ground(x, z)).sum()),
            empty=sum(pose_at(time).frames(crowds[time], 16 / 9).sum() < 10 for time in middles),
            distance=float(np.median([pose.focus for pose in poses])),
        )


def plain_orbit(around, distance):
    pitch = math.radians(24)
    return {"shots": [{"orbit": {"around": around, "radius": distance * math.cos(pitch), "pitch": -24}}]}
