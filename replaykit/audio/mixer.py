"""Mixes voices into stereo, a second at a time. Blocks lie on a fixed grid of film time."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.audio.placing import Voices
from replaykit.audio.synth import LOOP_SECONDS, RECIPES, built_in, distant_battle, room
from replaykit.core.columns import Floats, Ints
from replaykit.core.sound import MAX_SOUND_SECONDS, RATE, checked_samples
from replaykit.scene.stage import CueStyle

BLOCK = RATE
MEMORY_BLOCKS = MAX_SOUND_SECONDS + 3
"""A voice and its echoes are over within this many blocks."""

_SLOTS = 25
_FFT_SIZE = 2**17
_QUIETEST = 2e-3
_BED_LEVEL = 0.05
# How one folded voice swells and dies in the distant battle, slot by slot.
_BED_SHAPE = np.hanning(9)[1:-1] / np.hanning(9).sum()


class Instrument(NamedTuple):
    """What plays one kind of cue."""

    sound: Callable[[int], Floats]
    variations: int
    voices: int
    carry: float
    folds: bool


def load_instruments(styles: Mapping[str, CueStyle]) -> dict[str, Instrument]:
    instruments = {}
    for kind, style in styles.items():
        if isinstance(style.sound, str):
            recipe = RECIPES[style.sound]
            folds = style.sound in ("shot", "explosion")
            instruments[kind] = Instrument(
                partial(built_in, style.sound), recipe.variations, recipe.voices, recipe.carry, folds
            )
        elif style.sound is not None:
            samples = checked_samples(kind, style.sound)
            instruments[kind] = Instrument([samples.copy()].__getitem__, 1, 3, 1.5, False)
    return instruments


def memory_blocks(instruments: Mapping[str, Instrument]) -> int:
    """Return `MEMORY_BLOCKS` for these instruments alone, at their natural pitch."""
    longest = max((len(instrument.sound(0)) for instrument in instruments.values()), default=0)
    return math.ceil((longest + len(room(muffled=False)[0])) / BLOCK)


def mix(
    hear: Callable[[int], Mapping[str, Voices]],
    instruments: Mapping[str, Instrument],
    first: int,
    loops: Callable[[int], Floats] | None = None,
) -> Iterator[Floats]:
    """Yield blocks of shape (2, BLOCK) without end.

    Args:
        hear: gives the voices that start in a numbered block.
        loops: gives what else sounds in it: near and far, each for the left and the right.
    """
    buses = np.zeros((2, 2, (MAX_SOUND_SECONDS + 1) * BLOCK), np.float32)  # near and far; left and right
    echoes = np.zeros((2, _FFT_SIZE), np.float32)
    crowd = np.zeros((2, _SLOTS + len(_BED_SHAPE)))
    for block in count(first):
        for kind, voices in hear(block).items():
            offsets = np.clip(np.round(voices["time"] * RATE) - block * BLOCK, 0, BLOCK - 1).astype(np.intp)
            slots = offsets * _SLOTS // BLOCK
            sides = voices["gain"] * np.sqrt((1 + np.outer((-1, 1), voices["pan"])) / 2)
            chosen = _loudest(voices["gain"], slots, instruments[kind].voices)
            for voice, offset, gains in zip(voices[chosen], offsets[chosen], sides.T[chosen], strict=True):
                sound = _sound(instruments[kind], float(voice["seed"]), float(voice["pitch"]))
                shares = np.outer((1 - voice["far"], voice["far"]), gains).astype(np.float32)
                buses[:, :, offset : offset + len(sound)] += shares[:, :, None] * sound
            if instruments[kind].folds:
                for energy, gains in zip(crowd, sides[:, ~chosen], strict=True):
                    energy[1:] += np.convolve(np.bincount(slots[~chosen], gains**2, _SLOTS), _BED_SHAPE)
        if loops:
            buses[:, :, :BLOCK] += loops(block)
        if buses[:, :, :BLOCK].any():
            echoes += np.fft.irfft((np.fft.rfft(buses[:, :, :BLOCK], _FFT_SIZE) * _rooms()).sum(axis=0))
        yield echoes[:, :BLOCK] + _bed(crowd[:, : _SLOTS + 1], block)
        for buffer, length in ((buses, BLOCK), (echoes, BLOCK), (crowd, _SLOTS)):
            buffer[..., :-length] = buffer[..., length:]
            buffer[..., -length:] = 0


def looped(loop: Floats, block: int) -> Floats:
    start = block % LOOP_SECONDS * BLOCK
    return loop[:, start : start + BLOCK]


def ramp(levels: Floats) -> Floats:
    """Join levels, spread evenly from a block's start to the next one's, into one for each sample."""
    return np.linspace(
        levels[:-1], levels[1:], BLOCK // (len(levels) - 1), endpoint=False, axis=1, dtype=np.float32
    ).ravel()


def _loudest(gains: Floats, slots: Ints, limit: int) -> NDArray[np.bool_]:
    order = np.lexsort((-gains, slots))
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order)) - np.searchsorted(slots[order], slots[order])
    return np.asarray((ranks < limit) & (gains > _QUIETEST))


def _sound(instrument: Instrument, seed: float, pitch: float) -> Floats:
    sound = instrument.sound(int(seed * instrument.variations))
    if pitch == 1:
        return sound
    places = np.arange(0, len(sound), pitch)[: MAX_SOUND_SECONDS * RATE]
    return np.asarray(np.interp(places, np.arange(len(sound)), sound), np.float32)


def _bed(energy: Floats, block: int) -> Floats | float:
    if not energy.any():
        return 0.0
    return np.multiply(looped(distant_battle(), block), [_BED_LEVEL * ramp(np.sqrt(side)) for side in energy])


@cache
def _rooms() -> NDArray[np.complex64]:
    return np.fft.rfft([room(muffled=False), room(muffled=True)], _FFT_SIZE).astype(np.complex64)
