"""Where a camera's target is, over time.

Smoothing looks a fixed distance both ways in time. So a track has no lag, and its value at one moment does
not depend on how much of the match was surveyed.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from replaykit.core.columns import Floats
from replaykit.scene.actors import ActorTable

UNIT_SMOOTHING_SECONDS = 0.8
GROUP_SMOOTHING_SECONDS = 2.5
JUMP_SMOOTHING_SECONDS = 2.5
SIZE_SMOOTHING_SECONDS = 4.0
REACH_SECONDS = JUMP_SMOOTHING_SECONDS + SIZE_SMOOTHING_SECONDS + 1
"""No sample further off than this bears on a track."""

CROWD = 32

# A sample: the centre, the radius, and for one actor the heading that it faces.
CENTRE, RADIUS, HEADING = slice(0, 3), 3, 4
SAMPLE_FLOATS = 5


class Subject(NamedTuple):
    """What is tracked: `all`, a `team` or a `unit` by its number, or the `action` of a shot.

    A shot's action depends on the replay times that the shot spans, which are `start` and `end`.
    """

    kind: str
    number: int = 0
    start: float = 0.0
    end: float = 0.0

    def __str__(self) -> str:
        return f"{self.kind} {self.number}" if self.kind in ("team", "unit") else self.kind


EVERYONE = Subject("all")


class TargetSphere(NamedTuple):
    """A sphere round a target, and the heading that it faces."""

    centre: Floats
    radius: float
    heading: float = 0.0


def sample_subject(subject: Subject, actors: ActorTable) -> Floats | None:
    """Measure a subject in one tick's scene, if it is there."""
    rows = actors.rows
    if subject.kind != "all":
        rows = rows.compress((actors.ids if subject.kind == "unit" else actors.teams) == subject.number)
    if not len(rows):
        return None
    if subject.kind == "unit":  # one actor alone, filling the picture, would show nothing of what it is doing
        x, y, z, w = rows["rotation"][0].tolist()
        heading = math.atan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y)
        return np.array([*rows["position"][0], 2.5 * rows["size"][0], heading])
    rows = rows[:: len(rows) // 1024 + 1]
    positions = rows["position"].astype(np.float64)
    # The mean of a crowd moves smoothly as its members come and go, which its bounds would not.
    crowd = len(rows) > CROWD
    centre = positions.mean(axis=0) if crowd else (positions.min(axis=0) + positions.max(axis=0)) / 2
    reaches = np.sort(np.linalg.norm(positions - centre, axis=1) + rows["size"] / 2)
    return np.array([*centre, reaches[int(len(rows) * 0.95) if crowd else -1], 0])


def sample_subjects(subjects: Collection[Subject], actors: ActorTable) -> dict[Subject, Floats]:
    """Measure those of many subjects that are in a scene."""
    units = [subject.number for subject in subjects if subject.kind == "unit"]
    absent = set(np.setdiff1d(units, actors.ids, assume_unique=True).tolist())
    samples = {
        subject: sample_subject(subject, actors)
        for subject in subjects
        if subject.kind != "unit" or subject.number not in absent
    }
    return {subject: sample for subject, sample in samples.items() if sample is not None}


@dataclass(frozen=True)
class Track:
    """Smoothed samples. Sample n is at `origin + n * step`, and `samples` holds those from number `first` on."""

    origin: float
    step: float
    first: int
    samples: Floats

    @classmethod
    def smoothed(cls, origin: float, step: float, first: int, samples: Floats, seconds: float) -> "Track":
        """Smooth the centre over `seconds` each way, and jumps, size and heading over longer.

        Where the smoothed centre strays from the true one, the radius grows to keep that in view.
        """
        raw = samples[:, CENTRE]
        moves = np.diff(raw, axis=0, prepend=raw[:1])
        lengths = np.pad(np.linalg.norm(moves, axis=1), 1)
        leaps = lengths[1:-1] > 5 * np.maximum(lengths[:-2], lengths[2:]) + samples[:, RADIUS]
        leapt = np.cumsum(moves * leaps[:, None], axis=0)
        centre = _smooth(raw - leapt, seconds / step, keep_moving=True) + _smooth(leapt, JUMP_SMOOTHING_SECONDS / step)
        strayed = 3 * np.linalg.norm(raw - centre, axis=1)
        rest = np.column_stack([np.maximum(samples[:, RADIUS], strayed), np.unwrap(samples[:, HEADING])])
        return cls(origin, step, first, np.hstack([centre, _smooth(rest, SIZE_SMOOTHING_SECONDS / step)]))

    def above(self, ground: Callable[[Floats, Floats], Floats]) -> "Track":
        """Carry the centre in an arc from one fight to the next, and over any hill between them."""
        x, y, z = self.samples[:, CENTRE].T
        samples = self.samples.copy()
        travel = np.hypot(np.gradient(x), np.gradient(z)) / self.step
        lift = np.maximum(ground(x, z) - y, 0) + 0.5 * np.maximum(travel - 0.3 * samples[:, RADIUS], 0)
        samples[:, 1:2] += _smooth(lift[:, None], 0.5 / self.step)
        return replace(self, samples=samples)

    def between(self, start: float, end: float) -> "Track":
        """Return the part that gives the same values from `start` to `end`."""
        low, high = (round(self._place(time)) - self.first for time in (start, end))
        low = max(low - 1, 0)
        return replace(self, first=self.first + low, samples=self.samples[low : high + 2])

    def at(self, time: float) -> TargetSphere:
        """Evaluate the quadratic B-spline of the samples, whose velocity is continuous even in slow motion."""
        place = self._place(time)
        t, nearest = place - round(place), round(place) - self.first
        weights = np.array([(0.5 - t) ** 2 / 2, 0.75 - t * t, (0.5 + t) ** 2 / 2])
        value = weights @ self.samples.take([nearest - 1, nearest, nearest + 1], axis=0, mode="clip")
        return TargetSphere(value[CENTRE], float(value[RADIUS]), float(value[HEADING]))

    def _place(self, time: float) -> float:
        return min(max((time - self.origin) / self.step, self.first), self.first + len(self.samples) - 1)


def fill_gaps(samples: Iterable[Floats | None], before: Floats | None) -> Floats:
    """A target that is gone keeps its last place. `before` stands in until it is first seen."""
    filled = []
    for each in samples:
        before = before if each is None else each
        filled.append(before)
    return np.array(filled)


def _smooth(values: Floats, reach: float, *, keep_moving: bool = False) -> Floats:
    """Past their ends the values rest, or with `keep_moving` go on as they were going."""
    half = int(reach)
    kernel = np.hanning(2 * half + 3)[1:-1]
    widths = ((half, half), (0, 0))
    padded = np.pad(values, widths, "reflect", reflect_type="odd") if keep_moving else np.pad(values, widths, "edge")
    return np.stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T], axis=1)
