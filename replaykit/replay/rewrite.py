"""Makes one replay from another: repaired, trimmed, stripped, or checksummed afresh."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from replaykit.core.errors import DamagedError, IncompatibleError, TruncatedError, UsageError, warn
from replaykit.core.match import Letter
from replaykit.core.output import atomic_write
from replaykit.core.progress import Progress, no_progress
from replaykit.core.readouts import numbers_among
from replaykit.replay.building import game_for, restore_opening
from replaykit.replay.opening import records_from
from replaykit.replay.playback import Seeker, check_has_game, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.record_order import RecordOrder
from replaykit.replay.recorder import GameRecorder, stored_setup
from replaykit.replay.records import (
    KIB,
    SIGHTINGS,
    BakedScenes,
    BakedStage,
    Checksums,
    End,
    Header,
    Keyframe,
    Letters,
    Logs,
    Marker,
    Record,
)
from replaykit.replay.writer import Writer, encode, encode_body
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game, build_sim, sim_errors

_BATCH_BYTES, _BATCH_TICKS = 256 * KIB, 30_000
_LEAD_IN_SECONDS = 30
_BAKED_CHUNK_SECONDS = 10
_BEST_LEVEL, _SLOW_PACKING_BYTES = 19, 2048 * KIB


class RepairResult(NamedTuple):
    ticks: int
    faults: list[DamagedError]


def repair(replay: Replay, out: Path) -> RepairResult:
    """Keep all up to the first fault that letters or checksums cannot get past. Damaged extras are left out."""
    faults: list[DamagedError] = []

    def records() -> Iterator[Record | None]:
        try:
            yield from (record for _, record in replay.records(RecordOrder(), thorough=True, skipped=faults))
        except DamagedError as error:
            faults.append(error)

    return RepairResult(_copy(records(), out, replay.header), faults)


def trim(replay: Replay, out: Path, start: int, end: int) -> None:
    """Cut the tail, and set the start. Letters still run from the first tick, but early keyframes can go."""
    needed = replay.summary.index.before(start - int(_LEAD_IN_SECONDS * replay.header.tick_rate))

    records = (
        None if isinstance(record, Keyframe) and needed and record.tick < needed.tick else record
        for record in _up_to(replay, end)
    )
    _copy(records, out, dataclasses.replace(replay.header, start_tick=start))


def trim_from(replay: Replay, out: Path, opening: Keyframe, start: int, end: int) -> None:
    """Cut the tail, and all before a keyframe. Baked scenes go too, since a chunk cannot lose its first ticks."""
    if replay.summary.index.baked_stage:
        warn(f"{replay.name}: its baked scenes are left out; bake the new replay")
    records = records_from(_unbaked(_up_to(replay, end)), replay.header.first_tick, opening)
    _copy(records, out, dataclasses.replace(replay.header, opening=opening, start_tick=start))


def finish_at(path: Path, tick: int) -> None:
    """End, in place, a recording whose game finished part of the way through its last letter."""
    _copy(chain(_up_to(replay := Replay(path), tick), [End("finished", tick, 0, 0)]), path, replay.header)


def strip(replay: Replay, out: Path, *, unbake: bool = False) -> None:
    if unbake:
        check_has_game(replay, "without them it would hold nothing")
    _copy(_stripped(_unbaked(_whole(replay)) if unbake else _whole(replay)), out, replay.header)


def bake(
    replay: Replay,
    out: Path,
    sim: SimLike = None,
    tolerance: float | None = None,
    progress: Progress = no_progress,
    *,
    allow_divergence: bool = False,
) -> None:
    """Add all that the game shows, in place of any scenes that were baked before."""
    from replaykit.replay.baker import Baker

    check_has_game(replay, "it is baked already")
    if replay.header.simulation == SIGHTINGS:
        raise UsageError(f"{replay.name} holds what one player saw, and needs no game or art as it is")
    summary = replay.usable()
    last = max(summary.ticks - (summary.reason == "crashed"), replay.header.first_tick)  # a crashed step has no state

    def records() -> Iterator[Record | None]:
        with Seeker(replay, sim, allow_divergence=allow_divergence) as playback:
            baker, covered = Baker(playback.game, tolerance, _BAKED_CHUNK_SECONDS), playback.tick
            baker.add()
            for record in _unbaked(_whole(replay)):
                covered += sum(letter.ticks for letter in record.letters) if isinstance(record, Letters) else 0
                yield record
                while playback.tick < min(covered, last):
                    playback.step()
                    baker.add()
                    progress("bake", playback.tick - playback.first_tick, last - playback.first_tick)
                    yield from baker.take_records()
            baker.flush()
            yield from baker.take_records()

    _copy(records(), out, replay.header)


def compact(path: Path) -> None:
    """Pack a finished recording's letters together, in place, losing nothing."""
    _copy(_whole(replay := Replay(path)), path, replay.header)


def bless(
    replay: Replay, out: Path, sim: SimLike, on_tick: Callable[[int], None] = lambda _: None, *, keyframes: bool = False
) -> None:
    """Play the same letters under the newest rules.

    The result has digests only if the original has, and keyframes only if that has or `keyframes` asks for them.
    """
    header, summary = replay.header, replay.usable()
    setup, digested = stored_setup(header.setup), False
    factory = factory_for(replay, sim)
    with sim_errors("__init__"):
        built = build_sim(factory, stored_setup(setup))
    with closing(game_for(built, header.opening)) as game, atomic_write(out) as fresh:
        _prepare_to_bless(replay, game, needs_restore=keyframes)
        keyframes = keyframes or len(summary.index) > 0
        with GameRecorder.of_game(
            fresh, game, setup, metadata=header.metadata, keyframes=keyframes, overwrite=True
        ) as recorder:
            for record in _whole(replay, thorough=False):
                digested |= isinstance(record, Checksums) and record.stride > 0
                for letter in record.letters if isinstance(record, Letters) else ():
                    on_tick(recorder.ticks + 1)
                    recorder.step(letter.commands, ticks=letter.ticks)
            readouts = numbers_among(game.readouts()) if summary.result else {}
            result = {name: readouts[name] for name in summary.result if name in readouts}
        blessed = Replay(fresh)
        keeps_bake = bool(summary.index.baked_stage) and _plays_alike(replay, blessed)
        kept = (Logs, BakedStage, BakedScenes) if keeps_bake else (Logs,)
        if summary.index.baked_stage and not keeps_bake:
            warn(f"{replay.name}: its baked scenes show the old match, so they are left out; bake the new replay")

        def records() -> Iterator[Record | None]:
            for record in _whole(blessed):
                if isinstance(record, End):
                    yield from summary.index.markers
                    yield from (each for each in _whole(replay, thorough=keeps_bake) if isinstance(each, kept))
                    record = dataclasses.replace(record, result=result)
                yield record

        keep = records() if digested else _stripped(records(), keyframes=True)
        _copy(keep, fresh, dataclasses.replace(blessed.header, start_tick=header.start_tick))


def _prepare_to_bless(replay: Replay, game: Game, *, needs_restore: bool) -> None:
    """Check that a new game is the replay's, and bring it to the first tick."""
    header, (name, _, _, rate) = replay.header, game.identity
    if (name, rate) != (header.simulation, header.tick_rate):
        was, now = f"{header.simulation!r} at {header.tick_rate}", f"{name!r} at {rate}"
        raise IncompatibleError(
            f"{replay.name}: it has {was} ticks a second, and the game now has {now}; record it again"
        )
    if needs_restore and not game.has_method("restore"):
        raise UsageError(f"{replay.name}: {name} has no restore(), so it could not use keyframes")
    restore_opening(game, header.opening)


def _plays_alike(old: Replay, new: Replay) -> bool:
    with suppress(TruncatedError):
        for (_, before), (_, after) in zip(old.steps(), new.steps(), strict=False):
            if before and after and before.checksum != after.checksum:
                return False
    return True


def _unbaked(records: Iterable[Record | None]) -> Iterator[Record | None]:
    return (record for record in records if not isinstance(record, BakedStage | BakedScenes))


def _whole(replay: Replay, *, thorough: bool = True) -> Iterator[Record | None]:
    with suppress(TruncatedError):
        yield from (record for _, record in replay.records(RecordOrder(), thorough=thorough))


def _up_to(replay: Replay, end: int) -> Iterator[Record | None]:
    covered = replay.header.first_tick
    for record in _whole(replay):
        match record:
            case Letters():
                kept = []
                for letter in record.letters:
                    kept += [letter._replace(ticks=min(letter.ticks, end - covered))] if covered < end else []
                    covered += letter.ticks
                yield Letters(kept) if kept else None
            case Checksums():
                yield record.up_to(end) if record.first_tick <= end else None
            case Keyframe() | Marker():
                yield None if record.tick > end else record
            case Logs():
                rows = [row for row in record.rows if row[0] <= end]
                yield Logs(rows) if rows else None
            case BakedStage():
                yield record
            case BakedScenes():
                yield dataclasses.replace(record, last=min(record.last, end)) if record.first <= end else None
            case End():
                yield record if end == record.ticks else dataclasses.replace(record, reason="stopped", result={})


def _stripped(records: Iterable[Record | None], *, keyframes: bool = False) -> Iterator[Record | None]:
    for record in records:
        if isinstance(record, Checksums):
            yield Checksums(record.first_tick, record.sums)
        elif keyframes or not isinstance(record, Keyframe):
            yield record


def _copy(records: Iterable[Record | None], out: Path, header: Header, level: int = _BEST_LEVEL) -> int:
    """Write records afresh, with letters packed together, and return the count of ticks."""
    with atomic_write(out) as draft:
        writer, reason = Writer(draft, header, overwrite=True), None
        batch = _RecordPacker(writer, level)
        result: Mapping[str, float] = {}
        try:
            ending = "repaired"
            for record in records:
                match record:
                    case Letters() | Checksums() | Marker() | Logs() | BakedStage() | BakedScenes():
                        batch.add(record)
                    case Keyframe():
                        batch.write()
                        writer.keyframe(encode(record))
                    case End():
                        ending, result = record.reason, record.result
            batch.write()
            reason = ending
        finally:
            writer.close(reason, result)
    return writer.record_order.ticks


class _RecordPacker:
    """A recorder writes each letter by itself, for safety. A copy is whole or absent, so it can pack them."""

    def __init__(self, writer: Writer, level: int) -> None:
        self._writer, self._level = writer, level
        self._letters: list[Letter] = []
        self._checksums: list[Checksums] = []
        self._markers: list[Marker] = []
        self._extras: list[Logs | BakedStage | BakedScenes] = []
        self._bytes = self._extra_bytes = 0
        self._covered = writer.ticks

    def add(self, record: Letters | Checksums | Marker | Logs | BakedStage | BakedScenes) -> None:
        if isinstance(record, Marker):
            self._markers.append(record)
            return
        size = len(encode_body(record))
        if isinstance(record, Logs | BakedStage | BakedScenes):
            self._extras.append(record)
            self._extra_bytes += size
            if self._extra_bytes > _BATCH_BYTES:
                self.write()
            return
        if isinstance(record, Letters):
            if self._bytes + size > 3 * _BATCH_BYTES or not self._writer.record_order.has_first_checksum:
                self.write()
            self._letters += record.letters
            self._covered += sum(letter.ticks for letter in record.letters)
        elif self._runs_on(record) and max(size, self._bytes) < _BATCH_BYTES:
            last = self._checksums[-1]
            self._checksums[-1] = dataclasses.replace(
                last, sums=last.sums + record.sums, digests=last.digests + record.digests
            )
        else:
            self._checksums.append(record)
        self._bytes += size
        full = self._bytes > _BATCH_BYTES or self._covered - self._writer.record_order.ticks > _BATCH_TICKS
        if full and isinstance(record, Checksums) and record.ticks[-1] == self._covered:
            self.write()

    def _runs_on(self, record: Checksums) -> bool:
        return bool(self._checksums) and (record.stride, record.fields) == (self._checksums[-1].stride, None)

    def write(self) -> None:
        if self._letters:
            record = Letters(self._letters)
            self._writer.letters(record, encode_body(record), level=self._level)
        for checksums in self._checksums:
            self._writer.checksums(checksums)
        for marker in self._markers:
            self._writer.marker(marker)
        for extra in self._extras:
            if isinstance(extra, Logs):
                self._writer.logs(extra)
            else:
                self._writer.baked(extra, level=self._level if len(extra.content) < _SLOW_PACKING_BYTES else 3)
        self._letters, self._checksums, self._markers, self._extras = [], [], [], []
        self._bytes = self._extra_bytes = 0
