"""Plays the scenes that are baked into a replay, in place of its game."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Self, TypeVar

import numpy as np

from replaykit.assets.models import DAMAGE
from replaykit.baking.chunks import BakedChunk
from replaykit.baking.stage import decode_stage
from replaykit.core.errors import ContractError, CorruptError, warn
from replaykit.core.log import logger_for
from replaykit.core.match import Command
from replaykit.core.packing import unpack
from replaykit.core.readouts import Readout, Readouts
from replaykit.replay.baker import RECORDING_CHUNK_SECONDS
from replaykit.replay.logs import LogReader
from replaykit.replay.playback import check_has_tick
from replaykit.replay.reader import Replay
from replaykit.replay.records import SCENES, BakedScenes, BakedStage, ChunkPlace
from replaykit.scene.batches import Cues
from replaykit.scene.world import LoadedStage
from replaykit.simulation.contract import SimLike
from replaykit.simulation.game import Game

T = TypeVar("T")


def shows_bake(replay: Replay, sim: SimLike, *, needs_game: bool = False) -> bool:
    """Whether to show a replay's baked scenes. Someone who names a game means it to be played."""
    is_baked = bool(replay.summary.index.baked_chunks)
    if replay.header.simulation != SCENES:
        return is_baked and sim is None and not needs_game
    if not is_baked:
        raise CorruptError(f"{replay.name}: it has no game, and all its baked scenes are damaged or missing")
    return True


def announce_bake(replay: Replay) -> None:
    """Say that no game is played, and name any ticks that have no scenes."""
    has_game = replay.header.simulation != SCENES
    advice = "; give --sim to play its game instead" if has_game else ""
    logger_for(__name__).info("%s: using its baked scenes%s", replay.name, advice)
    summary, reached = replay.summary, replay.header.first_tick
    for first, last, _ in summary.index.baked_chunks:
        if first > reached:
            warn(
                f"{replay.name}: ticks {reached:,} to {first - 1:,} have no baked scenes, "
                f"so the picture is frozen there{advice}"
            )
        reached = last + 1
    # A recording that has no end may still hold its last scenes back, and a step that crashed has none.
    excused = math.ceil(RECORDING_CHUNK_SECONDS * replay.header.tick_rate) if summary.reason is None else 0
    if reached + excused + (summary.reason == "crashed") <= summary.ticks:
        warn(f"{replay.name}: its baked scenes end at tick {reached - 1:,} of {summary.ticks:,}{advice}")


def last_baked_tick(replay: Replay) -> int:
    return min(replay.summary.index.baked_chunks[-1].last, replay.summary.ticks)


def baked_stage(replay: Replay) -> tuple[LoadedStage, Sequence[str]]:
    """Return the stage, and the names of the optional methods whose results are baked."""
    record = replay.record_at(replay.summary.index.baked_stage, BakedStage)
    with _as_damage(replay, "its baked stage is"):
        return decode_stage(unpack(record.content)), record.offers


@contextmanager
def _as_damage(replay: Replay, what: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except (ContractError, MemoryError, *DAMAGE) as error:
        cause = f"its {error} is missing or wrong" if isinstance(error, KeyError) else error
        raise CorruptError(f"{replay.name}: {what} wrong: {cause!s:.200}") from None


class BakedMatch:
    """Stands in for a game: it shows what that showed at `tick`, or else at the last baked tick before."""

    def __init__(self, replay: Replay, stage: LoadedStage, offers: Sequence[str]) -> None:
        self.name, self.rules_version = replay.header.simulation, replay.header.rules_version
        self.tick_rate, self.tick = replay.header.tick_rate, replay.header.first_tick
        self._replay, self._stage = replay, stage
        self._chunk = lru_cache(maxsize=1 if "picture" in offers else 2)(self._read_chunk)
        self.scene = (lambda: self._read(BakedChunk.scene)) if "scene" in offers else None
        self.picture = (lambda: self._read(BakedChunk.picture)) if "picture" in offers else None
        self.cues = (lambda: self._read(BakedChunk.cues, held=list[Cues]())) if "cues" in offers else None
        self.lead_actor = (lambda: self._read(BakedChunk.lead)) if "lead_actor" in offers else None

    def step(self, commands: Sequence[Command]) -> None:
        self.tick += 1

    def state(self) -> Mapping[str, object]:
        return {}

    def readouts(self) -> Readouts:
        return self._read(BakedChunk.readouts)

    @property
    def winner(self) -> int | None:
        return self._read(BakedChunk.winner)

    @property
    def finished(self) -> bool:
        return self._read(BakedChunk.finished)

    def _read(self, part: Callable[[BakedChunk, int], T], held: T | None = None) -> T:
        """`held` is what a tick that was not baked gives, if not the same as the nearest that was."""
        places = self._replay.summary.index.baked_chunks
        first, last, _ = place = places[max(bisect_right(places, self.tick, key=lambda each: each.first) - 1, 0)]
        if held is not None and not first <= self.tick <= last:
            return held
        with _as_damage(self._replay, f"its baked scenes of ticks {first:,} to {last:,} are"):
            return part(self._chunk(place), min(max(self.tick, first), last) - first)

    def _read_chunk(self, place: ChunkPlace) -> BakedChunk:
        record = self._replay.record_at(place.offset, BakedScenes)
        if (record.first, record.last) != (place.first, place.last):
            raise ValueError("the index gives another place for them")
        return BakedChunk(record.content, self._stage, record.last + 1 - record.first)


class BakedPlayback:
    """It offers what a `Seeker` does. Every tick is as near as the next."""

    def __init__(self, replay: Replay, stage: LoadedStage, offers: Sequence[str]) -> None:
        self._replay, self._match = replay, BakedMatch(replay, stage, offers)
        self.game, self.logs = Game(self._match), LogReader(replay)
        self.game.tick = replay.header.first_tick

    @property
    def tick(self) -> int:
        return self.game.tick

    @property
    def readouts(self) -> dict[str, Readout]:
        return self.game.readouts() | self.logs.readouts(self.tick)

    def seek(self, tick: int) -> None:
        check_has_tick(self._replay, tick)
        self.game.tick = self._match.tick = tick

    def step(self) -> bool:
        if has_next := self.tick < self._replay.summary.ticks:
            self.game.step(())
        return has_next

    def nearest_start(self, tick: int) -> int:
        return tick

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass
