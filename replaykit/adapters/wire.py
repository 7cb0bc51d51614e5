"""Messages between replaykit and a simulation in another process. docs/protocol.md specifies them."""

from io import BufferedIOBase
from typing import Any

from replaykit.core.packing import pack, unpack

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


def _exactly(stream: BufferedIOBase, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise EOFError
    return data
