"""Scene values as plain data: for simulations in another process, and for the header of a stream of sightings.

The keys listed here are the format. An attribute that is added to a class travels only once it is listed too.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, get_args

import numpy as np

from replaykit.core.errors import ContractError, warn
from replaykit.core.match import Gesture
from replaykit.scene.batches import Actors, Cues, Loops
from replaykit.scene.drawings import Drawing, Grid, Labels, Lines
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
from replaykit.scene.view import View, given_others

Value = TypeVar("Value", Actors, Loops, Labels, Lines, Grid, Cues, View, Terrain, Model, Team, CueStyle, Stage, Gesture)

KEYS: Mapping[type, Sequence[str]] = {
    Actors: (
        *("model", "positions", "ids", "headings", "rotations", "scales"),
        *("colors", "teams", "phases", "jumped", "healths", "items"),
        *("names", "clips", "clip_times", "opacities"),
    ),
    Loops: ("sound", "ids", "volumes", "pitches"),
    Labels: ("texts", "positions", "ids", "teams", "colors", "sizes", "offsets", "pinned", "on_top", "layer"),
    Lines: ("paths", "ids", "teams", "colors", "widths", "opacities", "arrows", "on_top", "layer"),
    Grid: ("values", "cell_size", "center", "colormap", "limits", "legend", "on_top", "layer"),
    Cues: ("kind", "positions", "ends", "strengths", "teams", "offsets", "durations"),
    View: ("cell_size", "visible", "own", "others", "paths", "readouts"),
    Terrain: ("heights", "cell_size", "colors"),
    Model: ("vertices", "triangles", "colors", "tints", "glows", "normals", "smooth", "uvs", "texture"),
    Team: ("name", "color"),
    CueStyle: ("sound", "effect", "interest"),
    Stage: (
        *("terrain", "sea_level", "sky", "sun", "teams", "models", "cues"),
        *("scenery", "floor", "up", "actor_size", "kind"),
        *("floor_texture", "floor_tile", "cameras", "hidden"),
    ),
    Gesture: ("kind", "point", "unit", "center", "radius", "key"),
}

_LEFT_OUT: Mapping[str, object] = {
    **dict.fromkeys(("names", "clips", "clip_times", "opacities", "normals", "uvs", "texture", "floor", "actor_size")),
    "kind": None,
    "floor_texture": None,
    "floor_tile": 1.0,
    "cameras": {},
    "hidden": [],
    "smooth": False,
    "scenery": [],
    "up": "y",
}
"""Keys that format 1 lacks are left out while they have these values, so that its readers meet nothing new."""

Drawable = Actors | Loops | Drawing

_DRAWABLES: Mapping[str, type[Drawable]] = {kind.__name__.lower(): kind for kind in get_args(Drawable)}


def encode_value(value: object) -> Any:
    """Return a scene value as a mapping, and likewise those inside it. Arrays stay arrays, and paths become text."""
    for kind, keys in KEYS.items():
        if isinstance(value, kind):
            items = {key: encode_value(getattr(value, key)) for key in keys}
            if isinstance(value, View):  # only the stage can tell which of these are in sight
                items["others"] = encode_value(given_others(value))
            return {key: item for key, item in items.items() if not _is_left_out(key, item)}
    if isinstance(value, Mapping):
        return {key: encode_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode_value(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        return value.tolist()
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


def encode_drawable(value: object) -> Any:
    """Encode one item of a scene. Any but a batch of actors says its `type`."""
    name = next((name for name, kind in _DRAWABLES.items() if isinstance(value, kind)), "actors")
    return encode_value(value) if name == "actors" else encode_value(value) | {"type": name}


def decode_drawable(data: Mapping[str, Any]) -> Drawable:
    if (kind := _DRAWABLES.get(data.get("type", "actors"))) is None:
        raise ContractError(f"a scene has the type {data['type']!r:.40}; choose from {', '.join(_DRAWABLES)}")
    return decode_value(kind, {key: item for key, item in data.items() if key != "type"})  # type: ignore[type-var]


def _is_left_out(key: str, item: object) -> bool:
    return key in _LEFT_OUT and not isinstance(item, np.ndarray) and item == _LEFT_OUT[key]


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
        "scenery": _decode_actors,
    },
}


@lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    warn(f"{message}; check its spelling, or upgrade replaykit")
