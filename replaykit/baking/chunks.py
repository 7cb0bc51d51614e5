"""A chunk: all that some consecutive ticks show. It needs the stage, and no other chunk."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from replaykit.baking.actors import ActorTracks, encode_actors
from replaykit.baking.cues import CueBatch, CueColumns, encode_cues
from replaykit.baking.limits import (
    MAX_CHUNK_TICKS,
    MAX_NAME_CHARACTERS,
    MAX_TICK_BATCHES,
    MAX_TICK_ITEM_BYTES,
    MAX_TICK_ROWS,
)
from replaykit.baking.video import check_picture, decode_video, encode_video
from replaykit.core.columns import Pixels
from replaykit.core.errors import ContractError
from replaykit.core.packing import pack, unpack
from replaykit.core.readouts import Readouts, as_readout
from replaykit.scene.actors import NO_ACTORS, ActorTable
from replaykit.scene.batches import Cues
from replaykit.scene.codec import Drawable, decode_drawable
from replaykit.scene.world import LoadedStage

_FACTS = ("readouts", "lead", "winner", "finished")


class TickContent(NamedTuple):
    """What one tick shows, copied out of the game. Actors and cues are in replaykit's coordinates.

    Attributes:
        items: each of the scene's drawings and loops, packed.
    """

    actors: ActorTable = NO_ACTORS
    cues: Sequence[CueBatch] = ()
    items: Sequence[bytes] = ()
    picture: Pixels | None = None
    readouts: Readouts | None = None
    lead: int | None = None
    winner: int | None = None
    finished: bool = False

    @property
    def nbytes(self) -> int:
        total = self.actors.rows.nbytes + sum(map(len, self.items))
        for array in (self.actors.names, self.picture, *[batch.rows for batch in self.cues]):
            total += 0 if array is None else array.nbytes
        return total

    def check_limits(self, nbytes: int) -> None:
        names = self.actors.names
        if self.picture is not None:
            check_picture(self.picture)
        longest = 0
        if names is not None and names.itemsize > 4 * MAX_NAME_CHARACTERS:
            longest = int(np.strings.str_len(names).max(initial=0))
        elif nbytes < MAX_TICK_BATCHES:
            return  # it is too small to reach any other limit
        for what, count, limit in (
            ("actors", len(self.actors.ids), MAX_TICK_ROWS),
            ("cues", sum(len(batch.rows) for batch in self.cues), MAX_TICK_ROWS),
            ("batches of cues", len(self.cues), MAX_TICK_BATCHES),
            ("drawings and loops", len(self.items), MAX_TICK_BATCHES),
            ("bytes of drawings", sum(map(len, self.items)), MAX_TICK_ITEM_BYTES),
            ("characters in a name", longest, MAX_NAME_CHARACTERS),
        ):
            if count > limit:
                raise ContractError(f"it has {count:,} {what}, and the limit is {limit:,}")


def encode_chunk(ticks: Sequence[TickContent], stage: LoadedStage, tolerance: float | None) -> bytes:
    actors, typical = encode_actors([each.actors for each in ticks], stage, tolerance)
    items: dict[bytes, int] = {}
    shown = [[items.setdefault(item, len(items)) for item in each.items] for each in ticks]
    pictures = [each.picture for each in ticks if each.picture is not None]
    data = {
        "ticks": len(ticks),
        "actors": actors,
        "cues": encode_cues([each.cues for each in ticks], stage, typical, coarse=tolerance is not None),
        "items": list(items),
        "video": encode_video(pictures) if pictures else None,
        "shown": _changes(shown),
        **{name: _changes(getattr(each, name) for each in ticks) for name in _FACTS},
    }
    return pack(data)


def _changes(values: Iterable[object]) -> list[list[object]]:
    """Return the ticks at which a value is not the one before, and those values."""
    ticks: list[object] = []
    changed: list[object] = []
    for tick, value in enumerate(values):
        # To Python, readouts in another order would be equal.
        if not changed or value != changed[-1] or (type(value) is dict and pack(value) != pack(changed[-1])):
            ticks.append(tick)
            changed.append(value)
    return [ticks, changed]


class BakedChunk:
    """Each part is decoded when it is first asked for, and may then raise ContractError or one of `DAMAGE`.

    Its methods take a tick that counts from the chunk's first.
    """

    def __init__(self, content: bytes, stage: LoadedStage, least_ticks: int = 1) -> None:
        self._data: Mapping[str, Any] = unpack(content)
        self._stage, self._ticks = stage, self._data["ticks"]
        if type(self._ticks) is not int or not least_ticks <= self._ticks <= MAX_CHUNK_TICKS:
            raise ValueError(f"their count of ticks is not from {least_ticks:,} to {MAX_CHUNK_TICKS:,}")
        for name in ("shown", *_FACTS):
            ticks, values = self._data[name]
            if len(ticks) != len(values) or ticks[0] != 0 or not all(a < b for a, b in pairwise(ticks)):
                raise ValueError(f"the ticks of their {name!r} do not rise from 0")
        self._decoded: dict[int, Drawable] = {}

    def scene(self, tick: int) -> list[Drawable]:
        shown, items = self._fact("shown", tick), self._data["items"]
        if len(shown) > MAX_TICK_BATCHES or sum(len(items[number]) for number in shown) > MAX_TICK_ITEM_BYTES:
            raise ValueError("a tick has more drawings than the limit")
        self._decoded = {number: self._item(number) for number in shown}
        return [*(self._actors.at(tick) if self._actors else ()), *(self._decoded[number] for number in shown)]

    def cues(self, tick: int) -> list[Cues]:
        return self._cues.at(tick) if self._cues else []

    def picture(self, tick: int) -> Pixels:
        return self._pictures[tick]  # type: ignore[no-any-return]

    def readouts(self, tick: int) -> Readouts:
        readouts = self._fact("readouts", tick) or {}
        if any(as_readout(value) is None for value in readouts.values()):
            raise ValueError("a readout is not a number or a text")
        return readouts

    def lead(self, tick: int) -> int | None:
        return self._number("lead", tick)

    def winner(self, tick: int) -> int | None:
        return self._number("winner", tick)

    def finished(self, tick: int) -> bool:
        return self._fact("finished", tick) is True

    def _number(self, name: str, tick: int) -> int | None:
        if (value := self._fact(name, tick)) is not None and (type(value) is not int or value.bit_length() > 63):
            raise ValueError(f"their {name!r} is not an integer")
        return value

    def _fact(self, name: str, tick: int) -> Any:
        ticks, values = self._data[name]
        return values[bisect_right(ticks, tick) - 1]

    def _item(self, number: int) -> Drawable:
        if (known := self._decoded.get(number)) is not None:
            return known
        data = unpack(self._data["items"][number])
        if number < 0 or data["type"] == "actors":
            raise ValueError("a tick shows something that is not a drawing or a loop")
        if data["type"] == "loops" and data["sound"] not in self._stage.own_sounds:
            raise ValueError("a loop has a sound that the stage lacks")
        return decode_drawable(data)

    @cached_property
    def _actors(self) -> ActorTracks | None:
        return ActorTracks(self._data["actors"], self._ticks, self._stage) if self._data["actors"] else None

    @cached_property
    def _cues(self) -> CueColumns | None:
        return CueColumns(self._data["cues"], self._ticks, self._stage) if self._data["cues"] else None

    @cached_property
    def _pictures(self) -> Pixels:
        return decode_video(self._data["video"], self._ticks)
