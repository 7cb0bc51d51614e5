"""The camera language. docs/cameras.md is its reference."""

from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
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
    Amount,
    Captions,
    Color,
    ColorOrClear,
    Content,
    Degrees,
    File,
    FrameRate,
    FrameSize,
    GroupOrSwitch,
    Length,
    Limits,
    LookName,
    Names,
    Place,
    QualityName,
    Speed,
    Switch,
    Target,
    TemplateText,
    Text,
    TimeText,
    choice,
    ranged,
)
from replaykit.camera.script_marks import Ghost, Hud, PlaceName, Title, Trails
from replaykit.camera.script_part import ScriptPart, listed
from replaykit.camera.script_rigs import RIGS, Aim, Card, Chase, Follow, Mount, Orbit, Overview, PanKey, PathRig, Top
from replaykit.core.errors import UsageError
from replaykit.core.options import parse_choice
from replaykit.core.times import NO_TIME, Span

TRANSITIONS = ("cut", "dissolve", "fade", "glide")
MAX_PANES = 16
MAX_MUSIC_TRACKS = 100

_BARE_KEYS = ("orbit", "follow", "overview", "top", "chase", "mount")
_OVERLAY_KEYS = {
    "plot": ("title", "limits", "span", "beside", "font"),
    "camera": (),
    "image": (),
    "text": ("color", "font"),
    "captions": ("color", "font"),
}
"""The kinds of overlay, and the keys that each takes beside `place` and `size`."""


class SpeedKey(ScriptPart):
    at: Length = NO_TIME
    speed: Speed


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
        return self.dissolve or self.fade or self.glide or NO_TIME


def _ramp(value: Any) -> Any:
    return value if isinstance(value, list) else [{"speed": value}]


def _trails(value: Any) -> Any:
    """`trails: true` is a trail behind everyone."""
    word = str(value).strip().lower()
    return [{}] if word in ("true", "yes", "on") else [] if word in ("false", "no", "off") else listed(value)


class Appearance(ScriptPart):
    """What may stand under `video`, on a shot, or on a part of one."""

    look: LookName | None = None
    view: Text | None = None
    background: ColorOrClear | None = None
    names: GroupOrSwitch | None = None
    trails: Annotated[
        list[Trails] | None,
        BeforeValidator(_trails, json_schema_input_type=list[Trails] | Trails | bool),
        Field(max_length=8),
    ] = None
    hide: Names | None = None
    show: Names | None = None


class Inset(Appearance):
    """A replay, seen through one rig."""

    replay: File | None = None
    ghosts: Annotated[
        list[Ghost],
        BeforeValidator(listed, json_schema_input_type=list[Ghost] | Ghost),
        Field(max_length=MAX_PANES - 1),
    ] = Field(default_factory=list)

    fixed: Aim | None = None
    path: PathRig | None = None
    orbit: Orbit | None = None
    follow: Follow | None = None
    overview: Overview | None = None
    top: Top | None = None
    chase: Chase | None = None
    mount: Mount | None = None
    pan: Annotated[
        list[PanKey] | None, BeforeValidator(listed, json_schema_input_type=list[PanKey] | PanKey), Field(min_length=1)
    ] = None
    card: Card | None = None

    roll: Degrees = 0
    target_at: Place | None = None
    shake: Shake | None = None
    focus: Target | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_rigs(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: {} if key in _BARE_KEYS and value is None else value for key, value in data.items()}

    @model_validator(mode="after")
    def _one_rig(self) -> Self:
        self._either(*((rig,) for rig in RIGS))
        return self

    @property
    def rig(self) -> str:
        return next((rig for rig in RIGS if getattr(self, rig)), "overview")


class Overlay(ScriptPart):
    """Something laid over a shot. `size` is its height, or its text's, as a share of the picture's shorter side."""

    plot: Names | None = None
    camera: Inset | None = None
    image: Content | None = None
    text: TemplateText | None = None
    captions: Captions | None = None

    place: PlaceName | None = None
    size: Annotated[float, *ranged(0.005, 1, SHARE)] | None = None
    color: Color | None = None
    font: Content | None = None
    title: Text | None = None
    limits: Limits | None = None
    span: Annotated[str, *choice("span", ("match", "shot"))] = "match"
    beside: Switch | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self._either(*((kind,) for kind in _OVERLAY_KEYS))
        if not any(getattr(self, kind) for kind in _OVERLAY_KEYS):
            raise UsageError(f"an overlay needs one of {', '.join(_OVERLAY_KEYS)}")
        if strays := self.model_fields_set - {self.kind, "place", "size", *_OVERLAY_KEYS[self.kind]}:
            raise UsageError(f"`{min(strays)}` does not go with `{self.kind}`")
        if self.beside and (self.place not in (None, "top", "bottom") or (self.size or 0) > 0.45):
            raise UsageError("a plot `beside` the picture is at its top or bottom, with a size of at most 0.45")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in _OVERLAY_KEYS if getattr(self, kind))


Overlays = Annotated[
    list[Overlay] | None, BeforeValidator(listed, json_schema_input_type=list[Overlay] | Overlay), Field(max_length=32)
]


class Pane(Inset):
    """One part of a split screen. It takes its shot's keys, unless it has its own."""

    start: TimeText | None = Field(default=None, alias="from")
    speed: Annotated[
        list[SpeedKey] | None,
        BeforeValidator(_ramp, json_schema_input_type=list[SpeedKey] | float),
        Field(min_length=1),
    ] = None
    title: Annotated[list[Title], BeforeValidator(listed, json_schema_input_type=list[Title] | Title)] = Field(
        default_factory=list
    )
    hud: Hud | None = None
    overlays: Overlays = None


class Shot(Pane):
    """A span of the match, seen through one rig."""

    name: Text = ""
    to: TimeText | None = None
    duration: Length | None = None
    transition: Transition | None = None
    fade_in: Length = NO_TIME
    fade_out: Length = NO_TIME
    split: list[Pane] | None = Field(default=None, min_length=1, max_length=MAX_PANES)
    volume: Amount = 1
    sound: Annotated[str, *choice("sound", ("natural", "stretched"))] = "natural"


class Video(Appearance):
    """The film's settings. Flags win over these."""

    size: FrameSize = (1920, 1080)
    fps: FrameRate = Field(default_factory=lambda: Fraction(30))
    quality: QualityName = "standard"
    hud: Hud = Field(default_factory=Hud)
    overlays: Overlays = None
    shutter: Annotated[float, *ranged(0, 360, DEGREES)] = 180
    aperture: Amount = 1


class Music(ScriptPart):
    """`from` is where in the file to begin, and `at` the film time at which it does."""

    SHORT = "file"
    file: File
    volume: Amount = 1
    start: Length = Field(NO_TIME, alias="from")
    at: Length = NO_TIME
    fade_in: Length = NO_TIME
    fade_out: Length = NO_TIME
    loop: Switch = False


MusicList = Annotated[
    list[Music], Field(max_length=MAX_MUSIC_TRACKS), BeforeValidator(listed, json_schema_input_type=list[Music] | Music)
]


class Audio(ScriptPart):
    """`volume` is that of the match, and `ambience` that of wind and sea. All of `music` is heard together."""

    music: MusicList | None = None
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
