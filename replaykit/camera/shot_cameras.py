"""The camera of each take, once a survey has found its targets."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from replaykit.analysis.survey import NeverSeenError, Survey, run_survey
from replaykit.camera import rigs
from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.document import ScriptError
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.path import Pan, PathCamera
from replaykit.camera.script import Overview
from replaykit.camera.shake import shaken
from replaykit.camera.steady import SteadyRig, above_ground
from replaykit.camera.targets import TargetLocator
from replaykit.camera.timeline import Take
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Viewer
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.world import World

Surveys = Mapping[Viewer, Survey]


def survey_film(
    edit: Edit,
    match: Match,
    world: World,
    spans: Iterable[FilmSpan],
    progress: Progress = no_progress,
    *,
    loops: bool = False,
) -> Surveys:
    """Run the first pass for some spans of film time."""
    try:
        return {
            viewer: run_survey(match, world, viewer, needs, progress, loops=loops)
            for viewer, needs in edit.needs(spans).items()
        }
    except NeverSeenError as error:
        take = next(take for take in edit.timeline.takes if error.args[0] in edit.subjects(take))
        raise ScriptError(edit.document.describe(take.key, str(error))) from None


class ShotCameras:
    """It answers for the spans of film time that were surveyed. Times count from each take's own start."""

    def __init__(self, edit: Edit, world: World, surveys: Surveys) -> None:
        self.edit, self.world, self.surveys = edit, world, surveys
        self._mounted: dict[int, tuple[TargetLocator, SteadyRig]] = {}

    def survey(self, take: Take) -> Survey:
        return self.surveys[self.edit.viewer(take)]

    def framing(self, take: Take, time: Fraction) -> Camera | Crop:
        """Return how any take is seen."""
        return self.at(take, time) if self.edit.is_3d(take) else self._crop(take, time)

    def at(self, take: Take, time: Fraction, *, shake: bool = True) -> Camera:
        """Return the camera of a take that is 3D."""
        camera = self._own_camera(take, float(time), shake)
        if not (self.edit.glides(take) and (before := self.edit.outgoing(take, time))):
            return camera
        start = self._own_camera(before, float(before.duration + time), shake)
        midway = take.blend / 2
        turn = short_way(
            self._own_camera(take, float(midway), False).yaw
            - self._own_camera(before, float(before.duration + midway), False).yaw
        )
        return above_ground(_between(start, camera, turn, smoothstep(float(time / take.blend))), self.world)

    def _crop(self, take: Take, time: Fraction) -> Crop:
        crop = Pan(take.shot.pan, self.edit.timeline).at(float(time)) if take.shot.pan else Crop()
        if not (self.edit.glides(take) and (before := self.edit.outgoing(take, time))):
            return crop
        share, start = smoothstep(float(time / take.blend)), self._crop(before, before.duration + time)
        return Crop(*(first + (last - first) * share for first, last in zip(start, crop, strict=True)))

    def mount(self, take: Take) -> tuple[TargetLocator, SteadyRig]:
        if take.number not in self._mounted:
            targets = TargetLocator(take, self.edit.timeline, self.world, self.survey(take))
            self._mounted[take.number] = targets, SteadyRig(self._rig(targets), targets.world, float(take.shown))
        return self._mounted[take.number]

    def _rig(self, targets: TargetLocator) -> Callable[[float], rigs.RigOutput]:
        shot = targets.take.shot
        if keyed := shot.path or shot.fixed:
            return PathCamera(keyed, targets).at
        if shot.orbit:
            return partial(rigs.orbit, shot.orbit, targets, self.edit.aspect)
        if shot.follow:
            return partial(rigs.follow, shot.follow, targets, self.edit.aspect)
        return partial(rigs.overview, shot.overview or Overview(), targets, self.edit.aspect)

    def _own_camera(self, take: Take, time: float, shake: bool) -> Camera:
        targets, rig = self.mount(take)
        camera, shot = rig.at(time), take.shot
        if shot.roll:
            camera = replace(camera, roll=camera.roll + math.radians(shot.roll))
        if shot.focus is not None:
            depth = float(camera.relative(targets.locate(shot.focus, time).centre)[2])
            camera = replace(camera, focus=max(depth, targets.world.actor_size))
        if shake and shot.shake:
            camera = shaken(
                camera, shot.shake, self.world, self.survey(take).traces.cues, time, targets.replay_time(time)
            )
        return camera


def _between(start: Camera, end: Camera, turn: float, share: float) -> Camera:
    """Carry the point that is looked at straight across, and swing the camera round it by about `turn`."""

    def mixed(first: float, last: float) -> float:
        return first + (last - first) * share

    yaw = mixed(start.yaw, start.yaw + turn + short_way(end.yaw - start.yaw - turn))
    roll = mixed(start.roll, start.roll + short_way(end.roll - start.roll))
    target = start.target + (end.target - start.target) * share
    camera = Camera(
        target, yaw, mixed(start.pitch, end.pitch), mixed(start.fov, end.fov), mixed(start.focus, end.focus), roll
    )
    return replace(camera, position=target - camera.axes[2] * camera.focus)
