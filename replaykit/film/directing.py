"""What `direct` does: has the director cut a replay, perhaps to music, and writes the script."""

import os
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from replaykit.analysis.scale import measure_world
from replaykit.audio.beats import beat_times
from replaykit.core.errors import UsageError, disk_errors, warn
from replaykit.core.options import MATCH_KINDS, SIZE_NAMES, parse_choice, parse_size
from replaykit.core.output import atomic_write, check_new
from replaykit.core.progress import Progress
from replaykit.core.sound import RATE
from replaykit.core.temporary import scratch_folder
from replaykit.core.times import format_time, parse_span
from replaykit.director.direct import Direction, DirectorOptions, direct
from replaykit.director.outline import outline_match
from replaykit.director.script_text import as_yaml
from replaykit.encode.sound_files import decode_sound
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.simulation.contract import SimLike

_EARLY = Fraction(1, 100)
"""A cut shows at the next frame, so it is set this much before its beat."""
_LEAST_BEATS = 3


def write_script(
    replay: Path,
    out: Path,
    highlights: str | None,
    kind: str | None,
    music: Path | None,
    size: str | None,
    sim: SimLike,
    progress: Progress,
    *,
    allow_divergence: bool,
    overwrite: bool,
) -> tuple[Direction, Fraction]:
    """Return what was written, and the length of its film."""
    out = out.absolute()
    check_new(out, [replay, *filter(None, [music])], overwrite=overwrite)
    span = parse_span(highlights) if highlights else None
    options = DirectorOptions(
        parse_size(size) if size else SIZE_NAMES["1080p"], kind=kind and parse_choice(kind, MATCH_KINDS, "kind")
    )
    match = Match.open(Replay(replay), sim, allow_divergence=allow_divergence)
    options = replace(options, highlights=span.at_rate(match.info.tick_rate) if span else None)
    options.check(match.info)
    length = options.highlights or match.info.end - match.info.start
    settings: dict[str, Any] = {"video": {"size": "{}x{}".format(*options.size)}} if size else {}
    if music:
        options = replace(options, beats=_beats(music, length))
        settings["audio"] = {
            "music": {"file": _seen_from(out.parent, music), "fade_out": f"{min(float(length) / 4, 2):.2g}s"}
        }
    with match.storing_scenes(for_a_part=False) as stored:
        direction = direct(stored, outline_match(stored, measure_world(stored), progress=progress), options, progress)
    heading = f"{'Highlights' if span else 'The whole'} of {replay.name}, as replaykit's director cut it."
    with atomic_write(out) as draft, disk_errors(out):
        draft.write_text(as_yaml(direction.plan, heading, settings), encoding="utf-8")
    return direction, length


def _beats(music: Path, length: Fraction) -> list[Fraction]:
    if not music.is_file():
        raise UsageError(f"--music: there is no file {music}")
    with scratch_folder() as folder:
        decode_sound(music, folder / "music", 1, Fraction(0), length)
        samples = np.fromfile(folder / "music", "<f4")
    if (seconds := len(samples) / RATE) < length - 1:
        warn(
            f"{music} ends at {format_time(round(seconds, 1))}, before the film does; the cuts after that have no beat"
        )
    if len(beats := beat_times(samples)) < _LEAST_BEATS:
        warn(f"{music} has no beat that can be heard, so the cuts do not follow it")
        return []
    return [round(Fraction(beat) - _EARLY, 3) for beat in beats.tolist() if beat > _EARLY]


def _seen_from(folder: Path, file: Path) -> str:
    """A script names files from its own folder, unless they are on another drive."""
    file, folder = file.resolve(), folder.resolve()
    return (Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file).as_posix()
