"""Lays out all that goes over a shot's panes, for one frame."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from replaykit.camera.edit import Edit
from replaykit.camera.panes import OverlayPlan, PanePlan
from replaykit.camera.split_screen import inset_shape, place_of
from replaykit.camera.timeline import Take
from replaykit.core.options import Box, Size
from replaykit.film.hud import score_row, score_sprites
from replaykit.film.images import frame_sprites, scaled_image
from replaykit.film.legends import key_image, legend_sprites
from replaykit.film.placing import Placer, box_of, extent, shares_of
from replaykit.film.plot_overlays import PlotOverlays
from replaykit.film.readouts import FilmSeries
from replaykit.film.shown import ShownOverlay, ShownPane
from replaykit.film.theme import LEAST_TEXT_PIXELS, Theme
from replaykit.film.titles import heading_image, text_panel, title_sprites
from replaykit.rendering.layers import Sprite
from replaykit.scene.color import Color, series_color
from replaykit.scene.drawing_tables import LEGEND, Legend

_USUAL_IMAGE_SIZE, _USUAL_TEXT_SIZE = 0.12, 0.04


class Overlaid(NamedTuple):
    """`insets` are the second cameras, and their boxes."""

    sprites: list[Sprite]
    insets: list[tuple[PanePlan, Box]]


class Overlayer:
    """The scores are placed first. Plots, insets, legends, images, text and titles then go where there is room."""

    def __init__(self, edit: Edit, series: FilmSeries, size: Size) -> None:
        self._edit, self._size = edit, size
        self._plots = PlotOverlays(edit, series)

    def lay_out(self, take: Take, time: Fraction, panes: Sequence[ShownPane]) -> Overlaid:
        shot, placer, theme = self._edit.shot(take), Placer(self._size), panes[0].theme
        room = box_of(shot.room, self._size)
        items = [ShownOverlay(plan, room, panes) for plan in shot.overlays]
        items += [ShownOverlay(plan, shown.box, [shown]) for shown in panes for plan in shown.pane.overlays]
        plotted = bool(shot.beside) or any(each.overlay.plot for each in shot.overlays)
        sprites: list[Sprite] = []
        for number, shown in enumerate(panes):
            sprites += self._heading_and_scores(shown, series_color(number) if plotted else None, placer, theme)
        beside = [ShownOverlay(OverlayPlan(each), Box(0, 0, *self._size), panes) for each in shot.beside]
        sprites += self._plots.sprites(beside, placer)
        sprites += self._plots.sprites([item for item in items if item.plan.overlay.plot], placer)
        insets = [(item.plan.inset, _inset_box(item, placer)) for item in items if item.plan.inset]
        for _, box in insets:
            sprites += frame_sprites(box, max(min(self._size) // 400, 1), theme.faint)
        sprites += _legend_sprites(panes, placer)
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
        pane, box, frame, _ = shown
        heading: list[Sprite] = []
        if pane.heading:
            top = box_of(pane.heading.area, self._size).top
            strip = Box(box.left, top, box.width, max(box.top - top, 1))
            if title := pane.heading.title:
                heading.append(Sprite(heading_image(title, color, strip.size, theme), strip.left, strip.top))
            free = strip.width - max([strip.width // 5, *(each.image.width for each in heading)])
            at_top = pane.hud and pane.hud.place == "top"
            if pane.hud and at_top and (row := score_row(pane.hud, frame, (free, round(0.84 * strip.height)), theme)):
                width, height = extent(row)
                corner = strip.right - width, strip.bottom - height - strip.height // 20
                return [*heading, *(each.moved(*corner) for each in row)]
        if not pane.hud:
            return heading
        scores = score_sprites(pane.hud, frame, min(box.size), placer.room(box).size, shown.theme)
        return [*heading, *placer.placed(scores, pane.hud.place, box)]


def _inset_box(item: ShownOverlay, placer: Placer) -> Box:
    room, short = placer.room(item.box), min(item.box.size)
    width, height = (share * short for share in inset_shape(item.plan.overlay, item.panes[0].pane.aspect))
    scale = min(room.width / width, room.height / height, 1)
    return placer.place(
        (max(int(scale * width), 1), max(int(scale * height), 1)), place_of(item.plan.overlay), item.box
    )


def _legend_sprites(panes: Sequence[ShownPane], placer: Placer) -> Iterator[Sprite]:
    """A legend that every pane would have stands only in the last."""
    scales = {
        tuple((each.heading, each.colors, each.limits) for each in shown.frame.drawings.legends) for shown in panes
    }
    for shown in panes:
        pane, legends = shown.pane, shown.frame.drawings.legends
        if len(scales) == 1:
            alike = zip(*(each.frame.drawings.legends for each in panes), strict=True)
            legends = [_merged(some) for some in alike] if shown is panes[-1] else []
        yield from legend_sprites(legends, shown.box, placer, shown.theme)
        if pane.ghosts and pane.is_3d and LEGEND not in map(str.casefold, pane.annotations.hidden):
            entries = ((pane.name, None), *((ghost.name, ghost.color) for ghost in pane.ghosts))
            key = key_image(entries, min(shown.box.size), shown.theme)
            yield from placer.placed([Sprite(key, 0, 0)], "bottom_left", shown.box)


def _merged(legends: Sequence[Legend]) -> Legend:
    return legends[0]._replace(below=any(each.below for each in legends), above=any(each.above for each in legends))


def _plain_sprites(item: ShownOverlay, time: Fraction, placer: Placer) -> Iterator[Sprite]:
    """Yield an image, a text or the present captions, from their own corner."""
    overlay, short, room = item.plan.overlay, min(item.box.size), placer.room(item.box).size
    if overlay.image:
        yield Sprite(scaled_image(overlay.image, round((overlay.size or _USUAL_IMAGE_SIZE) * short), room), 0, 0)
    text = "\n".join(each.text for each in item.plan.captions if each.start <= time < each.end)
    if overlay.text:
        frame = item.panes[0].frame
        text = overlay.text.filled_at(frame.tick, frame.time, frame.readouts)
    if text.strip():
        pixels = overlay.size * short if overlay.size else max(_USUAL_TEXT_SIZE * short, LEAST_TEXT_PIXELS)
        across, _ = shares_of(place_of(overlay))
        yield Sprite(text_panel(text, pixels, overlay.font, overlay.color, room, across, item.theme), 0, 0)
