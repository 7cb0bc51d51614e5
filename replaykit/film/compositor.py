"""The compositor: from a film time to a finished picture, with its panes, overlays and transitions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from replaykit.camera.edit import ShotLayer
from replaykit.camera.panes import PanePlan
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.core.columns import Pixels, Raster
from replaykit.core.options import MEASURES, Box
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.ghosts import with_ghosts
from replaykit.film.images import card_pixels
from replaykit.film.overlays import Overlayer
from replaykit.film.placing import pane_box
from replaykit.film.readouts import FilmSeries
from replaykit.film.shown import ShownPane
from replaykit.rendering.layers import Exposure, Layer, PaneView
from replaykit.rendering.renderer import Pending, Renderer
from replaykit.sampling.annotations import Annotations
from replaykit.sampling.match import Source
from replaykit.sampling.sampler import Sampler
from replaykit.scene.camera import Crop
from replaykit.scene.color import TRANSPARENT
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.frame import Frame

Samplers = Callable[[Source, int], Sampler]
"""Gives the sampler for a source and one of `Edit.lane`'s lanes; the same one each time."""


class Compositor:
    """It draws at the renderer's size and quality, which may not be the script's.

    Args:
        render_pass: one of `PASSES`, or None for the whole picture.

    Attributes:
        shutter: for how much film time a frame is exposed. It is 0 where the renderer takes only one exposure.
    """

    def __init__(
        self,
        cameras: ShotCameras,
        series: FilmSeries,
        samplers: Samplers,
        renderer: Renderer,
        stopwatch: Stopwatch,
        render_pass: str | None = None,
    ) -> None:
        self._edit, self._cameras, self._samplers = cameras.edit, cameras, samplers
        self._renderer, self._stopwatch, self._pass = renderer, stopwatch, render_pass
        self._video = video = cameras.edit.script.video
        self._overlayer = Overlayer(self._edit, series, renderer.size)
        self.shutter = Fraction(video.shutter) / 360 / video.fps if len(renderer.moments) > 1 else Fraction(0)
        if render_pass in MEASURES:
            self.shutter = Fraction(0)

    def draw(self, times: Iterable[Fraction], alone: int | None = None) -> Iterator[Raster]:
        """`alone` is as for `Edit.layers`."""
        return self._measured(times, alone, self._pass) if self._pass in MEASURES else self._pictures(times, alone)

    def _measured(self, times: Iterable[Fraction], alone: int | None, measure: str) -> Iterator[Raster]:
        """Numbers cannot be mixed, so in a dissolve they are those of the take that shows most."""
        for time in times:
            with self._stopwatch("camera"):
                views = [view for _, view in self._views(self._edit.foremost(time, alone))]
            yield self._renderer.measure(views, measure)

    def _pictures(self, times: Iterable[Fraction], alone: int | None) -> Iterator[Pixels]:
        """Begin each picture before collecting the one before, so that a GPU always has work."""
        waiting: Pending | None = None
        for time in times:
            with self._stopwatch("camera"):
                begun = self._renderer.draw_layers([self._layer(layer) for layer in self._edit.layers(time, alone)])
            if waiting:
                yield self._collect(waiting)
            waiting = begun
        if waiting:
            yield self._collect(waiting)

    def _collect(self, pending: Pending) -> Pixels:
        with self._stopwatch("overlays"):
            return pending().color

    def _layer(self, layer: ShotLayer) -> Layer:
        shown, views = zip(*self._views(layer), strict=True)
        paper = shown[0].pane.take.shot.background or shown[0].theme.paper
        if self._pass == "clean":
            return Layer(views, (), layer.weight, paper)
        with self._stopwatch("overlays"):
            sprites, insets = self._overlayer.lay_out(layer.take, self._overlay_time(layer), shown)
        more = [self._view(inset, box, layer.time)[1] for inset, box in insets]
        if self._pass == "overlays":
            return Layer(more, sprites, layer.weight, TRANSPARENT)
        return Layer([*views, *more], sprites, layer.weight, paper)

    def _overlay_time(self, layer: ShotLayer) -> Fraction:
        """In a handle, titles and captions stay as they are in the take's first or last frame."""
        last = layer.take.shown - 1 / self._video.fps
        return max(layer.time if layer.time < layer.take.shown else last, Fraction(0))

    def _views(self, layer: ShotLayer) -> list[tuple[ShownPane, PaneView]]:
        panes = self._edit.shot(layer.take).panes
        return [self._view(pane, pane_box(pane, panes, self._renderer.size), layer.time) for pane in panes]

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
                self._cameras.framing(pane.take, layer.exposed(offset)),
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
