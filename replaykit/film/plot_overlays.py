"""Chooses the places and the curves of a frame's plots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replaykit.camera.edit import Edit
from replaykit.camera.script import Overlay
from replaykit.camera.split_screen import place_of, plot_size
from replaykit.camera.templates import ABSENT
from replaykit.core.options import Box, Size
from replaykit.film.hud import team_colors
from replaykit.film.legends import text_pixels
from replaykit.film.placing import Placer
from replaykit.film.plots import Plot, PlotCurve
from replaykit.film.readouts import FilmSeries, plotted_span
from replaykit.film.shown import ShownOverlay, ShownPane
from replaykit.rendering.layers import Sprite
from replaykit.sampling.match import Source
from replaykit.scene.color import Color, series_color
from replaykit.scene.frame import Frame

_CORNER_ASPECT = 1.9
_MARGIN_SHARE, _GAP_SHARE = 0.035, 0.015
_KEPT_PLOTS = 40


class _PlottedReplay(NamedTuple):
    source: Source
    name: str
    color: Color
    frame: Frame


class PlotOverlays:
    """It keeps the plots that it has drawn lately."""

    def __init__(self, edit: Edit, series: FilmSeries) -> None:
        self._edit, self._series = edit, series
        self._plots: dict[object, Plot] = {}

    def sprites(self, items: Sequence[ShownOverlay], placer: Placer) -> Iterator[Sprite]:
        """Plots at the top, or at the bottom, share its width."""
        for item in items:
            overlay, short, room = item.plan.overlay, min(item.box.size), placer.room(item.box)
            share = plot_size(overlay, min(self._edit.script.video.size)) - _MARGIN_SHARE
            height = min(max(round(share * short), 16), room.height)
            if (place := place_of(overlay)) in ("top", "bottom"):
                row = [each for each in items if each.box == item.box and place_of(each.plan.overlay) == place]
                gap = round(_GAP_SHARE * short)
                width = max((room.width + gap) // len(row) - gap, 16)
                left = room.left + [each is item for each in row].index(True) * (width + gap)
                top = room.top if place == "top" else room.bottom - height
                box = placer.settle(Box(left, top, width, height), place, item.box)
            else:
                box = placer.place((min(round(_CORNER_ASPECT * height), room.width), height), place, item.box)
            yield from (sprite.moved(box.left, box.top) for sprite in self._plot(item, box.size))

    def _plot(self, item: ShownOverlay, size: Size) -> list[Sprite]:
        overlay, replays = item.plan.overlay, _replays_in(item.panes)
        span = plotted_span(overlay, item.panes[0].pane.take)
        pairs = [
            (each, name)
            for name in overlay.plot or ()
            for each in replays
            if (name, span) in self._series.get(each.source, {})
        ]
        if not pairs:
            return []
        key = overlay, tuple((each.source, each.name, each.color) for each in replays), span, size, item.theme
        if (plot := self._plots.pop(key, None)) is None:
            infos = [self._edit.replays.infos[each.source.replay] for each in replays]
            whole = float(min(info.start for info in infos)), float(max(info.end for info in infos))
            heading, styles = _heading_and_styles(overlay, pairs, several=len(replays) > 1)
            series = [self._series[each.source][name, span] for each, name in pairs]
            curves = [PlotCurve(*style, values) for style, values in zip(styles, series, strict=True)]
            plot = Plot(overlay, heading, curves, span or whole, size, text_pixels(min(item.box.size)), item.theme)
        self._plots[key] = plot
        if len(self._plots) > _KEPT_PLOTS:
            del self._plots[next(iter(self._plots))]
        now = [(each.frame.time, each.frame.readouts.get(name, ABSENT)) for each, name in pairs]
        return plot.sprites(max(each.frame.time for each in replays), now)


def _heading_and_styles(
    overlay: Overlay, pairs: Sequence[tuple[_PlottedReplay, str]], *, several: bool
) -> tuple[str, list[tuple[str, Color]]]:
    """The curves of one readout go by the names and colours of their replays, and others by their readouts'."""
    if several and len(overlay.plot or ()) == 1:
        return overlay.title or pairs[0][1], [(each.name, each.color) for each, _ in pairs]
    styles = []
    for number, (each, name) in enumerate(pairs):
        own = None if several else team_colors(each.frame.world.stage).get(name.casefold())
        styles.append((f"{name}, {each.name}" if several else name, own or series_color(number)))
    return overlay.title or "", styles


def _replays_in(panes: Sequence[ShownPane]) -> list[_PlottedReplay]:
    """A replay that several panes show at one time counts once."""
    replays: dict[tuple[Source, int], _PlottedReplay] = {}
    for number, (pane, _, frame, ghosts) in enumerate(panes):
        if pane.shown:
            own = _PlottedReplay(pane.source, pane.name, series_color(number), frame)
            replays.setdefault((pane.source, pane.lane), own)
        for ghost, its_frame in zip(pane.ghosts, ghosts, strict=True):
            replays.setdefault((ghost.source, pane.lane), _PlottedReplay(*ghost[:3], its_frame))
    return list(replays.values())
