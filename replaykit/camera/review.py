"""Warnings about shots that would disappoint, found without drawing them."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from replaykit.camera.edit import Edit, ShotCameras
from replaykit.camera.targets import ALL, main_target
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.core.stopwatch import Stopwatch
from replaykit.survey.actors import POSITION
from replaykit.survey.sight import unblocked
from replaykit.survey.source import SceneSource

_STEP = Fraction(1, 4)
_UNDERGROUND = "the camera is underground, and will be lifted"
_PATIENCE_SECONDS = Fraction(1, 2)


def review(edit: Edit, cameras: ShotCameras, aspect: float) -> None:
    scenes = SceneSource(edit.match, Stopwatch())
    for take in edit.timeline.takes:
        if take.shot.card or edit.match.flat:
            continue
        times = [take.blend * edit.glides(take) + _STEP * step for step in range(int(take.duration / _STEP) + 1)]
        faults: dict[str, list[Fraction]] = {}
        # In order of replay time, which is the quick way through a reversed shot.
        for time in sorted((time for time in times if time <= take.duration), key=take.clock.at):
            for fault in _faults(edit, cameras, scenes, take, time, aspect):
                faults.setdefault(fault, []).append(time)
        for fault, when in faults.items():
            if fault == _UNDERGROUND or len(when) * _STEP > min(_PATIENCE_SECONDS, take.duration / 2):
                span = f"at times between {float(min(when)):g}s and {float(max(when)):g}s of the shot"
                warn(edit.document.describe(take.key, f"{span}, {fault}"))


def _faults(
    edit: Edit, cameras: ShotCameras, scenes: SceneSource, take: Take, time: Fraction, aspect: float
) -> Iterator[str]:
    targets, steady = cameras.mount(take)
    asked, _, free = steady.rig(float(time))
    if not free and asked.position[1] < targets.setting.ground(asked.position[0], asked.position[2]):
        yield _UNDERGROUND
    pose = cameras.pose(take, time, shake=False)
    if (target := main_target(take.shot)) is not None:
        centre = targets.spot(target, float(time)).centre
        if not pose.frames(centre, aspect):
            yield "its target is out of frame"
        elif target != ALL and not unblocked(targets.setting, pose.position, centre):
            yield "the ground hides its target"
    actors = scenes.at(edit.timeline.replay_time(take, time)).actors[:, POSITION]
    if len(actors) and not np.any(pose.frames(actors, aspect, 1.1)):
        yield "every actor is out of frame"
