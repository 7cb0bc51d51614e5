"""Draws, mixes and stores a film that has been planned and surveyed."""

import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from replaykit.camera.shot_cameras import ShotCameras, Surveys
from replaykit.core.columns import Raster
from replaykit.core.errors import disk_errors, warn
from replaykit.core.log import logger_for
from replaykit.core.output import atomic_write
from replaykit.core.paths import shortest
from replaykit.core.sound import RATE
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.temporary import scratch_folder
from replaykit.encode.codecs import CONTAINERS, Encoding
from replaykit.encode.encoder import encode_chunk, encode_film, join_chunks, sound_writer
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunk_worker import ChunkJob, ChunkTask, LocalFiles, chunk_work
from replaykit.film.chunks import Chunk
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import FilmInputs
from replaykit.film.music import Sounds
from replaykit.film.plan import FilmPlan
from replaykit.film.shot_files import ShotFile
from replaykit.film.soundtrack import Soundtrack
from replaykit.workers.pool import Pool

_SAMPLE_BYTES = 8
"""Of a stereo sample of the mix, as it waits on disk to be cut into shots."""


class ChunkedShot(NamedTuple):
    file: ShotFile
    chunks: Sequence[Chunk]

    @property
    def film_chunks(self) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.frame_range.alone is None]


@dataclass(frozen=True)
class FilmWriter:
    """It writes the film, its stems and its shots' files.

    Attributes:
        stems: where each of `STEMS` goes, if they are wanted.
        handles: how far the survey reaches beyond each shot.
    """

    inputs: FilmInputs
    plan: FilmPlan
    surveys: Surveys
    frame_range: FrameRange
    encoding: Encoding
    sounds: Sounds | None
    stems: Mapping[str, Path]
    handles: Fraction
    stopwatch: Stopwatch

    def write_in_one_piece(self, out: Path) -> None:
        """The one chunk is the film itself, so it is encoded with its sound and needs no joining."""
        with scratch_folder() as folder, closing(self._draw([self.frame_range])) as frames:
            track = folder / "sound" if self.encoding.has_sound else None
            list(self._mix(track, None))
            encode_film(out, self.encoding, frames, track)

    def write_in_chunks(
        self, out: Path, chunks: Sequence[Chunk], shots: Sequence[ChunkedShot], cache: ChunkCache, pool: Pool | None
    ) -> None:
        """The shots' files hold all of the film's chunks, so no frame is drawn twice."""
        wanted = [chunk for shot in shots for chunk in shot.chunks] or chunks
        lacking = [chunk for chunk in wanted if not cache.has(chunk.key)]
        missing = list({chunk.key: chunk for chunk in lacking}.values())
        if found := len(wanted) - len(lacking):
            logger_for(__name__).info(
                "continuing from %d of %d chunks, found in %s", found, len(wanted), shortest(cache.folder)
            )
        track = cache.scratch() if self.encoding.has_sound else None
        samples = cache.scratch() if track and shots else None
        mixing = self._mix(track, samples)
        with closing(mixing):
            if pool and missing:
                self._draw_on_workers(missing, cache, pool, mixing)
            else:
                list(mixing)
                self._draw_here(missing, cache)
        for done, (file, own) in enumerate(shots, 1):
            with disk_errors(file.path):
                file.path.parent.mkdir(parents=True, exist_ok=True)
            self._join(file.path, own, samples and self._cut_sound(samples, file.held, cache.scratch()), cache)
            self.inputs.progress("shots", done, len(shots))
        self._join(out, chunks, track, cache)

    def _join(self, out: Path, chunks: Sequence[Chunk], track: Path | None, cache: ChunkCache) -> None:
        parts = [(cache.path(chunk.key), chunk.frame_range.frames) for chunk in chunks]
        join_chunks(out, self.encoding, parts, track, cache.scratch())

    def _draw_here(self, chunks: Sequence[Chunk], cache: ChunkCache) -> None:
        with closing(self._draw([chunk.frame_range for chunk in chunks])) as frames:
            for chunk in chunks:
                encode_chunk(scratch := cache.scratch(), self.encoding, islice(frames, chunk.frame_range.frames))
                cache.put(chunk.key, scratch)

    def _draw_on_workers(
        self, chunks: Sequence[Chunk], cache: ChunkCache, pool: Pool, meanwhile: Iterable[object]
    ) -> None:
        codes = [guard.code for guard in self.inputs.guards]
        for code in codes:
            code.check_current()
        local = LocalFiles(cache.folder, codes) if pool.shares_disk else None
        job = ChunkJob(self.plan, self.encoding, local)
        tasks = (ChunkTask.of(chunk, self.plan.edit, self.surveys, self.handles) for chunk in chunks)
        done, total = 0, sum(chunk.frame_range.frames for chunk in chunks)
        work = chunk_work(job, self.inputs.sim, [match.replay for match in self.inputs.matches])
        with closing(pool.results(work, tasks, meanwhile)) as results:
            for drawn in results:
                cache.take(drawn.chunk.key, drawn.content)
                for message in drawn.warnings:
                    warn(message)
                done += drawn.chunk.frame_range.frames
                self.inputs.progress("picture", done, total)

    def _draw(self, ranges: Sequence[FrameRange]) -> Generator[Raster]:
        ends = set(accumulate(each.frames for each in ranges))
        total = max(ends, default=0)
        self.inputs.progress("picture", 0, total)
        with FilmDrawer(self.plan, self.inputs.matches, self.stopwatch, may_give_yuv=self.encoding.takes_yuv) as drawer:
            for done, pixels in enumerate(drawer.draw(ranges, self.surveys), 1):
                if done in ends:  # before a chunk or a film is kept
                    for guard in self.inputs.guards:
                        guard.check()
                self.inputs.progress("picture", done, total)
                yield pixels

    def _mix(self, track: Path | None, samples: Path | None) -> Generator[None]:
        """Write the film's track, its bare samples and its stems. It yields often, so that other work can go on."""
        if not self.sounds:
            return
        total, done = round(self.frame_range.seconds * RATE), 0
        cameras = ShotCameras(self.plan.edit, self.plan.worlds, self.surveys)
        with self.stopwatch("sound"), ExitStack() as files:
            drafts = [files.enter_context(atomic_write(path)) for path in self.stems.values()]
            stem_writers = [files.enter_context(sound_writer(draft, CONTAINERS[".wav"])) for draft in drafts]
            write_mix = files.enter_context(sound_writer(track, self.encoding.container)) if track else None
            for stems in Soundtrack(cameras, self.sounds).blocks(self.frame_range.start, total):
                mix = stems.sum(axis=0).astype(np.float32)
                for number, write_stem in enumerate(stem_writers):
                    write_stem(stems[number])
                if write_mix:
                    write_mix(mix)
                if samples:
                    with disk_errors(samples), samples.open("ab") as file:
                        file.write(mix.T.tobytes())
                done += mix.shape[1]
                self.inputs.progress("sound", math.ceil(done / RATE), math.ceil(total / RATE))
                yield

    def _cut_sound(self, samples: Path, frames: range, track: Path) -> Path:
        """Write the mix under some of the film's frames as a track. Outside the film there is silence."""
        start, end = (round(frame / self.frame_range.fps * RATE) for frame in (frames.start, frames.stop))
        with sound_writer(track, self.encoding.container) as write:
            for first in range(start, end, RATE):
                block = np.zeros((min(RATE, end - first), 2), np.float32)
                heard = block[max(-first, 0) :].reshape(-1)
                stored = np.fromfile(samples, np.float32, heard.size, offset=max(first, 0) * _SAMPLE_BYTES)
                heard[: stored.size] = stored
                write(block.T)
        return track
