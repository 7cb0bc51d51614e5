"""Cues as rows, each with its replay time: what effects are drawn from and sounds are placed by."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Floats
from replaykit.core.errors import ContractError, suggest, warn
from replaykit.scene.batches import Cues
from replaykit.scene.stage import CueStyle
from replaykit.scene.world import LoadedStage

CUE = np.dtype(
    [
        ("time", "<f8"),
        ("position", "<f4", 3),
        ("strength", "<f4"),
        ("end", "<f4", 3),
        ("duration", "<f4"),
        ("color", "<f4", 3),
        ("seed", "<f4"),
    ]
)
"""`time` is replay time. `seed`, from 0 to 1, gives a cue the same variations in every frame and on every machine."""

CueRows = NDArray[np.void]


_INTERESTS = {
    "shot": 1,
    "throw": 2,
    "hit": 0.5,
    "explosion": 60,
    "death": 3,
    "spawn": 0.1,
    "order": 0.5,
    "capture": 200,
}
BUILT_IN_CUES = {kind: CueStyle(sound=kind, effect=kind, interest=weight) for kind, weight in _INTERESTS.items()}


EFFECT_SECONDS = {
    "shot": 0.06,
    "throw": 0.0,
    "hit": 0.3,
    "explosion": 16.0,
    "death": 3.0,
    "spawn": 0.6,
    "order": 1.8,
    "capture": 2.6,
}
"""How long each effect shows after its cue's duration."""

LINGER_SECONDS = 20.0
"""No cue shows or sounds for longer. So a frame needs only this much of the match before it."""

USUAL_DURATIONS = {"shot": 0.18, "throw": 1.0}


def cue_rows(batches: Iterable[Cues], stage: LoadedStage, tick: int, tick_rate: float) -> list[tuple[str, CueRows]]:
    """Copy the cues of the step that led to a tick, and return each batch's kind and rows."""
    found, count = [], 0
    for batch in batches:
        if batch.kind not in stage.cue_styles:
            raise ContractError(
                f"there is no kind {batch.kind!r} built in or in Stage.cues; "
                + suggest(str(batch.kind), stage.cue_styles)
            )
        rows = np.empty(len(batch), CUE)
        rows["time"] = (tick + batch.offsets.astype(np.float64)) / tick_rate
        rows["position"], rows["end"] = batch.positions, batch.ends
        rows["strength"] = np.maximum(batch.strengths, 0)
        rows["duration"] = _durations(batch, stage.cue_styles[batch.kind].effect or "")
        rows["color"] = stage.team_colors(batch.teams)
        rows["seed"] = _seeds(tick, count, len(batch))
        found.append((batch.kind, rows))
        count += len(batch)
    return found


def _durations(batch: Cues, effect: str) -> Floats:
    longest = LINGER_SECONDS - EFFECT_SECONDS.get(effect, 0)
    if effect and (batch.durations > longest).any():
        warn(
            f"Cues({batch.kind!r}).durations is cut to {longest:g}s, "
            f"since a cue may show for at most {LINGER_SECONDS:g}s in all"
        )
    return np.where(batch.durations > 0, np.minimum(batch.durations, longest), USUAL_DURATIONS.get(effect, 0.0))


def _seeds(tick: int, first: int, count: int) -> Floats:
    """Hash each cue's tick and its number within that tick."""
    numbers = np.arange(first, first + count, dtype=np.uint64) + np.uint64(tick * 7919 + 1)
    mixed = numbers * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return np.asarray((mixed >> np.uint64(40)) / 2**24)
