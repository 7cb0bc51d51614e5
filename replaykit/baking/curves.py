"""Many tracks of numbers, each as the few keys that straight lines must join to stay within a tolerance.

The samples of all tracks lie end to end, one a tick. `edges` has the place of each track's first, and then their count.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from replaykit.baking.columns import (
    differences,
    pack_column,
    step_exponents,
    unpack_bounded,
    unpack_column,
    unpack_steps,
)
from replaykit.core.columns import Bools, Floats, Ints

_CORNER_TOLERANCES = 1.6
"""Keys are first put at corners, which saves most of the search where samples are noisy."""


def encode_curves(samples: Floats, edges: Ints, tolerances: Floats) -> dict[str, Any]:
    """`samples` has a row for each component. The length of a sample's error is at most its track's tolerance."""
    starts, lengths = edges[:-1], np.diff(edges)
    highs, lows = (extreme.reduceat(samples, starts, axis=1) for extreme in (np.maximum, np.minimum))
    # Rounding up to four numbers moves them by at most one step, so a key itself is always within the tolerance.
    exponents = step_exponents(tolerances, np.maximum(highs, -lows).max(axis=0).astype(np.float64))
    scales = np.ldexp(1.0, -exponents)
    moves = (np.rint(highs * scales) != np.rint(lows * scales)).any(axis=0)
    is_key = np.zeros(samples.shape[1], np.bool_)
    is_key[starts] = True
    if moves.any():
        steps, limits = samples * scales.repeat(lengths), np.maximum(tolerances * scales, 1) ** 2
        is_key[edges[1:][moves] - 1] = True
        is_key[1:-1] |= _is_corner(steps, limits.repeat(lengths)) & moves.repeat(lengths)[1:-1]
        choose_keys(steps, np.where(moves, limits, np.inf).repeat(lengths), is_key)
    places = np.flatnonzero(is_key)
    counts = np.diff(places.searchsorted(edges))
    values = np.rint(samples[:, places] * scales.repeat(counts)).astype(np.int64)
    firsts = np.cumsum(counts) - counts
    is_later, is_inner = np.ones((2, len(places)), np.bool_)
    is_later[firsts] = is_inner[firsts] = is_inner[firsts + counts - 1] = False
    return {
        "exponents": pack_column(exponents),
        "counts": pack_column(counts),
        "gaps": pack_column(differences(places)[is_inner]),
        "firsts": [pack_column(row) for row in differences(values[:, firsts])],
        "changes": [pack_column(row) for row in differences(values)[:, is_later]],
    }


def _is_corner(samples: Floats, limits: Floats) -> Bools:
    """Return which samples, but for the first and the last, are far off the line between their neighbours."""
    bends = samples[:, :-2] + samples[:, 2:] - 2 * samples[:, 1:-1]
    return np.asarray(np.einsum("ij,ij->j", bends, bends) > _CORNER_TOLERANCES**2 * limits[1:-1])


def choose_keys(samples: Floats, limits: Floats, is_key: Bools) -> None:
    """Split every span that strays too far, all at once, until none does, and mark the new keys in `is_key`.

    Keys count as rounded to whole numbers. `limits` are squared errors, and a still track's is infinite.
    """
    keys = np.flatnonzero(is_key)
    moving = np.flatnonzero(np.isfinite(limits[keys[:-1]]))
    firsts, lasts, limits = keys[moving], keys[moving + 1], limits[keys[moving]]
    while (open_spans := lasts - firsts > 1).any():
        firsts, lasts, limits = firsts[open_spans], lasts[open_spans], limits[open_spans]
        spans = _Spans.of(samples, firsts, lasts)
        strays = spans.greatest(spans.errors) > limits
        # Favouring the middle keeps the count of rounds low where the samples are noise.
        scores = spans.errors * np.sqrt(spans.shares * (1 - spans.shares))
        worst = np.flatnonzero(scores == spans.greatest(scores).repeat(lasts - firsts - 1))
        splits = spans.places[worst[worst.searchsorted(spans.starts[strays])]]
        is_key[splits] = True
        firsts, lasts = np.concatenate([firsts[strays], splits]), np.concatenate([splits, lasts[strays]])
        limits = np.concatenate([limits[strays], limits[strays]])


class _Spans(NamedTuple):
    """The samples that lie between pairs of keys, which are rounded to whole numbers.

    Attributes:
        starts: where each pair's begin, in the other arrays.
        shares, errors: how far along its line each is, and the square of its distance from there.
    """

    starts: Ints
    places: Ints
    shares: Floats
    errors: Floats

    @classmethod
    def of(cls, samples: Floats, firsts: Ints, lasts: Ints) -> "_Spans":
        inner = lasts - firsts - 1
        starts = np.cumsum(inner) - inner
        along = np.arange(1, inner.sum() + 1) - starts.repeat(inner)
        places, shares = firsts.repeat(inner) + along, along / (inner + 1).repeat(inner)
        begins = np.rint(samples.take(firsts, axis=1))
        misses = (np.rint(samples.take(lasts, axis=1)) - begins).repeat(inner, axis=1)
        misses *= shares
        misses += begins.repeat(inner, axis=1)
        misses -= samples.take(places, axis=1)
        return cls(starts, places, shares, np.einsum("ij,ij->j", misses, misses))

    def greatest(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self.starts)


class Curves:
    """What `encode_curves` gave, for tracks of some lengths. Raises ValueError if it is not that."""

    def __init__(self, data: Mapping[str, Any], lengths: Ints, width: int) -> None:
        tracks, longest = len(lengths), int(lengths.max(initial=1))
        counts = unpack_bounded(data["counts"], tracks, 1, longest)
        if (counts > lengths).any():
            raise ValueError("a curve has more keys than ticks")
        firsts, total = np.cumsum(counts) - counts, int(counts.sum())
        if len(data["firsts"]) != width or len(data["changes"]) != width:
            raise ValueError("a curve has the wrong count of components")
        changes = [unpack_column(each, total - tracks) for each in data["changes"]]
        is_later, is_inner = np.ones((2, total), np.bool_)
        is_later[firsts] = is_inner[firsts] = is_inner[firsts + counts - 1] = False

        def summed(steps: Ints, where: Bools) -> Ints:
            """Return the running totals within each track."""
            spread = np.zeros(total, np.int64)
            spread[where] = steps
            totals = np.cumsum(spread)
            return np.asarray(totals - totals[firsts].repeat(counts))

        self._starts = np.cumsum(lengths) - lengths
        self._places = summed(unpack_bounded(data["gaps"], int(is_inner.sum()), 1, longest), is_inner)
        self._places[(firsts + counts - 1)[counts > 1]] = lengths[counts > 1] - 1
        self._places += self._starts.repeat(counts)
        if (np.diff(self._places) < 1).any():
            raise ValueError("a curve's keys are out of order")
        steps = unpack_steps(data["exponents"], tracks).repeat(counts)
        openings = [np.cumsum(unpack_column(each, tracks)).repeat(counts) for each in data["firsts"]]
        rows = [(opening + summed(each, is_later)) * steps for opening, each in zip(openings, changes, strict=True)]
        self._values = np.stack(rows, axis=1)
        self._slopes = np.zeros_like(self._values)
        self._slopes[:-1] = np.diff(self._values, axis=0) / np.diff(self._places)[:, None] * is_later[1:, None]
        self._is_still = total == tracks

    def at(self, tracks: Ints, ticks: Ints) -> Floats:
        """Return a row for each of some tracks, at so many ticks after its first."""
        if self._is_still:
            return self._values.take(tracks, axis=0)
        places = self._starts[tracks] + ticks
        keys = self._places.searchsorted(places, "right") - 1
        since = (places - self._places[keys])[:, None]
        return np.asarray(self._values.take(keys, axis=0) + self._slopes.take(keys, axis=0) * since)
