"""Every shot of a film on one sheet."""

import math
import os
from fractions import Fraction
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image, ImageDraw

from replaykit.assets.fonts import font_at, typeface, wrapped
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.output import check_output
from replaykit.core.times import TimeLike, format_time
from replaykit.encode.encoder import save_png
from replaykit.film.film import Options, open_film
from replaykit.film.frame_range import FrameRange
from replaykit.film.render import check_png

_PANEL_PIXELS, _SMALLEST_PANEL_PIXELS, _SHEET_PIXELS = 560, 200, 6000
_GAP, _CAPTION = 10, 44
_PAPER, _INK, _FAINT = (16, 18, 24), (235, 238, 245), (150, 158, 175)


def storyboard(
    replay: str | os.PathLike[str],
    out: Path,
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    **options: Unpack[Options],
) -> None:
    check_png(out, [Path(replay)])
    with open_film(replay, **options) as film:
        check_output(out, film.inputs)
        frame_range = FrameRange.of(film, start, end)
        film.direct()
        timeline, aspect = film.edit.timeline, film.aspect
        takes = [
            take
            for take in timeline.takes
            if take.end > frame_range.start and take.start < frame_range.start + frame_range.seconds
        ]
        columns = min(math.ceil(math.sqrt(1.3 * len(takes) / aspect)), len(takes))
        side = max(min(_PANEL_PIXELS, _SHEET_PIXELS // columns), _SMALLEST_PANEL_PIXELS)
        width, height = (max(round(side * min(share, 1)), 16) for share in (aspect, 1 / aspect))
        film.video = film.video.model_copy(update={"size": (width, height)})
        film.open_renderer()
        times = [take.start + (take.blend + take.duration) / 2 for take in takes]
        picture = film.picture(film.survey([(time, time) for time in times]))
        picture.spool(times)
        across, down = width + _GAP, height + _CAPTION + _GAP
        sheet = Image.new("RGB", (columns * across + _GAP, math.ceil(len(takes) / columns) * down + _GAP), _PAPER)
        for number, (take, pixels) in enumerate(zip(takes, picture.frames(times), strict=True)):
            left, top = _GAP + number % columns * across, _GAP + number // columns * down
            sheet.paste(Image.fromarray(pixels).convert("RGB"), (left, top))
            for line, (text, color) in enumerate(zip(_caption(take, timeline), (_INK, _FAINT), strict=True)):
                font = font_at(typeface(text), 15 - 2 * line)
                ImageDraw.Draw(sheet).text(
                    (left, top + height + 5 + 20 * line), next(wrapped(text, font, width)), color, font
                )
            film.progress("shots", number + 1, len(takes))
        save_png(out, np.asarray(sheet))


def _caption(take: Take, timeline: Timeline) -> tuple[str, str]:
    first, last = (format_time(round(timeline.replay_time(take, time), 1)) for time in (Fraction(0), take.duration))
    facts = [f"{format_time(round(take.start, 1))} + {float(take.duration):.3g}s", take.shot.rig]
    facts += [] if take.shot.card else [f"replay {first} to {last}"]
    facts += [] if take.transition == "cut" else [take.transition]
    return f"{take.number + 1}  {take.shot.name[:200]}", ",  ".join(facts)
