"""Stores a film: frames go through a bounded queue to a second thread, so that drawing overlaps encoding."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate, chain, count, pairwise
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from replaykit.core.columns import Floats, Raster
from replaykit.core.errors import disk_errors
from replaykit.core.output import atomic_write
from replaykit.core.paths import shortest
from replaykit.core.sound import RATE
from replaykit.core.temporary import scratch_folder
from replaykit.encode import ffmpeg
from replaykit.encode.codecs import Container, Encoding
from replaykit.encode.ffmpeg import Ffmpeg, url
from replaykit.encode.frame_files import frame_bytes, frame_path, save_bytes, save_frame

_QUEUED_FRAMES = 3


def encode_film(out: Path, encoding: Encoding, frames: Iterable[Raster], track: Path | None) -> None:
    """Write a whole film, with a track from `sound_writer`. For sound alone, no frame is asked for."""
    if encoding.is_sequence:
        paths = (frame_path(out, number) for number in count())
        _overlapped(frames, lambda frame: save_frame(next(paths), frame, alpha=encoding.alpha), stop=lambda: None)
        return
    if not encoding.has_picture:
        _write(out, encoding, [], [], track, ())
        return
    source, frames = _picture_input(encoding, frames)
    _write(out, encoding, source, encoding.picture_output(), track, frames)


def _picture_input(encoding: Encoding, frames: Iterable[Raster]) -> tuple[list[str], Iterator[Raster]]:
    """Return how ffmpeg should read some frames, which the first of them tells, and the frames."""
    first = next(rest := iter(frames))
    return encoding.picture_input(yuv=first.shape[2] == 1), chain([first], rest)


def encode_chunk(path: Path, encoding: Encoding, frames: Iterable[Raster]) -> None:
    """Write frames alone, from a video keyframe. Those of a sequence of files go in a zip."""
    if encoding.is_sequence:
        with disk_errors(path), ZipFile(path, "w") as archive:

            def add(frame: Raster) -> None:
                archive.writestr(str(len(archive.filelist)), frame_bytes(frame, encoding.ending, alpha=encoding.alpha))

            _overlapped(frames, add, stop=lambda: None)
        return
    source, frames = _picture_input(encoding, frames)
    arguments = [
        *source,
        *encoding.picture_output(),
        "-f",
        encoding.container.muxer.split()[0],
        url(path),
    ]
    with Ffmpeg(arguments, f"write a chunk in {shortest(path.parent)}") as process:
        _overlapped(frames, process.feed, process.stop)
        process.finish()


def join_chunks(
    out: Path, encoding: Encoding, chunks: Sequence[tuple[Path, int]], track: Path | None, listing: Path
) -> None:
    """Put chunks, each with its count of frames, end to end without encoding them again. `listing` lies beside them."""
    firsts = [0, *accumulate(frames for _, frames in chunks)]
    if encoding.is_sequence:
        for (path, frames), first in zip(chunks, firsts, strict=False):
            with ZipFile(path) as archive:
                for number in range(frames):
                    save_bytes(frame_path(out, first + number), archive.read(str(number)))
        return
    # ffmpeg adds durations up in microseconds, so each is rounded to keep their sum true.
    starts = [round(first / encoding.fps * 10**6) for first in firsts]
    lines = [
        f"file {path.name}\nduration {end - start}us\n"
        for (path, _), (start, end) in zip(chunks, pairwise(starts), strict=True)
    ]
    with disk_errors(listing):
        listing.write_text("".join(lines), encoding="ascii")
    # It would read the listing's folder as a URL, and cut that at a ? or a #. So it runs inside the folder.
    source = ["-f", "concat", "-auto_convert", "0", "-i", listing.name]
    _write(out, encoding, source, encoding.joined_output(), track, (), listing.parent)


def _write(
    out: Path,
    encoding: Encoding,
    inputs: list[str],
    outputs: list[str],
    track: Path | None,
    frames: Iterable[Raster],
    folder: Path | None = None,
) -> None:
    job = f"write {shortest(out)}"
    with atomic_write(out) as draft, scratch_folder() as work:
        if track:
            # Its own times are kept, since a codec's lead-in stands before 0.
            inputs, outputs = ["-copyts", *inputs, "-i", url(track)], [*outputs, "-c:a", "copy"]
        target = work / "lossless" if encoding.ending == ".gif" else draft
        with Ffmpeg([*inputs, *outputs, "-f", *encoding.container.muxer.split(), url(target)], job, folder) as process:
            _overlapped(frames, process.feed, process.stop)
            process.finish()
        if encoding.ending == ".gif":
            _make_gif(target, work / "palette", draft, job)


def _overlapped(frames: Iterable[Raster], store: Callable[[Raster], None], stop: Callable[[], None]) -> None:
    """`stop` must free a `store` that is blocked."""
    queue: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1, "encoder") as worker:
        try:
            for pixels in frames:
                queue.append(worker.submit(store, pixels))
                while queue and (len(queue) > _QUEUED_FRAMES or queue[0].done()):
                    queue.popleft().result()
            while queue:
                queue.popleft().result()
        except BaseException:
            worker.shutdown(wait=False, cancel_futures=True)
            stop()
            raise


@contextmanager
def sound_writer(path: Path, container: Container) -> Iterator[Callable[[Floats], None]]:
    """Yield a function that adds a block of shape (2, n) to a file of sound alone, as a film would hold it."""
    source = ["-f", "s16le", "-ar", str(RATE), "-ch_layout", "stereo", "-i", "pipe:0"]
    target = ["-c:a", *container.sound.split(), "-f", *container.muxer.split(), url(path)]
    with Ffmpeg([*source, *target], f"write sound in {shortest(path.parent)}") as process:
        yield lambda block: process.feed(np.round(block.T.clip(-1, 1) * 32767).astype("<i2", order="C"))
        process.finish()


def _make_gif(film: Path, palette: Path, out: Path, job: str) -> None:
    ffmpeg.run(["-i", url(film), "-vf", "palettegen", "-c:v", "rawvideo", "-f", "nut", url(palette)], job)
    # An ordered dither stays put from frame to frame, so it neither crawls nor swells the file.
    paint = "paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"
    ffmpeg.run(["-i", url(film), "-i", url(palette), "-lavfi", paint, "-loop", "0", "-f", "gif", url(out)], job)
