"""The compositor: from a film time to a finished picture, with its transitions, scores and titles."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import numpy as np
from PIL import Image

from replaykit.camera.edit import ShotLayer
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.timeline import Take
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.hud import Hud
from replaykit.film.images import card_pixels
from replaykit.film.titles import draw_titles
from replaykit.rendering.renderer import Exposure, Pending, Renderer
from replaykit.sampling.match import Viewer
from replaykit.sampling.sampler import Sampler
from replaykit.scene.frame import Frame

Samplers = Callable[[Viewer, int], Sampler]
"""Gives the sampler for a viewer and one of `Edit.lane`'s lanes; the same one each time."""


class Compositor:
    """It draws at the renderer's size and quality, which may not be the script's.

    Attributes:
        shutter: for how much film time a frame is exposed. It is 0 where the renderer takes only one exposure.
    """

    def __init__(self, cameras: ShotCameras, samplers: Samplers, renderer: Renderer, stopwatch: Stopwatch) -> None:
        self._edit, self._cameras, self._samplers = cameras.edit, cameras, samplers
        self._renderer, self._stopwatch = renderer, stopwatch
        self._video = video = cameras.edit.script.video
        self._hud = Hud(renderer.size, cameras.world.stage)
        self.shutter = Fraction(video.shutter) / 360 / video.fps if len(renderer.moments) > 1 else Fraction(0)

    def draw(self, times: Iterable[Fraction]) -> Iterator[Pixels]:
        """Begin each picture before collecting the one before, so that a GPU always has work."""
        waiting = None
        for time in times:
            with self._stopwatch("camera"):
                begun = [(layer, *self._begin(layer)) for layer in self._edit.layers(time)]
            if waiting is not None:
                yield self._finish(waiting)
            waiting = begun
        if waiting is not None:
            yield self._finish(waiting)

    def sampler(self, take: Take) -> Sampler:
        return self._samplers(self._edit.viewer(take), self._edit.lane(take))

    def _begin(self, layer: ShotLayer) -> tuple[Frame, Pending]:
        """Return the frame that the scores and the clock are read from, and the picture that is on its way."""
        take = layer.take
        if self.shutter and self._edit.is_3d(take):
            # Frames come quickest in order, so the scores are those of when the shutter opens.
            scored = self._sample(layer, -self.shutter / 2)
            exposures = [self._expose(layer, Fraction(moment) * self.shutter) for moment in self._renderer.moments]
        else:
            exposures = [self._expose(layer, Fraction(0))]
            scored = exposures[0].frame
        return scored, self._renderer.draw(exposures, take.shot.look or self._video.look, self._video.aperture)

    def _expose(self, layer: ShotLayer, offset: Fraction) -> Exposure:
        camera = self._cameras.framing(layer.take, max(layer.time + offset, Fraction(0)))
        return Exposure(self._sample(layer, offset), camera)

    def _sample(self, layer: ShotLayer, offset: Fraction) -> Frame:
        take = layer.take
        with self._stopwatch("scene"):
            if take.shot.card:
                return Frame(0, self._cameras.world, picture=card_pixels(take.shot.card, self._renderer.size))
            return self.sampler(take).frame(self._edit.scene_time(layer, offset), self._cameras.survey(take).traces)

    def _finish(self, begun: list[tuple[ShotLayer, Frame, Pending]]) -> Pixels:
        with self._stopwatch("overlays"):
            pictures = []
            for layer, scored, pending in begun:
                shot, pixels = layer.take.shot, pending().color
                if self._video.hud if shot.hud is None else shot.hud:
                    self._hud.draw(pixels, scored)
                draw_titles(pixels, layer.take, layer.time, self._edit.timeline)
                pictures.append((layer.weight, pixels))
            return _mixed(pictures, self._renderer.size)


def _mixed(layers: list[tuple[float, Pixels]], size: Size) -> Pixels:
    """Return the weighted sum of pictures. What weight is missing is black."""
    if len(layers) == 1 and layers[0][0] == 1:
        return layers[0][1]
    mixed, total = Image.new("RGBA", size), 1 - sum(weight for weight, _ in layers)
    for weight, pixels in layers:
        total += weight
        mixed = Image.blend(mixed, Image.fromarray(pixels), weight / total)
    return np.array(mixed)
