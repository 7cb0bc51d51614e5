"""Messages between the kit and a simulation in another process. docs/protocol.md specifies them."""

import os
from collections.abc import Iterable
from io import BufferedIOBase
from typing import Any

from replaykit.core.match import Command
from replaykit.core.packing import pack, unpack
from replaykit.scene.batches import Actors
from replaykit.scene.stage import CueStyle, Model, Stage, Team, Terrain
from replaykit.scene.view import View

PROTOCOL_VERSION = 1
MAGIC = b"RKSIM\r\n\x00"
MAX_MESSAGE_BYTES = 2**27
"""Any four characters of text, read as a length, are over this. So stray output is told from a message at once."""


class StrayOutputError(ValueError):
    """What came is not a message."""

    def __init__(self, data: bytes) -> None:
        super().__init__(repr(data[:200].decode(errors="replace")))


def send(stream: BufferedIOBase, message: dict[str, Any]) -> None:
    body = pack(message)
    stream.write(len(body).to_bytes(4, "little") + body)
    stream.flush()


def receive(stream: BufferedIOBase) -> dict[str, Any]:
    """Raises EOFError if the other end has gone, and ValueError if it talks nonsense."""
    length = int.from_bytes(head := _exactly(stream, 4), "little")
    if length > MAX_MESSAGE_BYTES:
        raise StrayOutputError(head + stream.read1(200))
    if not isinstance(message := unpack(_exactly(stream, length)), dict):
        raise ValueError("a message is not a mapping")
    return message


def receive_magic(stream: BufferedIOBase) -> None:
    """Read a byte at a time, so that even a short line of text is caught without waiting."""
    for count, byte in enumerate(MAGIC):
        if (got := _exactly(stream, 1))[0] != byte:
            raise StrayOutputError(MAGIC[:count] + got + stream.read1(200))


def commands_out(commands: Iterable[Command]) -> list[list[Any]]:
    return [[command.player, command.kind, command.args] for command in commands]


def commands_in(rows: Iterable[list[Any]]) -> list[Command]:
    return [Command(*row[:3]) for row in rows]


def _named(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _exactly(stream: BufferedIOBase, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise EOFError
    return data


def stage_out(stage: Stage) -> dict[str, Any]:
    models = {name: vars(model) if isinstance(model, Model) else _named(model) for name, model in stage.models.items()}
    cues = {kind: vars(style) | {"sound": _named(style.sound)} for kind, style in stage.cues.items()}
    return vars(stage) | {"terrain": stage.terrain and vars(stage.terrain), "models": models, "cues": cues}


def stage_in(data: dict[str, Any]) -> Stage:
    parts: dict[str, Any] = {
        "terrain": Terrain(**data["terrain"]) if data.get("terrain") else None,
        "teams": [Team(**team) if isinstance(team, dict) else team for team in data.get("teams", ())],
        "models": {
            name: Model(**model) if isinstance(model, dict) else model for name, model in data.get("models", {}).items()
        },
        "cues": {kind: CueStyle(**style) for kind, style in data.get("cues", {}).items()},
    }
    return Stage(**data | parts)


def view_out(view: View) -> dict[str, Any]:
    return vars(view) | {"own": list(map(vars, view.own)), "others": list(map(vars, view.others))}


def view_in(data: dict[str, Any]) -> View:
    sides: dict[str, Any] = {side: [Actors(**batch) for batch in data.get(side, ())] for side in ("own", "others")}
    return View(**data | sides)
