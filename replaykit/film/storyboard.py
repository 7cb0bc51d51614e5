"""Every shot of a film on one sheet."""

import math
import os
from fractions import Fraction
from pathlib import Path
from typing import Unpack

import numpy as np
from PIL import Image

from replaykit.assets.text import TextStyle
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.output import check_output
from replaykit.core.times import TimeLike, format_time
from replaykit.encode.frame_files import as_image, save_frame
from replaykit.film.inputs import open_film
from replaykit.film.options import Options
from replaykit.film.render import check_png, draw_stills

_PANEL_PIXELS, _SMALLEST_PANEL_PIXELS, _SHEET_PIXELS = 560, 200, 6000
_GAP, _CAPTION = 10, 44
_PAPER, _INK, _FAINT = (16, 18, 24), (235, 238, 245), (150, 158, 175)
_BEHIND_TRANSPARENT = (128, 128, 128)


def storyboard(
    replay: str | os.PathLike[str],
    out: Path,
    *,
    start: TimeLike | None = None,
    end: TimeLike | None = None,
    **options: Unpack[Options],
) -> None:
    out = out.absolute()
    check_output(out, [Path(replay)])
    check_png(out)
    with open_film(replay, **options) as inputs:
        check_output(out, inputs.files)
        first, last = inputs.frame_range(start, end).span
        inputs.check_gl()
        plan = inputs.plan()
        timeline, aspect = plan.edit.timeline, plan.edit.aspect
        takes = [take for take in timeline.takes if take.end > first and take.start < last]
        columns = min(math.ceil(math.sqrt(1.3 * len(takes) / aspect)), len(takes))
        side = max(min(_PANEL_PIXELS, _SHEET_PIXELS // columns), _SMALLEST_PANEL_PIXELS)
        width, height = (max(round(side * min(share, 1)), 16) for share in (aspect, 1 / aspect))
        times = [take.start + (take.blend + take.duration) / 2 for take in takes]
        stills = draw_stills(inputs, plan, times, (width, height))
        across, down = width + _GAP, height + _CAPTION + _GAP
        sheet = Image.new("RGB", (columns * across + _GAP, math.ceil(len(takes) / columns) * down + _GAP), _PAPER)
        for number, (take, pixels) in enumerate(zip(takes, stills, strict=True)):
            left, top = _GAP + number % columns * across, _GAP + number // columns * down
            panel = Image.new("RGBA", (width, height), _BEHIND_TRANSPARENT)
            panel.alpha_composite(as_image(pixels, alpha=plan.has_alpha).convert("RGBA"))
            sheet.paste(panel, (left, top))
            for line, (text, color) in enumerate(zip(_caption(take, timeline), (_INK, _FAINT), strict=True)):
                style = TextStyle(15 - 2 * line)
                style.draw(sheet, style.shortened(text, width), left, top + height + 14 + 19 * line, color)
            inputs.progress("shots", number + 1, len(takes))
        save_frame(out, np.asarray(sheet))


def _caption(take: Take, timeline: Timeline) -> tuple[str, str]:
    first, last = (format_time(round(timeline.replay_time(take, time), 1)) for time in (Fraction(0), take.duration))
    facts = [f"{format_time(round(take.start, 1))} + {float(take.duration):.3g}s", take.shot.rig]
    facts += [] if take.shot.card else [f"replay {first} to {last}"]
    facts += [] if take.transition == "cut" else [take.transition]
    return f"{take.number + 1}  {take.shot.name[:200]}", ",  ".join(facts)
