"""The camera of each take, once a survey has found its targets."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from replaykit.analysis.survey import Survey, run_survey
from replaykit.camera import riding, rigs
from replaykit.camera.composition import with_target_at
from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.document import Key, ScriptError
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.path import Pan, PathCamera
from replaykit.camera.script_rigs import Overview
from replaykit.camera.shake import shaken
from replaykit.camera.steady import SteadyRig, above_ground
from replaykit.camera.targets import TargetLocator
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, Source
from replaykit.scene.camera import Camera, Crop
from replaykit.scene.subjects import TargetError
from replaykit.scene.world import World

Surveys = Mapping[Source, Survey]

_UNNOTICED = 0.001
_LIFTED = "the camera would be underground or graze the ground, so it is placed higher than the script says"
_DRAWN_IN = "scenery would hide the target, so the camera comes nearer than the script puts it"


def survey_film(
    edit: Edit,
    matches: Sequence[Match],
    worlds: Sequence[World],
    spans: Iterable[FilmSpan],
    progress: Progress = no_progress,
    *,
    loops: bool = False,
    handles: Fraction = Fraction(0),
) -> Surveys:
    """Run the first pass for some spans of film time."""
    surveys = {}
    for source, needs in edit.needs(spans, handles).items():
        try:
            match, world = matches[source.replay], worlds[source.replay]
            surveys[source] = run_survey(match, world, source.viewer, needs, progress, loops=loops)
        except TargetError as error:
            pane = next(pane for pane in edit.panes if error.args[0] in pane.subjects.get(source, ()))
            raise ScriptError(edit.document.describe(pane.take.key, str(error))) from None
    return surveys


class ShotCameras:
    """It answers for the spans of film time that were surveyed. Times count from each take's own start.

    Attributes:
        worlds: one for each of the edit's replays.
    """

    def __init__(self, edit: Edit, worlds: Sequence[World], surveys: Surveys) -> None:
        self.edit, self.worlds, self.surveys = edit, worlds, surveys
        self._rigs: dict[Key, tuple[TargetLocator, SteadyRig]] = {}
        self._warned: set[tuple[Key, str]] = set()

    def world(self, take: Take) -> World:
        return self.worlds[self.edit.pane(take).source.replay]

    def survey(self, take: Take) -> Survey:
        return self.surveys[self.edit.pane(take).source]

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
        return above_ground(_between(start, camera, turn, smoothstep(float(time / take.blend))), self.world(take))

    def _crop(self, take: Take, time: Fraction) -> Crop:
        keys = self.edit.pane(take).take.shot.pan
        crop = Pan(keys, self.edit.timeline).at(float(time)) if keys else Crop()
        if not (self.edit.glides(take) and (before := self.edit.outgoing(take, time))):
            return crop
        share, start = smoothstep(float(time / take.blend)), self._crop(before, before.duration + time)
        return Crop(*(first + (last - first) * share for first, last in zip(start, crop, strict=True)))

    def rig_of(self, take: Take) -> tuple[TargetLocator, SteadyRig]:
        pane = self.edit.pane(take)
        pane = self.edit.pane(pane.camera_of or pane.take)
        if (take := pane.take).key not in self._rigs:
            others = [self.surveys[source] for source in pane.framed]
            targets = TargetLocator(take, self.edit.timeline, self.world(take), self.survey(take), others)
            self._rigs[take.key] = targets, SteadyRig(self._rig(targets, pane.aspect), targets.world, float(take.shown))
        return self._rigs[take.key]

    def _rig(self, targets: TargetLocator, aspect: float) -> Callable[[float], rigs.RigOutput]:
        shot = targets.take.shot
        if keyed := shot.path or shot.fixed:
            return PathCamera(keyed, targets).at
        if shot.orbit:
            return partial(rigs.orbit, shot.orbit, targets, aspect)
        if shot.follow:
            return partial(rigs.follow, shot.follow, targets, aspect)
        if shot.top:
            return partial(rigs.top, shot.top, targets, aspect)
        if shot.chase:
            return partial(riding.chase, shot.chase, targets, aspect)
        if shot.mount:
            return partial(riding.mount, shot.mount, targets)
        return partial(rigs.overview, shot.overview or Overview(), targets, aspect)

    def _own_camera(self, take: Take, time: float, shake: bool) -> Camera:
        targets, rig = self.rig_of(take)
        take = targets.take
        camera, shot = rig.at(time), take.shot
        if (asked := rig.rig(time)).placed and 0 <= time <= take.shown:
            self._warn_if_moved(take, asked.camera, camera)
        if shot.roll:
            camera = replace(camera, roll=camera.roll + math.radians(shot.roll))
        if shot.target_at:
            camera = with_target_at(camera, shot.target_at, self.edit.pane(take).aspect)
        if shot.focus is not None and not camera.orthographic:
            depth = float(camera.relative(targets.locate(shot.focus, time).centre)[2])
            camera = replace(camera, focus=max(depth, targets.world.actor_size))
        if shake and shot.shake and not camera.orthographic:
            camera = shaken(
                camera, shot.shake, targets.world, self.survey(take).traces.cues, time, targets.replay_time(time)
            )
        return camera

    def _warn_if_moved(self, take: Take, asked: Camera, camera: Camera) -> None:
        move = camera.position - asked.position
        if np.linalg.norm(move) > _UNNOTICED * min(asked.focus, 10 * self.world(take).actor_size):
            message = _DRAWN_IN if move[::2].any() else _LIFTED
            if (take.key, message) not in self._warned:
                self._warned.add((take.key, message))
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
