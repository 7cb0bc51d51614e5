"""What can be done with a film's cameras without drawing anything: check them, and export them."""

import json
from fractions import Fraction
from pathlib import Path
from typing import Unpack

from replaykit.camera import export
from replaykit.camera.loading import read_script
from replaykit.camera.review import review
from replaykit.camera.timeline import Timeline
from replaykit.core.errors import UsageError
from replaykit.core.options import parse_size
from replaykit.core.output import atomic_write, check_output, disk_errors
from replaykit.encode.encoder import scratch_folder
from replaykit.film.film import Options, check_assets, open_film
from replaykit.film.frame_range import FrameRange
from replaykit.film.music import MusicTrack

_ANY_TICK_RATE = Fraction(10)


def check_script(script: str, replay: Path | None, **options: Unpack[Options]) -> tuple[int, Fraction | None]:
    """Raise for errors and warn of the rest. Return the count of shots, and the length if it can be known."""
    if replay is None:
        parse_size(options.get("size") or "1080p")
        draft = read_script(script)
        timeline = Timeline(draft, _ANY_TICK_RATE, None)
        check_assets(draft)
        shots = draft.whole().shots
        timeline.give_warnings()
        certain = len(timeline.takes) == len(shots) and "tick" not in str(draft.document.data).lower()
        return len(shots), timeline.length if certain else None
    options["camera"] = script
    with open_film(replay, **options) as film:
        if music := film.edit.script.audio.music:
            with scratch_folder() as folder:
                MusicTrack(music, film.edit, folder)
        length = film.edit.timeline.length
        review(film.edit, film.survey([(Fraction(0), length)]), film.aspect)
        return len(film.edit.timeline.takes), length


def export_camera(replay: Path, out: Path, **options: Unpack[Options]) -> int:
    """Write the camera at every frame, and return how many there are."""
    if (ending := out.suffix.lower()) not in (".json", ".gltf"):
        raise UsageError(f"{out}: its ending picks the format; choose from .json, .gltf")
    with open_film(replay, **options) as film:
        check_output(out, film.inputs)
        frame_range = FrameRange.of(film)
        cameras = film.survey([(Fraction(0), film.edit.timeline.length)])
        frames = export.poses(film.edit, cameras, frame_range.times())
        with atomic_write(out) as draft, disk_errors(out), draft.open("w", encoding="utf-8") as file:
            if ending == ".gltf":
                json.dump(export.as_gltf([pose for _, pose in frames], frame_range.fps, film.aspect), file)
            else:
                file.writelines(
                    f"{',' if number else '['}\n{json.dumps(export.as_json(*frame))}"
                    for number, frame in enumerate(frames)
                )
                file.write("\n]\n")
    return frame_range.frames
