"""What a worker is sent in order to draw chunks, and what it does with that."""

import threading
import warnings
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, Self

from replaykit.camera.edit import Edit
from replaykit.camera.shot_cameras import Surveys
from replaykit.core.errors import ReplaykitWarning
from replaykit.core.temporary import scratch_folder
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_chunk
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunks import Chunk
from replaykit.film.drawer import FilmDrawer
from replaykit.film.plan import FilmPlan
from replaykit.replay.playback import factory_for
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.workers.code import Shipment, facts_of
from replaykit.workers.pool import Facts


@dataclass(frozen=True)
class ChunkJob:
    """What all the chunks of one render have in common.

    Attributes:
        folder: the chunk cache's, if the workers can reach it.
        token: tells this render from others.
    """

    plan: FilmPlan
    encoding: Encoding
    shipment: Shipment
    replay: Path | bytes
    folder: Path | None
    token: str = field(default_factory=partial(token_hex, 8))


class ChunkTask(NamedTuple):
    """A chunk, and the part of the surveys that it needs."""

    chunk: Chunk
    surveys: Surveys

    @classmethod
    def of(cls, chunk: Chunk, edit: Edit, surveys: Surveys) -> Self:
        needs = edit.needs([chunk.frame_range.span])
        return cls(chunk, {viewer: surveys[viewer].excerpt(needs[viewer]) for viewer in needs})


def film_facts(shipment: Shipment, simulation: str) -> Facts:
    """Chunks from two versions of an encoder may not join."""
    return {**facts_of(shipment, [simulation]), "ffmpeg": ffmpeg.version()}


def draw_chunk(job: ChunkJob, task: ChunkTask) -> tuple[Chunk, Path | bytes]:
    """Return a chunk's place in the cache, or else its bytes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ReplaykitWarning)
        if getattr(_kept, "token", None) != job.token:
            if hasattr(_kept, "resources"):
                _kept.resources.close()
            _kept.resources = ExitStack()
            _kept.folder = job.folder or _kept.resources.enter_context(scratch_folder())
            path = job.replay
            if isinstance(path, bytes):
                (_kept.folder / "replay.rkr").write_bytes(path)
                path = _kept.folder / "replay.rkr"
            replay = Replay(path, job.plan.edit.info.name)
            match = Match(
                replay, factory_for(replay, job.shipment.unpacked()), job.plan.edit.info, job.plan.allow_divergence
            )
            _kept.drawer, _kept.token = _kept.resources.enter_context(FilmDrawer(job.plan, match)), job.token
        cache = ChunkCache(_kept.folder)
        encode_chunk(
            scratch := cache.scratch(), job.encoding, _kept.drawer.draw([task.chunk.frame_range], task.surveys)
        )
    if job.folder:
        return task.chunk, cache.put(task.chunk.key, scratch)
    content = scratch.read_bytes()
    scratch.unlink()
    return task.chunk, content


_kept = threading.local()
