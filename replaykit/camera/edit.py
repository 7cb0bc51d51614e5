"""The edit: what is on screen at each film time."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from replaykit.camera import rigs
from replaykit.camera.curves import short_way, smoothstep
from replaykit.camera.document import ScriptError
from replaykit.camera.loading import ParsedScript
from replaykit.camera.path import Crop, Pan, PathCamera
from replaykit.camera.script import Overview
from replaykit.camera.shake import shaken
from replaykit.camera.steady import LOOK_AHEAD_SECONDS, SteadyRig, above_ground
from replaykit.camera.targets import TargetLocator, named_targets, subject_of, viewer_named
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.errors import UsageError
from replaykit.core.progress import Progress
from replaykit.scene.camera import Camera
from replaykit.survey.match import Match
from replaykit.survey.survey import Need, NeverSeenError, Survey, survey
from replaykit.survey.tracks import Subject

FilmSpan = tuple[Fraction, Fraction]
Viewer = int | None
"""The player whose fog a shot is seen through, or None for none."""


@dataclass(frozen=True)
class ShotLayer:
    """A take at its own film time. The weights of a frame's layers add up to 1, less what has faded to black."""

    take: Take
    time: Fraction
    weight: float


class Edit:
    """A script, checked against a match. It knows all its timing before any survey. `names` is as for `Timeline`."""

    def __init__(self, parsed: ParsedScript, match: Match, names: Mapping[str, Fraction]) -> None:
        self.match, self.document = match, parsed.document
        self.timeline = timeline = Timeline(parsed, match.tick_rate, names)
        self._dissolves = any(take.transition == "dissolve" for take in timeline.takes)
        self._usual_view = parsed.script.video.view if parsed.script else None
        for take in timeline.takes:
            if take.shot.pan and not match.flat:
                self.document.fault((*take.key, "pan"), "pan is for games that draw their own picture; use another rig")
            try:
                self._subjects(take)
                match.through(self.viewer(take))
            except UsageError as error:
                self.document.fault(take.key, str(error))
        self.script = parsed.whole()
        timeline.give_warnings()

    def viewer(self, take: Take) -> Viewer:
        return viewer_named(self._usual_view if take.shot.view is None else take.shot.view, self.match.scenery)

    def lane(self, take: Take) -> int:
        """Under a dissolve two shots run at once, each with a playback of its own."""
        return take.number % 2 if self._dissolves else 0

    def layers(self, time: Fraction) -> list[ShotLayer]:
        take = self.timeline.take_at(time)
        local = time - take.start
        before = self.outgoing(take, local)
        weight = 1.0
        if local < take.blend and not self.glides(take):
            weight = smoothstep(float(local / take.blend))
        if before is None or self.glides(take):
            shares = [(take, weight)]
        elif take.transition == "fade":
            progress = float(2 * local / take.blend)
            shares = [(before, smoothstep(1 - progress)), (take, smoothstep(progress - 1))]
        else:
            shares = [(before, 1 - weight), (take, weight)]
        layers = [
            ShotLayer(each, time - each.start, share * self._fade(each, time - each.start)) for each, share in shares
        ]
        return [layer for layer in layers if layer.weight > 0]

    def outgoing(self, take: Take, time: Fraction) -> Take | None:
        """Return the take before, while it runs on under this one."""
        return self.timeline.takes[take.number - 1] if take.number and time < take.blend else None

    def glides(self, take: Take) -> bool:
        """A glide needs a camera at both ends, and is otherwise a dissolve."""
        before = self.outgoing(take, Fraction(0))
        return take.transition == "glide" and before is not None and not (before.shot.card or take.shot.card)

    def survey(self, spans: Sequence[FilmSpan], progress: Progress) -> dict[Viewer, Survey]:
        """Survey what is needed to show these spans of film time."""
        try:
            return {
                viewer: survey(self.match.through(viewer), needs, progress)
                for viewer, needs in self.needs(spans).items()
            }
        except NeverSeenError as error:
            take = next(take for take in self.timeline.takes if error.args[0] in self._subjects(take))
            raise ScriptError(self.document.describe(take.key, str(error))) from None

    def needs(self, spans: Sequence[FilmSpan]) -> dict[Viewer, list[Need]]:
        margin = Fraction(LOOK_AHEAD_SECONDS)
        needs: dict[Viewer, list[Need]] = {self.viewer(take): [] for take in self.timeline.takes}
        for take in self.timeline.takes:
            for start, end in spans:
                if (
                    not take.shot.card
                    and take.within(start, end)
                    and (part := take.within(start - margin, end + margin))
                ):
                    first, last = (float(self.timeline.held(time)) for time in take.clock.span(*part))
                    needs[self.viewer(take)].append(Need(first, last, self._subjects(take)))
        return needs

    def _subjects(self, take: Take) -> frozenset[Subject]:
        targets = [] if self.match.flat else named_targets(take.shot)
        return frozenset(subject_of(target, take, self.timeline, self.match.scenery) for target in targets)

    def _fade(self, take: Take, time: Fraction) -> float:
        rising, falling = (self.timeline.seconds(span) for span in (take.shot.fade_in, take.shot.fade_out))
        up = smoothstep(float(time / rising)) if rising else 1.0
        return up * (smoothstep(float((take.duration - time) / falling)) if falling else 1.0)


class ShotCameras:
    """The camera of each take, once the survey has found its targets."""

    def __init__(self, edit: Edit, surveys: Mapping[Viewer, Survey], aspect: float) -> None:
        self._edit, self.surveys, self._aspect = edit, surveys, aspect
        self._mounted: dict[int, tuple[TargetLocator, SteadyRig]] = {}

    def survey(self, take: Take) -> Survey:
        return self.surveys[self._edit.viewer(take)]

    def pose(self, take: Take, time: Fraction, *, shake: bool = True) -> Camera:
        pose = self._own_pose(take, float(time), shake)
        if not (self._edit.glides(take) and (before := self._edit.outgoing(take, time))):
            return pose
        start = self._own_pose(before, float(before.duration + time), shake)
        midway = take.blend / 2
        turn = short_way(
            self._own_pose(take, float(midway), False).yaw
            - self._own_pose(before, float(before.duration + midway), False).yaw
        )
        return above_ground(
            _between(start, pose, turn, smoothstep(float(time / take.blend))), self.survey(take).setting
        )

    def crop(self, take: Take, time: Fraction) -> Crop:
        crop = Pan(take.shot.pan, self._edit.timeline).at(float(time)) if take.shot.pan else Crop()
        if not (self._edit.glides(take) and (before := self._edit.outgoing(take, time))):
            return crop
        share, start = smoothstep(float(time / take.blend)), self.crop(before, before.duration + time)
        return Crop(*(first + (last - first) * share for first, last in zip(start, crop, strict=True)))

    def mount(self, take: Take) -> tuple[TargetLocator, SteadyRig]:
        if take.number not in self._mounted:
            targets = TargetLocator(take, self._edit.timeline, self.survey(take))
            self._mounted[take.number] = targets, SteadyRig(self._rig(targets), targets.setting, float(take.shown))
        return self._mounted[take.number]

    def _rig(self, targets: TargetLocator) -> Callable[[float], rigs.RigOutput]:
        shot = targets.take.shot
        if keyed := shot.path or shot.fixed:
            return PathCamera(keyed, targets).at
        if shot.orbit:
            return partial(rigs.orbit, shot.orbit, targets, self._aspect)
        if shot.follow:
            return partial(rigs.follow, shot.follow, targets, self._aspect)
        return partial(rigs.overview, shot.overview or Overview(), targets, self._aspect)

    def _own_pose(self, take: Take, time: float, shake: bool) -> Camera:
        targets, rig = self.mount(take)
        pose, shot = rig.at(time), take.shot
        if shot.roll:
            pose = replace(pose, roll=pose.roll + math.radians(shot.roll))
        if shot.focus is not None:
            depth = float(pose.relative(targets.spot(shot.focus, time).centre)[2])
            pose = replace(pose, focus=max(depth, targets.setting.actor_size))
        if shake and shot.shake:
            pose = shaken(pose, shot.shake, self.survey(take), time, targets.replay_time(time))
        return pose


def _between(start: Camera, end: Camera, turn: float, share: float) -> Camera:
    """Carry the point that is looked at straight across, and swing the camera round it by about `turn`."""

    def mixed(first: float, last: float) -> float:
        return first + (last - first) * share

    yaw = mixed(start.yaw, start.yaw + turn + short_way(end.yaw - start.yaw - turn))
    roll = mixed(start.roll, start.roll + short_way(end.roll - start.roll))
    target = start.target + (end.target - start.target) * share
    pose = Camera(
        target, yaw, mixed(start.pitch, end.pitch), mixed(start.fov, end.fov), mixed(start.focus, end.focus), roll
    )
    return replace(pose, position=target - pose.axes[2] * pose.focus)
