"""Films and stills."""

import os
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Unpack

from PIL import Image

from replaykit.core.columns import Raster
from replaykit.core.errors import UsageError
from replaykit.core.options import MEASURES, Size
from replaykit.core.output import check_output
from replaykit.core.paths import shortest
from replaykit.core.times import TimeLike
from replaykit.encode.frame_files import MEASURE_ENDINGS, as_image, check_holds, save_frame
from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.job import Delivery, make_film
from replaykit.film.options import FrameOptions
from replaykit.film.plan import FilmPlan
from replaykit.film.pools import open_pool


def render(
    replay: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    codec: str | None = None,
    preset: str | None = None,
    crf: int | None = None,
    hardware: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    chunk: TimeLike | None = None,
    keep_chunks: bool = False,
    stems: bool = False,
    shots: bool = False,
    handles: TimeLike | None = None,
    **options: Unpack[FrameOptions],
) -> None:
    """Film a replay, with sound. The ending of `out` picks the format.

    Args:
        start, end: film times, as seconds or as text such as `"1:30"`.
        codec: `h264`, `hevc`, `av1`, `vp9`, `prores` or `ffv1`, where the ending allows more than one.
        preset: the encoder's effort, by x264's names, from `ultrafast` to `veryslow`.
        crf: the encoder's quality; lower is better.
        hardware: whether to encode on a GPU or a media chip.
        jobs: how many processes draw; None is as many as suit the machine. For more than one, `sim` must be picklable,
            and a script must call this under `if __name__ == "__main__"`.
        scheduler: the address of a Dask scheduler, whose workers then draw.
        chunk: the longest that a chunk may be; 0 is one piece. After a crash, the same call uses those it made.
        keep_chunks: whether to keep them after the film is made, so that the next draws only what has changed.
        stems: whether to write the effects, the ambience and the music too, as WAV files that sum to the mix.
        shots: whether to write a file for each shot too, and an OpenTimelineIO timeline of them.
        handles: how much each of those holds before and after its shot; by default a second.
        options: `sim`, `camera`, `size`, `fps`, `quality`, `look`, `background`, `render_pass`, `hud`, `view`,
            `picture`, `allow_divergence` and `progress`.
    """
    with open_pool(jobs, scheduler) as pool:
        delivery = Delivery(
            start=start,
            end=end,
            chunk=chunk,
            keep_chunks=keep_chunks,
            pool=pool,
            codec=codec,
            preset=preset,
            crf=crf,
            hardware=hardware,
            stems=stems,
            shots=shots,
            handles=handles,
        )
        make_film(Path(replay), Path(out), delivery, **options)


def still(
    replay: str | os.PathLike[str], out: str | os.PathLike[str], *, at: TimeLike, **options: Unpack[FrameOptions]
) -> None:
    """Save the frame at a film time as a PNG, or a pass of numbers as .exr or .npy. `options` are as for `render`."""
    out = Path(out).absolute()
    check_output(out, [Path(replay)])
    with open_film(replay, **options) as inputs:
        check_holds(shortest(out), inputs.render_pass)
        if out.suffix.lower() not in MEASURE_ENDINGS:
            check_png(out)
        check_output(out, inputs.files)
        save_frame(out, _still_at(inputs, at), alpha=inputs.has_alpha)


def image(replay: str | os.PathLike[str], *, at: TimeLike, **options: Unpack[FrameOptions]) -> Image.Image:
    """Return the frame at a film time, as an RGB image, or RGBA if it is transparent. `options` are as for `render`."""
    with open_film(replay, **options) as inputs:
        if inputs.render_pass in MEASURES:
            raise UsageError(
                f"the pass {inputs.render_pass} holds numbers, and is not an image; save it as .npy with `still`"
            )
        return as_image(_still_at(inputs, at), alpha=inputs.has_alpha)


def _still_at(inputs: FilmInputs, at: TimeLike) -> Raster:
    time = inputs.time("--at", at)
    inputs.check_gl()
    (pixels,) = draw_stills(inputs, inputs.plan(), [time])
    return pixels


def draw_stills(
    inputs: FilmInputs, plan: FilmPlan, times: Sequence[Fraction], size: Size | None = None
) -> Iterator[Raster]:
    surveys = inputs.survey(plan, [(time, time) for time in times])
    with FilmDrawer(plan, inputs.matches, size=size) as drawer:
        yield from drawer.draw([FrameRange(time, 1, plan.video.fps) for time in times], surveys)


def check_png(out: Path) -> None:
    if out.suffix.lower() != ".png":
        raise UsageError(f"{shortest(out)}: the picture is a PNG; end its name with .png")
