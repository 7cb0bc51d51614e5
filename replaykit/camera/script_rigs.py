"""The keys of each rig in a script."""

from typing import Annotated, Self

from pydantic import (
    Field,
    model_validator,
)

from replaykit.camera.fields import (
    SHARE,
    TIMES,
    Angles,
    Color,
    Content,
    Degrees,
    Distances,
    Ease,
    Fov,
    Heights,
    Length,
    Named,
    OneActor,
    Pitch,
    Pitches,
    Point,
    Point2,
    Smoothing,
    Spans,
    Switch,
    Target,
    Text,
    Zooms,
    choice,
    ranged,
)
from replaykit.camera.script_part import ScriptPart
from replaykit.core.times import NO_TIME

RIGS = ("fixed", "path", "orbit", "follow", "overview", "top", "chase", "mount", "pan", "card")
USUAL_FOV = 45.0


class Aim(ScriptPart):
    """Where a camera stands and looks. With `fill`, it zooms until its target spans that share of the shorter side."""

    position: Point
    look_at: Target | None = None
    yaw: Degrees | None = None
    pitch: Pitch | None = None
    fov: Fov | None = None
    fill: Annotated[float, *ranged(0.01, 4, SHARE)] | None = None
    roll: Degrees | None = None

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        self._either(("fov",), ("fill",))
        self._either(("fill",), ("yaw", "pitch"))
        self._either(("look_at",), ("yaw", "pitch"))
        return self


class PathKey(Aim):
    """What a key leaves out, it keeps from the key before. `turns` and `ease` shape the way to it."""

    at: Length
    turns: Annotated[float, *ranged(-1000, 1000)] = 0
    ease: Ease = "linear"


class PathRig(ScriptPart):
    """A curve through keys. With `within`, positions count that target's radii from its centre.

    `up` is that of the keys' positions, for a path that serves any game. By default it is the game's own.
    """

    SHORT = "keys"
    keys: list[PathKey] = Field(min_length=1)
    constant_speed: Switch = False
    ease: Ease = "linear"
    within: Target | None = None
    up: Annotated[str, *choice("axis", ("y", "z"))] | None = None


class Framing(ScriptPart):
    """What the rigs that fit themselves to a target share."""

    zoom: Zooms = (1, 1)
    pitch: Pitches | None = None
    fov: Fov = USUAL_FOV
    ease: Ease = "linear"


class Raised(Framing):
    """A rig that may be given a `height` above its target, in place of a pitch."""

    height: Heights | None = None

    @model_validator(mode="after")
    def _one_height(self) -> Self:
        self._either(("height",), ("pitch",))
        return self


class Orbit(Raised):
    """Circles a target. At a `start` of 0 the camera is on its +z side, or with z up, on its +x side."""

    SHORT = "around"
    around: Target = Named("action")
    radius: Distances | None = None
    start: Degrees | None = None
    degrees: Degrees | None = None


class Follow(Raised):
    """Rides with a target. At an `angle` of 0 the camera is behind it."""

    SHORT = "target"
    target: Target = Named("action")
    distance: Distances | None = None
    angle: Degrees = 20


class Overview(Framing):
    """Holds the whole of a target in view."""

    SHORT = "of"
    of: Target = Named("all")
    yaw: Degrees | None = None


class Top(ScriptPart):
    """Looks straight down, with no perspective and the map upright. `span` is metres across the shorter side."""

    SHORT = "of"
    of: Target = Named("all")
    span: Spans | None = None
    zoom: Zooms = (1, 1)
    yaw: Degrees | None = None
    ease: Ease = "linear"


class Chase(Raised):
    """Stays behind one actor, or at an `angle` from there. It looks `look_ahead` times its distance past the actor."""

    SHORT = "target"
    target: OneActor = Named("hero")
    distance: Distances | None = None
    angle: Angles = (0, 0)
    look_ahead: Annotated[float, *ranged(0, 5, SHARE)] = 0.5
    smoothing: Smoothing = 0.3
    fov: Fov = 55


class Mount(ScriptPart):
    """Is fixed to one actor. `offset`, `yaw` and `pitch` are in the actor's own axes.

    Or it looks through a `camera` of the game's own.
    """

    SHORT = "target"
    target: OneActor = Named("hero")
    camera: Text | None = None
    offset: Point | None = None
    look_at: Target | None = None
    yaw: Degrees | None = None
    pitch: Pitch | None = None
    fov: Fov = 65
    smoothing: Smoothing = 0

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        self._either(("look_at",), ("yaw", "pitch"))
        self._either(("camera",), ("target",))
        return self

    @property
    def carrier(self) -> Named:
        return self.target if self.camera is None else Named("camera", units=(self.camera,))


class PanKey(ScriptPart):
    """A view of a game's own picture. `center` runs from [0, 0] at the top left to [1, 1]."""

    at: Length = NO_TIME
    center: Point2 | None = None
    zoom: Annotated[float, *ranged(1, 1000, TIMES)] | None = None
    ease: Ease = "linear"


class Card(ScriptPart):
    """A plain colour or an image, in place of the match."""

    SHORT = "color"
    color: Color = (0, 0, 0)
    image: Content | None = None
