"""The OpenTimelineIO timeline that puts a film's shot files together again."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any
from urllib.parse import quote

from replaykit.camera.edit import Edit
from replaykit.encode.codecs import Encoding
from replaykit.encode.frame_files import save_bytes
from replaykit.film.frame_range import FrameRange
from replaykit.film.shot_files import ShotFile

Node = dict[str, Any]


def write_timeline(
    path: Path, edit: Edit, film: FrameRange, encoding: Encoding, files: Sequence[ShotFile], stems: Mapping[str, Path]
) -> None:
    """Its sound is the stems, or without any, that of the shot files. It names files from its own folder."""
    fps, whole = film.fps, range(film.frames)
    clips = [_shot_clip(file, path.parent, encoding) for file in files if file.used]
    tracks = [_node("Track.1", "Picture", kind="Video", children=clips)]
    for name, stem in stems.items():
        clip = _clip(name, _file(Path(stem.name), whole, fps), whole, fps)
        tracks.append(_node("Track.1", name.capitalize(), kind="Audio", children=[clip]))
    if encoding.has_sound and not stems:
        tracks.append(_node("Track.1", "Sound", kind="Audio", children=clips))
    markers = [
        _node("Marker.2", name, color="RED", marked_range=_range(range(frame, frame), fps))
        for frame, name in sorted(set(_markers(edit, film)))
    ]
    stack = _node("Stack.1", "tracks", children=tracks, markers=markers)
    timeline = _node("Timeline.1", path.stem, global_start_time=_time(0, fps), tracks=stack)
    save_bytes(path, json.dumps(timeline, indent=2).encode())


def _markers(edit: Edit, film: FrameRange) -> Iterator[tuple[int, str]]:
    """Yield the frame at which each shot first shows each of its replay's markers, and the marker's name."""
    for pane in map(edit.pane, edit.timeline.takes):
        take = pane.take
        for name, replay_time in edit.replays.infos[pane.source.replay].markers:
            time = take.showing(replay_time)
            # One that falls on a cut belongs to the next shot, unless nothing comes after it.
            if time is None or (time == take.end < edit.timeline.length and replay_time != take.last):
                continue
            if 0 <= (frame := min(film.frame_at(time), film.frame_at(take.end) - 1)) < film.frames:
                yield frame, name


def _shot_clip(file: ShotFile, folder: Path, encoding: Encoding) -> Node:
    fps, held = encoding.fps, range(len(file.held))
    address = file.path.relative_to(folder)
    media = _sequence(address, held, fps) if encoding.is_sequence else _file(address, held, fps)
    return _clip(file.name, media, range(file.used.start - file.held.start, file.used.stop - file.held.start), fps)


def _clip(name: str, media: Node, used: range, fps: Fraction) -> Node:
    """Every version of the format reads a clip of this oldest kind."""
    return _node("Clip.1", name, media_reference=media, source_range=_range(used, fps))


def _file(path: Path, held: range, fps: Fraction) -> Node:
    return _node("ExternalReference.1", "", target_url=_url(path), available_range=_range(held, fps))


def _sequence(pattern: Path, held: range, fps: Fraction) -> Node:
    return _node(
        "ImageSequenceReference.1",
        "",
        target_url_base=f"{_url(pattern.parent)}/",
        name_prefix="",
        name_suffix=pattern.suffix,
        start_frame=0,
        frame_step=1,
        rate=float(fps),
        frame_zero_padding=5,
        missing_frame_policy="error",
        available_range=_range(held, fps),
    )


def _url(path: Path) -> str:
    """Some editors read a relative URL as a plain path, so only what a URL cannot hold as it is gets quoted."""
    return re.sub("[%#?:]", lambda sign: quote(sign[0]), path.as_posix())


def _node(schema: str, name: str, **keys: object) -> Node:
    return {"OTIO_SCHEMA": schema, "name": name, "metadata": {}, **keys}


def _range(frames: range, fps: Fraction) -> Node:
    return {"OTIO_SCHEMA": "TimeRange.1", "start_time": _time(frames.start, fps), "duration": _time(len(frames), fps)}


def _time(frames: int, fps: Fraction) -> Node:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(fps), "value": float(frames)}
