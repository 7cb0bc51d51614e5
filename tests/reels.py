"""Measures a script that the director wrote, using none of the director's own reckoning."""

import re
import wave
from collections import Counter
from fractions import Fraction
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.analysis.obstacles import Obstacles, scenery_of
from replaykit.assets.stage import mesh_of
from replaykit.core.times import parse_span
from replaykit.film.inputs import open_film
from replaykit.film.script_tools import whole_film_cameras
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.traces import Traces
from replaykit.scene.rotations import rotated

LEAST_HEIGHT = 0.08


class Cutting(NamedTuple):
    """`missed` counts moments outside their shots, and `commonest` is one kind of event's share of the shots."""

    shots: int
    moments: int
    missed: int
    rigs: int
    length_ratio: float
    commonest: float
    distinct_names: bool
    cuts: list[Fraction]


def moments_of(script):
    """Return the kinds and the replay times that each shot's comment says it is for."""
    comments = re.findall(r"^  # (.*)", Path(script).read_text("utf-8"), re.MULTILINE)
    found = [re.findall(r"the (.+?) at ([\d:.]*\d)", comment) for comment in comments]
    return [[(kind, parse_span(time).at_rate(1)) for kind, time in each] for each in found]


def cutting_of(replay, sim, script):
    with open_film(replay, sim=sim, camera=script) as inputs:
        takes, moments = inputs.edit.timeline.takes, moments_of(script)
    kinds = Counter(kind for each in moments for kind in {kind for kind, _ in each})
    durations = [take.duration for take in takes]
    return Cutting(
        shots=len(takes),
        moments=sum(map(len, moments)),
        missed=sum(
            not take.clock.at(0) <= time <= take.clock.at(take.duration)
            for take, each in zip(takes, moments, strict=True)
            for _, time in each
        ),
        rigs=len({take.shot.rig for take in takes}),
        length_ratio=float(max(durations) / min(durations)),
        commonest=max(kinds.values(), default=0) / len(takes),
        distinct_names=len({take.shot.name for take in takes}) == len(takes),
        cuts=[take.start for take in takes[1:]],
    )


def subject_share(replay, sim, script, ids, fps=10, level=()):
    """Return the share of frames in which one of some actors is well seen.

    Nine tenths of its vertices are in the picture, no scenery or `level` actor hides over a quarter of them, and they
    span `LEAST_HEIGHT` of the picture's height.
    """
    with open_film(replay, sim=sim, camera=script) as inputs:
        cameras, size, timeline = whole_film_cameras(inputs), inputs.video.size, inputs.edit.timeline
        stage, traces, seen = cameras.worlds[0].stage, Traces.empty(timeline.tick_rate), []
        with Sampler(inputs.match, cameras.worlds[0]) as sampler:
            opening = sampler.frame(0, traces).actors
            obstacles = scenery_of(stage), Obstacles(opening, stage, np.isin(opening.ids, level))
            for time in (Fraction(frame, fps) for frame in range(int(fps * timeline.length))):
                take = timeline.take_at(time)
                camera = cameras.at(take, time - take.start)
                actors = sampler.frame(timeline.replay_time(take, time - take.start), traces).actors
                shapes = (_vertices(actors, row, stage) for row in np.flatnonzero(np.isin(actors.ids, ids)))
                seen.append(any(_well_seen(points, camera, size, obstacles) for points in shapes))
    return float(np.mean(seen))


def _vertices(actors, row, stage):
    points = mesh_of(stage, next(model for model, span in actors.spans.items() if row < span.stop)).positions()
    actor = actors.rows[row]
    return actor["position"] + rotated(actor["rotation"][None], points[:: len(points) // 200 + 1] * actor["scale"])


def _well_seen(points, camera, size, obstacles):
    framed = camera.frames(points, size[0] / size[1])
    if framed.mean() < 0.9 or np.ptp(camera.project(points[framed], size)[0][:, 1]) < LEAST_HEIGHT * size[1]:
        return False
    return np.prod([each.free_shares(camera.position, points) > 0.99 for each in obstacles], axis=0).mean() >= 0.75


def click_track(path, tempo, first, seconds):
    """Write a WAV file, and return the times of its clicks."""
    clicks, samples = np.arange(first, seconds - 0.1, 60 / tempo), np.zeros(int(44_100 * seconds), "<i2")
    for time in clicks:
        samples[round(44_100 * time) :][:800] = 20_000 * np.sin(np.arange(800) / 7) * np.exp(-np.arange(800) / 200)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 44_100, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return clicks


def frames_off_beat(cuts, clicks, fps=30):
    """Return how far the first frame of a shot is from a click, at worst."""
    return max(float(np.abs(ceil(cut * fps) - clicks * fps).min()) for cut in cuts)
