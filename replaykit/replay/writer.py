"""Appends records to a replay file."""

import errno
import math
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import wraps
from io import FileIO
from pathlib import Path
from typing import Concatenate, ParamSpec

from replaykit.core.checksum import Fingerprint
from replaykit.core.errors import UsageError, WriteError
from replaykit.core.locks import LockedError, lock_in_place, unlock_and_close
from replaykit.core.match import Letter
from replaykit.core.output import in_use
from replaykit.core.packing import pack
from replaykit.core.paths import shortest
from replaykit.replay.container import PREAMBLE, framed
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import (
    CHECKSUM_BYTES,
    KIB,
    MIB,
    BakedScenes,
    BakedStage,
    Checksums,
    End,
    Header,
    Index,
    LargeOptions,
    Letters,
    Logs,
    Marker,
    OpeningKeyframe,
    Record,
    name_of,
)

DIGESTS_PER_SECOND = 10

_LARGE_OPTION_BYTES = 64 * KIB
_MOST_HELD_BYTES = 256 * KIB

P = ParamSpec("P")


class NameTakenError(UsageError):
    """There is a file of that name already."""


def encode(record: Record | LargeOptions | OpeningKeyframe, *, level: int = 3) -> bytes:
    """Return a record's frame."""
    return framed(record.TAG, encode_body(record), level=level)


def encode_body(record: Record | LargeOptions | OpeningKeyframe) -> bytes:
    body = pack(record.encode())
    if len(body) > record.LIMIT:
        name = "letter" if isinstance(record, Letters) else name_of(type(record))
        raise UsageError(f"the {name} would take {len(body):,} bytes, and a replay's limit is {record.LIMIT:,}")
    return body


def _encode_header(header: Header) -> bytes:
    """Binary options that would not fit go in a record of their own."""
    options = header.setup.options
    large = {name: each for name, each in options.items() if type(each) is bytes and len(each) > _LARGE_OPTION_BYTES}
    if not large or len(pack(header.encode())) <= Header.LIMIT:
        return encode(header)
    setup = replace(header.setup, options={name: each for name, each in options.items() if name not in large})
    return encode(replace(header, setup=setup, large_options=True)) + encode(LargeOptions(large))


def _all_or_nothing(method: Callable[Concatenate["Writer", P], None]) -> Callable[Concatenate["Writer", P], None]:
    """Ctrl-C can stop a method anywhere. The writer then no longer knows what its file holds, and must not end it."""

    @wraps(method)
    def counted(writer: "Writer", /, *arguments: P.args, **options: P.kwargs) -> None:
        writer.unfinished_calls += 1
        method(writer, *arguments, **options)
        writer.unfinished_calls -= 1

    return counted


class Writer:
    """Each record reaches the OS before its method returns, but for checksums and held letters.

    Those wait for `flush`. After a failed or interrupted write nothing more is appended, so the file is at worst
    truncated.
    """

    def __init__(self, path: Path, header: Header, *, overwrite: bool) -> None:
        self.path = path
        self.name = shortest(path)
        self.record_order = RecordOrder()
        self.record_order.begin_at(header.first_tick)
        # The first release reads an index without meeting the opening, and would describe a match from tick 0.
        self._writes_index = header.opening is None
        self.failure: WriteError | None = None
        self.unfinished_calls = 0
        self._stride = math.ceil(header.tick_rate / DIGESTS_PER_SECOND)
        self._offset = 0
        self._sums, self._digests = bytearray(), bytearray()
        self._fields: tuple[str, ...] = ()
        self._held: list[Letter] = []
        self._held_bytes = 0
        first_records = PREAMBLE + _encode_header(header)
        if header.opening:
            first_records += encode(OpeningKeyframe(header.opening))
        self._file = _open_alone(path, overwrite=overwrite)
        try:
            self._append(first_records)
        except WriteError as error:
            with suppress(OSError):
                if path.resolve().is_file():  # without its header it is no replay
                    path.resolve().unlink()
            raise WriteError.of(path, error.cause) from None

    @property
    def waiting_ticks(self) -> int:
        return len(self._sums) // CHECKSUM_BYTES

    @property
    def ticks(self) -> int:
        """The last tick that its letters cover, held or not."""
        return self.record_order.ticks + len(self._held)

    def hold_letter(self, letter: Letter, size: int) -> None:
        """Take a letter of one tick and about `size` bytes, to be written with others. That is far quicker."""
        if self._held_bytes + size > _MOST_HELD_BYTES:
            self.flush()
        self._held.append(letter)
        self._held_bytes += size

    def letters(self, record: Letters, body: bytes, *, level: int = 3) -> None:
        """Append letters, whose encoded `body` the caller has at hand."""
        if self.record_order.unchecked_bytes > MIB:
            self.flush()
        self._append_letters(record, body, level)

    @_all_or_nothing
    def _append_letters(self, record: Letters, body: bytes, level: int = 3) -> None:
        self._append(framed(record.TAG, body, level=level))
        self.record_order.add_letters(record, len(body))

    @_all_or_nothing
    def checksum(self, state: Fingerprint) -> None:
        """Note the state at the next tick that has no checksum."""
        if state.fields != self._fields or len(self._sums) + len(self._digests) > MIB // 2:
            self.flush()
            self._fields = state.fields
        if (self.record_order.checked + self.waiting_ticks) % self._stride == 0:
            self._digests += state.digests
        self._sums += state.checksum.to_bytes(CHECKSUM_BYTES, "little")

    @_all_or_nothing
    def flush(self) -> None:
        self._write_held()
        if not self._sums:
            return
        fields = self._fields if self._fields != self.record_order.fields else None
        self.checksums(
            Checksums(self.record_order.checked, bytes(self._sums), self._stride, bytes(self._digests), fields)
        )
        self._sums.clear()
        self._digests.clear()

    @_all_or_nothing
    def checksums(self, record: Checksums) -> None:
        self._append(encode(record))
        self.record_order.add_checksums(record)

    @_all_or_nothing
    def keyframe(self, frame: bytes) -> None:
        """Append an encoded `Keyframe` of the present tick."""
        self.flush()
        offset = self._offset
        self._append(frame)
        self.record_order.add_keyframe(offset)

    def marker(self, marker: Marker) -> None:
        self._write_held()
        self._append_marker(marker, encode(marker))  # one that is too long is refused, and harms nothing

    @_all_or_nothing
    def _append_marker(self, marker: Marker, frame: bytes) -> None:
        self._append(frame)
        self.record_order.add_marker(marker)

    def logs(self, record: Logs) -> None:
        self._write_held()
        self._append_logs(record, encode(record))

    @_all_or_nothing
    def _append_logs(self, record: Logs, frame: bytes) -> None:
        self._append(frame)
        self.record_order.add_logs(record)

    def baked(self, record: BakedStage | BakedScenes, *, level: int = 3) -> None:
        self._write_held()
        self._append_baked(record, encode(record, level=level))

    @_all_or_nothing
    def _append_baked(self, record: BakedStage | BakedScenes, frame: bytes) -> None:
        offset = self._offset
        self._append(frame)
        if isinstance(record, BakedStage):
            self.record_order.add_baked_stage(offset)
        else:
            self.record_order.add_baked_scenes(offset, record)

    def sync(self) -> None:
        self.flush()
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            if error.errno != errno.EINVAL:  # a pipe or a device, which has nothing to sync
                raise self._fail(error) from None

    def close(self, reason: str | None, result: Mapping[str, float] | None = None) -> None:
        """End the file for a reason, or with None leave it as it is. The first names of `result` that fit are kept."""
        try:
            if reason is not None and not self.failure and not self.unfinished_calls:
                self._end(reason, result or {})
        finally:
            unlock_and_close(self._file)

    def _write_held(self) -> None:
        if self._held:
            record = Letters(self._held)
            self._append_held(record, encode_body(record))

    @_all_or_nothing
    def _append_held(self, record: Letters, body: bytes) -> None:
        self._held, self._held_bytes = [], 0
        self._append_letters(record, body)

    def _end(self, reason: str, result: Mapping[str, float]) -> None:
        self.flush()
        order, index = self.record_order, pack(self.record_order.index.encode())
        index_offset = self._offset if self._writes_index and len(index) <= Index.LIMIT else None
        if index_offset:
            self._append(framed(Index.TAG, index, level=0))
        self._append(encode(End(reason, order.ticks, order.letters, order.commands, index_offset, result).fitted()))
        self.sync()

    def _append(self, data: bytes) -> None:
        if self.failure:
            raise self.failure
        try:
            written = self._file.write(data)
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError as error:
            raise self._fail(error) from None
        self._offset += written

    def _fail(self, error: OSError) -> WriteError:
        unlock_and_close(self._file)
        cause = error.strerror or str(error)
        self.failure = WriteError(
            f"{self.name}: writing failed at tick {self.record_order.ticks}: {cause}; what was written still plays",
            os.fspath(self.path),
            cause,
        )
        return self.failure


def _open_alone(path: Path, *, overwrite: bool) -> FileIO:
    """Open an empty file that no one else is recording. An old one is emptied only once it is locked."""
    name = shortest(path)
    try:
        with ExitStack() as on_failure:
            file = on_failure.enter_context(FileIO(path, "a" if overwrite else "x"))
            if path.is_file():  # and not a pipe or a device
                lock_in_place(file)
                file.truncate(0)
            on_failure.pop_all()
    except LockedError:
        raise in_use(path) from None
    except FileExistsError:
        raise NameTakenError(
            f"{name} exists; choose another name, or give --force (in Python, overwrite=True)"
        ) from None
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"{name}: there is no folder {name.parent}; make it first") from None
    except OSError as error:
        raise WriteError.of(path, error.strerror or str(error)) from None
    return file
