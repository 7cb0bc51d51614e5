"""The camera language. docs/cameras.md is its reference."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidatorFunctionWrapHandler,
    model_validator,
)
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import CoreSchema, WithDefaultSchema

from replaykit.camera.fields import (
    DEGREES,
    SHARE,
    TARGET_KEYS,
    TIMES,
    Amount,
    Angles,
    Color,
    Content,
    Degrees,
    Distances,
    Ease,
    File,
    Fov,
    FrameRate,
    FrameSize,
    Heights,
    Length,
    LookName,
    Named,
    OneActor,
    Pitch,
    Pitches,
    Place,
    Point,
    Point2,
    QualityName,
    Smoothing,
    Spans,
    Speed,
    Switch,
    Target,
    Text,
    TimeText,
    Zooms,
    choice,
    ranged,
)
from replaykit.core.errors import UsageError
from replaykit.core.options import parse_choice
from replaykit.core.times import Span

RIGS = ("fixed", "path", "orbit", "follow", "overview", "top", "chase", "mount", "pan", "card")
TRANSITIONS = ("cut", "dissolve", "fade", "glide")
PLACES = ("center", "top", "bottom", "top_left", "top_right", "bottom_left", "bottom_right")
USUAL_FOV = 45.0

_NO_TIME = Span()
_BARE_RIGS = ("orbit", "follow", "overview", "top", "chase", "mount")


class ScriptPart(BaseModel):
    """A mapping in a script. One with a `SHORT` key may be written as that key's value alone."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    SHORT: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _lengthen(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {cls.SHORT: data} if cls.SHORT else data
        return (
            {cls.SHORT: data}
            if cls.SHORT in ("around", "of", "target") and data.keys() & set(TARGET_KEYS) and len(data) == 1
            else data
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        long = handler.resolve_ref_schema(schema)
        if cls.SHORT and "properties" in long:
            forms = [dict(long), long["properties"][cls.SHORT]]
            long.clear()
            long["anyOf"] = forms
        return schema

    def _either(self, *groups: tuple[str, ...]) -> None:
        given = [names[0] for group in groups if (names := [name for name in group if name in self.model_fields_set])]
        if len(given) > 1:
            raise UsageError(f"give either {given[0]} or {given[1]}, not both")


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
    """Is fixed to one actor. `offset`, `yaw` and `pitch` are in the actor's own axes."""

    SHORT = "target"
    target: OneActor = Named("hero")
    offset: Point | None = None
    look_at: Target | None = None
    yaw: Degrees | None = None
    pitch: Pitch | None = None
    fov: Fov = 65
    smoothing: Smoothing = 0

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        self._either(("look_at",), ("yaw", "pitch"))
        return self


class PanKey(ScriptPart):
    """A view of a game's own picture. `center` runs from [0, 0] at the top left to [1, 1]."""

    at: Length = _NO_TIME
    center: Point2 | None = None
    zoom: Annotated[float, *ranged(1, 1000, TIMES)] | None = None
    ease: Ease = "linear"


class Card(ScriptPart):
    """A plain colour or an image, in place of the match."""

    SHORT = "color"
    color: Color = (0, 0, 0)
    image: Content | None = None


class SpeedKey(ScriptPart):
    at: Length = _NO_TIME
    speed: Speed


class Title(ScriptPart):
    """Text over a shot. `size` is its height as a share of the picture's shorter side."""

    SHORT = "text"
    text: Text
    at: Length = _NO_TIME
    duration: Length | None = None
    place: Annotated[str, *choice("place", PLACES)] | None = None
    size: Annotated[float, *ranged(0.005, 0.5, SHARE)] | None = None
    color: Color = (255, 255, 255)
    font: Content | None = None


class Shake(ScriptPart):
    """A hand-held wobble of `amount` degrees, and a jolt from nearby explosions."""

    SHORT = "amount"
    amount: Annotated[float, *ranged(0, 30, DEGREES)] = 0
    blasts: Amount = 0
    seed: Annotated[float, *ranged(0, 1e9)] = 0


class Transition(ScriptPart):
    """How a shot takes over from the one before, and how long that takes."""

    cut: Length | None = None
    dissolve: Length | None = None
    fade: Length | None = None
    glide: Length | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _one_kind(cls, data: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        transition = handler(data if isinstance(data, dict) else {parse_choice(data, TRANSITIONS, "transition"): "1s"})
        if len(transition.model_fields_set) != 1:
            raise UsageError("give one kind and its length, as in {dissolve: 0.5s}")
        return transition

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [handler(core_schema), {"enum": list(TRANSITIONS)}]}

    @property
    def kind(self) -> str:
        return next(iter(self.model_fields_set))

    @property
    def length(self) -> Span:
        return self.dissolve or self.fade or self.glide or _NO_TIME


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _ramp(value: Any) -> Any:
    return value if isinstance(value, list) else [{"speed": value}]


class Shot(ScriptPart):
    """A span of the match, seen through one rig."""

    name: Text = ""
    start: TimeText | None = Field(None, alias="from")
    to: TimeText | None = None
    duration: Length | None = None
    speed: Annotated[
        list[SpeedKey] | None,
        BeforeValidator(_ramp, json_schema_input_type=list[SpeedKey] | float),
        Field(min_length=1),
    ] = None
    transition: Transition | None = None
    fade_in: Length = _NO_TIME
    fade_out: Length = _NO_TIME

    fixed: Aim | None = None
    path: PathRig | None = None
    orbit: Orbit | None = None
    follow: Follow | None = None
    overview: Overview | None = None
    top: Top | None = None
    chase: Chase | None = None
    mount: Mount | None = None
    pan: Annotated[
        list[PanKey] | None, BeforeValidator(_listed, json_schema_input_type=list[PanKey] | PanKey), Field(min_length=1)
    ] = None
    card: Card | None = None

    roll: Degrees = 0
    target_at: Place | None = None
    shake: Shake | None = None
    focus: Target | None = None
    title: Annotated[list[Title], BeforeValidator(_listed, json_schema_input_type=list[Title] | Title)] = []
    look: LookName | None = None
    hud: Switch | None = None
    view: Text | None = None
    volume: Amount = 1
    sound: Annotated[str, *choice("sound", ("natural", "stretched"))] = "natural"

    @model_validator(mode="before")
    @classmethod
    def _bare_rigs(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: {} if key in _BARE_RIGS and value is None else value for key, value in data.items()}

    @model_validator(mode="after")
    def _one_rig(self) -> Self:
        self._either(*((rig,) for rig in RIGS))
        return self

    @property
    def files(self) -> list[Path]:
        contents = [self.card.image if self.card else None, *(each.font for each in self.title)]
        return [content.path for content in contents if content]

    @property
    def rig(self) -> str:
        return next((rig for rig in RIGS if getattr(self, rig)), "overview")


class Video(ScriptPart):
    """The film's settings. Flags win over these."""

    size: FrameSize = (1920, 1080)
    fps: FrameRate = Field(default_factory=lambda: Fraction(30))
    quality: QualityName = "standard"
    look: LookName | None = None
    hud: Switch = True
    view: Text | None = None
    shutter: Annotated[float, *ranged(0, 360, DEGREES)] = 180
    aperture: Amount = 1


class Music(ScriptPart):
    """`from` is where in the file to begin, and `at` the film time at which it does."""

    SHORT = "file"
    file: File
    volume: Amount = 1
    start: Length = Field(_NO_TIME, alias="from")
    at: Length = _NO_TIME
    fade_in: Length = _NO_TIME
    fade_out: Length = _NO_TIME
    loop: Switch = False


class Audio(ScriptPart):
    """`volume` is that of the match, and `ambience` that of wind and sea."""

    music: Music | None = None
    volume: Amount = 1
    ambience: Amount = 1


class Script(ScriptPart):
    """A replaykit camera script. `anchors` is a place for YAML anchors, and means nothing itself."""

    video: Video = Field(default_factory=Video)
    audio: Audio = Field(default_factory=Audio)
    anchors: Any = None
    shots: list[Shot] = Field(min_length=1)


class _Schema(GenerateJsonSchema):
    """Leaves out defaults, which are held in their read form and not as they are typed."""

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


def json_schema() -> dict[str, Any]:
    return {"$schema": _Schema.schema_dialect, **Script.model_json_schema(schema_generator=_Schema)}
