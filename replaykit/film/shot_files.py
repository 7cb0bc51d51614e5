"""A film as one file for each shot, with handles, for an editor.

A shot's file holds that shot alone. Where the film mixes two shots, those frames have a file of their own. So cuts
alone put the film together again, and an editor can drop such a file and make a dissolve from the handles.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from replaykit.camera.edit import Edit
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.core.paths import shortest
from replaykit.encode.frame_files import FRAME_ENDINGS, frame_path
from replaykit.film.frame_range import FrameRange
from replaykit.film.side_files import shots_folder

_LONGEST_NAME = 40


class ShotFile(NamedTuple):
    """Frames are counted as in the film, so those of a handle may be before 0.

    Attributes:
        path: the file, or the pattern of its frames' files.
        held, used: the frames that it holds, and those of them that the film shows.
        ranges: what it holds, in order. That which is not `alone` is the film's own.
    """

    name: str
    path: Path
    held: range
    used: range
    ranges: list[FrameRange]


def shot_files(out: Path, edit: Edit, film: FrameRange, handle_frames: int) -> Iterator[ShotFile]:
    """Yield the files in the order in which the film shows them."""
    for take in edit.timeline.takes:
        times = take.start, take.start + edit.mixing_time(take), take.end
        first, unmixed, end = (min(max(film.frame_at(time), 0), film.frames) for time in times)
        name, number = take.shot.name or f"Shot {take.number + 1}", _number(take, edit)
        if first < unmixed:
            mixed, path = range(first, unmixed), _path(out, f"{number}-{take.transition}-in")
            yield ShotFile(f"{take.transition} to {name}", path, mixed, mixed, [film.part(first, unmixed)])
        if first < end:
            held, alone = range(first - handle_frames, end + handle_frames), film._replace(alone=take.number)
            ranges = alone.part(held.start, unmixed), film.part(unmixed, end), alone.part(end, held.stop)
            path = _path(out, f"{number}_{_slug(take.shot.name)}".rstrip("_"))
            yield ShotFile(name, path, held, range(unmixed, end), [each for each in ranges if each.frames])


def warn_of_leftovers(out: Path, files: Sequence[ShotFile]) -> None:
    """An editor who takes the whole folder would get them with the film's own."""
    paths = {frame_path(file.path, number) for file in files for number in range(len(file.held))}
    found = shots_folder(out).rglob(f"*{out.suffix.lower()}")
    if others := sorted(path for path in found if path not in paths):
        warn(f"the shots' folder still has files of an earlier film: {len(others)}, such as {shortest(others[0])}")


def _number(take: Take, edit: Edit) -> str:
    return str(take.number + 1).zfill(max(len(str(len(edit.timeline.takes))), 2))


def _slug(name: str) -> str:
    """Keep only what every system allows in a file's name."""
    return "-".join(re.findall(r"\w+", name))[:_LONGEST_NAME]


def _path(out: Path, name: str) -> Path:
    ending = out.suffix.lower()
    return shots_folder(out) / (f"{name}/%05d{ending}" if ending in FRAME_ENDINGS else f"{name}{ending}")
