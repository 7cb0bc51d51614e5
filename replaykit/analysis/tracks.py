"""Where a camera's target is, over time.

Smoothing looks a fixed distance both ways in time. So a track has no lag, and its value at one moment does
not depend on how much of the match was surveyed.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from replaykit.analysis.filters import envelope, smooth, spline_weights
from replaykit.analysis.strays import absence
from replaykit.core.columns import Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.boxes import own_boxes, world_boxes
from replaykit.scene.world import World

UNIT_SMOOTHING_SECONDS = 0.8
GROUP_SMOOTHING_SECONDS = 2.5
JUMP_SMOOTHING_SECONDS = 2.5
SIZE_SMOOTHING_SECONDS = 4.0
REACH_SECONDS = JUMP_SMOOTHING_SECONDS + SIZE_SMOOTHING_SECONDS + 1
"""No sample further off than this bears on a track."""

CROWD = 32
ACTOR_RADIUS_SIZES = 2.5
"""One actor alone, filling the picture, would show nothing of what it is doing."""

_MOST_ACTORS = 1024
_LOW_SHARE = 0.1

# A sample, as `TargetSphere` describes it.
CENTRE, RADIUS, HALVES, LEAST, HEADING, RISE = slice(0, 3), 3, slice(4, 7), 7, 8, 9
SAMPLE_FLOATS = 10


class TargetSphere(NamedTuple):
    """A sphere that frames a target.

    Attributes:
        halves: half the sides of the box round the target itself.
        least: the radius that holds all of it, where all of it must be seen. A crowd may spill over the edges.
        heading: the way that one actor faces.
        rise: how far the centre is above the positions of its actors.
    """

    centre: Floats
    radius: float
    halves: Floats
    least: float = 0.0
    heading: float = 0.0
    rise: float = 0.0

    @classmethod
    def flat(cls, centre: Floats, radius: float) -> "TargetSphere":
        return cls(centre, radius, np.array([radius, 0, radius]))

    @classmethod
    def of(cls, sample: Floats) -> "TargetSphere":
        return cls(sample[CENTRE], float(sample[RADIUS]), sample[HALVES], *sample[LEAST:].tolist())

    @classmethod
    def round_box(cls, box: Floats) -> "TargetSphere":
        """Take the lowest and the highest corner of something that must all be seen."""
        halves = (box[1] - box[0]) / 2
        return cls(box.mean(axis=0), radius := float(np.linalg.norm(halves)), halves, radius)

    @property
    def box(self) -> Floats:
        return np.array([self.centre - self.halves, self.centre + self.halves])

    @property
    def sample(self) -> Floats:
        return np.array([*self.centre, self.radius, *self.halves, self.least, self.heading, self.rise])

    @property
    def size(self) -> float:
        """The longest side of the target."""
        return max(2 * float(self.halves.max()), 1e-6)


def united(spheres: Sequence[TargetSphere]) -> TargetSphere:
    """Return the sphere that frames several targets."""
    corners, centres = np.concatenate([each.box for each in spheres]), np.array([each.centre for each in spheres])
    low, high = corners.min(axis=0), corners.max(axis=0)
    apart = np.linalg.norm(centres - (low + high) / 2, axis=1)
    radius, least = (np.array([(each.radius, each.least) for each in spheres]) + apart[:, None]).max(axis=0).tolist()
    return spheres[0]._replace(centre=(low + high) / 2, radius=radius, halves=(high - low) / 2, least=least)


def measure_actor(actors: ActorTable, rows: Ints, world: World) -> TargetSphere:
    (centre,), (halves,) = world_boxes(actors, rows, world.stage)
    (sides,) = 2 * own_boxes(actors, rows, world.stage).halves
    x, y, z, w = actors.rows["rotation"][rows[0]].tolist()
    heading = math.atan2(2 * (x * z + w * y), w * w + z * z - x * x - y * y)
    reach = float(np.linalg.norm(halves))
    radius = max(ACTOR_RADIUS_SIZES * float(sides.max()), reach)
    # Its size must not swell as it turns a corner.
    across = min(sides.max() / 2, halves[::2].max())
    halves = np.array([across, min(halves[1], sides.max() / 2), across])
    return TargetSphere(centre, radius, halves, reach, heading, float(centre[1] - actors.positions[rows[0], 1]))


def measure_group(actors: ActorTable, rows: Ints, world: World, *, drop_strays: bool = True) -> TargetSphere:
    rows = rows[:: len(rows) // _MOST_ACTORS + 1]
    absent = absence(actors, rows, world) if drop_strays else np.zeros(len(rows))
    rows, absent = rows[absent < 1], absent[absent < 1]
    middles, halves = world_boxes(actors, rows, world.stage)
    offsets = middles - actors.positions[rows]
    rise = float(np.median(offsets[:, 1]))
    if len(rows) <= CROWD:
        # As an actor strays, it lets go of the frame by degrees.
        middles += (np.median(middles, axis=0) - middles) * absent[:, None]
        centre = ((middles - halves).min(axis=0) + (middles + halves).max(axis=0)) / 2
        corners = np.abs(middles - centre) + halves
        radius = float(np.linalg.norm(corners, axis=1).max())
        return TargetSphere(centre, radius, corners.max(axis=0), radius, rise=rise)
    # A crowd that is wide and low is framed by where it stands, and not by its actors' middles.
    lowness = min(_LOW_SHARE * np.ptp(middles, axis=0).max() / max(np.median(np.linalg.norm(offsets, axis=1)), 1e-9), 1)
    points = middles - lowness * offsets
    centre = points.mean(axis=0)  # the mean moves smoothly as members come and go, which the bounds would not
    reaches = np.sort(np.linalg.norm(points - centre, axis=1) + actors.sizes[rows] / 2)
    halves = (np.abs(middles - centre) + halves).max(axis=0)
    return TargetSphere(centre, float(reaches[int(len(rows) * 0.95)]), halves, rise=rise * (1 - lowness))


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
        centre = smooth(raw - leapt, seconds / step, keep_moving=True) + smooth(leapt, JUMP_SMOOTHING_SECONDS / step)
        misses, reach = np.linalg.norm(raw - centre, axis=1), SIZE_SMOOTHING_SECONDS / step
        slow = [np.maximum(samples[:, RADIUS], 3 * misses), np.unwrap(samples[:, HEADING]), samples[:, RISE]]
        radii, headings, rises = smooth(np.column_stack(slow), reach).T
        bounds = samples[:, HALVES.start : LEAST + 1].copy()
        bounds[:, -1] += np.where(bounds[:, -1] > 0, misses, 0)
        bounds = envelope(bounds, reach)
        radii = np.maximum(radii, bounds[:, -1])
        return cls(origin, step, first, np.column_stack([centre, radii, bounds, headings, rises]))

    def above(self, ground: Callable[[Floats, Floats], Floats]) -> "Track":
        """Carry the centre in an arc from one fight to the next, and over any hill between them."""
        x, y, z = self.samples[:, CENTRE].T
        samples = self.samples.copy()
        travel = np.hypot(np.gradient(x), np.gradient(z)) / self.step
        lift = np.maximum(ground(x, z) - y, 0) + 0.5 * np.maximum(travel - 0.3 * samples[:, RADIUS], 0)
        samples[:, 1:2] += smooth(lift[:, None], 0.5 / self.step)
        return replace(self, samples=samples)

    def between(self, start: float, end: float) -> "Track":
        """Return the part that gives the same values from `start` to `end`."""
        low, high = (round(self._place(time)) - self.first for time in (start, end))
        low = max(low - 1, 0)
        return replace(self, first=self.first + low, samples=self.samples[low : high + 2])

    def at(self, time: float) -> TargetSphere:
        """Evaluate the quadratic B-spline of the samples, whose velocity is continuous even in slow motion."""
        place = self._place(time)
        nearest = round(place) - self.first
        around = self.samples.take([nearest - 1, nearest, nearest + 1], axis=0, mode="clip")
        return TargetSphere.of(spline_weights(place - round(place)) @ around)

    def _place(self, time: float) -> float:
        return min(max((time - self.origin) / self.step, self.first), self.first + len(self.samples) - 1)


def fill_gaps(samples: Iterable[Floats | None], before: Floats | None) -> Floats:
    """A target that is gone keeps its last place. `before` stands in until it is first seen."""
    filled = []
    for each in samples:
        before = before if each is None else each
        filled.append(before)
    return np.array(filled)
