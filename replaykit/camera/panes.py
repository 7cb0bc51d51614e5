"""Works out what each part of a shot shows: its replay, its camera, its ghosts, and what is laid over it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple

from replaykit.camera.captions import Caption
from replaykit.camera.composition import Area
from replaykit.camera.fields import Named
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.script import Appearance, Inset, Overlay, Pane, Shot, Video
from replaykit.camera.script_marks import Ghost, Hud, Title
from replaykit.camera.script_rigs import RIGS
from replaykit.camera.split_screen import (
    aspect_of,
    inset_shape,
    pane_areas,
    place_of,
    room_beside,
    under_heading,
)
from replaykit.camera.targets import follows_actors, group_of, subjects_of
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.digest import digest
from replaykit.core.errors import UsageError, warn
from replaykit.sampling.annotations import Annotations, Trail
from replaykit.sampling.match import MatchInfo, Source
from replaykit.scene.color import Color, series_color
from replaykit.scene.subjects import EVERYONE, MAP, Subject

_CAMERA_KEYS = (*RIGS, "roll", "target_at", "shake", "focus")
_WHOLE = Area(0, 0, 1, 1)


class PaneError(Exception):
    """Its arguments are the way to a fault in the script, and the message."""


class GhostPlan(NamedTuple):
    source: Source
    name: str
    color: Color
    opacity: float


class OverlayPlan(NamedTuple):
    """An overlay, with its captions counted from its take's start, or the pane of its camera."""

    overlay: Overlay
    captions: Sequence[Caption] = ()
    inset: "PanePlan | None" = None


class Heading(NamedTuple):
    """The strip over a pane, and the title that stands in it."""

    area: Area
    title: Title | None


@dataclass(frozen=True)
class PanePlan:
    """One view of a replay. A shot that is not split has just one.

    Attributes:
        take: its shot has the pane's keys, and those of `video` where it had none.
        name: what a plot calls it.
        lane: 0 for a pane on its shot's clock, and a number of its own for any other.
        subjects: what must be tracked, in each replay that it shows or frames. A card has one only for overlays.
        framed: the other replays whose `all` and `map` its camera holds too.
        camera_of: the pane whose camera it shares, if any.
    """

    take: Take
    area: Area
    aspect: float
    source: Source
    name: str
    is_3d: bool
    subjects: Mapping[Source, frozenset[Subject]]
    annotations: Annotations
    ghosts: Sequence[GhostPlan]
    lane: int = 0
    hud: Hud | None = None
    overlays: Sequence[OverlayPlan] = ()
    framed: Sequence[Source] = ()
    camera_of: Take | None = None
    heading: Heading | None = None

    @property
    def shown(self) -> list[Source]:
        """Its own replay and its ghosts'."""
        return [self.source, *(ghost.source for ghost in self.ghosts)] if self.subjects else []


class ShotPlan(NamedTuple):
    """`overlays` lie over all the panes. Those that are `beside` them take strips, and leave them `room`."""

    panes: Sequence[PanePlan]
    overlays: Sequence[OverlayPlan]
    beside: Sequence[Overlay]
    room: Area

    @property
    def all_panes(self) -> Iterator[PanePlan]:
        for pane in self.panes:
            yield pane
            yield from (each.inset for each in pane.overlays if each.inset)


class ShotPlanner:
    def __init__(self, video: Video, timeline: Timeline, replays: ScriptReplays) -> None:
        self._video, self._timeline, self._replays = video, timeline, replays
        self._aspect = video.size[0] / video.size[1]

    def plan(self, take: Take) -> ShotPlan:
        shot = _merged(take.shot, {key: getattr(self._video, key) for key in Appearance.model_fields}, under=True)
        # A shot's overlays join those of `video`, and an empty list shows none.
        usual = [] if shot.overlays == [] else self._video.overlays or []
        if shot.card and not shot.split:
            usual = [each for each in usual if not _needs_match(each)]
        overlays = [self._timed(each, take, take.start) for each in usual]
        overlays += [self._timed(each, take, Fraction(0)) for each in shot.overlays or ()]
        beside = [each.overlay for each in overlays if _is_beside(each.overlay, shot)]
        for_panes = [each for each in overlays if _is_for_panes(each.overlay)]
        whole = [each for each in overlays if each.overlay not in beside and each not in for_panes]
        room = room_beside(beside, self._video.size)
        if not shot.split:
            return ShotPlan([self._pane(replace(take, shot=shot), room, self._aspect, for_panes)], whole, beside, room)
        panes, headed = [], any(map(_heading_of, shot.split))
        for number, cell in enumerate(pane_areas(len(shot.split), room, self._aspect)):
            area = under_heading(cell, self._video.size) if headed else cell
            pane = self._split_pane(take, shot, number, area, for_panes)
            heading = Heading(cell._replace(bottom=area.top), _heading_of(shot.split[number])) if headed else None
            panes.append(replace(pane, heading=heading))
        return ShotPlan(self._on_one_camera(panes, shot.split), whole, beside, room)

    def _timed(self, overlay: Overlay, take: Take, origin: Fraction) -> OverlayPlan:
        """`origin` is the time, in the overlay's captions, at which the take starts."""
        return OverlayPlan(
            overlay, overlay.captions.between(origin, origin + take.shown + 1) if overlay.captions else ()
        )

    def _split_pane(self, take: Take, shot: Shot, number: int, area: Area, overlays: list[OverlayPlan]) -> PanePlan:
        assert shot.split
        keys = shot.split[number]
        own_clock = keys.start is not None or keys.speed is not None
        merged = _merged(shot, {"split": None, "title": [], "start": None} | _given(keys))
        if keys.hud and shot.hud:
            merged = _merged(merged, {"hud": keys.hud.over(shot.hud)})
        pane = self._timeline.pane_of(take, merged, ("split", number), own_clock=own_clock)
        overlays = [] if keys.overlays == [] else overlays
        overlays = overlays + [self._timed(each, take, Fraction(0)) for each in keys.overlays or ()]
        return self._pane(pane, area, self._aspect, overlays, lane=number + 1 if own_clock else 0)

    def _pane(
        self, take: Take, area: Area, whole_aspect: float, overlays: Sequence[OverlayPlan], lane: int = 0
    ) -> PanePlan:
        try:
            pane = replace(self._bare_pane(take, area, aspect_of(area, whole_aspect)), lane=lane)
        except UsageError as error:
            raise PaneError(take.key, str(error)) from None
        if take.shot.card and any(map(_needs_match, take.shot.overlays or ())):
            pane = replace(pane, subjects={pane.source: frozenset()})
        elif take.shot.card:
            return replace(pane, overlays=[each for each in overlays if not _needs_match(each.overlay)])
        placed = [
            each._replace(inset=self._inset(pane, each.overlay, number)) if each.overlay.camera else each
            for number, each in enumerate(overlays)
        ]
        hud = take.shot.hud.over(self._video.hud) if take.shot.hud else self._video.hud
        return replace(pane, hud=None if hud.show is False or take.shot.card else hud, overlays=placed)

    def _inset(self, pane: PanePlan, overlay: Overlay, number: int) -> PanePlan:
        assert overlay.camera
        plain = Shot()
        keys: dict[str, Any] = {key: getattr(plain, key) for key in _CAMERA_KEYS} | {"title": [], "names": None}
        shot = _merged(pane.take.shot, keys | _given(overlay.camera))
        take = self._timeline.pane_of(pane.take, shot, (*pane.take.part, "overlays", number), own_clock=False)
        width, height = inset_shape(overlay, pane.aspect)
        inset = self._pane(take, _WHOLE, width / height, (), pane.lane)
        return replace(inset, hud=None)

    def _bare_pane(self, take: Take, area: Area, aspect: float) -> PanePlan:
        shot, number = take.shot, self._replays.number(take.shot.replay)
        info = self._replays.infos[number]
        source, is_3d = Source(number, info.viewer(shot.view)), not (shot.card or info.draws_itself)
        if shot.pan and not info.draws_itself:
            raise PaneError((*take.key, "pan"), "pan is for games that draw their own picture; use another rig")
        if info.draws_itself and (shot.names or shot.trails):
            warn(f"{info.name}: its game draws its own picture, so there are no actors to give names or trails")
        ghosts = [] if shot.card else [self._ghost(shot, info, *each) for each in enumerate(shot.ghosts)]
        pane = PanePlan(
            take=take,
            area=area,
            aspect=aspect,
            source=source,
            name=shot.title[0].text if take.part and shot.title else PurePath(info.name).stem,
            is_3d=is_3d,
            subjects={} if shot.card else {source: subjects_of(take, info) if is_3d else frozenset()},
            annotations=_annotations(shot, info) if is_3d else Annotations(),
            ghosts=ghosts,
        )
        return _framing(pane, [ghost.source for ghost in ghosts])

    def _ghost(self, shot: Shot, host: MatchInfo, place: int, ghost: Ghost) -> GhostPlan:
        number = self._replays.number(ghost.replay)
        info = self._replays.infos[number]
        alike = self._replays.stages[number] == self._replays.stages[self._replays.number(shot.replay)]
        if not alike and (
            info.draws_itself != host.draws_itself or digest(info.stage.models) != digest(host.stage.models)
        ):
            raise UsageError(
                f"{info.name} cannot be a ghost in {host.name}, since it has other models; show them side by side"
            )
        color = ghost.color or series_color(place + 1)
        return GhostPlan(
            Source(number, info.viewer(shot.view)), ghost.name or PurePath(info.name).stem, color, ghost.opacity
        )

    def _on_one_camera(self, panes: list[PanePlan], keys: Sequence[Pane]) -> list[PanePlan]:
        """Panes of one game that keep their shot's rig and clock share a camera, unless it goes with certain actors."""
        leaders: dict[str, int] = {}
        for number, (pane, own) in enumerate(zip(panes, keys, strict=True)):
            has_own = pane.lane or own.model_fields_set & set(_CAMERA_KEYS) or follows_actors(pane.take.shot)
            info = self._replays.infos[pane.source.replay]
            # Two runs of a robot may end far apart, and one camera would show both as specks.
            goes_with_robot = info.stage.kind == "robot" and bool(pane.subjects.get(pane.source, {MAP}) - {MAP})
            if pane.is_3d and not (has_own or goes_with_robot):
                first = leaders.setdefault(info.simulation, number)
                if first != number:
                    panes[first] = _framing(panes[first], [pane.source, *pane.framed])
                    panes[number] = replace(pane, camera_of=panes[first].take)
        return panes


def _framing(pane: PanePlan, others: Sequence[Source]) -> PanePlan:
    """Return a pane whose camera holds what some other replays show, too."""
    others = [each for each in dict.fromkeys(others) if each not in pane.subjects]
    shared = pane.subjects.get(pane.source, frozenset()) & {EVERYONE, MAP}
    return replace(pane, framed=[*pane.framed, *others], subjects={**pane.subjects, **dict.fromkeys(others, shared)})


def _annotations(shot: Shot, info: MatchInfo) -> Annotations:
    trails = []
    for each in shot.trails or ():
        if not (seconds := float(each.length.at_rate(info.tick_rate))):
            raise UsageError("a trail's length is 0")
        color = each.color and (each.color[0] / 255, each.color[1] / 255, each.color[2] / 255)
        trails.append(Trail(group_of(each.of, info.stage), seconds, each.width, color, float(info.end)))
    names = group_of(shot.names, info.stage) if isinstance(shot.names, Named) else EVERYONE if shot.names else None
    shown = {layer.casefold() for layer in shot.show or ()}
    hidden = [layer for layer in info.stage.hidden if layer.casefold() not in shown]
    return Annotations(names, tuple(trails), (*(shot.hide or ()), *hidden))


def _given(part: Inset) -> dict[str, Any]:
    """Return the keys that a part has. Its rig takes the place of any other."""
    keys = {name: getattr(part, name) for name in sorted(part.model_fields_set)}
    return dict.fromkeys(RIGS) | keys if keys.keys() & set(RIGS) else keys


def _merged(shot: Shot, keys: Mapping[str, Any], *, under: bool = False) -> Shot:
    """Return a shot with some keys over its own, or `under` them."""
    return shot.model_copy(
        update={key: value for key, value in keys.items() if not under or getattr(shot, key) is None}
    )


def _heading_of(pane: Pane) -> Title | None:
    """Return a pane's first title that has no place, size or time of its own."""
    return next((each for each in pane.title if each.model_fields_set <= {"text", "color", "font"}), None)


def _is_for_panes(overlay: Overlay) -> bool:
    """Whether each pane has its own."""
    return bool(overlay.camera or (overlay.text and overlay.text.names))


def _needs_match(overlay: Overlay) -> bool:
    return bool(overlay.plot) or _is_for_panes(overlay)


def _is_beside(overlay: Overlay, shot: Shot) -> bool:
    if overlay.beside is not None:
        return overlay.beside
    return bool(overlay.plot and shot.split) and place_of(overlay) in ("top", "bottom") and (overlay.size or 0) <= 0.45
