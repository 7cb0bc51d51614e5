"""What keys and the mouse do, as a function from one state to the next."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from replaykit.core.columns import Vector
from replaykit.core.match import Gesture
from replaykit.core.options import Size
from replaykit.player.playhead import Playhead
from replaykit.player.view_rigs import ViewRig
from replaykit.player.viewpoint import Pixel, Viewpoint, Viewport

TIMELINE_HEIGHT, TIMELINE_MARGIN = 56, 16
HELP = (
    ("Space", "Pause, or play"),
    ("Left, Right", "Skip 5 seconds"),
    ("Comma, Full stop", "Step a tick"),
    ("Home, End", "Go to the start, or the end"),
    ("Minus, Equals", "Slower or faster, from 1/8 to 32 times"),
    ("B", "Play backwards, or forwards again"),
    ("Drag, Right drag", "Orbit"),
    ("Shift drag, Middle drag", "Pan"),
    ("Wheel", "Zoom"),
    ("W, A, S, D, Q, E", "Fly"),
    ("Click", "Follow a unit and show its id, or show a point"),
    ("Escape", "Let go of the unit or the circle"),
    ("Tab", "Hand over to the director, or take over again"),
    ("C", "Preview the script, or leave it"),
    ("K", "Add this view and time as a key"),
    ("N", "Start a new shot at this view and time"),
    ("Ctrl F, Ctrl M", "Start a shot that chases the followed unit from this view, or is mounted on it"),
    ("Ctrl L", "Start a shot that stands here, and zooms to hold the followed unit's size"),
    ("Ctrl T", "Start a shot from straight above"),
    ("Ctrl Z", "Undo"),
    ("Ctrl S", "Save the script"),
    ("Ctrl D", "Add names and trails, hide all drawings, or show the game's again"),
    ("P", "Save a still"),
    ("T", "With --take-over, play on from here"),
    ("M", "Mute"),
    ("H", "Help"),
    ("Ctrl Q", "Quit"),
)

_SKIP_SECONDS = 5
_CLICK_PIXELS = 4
_FLIGHTS = {"w": (0, 0, 1), "s": (0, 0, -1), "a": (-1, 0, 0), "d": (1, 0, 0), "q": (0, -1, 0), "e": (0, 1, 0)}
_FLIGHT_SPEED = 0.8
_HELD_WITH = re.compile("ctrl|meta|alt")
_ARROWS = ("left", "right", "up", "down")
_PLAYHEAD_KEYS: dict[str, Callable[[Playhead], Playhead]] = {
    "space": Playhead.toggled,
    "left": lambda head: head.at(head.time - _SKIP_SECONDS),
    "right": lambda head: head.at(head.time + _SKIP_SECONDS),
    ",": lambda head: head.stepped(-1),
    ".": lambda head: head.stepped(1),
    "home": lambda head: head.at(head.start),
    "end": lambda head: head.at(head.end),
    **dict.fromkeys(("-", "[-]", "down"), lambda head: head.geared(-1)),
    **dict.fromkeys(("=", "+", "[+]", "up"), lambda head: head.geared(1)),
    "b": Playhead.reversed,
}

Action = Literal["key", "shot", "undo", "save", "still", "take over", "quit"] | ViewRig
_ACTIONS: dict[str, Action] = {
    "k": "key",
    "n": "shot",
    "ctrl f": "chase",
    "ctrl m": "mount",
    "ctrl l": "zoom",
    "ctrl t": "top",
    "ctrl z": "undo",
    "ctrl s": "save",
    "p": "still",
    "t": "take over",
    "ctrl q": "quit",
}


class KeyEvent(NamedTuple):
    """`name` is pygame's, in lower case, after `ctrl ` if that is held."""

    name: str
    down: bool = True


class Button(NamedTuple):
    name: Literal["left", "middle", "right"]
    down: bool
    pixel: Pixel
    shift: bool = False


class PointerMove(NamedTuple):
    pixel: Pixel


class Wheel(NamedTuple):
    notches: float


Event = KeyEvent | Button | PointerMove | Wheel


class Picked(NamedTuple):
    unit: int | None
    point: Vector | None


Request = Action | Picked | Gesture


class Drag(NamedTuple):
    job: Literal["scrub", "orbit", "pan", "circle"]
    start: Pixel
    clicks: bool
    moved: bool = False


@dataclass(frozen=True)
class PlayerState:
    """What the person has chosen.

    Attributes:
        seated: whether they play.
        circle: the centre and the radius of what they have drawn.
        marks: whether the game's own drawings show, or those with names and trails, or none.
    """

    playhead: Playhead
    viewpoint: Viewpoint
    size: Size
    mode: Literal["free", "director", "script"] = "free"
    following: int | None = None
    seated: bool = False
    circle: tuple[Vector, float] | None = None
    marks: Literal["own", "more", "none"] = "own"
    help: bool = False
    muted: bool = False
    held: frozenset[str] = frozenset()
    pointer: Pixel = (0, 0)
    drag: Drag | None = None

    @property
    def scrubbing(self) -> bool:
        return self.drag is not None and self.drag.job == "scrub"

    def after(self, seconds: float) -> "PlayerState":
        state = self if self.scrubbing else replace(self, playhead=self.playhead.after(seconds))
        if not self.held:
            return state
        way = (_FLIGHT_SPEED * seconds * sum(axis) for axis in zip(*map(_FLIGHTS.__getitem__, self.held), strict=True))
        return replace(state, viewpoint=self.viewpoint.flown(*way), mode="free", following=None)


def handle(state: PlayerState, event: Event, viewport: Viewport) -> tuple[PlayerState, Request | None]:
    match event:
        case KeyEvent():
            return _key(state, event, viewport)
        case Button(down=True):
            return _grab(replace(state, pointer=event.pixel), event), None
        case Button():
            return _release(state, viewport)
        case PointerMove():
            return replace(_dragged(state, event.pixel, viewport), pointer=event.pixel), None
    return replace(state, viewpoint=state.viewpoint.zoomed(event.notches), mode="free"), None


def _key(state: PlayerState, key: KeyEvent, viewport: Viewport) -> tuple[PlayerState, Request | None]:
    name = key.name
    if name in _FLIGHTS and viewport.camera:
        return replace(state, held=state.held | {name} if key.down else state.held - {name}), None
    changed = None if state.seated and name in _ARROWS else _pressed(state, name)
    if changed or name in _ACTIONS:
        return (changed or state, _ACTIONS.get(name)) if key.down else (state, None)
    return state, _gesture(
        state, "press" if key.down else "release", viewport, name
    ) if state.seated and not _HELD_WITH.search(name) else None


def _pressed(state: PlayerState, name: str) -> PlayerState | None:
    if name in _PLAYHEAD_KEYS:
        return replace(state, playhead=_PLAYHEAD_KEYS[name](state.playhead))
    match name:
        case "tab":
            return replace(state, mode="free" if state.mode == "director" else "director", following=None)
        case "c":
            return replace(state, mode="free" if state.mode == "script" else "script", following=None)
        case "escape":
            return replace(state, following=None, circle=None, help=False)
        case "ctrl d":
            return replace(state, marks="more" if state.marks == "own" else "none" if state.marks == "more" else "own")
        case "h":
            return replace(state, help=not state.help)
        case "m":
            return replace(state, muted=not state.muted)
    return None


def _grab(state: PlayerState, button: Button) -> PlayerState:
    left = button.name == "left"
    if left and button.pixel[1] >= state.size[1] - TIMELINE_HEIGHT:
        return _scrubbed(replace(state, drag=Drag("scrub", button.pixel, clicks=False)), button.pixel)
    if button.name == "middle" or button.shift:
        return replace(state, drag=Drag("pan", button.pixel, clicks=False))
    return replace(state, drag=Drag("circle" if left and state.seated else "orbit", button.pixel, clicks=left))


def _dragged(state: PlayerState, pixel: Pixel, viewport: Viewport) -> PlayerState:
    drag = state.drag
    if state.scrubbing:
        return _scrubbed(state, pixel)
    if drag is None or not (drag.moved or math.dist(pixel, drag.start) > _CLICK_PIXELS):
        return state
    state = replace(state, drag=drag._replace(moved=True))
    across, down = ((now - before) / min(state.size) for now, before in zip(pixel, state.pointer, strict=True))
    if drag.job == "orbit":
        return replace(state, viewpoint=state.viewpoint.orbited(across, down), mode="free")
    if drag.job == "pan":
        return replace(state, viewpoint=state.viewpoint.panned(across, down), mode="free", following=None)
    centre, rim = viewport.point_at(drag.start), viewport.point_at(pixel)
    return replace(state, circle=(centre, math.dist(centre, rim))) if centre and rim else state


def _release(state: PlayerState, viewport: Viewport) -> tuple[PlayerState, Request | None]:
    drag, state = state.drag, replace(state, drag=None)
    if drag is None or drag.moved or not drag.clicks:
        return state, None
    if state.seated:
        return replace(state, circle=None), _gesture(state, "click", viewport)
    picked = Picked(viewport.unit_at(drag.start), viewport.point_at(drag.start))
    return state if picked.unit is None else replace(state, following=picked.unit, mode="free"), picked


def _gesture(state: PlayerState, kind: str, viewport: Viewport, key: str = "") -> Gesture:
    centre, radius = state.circle or (None, 0.0)
    return Gesture(kind, viewport.point_at(state.pointer), viewport.unit_at(state.pointer), centre, radius, key)


def _scrubbed(state: PlayerState, pixel: Pixel) -> PlayerState:
    head, share = state.playhead, (pixel[0] - TIMELINE_MARGIN) / (state.size[0] - 2 * TIMELINE_MARGIN)
    return replace(state, playhead=head.at(head.start + share * (head.end - head.start)))
