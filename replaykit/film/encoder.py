"""Stores a film: frames go through a bounded queue to a second thread, so that drawing overlaps encoding."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from replaykit.audio.signals import RATE
from replaykit.core.columns import Floats
from replaykit.core.output import disk_errors, whole_file
from replaykit.film import ffmpeg
from replaykit.film.codecs import FRAME_NUMBER, Encoding
from replaykit.film.ffmpeg import Ffmpeg, url
from replaykit.survey.source import Pixels

_QUEUED_FRAMES = 3


def encode(out: Path, encoding: Encoding, frames: Iterable[Pixels], sound: Iterable[Floats]) -> None:
    """Write a whole film. Whichever of frames and sound the format has no place for is not asked for."""
    if encoding.ending == ".png":
        numbers = count()
        _overlapped(frames, lambda pixels: save_png(frame_path(out, next(numbers)), pixels), stop=lambda: None)
        return
    with ExitStack() as stack:
        draft, work = stack.enter_context(whole_file(out)), stack.enter_context(work_folder())
        inputs, outputs = (encoding.picture_input(), encoding.picture_output()) if encoding.codec else ([], [])
        if encoding.container.sound:
            _save_samples(work / "sound", sound)
            inputs += ["-f", "s16le", "-ar", str(RATE), "-ch_layout", "stereo", "-i", url(work / "sound")]
            outputs += ["-c:a", *encoding.container.sound.split()]
        target = work / "lossless" if encoding.ending == ".gif" else draft
        arguments = [*inputs, *outputs, "-f", *encoding.container.muxer.split(), url(target)]
        with Ffmpeg(arguments, f"write {out}") as process:
            if encoding.codec:
                _overlapped(frames, process.feed, process.stop)
            process.finish()
        if encoding.ending == ".gif":
            _make_gif(target, work / "palette", draft, f"write {out}")


def frame_path(pattern: Path, number: int) -> Path:
    return pattern.with_name(FRAME_NUMBER.sub(lambda field: field[0] % number, pattern.name))


def save_png(out: Path, pixels: Pixels) -> None:
    with whole_file(out) as draft, disk_errors(out):
        Image.fromarray(pixels).convert("RGB").save(draft, "PNG", compress_level=3)


@contextmanager
def work_folder() -> Iterator[Path]:
    with disk_errors("temporary files"):
        folder = tempfile.TemporaryDirectory(prefix="replaykit-")
    with folder:
        yield Path(folder.name)


def _overlapped(frames: Iterable[Pixels], store: Callable[[Pixels], None], stop: Callable[[], None]) -> None:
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


def _save_samples(path: Path, sound: Iterable[Floats]) -> None:
    with disk_errors(f"temporary files in {path.parent}"), path.open("wb") as file:
        for block in sound:
            file.write(np.round(block.T * 32767).astype("<i2").tobytes())


def _make_gif(film: Path, palette: Path, out: Path, job: str) -> None:
    ffmpeg.run(["-i", url(film), "-vf", "palettegen", "-c:v", "rawvideo", "-f", "nut", url(palette)], job)
    # An ordered dither stays put from frame to frame, so it neither crawls nor swells the file.
    paint = "paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"
    ffmpeg.run(["-i", url(film), "-i", url(palette), "-lavfi", paint, "-loop", "0", "-f", "gif", url(out)], job)
