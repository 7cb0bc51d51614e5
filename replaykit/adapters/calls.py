"""How the arguments and the result of each call travel. Both ends of the protocol read this one table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from replaykit.core.match import Command, Gesture
from replaykit.scene.batches import Cues
from replaykit.scene.codec import Value, decode_drawable, decode_value, encode_drawable, encode_value
from replaykit.scene.stage import Stage
from replaykit.scene.view import View


class WireFormat(NamedTuple):
    """From a value to what a message holds, and back."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


class Call(NamedTuple):
    """A method's arguments, in order and by the key that each has in a request, and its result."""

    arguments: Mapping[str, WireFormat]
    result: WireFormat


def _list_of(item: WireFormat) -> WireFormat:
    return WireFormat(lambda values: list(map(item.encode, values)), lambda rows: list(map(item.decode, rows)))


def _scene_value(kind: type[Value]) -> WireFormat:
    return WireFormat(encode_value, partial(decode_value, kind))


_AS_IT_IS = WireFormat(lambda value: value, lambda value: value)
_COMMAND = WireFormat(lambda command: [command.player, command.kind, command.args], lambda row: Command(*row[:3]))
COMMAND_LIST = _list_of(_COMMAND)

OPTIONAL_CALLS = {
    "restore": Call({"state": _AS_IT_IS}, _AS_IT_IS),
    "bot": Call({"player": _AS_IT_IS}, COMMAND_LIST),
    "refuse": Call({"command": _COMMAND}, _AS_IT_IS),
    "violations": Call({}, _AS_IT_IS),
    "control": Call({"player": _AS_IT_IS, "gesture": _scene_value(Gesture)}, COMMAND_LIST),
    "view": Call({"player": _AS_IT_IS}, _scene_value(View)),
    "readouts": Call({}, WireFormat(dict, dict)),
    "lead_actor": Call({}, _AS_IT_IS),
    "picture": Call({}, _AS_IT_IS),
    "resize_picture": Call({"width": _AS_IT_IS, "height": _AS_IT_IS}, WireFormat(lambda _: None, lambda _: None)),
    "scene": Call({}, _list_of(WireFormat(encode_drawable, decode_drawable))),
    "cues": Call({}, _list_of(_scene_value(Cues))),
    "stage": Call({}, _scene_value(Stage)),
}
CALLS = {"step": Call({"commands": COMMAND_LIST}, _AS_IT_IS), "state": Call({}, _AS_IT_IS), **OPTIONAL_CALLS}
