"""A film's edit as a page plays it: each take's camera as curves, and what is laid over it."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from replaykit.baking.curves import encode_curves
from replaykit.camera.edit import Edit, FilmSpan
from replaykit.camera.panes import OverlayPlan, PanePlan
from replaykit.camera.script_marks import Hud
from replaykit.camera.script_rigs import Card
from replaykit.camera.shot_cameras import ShotCameras
from replaykit.camera.split_screen import place_of
from replaykit.camera.templates import Template
from replaykit.camera.timeline import Take
from replaykit.core.columns import Floats
from replaykit.core.errors import UsageError, warn
from replaykit.core.progress import Progress
from replaykit.film.images import card_pixels, open_image
from replaykit.film.shown import card_theme
from replaykit.film.theme import LIGHT
from replaykit.film.titles import title_layout
from replaykit.sampling.match import Viewer
from replaykit.scene.camera import Crop
from replaykit.scene.color import TRANSPARENT, Background, Color
from replaykit.scene.subjects import Subject
from replaykit.web.art import image_parcel
from replaykit.web.parcels import Parcels, as_text, floats

_SAMPLES_A_SECOND = 30
_PIXEL = 1 / 4000
"""The error of a camera, as a share of what it sees."""
_INSTANT = Fraction(1, 10**6)
_LARGEST_IMAGE = 1920, 1920


def check_edit(edit: Edit, viewer: Viewer) -> None:
    """Refuse a script that needs what a page does not hold, and name what a page leaves out of any other."""
    left_out: dict[str, None] = {}
    for take in edit.timeline.takes:
        shot = edit.shot(take)
        pane, overlays = shot.panes[0], [each.overlay for each in _overlays_of(edit, take)]
        if pane.source.replay:
            raise UsageError(edit.document.describe(take.key, "a page shows one replay, and any others as its ghosts"))
        if pane.source.viewer != viewer and not take.shot.card:
            raise UsageError(edit.document.describe(take.key, "a page has one view for all its shots; give --view"))
        if pane.ghosts and not pane.is_3d:
            raise UsageError("a page cannot show ghosts in a game's own picture; film them with `compare --ghost`")
        lost = {
            "all but the first pane of a split screen": len(shot.panes) > 1,
            "second cameras": any(each.camera for each in overlays),
            "fonts": any(each.font for each in (*overlays, *take.shot.title, pane.hud) if each),
            "a transparent background": pane.take.shot.background == TRANSPARENT,
            "music": bool(edit.script.audio.music),
        }
        left_out |= dict.fromkeys(name for name, has in lost.items() if has)
    if left_out:
        warn(f"{edit.document.name}: the page leaves out {', '.join(left_out)}; `render` has them")


def templates_of(edit: Edit) -> list[Template]:
    overlays = (each.overlay for take in edit.timeline.takes for each in _overlays_of(edit, take))
    return list(dict.fromkeys(each.text for each in overlays if each.text))


class TakeWriter:
    """It gathers the looks and the ghosts that its takes have, which they name by their places in these lists."""

    def __init__(self, cameras: ShotCameras, parcels: Parcels, characters: set[str]) -> None:
        self._cameras, self._edit, self._parcels, self._characters = cameras, cameras.edit, parcels, characters
        self._templates = templates_of(self._edit)
        self.looks: list[tuple[str, Background | None]] = []
        self.ghosts: list[int] = []

    def takes(self, span: FilmSpan, progress: Progress) -> Iterator[dict[str, Any]]:
        for take in self._edit.timeline.takes_between(*span):
            first, last = take.within(*span) or span
            if first < last:
                yield self._take(take, first, last)
                progress("cameras", round(take.start + last - span[0]), round(span[1] - span[0]))

    def _take(self, take: Take, first: Fraction, last: Fraction) -> dict[str, Any]:
        pane = self._edit.pane(take)
        shot, annotations = pane.take.shot, pane.annotations
        background = None if shot.background == TRANSPARENT else shot.background
        look = shot.look or self._cameras.worlds[0].stage.look, background
        steps = math.ceil((last - first) * _SAMPLES_A_SECOND)
        times = [first + (last - first) * Fraction(step, steps) for step in range(steps + 1)]
        return {
            "start": float(take.start + first),
            "end": float(take.start + last),
            "aspect": pane.aspect,
            "steps": steps,
            "curves": self._curves(take, pane, times),
            "look": _place_in(self.looks, look) if pane.is_3d else 0,
            "card": shot.card and self._card(shot.card),
            "volume": shot.volume * self._edit.script.audio.volume,
            "hud": pane.hud and _hud(pane.hud),
            "hidden": [layer.casefold() for layer in annotations.hidden],
            "names": annotations.names and _subject(annotations.names),
            "trails": [
                {"of": _subject(each.subject), "seconds": each.seconds, "width": each.width, "color": each.color}
                for each in annotations.trails
            ],
            "ghosts": [
                {
                    "replay": 1 + _place_in(self.ghosts, each.source.replay),
                    "name": as_text(each.name),
                    "color": floats(np.divide(each.color, 255)),
                    "opacity": each.opacity,
                }
                for each in pane.ghosts
            ],
            "notes": [*self._titles(take), *self._overlays(take)],
            "plots": [name for each in _overlays_of(self._edit, take) for name in each.overlay.plot or ()],
        }

    def _card(self, card: Card) -> dict[str, Any]:
        image = card.image and image_parcel(self._parcels, card_pixels(card, self._edit.script.video.size), exact=False)
        return {"color": css_color(card.color), "light": card_theme(card) is LIGHT, "image": image}

    def _curves(self, take: Take, pane: PanePlan, times: list[Fraction]) -> dict[str, Any]:
        edit = self._edit
        curves = {
            "time": _curve([[float(edit.timeline.replay_time(pane.take, time))] for time in times], float(_INSTANT)),
            "weight": _curve([[self._weight(take, time)] for time in times], 1 / 256),
        }
        if pane.take.shot.card:
            return curves
        if not pane.is_3d:
            crops = [self._cameras.framing(take, time) for time in times]
            return curves | {"crop": _curve([list(each) for each in crops if isinstance(each, Crop)], _PIXEL)}
        cameras = [self._cameras.at(take, time) for time in times]
        narrowest = min(camera.fov for camera in cameras)
        angles = np.unwrap([(camera.yaw, camera.pitch, camera.roll) for camera in cameras], axis=0)
        nearest = min(min(camera.fov * camera.focus for camera in cameras), 4 * self._cameras.worlds[0].actor_size)
        return curves | {
            "position": _curve([camera.position for camera in cameras], _PIXEL * nearest),
            "angles": _curve(angles, _PIXEL * narrowest),
            "fov": _curve([[camera.fov] for camera in cameras], _PIXEL * narrowest),
            "focus": _curve([[camera.focus] for camera in cameras], _PIXEL * nearest),
        }

    def _weight(self, take: Take, time: Fraction) -> float:
        layers = self._edit.layers(take.start + min(time, take.shown - _INSTANT))
        return sum(layer.weight for layer in layers if layer.take.number == take.number)

    def _titles(self, take: Take) -> Iterator[dict[str, Any]]:
        card, seconds = take.shot.card, self._edit.timeline.seconds
        for title in take.shot.title:
            start = seconds(title.at)
            end = min(start + seconds(title.duration), take.shown) if title.duration else take.shown
            place, size = title_layout(title, card)
            note = self._note(
                "title", take.start + start, take.start + end, place, size, title.color, title.text.strip()
            )
            yield note | {"fades": [bool(start), end < take.duration]}

    def _overlays(self, take: Take) -> Iterator[dict[str, Any]]:
        start, end = take.start, take.start + take.shown
        for overlay, captions, _ in _overlays_of(self._edit, take):
            style = place_of(overlay), overlay.size or (0.12 if overlay.image else 0.04), overlay.color
            for each in captions:
                yield self._note("panel", start + each.start, start + each.end, *style, each.text)
            if overlay.text:
                yield self._note("panel", start, end, *style) | {"template": self._templates.index(overlay.text)}
            if overlay.image:
                image = open_image(overlay.image)
                image.thumbnail(_LARGEST_IMAGE)
                yield self._note("image", start, end, *style) | {
                    "image": image_parcel(self._parcels, np.asarray(image))
                }

    def _note(
        self, kind: str, start: Fraction, end: Fraction, place: str, size: float, color: Color | None, text: str = ""
    ) -> dict[str, Any]:
        self._characters.update(text)
        times = {"start": float(start), "end": float(end)}
        return {"kind": kind, **times, "place": place, "size": size, "color": color and css_color(color), "text": text}


def _overlays_of(edit: Edit, take: Take) -> list[OverlayPlan]:
    shot = edit.shot(take)
    return [*map(OverlayPlan, shot.beside), *shot.overlays, *shot.panes[0].overlays]


def _curve(samples: Floats | list[Any], tolerance: float) -> dict[str, Any]:
    return encode_curves(np.transpose(samples), np.array([0, len(samples)]), np.array([tolerance]))


def _place_in(items: list[Any], item: object) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


def _hud(hud: Hud) -> dict[str, Any]:
    names = None if isinstance(hud.show, bool) else list(hud.show)
    return {"names": names, "place": hud.place, "size": hud.size, "clock": hud.clock, "tick": hud.tick}


def _subject(subject: Subject) -> dict[str, Any]:
    ids = [str(unit) for unit in subject.units if isinstance(unit, int)]
    names = [unit.strip().lower() for unit in subject.units if isinstance(unit, str)]
    return {"kind": subject.kind, "team": subject.number, "ids": ids, "names": names}


def css_color(color: Color) -> str:
    return f"#{bytes(color).hex()}"
