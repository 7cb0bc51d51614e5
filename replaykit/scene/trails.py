"""Trails as a frame holds them. They come in stretches, each of which knows how coarsely it can be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from replaykit.core.columns import Bools, Floats, Vector

STRETCH_STEPS = 16

_STRIDES = (1, 2, 4, 8, 16)
_TAIL_WIDTH = 0.45
_FADING_SHARE = 0.7
"""Of a trail's length."""


@dataclass(frozen=True, eq=False)
class TrailStretch:
    """The paths of some actors over up to `STRETCH_STEPS` steps.

    Attributes:
        ticks: at each end of each step. A stretch of fewer steps repeats its last.
        points: by step and by actor, as x, y, z, a width of 1, red, green, blue and opacity.
        joined: by step and by actor, whether the actor went that way, and did not jump or go unseen.
        errors: by stride and by actor, the most that its path is off, in metres, if only every so many points are used.
    """

    ticks: Floats
    points: Floats
    joined: Bools
    errors: Floats

    @classmethod
    def of(cls, ticks: Sequence[float], points: Floats, joined: Bools) -> Self:
        steps = np.arange(STRETCH_STEPS + 1).clip(0, len(ticks) - 1)
        times, points = np.array(ticks)[steps], points.take(steps, axis=0)
        places = np.ascontiguousarray(points[..., :3].transpose(2, 0, 1))
        errors = np.zeros((len(_STRIDES), points.shape[1]), np.float32)
        for level, half in enumerate(_STRIDES[:-1]):
            ends, middles = slice(None, None, 2 * half), slice(half, None, 2 * half)
            shares = (times[middles] - times[ends][:-1]) / np.maximum(np.diff(times[ends]), 1e-9)
            off = np.diff(places[:, ends], axis=1) * shares[:, None].astype(np.float32)
            off += places[:, ends][:, :-1] - places[:, middles]
            errors[level + 1] = np.maximum(errors[level], np.sqrt((off * off).sum(axis=0).max(axis=0)))
        errors[1:, ~joined.all(axis=0)] = np.inf
        moves = np.diff(places, axis=1).any(axis=(0, 1))
        return cls(times, points, np.pad(joined & moves, ((0, STRETCH_STEPS - len(joined)), (0, 0))), errors)


@dataclass(frozen=True, eq=False)
class TrailTable:
    """Trails at a count of ticks, `now`. They fade and narrow until they are `length` ticks old."""

    stretches: Sequence[TrailStretch]
    now: float
    length: float
    width: float
    color: Vector | None

    def segments(self, slack: Floats) -> Floats:
        """Return rows of two points. An opacity beyond 0 to 1 is clipped only when it is drawn.

        Args:
            slack: with x, y, z and 1, its product is the error in metres that does not show at that place.
        """
        parts = [np.zeros((0, 2, 8), np.float32)]
        for stretch in self.stretches:
            count, youths = stretch.points.shape[1], (1 - (self.now - stretch.ticks) / self.length).astype(np.float32)
            allowed = np.abs((stretch.points[::STRETCH_STEPS, :, :3] @ slack[:3] + slack[3]).min(axis=0))
            strides = 1 << (stretch.errors[1:] <= allowed).sum(axis=0)
            steps, actors = np.nonzero(stretch.joined & (np.arange(STRETCH_STEPS)[:, None] & (strides - 1) == 0))
            ends = np.column_stack([steps, steps + strides[actors]])
            if youths[0] <= 0:
                ends, actors = ends[shown := youths[ends[:, 1]] > 0], actors[shown]
            pairs = stretch.points.reshape(-1, 8).take(ends * count + actors[:, None], axis=0)
            pairs[..., 3] = (self.width * (_TAIL_WIDTH + (1 - _TAIL_WIDTH) * youths)).take(ends)
            pairs[..., 7] *= (youths / _FADING_SHARE).take(ends)
            parts.append(pairs)
        segments = np.concatenate(parts)
        if self.color:
            segments[..., 4:7] = self.color
        return segments.reshape(-1, 16)
