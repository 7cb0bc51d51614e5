"""Finds a keyframe for a replay to begin at, and the records that follow it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from replaykit.core.errors import IncompatibleError, warn
from replaykit.core.match import Letter
from replaykit.core.times import format_time
from replaykit.replay.journal import take_keyframe
from replaykit.replay.playback import Seeker, check_has_game
from replaykit.replay.reader import Replay
from replaykit.replay.records import Checksums, End, Keyframe, Letters, Logs, Marker, Record, sums_of
from replaykit.simulation.contract import SimLike

_NEAR_SECONDS = 10


def opening_for(replay: Replay, start: int, sim: SimLike) -> Keyframe | None:
    """Return the last keyframe at or before a tick. If none is near, make one at the tick by playing the game.

    It is None if the tick is 0, where a new game needs no keyframe.
    """
    check_has_game(replay, "it has no state to begin from")
    place, rate = replay.summary.index.before(start), replay.header.tick_rate
    stored = replay.keyframe(place) if place else replay.header.opening
    if start == 0 or (stored and start - stored.tick <= _NEAR_SECONDS * rate):
        return stored
    try:
        return _played_to(replay, start, sim)
    except IncompatibleError as error:
        cause = str(error).removeprefix(f"{replay.name}: ")
        if stored is None:
            raise IncompatibleError(
                f"{replay.name}: it has no keyframe at or before tick {start:,}, and none can be made: {cause}"
            ) from None
        if sim is not None:
            raise
        gap = format_time((start - stored.tick) / rate)
        warn(f"{replay.name}: its last keyframe is {gap} before the start, and no nearer one can be made: {cause}")
        return stored


def _played_to(replay: Replay, tick: int, sim: SimLike) -> Keyframe:
    with Seeker(replay, sim) as playback:
        if not playback.game.has_method("restore"):
            raise IncompatibleError(f"{replay.name}: {replay.header.simulation} has no restore()")
        playback.seek(tick)
        return take_keyframe(playback.game)


def records_from(records: Iterable[Record | None], old_first: int, opening: Keyframe) -> Iterator[Record]:
    """Yield those of a replay that begins at an opening, given those of one that begins at tick `old_first`."""
    first = opening.tick
    letters, logs = _LetterCutter(old_first, first), _LogCutter(first)
    checksums = _ChecksumCutter(first + 1)
    yield Checksums(first, sums_of([opening.checksum]))
    for record in records:
        match record:
            case Letters():
                yield from letters.cut(record)
            case Checksums():
                yield from checksums.cut(record)
            case Logs():
                yield from logs.cut(record)
            case Keyframe() if record.tick > first:
                yield record
            case Marker() if record.tick >= first:
                yield record
            case End():
                yield record
    yield from logs.take_standing()


class _LetterCutter:
    """Numbers letters afresh. One that began before the first tick has had its commands applied, and loses them."""

    def __init__(self, old_first: int, first: int) -> None:
        self._first, self._covered, self._count = first, old_first, 0

    def cut(self, record: Letters) -> list[Letters]:
        kept = []
        for _, ticks, commands in record.letters:
            began = self._covered
            self._covered += ticks
            if self._covered > self._first:
                is_whole = began >= self._first
                kept.append(Letter(self._count, self._covered - max(began, self._first), commands if is_whole else ()))
                self._count += 1
        return [Letters(kept)] if kept else []


class _ChecksumCutter:
    """The first record that is kept names the fields, which an earlier one may have named for it."""

    def __init__(self, first: int) -> None:
        self._first = first
        self._unstated: tuple[str, ...] | None = None

    def cut(self, record: Checksums) -> list[Checksums]:
        if record.fields is not None:
            self._unstated = record.fields
        if record.ticks[-1] < self._first:
            return []
        fields, self._unstated = self._unstated, None
        return [replace(record.from_tick(self._first), fields=fields)]


class _LogCutter:
    """The values that stand at the first tick become that tick's row."""

    def __init__(self, first: int) -> None:
        self._first = first
        self._standing: dict[str, Any] = {}

    def cut(self, record: Logs) -> list[Logs]:
        for tick, values in record.rows:
            if tick <= self._first:
                self._standing |= values
        later = [row for row in record.rows if row[0] > self._first]
        return [*self.take_standing(), Logs(later)] if later else []

    def take_standing(self) -> list[Logs]:
        values = {name: value for name, value in self._standing.items() if value is not None}
        self._standing = {}
        return [Logs([(self._first, values)])] if values else []
