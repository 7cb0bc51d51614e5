"""The kinds of record, each to and from its msgpack body. `decode` raises ValueError on a wrong one."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise, starmap
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from replaykit.baking.limits import MAX_CHUNK_TICKS
from replaykit.core.checksum import DIGEST_BYTES, HASH_METHOD, MAX_FIELDS, fingerprint
from replaykit.core.errors import IncompatibleError
from replaykit.core.match import Command, Letter, Setup
from replaykit.core.packing import pack
from replaykit.replay.container import REQUIRED
from replaykit.replay.platforms import this_platform
from replaykit.simulation.contract import MAX_RATE_TERM, MAX_RULES_VERSION, MAX_TICK_RATE

SIGHTINGS = "sightings"
"""The name of the simulation whose replays hold what one player saw."""
SCENES = "scenes"
"""The name of the simulation whose replays hold baked scenes alone."""
KIB, MIB, GIB = 2**10, 2**20, 2**30
MAX_LETTER_TICKS = 65_535
MAX_PLAYERS = 65_535
MAX_TICK = 2**53
MAX_LOGGED_NAMES = 4096
CHECKSUM_BYTES = 8
# How far checksums may trail letters, so that a reader needs little memory to pair them.
MAX_UNCHECKED_BYTES, MAX_UNCHECKED_TICKS = 4 * MIB, 2**17

T = TypeVar("T")


def name_of(kind: type) -> str:
    """Return what messages call a kind of record."""
    return " ".join(re.findall("[A-Z][a-z]*", kind.__name__)).lower()


def _typed(value: Any, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        raise ValueError(f"its {name} is missing or not of type {kind.__name__}")
    return value


def _whole(value: Any, name: str, low: int = 0, high: int = MAX_TICK) -> int:
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"its {name} is not a whole number from {low} to {high}")
    return value


def _items(value: Any, count: int, name: str) -> list[Any]:
    """Return a list's first items. Later versions may add more."""
    if type(value) is not list or len(value) < count:
        raise ValueError(f"its {name} is not a list of {count} items")
    return value[:count]


@dataclass(frozen=True)
class Header:
    TAG: ClassVar = 1 | REQUIRED
    LIMIT: ClassVar = MIB

    simulation: str
    rules_version: int
    tick_rate: Fraction
    setup: Setup
    metadata: Mapping[str, Any] = field(default_factory=dict)
    platform: Mapping[str, Any] = field(default_factory=this_platform)
    start_tick: int = 0
    large_options: bool = False
    """Whether some options are left out, for a `LargeOptions` to give."""
    opening: "Keyframe | None" = None
    """The keyframe that the replay begins at, if it does not begin with a new game. An `OpeningKeyframe` stores it."""
    announces_opening: bool = False
    """Whether an `OpeningKeyframe` is yet to be read."""

    @property
    def first_tick(self) -> int:
        return self.opening.tick if self.opening else 0

    def encode(self) -> dict[str, Any]:
        announced = {"large_options": self.large_options, "opening": self.opening is not None}
        return {
            "simulation": self.simulation,
            "rules_version": self.rules_version,
            "tick_rate": [self.tick_rate.numerator, self.tick_rate.denominator],
            "seed": self.setup.seed,
            "players": self.setup.players,
            "options": self.setup.options,
            "hash": HASH_METHOD,
            "metadata": self.metadata,
            "platform": self.platform,
            "start_tick": self.start_tick,
        } | {key: True for key, follows in announced.items() if follows}

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        if (method := _typed(get("hash"), str, "hash")) != HASH_METHOD:
            raise IncompatibleError(f"its checksums are {method!r}, and this replaykit knows {HASH_METHOD}; upgrade")
        terms = _items(get("tick_rate"), 2, "tick_rate")
        rate = Fraction(*(_whole(term, "tick_rate", 1, MAX_RATE_TERM) for term in terms))
        if rate > MAX_TICK_RATE:
            raise ValueError(f"its tick_rate is {rate}, and the limit is {MAX_TICK_RATE}")
        rules_version = _whole(get("rules_version"), "rules_version", 0, MAX_RULES_VERSION)
        setup = Setup(
            _typed(get("seed"), int, "seed"),
            _whole(get("players"), "players", 0, MAX_PLAYERS),
            _typed(get("options", {}), dict, "options"),
            rules_version,
        )
        return cls(
            _typed(get("simulation"), str, "simulation"),
            rules_version,
            rate,
            setup,
            _typed(get("metadata", {}), dict, "metadata"),
            _typed(get("platform", {}), dict, "platform"),
            _whole(get("start_tick", 0), "start_tick"),
            get("large_options") is True,
            announces_opening=get("opening") is True,
        )


@dataclass(frozen=True)
class LargeOptions:
    """The binary options that would not fit in the header. It stands directly after that."""

    TAG: ClassVar = 11 | REQUIRED
    LIMIT: ClassVar = GIB

    options: Mapping[str, bytes]

    def encode(self) -> Mapping[str, bytes]:
        return self.options

    @classmethod
    def decode(cls, body: Any) -> Self:
        return cls({name: _typed(value, bytes, "option") for name, value in _typed(body, dict, "body").items()})


@dataclass(slots=True)
class Letters:
    """One or more letters with consecutive numbers."""

    TAG: ClassVar = 2 | REQUIRED
    LIMIT: ClassVar = MIB

    letters: Sequence[Letter]

    def encode(self) -> list[Any]:
        rows = [
            [letter.ticks, [[each.player, each.kind, each.args] for each in letter.commands]]
            if letter.commands
            else letter.ticks
            for letter in self.letters
        ]
        return [self.letters[0].number, rows]

    @classmethod
    def decode(cls, body: Any) -> Self:
        first, rows = _items(body, 2, "body")
        _whole(len(_typed(rows, list, "list of letters")), "count of letters", 1, MAX_UNCHECKED_TICKS)
        letters = []
        for number, row in enumerate(rows, _whole(first, "first number")):
            commands: tuple[Command, ...] = ()
            if type(row) is list:
                row, stored = _items(row, 2, "letter")
                commands = tuple([_command(each) for each in _typed(stored, list, "list of commands")])
            letters.append(Letter(number, _whole(row, "count of ticks", 1, MAX_LETTER_TICKS), commands))
        return cls(letters)


def _command(row: Any) -> Command:
    player, kind, args = _items(row, 3, "command")
    return Command(_whole(player, "player", 0, MAX_PLAYERS), _typed(kind, str, "kind"), _typed(args, dict, "args"))


@dataclass(frozen=True)
class Checksums:
    """The checksums of consecutive ticks, and field digests for those that `stride` divides (none if it is 0).

    `fields` is None where the names are those of the record before.
    """

    TAG: ClassVar = 3 | REQUIRED
    LIMIT: ClassVar = MIB

    first_tick: int
    sums: bytes
    stride: int = 0
    digests: bytes = b""
    fields: tuple[str, ...] | None = None

    @property
    def ticks(self) -> range:
        return range(self.first_tick, self.first_tick + len(self.sums) // CHECKSUM_BYTES)

    @property
    def digested_ticks(self) -> range:
        return self.ticks[-self.first_tick % self.stride :: self.stride] if self.stride else range(0)

    def digests_by_tick(self, field_count: int) -> dict[int, bytes]:
        width = field_count * DIGEST_BYTES
        return {tick: self.digests[row * width : (row + 1) * width] for row, tick in enumerate(self.digested_ticks)}

    def up_to(self, last_tick: int) -> "Checksums":
        cut = replace(self, sums=self.sums[: (last_tick + 1 - self.first_tick) * CHECKSUM_BYTES])
        width = len(self.digests) // max(len(self.digested_ticks), 1)
        return replace(cut, digests=self.digests[: width * len(cut.digested_ticks)])

    def from_tick(self, first_tick: int) -> "Checksums":
        if first_tick <= self.first_tick:
            return self
        head = self.up_to(first_tick - 1)
        return replace(
            self, first_tick=first_tick, sums=self.sums[len(head.sums) :], digests=self.digests[len(head.digests) :]
        )

    def encode(self) -> list[Any]:
        return [self.first_tick, self.sums, self.stride, self.digests, self.fields]

    @classmethod
    def decode(cls, body: Any) -> Self:
        first, sums, stride, digests, fields = _items(body, 5, "body")
        if not _typed(sums, bytes, "checksums") or len(sums) % CHECKSUM_BYTES:
            raise ValueError("its checksums are not 8 bytes each")
        if fields is not None:
            fields = tuple(_typed(name, str, "field name") for name in _typed(fields, list, "list of fields"))
            _whole(len(fields), "count of fields", 0, MAX_FIELDS)
        return cls(_whole(first, "tick"), sums, _whole(stride, "stride"), _typed(digests, bytes, "digests"), fields)


@dataclass(frozen=True)
class Keyframe:
    TAG: ClassVar = 4
    LIMIT: ClassVar = GIB

    tick: int
    checksum: int
    state: Mapping[str, Any]

    def encode(self) -> dict[str, Any]:
        return {"tick": self.tick, "checksum": self.checksum, "state": self.state}

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        checksum = _whole(get("checksum"), "checksum", 0, 2**64 - 1)
        return cls(_whole(get("tick"), "tick"), checksum, _typed(get("state"), dict, "state"))


@dataclass(frozen=True)
class OpeningKeyframe:
    """The keyframe that a replay begins at. It stands directly after the header and any large options."""

    TAG: ClassVar = 12 | REQUIRED
    LIMIT: ClassVar = Keyframe.LIMIT

    keyframe: Keyframe

    def encode(self) -> dict[str, Any]:
        return self.keyframe.encode()

    @classmethod
    def decode(cls, body: Any) -> Self:
        keyframe = Keyframe.decode(body)
        if fingerprint(keyframe.state).checksum != keyframe.checksum:
            raise ValueError("its state does not have its checksum")
        return cls(keyframe)


@dataclass(frozen=True)
class Marker:
    TAG: ClassVar = 5
    LIMIT: ClassVar = 4 * KIB

    tick: int
    name: str

    def encode(self) -> dict[str, Any]:
        return {"tick": self.tick, "name": self.name}

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        return cls(_whole(get("tick"), "tick"), _typed(get("name"), str, "name"))


@dataclass(frozen=True)
class Logs:
    """What `Recorder.log` was given: for each of some rising ticks, values by name. None ends a name's value."""

    TAG: ClassVar = 8
    LIMIT: ClassVar = 256 * MIB

    rows: Sequence[tuple[int, Mapping[str, Any]]]

    def encode(self) -> list[Any]:
        return [list(map(list, self.rows))]

    @classmethod
    def decode(cls, body: Any) -> Self:
        (stored,) = _items(body, 1, "body")
        rows = []
        for tick, values in (_items(row, 2, "row") for row in _typed(stored, list, "list of rows")):
            for name, value in _typed(values, dict, "values").items():
                if type(name) is not str or not isinstance(value, int | float | str | list | None):
                    raise ValueError("it holds something that is not a named number, text or list of drawings")
            rows.append((_whole(tick, "tick"), values))
        return cls(rows)


@dataclass(frozen=True)
class BakedStage:
    """`offers` names the game's methods whose results are baked. `content` is for `baking.stage`."""

    TAG: ClassVar = 9
    LIMIT: ClassVar = GIB

    offers: Sequence[str]
    tolerance: float | None
    content: bytes

    def encode(self) -> dict[str, Any]:
        return {"offers": self.offers, "tolerance": self.tolerance, "stage": self.content}

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        offers = [_typed(name, str, "method") for name in _typed(get("offers"), list, "list of methods")]
        if ("scene" in offers) == ("picture" in offers):
            raise ValueError("it offers both a scene and a picture, or neither")
        tolerance = None if get("tolerance") is None else _typed(get("tolerance"), float, "tolerance")
        return cls(offers, tolerance, _typed(get("stage"), bytes, "stage"))


@dataclass(frozen=True)
class BakedScenes:
    """What the ticks from `first` to `last` show. `content` is for `baking.chunks`."""

    TAG: ClassVar = 10
    LIMIT: ClassVar = 256 * MIB

    first: int
    last: int
    content: bytes

    def encode(self) -> list[Any]:
        return [self.first, self.last, self.content]

    @classmethod
    def decode(cls, body: Any) -> Self:
        first, last, content = _items(body, 3, "body")
        _whole(last, "last tick", _whole(first, "first tick"), first + MAX_CHUNK_TICKS - 1)
        return cls(first, last, _typed(content, bytes, "chunk"))


class ChunkPlace(NamedTuple):
    """The ticks that a record of baked scenes covers, and its byte offset."""

    first: int
    last: int
    offset: int


class FilePosition(NamedTuple):
    """A point between records: the ticks and letters before it, and its byte offset."""

    tick: int
    letters: int
    offset: int


@dataclass(frozen=True)
class Index:
    """Where the keyframes are, as packed `FilePosition`s so that a long match opens as fast as a short one."""

    TAG: ClassVar = 6
    LIMIT: ClassVar = 16 * MIB
    PLACE: ClassVar = struct.Struct("<3Q")

    places: bytes = b""
    markers: Sequence[Marker] = ()
    logged: Sequence[str] = ()
    baked_stage: int = 0
    baked_chunks: Sequence[ChunkPlace] = ()

    def __len__(self) -> int:
        return len(self.places) // self.PLACE.size

    def __getitem__(self, number: int) -> FilePosition:
        return FilePosition(*self.PLACE.unpack_from(self.places, range(len(self))[number] * self.PLACE.size))

    def __iter__(self) -> Iterator[FilePosition]:
        return map(FilePosition._make, self.PLACE.iter_unpack(self.places))

    def from_tick(self, tick: int) -> FilePosition | None:
        """Return the place of the first keyframe at or after a tick."""
        return next((place for place in self if place.tick >= tick), None)

    def before(self, tick: int) -> FilePosition | None:
        """Return the place of the last keyframe at or before a tick."""
        count = bisect_right(self, tick, key=lambda place: place.tick)
        return self[count - 1] if count else None

    def encode(self) -> dict[str, Any]:
        body: dict[str, Any] = {"keyframes": self.places, "markers": [marker.encode() for marker in self.markers]}
        if self.logged:
            body["logged"] = list(self.logged)
        if self.baked_stage:
            body |= {"stage": self.baked_stage, "scenes": b"".join(starmap(self.PLACE.pack, self.baked_chunks))}
        return body

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        if len(places := _typed(get("keyframes"), bytes, "keyframes")) % cls.PLACE.size:
            raise ValueError("its keyframe entries are not 24 bytes each")
        logged = tuple(_typed(name, str, "logged name") for name in _typed(get("logged", []), list, "logged names"))
        markers = [Marker.decode(each) for each in _typed(get("markers"), list, "markers")]
        if len(scenes := _typed(get("scenes", b""), bytes, "scenes")) % cls.PLACE.size:
            raise ValueError("its entries for baked scenes are not 24 bytes each")
        chunks = tuple(map(ChunkPlace._make, cls.PLACE.iter_unpack(scenes)))
        is_rising = all(before.last < after.first for before, after in pairwise(chunks))
        if not is_rising or not all(0 <= last - first < MAX_CHUNK_TICKS for first, last, _ in chunks):
            raise ValueError("its entries for baked scenes are out of order, or too long")
        return cls(places, markers, logged, _whole(get("stage", 0), "stage"), chunks)


@dataclass(frozen=True)
class End:
    TAG: ClassVar = 7 | REQUIRED
    LIMIT: ClassVar = 512
    # After these, the last ticks may have no checksums.
    ABRUPT: ClassVar = ("crashed", "interrupted", "repaired")

    reason: str
    ticks: int
    letters: int
    commands: int
    index_offset: int | None = None
    result: Mapping[str, float] = field(default_factory=dict)

    def fitted(self) -> "End":
        """Return it with as many of its result's first names as the limit has room for."""
        fitting = replace(self, result={})
        for name, value in self.result.items():
            longer = replace(self, result={**fitting.result, name: value})
            if len(pack(longer.encode())) > self.LIMIT:
                break
            fitting = longer
        return fitting

    def encode(self) -> dict[str, Any]:
        counts = {"ticks": self.ticks, "letters": self.letters, "commands": self.commands}
        body = {"reason": self.reason, **counts, "index": self.index_offset}
        return body | {"result": dict(self.result)} if self.result else body

    @classmethod
    def decode(cls, body: Any) -> Self:
        get = _typed(body, dict, "body").get
        ticks, letters, commands = (_whole(get(name), name) for name in ("ticks", "letters", "commands"))
        index = None if get("index") is None else _whole(get("index"), "index")
        result = _typed(get("result", {}), dict, "result")
        if not all(type(name) is str and _is_number(value) for name, value in result.items()):
            raise ValueError("its result holds something that is not a named number")
        return cls(_typed(get("reason"), str, "reason"), ticks, letters, commands, index, result)


def sums_of(checksums: Iterable[int]) -> bytes:
    """Return checksums as a `Checksums` record holds them."""
    return b"".join(each.to_bytes(CHECKSUM_BYTES, "little") for each in checksums)


def _is_number(value: Any) -> bool:
    return type(value) is float or (type(value) is int and value.bit_length() <= 64)


Record = Header | Letters | Checksums | Keyframe | Marker | Logs | BakedStage | BakedScenes | Index | End
