"""Loudness and peaks. Each stage looks one block ahead and behind, and no further, so it needs no history.

A block has the shape (2, samples), or (stems, 2, samples). Stems are measured as their sum, and all get the same gain.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replaykit.audio.mixer import BLOCK, ramp
from replaykit.core.columns import Floats

CEILING_DB = -2.6
"""Of true peaks. It leaves room under -1 dB for what a lossy codec adds."""

_STEPS = 10
_STEP = BLOCK // _STEPS
_TAPER = np.minimum(8 * np.hanning(_STEP), 1).astype(np.float32)
_PEAK_STEP = 48
_PEAK_REACH = 12
_MARGIN = 2 * _PEAK_REACH * _PEAK_STEP + 480


def levelled(blocks: Iterable[Floats], lufs: float, knee: float) -> Iterator[Floats]:
    """Turn loud passages down to just under `lufs`, and leave quiet ones be. A higher `knee` bends later."""
    most = 10 ** ((lufs + 0.691) / 10)

    def level(three: Floats) -> Floats:
        spectra = np.fft.rfft(_mixed(three).reshape(2, 3 * _STEPS, -1) * _TAPER)
        powers = np.square(np.abs(spectra)).sum(axis=0) @ _k_weighting()
        window = np.hanning(2 * _STEPS + 2)[1:-1]
        power = np.convolve(powers, window / window.sum(), "valid")
        return np.asarray(three[..., BLOCK:-BLOCK] * ramp((1 + (power / most) ** knee) ** (-0.5 / knee)))

    return _with_neighbours(blocks, level)


def limited(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Duck smoothly round any peak that would pass the ceiling, between samples too."""
    ceiling = 10 ** (CEILING_DB / 20)

    def limit(three: Floats) -> Floats:
        near = _mixed(three[..., BLOCK - _MARGIN : 2 * BLOCK + _MARGIN])
        if np.abs(near).max() < ceiling / 2:
            return three[..., BLOCK:-BLOCK]
        between = [np.convolve(side, taps, "same") for side in near for taps in _interpolators()]
        peaks = np.abs([*near, *between]).max(axis=0).reshape(-1, _PEAK_STEP).max(axis=1)
        allowed = ceiling / np.maximum(peaks, ceiling)
        held = sliding_window_view(allowed, 2 * _PEAK_REACH + 2).min(axis=1)
        window = np.hanning(2 * _PEAK_REACH + 1)
        gains = np.convolve(held, window / window.sum(), "valid")
        spare = (len(gains) - BLOCK // _PEAK_STEP - 1) // 2
        return np.asarray(three[..., BLOCK:-BLOCK] * ramp(gains[spare : len(gains) - spare]))

    return _with_neighbours(blocks, limit)


def _mixed(block: Floats) -> Floats:
    return np.asarray(block.reshape(-1, *block.shape[-2:]).sum(axis=0))


def _with_neighbours(blocks: Iterable[Floats], treat: Callable[[Floats], Floats]) -> Iterator[Floats]:
    source = iter(blocks)
    now = next(source)
    before: Floats = np.zeros_like(now)
    for after in source:
        yield treat(np.concatenate([before, now, after], axis=-1)) if now.any() else now
        before, now = now, after


@cache
def _k_weighting() -> Floats:
    """Return what turns a tapered step's power spectrum into its mean square, after ITU-R BS.1770's two filters."""
    z = np.exp(2j * np.pi * np.fft.rfftfreq(_STEP))
    shelf = np.polyval([1.53512485958697, -2.69169618940638, 1.19839281085285], z)
    shelf /= np.polyval([1, -1.69065929318241, 0.73248077421585], z)
    response = np.abs(shelf * (z - 1) ** 2 / np.polyval([1, -1.99004745483398, 0.99007225036621], z))
    return np.asarray(2 * response**2 / (_STEP * np.square(_TAPER).sum()))


@cache
def _interpolators() -> list[Floats]:
    """Return filters that give the signal a quarter, a half and three quarters of the way between samples."""
    return [np.sinc(np.arange(-11, 13) - share) * np.hanning(26)[1:-1] for share in (0.25, 0.5, 0.75)]
