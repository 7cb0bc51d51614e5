"""What can be done with a film's cameras without drawing anything: check them, and export them."""

import json
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Unpack

from replaykit.camera import export
from replaykit.camera.edit import Edit
from replaykit.camera.loading import read_script
from replaykit.camera.review import review
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.timeline import Timeline
from replaykit.core.errors import UsageError, disk_errors
from replaykit.core.options import parse_size
from replaykit.core.output import atomic_write, check_output
from replaykit.core.temporary import scratch_folder
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.music import music_tracks
from replaykit.film.options import Options
from replaykit.film.placing import pane_box
from replaykit.film.scripts import check_assets
from replaykit.sampling.sampler import Sampler
from replaykit.scene.camera import Camera

_ANY_TICK_RATE = Fraction(10)


def check_script(script: str, replay: Path | None, **options: Unpack[Options]) -> tuple[int, Fraction | None]:
    """Raise for errors and warn of the rest. Return the count of shots, and the length if it can be known."""
    if replay is None:
        parse_size(options.get("size") or "1080p")
        parsed = read_script(script)
        timeline = Timeline(parsed, _ANY_TICK_RATE, None)
        check_assets(parsed)
        shots = parsed.whole().shots
        timeline.give_warnings()
        certain = len(timeline.takes) == len(shots) and "tick" not in str(parsed.document.data).lower()
        return len(shots), timeline.length if certain else None
    options["camera"] = script
    with open_film(replay, **options) as inputs:
        if inputs.edit:
            with scratch_folder() as folder:
                music_tracks(inputs.edit, folder)
        cameras = whole_film_cameras(inputs)
        with ExitStack() as resources:
            samplers = map(Sampler, inputs.matches, cameras.worlds)
            review(cameras, list(map(resources.enter_context, samplers)))
        return len(cameras.edit.timeline.takes), inputs.length


def export_camera(replay: Path, out: Path, **options: Unpack[Options]) -> int:
    """Write the camera at every frame, and return how many there are."""
    if (ending := out.suffix.lower()) not in (".json", ".gltf"):
        raise UsageError(f"{out}: the file extension picks the format; choose from .json, .gltf")
    out = out.absolute()
    with open_film(replay, **options) as inputs:
        check_output(out, inputs.files)
        frame_range = inputs.frame_range()
        cameras = whole_film_cameras(inputs)
        frames, axes = export.cameras_at(cameras, frame_range.times()), cameras.worlds[0].stage.axes
        with atomic_write(out) as draft, disk_errors(out), draft.open("w", encoding="utf-8") as file:
            if ending == ".gltf":
                json.dump(
                    export.as_gltf(
                        [camera for _, camera in frames],
                        frame_range.fps,
                        cameras.edit.pane(cameras.edit.timeline.takes[0]).aspect,
                        axes,
                    ),
                    file,
                )
            else:
                for number, (time, (replay_time, camera)) in enumerate(zip(frame_range.times(), frames, strict=True)):
                    entry = export.as_json(replay_time, camera, axes) | _picture_facts(cameras.edit, time, camera)
                    file.write(f"{',' if number else '['}\n{json.dumps(entry)}")
                file.write("\n]\n")
    return frame_range.frames


def _picture_facts(edit: Edit, time: Fraction, camera: Camera) -> dict[str, Any]:
    """Return how a camera maps to the film's pixels, and whether the frame shows just that camera."""
    take, size = edit.timeline.take_at(time), edit.script.video.size
    panes = edit.shot(take).panes
    box = pane_box(panes[0], panes, size)
    focal, (cx, cy) = camera.focal_length(box.size), (box.left + box.width / 2, box.top + box.height / 2)
    return {
        "intrinsics": {"width": size[0], "height": size[1], "fx": focal, "fy": focal, "cx": cx, "cy": cy},
        "matches_frame": edit.is_3d(take) and [(each.take, each.weight) for each in edit.layers(time)] == [(take, 1)],
    }


def whole_film_cameras(inputs: FilmInputs) -> ShotCameras:
    plan = inputs.plan()
    return ShotCameras(plan.edit, plan.worlds, inputs.survey(plan, [(Fraction(0), inputs.length)]))
