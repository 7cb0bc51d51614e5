"""The names of the files that an editor gets beside a film."""

from pathlib import Path

from replaykit.encode.frame_files import FRAME_ENDINGS, FRAME_NUMBER
from replaykit.film.soundtrack import STEMS


def film_name(out: Path) -> str:
    """Return a film's name with no ending, and with no place for a frame's number."""
    if out.suffix.lower() not in FRAME_ENDINGS:
        return out.stem
    return FRAME_NUMBER.sub("", out.stem).strip(" ._-") or "film"


def stem_paths(out: Path) -> dict[str, Path]:
    return {stem: out.with_name(f"{film_name(out)}-{stem}.wav") for stem in STEMS}


def shots_folder(out: Path) -> Path:
    return out.with_name(f"{film_name(out)}-shots")


def timeline_path(out: Path) -> Path:
    return out.with_name(f"{film_name(out)}.otio")
