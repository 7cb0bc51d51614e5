"""Lays out all that goes over a shot's panes, for one frame."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from replaykit.assets.looks import is_light
from replaykit.camera.edit import Edit
from replaykit.camera.panes import OverlayPlan, PanePlan
from replaykit.camera.script import Overlay
from replaykit.camera.split_screen import inset_shape, place_of, plot_size
from replaykit.camera.templates import ABSENT
from replaykit.camera.timeline import Take
from replaykit.core.options import Box, Size
from replaykit.core.readouts import Readout, Readouts
from replaykit.core.times import format_time
from replaykit.film.hud import score_row, score_sprites, team_colors
from replaykit.film.images import frame_sprites, scaled_image
from replaykit.film.legends import key_image, legend_sprites, text_pixels
from replaykit.film.placing import Placer, box_of, extent, shares_of
from replaykit.film.plots import Plot, PlotCurve
from replaykit.film.readouts import FilmSeries
from replaykit.film.theme import DARK, LEAST_TEXT_PIXELS, LIGHT, Theme
from replaykit.film.titles import heading_image, text_panel, title_sprites
from replaykit.rendering.layers import Sprite
from replaykit.sampling.match import Source
from replaykit.scene.color import SERIES_COLORS, Color, luminance
from replaykit.scene.drawing_tables import LEGEND
from replaykit.scene.frame import Frame

_USUAL_IMAGE_SIZE, _USUAL_TEXT_SIZE = 0.12, 0.04
_CORNER_PLOT_ASPECT = 1.9
_KEPT_PLOTS = 40


class ShownPane(NamedTuple):
    """A pane in its box, with the frame that it shows and those of its ghosts."""

    pane: PanePlan
    box: Box
    frame: Frame
    ghosts: Sequence[Frame] = ()

    @property
    def theme(self) -> Theme:
        shot = self.pane.take.shot
        if shot.card:
            return LIGHT if luminance(shot.card.color) > 200 and not shot.card.image else DARK
        return (
            LIGHT
            if is_light(self.frame.world.stage, shot.look if self.pane.is_3d else "day", shot.background)
            else DARK
        )


class Overlaid(NamedTuple):
    """`insets` are the second cameras, and their boxes."""

    sprites: list[Sprite]
    insets: list[tuple[PanePlan, Box]]


class _PlottedReplay(NamedTuple):
    """One replay in a plot."""

    source: Source
    name: str
    color: Color
    frame: Frame


class _Item(NamedTuple):
    """An overlay, the box that it is placed in, and the panes whose readouts it shows."""

    plan: OverlayPlan
    box: Box
    panes: Sequence[ShownPane]
    theme: Theme


class Overlayer:
    """The scores are placed first. Plots, insets, legends, images, text and titles then go where there is room."""

    def __init__(self, edit: Edit, series: FilmSeries, size: Size) -> None:
        self._edit, self._series, self._size = edit, series, size
        self._plots: dict[object, Plot] = {}

    def lay_out(self, take: Take, time: Fraction, panes: Sequence[ShownPane]) -> Overlaid:
        shot, placer, theme = self._edit.shot(take), Placer(self._size), panes[0].theme
        room, sprites = box_of(shot.room, self._size), list[Sprite]()
        items = [_Item(plan, room, panes, theme) for plan in shot.overlays]
        for number, shown in enumerate(panes):
            items += [_Item(plan, shown.box, [shown], shown.theme) for plan in shown.pane.overlays]
            plotted = shot.beside or any(each.overlay.plot for each in shot.overlays)
            sprites += self._heading_and_scores(shown, _series_color(number) if plotted else None, placer, theme)
        beside = [_Item(OverlayPlan(each), Box(0, 0, *self._size), panes, theme) for each in shot.beside]
        sprites += self._plot_sprites(beside, placer)
        sprites += self._plot_sprites([item for item in items if item.plan.overlay.plot], placer)
        insets = [(item.plan.inset, _inset_box(item, placer)) for item in items if item.plan.inset]
        for _, box in insets:
            sprites += frame_sprites(box, max(min(self._size) // 400, 1), theme.faint)
        for shown in panes:
            sprites += _legend_sprites(shown, placer)
        for item in sorted(items, key=lambda item: bool(item.plan.overlay.captions)):
            sprites += placer.placed(list(_plain_sprites(item, time, placer)), place_of(item.plan.overlay), item.box)
        for pane, box, *_ in panes:
            titles = [each for each in pane.take.shot.title if not pane.heading or each is not pane.heading.title]
            sprites += title_sprites(titles, pane.take, time, self._edit.timeline, box, placer, theme)
        if take.shot.split:
            sprites += title_sprites(take.shot.title, take, time, self._edit.timeline, room, placer, theme)
        return Overlaid(sprites, insets)

    def _heading_and_scores(self, shown: ShownPane, color: Color | None, placer: Placer, theme: Theme) -> list[Sprite]:
        """Scores at the top stand in a pane's heading, if it has one and they fit."""
        (pane, box, frame, _), sprites = shown, []
        if pane.heading:
            top = box_of(pane.heading.area, self._size).top
            strip = Box(box.left, top, box.width, max(box.top - top, 1))
            if pane.heading.title:
                sprites.append(
                    Sprite(heading_image(pane.heading.title, color, strip.size, theme), strip.left, strip.top)
                )
            if pane.hud and pane.hud.place == "top":
                free = strip.width - sum(each.image.width for each in sprites)
                row = score_row(pane.hud, frame, (free, round(0.8 * strip.height)), theme)
                if row:
                    width, height = extent(row)
                    return sprites + [
                        each.moved(strip.right - width, strip.bottom - height - strip.height // 16) for each in row
                    ]
        if pane.hud:
            scores = score_sprites(pane.hud, frame, min(box.size), placer.room(box).size, shown.theme)
            sprites += placer.placed(scores, pane.hud.place, box)
        return sprites

    def _plot_sprites(self, items: Sequence[_Item], placer: Placer) -> Iterator[Sprite]:
        """Plots at the top, or at the bottom, share its width."""
        for item in items:
            overlay, short, room = item.plan.overlay, min(item.box.size), placer.room(item.box)
            place, gap = place_of(overlay), round(0.015 * short)
            height = min(
                max(round((plot_size(overlay, min(self._edit.script.video.size)) - 0.035) * short), 16), room.height
            )
            if place in ("top", "bottom"):
                row = [each for each in items if each.box == item.box and place_of(each.plan.overlay) == place]
                width = max((room.width + gap) // len(row) - gap, 16)
                left = room.left + [each is item for each in row].index(True) * (width + gap)
                top = room.top if place == "top" else room.bottom - height
                box = placer.settle(Box(left, top, width, height), place, item.box)
            else:
                box = placer.place((min(round(_CORNER_PLOT_ASPECT * height), room.width), height), place, item.box)
            yield from (sprite.moved(box.left, box.top) for sprite in self._plot(item, box.size))

    def _plot(self, item: _Item, size: Size) -> list[Sprite]:
        overlay, lead = item.plan.overlay, item.panes[0]
        runs = _runs(item.panes)
        pairs = [(run, name) for name in overlay.plot or () for run in runs if name in self._series.get(run.source, {})]
        if not pairs:
            return []
        infos, take = [self._edit.replays.infos[run.source.replay] for run in runs], lead.pane.take
        first, last = min(each.start for each in infos), max(each.end for each in infos)
        if overlay.span == "shot":
            first, last = map(take.held, take.clock.span(Fraction(0), take.duration))
        key = overlay, tuple(run[:3] for run in runs), first, last, size, item.theme
        if (plot := self._plots.pop(key, None)) is None:
            heading, curves = self._curves(overlay, pairs, several=len(runs) > 1)
            em = text_pixels(min(item.box.size))
            plot = Plot(overlay, heading, curves, (float(first), float(last)), size, em, item.theme)
        self._plots[key] = plot
        if len(self._plots) > _KEPT_PLOTS:
            del self._plots[next(iter(self._plots))]
        now: list[tuple[float, Readout]] = [
            (run.frame.time, run.frame.readouts.get(name, ABSENT)) for run, name in pairs
        ]
        return plot.sprites(max(run.frame.time for run in runs), now)

    def _curves(
        self, overlay: Overlay, pairs: Sequence[tuple[_PlottedReplay, str]], *, several: bool
    ) -> tuple[str, list[PlotCurve]]:
        """Return a heading and the curves. Those of one readout go by their replays, and others by their readouts."""
        by_replay, curves = several and len(overlay.plot or ()) == 1, []
        for number, (run, name) in enumerate(pairs):
            color = _series_color(number)
            if by_replay:
                label, color = run.name, run.color
            elif several:
                label = f"{name}, {run.name}"
            else:
                label, color = name, team_colors(run.frame.world.stage).get(name.casefold(), color)
            curves.append(PlotCurve(label, color, self._series[run.source][name]))
        return overlay.title or (pairs[0][1] if by_replay else ""), curves


def _runs(panes: Sequence[ShownPane]) -> list[_PlottedReplay]:
    runs: dict[Source, _PlottedReplay] = {}
    for number, (pane, _, frame, ghosts) in enumerate(panes):
        if not pane.shown:
            continue
        runs.setdefault(pane.source, _PlottedReplay(pane.source, pane.name, _series_color(number), frame))
        for ghost, its_frame in zip(pane.ghosts, ghosts, strict=True):
            runs.setdefault(ghost.source, _PlottedReplay(ghost.source, ghost.name, ghost.color, its_frame))
    return list(runs.values())


def _series_color(number: int) -> Color:
    return SERIES_COLORS[number % len(SERIES_COLORS)]


def _inset_box(item: _Item, placer: Placer) -> Box:
    room, short = placer.room(item.box), min(item.box.size)
    width, height = (share * short for share in inset_shape(item.plan.overlay, item.panes[0].pane.aspect))
    scale = min(room.width / width, room.height / height, 1)
    return placer.place(
        (max(int(scale * width), 1), max(int(scale * height), 1)), place_of(item.plan.overlay), item.box
    )


def _legend_sprites(shown: ShownPane, placer: Placer) -> Iterator[Sprite]:
    pane, short, theme = shown.pane, min(shown.box.size), shown.theme
    yield from legend_sprites(shown.frame, shown.box, placer, theme)
    if pane.ghosts and pane.is_3d and LEGEND not in map(str.casefold, pane.annotations.hidden):
        entries = ((pane.name, None), *((ghost.name, ghost.color) for ghost in pane.ghosts))
        yield from placer.placed([Sprite(key_image(entries, short, theme), 0, 0)], "bottom_left", shown.box)


def _plain_sprites(item: _Item, time: Fraction, placer: Placer) -> Iterator[Sprite]:
    """Yield an image, a text or the present captions, from their own corner."""
    overlay, short, room = item.plan.overlay, min(item.box.size), placer.room(item.box).size
    if overlay.image:
        yield Sprite(scaled_image(overlay.image, round((overlay.size or _USUAL_IMAGE_SIZE) * short), room), 0, 0)
    text = "\n".join(each.text for each in item.plan.captions if each.start <= time < each.end)
    if overlay.text:
        text = overlay.text.filled(_readouts(item.panes[0].frame))
    if text.strip():
        pixels = overlay.size * short if overlay.size else max(_USUAL_TEXT_SIZE * short, LEAST_TEXT_PIXELS)
        across, _ = shares_of(place_of(overlay))
        yield Sprite(text_panel(text, pixels, overlay.font, overlay.color, room, across, item.theme), 0, 0)


def _readouts(frame: Frame) -> Readouts:
    return {"tick": frame.tick, "time": format_time(int(frame.time + 1e-9)), **frame.readouts}
