"""Draws frames for the tests, straight into arrays."""

from fractions import Fraction

import numpy as np

from replaykit.film.film import open_film


def frames(replay, sim, shots, times, **options):
    """Return RGB frames of a script's shots at some film times."""
    video = options.pop("video", {})
    times = [Fraction(str(time)) for time in times]
    with open_film(
        replay, sim=sim, camera={"video": video, "shots": shots}, **{"size": "320x180", "hud": False, **options}
    ) as film:
        film.open_renderer()
        picture = film.picture(film.survey([(min(times), max(times))]))
        picture.spool(times)
        return np.array([pixels[..., :3] for pixels in picture.frames(times)], int)


def views(replay, sim, shots, **options):
    """Return one frozen frame of each shot."""
    frozen = [{"duration": 1, "speed": 0, **shot} for shot in shots]
    return frames(replay, sim, frozen, range(len(shots)), **options)


def looking(position, target, fov=45, **shot):
    return {"fixed": {"position": list(position), "look_at": list(target), "fov": fov}, **shot}
