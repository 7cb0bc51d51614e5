"""The files that an editor gets beside a film: their names, and the checks before any is written."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from replaykit.core.errors import UsageError
from replaykit.core.output import check_output
from replaykit.core.paths import shortest
from replaykit.core.times import TimeLike, parse_span
from replaykit.encode.frame_files import FRAME_ENDINGS, FRAME_NUMBER
from replaykit.film.soundtrack import STEMS

MAX_HANDLE_SECONDS = 60


def film_name(out: Path) -> str:
    """Return a film's name with no ending, and with no place for a frame's number."""
    if out.suffix.lower() not in FRAME_ENDINGS:
        return out.stem
    return FRAME_NUMBER.sub("", out.stem).strip(" ._-") or "film"


def stem_paths(out: Path, inputs: Sequence[Path]) -> dict[str, Path]:
    paths = {stem: out.with_name(f"{film_name(out)}-{stem}.wav") for stem in STEMS}
    for path in paths.values():
        check_output(path, inputs)
    return paths


def shots_folder(out: Path) -> Path:
    return out.with_name(f"{film_name(out)}-shots")


def timeline_path(out: Path) -> Path:
    return out.with_name(f"{film_name(out)}.otio")


def check_shots(out: Path, inputs: Sequence[Path]) -> None:
    if out.suffix.lower() in (".wav", ".gif"):
        raise UsageError(f"{shortest(out)}: --shots needs a format that an editor can cut, such as .mov or .mp4")
    check_output(timeline_path(out), inputs)
    if (folder := shots_folder(out)).exists() and not folder.is_dir():
        raise UsageError(f"{shortest(folder)} is a file, and --shots needs that name for a folder")


def handle_seconds(typed: TimeLike | None, tick_rate: Fraction) -> Fraction:
    seconds = Fraction(1) if typed is None else parse_span(typed).at_rate(tick_rate)
    if seconds > MAX_HANDLE_SECONDS:
        raise UsageError(f"--handles is {typed}; give at most {MAX_HANDLE_SECONDS}s")
    return seconds
