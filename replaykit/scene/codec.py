"""Scene values as plain data: for simulations in another process, and for the header of a stream of sightings.

The keys listed here are the format. An attribute that is added to a class travels only once it is listed too.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from replaykit.core.errors import warn
from replaykit.core.match import Gesture
from replaykit.scene.batches import Actors, Cues
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
from replaykit.scene.view import View

Value = TypeVar("Value", Actors, Cues, View, Terrain, Model, Team, CueStyle, Stage, Gesture)

KEYS: Mapping[type, Sequence[str]] = {
    Actors: (
        *("model", "positions", "ids", "headings", "rotations", "scales"),
        *("colors", "teams", "phases", "jumped", "healths", "items"),
    ),
    Cues: ("kind", "positions", "ends", "strengths", "teams", "offsets", "durations"),
    View: ("cell_size", "visible", "own", "others", "paths", "readouts"),
    Terrain: ("heights", "cell_size", "colors"),
    Model: ("vertices", "triangles", "colors", "tints", "glows"),
    Team: ("name", "color"),
    CueStyle: ("sound", "effect", "interest"),
    Stage: ("terrain", "sea_level", "sky", "sun", "teams", "models", "cues"),
    Gesture: ("kind", "point", "unit", "center", "radius", "key"),
}


def encode_value(value: object) -> Any:
    """Return a scene value as a mapping, and likewise those inside it. Arrays stay arrays, and paths become text."""
    for kind, keys in KEYS.items():
        if isinstance(value, kind):
            return {key: encode_value(getattr(value, key)) for key in keys}
    if isinstance(value, Mapping):
        return {key: encode_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode_value(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def decode_value(kind: type[Value], data: Mapping[str, Any]) -> Value:
    """Return the value that a mapping describes. Keys that this release does not know are skipped, with a warning."""
    keys = KEYS[kind]
    if unknown := [str(key) for key in data.keys() - set(keys)]:
        _warn_once(f"rk.{kind.__name__} has no {', '.join(map(repr, sorted(unknown))):.200}, so that is skipped")
    arguments = {key: item for key, item in data.items() if key in keys}
    for key in arguments.keys() & _NESTED.get(kind, {}).keys():
        arguments[key] = _NESTED[kind][key](arguments[key])
    return kind(**arguments)


def _decode_if_mapping(kind: type[Value], data: Any) -> Any:
    """A team may be only a name, and a model only a file."""
    return decode_value(kind, data) if isinstance(data, Mapping) else data


def _decode_actors(batches: Iterable[Mapping[str, Any]]) -> list[Actors]:
    return [decode_value(Actors, batch) for batch in batches]


_NESTED: Mapping[type, Mapping[str, Callable[[Any], Any]]] = {
    View: {"own": _decode_actors, "others": _decode_actors},
    Stage: {
        "terrain": lambda terrain: decode_value(Terrain, terrain) if terrain else None,
        "teams": lambda teams: [_decode_if_mapping(Team, team) for team in teams],
        "models": lambda models: {name: _decode_if_mapping(Model, model) for name, model in models.items()},
        "cues": lambda styles: {kind: decode_value(CueStyle, style) for kind, style in styles.items()},
    },
}


@lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    warn(f"{message}; check its spelling, or upgrade replaykit")
