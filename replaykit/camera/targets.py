"""What a take's targets are in one match, and where."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from replaykit.analysis.action import fight_radius
from replaykit.analysis.poses import Pose
from replaykit.analysis.survey import Survey
from replaykit.analysis.tracks import ACTOR_RADIUS_SIZES, TargetSphere, united
from replaykit.camera.fields import Named, Target
from replaykit.camera.script import Shot
from replaykit.camera.script_rigs import Aim, Overview
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.errors import UsageError
from replaykit.sampling.match import MatchInfo
from replaykit.scene.subjects import EVERYONE, ONE_ACTOR, Subject
from replaykit.scene.world import LoadedStage, World

ALL, MAP = Named("all"), Named("map")

_AIM_SMOOTHING_SECONDS = 0.6


def main_target(shot: Shot) -> Target | None:
    """Return what a shot should keep in view throughout, if there is one such thing."""
    return next(iter(targets)) if len(targets := {shot.focus} - {None} or set(_aims(shot))) == 1 else None


def subjects_of(take: Take, info: MatchInfo) -> frozenset[Subject]:
    """Return all that has to be tracked for a take."""
    shot = take.shot
    targets = [shot.focus, *_aims(shot), shot.path.within if shot.path else None, shot.mount and shot.mount.carrier]
    subjects = {_subject(each, take, info.stage) for each in targets if isinstance(each, Named)}
    subjects |= {subject for each in annotated(shot) if (subject := group_of(each, info.stage)) != EVERYONE}
    if not info.has_leader and any(subject.kind == "leader" for subject in subjects):
        raise UsageError(
            f"{info.simulation} has no leader; give it a method lead_actor() that returns an actor's id, "
            "or follow `hero` or a unit"
        )
    # Each of some units is looked for alone too, so that a wrong one is not passed over.
    members = {Subject("unit", units=(unit,)) for each in subjects if each.kind == "units" for unit in each.units}
    return frozenset(subjects | members)


def annotated(shot: Shot) -> list[Named]:
    """Return the groups that have trails or names. They are tracked too, so that a wrong one is named."""
    return [*(each.of for each in shot.trails or ()), *([shot.names] if isinstance(shot.names, Named) else [])]


def group_of(target: Named, stage: LoadedStage) -> Subject:
    return Subject(target.kind, stage.team_number(target.team) if target.kind == "team" else 0, units=target.units)


def follows_actors(shot: Shot) -> bool:
    """Whether its camera goes with certain actors, and so differs from one replay to another."""
    targets = [shot.focus, *_aims(shot), shot.mount and shot.mount.carrier]
    return any(isinstance(each, Named) and each.kind in (*ONE_ACTOR, "units", "camera") for each in targets)


def _keys(shot: Shot) -> list[Aim]:
    return [*shot.path.keys] if shot.path else [shot.fixed] if shot.fixed else []


def _aims(shot: Shot) -> list[Target | None]:
    """Return what a rig looks at. One that is given angles looks at None."""
    if keys := _keys(shot):
        aiming = [key for key in keys if (key.look_at, key.yaw, key.pitch) != (None, None, None)]
        return [*([] if aiming and aiming[0] is keys[0] else [ALL]), *(key.look_at for key in aiming)]
    if shot.card:
        return []
    if shot.mount:
        return [shot.mount.look_at]
    if shot.orbit:
        return [shot.orbit.around]
    if behind := shot.follow or shot.chase:
        return [behind.target]
    return [(shot.top or shot.overview or Overview()).of]


def _subject(target: Named, take: Take, stage: LoadedStage) -> Subject:
    if target.kind == "action":
        start, end = (float(take.held(time)) for time in take.clock.span(Fraction(0), take.duration))
        return Subject("action", start=start, end=end)
    if target.kind == "camera":
        return Subject("camera", units=(stage.camera_name(str(target.units[0])),), posed=True)
    if target.kind == "team":
        return Subject("team", stage.team_number(target.team))
    # A rig that is close on one actor cannot glide after it, and needs its pose at every tick.
    close = take.shot.chase or take.shot.mount or any(key.fill for key in _keys(take.shot))
    return Subject(target.kind, units=target.units, posed=bool(close) and target.kind in ONE_ACTOR)


class TargetLocator:
    """Where a take's targets are at its own film times. `all` and `map` hold those of the `others` too."""

    def __init__(
        self, take: Take, timeline: Timeline, world: World, survey: Survey, others: Sequence[Survey] = ()
    ) -> None:
        self.take, self.timeline, self.world = take, timeline, world
        self._survey, self._others = survey, others
        self._subjects: dict[Named, Subject] = {}

    def replay_time(self, time: float) -> float:
        return float(self.timeline.replay_time(self.take, Fraction(time)))

    def locate(self, target: Target, time: float) -> TargetSphere:
        world = self.world
        if not isinstance(target, Named):
            return TargetSphere.flat(world.stage.axes.inward(np.array(target, np.float64)), fight_radius(world))
        if (subject := self._subject(target)).posed:
            pose = self.pose(target, time, _AIM_SMOOTHING_SECONDS)
            return TargetSphere(pose.centre, ACTOR_RADIUS_SIZES * pose.size, pose.sides / 2, heading=pose.heading)
        sphere = self._survey.locate(subject, self.replay_time(time))
        if self._others and target in (ALL, MAP):
            sphere = united([sphere, *(each.locate(subject, self.replay_time(time)) for each in self._others)])
        if target.kind in (*ONE_ACTOR, "units"):
            return sphere._replace(radius=sphere.radius or world.actor_size)
        return sphere._replace(radius=max(sphere.radius, 2 * world.actor_size))

    def pose(self, target: Named, time: float, smoothing: float, ahead: float = 0.0) -> Pose:
        """`smoothing` and `ahead` are seconds of replay time."""
        return self._survey.pose(self._subject(target), self.replay_time(time) + ahead, smoothing)

    def _subject(self, target: Named) -> Subject:
        if target not in self._subjects:
            self._subjects[target] = _subject(target, self.take, self.world.stage)
        return self._subjects[target]
