"""Warnings about shots that would disappoint, found without drawing them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from replaykit.analysis.obstacles import scenery_of
from replaykit.analysis.sight import free_reach, over_ground
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.targets import ALL, MAP, main_target
from replaykit.camera.timeline import Take
from replaykit.core.errors import warn
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.traces import Traces
from replaykit.scene.boxes import world_boxes
from replaykit.scene.camera import Camera
from replaykit.scene.world import World

_STEP = Fraction(1, 4)
_PATIENCE_SECONDS = Fraction(1, 2)
# Some rays across the picture, as shares of its half sides.
_RAYS = np.array([(x, y) for x in (-0.7, 0, 0.7) for y in (-0.5, 0, 0.7)])


def review(cameras: ShotCameras, samplers: Sequence[Sampler]) -> None:
    """A camera that has to be moved from where it was placed gives its own warning. Each replay has a sampler."""
    edit = cameras.edit
    for take, sampler in ((pane.take, samplers[pane.source.replay]) for pane in edit.panes if pane.is_3d):
        times = [take.blend * edit.glides(take) + _STEP * step for step in range(int(take.duration / _STEP) + 1)]
        faults: dict[str, list[Fraction]] = {}
        # In order of replay time, which is the quick way through a reversed shot.
        for time in sorted((time for time in times if time <= take.duration), key=take.clock.at):
            for fault in _faults(cameras, sampler, take, time):
                faults.setdefault(fault, []).append(time)
        for fault, when in faults.items():
            if len(when) * _STEP > min(_PATIENCE_SECONDS, take.duration / 2):
                span = f"at times between {float(min(when)):g}s and {float(max(when)):g}s of the shot"
                warn(edit.document.describe(take.key, f"{span}, {fault}"))


def _faults(cameras: ShotCameras, sampler: Sampler, take: Take, time: Fraction) -> Iterator[str]:
    edit, aspect, world = cameras.edit, cameras.edit.pane(take).aspect, cameras.world(take)
    camera = cameras.at(take, time, shake=False)
    if take.shot.mount and camera.position[1] < world.ground(*camera.position[::2]):
        yield "the mounted camera is underground"
    if _walled_in(camera, world, aspect):
        yield "scenery fills the picture"
    elif (target := main_target(take.shot)) is not None:
        sphere = cameras.rig_of(take)[0].locate(target, float(time))
        centre, radius = sphere.centre, min(sphere.radius, sphere.size) / 2
        if not camera.frames(centre, aspect):
            yield "its target is out of frame"
        elif target not in (ALL, MAP) and not over_ground(world, camera.position, centre):
            yield "the ground hides its target"
        elif target != MAP and free_reach(scenery_of(world.stage), camera.position, centre, radius) < 1:
            yield "scenery hides its target"
    actors = sampler.frame(edit.timeline.replay_time(take, time), Traces.empty(edit.info.tick_rate)).actors
    if len(actors.ids) and not take.shot.mount:
        middles, _ = world_boxes(actors, np.arange(len(actors.ids)), world.stage, moving=False)
        framed = middles[camera.frames(middles, aspect, 1.1) | camera.frames(actors.positions, aspect, 1.1)]
        if not len(framed):
            yield "every actor is out of frame"
        elif (scenery_of(world.stage).free_shares(framed, camera.position) < 1).all():
            yield "scenery hides every actor"


def _walled_in(camera: Camera, world: World, aspect: float) -> bool:
    """Whether the camera is inside some scenery, or right in front of it."""
    ways = np.column_stack([_RAYS * camera.half_extents(aspect), np.ones(len(_RAYS))]) @ camera.axes
    ends = camera.position + min(1.5 * world.actor_size, camera.focus / 2) * ways
    return bool((scenery_of(world.stage).free_shares(camera.position, ends) < 1).mean() > 0.85)
