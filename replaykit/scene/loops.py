"""Looping sounds as rows, each with its replay time and the place of its actor."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from replaykit.core.errors import ContractError, suggest, warn
from replaykit.scene.actors import ActorTable
from replaykit.scene.batches import Loops
from replaykit.scene.world import LoadedStage

MAX_LOOPS = 64
"""Of one sound at once."""

LOOP = np.dtype(
    [("time", "<f8"), ("id", "<i8"), ("position", "<f4", 3), ("volume", "<f4"), ("pitch", "<f4"), ("jumped", "?")]
)

LoopRows = NDArray[np.void]


def loop_rows(
    batches: Iterable[Loops], actors: ActorTable, stage: LoadedStage, time: float, *, under_fog: bool = False
) -> list[tuple[str, LoopRows]]:
    """Return each sound's rows, in order of id. Under fog, an actor that is not seen is not heard."""
    by_sound: dict[str, list[LoopRows]] = {}
    for batch in batches:
        if batch.sound not in stage.own_sounds:
            near = suggest(str(batch.sound), stage.own_sounds)
            raise ContractError(f"Loops: there is no sound {batch.sound!r} in Stage.cues; {near}")
        seen = np.isin(batch.ids, actors.ids)
        if not (under_fog or seen.all()):
            raise ContractError(f"Loops({batch.sound!r}) has the id {batch.ids[~seen][0]}, and no actor has that id")
        rows = np.zeros(len(batch), LOOP)
        rows["time"], rows["id"], rows["volume"], rows["pitch"] = time, batch.ids, batch.volumes, batch.pitches
        by_sound.setdefault(batch.sound, []).append(rows[seen & (batch.volumes > 0)])
    return [(sound, _placed(sound, np.concatenate(parts), actors)) for sound, parts in by_sound.items()]


def _placed(sound: str, rows: LoopRows, actors: ActorTable) -> LoopRows:
    rows = rows[np.unique(rows["id"], return_index=True)[1]]
    if len(rows) > MAX_LOOPS:
        warn(f"Loops({sound!r}) has more than {MAX_LOOPS} actors at once, so only the loudest {MAX_LOOPS} are heard")
        rows = rows[np.sort(np.argsort(-rows["volume"], kind="stable")[:MAX_LOOPS])]
    places = actors.by_id[actors.ids[actors.by_id].searchsorted(rows["id"])]
    rows["position"], rows["jumped"] = actors.positions[places], actors.jumped[places]
    return rows
