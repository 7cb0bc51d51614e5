"""The actors of every frame, kept on disk and read back one actor at a time."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Ints
from replaykit.core.temporary import temporary_file_errors
from replaykit.export.built_in import capsule_shapes
from replaykit.scene.actors import ACTOR, ActorTable
from replaykit.scene.skeleton import PLAYING
from replaykit.scene.world import LoadedStage

_BLOCK_BYTES = 2**24


class ActorHistory(NamedTuple):
    """`samples` has a row of `sample_layout` for each frame that shows the actor, in order."""

    name: str
    samples: NDArray[np.void]


def sample_layout(stage: LoadedStage) -> np.dtype[np.void]:
    """`model` is a place in `LoadedStage.bounds`."""
    numbers = [("id", "<i8"), ("team", "<i8"), ("tick", "<i8"), ("frame", "<i4"), ("model", "<i4"), ("jumped", "?")]
    return np.dtype([*numbers, ("actor", ACTOR), *([("playing", PLAYING)] if stage.has_clips else [])])


def samples_of(actors: ActorTable, stage: LoadedStage) -> NDArray[np.void]:
    """Return a sample for each actor, at frame 0 and tick 0."""
    samples, models = np.zeros(len(actors.ids), sample_layout(stage)), list(stage.bounds)
    samples["id"], samples["team"], samples["jumped"] = actors.ids, actors.teams, actors.jumped
    samples["actor"] = actors.rows
    if actors.playing is not None:
        samples["playing"] = actors.playing
    for model, span in actors.spans.items():
        samples["model"][span] = models.index(model)
    return samples


def longest_capsule(samples: NDArray[np.void], stage: LoadedStage) -> float:
    """Return the most widths that lie between the ends of any capsule."""
    scales = samples["actor"]["scale"][samples["model"] == list(stage.bounds).index("capsule")]
    return float(capsule_shapes(scales)[1].max(initial=0))


class SampleStore:
    """Frames may be added in any order. They go to the file in blocks, in which each actor's rows lie together.

    Attributes:
        ids: of all the actors so far, sorted.
    """

    def __init__(self, stage: LoadedStage, file: IO[bytes]) -> None:
        self.ids: Ints = np.zeros(0, np.int64)
        self.longest_capsule = 0.0
        self._stage, self._file = stage, file
        self._names: dict[int, str] = {}
        self._block: list[NDArray[np.void]] = []
        self._block_bytes = 0
        self._extents: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, frame: int, tick: int, actors: ActorTable, rows: Ints) -> None:
        samples = samples_of(actors, self._stage).take(rows)
        samples["frame"], samples["tick"] = frame, tick
        self.longest_capsule = max(self.longest_capsule, longest_capsule(samples, self._stage))
        if len(new := rows[~np.isin(samples["id"], self.ids)]):
            self.ids = np.union1d(self.ids, actors.ids[new])
            if actors.names is not None:
                self._names.update(zip(actors.ids[new].tolist(), actors.names[new].tolist(), strict=True))
        self._block.append(samples)
        self._block_bytes += samples.nbytes
        if self._block_bytes > _BLOCK_BYTES:
            self._write_block()

    def histories(self) -> Iterator[ActorHistory]:
        self._write_block()
        layout = sample_layout(self._stage)
        for number in self.ids.tolist():
            data = bytearray()
            for start, size in self._extents[number]:
                self._file.seek(start)
                data += self._file.read(size)
            samples = np.frombuffer(data, layout)
            yield ActorHistory(self._names.get(number, ""), samples.take(samples["frame"].argsort()))

    def _write_block(self) -> None:
        if not self._block_bytes:
            return
        samples = np.frombuffer(b"".join(each.tobytes() for each in self._block), self._block[0].dtype)
        samples = samples.take(samples["id"].argsort(kind="stable"))
        with temporary_file_errors():
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(samples.tobytes())
            self._file.flush()
        columns = np.unique(samples["id"], return_index=True, return_counts=True)
        for number, first, count in zip(*(each.tolist() for each in columns), strict=True):
            self._extents[number].append((start + first * samples.itemsize, count * samples.itemsize))
        self._block, self._block_bytes = [], 0
