"""The rules on the order of records, as a running account of a file."""

from dataclasses import dataclass, field

from replaykit.core.checksum import DIGEST_BYTES
from replaykit.replay.records import (
    CHECKSUM_BYTES,
    MAX_LOGGED_NAMES,
    MAX_UNCHECKED_BYTES,
    MAX_UNCHECKED_TICKS,
    BakedScenes,
    Checksums,
    ChunkPlace,
    End,
    FilePosition,
    Index,
    Keyframe,
    Letters,
    Logs,
    Marker,
)


@dataclass
class RecordOrder:
    """What a file has held so far. Each method takes the next record, and raises ValueError if it is misplaced."""

    first_tick: int = 0
    ticks: int = 0
    letters: int = 0
    commands: int = 0
    checked: int = 0
    """The first tick that has no checksum yet."""
    last_checksum: int | None = None
    unchecked_bytes: int = 0
    fields: tuple[str, ...] | None = None
    places: bytearray = field(default_factory=bytearray)
    markers: list[Marker] = field(default_factory=list)
    logged: dict[str, None] = field(default_factory=dict)
    """The names that have been logged, in order."""
    logged_tick: int = 0
    baked_stage: int = 0
    """Its offset, or 0 while there has been none."""
    baked_chunks: list[ChunkPlace] = field(default_factory=list)
    is_resumed: bool = False

    @classmethod
    def resume(cls, place: FilePosition) -> "RecordOrder":
        """Return the account as it stands at a keyframe, in all that later records depend on."""
        return cls(ticks=place.tick, letters=place.letters, checked=place.tick + 1, is_resumed=True)

    def begin_at(self, first_tick: int) -> None:
        """Take the header, which says where the ticks begin."""
        self.first_tick = self.ticks = self.checked = self.logged_tick = first_tick

    @property
    def has_first_checksum(self) -> bool:
        return self.checked > self.first_tick

    @property
    def index(self) -> Index:
        return Index(bytes(self.places), self.markers, tuple(self.logged), self.baked_stage, tuple(self.baked_chunks))

    def add_letters(self, record: Letters, size: int) -> None:
        if record.letters[0].number != self.letters:
            raise ValueError(f"it holds letter {record.letters[0].number} where letter {self.letters} is due")
        if not self.has_first_checksum:
            raise ValueError(f"it comes before the checksum of tick {self.first_tick}")
        ticks, commands = self.ticks, self.commands
        for letter in record.letters:
            ticks += letter.ticks
            commands += len(letter.commands)
        self.unchecked_bytes += size
        if self.unchecked_bytes > MAX_UNCHECKED_BYTES or ticks - self.checked >= MAX_UNCHECKED_TICKS:
            raise ValueError("it runs too far ahead of the checksums")
        self.ticks, self.commands = ticks, commands
        self.letters += len(record.letters)

    def add_checksums(self, record: Checksums) -> None:
        if record.first_tick != self.checked or record.ticks[-1] > self.ticks:
            raise ValueError(f"it covers ticks {record.first_tick} to {record.ticks[-1]}, out of order")
        if record.fields is not None:
            self.fields = record.fields
        if record.stride and self.fields is None:
            raise ValueError("its digests name no fields")
        if len(record.digests) != len(record.digested_ticks) * len(self.fields or ()) * DIGEST_BYTES:
            raise ValueError("its digests do not fit its ticks and fields")
        self.checked = record.ticks.stop
        self.last_checksum = int.from_bytes(record.sums[-CHECKSUM_BYTES:], "little")
        if self.checked > self.ticks:
            self.unchecked_bytes = 0

    def add_keyframe(self, offset: int, keyframe: Keyframe | None = None) -> None:
        """Take a keyframe, which may have been left unopened."""
        if self.checked != self.ticks + 1:
            raise ValueError("it comes before the checksum of its tick")
        if keyframe and (keyframe.tick != self.ticks or self.last_checksum not in (None, keyframe.checksum)):
            raise ValueError(f"it is not the keyframe of tick {self.ticks}, where it stands")
        self.places += Index.PLACE.pack(self.ticks, self.letters, offset)
        self.fields = None

    def add_marker(self, marker: Marker) -> None:
        if marker.tick > self.ticks:
            raise ValueError(f"it marks tick {marker.tick}, which the file has not reached yet")
        if marker.tick < self.first_tick:
            raise ValueError(f"it marks tick {marker.tick}, before the replay begins")
        self.markers.append(marker)

    def add_logs(self, logs: Logs) -> None:
        for tick, values in logs.rows:
            if not self.logged_tick <= tick <= self.ticks:
                raise ValueError(f"it holds tick {tick}, out of order")
            self.logged_tick = tick
            self.logged |= dict.fromkeys(values)
        if len(self.logged) > MAX_LOGGED_NAMES:
            raise ValueError(f"it brings the logged names to more than {MAX_LOGGED_NAMES:,}")

    def add_baked_stage(self, offset: int) -> None:
        if self.baked_stage:
            raise ValueError("a replay may have only one such record")
        self.baked_stage = offset

    def add_baked_scenes(self, offset: int, scenes: BakedScenes) -> None:
        if not (self.baked_stage or self.is_resumed):
            raise ValueError("no baked stage comes before it")
        earliest = self.baked_chunks[-1].last + 1 if self.baked_chunks else self.first_tick
        if scenes.first < earliest or scenes.last > self.ticks:
            raise ValueError(f"it covers ticks {scenes.first} to {scenes.last}, out of order")
        self.baked_chunks.append(ChunkPlace(scenes.first, scenes.last, offset))

    def add_end(self, end: End) -> None:
        if (end.ticks, end.letters) != (self.ticks, self.letters):
            raise ValueError(f"it counts {end.ticks} ticks in {end.letters} letters, not what came before it")
        if self.checked <= self.ticks and end.reason not in End.ABRUPT:
            raise ValueError(f"it comes before the checksum of tick {self.checked}")
