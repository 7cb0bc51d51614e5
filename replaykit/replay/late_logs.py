"""Adds logs to a replay that has ended."""

import io
from dataclasses import replace
from pathlib import Path

from replaykit.core.errors import UsageError, disk_errors
from replaykit.core.output import atomic_write
from replaykit.core.packing import pack
from replaykit.replay.container import TYPE_MASK, framed, read_head
from replaykit.replay.reader import Replay
from replaykit.replay.records import End, Index, Logs
from replaykit.replay.writer import encode


def append_logs(path: Path, record: Logs) -> None:
    """Add logs of the last tick, in place. Only the index and the end are written afresh, so it is quick."""
    replay = Replay(path)
    summary = replay.summary
    if summary.reason is None or any(tick != summary.ticks for tick, _ in record.rows):
        raise UsageError(f"{replay.name}: it is no longer the replay that was recorded")
    with disk_errors(path):
        content = path.read_bytes()
    kept = content[: _index_offset(content, replay.beginning.offset)] + encode(record)
    names = [*summary.index.logged, *(name for _, values in record.rows for name in values)]
    index = replace(summary.index, logged=tuple(dict.fromkeys(names)))
    end = End(summary.reason, summary.ticks, summary.letters, summary.commands, len(kept), summary.result)
    with atomic_write(path) as draft, disk_errors(path):
        draft.write_bytes(kept + framed(Index.TAG, pack(index.encode()), level=0) + encode(end.fitted()))


def _index_offset(content: bytes, offset: int) -> int:
    """Return where the index starts, or the end record if there is no index."""
    file = io.BytesIO(content)
    while head := read_head(file, file.seek(offset)):
        if head.tag & TYPE_MASK in (Index.TAG, End.TAG & TYPE_MASK):
            break
        offset = head.end
    return offset
