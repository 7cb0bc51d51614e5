"""The pieces that sounds are made of."""

import numpy as np
from numpy.typing import ArrayLike

from replaykit.core.columns import Floats
from replaykit.core.sound import RATE


def timebase(seconds: float) -> Floats:
    return np.arange(round(seconds * RATE)) / RATE


def white(seed: int, count: int) -> Floats:
    """Return noise from -1 to 1. It is a hash of the sample's number, so no numpy release can change it."""
    mixed = (np.arange(count, dtype=np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(40)) / 2**23 - 1.0


def clicks(seed: int, count: int, per_second: float) -> Floats:
    """Return scattered impulses of random sizes."""
    dice, share = white(seed, count), per_second / RATE
    return np.where(np.abs(dice) < share, dice / share, 0)


def band(signal: Floats, low: float, high: float) -> Floats:
    """Keep what lies between two frequencies, falling 12 dB an octave outside. The signal is taken as a loop."""
    hertz = np.maximum(np.fft.rfftfreq(len(signal), 1 / RATE), 1e-3)
    response = 1 / np.sqrt((1 + np.square(np.square(low / hertz))) * (1 + np.square(np.square(hertz / high))))
    return np.fft.irfft(np.fft.rfft(signal.astype(np.float32)) * response.astype(np.float32), len(signal))


def noise(seed: int, count: int, low: float, high: float) -> Floats:
    """Return a seamless loop of filtered noise, with a root mean square of 1."""
    return unit(band(white(seed, count), low, high))


def unit(signal: Floats) -> Floats:
    return np.asarray(signal / np.sqrt(np.mean(np.square(signal))))


def tone(hertz: ArrayLike, bend: ArrayLike = 0.0) -> Floats:
    """Return a sine that follows a frequency for each sample, with `bend` radians added to its phase."""
    return np.asarray(np.sin(np.cumsum(hertz) * (2 * np.pi / RATE) + np.asarray(bend)))


def strike(time: Floats, attack: float, decay: float, delay: float = 0.0) -> Floats:
    """Return an envelope that rises over `attack` and then falls by a factor of e every `decay` seconds."""
    since = np.maximum(time - delay, 0)
    return np.asarray(np.minimum(since / attack, 1) * np.exp(-since / decay))


def finished(sound: Floats, peak: float) -> Floats:
    """Scale a sound, and fade its last part so that it ends on zero."""
    fade = np.minimum(np.linspace(4, 0, len(sound)), 1) ** 2
    return np.asarray(sound * fade * (peak / np.abs(sound).max()), np.float32)
