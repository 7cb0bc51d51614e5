"""Warnings about shots that would disappoint, found without drawing them."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from replaykit.analysis.sight import unblocked
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.targets import ALL, main_target
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.traces import Traces

_STEP = Fraction(1, 4)
_UNDERGROUND = "the camera is underground, and will be lifted"
_PATIENCE_SECONDS = Fraction(1, 2)


def review(cameras: ShotCameras, sampler: Sampler) -> None:
    edit = cameras.edit
    for take in filter(edit.is_3d, edit.timeline.takes):
        times = [take.blend * edit.glides(take) + _STEP * step for step in range(int(take.duration / _STEP) + 1)]
        faults: dict[str, list[Fraction]] = {}
        # In order of replay time, which is the quick way through a reversed shot.
        for time in sorted((time for time in times if time <= take.duration), key=take.clock.at):
            for fault in _faults(cameras, sampler, take, time):
                faults.setdefault(fault, []).append(time)
        for fault, when in faults.items():
            if fault == _UNDERGROUND or len(when) * _STEP > min(_PATIENCE_SECONDS, take.duration / 2):
                span = f"at times between {float(min(when)):g}s and {float(max(when)):g}s of the shot"
                warn(edit.document.describe(take.key, f"{span}, {fault}"))


def _faults(cameras: ShotCameras, sampler: Sampler, take: Take, time: Fraction) -> Iterator[str]:
    edit, aspect = cameras.edit, cameras.edit.aspect
    targets, steady = cameras.mount(take)
    asked, _, free = steady.rig(float(time))
    if not free and asked.position[1] < targets.world.ground(asked.position[0], asked.position[2]):
        yield _UNDERGROUND
    camera = cameras.at(take, time, shake=False)
    if (target := main_target(take.shot)) is not None:
        centre = targets.locate(target, float(time)).centre
        if not camera.frames(centre, aspect):
            yield "its target is out of frame"
        elif target != ALL and not unblocked(targets.world, camera.position, centre):
            yield "the ground hides its target"
    actors = sampler.frame(edit.timeline.replay_time(take, time), Traces.empty(edit.info.tick_rate)).actors.positions
    if len(actors) and not np.any(camera.frames(actors, aspect, 1.1)):
        yield "every actor is out of frame"
