"""The stage's scenery, as samples like an actor's."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from replaykit.export.moments import FilmMoment
from replaykit.export.samples import ActorHistory, samples_of
from replaykit.scene.actors import ActorTable
from replaykit.scene.skeleton import REST
from replaykit.scene.world import LoadedStage


def scenery_samples(stage: LoadedStage, replay_time: float = 0.0) -> NDArray[np.void]:
    return samples_of(ActorTable.of(stage.scenery, stage, replay_time), stage)


def scenery_histories(stage: LoadedStage, moments: Sequence[FilmMoment]) -> Iterator[ActorHistory]:
    """A piece has one sample, unless its clip runs with replay time."""
    table = ActorTable.of(stage.scenery, stage)
    samples, later = samples_of(table, stage), scenery_samples(stage, 1.0)
    times = [float(moment.replay_time) for moment in moments]
    for row in np.flatnonzero(table.rows["opacity"] > 0):
        piece = samples[row : row + 1]
        if stage.has_clips and piece["playing"]["clip"][0] != REST and later[row]["playing"] != piece[0]["playing"]:
            piece = piece.repeat(len(moments))
            piece["frame"], piece["playing"]["time"] = np.arange(len(moments)), times
        yield ActorHistory("" if table.names is None else str(table.names[row]), piece)
