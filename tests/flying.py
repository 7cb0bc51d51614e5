"""A script's camera at every frame, for tests of rigs."""

from fractions import Fraction

import numpy as np

from replaykit.film.inputs import open_film
from replaykit.film.script_tools import whole_film_cameras

FPS = 60


class Flown:
    """The camera at every frame, as arrays."""

    def __init__(self, replay, game, shots, fps=FPS, **options):
        with open_film(replay, sim=game, camera={"shots": shots}, **options) as inputs:
            cameras, timeline = whole_film_cameras(inputs), inputs.edit.timeline
            times = [Fraction(frame, fps) for frame in range(int(fps * timeline.length) + 1)]
            moments = [(timeline.take_at(time), time - timeline.take_at(time).start) for time in times]
            self.poses = [cameras.at(*moment) for moment in moments]
        self.world, self.times = cameras.worlds[0], np.array([timeline.replay_time(*each) for each in moments], float)
        self.positions = np.array([pose.position for pose in self.poses])
        self.ups, self.forwards = (np.array([pose.axes[row] for pose in self.poses]) for row in (1, 2))
        self.velocities = np.diff(self.positions, axis=0) * fps
        self.speeds = np.linalg.norm(self.velocities, axis=1)
        self.yaws = np.degrees(np.unwrap(np.arctan2(self.forwards[:, 0], self.forwards[:, 2])))
