"""The picture pass: a frame as a function of its film time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from replaykit.camera.edit import Edit, ShotCameras, ShotLayer, Viewer
from replaykit.camera.script import Video
from replaykit.camera.timeline import Take
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.hud import Hud
from replaykit.film.images import card_pixels, letterboxed
from replaykit.film.titles import draw_titles
from replaykit.scene.camera import Camera
from replaykit.survey.source import Scene, SceneSource

if TYPE_CHECKING:
    from replaykit.gl.renderer import Pending, Renderer


class Compositor:
    """`renderer` is None for a game that draws itself. `sources` gives the scenes of a viewer, on one of two lanes."""

    def __init__(
        self,
        edit: Edit,
        cameras: ShotCameras,
        video: Video,
        renderer: "Renderer | None",
        stopwatch: Stopwatch,
        sources: Callable[[Viewer, int], SceneSource] | None = None,
    ) -> None:
        self._edit, self._cameras = edit, cameras
        self._video = video
        self._renderer, self._stopwatch = renderer, stopwatch
        self._hud = Hud(video.size, edit.match.scenery)
        self._sources = sources or cache(lambda viewer, lane: SceneSource(edit.match.through(viewer), stopwatch, lane))
        self._shutter = (
            Fraction(video.shutter) / 360 / video.fps if video.quality == "high" and renderer else Fraction(0)
        )

    def spool(self, times: Iterable[Fraction]) -> None:
        """Before frames are drawn in order, put on disk the scenes that would mean a slow step back in time."""
        match, timeline = self._edit.match, self._edit.timeline
        quick = match.playback().seeks_quickly
        backward = any(run.direction < 0 for take in timeline.takes for run in take.clock.segments)
        if not backward and (quick or len(timeline.takes) == 1):
            return
        behind: dict[SceneSource, set[int]] = defaultdict(set)
        reached: dict[tuple[SceneSource, int], int] = {}
        for layer in (layer for time in times for layer in self._edit.layers(time) if not layer.take.shot.card):
            span = layer.take.clock.span(
                max(layer.time - self._shutter / 2, Fraction(0)), layer.time + self._shutter / 2
            )
            first, last = (math.floor(timeline.held(time) * match.tick_rate) for time in span)
            # With keyframes, a jump back between shots is cheap.
            run = self._source(layer.take), layer.take.number if quick else 0
            if first < reached.get(run, 0):
                behind[run[0]].update(range(first, min(last + 1, match.ticks) + 1))
            reached[run] = max(reached.get(run, 0), first)
        for source, ticks in behind.items():
            source.spool(ticks)

    def frame(self, time: Fraction) -> Pixels:
        return self._begin(time)()

    def frames(self, times: Iterable[Fraction]) -> Iterator[Pixels]:
        """Begin each frame before collecting the one before, so that a GPU always has work."""
        waiting: Pending | None = None
        for time in times:
            begun = self._begin(time)
            if waiting:
                yield waiting()
            waiting = begun
        if waiting:
            yield waiting()

    def _begin(self, time: Fraction) -> "Pending":
        with self._stopwatch("camera"):
            layers = [(layer, *self._begin_layer(layer)) for layer in self._edit.layers(time)]

        def collect() -> Pixels:
            with self._stopwatch("overlays"):
                return _mixed(
                    [(layer.weight, self._overlaid(layer, scene, pending())) for layer, scene, pending in layers],
                    self._video.size,
                )

        return collect

    def _begin_layer(self, layer: ShotLayer) -> "tuple[Scene | None, Pending]":
        take, size = layer.take, self._video.size
        if card := take.shot.card:
            return None, lambda: card_pixels(card, size).copy()
        # Scenes come quickest in order, so the scores and the clock are those of when the shutter opens.
        opening = max(layer.time - self._shutter / 2, Fraction(0))
        scene = self._scene(take, opening)
        if (picture := scene.picture) is not None:
            return scene, lambda: letterboxed(picture, size, self._cameras.crop(take, layer.time))

        def instant(moment: float) -> tuple[Scene, Camera]:
            time = max(layer.time + Fraction(moment) * self._shutter, Fraction(0)) if moment else layer.time
            with self._stopwatch("camera"):
                return scene if time == opening else self._scene(take, time), self._cameras.pose(take, time)

        assert self._renderer
        look = take.shot.look or self._video.look or self._edit.match.scenery.look
        return scene, self._renderer.draw(instant, self._cameras.survey(take), look, self._video.aperture)

    def _overlaid(self, layer: ShotLayer, scene: Scene | None, pixels: Pixels) -> Pixels:
        wanted = self._video.hud if layer.take.shot.hud is None else layer.take.shot.hud
        # A game that draws itself has its own clock, or wants none.
        if wanted and scene and (scene.readouts or scene.picture is None):
            self._hud.draw(pixels, scene.time, scene.readouts)
        draw_titles(pixels, layer.take, layer.time, self._edit.timeline)
        return pixels

    def _scene(self, take: Take, time: Fraction) -> Scene:
        with self._stopwatch("scene"):
            return self._source(take).at(self._edit.timeline.replay_time(take, time))

    def _source(self, take: Take) -> SceneSource:
        return self._sources(self._edit.viewer(take), self._edit.lane(take))


def _mixed(layers: list[tuple[float, Pixels]], size: Size) -> Pixels:
    """Return the weighted sum of pictures. What weight is missing is black."""
    if len(layers) == 1 and layers[0][0] == 1:
        return layers[0][1]
    mixed, total = Image.new("RGBA", size), 1 - sum(weight for weight, _ in layers)
    for weight, pixels in layers:
        total += weight
        mixed = Image.blend(mixed, Image.fromarray(pixels), weight / total)
    return np.array(mixed)
