"""What a worker is sent in order to draw chunks, and what it does with that."""

import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple, Self

from replaykit.camera.edit import Edit
from replaykit.camera.shot_cameras import Surveys
from replaykit.core.errors import MachineError, ReplaykitWarning
from replaykit.core.temporary import scratch_folder
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_chunk
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunks import Chunk
from replaykit.film.drawer import FilmDrawer
from replaykit.film.plan import FilmPlan
from replaykit.film.replays import sim_for
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match, MatchInfo
from replaykit.simulation.contract import SimLike
from replaykit.workers.code import CodeGuard, GameCode, facts_of
from replaykit.workers.pool import Facts, Shipment, Work


class LocalFiles(NamedTuple):
    """For workers that share this machine's disk: where chunks go, and the code that they must find there."""

    chunks: Path
    codes: Sequence[GameCode]


@dataclass(frozen=True)
class ChunkJob:
    """What all the chunks of one render have in common.

    Attributes:
        local: None on a cluster, whose workers send chunks back, and have had their code checked by the pool.
        token: tells this render from others.
    """

    plan: FilmPlan
    encoding: Encoding
    local: LocalFiles | None
    token: str = field(default_factory=partial(token_hex, 8))


class ChunkTask(NamedTuple):
    """A chunk, and the part of the surveys that it needs."""

    chunk: Chunk
    surveys: Surveys

    @classmethod
    def of(cls, chunk: Chunk, edit: Edit, surveys: Surveys, handles: Fraction) -> Self:
        needs = edit.needs([chunk.frame_range.span], Fraction(0) if chunk.frame_range.alone is None else handles)
        return cls(chunk, {source: surveys[source].excerpt(needs[source]) for source in needs})


class DrawnChunk(NamedTuple):
    """`content` is the chunk's place in the cache, or else its bytes. `warnings` came up while it was drawn."""

    chunk: Chunk
    content: Path | bytes
    warnings: list[str]


def chunk_work(job: ChunkJob, sim: SimLike, replays: Sequence[Replay]) -> Work[ChunkTask, DrawnChunk]:
    shipment = Shipment(sim, {str(number): replay.path for number, replay in enumerate(replays)})
    return Work(
        _draw_chunk,
        shipment,
        job,
        partial(_facts, [None if info.baked else info.simulation for info in job.plan.edit.replays.infos]),
        _peer_facts,
    )


def warm_up_job(match: Match, sim: SimLike, code: GameCode) -> Callable[[], None]:
    """Return what a worker on this machine can do during the first pass: its imports, and a first build of the game."""
    return partial(_warm_up, match.replay.path, sim, match.info, code)


def _warm_up(path: Path, sim: SimLike, info: MatchInfo, code: GameCode) -> None:
    with warnings.catch_warnings(action="ignore"):
        match = Match.reopen(Replay(path), sim, info, allow_divergence=True)
        with match.playback():
            CodeGuard(code, match.factory)


def _facts(simulations: Sequence[str | None], shipment: Shipment) -> Facts:
    """A replay whose baked scenes are shown names no game."""
    others = facts_of(sorted(set(filter(None, simulations)) - {simulations[0]}), shipment._replace(sim=None))
    return {**others, **facts_of(filter(None, simulations[:1]), shipment), "ffmpeg": ffmpeg.major_version()}


def _peer_facts() -> Facts:
    """Chunks from two builds of an encoder may not join. This machine encodes none, and may run another system."""
    return {"build of ffmpeg": ffmpeg.version()}


class _OpenFilm:
    """The film that a worker keeps open from one chunk to the next."""

    def __init__(self, shipment: Shipment, job: ChunkJob) -> None:
        self.token, self._job = job.token, job
        plan, infos = job.plan, job.plan.edit.replays.infos
        replays = [Replay(shipment.files[str(number)], info.name) for number, info in enumerate(infos)]
        matches = [
            Match.reopen(
                replay,
                None if info.baked else sim_for(replay, replays[0], shipment.sim),
                info,
                allow_divergence=plan.allow_divergence,
            )
            for replay, info in zip(replays, infos, strict=True)
        ]
        codes = job.local.codes if job.local else [GameCode.of(match.factory) for match in matches]
        self._guards = [CodeGuard(code, match.factory) for code, match in zip(codes, matches, strict=True)]
        self.drawer = FilmDrawer(plan, matches, may_give_yuv=job.encoding.takes_yuv)

    def draw(self, task: ChunkTask) -> Path | bytes:
        if self._job.local:
            cache = ChunkCache(self._job.local.chunks)
            return cache.put(task.chunk.key, self._encode(task, cache.scratch()))
        with scratch_folder() as folder:
            return self._encode(task, folder / "chunk").read_bytes()

    def _encode(self, task: ChunkTask, path: Path) -> Path:
        encode_chunk(path, self._job.encoding, self.drawer.draw([task.chunk.frame_range], task.surveys))
        for guard in self._guards:
            guard.check()
        return path


_kept = threading.local()


def _draw_chunk(shipment: Shipment, job: ChunkJob, task: ChunkTask) -> DrawnChunk:
    film: _OpenFilm | None = getattr(_kept, "film", None)
    _kept.film = None  # until this chunk has gone well
    if film and film.token != job.token:
        film.drawer.close()
        film = None
    with warnings.catch_warnings(record=True) as caught, ExitStack() as on_failure:
        warnings.simplefilter("default", ReplaykitWarning)
        try:
            film = film or _OpenFilm(shipment, job)
            on_failure.callback(film.drawer.close)
            content = film.draw(task)
        except (MemoryError, OSError) as error:
            raise MachineError(f"a worker could not draw: {str(error) or 'it is out of memory'}") from None
        on_failure.pop_all()
    _kept.film = film
    return DrawnChunk(task.chunk, content, [str(each.message) for each in caught if each.category is ReplaykitWarning])
