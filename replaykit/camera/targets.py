"""What a take's targets are in one match, and where."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from replaykit.analysis.action import fight_radius
from replaykit.analysis.survey import Survey
from replaykit.analysis.tracks import Subject, TargetSphere
from replaykit.camera.fields import Named, Target
from replaykit.camera.script import Aim, Overview, Shot
from replaykit.camera.timeline import Take, Timeline
from replaykit.scene.world import LoadedStage, World

ALL = Named("all")


def main_target(shot: Shot) -> Target | None:
    """Return what a shot should keep in view throughout, if there is one such thing."""
    return next(iter(targets)) if len(targets := {shot.focus} - {None} or set(_aims(shot))) == 1 else None


def named_targets(shot: Shot) -> Iterator[Named]:
    """Yield each target of a shot that has to be tracked."""
    targets = [shot.focus, *_aims(shot), shot.path.within if shot.path else None]
    return (target for target in targets if isinstance(target, Named))


def _aims(shot: Shot) -> list[Target | None]:
    """Return what a rig looks at. A key that gives angles looks at None."""
    keys: list[Aim] = [*shot.path.keys] if shot.path else [shot.fixed] if shot.fixed else []
    if keys:
        aiming = [key for key in keys if (key.look_at, key.yaw, key.pitch) != (None, None, None)]
        return [*([] if aiming and aiming[0] is keys[0] else [ALL]), *(key.look_at for key in aiming)]
    if shot.card:
        return []
    return [
        shot.orbit.around if shot.orbit else shot.follow.target if shot.follow else (shot.overview or Overview()).of
    ]


def subject_of(target: Named, take: Take, timeline: Timeline, stage: LoadedStage) -> Subject:
    if target.kind == "action":
        start, end = (float(timeline.held(time)) for time in take.clock.span(Fraction(0), take.duration))
        return Subject("action", start=start, end=end)
    if target.kind == "team":
        return Subject("team", stage.team_number(target.which))
    return Subject(target.kind, int(target.which or 0))


class TargetLocator:
    """Where a take's targets are at its own film times."""

    def __init__(self, take: Take, timeline: Timeline, world: World, survey: Survey) -> None:
        self.take, self.timeline, self.world = take, timeline, world
        self._survey = survey
        self._subjects = {
            target: subject_of(target, take, timeline, world.stage) for target in named_targets(take.shot)
        }

    def replay_time(self, time: float) -> float:
        return float(self.timeline.replay_time(self.take, Fraction(time)))

    def locate(self, target: Target, time: float) -> TargetSphere:
        if not isinstance(target, Named):
            return TargetSphere(self.world.stage.axes.inward(np.array(target, np.float64)), fight_radius(self.world))
        sphere = self._survey.locate(self._subjects[target], self.replay_time(time))
        return sphere._replace(radius=max(sphere.radius, 2 * self.world.actor_size))
