"""Reads a replay that may still be being written."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from typing import Self

from replaykit.core.errors import TruncatedError
from replaykit.core.match import Letter
from replaykit.core.shared_files import open_shared
from replaykit.replay.reader import Expected, Replay, Step, Summary, commands_by_tick, expectations
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.records import Checksums, End, FilePosition, Letters

_ABANDONED_SECONDS = 10


class GrowingReplay(Replay):
    """Use it in a `with` block. Its summary is that of the last `refresh`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._held = open_shared(self.path)  # while it is open, a file that replaces it cannot have its inode
        self._order, self._offset = self._new_order(), self.beginning.offset
        self.summary = self._indexed_summary() or self._read_on()

    @property
    def growing(self) -> bool:
        return self.summary.reason is None

    def usable(self) -> Summary:
        return super().usable() if time.time() - self.path.stat().st_mtime > _ABANDONED_SECONDS else self.summary

    def refresh(self) -> bool:
        """Read what has been added. Return whether the file has been written afresh, so that old offsets are void."""
        replaced = False
        with suppress(FileNotFoundError):
            status = self.path.stat()
            if replaced := not os.path.samestat(status, os.fstat(self._held.fileno())):
                self._held.close()
                self._held = open_shared(self.path)
                self._order, self._offset = self._new_order(), self.beginning.offset
            if replaced or (self.growing and status.st_size > self._offset):
                self.summary = self._read_on()
        return replaced

    def steps(
        self,
        start: FilePosition | None = None,
        *,
        thorough: bool = False,
        late: Callable[[int, Expected], None] | None = None,
    ) -> Generator[Step]:
        """At the end of what there is, this reads again. A checksum that comes after its tick goes to `late`."""
        order = RecordOrder.resume(start) if start else self._new_order()
        offset = (start or self.beginning).offset
        waiting: deque[Letter] = deque([] if start else [Letter(-1, 1)])
        commands, tick = commands_by_tick(waiting), order.checked
        while True:
            reached = tick
            with suppress(TruncatedError):
                for frame, record in self.records(order, FilePosition(0, 0, offset)):
                    offset = frame.end
                    waiting += record.letters if type(record) is Letters else ()
                    if type(record) is Checksums:
                        for checked, expected in zip(
                            record.ticks, expectations(record, order.fields or ()), strict=True
                        ):
                            if checked == tick:
                                tick += 1
                                yield next(commands), expected
                            elif late:
                                late(checked, expected)
            while tick <= order.ticks:
                tick += 1
                yield next(commands), None
            if tick == reached:
                return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def _new_order(self) -> RecordOrder:
        order = RecordOrder()
        order.begin_at(self.header.first_tick)
        return order

    def _read_on(self) -> Summary:
        order, reason, fault = self._order, None, None
        result: Mapping[str, float] = {}
        try:
            for frame, record in self.records(order, FilePosition(0, 0, self._offset)):
                self._offset = frame.end
                if isinstance(record, End):
                    reason, result = record.reason, record.result
        except TruncatedError as error:
            fault = error
        return Summary(order.ticks, order.letters, order.commands, order.index, reason, fault, result)
