"""Draws frames for the tests, straight into arrays."""

from fractions import Fraction

import numpy as np

from replaykit.analysis.scale import measure_world
from replaykit.film.inputs import open_film
from replaykit.film.render import draw_stills
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.traces import Traces


def frames(replay, sim, shots, times, **options):
    """Return RGB frames of a script's shots at some film times."""
    script = {"video": options.pop("video", {}), "shots": shots}
    with open_film(replay, sim=sim, camera=script, **{"size": "320x180", "hud": False, **options}) as inputs:
        stills = draw_stills(inputs, inputs.plan(), [Fraction(str(time)) for time in times])
        return np.array([pixels[..., :3] for pixels in stills], int)


def views(replay, sim, shots, **options):
    """Return one frozen frame of each shot."""
    frozen = [{"duration": 1, "speed": 0, **shot} for shot in shots]
    return frames(replay, sim, frozen, range(len(shots)), **options)


def looking(position, target, fov=45, **shot):
    return {"fixed": {"position": list(position), "look_at": list(target), "fov": fov}, **shot}


def frame_at(replay, sim, time):
    """Return the `Frame` at a replay time, with no effects."""
    match = Match.open(Replay(replay), sim)
    with Sampler(match, measure_world(match)) as sampler:
        return sampler.frame(time, Traces.empty(match.info.tick_rate))
