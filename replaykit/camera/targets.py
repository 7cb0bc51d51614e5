"""What a take's targets are in one match, and where."""

from fractions import Fraction

import numpy as np

from replaykit.analysis.action import fight_radius
from replaykit.analysis.poses import Pose
from replaykit.analysis.subjects import ONE_ACTOR, Subject
from replaykit.analysis.survey import Survey
from replaykit.analysis.tracks import TargetSphere
from replaykit.camera.fields import Named, Target
from replaykit.camera.script import Aim, Overview, Shot
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.errors import UsageError
from replaykit.sampling.match import MatchInfo
from replaykit.scene.world import LoadedStage, World

ALL, MAP = Named("all"), Named("map")


def main_target(shot: Shot) -> Target | None:
    """Return what a shot should keep in view throughout, if there is one such thing."""
    return next(iter(targets)) if len(targets := {shot.focus} - {None} or set(_aims(shot))) == 1 else None


def subjects_of(take: Take, timeline: Timeline, info: MatchInfo) -> frozenset[Subject]:
    """Return all that has to be tracked for a take."""
    shot = take.shot
    targets = [shot.focus, *([] if shot.chase else _aims(shot)), shot.path.within if shot.path else None]
    subjects = {
        _subject(each, take, timeline, info.stage) for each in targets if isinstance(each, Named) and each != MAP
    }
    if ridden := shot.chase or shot.mount:
        subjects.add(_subject(ridden.target, take, timeline, info.stage)._replace(posed=True))
    if not info.has_leader and any(subject.kind == "leader" for subject in subjects):
        raise UsageError(
            f"{info.simulation} has no leader; give it a method lead_actor() that returns an actor's id, "
            "or follow `hero` or a unit"
        )
    # Each of some units is looked for alone too, so that a wrong one is not passed over.
    return frozenset(
        subjects | {Subject("unit", units=(unit,)) for each in subjects for unit in each.units if not each.posed}
    )


def _aims(shot: Shot) -> list[Target | None]:
    """Return what a rig looks at. One that is given angles looks at None."""
    keys: list[Aim] = [*shot.path.keys] if shot.path else [shot.fixed] if shot.fixed else []
    if keys:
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


def _subject(target: Named, take: Take, timeline: Timeline, stage: LoadedStage) -> Subject:
    if target.kind == "action":
        start, end = (float(timeline.held(time)) for time in take.clock.span(Fraction(0), take.duration))
        return Subject("action", start=start, end=end)
    if target.kind == "team":
        return Subject("team", stage.team_number(target.team))
    return Subject(target.kind, units=target.units)


class TargetLocator:
    """Where a take's targets are at its own film times."""

    def __init__(self, take: Take, timeline: Timeline, world: World, survey: Survey) -> None:
        self.take, self.timeline, self.world = take, timeline, world
        self._survey = survey
        self._subjects: dict[Named, Subject] = {}

    def replay_time(self, time: float) -> float:
        return float(self.timeline.replay_time(self.take, Fraction(time)))

    def locate(self, target: Target, time: float) -> TargetSphere:
        world = self.world
        if not isinstance(target, Named):
            return TargetSphere.flat(world.stage.axes.inward(np.array(target, np.float64)), fight_radius(world))
        if target == MAP:
            sphere = TargetSphere.flat(world.centre, world.radius)
            return sphere if world.halves is None else sphere._replace(halves=world.halves)
        sphere = self._survey.locate(self._subject(target), self.replay_time(time))
        if target.kind in (*ONE_ACTOR, "units"):
            return sphere._replace(radius=sphere.radius or world.actor_size)
        return sphere._replace(radius=max(sphere.radius, 2 * world.actor_size))

    def pose(self, target: Named, time: float, smoothing: float, ahead: float = 0.0) -> Pose:
        """`smoothing` and `ahead` are seconds of replay time."""
        return self._survey.pose(self._subject(target)._replace(posed=True), self.replay_time(time) + ahead, smoothing)

    def _subject(self, target: Named) -> Subject:
        if target not in self._subjects:
            self._subjects[target] = _subject(target, self.take, self.timeline, self.world.stage)
        return self._subjects[target]
