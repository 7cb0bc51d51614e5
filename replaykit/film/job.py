"""One run of `render`. It checks its outputs and its tools before it plays the match."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, islice
from pathlib import Path
from typing import Unpack

from replaykit.camera.shot_cameras import ShotCameras, Surveys
from replaykit.core.columns import Floats, Raster
from replaykit.core.errors import MachineError, warn
from replaykit.core.log import logger_for
from replaykit.core.output import check_output
from replaykit.core.paths import shortest
from replaykit.core.sound import RATE
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, parse_span
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode_chunk, encode_film, encode_sound, join_chunks
from replaykit.encode.frame_files import check_holds, frame_path
from replaykit.film.batch import FilmReceipt
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunk_worker import ChunkJob, ChunkTask, LocalFiles, chunk_work
from replaykit.film.chunks import Chunk, chunks_of, usual_seconds
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.music import Sounds, load_sounds
from replaykit.film.options import Options
from replaykit.film.plan import FilmPlan
from replaykit.film.soundtrack import Soundtrack, survey_for_sound
from replaykit.workers.pool import Pool


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What `render` takes beyond `Options`.

    Attributes:
        receipts: a folder in which a batch notes each film that it has finished, so that it can go on after a crash.
    """

    start: TimeLike | None = None
    end: TimeLike | None = None
    codec: str | None = None
    preset: str | None = None
    crf: int | None = None
    hardware: bool = False
    chunk: TimeLike | None = None
    keep_chunks: bool = False
    pool: Pool | None = None
    receipts: Path | None = None


def make_film(
    replay: Path, out: Path, delivery: Delivery, **options: Unpack[Options]
) -> tuple[FrameRange | None, Stopwatch]:
    """Return what was made, unless a batch had made it before, and where this process's time went."""
    out = out.absolute()
    check_output(out, [replay])
    stopwatch = Stopwatch()
    with open_film(replay, **options) as inputs, ExitStack() as resources:
        video = inputs.video
        check_holds(shortest(out), inputs.render_pass)
        encoding = Encoding.choose(
            shortest(out), video.size, video.fps, delivery.codec, delivery.preset, delivery.crf, alpha=inputs.has_alpha
        )
        frame_range = inputs.frame_range(delivery.start, delivery.end)
        encoding = encoding.tried(hardware=delivery.hardware)
        _check_outputs(out, encoding, frame_range, inputs.files)
        chunk_seconds = _chunk_seconds(delivery, encoding, frame_range, inputs)
        chunk_cache = (
            resources.enter_context(ChunkCache.beside(out, keep=delivery.keep_chunks)) if chunk_seconds else None
        )
        sounds = (
            resources.enter_context(load_sounds([match.info.stage for match in inputs.matches], inputs.edit))
            if encoding.has_sound
            else None
        )
        pool = delivery.pool if chunk_cache else None
        tools = _tools(encoding, pool, inputs)

        with stopwatch("survey"):
            plan = inputs.plan()
        chunks = chunks_of(plan, frame_range, chunk_seconds or frame_range.seconds, tools)
        receipt = None
        if delivery.receipts:
            receipt = FilmReceipt(delivery.receipts, out, [chunks, plan.edit.script, sounds.digest if sounds else None])
            if receipt.is_valid():
                return None, stopwatch
        with stopwatch("survey"):
            surveys = (
                survey_for_sound(inputs, plan, frame_range.span) if sounds else inputs.survey(plan, [frame_range.span])
            )

        job = _Job(inputs, plan, surveys, frame_range, encoding, sounds, stopwatch)
        with stopwatch("encoder"), _naming_lost_folder(out.parent):
            if chunk_cache:
                job.write_in_chunks(out, chunks, chunk_cache, pool)
            else:
                job.write_in_one_piece(out)
        if receipt:
            receipt.write()
    return frame_range, stopwatch


@contextmanager
def _naming_lost_folder(folder: Path) -> Iterator[None]:
    """Whichever write fails first when the output's folder has gone, say what the cause is."""
    try:
        yield
    except (MachineError, OSError):
        if folder.is_dir():
            raise
        raise MachineError(f"the folder {shortest(folder)} was removed during the render") from None


def _check_outputs(out: Path, encoding: Encoding, frame_range: FrameRange, inputs: Sequence[Path]) -> None:
    if not encoding.is_sequence:
        check_output(out, inputs)
        return
    for number in range(frame_range.frames):
        check_output(frame_path(out, number), inputs)
    if (stale := frame_path(out, frame_range.frames)).exists():
        warn(f"{shortest(stale)} and any frames after it are left from an earlier film")


def _chunk_seconds(delivery: Delivery, encoding: Encoding, frame_range: FrameRange, inputs: FilmInputs) -> Fraction:
    """Return the longest that a chunk may be, or 0 for a film in one piece."""
    usual, pool = usual_seconds(inputs.video.quality), delivery.pool
    asked = None if delivery.chunk is None else parse_span(delivery.chunk).at_rate(inputs.match.info.tick_rate)
    if not encoding.has_picture:
        return Fraction(0)
    if asked is not None:
        return asked
    if delivery.keep_chunks or (pool and not pool.shares_disk):
        return usual
    return usual if frame_range.seconds > (usual if pool else 2 * usual) else Fraction(0)


def _tools(encoding: Encoding, pool: Pool | None, inputs: FilmInputs) -> list[object]:
    """Return what decides a chunk's bytes, beside the plan. This machine needs GL only if it will draw."""
    if pool and not pool.shares_disk:
        return [encoding, ffmpeg.version(), "a cluster"]
    return [encoding, ffmpeg.version(), inputs.check_gl() if encoding.has_picture else ""]


@dataclass(frozen=True)
class _Job:
    """A film that has been planned and surveyed."""

    inputs: FilmInputs
    plan: FilmPlan
    surveys: Surveys
    frame_range: FrameRange
    encoding: Encoding
    sounds: Sounds | None
    stopwatch: Stopwatch

    def write_in_one_piece(self, out: Path) -> None:
        """The one chunk is the film itself, so it is encoded with its sound and needs no joining."""
        with closing(self._draw([self.frame_range])) as frames:
            encode_film(out, self.encoding, frames, self._sound() if self.sounds else ())

    def write_in_chunks(self, out: Path, chunks: Sequence[Chunk], cache: ChunkCache, pool: Pool | None) -> None:
        lacking = [chunk for chunk in chunks if not cache.has(chunk.key)]
        missing = list({chunk.key: chunk for chunk in lacking}.values())
        if found := len(chunks) - len(lacking):
            logger_for(__name__).info(
                "going on from %d of %d chunks, found in %s", found, len(chunks), shortest(cache.folder)
            )
        sound = cache.scratch() if self.sounds else None
        mixing = encode_sound(sound, self.encoding, self._sound()) if sound else iter(())
        if pool and missing:
            self._draw_on_workers(missing, cache, pool, mixing)
        else:
            list(mixing)
            self._draw_here(missing, cache)
        parts = [(cache.path(chunk.key), chunk.frame_range.frames) for chunk in chunks]
        join_chunks(out, self.encoding, parts, sound, cache.scratch())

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
        tasks = (ChunkTask.of(chunk, self.plan.edit, self.surveys) for chunk in chunks)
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
        with FilmDrawer(self.plan, self.inputs.matches, self.stopwatch) as drawer:
            for done, pixels in enumerate(drawer.draw(ranges, self.surveys), 1):
                if done in ends:  # before a chunk or a film is kept
                    for guard in self.inputs.guards:
                        guard.check()
                self.inputs.progress("picture", done, total)
                yield pixels

    def _sound(self) -> Iterator[Floats]:
        assert self.sounds
        total, done = round(self.frame_range.seconds * RATE), 0
        cameras = ShotCameras(self.plan.edit, self.plan.worlds, self.surveys)
        with self.stopwatch("sound"):
            for block in Soundtrack(cameras, self.sounds).blocks(self.frame_range.start, total):
                yield block
                done += block.shape[1]
                self.inputs.progress("sound", math.ceil(done / RATE), math.ceil(total / RATE))
