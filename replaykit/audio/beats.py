"""Finds the beats of a piece of music.

It follows Ellis's method (Beat Tracking by Dynamic Programming, 2007): measure how sharply the sound rises, find the
period at which those rises repeat, and then the chain of rises that best keeps to it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replaykit.core.columns import Floats, Ints
from replaykit.core.sound import RATE

_HOP, _WINDOW = 240, 1024
_STEPS_PER_SECOND = RATE // _HOP
_BLOCK_STEPS = 4096
_BANDS = np.unique(np.geomspace(1, _WINDOW // 2, 28).astype(int))
_SHORTEST_SECONDS, _USUAL_SECONDS, _LONGEST_SECONDS = 0.25, 0.55, 2.5
_TIGHTNESS = 60
_SNAP_STEPS = 10
_LEAST_RISE = 0.4
"""A rise that is less than this is the flutter of a steady tone."""


def beat_times(samples: Floats) -> Floats:
    """Return the seconds at which a beat can be heard, from mono samples. Sound with no attack in it has none."""
    rises = _rises(samples)
    if len(rises) < _STEPS_PER_SECOND or rises[_SNAP_STEPS:-_SNAP_STEPS].max() < _LEAST_RISE:
        return np.zeros(0)
    rises = np.maximum(rises - np.median(rises), 0)
    chain = _best_chain(rises / rises.std(), _period(rises))
    # The chain keeps time through a rest, where there is nothing to cut on.
    near = sliding_window_view(np.pad(rises, _SNAP_STEPS), 2 * _SNAP_STEPS + 1)[chain]
    heard = near.max(axis=1) > 0.2 * np.quantile(near.max(axis=1), 0.8)
    return np.asarray(np.unique((chain + near.argmax(axis=1) - _SNAP_STEPS)[heard]) / _STEPS_PER_SECOND)


def _rises(samples: Floats) -> Floats:
    """Return how much louder the bands of the spectrum get at each step."""
    taper, levels = np.hanning(_WINDOW).astype(np.float32), [np.zeros((2, len(_BANDS)))]
    gain = 30 / max(float(samples.max(initial=0)), -float(samples.min(initial=0)), 1e-4) / _WINDOW * 4
    # A rise shows when it is about a quarter of the way into the window.
    lead = _WINDOW * 3 // 4 - _HOP
    for start in range(-lead, len(samples) - _WINDOW, _BLOCK_STEPS * _HOP):
        block = samples[max(start, 0) : start + (_BLOCK_STEPS - 1) * _HOP + _WINDOW]
        windows = sliding_window_view(np.pad(np.nan_to_num(block), (max(-start, 0), 0)), _WINDOW)[::_HOP]
        levels.append(np.log1p(gain * np.add.reduceat(np.abs(np.fft.rfft(windows * taper)), _BANDS, axis=1)))
    joined = np.concatenate(levels)
    return np.asarray(np.linalg.norm(np.maximum(joined[2:] - joined[:-2], 0), axis=1))


def _period(rises: Floats) -> int:
    """Of periods that fit about as well, take the nearest to a usual tempo."""
    soft = np.convolve(rises, np.hanning(9), "same")
    echoes = np.fft.irfft(np.abs(np.fft.rfft(soft - soft.mean(), 2 * len(soft))) ** 2)[: len(soft)]
    lags = np.arange(
        int(_SHORTEST_SECONDS * _STEPS_PER_SECOND), min(int(_LONGEST_SECONDS * _STEPS_PER_SECOND), len(soft))
    )
    return int(lags[(echoes[lags] * np.exp(-0.5 * np.log2(lags / _STEPS_PER_SECOND / _USUAL_SECONDS) ** 2)).argmax()])


def _best_chain(rises: Floats, period: int) -> Ints:
    gaps = np.arange(period // 2, 2 * period + 1)
    costs = _TIGHTNESS * np.log(gaps / period) ** 2
    totals, before = np.zeros(len(rises) + 2 * period), np.zeros(len(rises), np.intp)
    for start in range(0, len(rises), period // 2):  # no step of these can follow another of them
        steps = np.arange(start, min(start + period // 2, len(rises)))
        options = totals[steps[:, None] + 2 * period - gaps] - costs
        totals[steps + 2 * period], before[steps] = (
            rises[steps] + options.max(axis=1),
            steps - gaps[options.argmax(axis=1)],
        )
    chain = [max(len(rises) - period, 0) + int(totals[2 * period :][-period:].argmax())]
    while before[chain[-1]] >= 0:
        chain.append(before[chain[-1]])
    return np.array(chain[::-1])
