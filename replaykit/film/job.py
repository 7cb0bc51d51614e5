"""One run of `render`. It checks its outputs and its tools before it plays the match."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Unpack

from replaykit.core.errors import MachineError, UsageError, warn
from replaykit.core.output import check_output
from replaykit.core.paths import shortest
from replaykit.core.stopwatch import Stopwatch
from replaykit.core.times import TimeLike, parse_span
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Encoding
from replaykit.encode.frame_files import check_holds, frame_path
from replaykit.film.batch import FilmReceipt
from replaykit.film.chunk_cache import ChunkCache
from replaykit.film.chunk_worker import warm_up_job
from replaykit.film.chunks import chunks_of, usual_seconds
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.music import load_sounds
from replaykit.film.options import FrameOptions
from replaykit.film.otio import write_timeline
from replaykit.film.shot_files import shot_files, warn_of_leftovers
from replaykit.film.side_files import MAX_HANDLE_SECONDS, check_shots, handle_seconds, stem_paths, timeline_path
from replaykit.film.soundtrack import survey_for_sound
from replaykit.film.writer import ChunkedShot, FilmWriter
from replaykit.workers.pool import Pool


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """What `render` takes beyond `FrameOptions`.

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
    stems: bool = False
    shots: bool = False
    handles: TimeLike | None = None


def make_film(
    replay: Path, out: Path, delivery: Delivery, **options: Unpack[FrameOptions]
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
        handles = _handles(out, delivery, inputs)
        stems = stem_paths(out, inputs.files) if delivery.stems else {}
        chunk_seconds = _chunk_seconds(delivery, encoding, frame_range, inputs)
        chunk_cache = (
            resources.enter_context(ChunkCache.beside(out, keep=delivery.keep_chunks)) if chunk_seconds else None
        )
        sounds = (
            resources.enter_context(load_sounds([match.info.stage for match in inputs.matches], inputs.edit))
            if encoding.has_sound or stems
            else None
        )
        pool = delivery.pool if chunk_cache else None
        tools = _tools(encoding, pool, inputs)
        if pool:
            pool.warm_up(warm_up_job(inputs.match, inputs.sim, inputs.guards[0].code))

        with stopwatch("survey"):
            plan = inputs.plan()
        cut = partial(chunks_of, plan, seconds=chunk_seconds or frame_range.seconds, tools=tools)
        files = list(shot_files(out, plan.edit, frame_range, int(handles * video.fps))) if delivery.shots else []
        shots = [ChunkedShot(file, [chunk for each in file.ranges for chunk in cut(each)]) for file in files]
        chunks = [chunk for shot in shots for chunk in shot.film_chunks] if shots else cut(frame_range)
        receipt = None
        if delivery.receipts:
            last_file = frame_path(out, frame_range.frames - 1) if encoding.is_sequence else out
            contents = chunks, shots, stems, plan.edit.script, sounds and sounds.digest
            receipt = FilmReceipt(delivery.receipts, last_file, contents)
            if receipt.is_valid():
                return None, stopwatch
        span = frame_range.start - handles, frame_range.span[1] + handles
        with stopwatch("survey"):
            surveys = (
                survey_for_sound(inputs, plan, span, handles)
                if sounds
                else inputs.survey(plan, [span], handles=handles)
            )

        writer = FilmWriter(inputs, plan, surveys, frame_range, encoding, sounds, stems, handles, stopwatch)
        with stopwatch("encoder"), _naming_lost_folder(out.parent):
            if chunk_cache:
                writer.write_in_chunks(out, chunks, shots, chunk_cache, pool)
            else:
                writer.write_in_one_piece(out)
            if files:
                write_timeline(timeline_path(out), plan.edit, frame_range, encoding, files, stems)
                warn_of_leftovers(out, files)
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


def _handles(out: Path, delivery: Delivery, inputs: FilmInputs) -> Fraction:
    """Check what `--shots` needs, and return how much each shot's file holds on each side of it, in whole frames."""
    if delivery.shots:
        check_shots(out, inputs.files)
        return (
            round(handle_seconds(delivery.handles, inputs.match.info.tick_rate) * inputs.video.fps) / inputs.video.fps
        )
    if delivery.handles is not None:
        raise UsageError("--handles is for the files of --shots; give that too")
    return Fraction(0)


def _chunk_seconds(delivery: Delivery, encoding: Encoding, frame_range: FrameRange, inputs: FilmInputs) -> Fraction:
    """Return the longest that a chunk may be, or 0 for a film in one piece."""
    usual, pool = usual_seconds(inputs.video.quality), delivery.pool
    asked = None if delivery.chunk is None else parse_span(delivery.chunk).at_rate(inputs.match.info.tick_rate)
    if not encoding.has_picture:
        return Fraction(0)
    if asked == 0 and delivery.shots:  # their files are joined from chunks, which are then as long as can be
        return frame_range.seconds + MAX_HANDLE_SECONDS
    if asked is not None:
        return asked
    if delivery.keep_chunks or delivery.shots or (pool and not pool.shares_disk):
        return usual
    return usual if frame_range.seconds > (usual if pool else 2 * usual) else Fraction(0)


def _tools(encoding: Encoding, pool: Pool | None, inputs: FilmInputs) -> list[object]:
    """Return what decides a chunk's bytes, beside the plan. This machine needs GL only if it will draw."""
    if pool and not pool.shares_disk:
        return [encoding, ffmpeg.version(), "a cluster"]
    return [encoding, ffmpeg.version(), inputs.check_gl() if encoding.has_picture else ""]
