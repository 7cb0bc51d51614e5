"""The built-in sounds. Each is layered, and has many variations, so that a crowd of them does not buzz."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from replaykit.audio.signals import band, clicks, finished, noise, strike, timebase, tone, unit, white
from replaykit.core.columns import Floats
from replaykit.core.sound import RATE

LOOP_SECONDS = 12


def _random_numbers(seed: int) -> list[float]:
    return list((white(seed + 9000, 4) + 1) / 2)


def _shot(seed: int) -> Floats:
    """A falling, rasping chirp, with a crack at its front and a thump beneath."""
    time, (pitch, length, rasp, _) = timebase(0.3), _random_numbers(seed)
    hertz = 2 ** (1.3 * pitch) * (170 + 1500 * np.exp(-time / (0.022 + 0.035 * length)))
    chirp = tone(hertz, (0.8 + 2.2 * rasp) * np.exp(-time / 0.06) * tone(hertz * 1.49))
    crack = noise(seed, len(time), 1800, 7000) * strike(time, 0.0004, 0.005)
    thump = tone(70 + 160 * np.exp(-time / 0.018)) * strike(time, 0.001, 0.03)
    return chirp * strike(time, 0.001, 0.035 + 0.035 * length) + 0.4 * crack + 0.7 * thump


def _throw(seed: int) -> Floats:
    """A hollow pop, and air."""
    time, (pitch, *_) = timebase(0.5), _random_numbers(seed)
    pop = tone(130 * 2 ** (seed % 6 / 6 + 0.1 * pitch) * (1 + 1.5 * np.exp(-time / 0.012))) * strike(time, 0.001, 0.035)
    return pop + 0.2 * noise(seed, len(time), 700, 2200) * strike(time, 0.09, 0.11)


def _hit(seed: int) -> Floats:
    """A sizzle, and armour ringing."""
    time, (pitch, ring, *_) = timebase(0.2), _random_numbers(seed)
    partials = sum(tone(np.full(len(time), (1100 + 1400 * pitch) * ratio)) / ratio for ratio in (1, 1.59, 2.31))
    sizzle = noise(seed, len(time), 900, 5000) * strike(time, 0.0005, 0.014)
    return np.asarray(sizzle + (0.3 + 0.6 * ring) * partials * strike(time, 0.001, 0.028))


def _explosion(seed: int) -> Floats:
    """A crack, a roar that darkens, a falling boom, a rolling rumble, and stones coming down."""
    time, (pitch, length, *_) = timebase(2.4), _random_numbers(seed)

    def layer(number: int, low: float, high: float, attack: float, decay: float) -> Floats:
        return noise(8 * seed + number, len(time), low, high) * strike(time, attack, decay * (0.8 + 0.5 * length))

    boom = tone((36 + 14 * pitch) * (1 + 2.2 * np.exp(-time / 0.05))) * strike(time, 0.002, 0.24)
    roar = (
        0.5 * layer(0, 1500, 8000, 0.0005, 0.022)
        + 0.6 * layer(1, 350, 1700, 0.002, 0.11)
        + 0.8 * layer(2, 90, 420, 0.005, 0.25)
    )
    rumble = layer(3, 30, 130, 0.06, 0.6) * (1 + 0.4 * noise(8 * seed + 4, len(time), 2, 9))
    stones = unit(band(clicks(8 * seed + 5, len(time), 70), 900, 4500)) * strike(time, 0.3, 0.33, delay=0.15)
    return np.asarray(np.tanh(0.7 * (1.7 * boom + roar + 0.5 * rumble)) + 0.035 * stones)


def _death(seed: int) -> Floats:
    """A pitch that drops in steps, and glass."""
    time, (pitch, pace, *_) = timebase(0.5), _random_numbers(seed)
    hertz = (420 + 380 * pitch) * 0.84 ** np.floor(time * (22 + 14 * pace))
    glass = unit(band(clicks(seed, len(time), 400), 2500, 8000)) * strike(time, 0.002, 0.06)
    return np.asarray(tone(hertz, 1.2 * tone(2 * hertz)) * strike(time, 0.003, 0.1) + 0.2 * glass)


def _bell(time: Floats, hertz: float, delay: float, decay: float) -> Floats:
    steady, envelope = np.full(len(time), hertz), strike(time, 0.004, decay, delay)
    return np.asarray((tone(steady, 1.4 * envelope * tone(2 * steady)) + 0.5 * tone(1.004 * steady)) * envelope)


def _spawn(seed: int) -> Floats:
    """A soft, rising shimmer on a note of the pentatonic scale."""
    time = timebase(0.45)
    hertz = 440 * 2 ** ((0, 3, 5, 7, 10)[seed % 5] / 12) * (1 - 0.5 * np.exp(-time / 0.05))
    return np.asarray((tone(hertz) + 0.3 * tone(3.01 * hertz)) * strike(time, 0.03, 0.09))


def _order(seed: int) -> Floats:
    """Two quick notes."""
    time, root = timebase(0.5), 660 * 2 ** ((0, 3, 5)[seed % 3] / 12)
    return _bell(time, root, 0, 0.05) + _bell(time, 1.5 * root, 0.08, 0.09)


def _capture(seed: int) -> Floats:
    """A deep swell under a rising chord."""
    time, root = timebase(2.6), (220, 196)[seed % 2]
    chord = sum(_bell(time, root * ratio, 0.09 * step, 0.55) for step, ratio in enumerate((1, 1.5, 2, 3, 4)))
    swell = tone(root / 4 * (1 + np.exp(-time / 0.08))) * strike(time, 0.005, 0.6)
    return np.asarray(0.4 * chord + 1.3 * swell + 0.1 * noise(seed, len(time), 3000, 9000) * strike(time, 0.25, 0.35))


class Recipe(NamedTuple):
    """How a kind sounds.

    Attributes:
        voices: how many may start in one slot of the mixer. The rest become part of the distant battle.
        carry: how far it is heard, against a shot's 1.
    """

    make: Callable[[int], Floats]
    variations: int
    peak: float
    voices: int
    carry: float = 1.0


RECIPES = {
    "shot": Recipe(_shot, 32, 0.9, 2),
    "throw": Recipe(_throw, 6, 0.6, 1),
    "hit": Recipe(_hit, 12, 0.4, 1, 0.6),
    "explosion": Recipe(_explosion, 6, 2.4, 2, 1.3),
    "death": Recipe(_death, 10, 0.4, 1, 0.7),
    "spawn": Recipe(_spawn, 5, 0.12, 1, 0.6),
    "order": Recipe(_order, 3, 0.16, 1),
    "capture": Recipe(_capture, 2, 1.3, 1, 4.0),
}


@cache
def built_in(kind: str, variation: int) -> Floats:
    recipe = RECIPES[kind]
    return finished(recipe.make(100 * list(RECIPES).index(kind) + variation), recipe.peak)


@cache
def distant_battle() -> Floats:
    """Return a stereo loop of muffled gunfire, with a root mean square of 1."""
    count, channels = LOOP_SECONDS * RATE, []
    for side in (0, 1):
        patter = np.zeros(count + RATE)
        impulses = clicks(50 + side, count, 70)
        for at in np.flatnonzero(impulses):
            shot = built_in("shot", at % RECIPES["shot"].variations)
            patter[at : at + len(shot)] += impulses[at] * shot
        patter[:RATE] += patter[count:]
        channels.append(unit(unit(band(patter[:count], 130, 900)) + 0.35 * noise(60 + side, count, 40, 170)))
    return np.array(channels, np.float32)


@cache
def ambience(sea: bool) -> Floats:
    """Return a stereo loop of gusting wind, and of surf if there is a sea, with a root mean square of about 1."""
    count, turn = LOOP_SECONDS * RATE, timebase(LOOP_SECONDS) * (2 * np.pi / LOOP_SECONDS)
    channels = []
    for side in (0, 1):
        gust = 0.6 + 0.25 * np.sin(turn + side) + 0.15 * np.sin(3 * turn + 2 * side)
        sound = 0.7 * noise(70 + side, count, 50, 220) + noise(72 + side, count, 280, 700) * gust**2
        if sea:
            sound += noise(74 + side, count, 400, 2200) * 0.5 * (0.55 + 0.45 * np.sin(2 * turn + 0.7 * side)) ** 2
        channels.append(unit(sound))
    return np.array(channels, np.float32)


@cache
def room(muffled: bool) -> Floats:
    """Return the stereo impulse response of open hills: the sound itself, a few echoes, and a dark tail."""
    time, channels = timebase(1.6), []
    for side in (0, 1):
        tail = noise(80 + side, len(time), 120, 1100) * strike(time, 0.05, 0.3, delay=0.02)
        tail += 0.5 * noise(82 + side, len(time), 1100, 4500) * strike(time, 0.02, 0.11, delay=0.012)
        tail *= np.minimum(np.linspace(4, 0, len(time)), 1) * (0.2 if muffled else 0.11) / np.linalg.norm(tail)
        # A causal two-pole low-pass, so that nothing is heard before it happens.
        dull = time * np.exp(-time * 2 * np.pi * 1100)
        direct = dull / dull.sum() if muffled else (time == 0) * 1.0
        for delay, level in ((0.13 + 0.04 * side, 0.13), (0.31 - 0.05 * side, 0.08)):
            tail += np.roll(dull / dull.sum(), round(delay * RATE)) * level
        channels.append(direct + tail)
    return np.array(channels)
