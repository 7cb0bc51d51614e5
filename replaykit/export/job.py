"""One run of `export`."""

import math
import tempfile
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Unpack

from replaykit.assets.looks import look_of
from replaykit.camera.edit import Edit, ShotLayer
from replaykit.camera.export import filmed_layers
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.errors import UsageError, disk_errors, warn
from replaykit.core.output import atomic_write, check_output
from replaykit.core.paths import shortest
from replaykit.core.temporary import temporary_file_errors
from replaykit.core.times import TimeLike
from replaykit.export.actors import ActorWriter
from replaykit.export.camera import CameraWriter
from replaykit.export.choice import ActorChoice, ActorFilter
from replaykit.export.glb import GlbWriter
from replaykit.export.ground import FLOOR, ground_parts
from replaykit.export.keys import MAX_FRAMES, AnimationWriter
from replaykit.export.left_out import lost_from_edit, lost_from_frame, lost_from_stage
from replaykit.export.light import add_sun, sky_settings
from replaykit.export.materials import MaterialWriter
from replaykit.export.meshes import ActorPaint, MeshWriter
from replaykit.export.moments import frames_of, moments_of, replay_time_of
from replaykit.export.samples import SampleStore, longest_capsule
from replaykit.export.scenery import scenery_histories, scenery_samples
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import FilmInputs, open_film
from replaykit.film.options import Options
from replaykit.sampling.match import Source
from replaykit.sampling.ticks import walk
from replaykit.scene.world import LoadedStage


class Exported(NamedTuple):
    """`script` is the file that opens the export in Blender."""

    script: Path
    frame_range: FrameRange
    actors: int


def export_scene(
    replay: Path,
    out: Path,
    start: TimeLike | None,
    end: TimeLike | None,
    choice: ActorChoice,
    **options: Unpack[Options],
) -> Exported:
    """Write a film, or the part between two film times, as a .glb file, with a script for Blender beside it."""
    out = out.absolute()
    check_output(out, [replay])
    if out.suffix.lower() != ".glb":
        raise UsageError(f"{shortest(out)}: the export is binary glTF; end its name with .glb")
    script = out.with_name(f"{out.name}.py")
    with open_film(replay, **options) as inputs:
        for path in (out, script):
            check_output(path, inputs.files)
        frame_range, actors = inputs.frame_range(start, end), ActorFilter(choice, _checked_stage(inputs))
        if frame_range.frames > MAX_FRAMES:
            raise UsageError(
                f"there are {frame_range.frames:,} frames to export, and the limit is {MAX_FRAMES:,}; "
                "give a shorter --from and --to, or a lower --fps"
            )
        if choice.nearest is None:
            _check_first_frame(inputs, frame_range, actors)
        export = _SceneExport(inputs, frame_range)
        if choice.nearest is not None:
            export.keep_nearest(actors)
        count = export.build(actors)
    with atomic_write(out) as draft, disk_errors(out), draft.open("wb") as file:
        export.glb.write(file)
    _write_script(script)
    if export.left_out:
        warn(f"{shortest(out)} leaves out {', '.join(export.left_out)}")
    if export.lens_changes:
        warn(f"the camera's lens changes, which Blender 3 does not import; open the export with {shortest(script)}")
    return Exported(script, frame_range, count)


class _SceneExport:
    """Making one plans the film and places its camera. `build` then fills `glb`."""

    def __init__(self, inputs: FilmInputs, frame_range: FrameRange) -> None:
        self._inputs, self._range, plan = inputs, frame_range, inputs.plan()
        layers = list(filmed_layers(plan.edit, frame_range.times()))
        _check_one_stage(plan.edit, layers)
        # Under a card, the camera waits at a film time that may lie outside the range.
        first, last = (layer.take.start + layer.time for layer in (layers[0], layers[-1]))
        self._cameras = ShotCameras(plan.edit, plan.worlds, inputs.survey(plan, [(first, last)]))
        self._moments = list(moments_of(self._cameras, layers))
        self._world, self._size = self._cameras.world(layers[0].take), plan.video.size
        self.glb = GlbWriter()
        self._materials = MaterialWriter(self.glb)
        self._animation = AnimationWriter(self.glb, frame_range.fps, frame_range.frames)
        self._camera = CameraWriter(self.glb, self._world, self._moments, self._size)
        self.lens_changes = self._camera.lens_changes
        self.left_out: dict[str, None] = {}

    def keep_nearest(self, actors: ActorFilter) -> None:
        actors.keep_nearest(frames_of(self._moments, self._inputs.matches, self._cameras))

    def build(self, actors: ActorFilter) -> int:
        """Return the count of actors."""
        self._camera.add(self._animation)
        with temporary_file_errors():
            file = tempfile.TemporaryFile()  # noqa: SIM115
        with file:
            store = SampleStore(self._world.stage, file)
            self._sample(store, actors)
            self._add_actors(store)
        self.left_out |= dict.fromkeys(lost_from_edit(self._cameras, self._range.span))
        self._add_stage()
        self._animation.finish("Film")
        return len(store.ids)

    def _sample(self, store: SampleStore, actors: ActorFilter) -> None:
        for done, (moment, frame) in enumerate(frames_of(self._moments, self._inputs.matches, self._cameras), 1):
            store.add(moment.number, frame.tick, frame.actors, actors.rows(frame.actors))
            actors.check_count(len(store.ids))
            self.left_out |= dict.fromkeys(lost_from_frame(frame))
            self._inputs.progress("frames", done, len(self._moments))
        actors.check_all_found()

    def _add_actors(self, store: SampleStore) -> None:
        glb, stage = self.glb, self._world.stage
        longest = max(store.longest_capsule, longest_capsule(scenery_samples(stage), stage))
        writer = ActorWriter(glb, self._materials, self._animation, stage, self._moments, self._size[1], longest)
        parent = glb.add_node("Actors")
        for done, history in enumerate(store.histories(), 1):
            writer.add(history, parent)
            self._inputs.progress("actors", done, len(store.ids))
        if stage.scenery:
            parent = glb.add_node("Scenery")
            for history in scenery_histories(stage, self._moments):
                writer.add(history, parent, is_scenery=True)
        if writer.has_stepped_paints:
            self.left_out["smooth changes of colour and opacity (they go in steps)"] = None

    def _add_stage(self) -> None:
        """Add the ground and the light, and all the settings that glTF has no place for."""
        glb, stage, shot = self.glb, self._world.stage, self._moments[0].pane.take.shot
        look = look_of(stage, shot.look or stage.look, shot.background)
        ground = ground_parts(self._world, look)
        for name, parts in ground.items():
            mesh = MeshWriter(glb, self._materials, stage.axes, name, parts).number(ActorPaint())
            node = glb.add_node(name, mesh=mesh)
            if look.transparent or (name == FLOOR and look.backdrop and not look.patterned):
                glb.node(node)["extras"] = {"shows_only_shadows": True}
        add_sun(glb, look, stage.axes)
        self.left_out |= dict.fromkeys(lost_from_stage(self._world, look, has_ground=bool(ground)))
        settings = {
            "fps": float(self._range.fps),
            "frames": self._range.frames,
            "size": self._size,
            "shots": self._camera.shots,
        }
        glb.scene["extras"] = {"replaykit": settings | sky_settings(look)}


def _write_script(path: Path) -> None:
    """The script is the same for every export, so one that differs may hold the user's edits."""
    text = files(__package__).joinpath("open_in_blender.py").read_bytes()
    with disk_errors(path):
        if not path.is_file():
            with atomic_write(path) as draft:
                draft.write_bytes(text)
        elif path.read_bytes() != text:
            warn(
                f"{shortest(path)} differs from the script that export writes, so it was not replaced; "
                "delete it to get a new script"
            )


def _checked_stage(inputs: FilmInputs) -> LoadedStage:
    info = inputs.match.info
    if info.draws_itself:
        raise UsageError(
            f"{info.name} is filmed from its game's own picture(), which has no 3D scene to export; "
            "that needs a game with a scene(), and a script with no `pan`"
        )
    return info.stage


def _check_first_frame(inputs: FilmInputs, frame_range: FrameRange, actors: ActorFilter) -> None:
    """Refuse a crowd before the director or the survey has played the whole match."""
    info = inputs.match.info
    source, time = Source(0, info.viewer(inputs.video.view)), info.start + frame_range.start
    if inputs.edit:
        layer = next(filmed_layers(inputs.edit, [frame_range.start]))
        source, time = inputs.edit.pane(layer.take).source, replay_time_of(inputs.edit, layer)
    match = inputs.matches[source.replay]
    tick = match.info.nearest_tick(math.floor(time * match.info.tick_rate))
    with match.playback() as playback:
        table = next(walk(playback, match.info, source.viewer, [tick])).actors()
    actors.check_count(len(actors.rows(table)))


def _check_one_stage(edit: Edit, layers: Sequence[ShotLayer]) -> None:
    stages = edit.replays.stages
    for layer in layers:
        if stages[edit.pane(layer.take).source.replay] != stages[edit.pane(layers[0].take).source.replay]:
            message = (
                "its replay has another stage, and an export holds only one stage; export this shot alone, "
                "with --from and --to"
            )
            raise UsageError(edit.document.describe(layer.take.key, message))
