"""The compositor: from a film time to a finished picture, with its panes, overlays and transitions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from replaykit.camera.edit import ShotLayer
from replaykit.camera.panes import PanePlan
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.columns import Pixels
from replaykit.core.options import Box
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.ghosts import with_ghosts
from replaykit.film.images import card_pixels
from replaykit.film.overlays import Overlayer
from replaykit.film.placing import box_of
from replaykit.film.readouts import FilmSeries
from replaykit.film.shown import ShownPane
from replaykit.rendering.layers import Exposure, Layer, PaneView
from replaykit.rendering.renderer import Pending, Renderer
from replaykit.sampling.annotations import Annotations
from replaykit.sampling.match import Source
from replaykit.sampling.sampler import Sampler
from replaykit.scene.camera import Crop
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.frame import Frame

Samplers = Callable[[Source, int], Sampler]
"""Gives the sampler for a source and one of `Edit.lane`'s lanes; the same one each time."""

_GAP_SHARE = 0.002
"""Of the picture's shorter side, on each side of a pane."""


class Compositor:
    """It draws at the renderer's size and quality, which may not be the script's.

    Attributes:
        shutter: for how much film time a frame is exposed. It is 0 where the renderer takes only one exposure.
    """

    def __init__(
        self, cameras: ShotCameras, series: FilmSeries, samplers: Samplers, renderer: Renderer, stopwatch: Stopwatch
    ) -> None:
        self._edit, self._cameras, self._samplers = cameras.edit, cameras, samplers
        self._renderer, self._stopwatch = renderer, stopwatch
        self._video = video = cameras.edit.script.video
        self._overlayer = Overlayer(self._edit, series, renderer.size)
        self.shutter = Fraction(video.shutter) / 360 / video.fps if len(renderer.moments) > 1 else Fraction(0)

    def draw(self, times: Iterable[Fraction]) -> Iterator[Pixels]:
        """Begin each picture before collecting the one before, so that a GPU always has work."""
        waiting: Pending | None = None
        for time in times:
            with self._stopwatch("camera"):
                begun = self._renderer.draw_layers([self._layer(layer) for layer in self._edit.layers(time)])
            if waiting:
                yield self._collect(waiting)
            waiting = begun
        if waiting:
            yield self._collect(waiting)

    def _collect(self, pending: Pending) -> Pixels:
        with self._stopwatch("overlays"):
            return pending().color

    def _layer(self, layer: ShotLayer) -> Layer:
        panes = self._edit.shot(layer.take).panes
        shown, views = zip(
            *(self._view(pane, self._box(pane, panes[0], len(panes)), layer.time) for pane in panes), strict=True
        )
        with self._stopwatch("overlays"):
            sprites, insets = self._overlayer.lay_out(layer.take, layer.time, shown)
        more = [self._view(inset, box, layer.time)[1] for inset, box in insets]
        paper = panes[0].take.shot.background or shown[0].theme.paper
        return Layer([*views, *more], sprites, layer.weight, paper)

    def _box(self, pane: PanePlan, first: PanePlan, count: int) -> Box:
        """All of a shot's panes have one size, and so share their framebuffers."""
        size = self._renderer.size
        box, gap = box_of(pane.area, size), max(round(_GAP_SHARE * min(size)), 1)
        if count == 1:
            return box
        width = int((first.area.right - first.area.left) * size[0] + 1e-6) - 2 * gap
        height = int((first.area.bottom - first.area.top) * size[1] + 1e-6) - 2 * gap
        return Box(min(box.left + gap, size[0] - 1), min(box.top + gap, size[1] - 1), max(width, 1), max(height, 1))

    def _view(self, pane: PanePlan, box: Box, time: Fraction) -> tuple[ShownPane, PaneView]:
        """Return what the scores and the clock are read from, and what the renderer draws."""
        shot, layer, now = pane.take.shot, ShotLayer(pane.take, time, 1), Fraction(0)
        if shot.card:
            frame = self._sample(pane, layer, now)[0] if pane.shown else Frame(0, self._cameras.world(pane.take))
            frame = replace(frame, picture=card_pixels(shot.card, box.size), drawings=Drawings())
            return ShownPane(pane, box, frame), PaneView(box, [Exposure(frame, Crop())])
        offsets = [Fraction(moment) * self.shutter for moment in self._renderer.moments] if pane.is_3d else [now]
        samples = {offset: self._sample(pane, layer, offset) for offset in sorted({now, *offsets})}
        frame, ghosts = samples[now]
        # Drawings are data, and a blend of two ticks' would show what never was.
        exposures = [
            Exposure(
                replace(samples[offset][0], drawings=frame.drawings),
                self._cameras.framing(pane.take, max(time + offset, now)),
            )
            for offset in offsets
        ]
        view = PaneView(box, exposures, shot.look, shot.background, self._video.aperture)
        return ShownPane(pane, box, frame, ghosts), view

    def _sample(self, pane: PanePlan, layer: ShotLayer, offset: Fraction) -> tuple[Frame, list[Frame]]:
        """Return a pane's frame with its ghosts in it, and the ghosts' own frames."""
        time, lane = self._edit.scene_time(layer, offset), self._edit.lane(pane)

        def frame_of(source: Source, annotations: Annotations) -> Frame:
            return self._samplers(source, lane).frame(time, self._cameras.surveys[source].traces, annotations)

        with self._stopwatch("scene"):
            frame = frame_of(pane.source, pane.annotations)
            ghosts = [frame_of(ghost.source, Annotations(trails=pane.annotations.trails)) for ghost in pane.ghosts]
            return with_ghosts(frame, ghosts, pane) if ghosts else frame, ghosts
