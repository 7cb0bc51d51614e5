"""A chunk: all that some consecutive ticks show. It needs the stage, and no other chunk."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from replaykit.baking.actors import ActorTracks, encode_actors
from replaykit.baking.cues import CueBatch, CueColumns, encode_cues
from replaykit.baking.video import decode_video, encode_video
from replaykit.core.columns import Pixels
from replaykit.core.packing import pack, unpack
from replaykit.core.readouts import Readouts
from replaykit.scene.actors import NO_ACTORS, ActorTable
from replaykit.scene.batches import Cues
from replaykit.scene.codec import Drawable, decode_drawable
from replaykit.scene.world import LoadedStage

MAX_CHUNK_TICKS = 4096

_FACTS = ("readouts", "lead", "winner", "finished")


class TickContent(NamedTuple):
    """What one tick shows, copied out of the game. Actors and cues are in the kit's coordinates.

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
        if not changed or value != changed[-1]:
            ticks.append(tick)
            changed.append(value)
    return [ticks, changed]


class BakedChunk:
    """Each part is decoded when it is first asked for, and may then raise ContractError or one of `DAMAGE`.

    Its methods take a tick that counts from the chunk's first.
    """

    def __init__(self, content: bytes, stage: LoadedStage) -> None:
        self._data: Mapping[str, Any] = unpack(content)
        self._stage, self._ticks = stage, self._data["ticks"]
        if type(self._ticks) is not int or not 0 < self._ticks <= MAX_CHUNK_TICKS:
            raise ValueError(f"its count of ticks is not from 1 to {MAX_CHUNK_TICKS}")
        self._decoded: dict[int, Drawable] = {}

    def scene(self, tick: int) -> list[Drawable]:
        self._decoded = {number: self._item(number) for number in self.fact("shown", tick)}
        items = [self._decoded[number] for number in self.fact("shown", tick)]
        return [*(self._actors.at(tick) if self._actors else ()), *items]

    def cues(self, tick: int) -> list[Cues]:
        return self._cues.at(tick) if self._cues else []

    def picture(self, tick: int) -> Pixels:
        return self._pictures[tick]  # type: ignore[no-any-return]

    def fact(self, name: str, tick: int) -> Any:
        ticks, values = self._data[name]
        return values[bisect_right(ticks, tick) - 1]

    def _item(self, number: int) -> Drawable:
        known = self._decoded.get(number)
        return decode_drawable(unpack(self._data["items"][number])) if known is None else known

    @cached_property
    def _actors(self) -> ActorTracks | None:
        return ActorTracks(self._data["actors"], self._ticks, self._stage) if self._data["actors"] else None

    @cached_property
    def _cues(self) -> CueColumns | None:
        return CueColumns(self._data["cues"], self._ticks, self._stage) if self._data["cues"] else None

    @cached_property
    def _pictures(self) -> Pixels:
        return decode_video(self._data["video"], self._ticks)
