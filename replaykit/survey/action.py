"""Where the action is: the densest cues, or without any, the most motion."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats, Ints
from replaykit.survey.actors import POSITION, Tableau
from replaykit.survey.cues import CUE, CueRows, CueSource
from replaykit.survey.setting import Setting
from replaykit.survey.tracks import CENTRE, GROUP_SMOOTHING_SECONDS, RADIUS, SAMPLE_FLOATS, Subject, TargetSphere, Track

MOTION = ""
"""The kind under which the survey logs moving actors. No game can give a cue this kind by mistake."""

STRETCH_SECONDS = 20.0
"""A shot stays with one fight for up to this long, so that it does not flit between two."""

_STEP_SECONDS = 0.5
MOTION_INTEREST = 0.02
_MOVERS = 24


class Heat(NamedTuple):
    """Weighted events."""

    times: Floats
    points: Floats
    weights: Floats


def motion_rows(before: Tableau, now: Tableau, time: float, setting: Setting) -> CueRows:
    """Return a few of the actors that moved, as cues as strong as the distances that they went."""
    rows, found = now.rows_in(before)
    movers = np.flatnonzero(found & ~now.jumped)
    movers = movers[:: len(movers) // _MOVERS + 1]
    cues = np.zeros(len(movers), CUE)
    cues["time"], cues["position"] = time, now.rows[movers, POSITION]
    cues["end"] = cues["position"]
    distances = np.linalg.norm(cues["position"] - before.rows[rows[movers], POSITION], axis=1)
    cues["strength"] = np.minimum(distances / setting.actor_size, 5)
    return cues


def heat(log: CueSource, setting: Setting, start: float, end: float) -> Heat:
    styles = setting.scenery.cue_styles
    found = [(np.zeros(0, CUE), 0.0)]
    found += [(log.between(kind, start, end), styles[kind].interest if kind else MOTION_INTEREST) for kind in log.kinds]
    rows = np.concatenate([rows for rows, _ in found])
    weights = np.concatenate([rows["strength"] * interest for rows, interest in found]).astype(np.float64)
    keep = weights > 0
    return Heat(rows["time"][keep], (rows["position"][keep].astype(np.float64) + rows["end"][keep]) / 2, weights[keep])


def fight_radius(setting: Setting) -> float:
    """How far apart two cues may be, and still belong to one fight."""
    return min(20 * setting.actor_size, 0.6 * setting.radius)


def travel_together(spots: Sequence[TargetSphere], reach: float) -> bool:
    """Whether everyone fits in one fight that does not stay put, like a lone car. Then they are the action."""
    travel = np.linalg.norm(np.ptp([spot.centre for spot in spots], axis=0))
    return max(spot.radius for spot in spots) < reach and bool(travel > reach / 2)


def hottest(points: Floats, weights: Floats, reach: float) -> Floats:
    """Return the place with the most weight within about `reach`."""
    cell = cells_of(points, reach / 2)
    mass = np.bincount(cell, weights)
    centres = np.stack([np.bincount(cell, weights * axis) for axis in points.T], axis=1) / mass[:, None]
    heaviest = np.argsort(-mass, kind="stable")[:256]
    centres, mass = centres[heaviest], mass[heaviest]
    pull = nearness(centres[:, None], centres, reach) * mass
    best = pull[pull.sum(axis=1).argmax()]
    return np.asarray(best @ centres / best.sum())


def cells_of(points: Floats, size: float) -> Ints:
    """Number the cubes of a grid that hold points, and return each point's."""
    return np.unique(np.floor(points / size).astype(np.int64) @ (1, 2**21, 2**42), return_inverse=True)[1]


def nearness(points: Floats, place: Floats, reach: float) -> Floats:
    return np.asarray(np.exp(-np.square(points - place).sum(axis=-1) / reach**2))


def stretches(subject: Subject, start: float, end: float) -> list[tuple[float, float]]:
    """Divide a shot's replay time evenly, and return the parts that bear on the times from `start` to `end`."""
    first, last = subject.start - _STEP_SECONDS, subject.end + _STEP_SECONDS
    count = math.ceil((last - first) / STRETCH_SECONDS)
    length = (last - first) / count
    low, high = (min(max(int((time - first) / length), 0), count - 1) for time in (start, end))
    return [(first + part * length, first + (part + 1) * length) for part in range(low, high + 1)]


def action_track(
    subject: Subject, start: float, end: float, log: CueSource, setting: Setting, everyone: Track
) -> Track:
    """Follow the strongest fight of each stretch. Where there is none that stays put, follow `everyone`."""
    reach = fight_radius(setting)
    parts = stretches(subject, start, end)
    count = math.ceil((parts[0][1] - parts[0][0]) / _STEP_SECONDS)
    step = (parts[0][1] - parts[0][0]) / count
    samples = np.zeros((len(parts), count, SAMPLE_FLOATS))
    for part, (opening, closing) in zip(samples, parts, strict=True):
        moments = opening + step * (np.arange(count) + 0.5)
        times, points, weights = heat(log, setting, opening - 1, closing + 1)
        spots = [everyone.at(moment) for moment in moments]
        if not len(times) or travel_together(spots, reach):
            part[:, CENTRE], part[:, RADIUS] = [spot.centre for spot in spots], [spot.radius for spot in spots]
            part[:, RADIUS] += np.linalg.norm(np.gradient(part[:, CENTRE], step, axis=0), axis=1)  # a second's travel
            continue
        fight = hottest(points, weights, reach)
        weights = weights * nearness(points, fight, 1.5 * reach)
        anchor = 0.02 * weights.sum()  # holds the camera on the fight through a lull
        for row, moment in zip(part, moments, strict=True):
            recent = weights * np.exp(-np.square((times - moment) / 2))
            row[CENTRE] = (recent @ points + anchor * fight) / (recent.sum() + anchor)
        spread = math.sqrt(np.average(np.square(points - fight).sum(axis=1), weights=weights))
        part[:, RADIUS] = max(1.3 * spread, 0.6 * reach)
    track = Track.smoothed(parts[0][0] + step / 2, step, np.concatenate(samples), GROUP_SMOOTHING_SECONDS)
    return track.above(setting.ground)
