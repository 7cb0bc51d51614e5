"""The measures that all sound shares, and the check of a game's own sounds against them."""

from typing import Any

import numpy as np

from replaykit.core.columns import Floats, floats
from replaykit.core.errors import ContractError

RATE = 48_000
MAX_SOUND_SECONDS = 10
"""Of one of a game's own sounds."""


def checked_samples(kind: str, sound: Any) -> Floats:
    """Return a game's own sound for a kind of cue."""
    name = f"stage(): Stage.cues[{kind!r}].sound"
    samples = floats(name, sound, None)
    if not 0 < len(samples) <= MAX_SOUND_SECONDS * RATE or np.abs(samples).max() > 4:
        raise ContractError(f"{name} must be up to {MAX_SOUND_SECONDS} s of samples from -1 to 1, at 48 kHz")
    return samples
