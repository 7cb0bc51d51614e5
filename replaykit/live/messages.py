"""What a host and its clients say to each other. docs/live-protocol.md specifies it."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, get_type_hints

from msgpack import Packer

from replaykit.core.match import Command, Gesture, Letter
from replaykit.core.packing import pack, unpack
from replaykit.replay.records import CHECKSUM_BYTES, KIB, MIB, Letters

PROTOCOL_VERSION = 1
MAX_COMMAND_BYTES = 16 * KIB
PART_BYTES = 4 * KIB
MAX_PLAYER_BYTES, MAX_OTHER_BYTES = MAX_COMMAND_BYTES + 64, PART_BYTES + 64
"""Of one message from a client with a seat, and from any other. Unpacking takes time, on the host's one thread."""
MAX_REASON_CHARS = 300
MAX_EVIDENCE_BYTES = 32 * MIB


class OtherProtocolError(ValueError):
    def __init__(self, version: int) -> None:
        super().__init__(f"protocol version {version}")
        self.version = version


class Hello(NamedTuple):
    """`key` is the client's own secret, which gets it its seat back. `letters` is how many it has, if it resumes."""

    protocol: int
    name: str
    token: str
    key: str
    spectate: bool
    bot: bool
    records: bool
    letters: int | None


class Order(NamedTuple):
    """A command. Orders are numbered, so that one that is sent again is not obeyed again."""

    number: int
    player: int
    kind: str
    args: dict[str, Any]

    @classmethod
    def of(cls, number: int, command: Command) -> "Order":
        return cls(number, command.player, command.kind, dict(command.args))


class Signal(NamedTuple):
    """A gesture, from a client under fog, which has no game to turn it into commands. It is numbered as orders are."""

    number: int
    kind: str
    point: list[float] | None
    unit: int | None
    center: list[float] | None
    radius: float
    key: str

    @classmethod
    def of(cls, number: int, gesture: Gesture) -> "Signal":
        point, center = (None if each is None else list(map(float, each)) for each in (gesture.point, gesture.center))
        unit = None if gesture.unit is None else int(gesture.unit)
        return cls(number, str(gesture.kind), point, unit, center, float(gesture.radius), str(gesture.key))

    def open(self) -> Gesture:
        numbers = [self.radius, *(self.point or ()), *(self.center or ())]
        finite = all(type(each) is float and abs(each) < 1e12 for each in numbers)
        if not finite or any(each is not None and len(each) != 3 for each in (self.point, self.center)):
            raise ValueError("a gesture's places are not three finite numbers")
        point, center = ((each[0], each[1], each[2]) if each else None for each in (self.point, self.center))
        return Gesture(self.kind, point, self.unit, center, self.radius, self.key)


class Confirm(NamedTuple):
    """The client has played up to a tick, and has no more commands for the turn that this opens."""

    tick: int


class Report(NamedTuple):
    """`restored` is whether the client's game began from a keyframe."""

    tick: int
    checksum: int
    restored: bool


class Evidence(NamedTuple):
    """A part of the keyframe of the wrong state that was just reported."""

    part: bytes
    last: bool


class Leave(NamedTuple):
    reason: str


class Welcome(NamedTuple):
    """`orders` is how many the host has had from this seat, and `rate` how many it takes a second."""

    protocol: int
    header: dict[str, Any]
    player: int | None
    confirms: bool
    orders: int
    rate: float
    tick: int


class Restart(NamedTuple):
    """Build the game afresh, and restore it from `keyframe` if there is one. `opening` is tick 0's checksum."""

    tick: int
    letters: int
    keyframe: bytes
    opening: int


class Post(NamedTuple):
    """A letter as a replay holds it, and the host's checksum for each tick that it covers."""

    number: int
    row: list[Any] | int
    sums: bytes

    @classmethod
    def of(cls, letter: Letter, sums: bytes) -> "Post":
        return cls(letter.number, Letters([letter]).encode()[1][0], sums)

    def open(self) -> Letter:
        letter = Letters.decode([self.number, [self.row]]).letters[0]
        if len(self.sums) != letter.ticks * CHECKSUM_BYTES:
            raise ValueError("a letter's checksums do not fit its ticks")
        return letter


class Receipt(NamedTuple):
    orders: int


class Refused(NamedTuple):
    kind: str
    reason: str


class News(NamedTuple):
    """Something for a person to read, such as who is being waited for."""

    text: str


class Ended(NamedTuple):
    reason: str


class Dismissed(NamedTuple):
    """`fault` is `incompatible`, `refused`, `diverged` or `broken`. Coming back would not help."""

    fault: str
    reason: str


FromClient = Hello | Order | Signal | Confirm | Report | Evidence | Leave
FromHost = Welcome | Restart | Post | Receipt | Refused | News | Ended | Dismissed

# A kind's place here is its code. Hello and Dismissed keep their form in every version of the protocol.
_KINDS: Sequence[Any] = (
    *(Hello, Dismissed, Welcome, Restart, Post, Ended, Leave),
    *(Order, Receipt, Refused, Confirm, Report, Evidence, News, Signal),
)


def cost(size: int) -> float:
    """What a message of so many bytes takes from a connection's token bucket."""
    return 1 + size // 256


def packed(message: FromClient | FromHost) -> bytes:
    return pack([_KINDS.index(type(message)), *message])


def envelope(count: int, parts: Iterable[bytes]) -> bytes:
    """Join packed messages into the list that travels as one."""
    return b"".join([Packer().pack_array_header(count), *parts])


def encode(messages: Sequence[FromClient | FromHost]) -> bytes:
    return envelope(len(messages), map(packed, messages))


def decode(data: bytes | str, expected: Any) -> list[Any]:
    """Read untrusted bytes as messages of the `expected` kinds. Raises ValueError."""
    if not isinstance(data, bytes) or type(rows := unpack(data)) is not list or not rows:
        raise ValueError("it is not a binary list of messages")
    return [_message(row, expected) for row in rows]


def _message(row: Any, expected: Any) -> Any:
    if type(row) is not list or not row or type(row[0]) is not int or not 0 <= row[0] < len(_KINDS):
        raise ValueError("it is of no known kind")
    kind, values = _KINDS[row[0]], row[1:]
    if not issubclass(kind, expected):
        raise ValueError(f"a {kind.__name__} is not expected here")
    if kind in (Hello, Welcome) and values and type(values[0]) is int and values[0] != PROTOCOL_VERSION:
        raise OtherProtocolError(values[0] % 2**64)
    types = _field_types(kind)
    if len(values) < len(types) or not all(
        type(value) in allowed and (type(value) is not int or -(2**63) * (kind is Signal) <= value < 2**64)
        for value, allowed in zip(values, types, strict=False)
    ):
        raise ValueError(f"a {kind.__name__} has the wrong form")
    return kind(*values[: len(types)])


@cache
def _field_types(kind: type) -> list[set[type]]:
    def plain_types(hint: Any) -> set[type]:
        if origin := getattr(hint, "__origin__", None):
            return {origin}
        return set().union(*map(plain_types, get_args(hint))) or {hint}

    return [plain_types(hint) for hint in get_type_hints(kind).values()]
