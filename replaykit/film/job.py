"""Makes a film, in one piece or in chunks."""

import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Unpack

from replaykit.audio.mixer import load_instruments
from replaykit.audio.signals import RATE
from replaykit.camera.edit import ShotCameras
from replaykit.core.columns import Floats, Pixels
from replaykit.core.errors import warn
from replaykit.core.output import check_output, disk_errors
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, parse_span
from replaykit.encode.codecs import Encoding
from replaykit.encode.encoder import encode, encode_chunk, encode_sound, frame_path, join, scratch_folder
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunk_worker import Brief, Task, draw_chunk, film_facts
from replaykit.film.chunks import Chunk, chunks_of, usual_seconds
from replaykit.film.compositor import Compositor
from replaykit.film.film import Film, Options, open_film
from replaykit.film.frame_range import FrameRange
from replaykit.film.music import MusicTrack, with_samples
from replaykit.film.soundtrack import LEAD_SECONDS, TRAIL_SECONDS, Soundtrack
from replaykit.workers.code import digest, digest_of_files
from replaykit.workers.pool import Pool, results

_logger = logging.getLogger(__name__)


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
    check_output(out, [replay])
    with open_film(replay, **options) as film, ExitStack() as resources:
        encoding = Encoding.choose(out, film.video.size, film.video.fps, delivery.codec, delivery.preset, delivery.crf)
        frame_range = FrameRange.of(film, delivery.start, delivery.end)
        made = _Shoot(film, frame_range, out, encoding.tried(hardware=delivery.hardware), delivery, resources).run()
    return frame_range if made else None, film.stopwatch


class _Shoot:
    """Making one tries everything that could fail at the start, before the match is played."""

    def __init__(
        self,
        film: Film,
        frame_range: FrameRange,
        out: Path,
        encoding: Encoding,
        delivery: Delivery,
        resources: ExitStack,
    ) -> None:
        self._film, self._frame_range, self._out, self._encoding, self._delivery = (
            film,
            frame_range,
            out,
            encoding,
            delivery,
        )
        self._drawn, inputs = 0, film.inputs
        for name in (
            (frame_path(out, number) for number in range(frame_range.frames)) if encoding.ending == ".png" else [out]
        ):
            check_output(name, inputs)
        if encoding.ending == ".png" and (stale := frame_path(out, frame_range.frames)).exists():
            warn(f"{stale} and any frames after it are left from an earlier film")
        usual = usual_seconds(film.video.quality)
        self._seconds = usual if delivery.chunk is None else parse_span(delivery.chunk).at_rate(film.match.tick_rate)
        cluster = delivery.pool is not None and not delivery.pool.shares_disk
        asked = delivery.keep_chunks or cluster or (delivery.chunk is not None)
        chunked = (
            encoding.ending != ".wav"
            and self._seconds
            and (asked or frame_range.seconds > usual * (1 if delivery.pool else 2))
        )
        self._chunk_cache = (
            resources.enter_context(ChunkCache.beside(out, keep=delivery.keep_chunks)) if chunked else None
        )
        self._worker_pool = delivery.pool if chunked else None
        self._has_sound = bool(encoding.container.sound)
        music = film.edit.script.audio.music if self._has_sound else None
        self._music = MusicTrack(music, film.edit, resources.enter_context(scratch_folder())) if music else None
        self._instruments = load_instruments(with_samples(film.match.scenery.cue_styles)) if self._has_sound else {}
        self._device = "a cluster" if cluster else "" if encoding.ending == ".wav" else film.open_renderer()

    def run(self) -> bool:
        """Return False if a batch had already made this very film."""
        film, frame_range = self._film, self._frame_range
        with film.stopwatch("survey"):
            film.direct()
        receipt = self._delivery.receipts and self._delivery.receipts / digest(self._out.absolute())
        if receipt and receipt.exists() and self._out.exists() and receipt.read_text(errors="replace") == self._stamp():
            return False
        lead, trail = (seconds * self._has_sound for seconds in (LEAD_SECONDS, TRAIL_SECONDS))
        cameras = film.survey([(frame_range.start - lead, frame_range.start + frame_range.seconds + trail)])
        with film.stopwatch("encoder"):
            if self._chunk_cache:
                self._in_chunks(self._chunk_cache, cameras)
            else:
                encode(self._out, self._encoding, self._all_frames(cameras), self._sound(cameras))
        if receipt:
            with disk_errors(receipt):
                receipt.write_text(self._stamp())
        return True

    @cached_property
    def _chunks(self) -> list[Chunk]:
        return chunks_of(
            self._film, self._frame_range, self._encoding, self._seconds or self._frame_range.seconds, self._device
        )

    def _stamp(self) -> str:
        script = self._film.edit.script
        music = [script.audio.music.file] if script.audio.music else []
        return digest(self._chunks, script, digest_of_files([*music, self._out]))

    def _in_chunks(self, chunk_cache: ChunkCache, cameras: ShotCameras) -> None:
        film, chunks = self._film, self._chunks
        lacking = [chunk for chunk in chunks if not chunk_cache.has(chunk.key)]
        missing = list({chunk.key: chunk for chunk in lacking}.values())
        if found := len(chunks) - len(lacking):
            _logger.info(f"going on from {found} of {len(chunks)} chunks, found in {chunk_cache.folder}")
        total = sum(chunk.frame_range.frames for chunk in missing)
        sound = chunk_cache.scratch() if self._has_sound else None
        mixing = encode_sound(sound, self._encoding, self._sound(cameras)) if sound else iter(())
        if self._worker_pool and missing:
            brief = Brief.of(
                film, cameras, self._encoding, chunk_cache.folder if self._worker_pool.shares_disk else None
            )
            facts = partial(film_facts, brief.shipment, film.match.replay.header.simulation)
            tasks = (Task.of(chunk, film.edit, cameras) for chunk in missing)
            for chunk, made in results(self._worker_pool, facts, draw_chunk, brief, tasks, mixing):
                if isinstance(made, bytes):
                    with disk_errors(chunk_cache.folder):
                        (scratch := chunk_cache.scratch()).write_bytes(made)
                    made = chunk_cache.put(chunk.key, scratch)
                chunk_cache.note(chunk.key, made)
                self._count(chunk.frame_range.frames, total)
        else:
            list(mixing)
            picture = film.picture(cameras)
            with film.stopwatch("survey"):
                picture.spool(time for chunk in missing for time in chunk.frame_range.times())
            for chunk in missing:
                encode_chunk(
                    scratch := chunk_cache.scratch(), self._encoding, self._frames(picture, chunk.frame_range, total)
                )
                chunk_cache.put(chunk.key, scratch)
        parts = [(chunk_cache.path(chunk.key), chunk.frame_range.frames) for chunk in chunks]
        join(self._out, self._encoding, parts, sound, chunk_cache.scratch())

    def _all_frames(self, cameras: ShotCameras) -> Iterator[Pixels]:
        picture = self._film.picture(cameras)
        with self._film.stopwatch("survey"):
            picture.spool(self._frame_range.times())
        yield from self._frames(picture, self._frame_range, self._frame_range.frames)

    def _frames(self, picture: Compositor, frame_range: FrameRange, total: int) -> Iterator[Pixels]:
        self._count(0, total)
        for pixels in picture.frames(frame_range.times()):
            yield pixels
            self._count(1, total)

    def _count(self, frames: int, total: int) -> None:
        self._drawn += frames
        self._film.progress("picture", self._drawn, total)

    def _sound(self, cameras: ShotCameras) -> Iterator[Floats]:
        film, total, done = self._film, round(self._frame_range.seconds * RATE), 0
        with film.stopwatch("sound"):
            for block in Soundtrack(film.edit, cameras, self._instruments, self._music).blocks(
                self._frame_range.start, total
            ):
                yield block
                done += block.shape[1]
                film.progress("sound", math.ceil(done / RATE), math.ceil(total / RATE))
