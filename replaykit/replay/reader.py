"""Reads a replay file, a record at a time, checking each."""

import io
import os
import struct
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar, get_args

from replaykit.core.checksum import fingerprint
from replaykit.core.errors import (
    CorruptError,
    DamagedError,
    IncompatibleError,
    MachineError,
    TruncatedError,
    warn,
)
from replaykit.core.match import Command, Letter
from replaykit.core.packing import unpack
from replaykit.core.shared_files import open_shared
from replaykit.replay import container
from replaykit.replay.container import COMPRESSED, REQUIRED, TYPE_MASK, RecordHead
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import (
    BakedScenes,
    BakedStage,
    Checksums,
    End,
    FilePosition,
    Header,
    Index,
    Keyframe,
    LargeOptions,
    Letters,
    Logs,
    Marker,
    OpeningKeyframe,
    Record,
    name_of,
)

R = TypeVar("R", Header, LargeOptions, OpeningKeyframe, Keyframe, Logs, BakedStage, BakedScenes, Index, End)

_KINDS: dict[int, type[Record]] = {kind.TAG & TYPE_MASK: kind for kind in get_args(Record)}
_LOSSES: dict[type | None, str] = {
    Logs: ", so the logs in it are left out",
    BakedStage: ", so the baked stage and all baked scenes are left out",
    BakedScenes: ", so the baked scenes in it are left out",
}


class Expected(NamedTuple):
    """What was recorded of one tick's state."""

    checksum: int
    fields: tuple[str, ...] = ()
    digests: bytes | None = None


Step = tuple[tuple[Command, ...], Expected | None]


@dataclass(frozen=True)
class Summary:
    """The extent of a replay's whole part. `reason` is why it ended, and `fault` why it has no end."""

    ticks: int
    letters: int
    commands: int
    index: Index
    reason: str | None = None
    fault: DamagedError | None = None
    result: Mapping[str, float] = field(default_factory=dict)


class Replay:
    """A replay file. Opening reads only the header. `name` is what messages call it, if not by its path."""

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        self.name = name or os.fspath(path)
        self.path = Path(path).absolute()
        if os.path.exists(path) and not (self.path.is_file() or self.path.is_dir()):  # noqa: PTH110
            raise CorruptError(f"{self.name}: no replay: it is not a regular file")
        with self._open() as file:
            container.read_preamble(file)
            try:
                self.header = _read_header(file)
            except TruncatedError:
                raise TruncatedError("no replay: the file stops before its header ends") from None
            self.beginning = FilePosition(self.header.first_tick, 0, file.tell())

    @cached_property
    def summary(self) -> Summary:
        """From the index where there is one, and else from a pass over the file."""
        return self._indexed_summary() or self.scan()

    def usable(self) -> Summary:
        """Return the summary, with a warning for a truncated file and an error for a corrupt one."""
        summary = self.summary
        if isinstance(summary.fault, TruncatedError):
            warn(f"{summary.fault}; using its first {summary.ticks:,} ticks")
        elif summary.fault:
            raise summary.fault
        return summary

    @property
    def named_times(self) -> dict[str, Fraction]:
        """The replay times of `start`, `end`, and of each name's first marker, from the start on if there is one."""
        markers = sorted(
            self.summary.index.markers, key=lambda marker: (marker.tick < self.header.start_tick, marker.tick)
        )
        ticks = {marker.name: marker.tick for marker in reversed(markers)}
        ticks |= {"start": min(self.header.start_tick, self.summary.ticks), "end": self.summary.ticks}
        return {name: tick / self.header.tick_rate for name, tick in ticks.items()}

    def scan(self) -> Summary:
        order, reason, fault = RecordOrder(), None, None
        result: Mapping[str, float] = {}
        try:
            for _, record in self.records(order):
                if isinstance(record, End):
                    reason, result = record.reason, record.result
        except DamagedError as error:
            fault = error
        return Summary(order.ticks, order.letters, order.commands, order.index, reason, fault, result)

    def keyframe(self, place: FilePosition) -> Keyframe:
        with self._open() as file:
            keyframe = _read_one(file, place.offset, Keyframe)
            if keyframe.tick != place.tick:
                raise CorruptError(f"the index is wrong about the keyframe at byte {place.offset}")
            return keyframe

    def record_at(self, offset: int, kind: type[R]) -> R:
        with self._open() as file:
            return _read_one(file, offset, kind)

    def logs_from(self, offset: int) -> tuple[RecordHead, Logs] | None:
        """Return the first whole record of logs from a record's offset on, if there is one."""
        with self._open() as file, suppress(TruncatedError):
            file.seek(offset)
            while (frame := container.read_head(file, offset)) and frame.tag & TYPE_MASK != Logs.TAG:
                offset = file.seek(frame.end)
            if frame:
                return frame, _read_one(file, offset, Logs)
        return None

    def records(
        self,
        order: RecordOrder,
        start: FilePosition | None = None,
        *,
        thorough: bool = False,
        skipped: list[DamagedError] | None = None,
    ) -> Iterator[tuple[RecordHead, Record | None]]:
        """Yield every record after the header or from `start`, checking each against `RecordOrder`.

        The record is None for one of unknown type. So it is for a keyframe or a baked stage, unless `thorough`,
        which opens them, and checks keyframes and the index against the rest. Given `skipped`, a damaged record
        that the match can do without is None too, and its fault goes there.
        """
        offset = (start or self.beginning).offset
        if start is None:
            order.begin_at(self.header.first_tick)
        with self._open() as file:
            file.seek(offset)
            while frame := container.read_head(file, offset):
                try:
                    record = _enter(file, frame, order, thorough)
                except (ValueError, MemoryError, CorruptError) as error:
                    fault = error if isinstance(error, CorruptError) else _malformed(frame, error)
                    if skipped is None or frame.tag & REQUIRED:
                        raise fault from None
                    kind = _KINDS.get(frame.tag & TYPE_MASK)
                    # An index that lists what has been left out is no further fault, nor are scenes with no stage.
                    follows = kind is Index or (kind is BakedScenes and not order.baked_stage)
                    if not (skipped and follows):
                        skipped.append(CorruptError(f"{self.name}: {fault}{_LOSSES.get(kind, '')}"))
                    record = None
                    file.seek(frame.end)
                yield frame, record
                offset = frame.end
                if type(record) is End:
                    if file.read(1):
                        raise CorruptError(f"there are more bytes after the end of the replay, at byte {offset}")
                    return
            raise TruncatedError("the file has no end record, so its recording was cut short or is still running")

    def steps(
        self,
        start: FilePosition | None = None,
        *,
        thorough: bool = False,
        late: Callable[[int, Expected], None] | None = None,
    ) -> Generator[Step]:
        """Yield, for each tick, the commands that lead to it and what its state should be.

        It begins with the header's `first_tick`, or with the tick after `start`. A fault in the file is raised only
        after every tick whose letter is whole. `late` is for a `GrowingReplay`.
        """
        order = RecordOrder.resume(start) if start else RecordOrder()
        waiting: deque[Letter] = deque([] if start else [Letter(-1, 1)])
        commands = commands_by_tick(waiting)
        paired, fault = order.checked if start else self.header.first_tick, None
        try:
            for _, record in self.records(order, start, thorough=thorough):
                if type(record) is Letters:
                    waiting += record.letters
                elif type(record) is Checksums:
                    for expected in expectations(record, order.fields or ()):
                        yield next(commands), expected
                    paired = order.checked
        except DamagedError as error:
            fault = error
        for _ in range(paired, order.ticks + 1):
            yield next(commands), None
        if fault:
            raise fault

    def _indexed_summary(self) -> Summary | None:
        """Find the end record, which is the last frame, and from it the index."""
        with self._open() as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(
                max(self.beginning.offset, size - End.LIMIT - container.HEAD_BYTES - container.TAIL_BYTES)
            )
            for offset in reversed([at for at, byte in enumerate(file.read(), start) if byte == End.TAG]):
                with suppress(DamagedError):
                    end = _read_one(file, offset, End)
                    if file.tell() == size and end.index_offset and end.index_offset < offset:
                        index = _read_one(file, end.index_offset, Index)
                        if file.tell() == offset:
                            return Summary(end.ticks, end.letters, end.commands, index, end.reason, result=end.result)
        return None

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        """Open the file, and put its name on any fault."""
        try:
            with open_shared(self.path) as file:
                yield file
        except IsADirectoryError:
            kind = "a folder" if any(self.path.rglob("*.rkr")) else "a folder with no .rkr file"
            raise CorruptError(f"{self.name}: no replay: it is {kind}") from None
        except (FileNotFoundError, NotADirectoryError) as error:
            raise CorruptError(f"{self.name}: no replay: {error.strerror}") from None
        except OSError as error:
            raise MachineError(f"{self.name}: cannot read: {error.strerror}") from None
        except (DamagedError, IncompatibleError) as error:
            raise type(error)(f"{self.name}: {error}") from None


def read_keyframe(frame: bytes) -> Keyframe:
    """Open a keyframe that came from a peer."""
    return _read_one(io.BytesIO(frame), 0, Keyframe)


def _read_header(file: BinaryIO) -> Header:
    """Return it with any large options and opening in their places, and leave the file after them."""
    header = _read_one(file, len(container.PREAMBLE), Header)
    if header.large_options:
        large = _read_one(file, file.tell(), LargeOptions).options
        header = replace(
            header, setup=replace(header.setup, options={**header.setup.options, **large}), large_options=False
        )
    if header.announces_opening:
        opening = _read_one(file, file.tell(), OpeningKeyframe).keyframe
        start_tick = max(header.start_tick, opening.tick)
        header = replace(header, opening=opening, announces_opening=False, start_tick=start_tick)
    return header


def _read_one(file: BinaryIO, offset: int, kind: type[R]) -> R:
    file.seek(min(offset, file.seek(0, os.SEEK_END)))
    frame = container.read_head(file, offset)
    if frame is None:
        raise TruncatedError(f"the file stops at byte {offset}")
    if frame.tag & ~COMPRESSED != kind.TAG:
        raise CorruptError(f"there is no {name_of(kind)} at byte {offset}")
    try:
        return kind.decode(unpack(container.read_body(file, frame, kind.LIMIT)))
    except (ValueError, MemoryError) as error:
        raise _malformed(frame, error) from None


def _enter(file: BinaryIO, frame: RecordHead, order: RecordOrder, thorough: bool) -> Record | None:
    kind = _KINDS.get(frame.tag & TYPE_MASK)
    if kind is None and frame.tag & REQUIRED:
        raise IncompatibleError(f"the record at byte {frame.offset} is of a newer kind; upgrade replaykit")
    if kind is None or (kind in (Keyframe, BakedStage) and not thorough):
        container.skip_body(file, frame, Keyframe.LIMIT)
        if kind is Keyframe:
            order.add_keyframe(frame.offset)
        elif kind:
            order.add_baked_stage(frame.offset)
        return None
    body = container.read_body(file, frame, kind.LIMIT)
    record = kind.decode(unpack(body))
    match record:
        case Letters():
            order.add_letters(record, len(body))
        case Checksums():
            order.add_checksums(record)
        case Keyframe():
            order.add_keyframe(frame.offset, record)
            if fingerprint(record.state).checksum != record.checksum:
                raise ValueError("its state does not have the checksum of its tick")
        case Marker():
            order.add_marker(record)
        case Logs():
            order.add_logs(record)
        case BakedStage():
            order.add_baked_stage(frame.offset)
        case BakedScenes():
            order.add_baked_scenes(frame.offset, record)
        case Index() if thorough and record != order.index:
            raise ValueError("it does not list the file's keyframes, markers, logs and baked scenes")
        case End():
            order.add_end(record)
        case Header():
            raise ValueError("a replay may have only one such record")
    return record


def _malformed(frame: RecordHead, error: Exception) -> CorruptError:
    name = name_of(kind) if (kind := _KINDS.get(frame.tag & TYPE_MASK)) else "unknown"
    cause = "it does not fit in memory" if isinstance(error, MemoryError) else error
    return CorruptError(f"the {name} record at byte {frame.offset} is wrong: {cause}")


def commands_by_tick(waiting: deque[Letter]) -> Iterator[tuple[Command, ...]]:
    while True:
        letter = waiting.popleft()
        yield letter.commands
        if letter.ticks > 1:
            yield from repeat((), letter.ticks - 1)


def expectations(record: Checksums, fields: tuple[str, ...]) -> Iterator[Expected]:
    digests = record.digests_by_tick(len(fields))
    for tick, (checksum,) in zip(record.ticks, struct.iter_unpack("<Q", record.sums), strict=True):
        yield Expected(checksum, fields, digests.get(tick))
