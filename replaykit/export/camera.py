"""The film's camera as one animated node, and its shots."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from replaykit.assets.gltf.document import Json
from replaykit.camera.export import LENS_TARGET, POINTER, gltf_rotation
from replaykit.core.options import Size
from replaykit.export.glb import GlbWriter, valid_text
from replaykit.export.keys import AnimationWriter, FrameValues, changes, short_turns, spikes
from replaykit.export.moments import FilmMoment
from replaykit.scene.world import World

_PIXELS = 0.05
"""How far thinned keys may shift the picture."""
_LEAST_CUT_FOCUS, _LEAST_CUT_TURN = 0.05, 0.03
"""A rig cuts within a shot when its actor teleports. It then moves by this share of its focus, or turns this far."""
_FAR_EXTENTS = 500


class CameraWriter:
    """It adds the file's first camera. Core glTF cannot animate a lens, so a changing one is given in two more ways.

    `KHR_animation_pointer` has it exactly. For programs that lack that, each shot has a camera with a fixed lens,
    as a child of the first.

    Attributes:
        shots: each one's name, first frame and near plane.
    """

    def __init__(self, glb: GlbWriter, world: World, moments: Sequence[FilmMoment], size: Size) -> None:
        self._glb, self._world, self._moments, self._size = glb, world, moments, size
        self._fovs = np.array([[self._vertical_fov(moment)] for moment in moments])
        self._pixel = _PIXELS * float(self._fovs.min()) / size[1]
        runs = [list(run) for _, run in groupby(moments, key=lambda moment: moment.pane.take.number)]
        self.shots: list[Json] = [
            {"name": _shot_name(run[0]), "frame": run[0].number, "near": min(map(self._near, run))} for run in runs
        ]

    @property
    def lens_changes(self) -> bool:
        return changes(self._fovs, self._pixel)

    def add(self, animation: AnimationWriter) -> None:
        glb, axes, cameras = self._glb, self._world.stage.axes, [moment.camera for moment in self._moments]
        places = axes.to_gltf([camera.position for camera in cameras])
        turns = short_turns(np.array([gltf_rotation(camera, axes) for camera in cameras]))
        focus = np.array([camera.focus for camera in cameras])
        cuts = np.array([moment.cut for moment in self._moments])
        cuts |= spikes(places, _LEAST_CUT_FOCUS * focus) | spikes(turns, _LEAST_CUT_TURN)
        cuts |= spikes(self._fovs, _LEAST_CUT_TURN)
        track = FrameValues(np.arange(len(cameras)), places, cuts)

        nearest = min(shot["near"] for shot in self.shots)
        far = float(focus.max()) + _FAR_EXTENTS * self._world.extent
        node = glb.add_node("Film camera", translation=places[0].tolist(), camera=self._lens("Film", 0, nearest, far))
        # Its last key ends the last frame, so the animation is as long as the film even if nothing moves.
        whole = FrameValues(np.arange(len(cameras) + 1), np.vstack([places, places[-1]]), np.append(cuts, False))
        distance = min(float(focus.min()), 4 * self._world.actor_size)
        animation.add_channel({"node": node, "path": "translation"}, whole, self._pixel * distance)
        animation.animate(node, "rotation", track._replace(values=turns), self._pixel / 2)
        if self.lens_changes:
            glb.use_extension(POINTER)
            animation.add_channel(LENS_TARGET, track._replace(values=self._fovs), self._pixel)
            ends = [*(shot["frame"] for shot in self.shots[1:]), len(cameras)]
            for shot, end in zip(self.shots, ends, strict=True):
                lens = self._lens(shot["name"], (shot["frame"] + end) // 2, shot["near"], far)
                glb.add_node(f"Lens of {shot['name']}", node, camera=lens)

    def _lens(self, name: str, frame: int, near: float, far: float) -> int:
        aspect = self._size[0] / self._size[1]
        lens = {"yfov": float(self._fovs[frame, 0]), "aspectRatio": aspect, "znear": near, "zfar": far}
        return self._glb.add("cameras", {"name": name, "type": "perspective", "perspective": lens})

    def _vertical_fov(self, moment: FilmMoment) -> float:
        """A pane may have another shape than the picture, which then holds all of it."""
        across, up = moment.camera.half_extents(moment.pane.aspect)
        return 2 * math.atan(max(up, across * self._size[1] / self._size[0]))

    def _near(self, moment: FilmMoment) -> float:
        """As far out as is safe, for the sake of depth precision."""
        camera, least = moment.camera, 0.02 * self._world.actor_size
        if camera.orthographic:
            return camera.focus / 2
        if moment.pane.take.shot.mount:
            return least
        x, y, z = camera.position.tolist()
        return max(min(0.01 * camera.focus, 0.1 * (y - float(self._world.ground(x, z)))), min(least, camera.focus / 10))


def _shot_name(moment: FilmMoment) -> str:
    take = moment.pane.take
    return valid_text(take.shot.name) or f"shot {take.number + 1}"
