"""The camera of each take, once a survey has found its targets."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from replaykit.analysis.subjects import TargetError
from replaykit.analysis.survey import Survey, run_survey
from replaykit.camera import riding, rigs
from replaykit.camera.composition import with_target_at
from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.document import ScriptError
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.path import Pan, PathCamera
from replaykit.camera.script import Overview
from replaykit.camera.shake import shaken
from replaykit.camera.steady import SteadyRig, above_ground
from replaykit.camera.targets import TargetLocator
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Viewer
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.world import World

Surveys = Mapping[Viewer, Survey]

_UNNOTICED = 0.001
_LIFTED = "the camera would be underground or graze the ground, so it is lifted from where the script puts it"
_DRAWN_IN = "scenery would hide the target, so the camera comes nearer than the script puts it"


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
    except TargetError as error:
        take = next(take for take in edit.timeline.takes if error.args[0] in edit.subjects(take))
        raise ScriptError(edit.document.describe(take.key, str(error))) from None


class ShotCameras:
    """It answers for the spans of film time that were surveyed. Times count from each take's own start."""

    def __init__(self, edit: Edit, world: World, surveys: Surveys) -> None:
        self.edit, self.world, self.surveys = edit, world, surveys
        self._rigs: dict[int, tuple[TargetLocator, SteadyRig]] = {}
        self._warned: set[tuple[int, str]] = set()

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

    def rig_of(self, take: Take) -> tuple[TargetLocator, SteadyRig]:
        if take.number not in self._rigs:
            targets = TargetLocator(take, self.edit.timeline, self.world, self.survey(take))
            self._rigs[take.number] = targets, SteadyRig(self._rig(targets), targets.world, float(take.shown))
        return self._rigs[take.number]

    def _rig(self, targets: TargetLocator) -> Callable[[float], rigs.RigOutput]:
        shot = targets.take.shot
        if keyed := shot.path or shot.fixed:
            return PathCamera(keyed, targets).at
        if shot.orbit:
            return partial(rigs.orbit, shot.orbit, targets, self.edit.aspect)
        if shot.follow:
            return partial(rigs.follow, shot.follow, targets, self.edit.aspect)
        if shot.top:
            return partial(rigs.top, shot.top, targets, self.edit.aspect)
        if shot.chase:
            return partial(riding.chase, shot.chase, targets, self.edit.aspect)
        if shot.mount:
            return partial(riding.mount, shot.mount, targets)
        return partial(rigs.overview, shot.overview or Overview(), targets, self.edit.aspect)

    def _own_camera(self, take: Take, time: float, shake: bool) -> Camera:
        targets, rig = self.rig_of(take)
        camera, shot = rig.at(time), take.shot
        if (asked := rig.rig(time)).placed:
            self._warn_if_moved(take, asked.camera, camera)
        if shot.roll:
            camera = replace(camera, roll=camera.roll + math.radians(shot.roll))
        if shot.target_at:
            camera = with_target_at(camera, shot.target_at, self.edit.aspect)
        if shot.focus is not None and not camera.orthographic:
            depth = float(camera.relative(targets.locate(shot.focus, time).centre)[2])
            camera = replace(camera, focus=max(depth, targets.world.actor_size))
        if shake and shot.shake and not camera.orthographic:
            camera = shaken(
                camera, shot.shake, self.world, self.survey(take).traces.cues, time, targets.replay_time(time)
            )
        return camera

    def _warn_if_moved(self, take: Take, asked: Camera, camera: Camera) -> None:
        move = camera.position - asked.position
        if np.linalg.norm(move) > _UNNOTICED * min(asked.focus, 10 * self.world.actor_size):
            message = _DRAWN_IN if move[::2].any() else _LIFTED
            if (take.number, message) not in self._warned:
                self._warned.add((take.number, message))
                warn(self.edit.document.describe(take.key, message))


def _between(start: Camera, end: Camera, turn: float, share: float) -> Camera:
    """Carry the point that is looked at straight across, and swing the camera round it by about `turn`."""

    def mixed(first: float, last: float) -> float:
        return first + (last - first) * share

    yaw = mixed(start.yaw, start.yaw + turn + short_way(end.yaw - start.yaw - turn))
    roll = mixed(start.roll, start.roll + short_way(end.roll - start.roll))
    target = start.target + (end.target - start.target) * share
    fov, focus = mixed(start.fov, end.fov), mixed(start.focus, end.focus)
    if start.orthographic or end.orthographic:  # it is so far off that only the width of its view means anything
        focus = mixed(*(each.focus * math.tan(each.fov / 2) for each in (start, end))) / math.tan(fov / 2)
    camera = Camera(target, yaw, mixed(start.pitch, end.pitch), fov, focus, roll)
    return replace(camera, position=target - camera.axes[2] * camera.focus)
