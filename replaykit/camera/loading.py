"""Find a script, read it, and say all that is wrong with it at once."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from replaykit.camera.document import Document, Key, ScriptError
from replaykit.camera.script import Script, Shot
from replaykit.camera.script_marks import Hud
from replaykit.camera.script_part import Part, ScriptPart, parts_of
from replaykit.core.errors import suggest
from replaykit.core.paths import shortest

_SPELLINGS = {"colour": "color", "centre": "center", "lookat": "look_at", "titles": "title", "subtitles": "captions"}


@dataclass(frozen=True)
class ParsedScript:
    """A script as far as it could be read. A shot with faults is None, so that the others can still be checked."""

    document: Document
    script: Script | None
    shots: list[Shot | None]

    def with_flags(self, flags: Mapping[str, object]) -> "ParsedScript":
        """Return this with flags in place of the same keys of `video`, and of each shot."""
        if self.script is None:
            return self
        video = _flagged(self.script.video, flags)
        return self.changed(video=video, shots=[_flagged(shot, flags) for shot in self.script.shots])

    def changed(self, **keys: Any) -> "ParsedScript":
        """Return a whole script with other values for some of its keys."""
        assert self.script
        script = self.script.model_copy(update=keys)
        return ParsedScript(self.document, script, list(script.shots))

    def parts(self, kind: type[Part]) -> Iterator[tuple[Key, Part]]:
        """Yield every mapping of one kind that could be read, with the way to it."""
        yield from parts_of(self.script and self.script.video, kind, ("video",))
        yield from parts_of(self.shots, kind, ("shots",))

    def whole(self) -> Script:
        self.document.raise_problems()
        assert self.script, "a script that did not validate has problems"
        return self.script


CameraLike = str | os.PathLike[str] | Mapping[str, Any]


def _flagged(part: Part, flags: Mapping[str, object]) -> Part:
    keys = {name: value for name, value in flags.items() if name in type(part).model_fields}
    if keys.pop("hud", None) is not None and (hud := getattr(part, "hud", None)):
        keys["hud"] = Hud(show=bool(flags["hud"])).over(hud)
    if panes := getattr(part, "split", None):
        keys["split"] = [_flagged(pane, flags) for pane in panes]
    return part.model_copy(update=keys)


def ready_made() -> dict[str, Path]:
    folder = Path(str(files("replaykit_cameras")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def read_script(camera: CameraLike | ParsedScript) -> ParsedScript:
    """Read a file, a ready-made script by its name, or a script's data."""
    if isinstance(camera, ParsedScript):
        return camera
    if isinstance(camera, Mapping):
        return parse_script(Document("the camera script", dict(camera)))
    path = find_script(os.fspath(camera))
    name = path.name if path in ready_made().values() else str(shortest(path))
    return parse_script(Document.parse(Document.source_of(path, name), name, path))


def parse_script(document: Document) -> ParsedScript:
    if not isinstance(document.data, dict):
        raise ScriptError(f"{document.name}: a camera script is a mapping that has a list of `shots`")
    context = {"folder": document.path.parent if document.path else Path(), "contents": {}}
    try:
        script = Script.model_validate(document.data, context=context)
    except ValidationError as error:
        for detail in error.errors():
            key = _as_typed(detail["loc"], document.data, missing=detail["type"] == "missing")
            document.fault(key, _explain(detail))
        shots = document.data.get("shots")
        return ParsedScript(document, None, [_shot(each, context) for each in shots] if isinstance(shots, list) else [])
    return ParsedScript(document, script, list(script.shots))


def find_script(camera: str) -> Path:
    if os.path.isfile(camera):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return Path(camera).absolute()
    known = ready_made()
    if path := known.get(camera.lower().replace("_", "-").replace(" ", "-")):
        return path
    raise ScriptError(
        f"{camera}: there is no such file, and no ready-made camera of that name; {suggest(camera, known)}"
    )


def _shot(data: Any, context: Mapping[str, object]) -> Shot | None:
    try:
        return Shot.model_validate(data, context=context)
    except ValidationError:
        return None


def _as_typed(location: Key, data: Any, *, missing: bool) -> Key:
    """Drop the steps that a short form left out."""
    key: list[str | int] = []
    for step in location[:-1] if missing else location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and isinstance(step, int)):
            key.append(step)
            data = data[step]  # type: ignore[index]
    return tuple(key)


def _explain(detail: ErrorDetails) -> str:
    last = str(detail["loc"][-1]) if detail["loc"] else ""
    match detail["type"]:
        case "value_error":
            return str(detail["ctx"]["error"])
        case "missing":
            return f"it needs `{last}`"
        case "extra_forbidden":
            return _unknown_key(last, detail["loc"][:-1])
        case "model_type" | "dict_type":
            return "give a mapping here, as in {key: value}"
        case "list_type":
            return "give a list here, with a dash before each item"
        case "too_short":
            return "the list is empty"
        case "too_long":
            return (
                f"the list has {detail['ctx']['actual_length']} items, and the limit is {detail['ctx']['max_length']}"
            )
    return detail["msg"]


def _unknown_key(name: str, location: Key) -> str:
    if ":" in name:
        return "unknown key; put a space after the colon"
    if name[:1].isdigit():
        return "unknown key; a comma ends a value here, so write decimals with a point"
    part: type[ScriptPart] = Script
    for step in location:
        if isinstance(step, str):
            part = next(_parts(part.model_fields[step].annotation))
    known = [field.alias or key for key, field in part.model_fields.items()]
    return f"unknown key; {suggest(_SPELLINGS.get(name, name), known)}"


def _parts(annotation: Any) -> Iterator[type[ScriptPart]]:
    if isinstance(annotation, type) and issubclass(annotation, ScriptPart):
        yield annotation
    for inner in get_args(annotation):
        yield from _parts(inner)
