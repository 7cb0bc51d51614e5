"""One actor's pose over time, for the cameras that ride with it."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from replaykit.analysis.filters import greatest, smooth, spline_weights
from replaykit.core.columns import Floats, Ints
from replaykit.scene.actors import ActorTable
from replaykit.scene.boxes import own_boxes
from replaykit.scene.rotations import normalised, rotated
from replaykit.scene.world import LoadedStage

MAX_SMOOTHING_SECONDS = 2.0
POSE_REACH_SECONDS = MAX_SMOOTHING_SECONDS + 3
"""No sample further off than this bears on a pose."""
POSES_PER_SECOND = 120

_HANDOVER_SECONDS = 1.0
_FARTHEST_HANDOVER_SIZES = 6
_SPIN_RADIANS_PER_SECOND = 4.5

# A sample. MIDDLE and SIDES are of its box, in its own axes. Smoothing puts the heading in place of the last two.
_POSITION, _ROTATION, _MIDDLE, _SIDES, _JUMPED, _ID = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13), 13, 14


class Pose(NamedTuple):
    """An actor at one time.

    Attributes:
        middle, sides: of the box round it, in its own axes.
        heading: the way that it faces; or while it spins, tumbles or has no facing, the way that it goes.
    """

    position: Floats
    rotation: Floats
    middle: Floats
    sides: Floats
    heading: float

    @property
    def size(self) -> float:
        return max(float(self.sides.max()), 1e-6)

    @property
    def centre(self) -> Floats:
        return np.asarray(self.position + self.turned(self.middle[None])[0])

    def turned(self, vectors: Floats) -> Floats:
        """Return rows of directions in its own axes as the world has them."""
        return rotated(self.rotation[None], vectors)


def sample_pose(actors: ActorTable, rows: Ints, stage: LoadedStage) -> Floats:
    (middle,), (half,) = own_boxes(actors, rows, stage)
    row = actors.rows[rows[0]]
    return np.array([*row["position"], *row["rotation"], *middle, *2 * half, *actors.jumped[rows], *actors.ids[rows]])


class _Runs(NamedTuple):
    """Smoothed samples, and the numbers of those at which the camera cuts."""

    samples: Floats
    cuts: Ints


@dataclass(frozen=True)
class PoseTrack:
    """Sample n is at `n * step`, and `samples` holds those from number `first` on.

    It cuts where the actor jumps. Where another actor takes over nearby, a smoothed pose moves across to it.
    """

    step: float
    first: int
    samples: Floats
    _smoothed: dict[float, _Runs] = field(default_factory=dict, init=False, repr=False, compare=False)

    def between(self, start: float, end: float) -> "PoseTrack":
        """Return the part that gives the same values from `start` to `end`."""
        low = max(math.floor(self._place(start - POSE_REACH_SECONDS)) - 4, 0)
        high = math.ceil(self._place(end + POSE_REACH_SECONDS)) + 5
        return replace(self, first=self.first + low, samples=self.samples[low:high])

    def at(self, time: float, smoothing: float) -> Pose:
        """With no smoothing, the pose is the one that is drawn."""
        if smoothing not in self._smoothed:
            self._smoothed[smoothing] = self._smooth(smoothing)
        (samples, cuts), place = self._smoothed[smoothing], self._place(time)
        run = np.searchsorted(cuts, place + 1e-9, side="right")
        first, last = cuts[run - 1], cuts[run] - 1
        place = min(max(place, first), last)
        if smoothing:
            nearest = round(place)
            value = spline_weights(place - nearest) @ samples[np.clip(nearest + np.arange(-1, 2), first, last)]
        else:
            before = samples[int(place)]
            value = before + (samples[min(int(place) + 1, last)] - before) * (place % 1)
        return Pose(value[_POSITION], value[_ROTATION], value[_MIDDLE], value[_SIDES], float(value[-1]))

    def _place(self, time: float) -> float:
        return min(max(time / self.step - self.first, 0), len(self.samples) - 1)

    def _smooth(self, seconds: float) -> _Runs:
        samples = self.samples
        moves = np.pad(np.linalg.norm(np.diff(samples[:, _POSITION], axis=0), axis=1), 1)
        far = moves[1:-1] > 5 * np.maximum(moves[:-2], moves[2:]) + _FARTHEST_HANDOVER_SIZES * _sizes(samples)[1:]
        handed_over = np.diff(samples[:, _ID]) != 0
        cuts = 1 + np.flatnonzero((samples[1:, _JUMPED] > 0) | (far if seconds else handed_over))
        runs = [_smooth_run(run, self.step, seconds) for run in np.split(samples, cuts)]
        return _Runs(np.concatenate(runs), np.array([0, *cuts, len(samples)]))


def _sizes(samples: Floats) -> Floats:
    return np.asarray(samples[:, _SIDES].max(axis=1))


def _smooth_run(run: Floats, step: float, seconds: float) -> Floats:
    values = run[:, :_ID].copy()
    # q and -q are the same rotation; the nearer one turns the short way.
    agreements = np.einsum("ij,ij->i", run[1:, _ROTATION], run[:-1, _ROTATION])
    values[1:, _ROTATION] *= np.cumprod(np.where(agreements < 0, -1, 1))[:, None]
    moves = np.diff(values, axis=0, prepend=values[:1])
    handovers = np.diff(run[:, _ID], prepend=run[0, _ID]) != 0
    handed = np.cumsum((moves - np.roll(moves, 1, axis=0)) * handovers[:, None], axis=0)
    values[:, -1] = _headings(run, values[:, _POSITION] - handed[:, _POSITION], step)
    if not seconds:
        return values
    handed[:, -1] = 0
    return smooth(values - handed, seconds / step, keep_moving=True) + smooth(handed, _HANDOVER_SECONDS / step)


def _headings(run: Floats, positions: Floats, step: float) -> Floats:
    rotations = normalised(run[:, _ROTATION])
    facings, ups = (rotated(rotations, np.array(way, float)) for way in ((0, 0, 1), (0, 1, 0)))
    faced = np.unwrap(np.arctan2(facings[:, 0], facings[:, 2]))
    if len(run) < 2:
        return faced
    wild = (np.abs(np.gradient(faced, step)) > _SPIN_RADIANS_PER_SECOND) | (ups[:, 1] < 0.5)
    velocities = np.gradient(positions[:, ::2], step, axis=0)
    # The slow part keeps the way that it was going through a short stop.
    ways = smooth(velocities, 0.15 / step) + 0.02 * smooth(velocities, 2.5 / step)
    speeds = np.linalg.norm(ways, axis=1) / np.maximum(_sizes(run), 1e-9)
    unturned = greatest(np.abs(rotations[:, :3]), 0.5 / step).max(axis=1) == 0
    travels = (unturned & (speeds > 1e-4)) | ((greatest(wild[:, None] * 1.0, 0.8 / step)[:, 0] > 0) & (speeds > 0.3))
    return np.unwrap(np.where(travels, np.arctan2(*ways.T), faced))
