"""The kinds of value in a script. Each reads the ways that people write it, and describes itself to editors."""

import math
import os
import re
from collections.abc import Callable, Collection
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

from PIL import ImageColor
from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from replaykit.analysis.poses import MAX_SMOOTHING_SECONDS
from replaykit.assets.files import FileContent
from replaykit.camera.captions import CaptionFile, read_captions
from replaykit.camera.curves import EASES
from replaykit.camera.templates import Template
from replaykit.core.columns import Vector
from replaykit.core.errors import UsageError, suggest
from replaykit.core.options import LOOKS, QUALITIES, Size, parse_choice, parse_fps, parse_size
from replaykit.core.paths import shortest
from replaykit.core.times import Span, parse_span
from replaykit.scene.color import TRANSPARENT, Background
from replaykit.scene.subjects import ONE_ACTOR, Unit

_LARGEST = 1e9
_NUMBER = {"type": "number"}
_NUMBER_OR_TEXT = {"type": ["number", "string"]}
_POINT = {"type": "array", "items": _NUMBER, "minItems": 3, "maxItems": 3}
_UNIT = {"type": ["integer", "string"]}
_WORDS = ("all", "action", "leader", "hero", "map")
_SWITCHES = ("true", "false", "yes", "no", "on", "off")
_MOST_UNITS = 256

TARGET_KEYS = ("unit", "units", "team")


class Named(NamedTuple):
    """A target that is not a point: one of `_WORDS`, a `team` by number or name, or a `unit` or some `units`."""

    kind: str
    team: str = ""
    units: tuple[Unit, ...] = ()


def _kind(read: Callable[[Any], Any], schema: dict[str, Any]) -> tuple[PlainValidator, WithJsonSchema]:
    return PlainValidator(lambda value: read(_given(value))), WithJsonSchema(schema)


def _given(value: Any) -> Any:
    if value is None:
        raise UsageError("it has no value; a # starts a comment, so put a value such as '#ff0000' in quotes")
    return value


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise UsageError(f"give one value here, not a {'list' if isinstance(value, list) else 'mapping'}")
    return str(value)


def number(value: Any, low: float = -_LARGEST, high: float = _LARGEST, units: str = "") -> float:
    """Read a finite number. `units` is a pattern for what may follow it."""
    text = re.sub(rf"\s*({units})$", "", _text(_given(value)).strip().lower()).replace("\u2212", "-")
    if re.search(r"\d,\d", text):
        raise UsageError(f"{value!r} has a comma; write decimals with a point, and no separator for thousands")
    if re.fullmatch(r"[-+.]*(nan|inf|infinity)", text):
        raise UsageError(f"{value} is not a finite number")
    try:
        top, slash, bottom = text.removesuffix("%").partition("/")
        result = float(top) / (float(bottom) if slash else 1) / (100 if text.endswith("%") and "%" in units else 1)
    except (ValueError, ZeroDivisionError):
        result = math.nan
    if not math.isfinite(result) or (text.endswith("%") and "%" not in units):
        unit = re.fullmatch(r"[-+]?[\d.]+\s*([^\d\s.]+)", text)
        raise UsageError(
            f"{value!r} " + (f"has the unknown unit {unit[1]!r}; give a plain number" if unit else "is not a number")
        )
    if not low <= result <= high:
        raise UsageError(f"{value} is out of range; give from {low:g} to {high:g}")
    return result


def ranged(low: float, high: float, units: str = "") -> tuple[PlainValidator, WithJsonSchema]:
    return _kind(lambda value: number(value, low, high, units), _NUMBER | {"minimum": low, "maximum": high})


def sweeping(low: float, high: float, units: str = "") -> tuple[PlainValidator, WithJsonSchema]:
    """A number, or the two that it goes between during a shot."""

    def read(value: Any) -> tuple[float, float]:
        ends = value if isinstance(value, list) else [value, value]
        if len(ends) != 2:
            raise UsageError("give one number, or [first, last] for one that changes during the shot")
        return number(ends[0], low, high, units), number(ends[1], low, high, units)

    return _kind(read, {"anyOf": [_NUMBER, _POINT | {"minItems": 2, "maxItems": 2}]})


def choice(noun: str, choices: Collection[str]) -> tuple[PlainValidator, WithJsonSchema]:
    return _kind(lambda value: parse_choice(_text(value), choices, noun), {"enum": list(choices)})


def _coordinates(value: Any, names: str) -> tuple[float, ...]:
    if not isinstance(value, list | tuple) or len(value) != len(names):
        hint = "; write decimals with a point" if isinstance(value, list) and len(value) > len(names) else ""
        raise UsageError(f"give {len(names)} numbers, as in [{', '.join(names)}]{hint}")
    return tuple(number(each, units="m") for each in value)


def _target(value: Any) -> Named | tuple[float, ...]:
    if isinstance(value, list | tuple):
        return _coordinates(value, "xyz")
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return Named(value.strip().lower())
    if isinstance(value, dict) and len(value) == 1 and (kind := next(iter(value))) in TARGET_KEYS:
        given = _given(value[kind])
        if kind == "team":
            return Named(kind, _text(given).strip())
        if kind == "unit" and isinstance(given, list):
            raise UsageError("`unit` takes one id or name; for several, write {units: [Ann, Bo]}")
        if kind == "units" and not (isinstance(given, list | tuple) and 0 < len(given) <= _MOST_UNITS):
            raise UsageError(f"`units` takes a list of 1 to {_MOST_UNITS} ids or names, as in {{units: [Ann, Bo]}}")
        return Named(kind, units=tuple(map(_unit, given if kind == "units" else [given])))
    word = str(next(iter(value), "") if isinstance(value, dict) else value)
    near = suggest(word, TARGET_KEYS if isinstance(value, dict) else _WORDS)
    message = f"a target is [x, y, z], {{unit: id or name}}, {{units: [...]}}, {{team: name}}, {', '.join(_WORDS)}"
    if ":" in word:
        message += "; put a space after the colon"
    elif near.endswith("?"):
        message += f"; {near}"
    raise UsageError(message)


def _unit(value: Any) -> Unit:
    text = _text(_given(value)).strip()
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    if not text or re.fullmatch(r"[-+]?[0-9][0-9.,e]*", text):
        raise UsageError(f"a unit's id is a whole number, not {text!r}")
    return text


def _one_actor(value: Any) -> Named:
    target = _target(value)
    if not (isinstance(target, Named) and target.kind in ONE_ACTOR):
        raise UsageError("this rig moves with one actor; give {unit: id or name}, leader or hero, or use `follow`")
    return target


def _smoothing(value: Any) -> float:
    milliseconds = _text(value).strip().lower().removesuffix("ms")
    if milliseconds != _text(value).strip().lower():
        return number(milliseconds, 0, 1000 * MAX_SMOOTHING_SECONDS) / 1000
    return number(value, 0, MAX_SMOOTHING_SECONDS, "s|secs?|seconds?")


def _place(value: Any) -> tuple[float, ...]:
    return tuple(number(each, 0, 1) for each in _coordinates(value, "xy"))


def _keyed(keys: dict[str, Any]) -> dict[str, Any]:
    """Return the schema of a mapping with just one of some keys."""
    return {"type": "object", "properties": keys, "additionalProperties": False, "minProperties": 1, "maxProperties": 1}


def _color(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple):
        return tuple(round(255 * number(each, 0, 1)) for each in _coordinates(list(value), "rgb"))
    if _is_transparent(value):
        raise UsageError("only a background can be transparent; give an opaque colour")
    try:
        red, green, blue, *alpha = ImageColor.getrgb(_text(value).strip())
    except ValueError:
        near = suggest(_text(value), [*ImageColor.colormap, "transparent"])
        raise UsageError(
            f"{value!r} is not a colour; {near if near.endswith('?') else 'give a name, or #rrggbb in quotes'}"
        ) from None
    if alpha not in ([], [255]) or max(red, green, blue) > 255:
        raise UsageError(f"{value!r} is not an opaque colour; give a name, or #rrggbb in quotes")
    return red, green, blue


def parse_background(value: Any) -> tuple[int, ...]:
    return TRANSPARENT if _is_transparent(value) else _color(value)


def _is_transparent(value: Any) -> bool:
    return str(value).strip().lower() in ("transparent", "none")


def _switch(value: Any) -> bool:
    return parse_choice(_text(value), _SWITCHES, "setting") in ("true", "yes", "on")


def _file(value: Any, info: ValidationInfo) -> Path:
    path = Path((info.context or {}).get("folder", "")) / os.path.expanduser(_text(_given(value)).replace("\\", "/"))  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        raise UsageError(f"there is no file {shortest(path)}; names are relative to the script")
    return path.absolute()


def _content(value: Any, info: ValidationInfo) -> FileContent:
    """Many titles may share a font, which is then read only once."""
    path, known = _file(value, info), (info.context or {}).get("contents", {})
    if path not in known:
        known[path] = FileContent.read(path)
    return cast(FileContent, known[path])


def _captions(value: Any, info: ValidationInfo) -> CaptionFile:
    return read_captions(_content(value, info))


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_text(_given(each)) for each in (value if isinstance(value, list) else [value])))


def _group(value: Any) -> Named:
    target = _target(value)
    if not isinstance(target, Named) or target.kind in ("action", "map", "hero"):
        raise UsageError("say which actors: all, leader, {team: name}, {unit: id or name} or {units: [...]}")
    return target


def _or_switch(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: _switch(value) if str(value).strip().lower() in _SWITCHES else read(value)


def _readouts(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise UsageError(f"give true, false, or a list of readouts, as in [{_text(value)}]")
    return _names(value)


def _limits(value: Any) -> tuple[float, float]:
    if not isinstance(value, list) or len(value) != 2:
        raise UsageError("give two numbers, as in [0, 100]")
    low, high = (number(each, -1e300, 1e300) for each in value)
    if low >= high:
        raise UsageError("give the lower number first")
    return low, high


def _template(value: Any) -> Template:
    if isinstance(value, dict):
        raise UsageError('put a text that begins with a brace in quotes, as in "{lap}"')
    return Template.parse(_text(value))


DEGREES, METRES, TIMES, SHARE = "\u00b0|deg|degrees?", "m|metres?|meters?", "x|\u00d7|(?=%)", "(?=%)"

Text = Annotated[str, *_kind(_text, _NUMBER_OR_TEXT)]
Switch = Annotated[bool, *_kind(_switch, {"type": "boolean"})]
TimeText = Annotated[str, *_kind(_text, _NUMBER_OR_TEXT)]
"""A replay time, which may name a marker, and so is read when the replay is at hand."""
Length = Annotated[Span, *_kind(lambda value: parse_span(_text(value)), _NUMBER_OR_TEXT)]
Degrees = Annotated[float, *ranged(-1e6, 1e6, DEGREES)]
Pitch = Annotated[float, *ranged(-90, 90, DEGREES)]
Fov = Annotated[float, *ranged(1, 160, DEGREES)]
Speed = Annotated[float, *ranged(-10_000, 10_000, TIMES)]
Amount = Annotated[float, *ranged(0, 10, SHARE)]
Smoothing = Annotated[float, *_kind(_smoothing, _NUMBER_OR_TEXT)]
Distances = Annotated[tuple[float, float], *sweeping(0, _LARGEST, METRES)]
Heights = Annotated[tuple[float, float], *sweeping(-_LARGEST, _LARGEST, METRES)]
Pitches = Annotated[tuple[float, float], *sweeping(-90, 90, DEGREES)]
Angles = Annotated[tuple[float, float], *sweeping(-1e6, 1e6, DEGREES)]
Spans = Annotated[tuple[float, float], *sweeping(1e-6, _LARGEST, METRES)]
Zooms = Annotated[tuple[float, float], *sweeping(0.01, 1000, TIMES)]
Point = Annotated[Vector, *_kind(lambda value: _coordinates(value, "xyz"), _POINT)]
Point2 = Annotated[
    tuple[float, float], *_kind(lambda value: _coordinates(value, "xy"), _POINT | {"minItems": 2, "maxItems": 2})
]
Place = Annotated[tuple[float, float], *_kind(_place, _POINT | {"minItems": 2, "maxItems": 2})]
_GROUP = _keyed({"unit": _UNIT, "units": {"type": "array", "items": _UNIT, "minItems": 1}, "team": _UNIT})
Target = Annotated[Named | Vector, *_kind(_target, {"anyOf": [_POINT, {"enum": list(_WORDS)}, _GROUP]})]
OneActor = Annotated[Named, *_kind(_one_actor, {"anyOf": [{"enum": ["leader", "hero"]}, _keyed({"unit": _UNIT})]})]
Color = Annotated[tuple[int, int, int], *_kind(_color, {"anyOf": [{"type": "string"}, _POINT]})]
ColorOrClear = Annotated[Background, *_kind(parse_background, {"anyOf": [{"type": "string"}, _POINT]})]
File = Annotated[Path, PlainValidator(_file), WithJsonSchema({"type": "string"})]
Content = Annotated[FileContent, PlainValidator(_content), WithJsonSchema({"type": "string"})]
Captions = Annotated[CaptionFile, PlainValidator(_captions), WithJsonSchema({"type": "string"})]
TemplateText = Annotated[Template, *_kind(_template, _NUMBER_OR_TEXT)]
_TEXTS = {"type": "array", "items": _NUMBER_OR_TEXT}
Names = Annotated[tuple[str, ...], *_kind(_names, {"anyOf": [_NUMBER_OR_TEXT, _TEXTS]})]
NamesOrSwitch = Annotated[
    bool | tuple[str, ...], *_kind(_or_switch(_readouts), {"anyOf": [{"type": "boolean"}, _TEXTS]})
]
_ACTORS = [{"enum": ["all", "leader"]}, _GROUP]
Group = Annotated[Named, *_kind(_group, {"anyOf": _ACTORS})]
GroupOrSwitch = Annotated[bool | Named, *_kind(_or_switch(_group), {"anyOf": [{"type": "boolean"}, *_ACTORS]})]
Limits = Annotated[tuple[float, float], *_kind(_limits, _POINT | {"minItems": 2, "maxItems": 2})]
Ease = Annotated[str, *choice("ease", EASES)]
LookName = Annotated[str, *choice("look", LOOKS)]
QualityName = Annotated[str, *choice("quality", QUALITIES)]
FrameSize = Annotated[Size, *_kind(parse_size, {"type": ["string", "array"]})]
FrameRate = Annotated[Fraction, *_kind(parse_fps, _NUMBER_OR_TEXT)]
