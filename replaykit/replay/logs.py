"""Logged values: writing them in batches, and finding those that stand at a tick."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, SupportsFloat, cast

from replaykit.assets.colormaps import color_table
from replaykit.core.errors import ContractError, CorruptError, UsageError
from replaykit.core.packing import pack
from replaykit.core.readouts import Readout, as_readout
from replaykit.core.values import plain
from replaykit.replay.reader import Replay
from replaykit.replay.records import KIB, MAX_LOGGED_NAMES, Logs
from replaykit.scene.codec import decode_drawable, encode_drawable
from replaykit.scene.drawings import Drawing, Grid

LogValue = SupportsFloat | str | Drawing | Sequence[Drawing] | None

_MAX_NAME_CHARACTERS = 200
_BATCH_BYTES = 256 * KIB
_MOST_BOOKMARKS = 256


class LogSink(Protocol):
    """What takes records of logs, as a `Writer` does."""

    def logs(self, record: Logs) -> None: ...


class LogWriter:
    """Values wait for about a second of the match, so that they pack well."""

    def __init__(self, writer: LogSink, tick_rate: Fraction) -> None:
        self._writer, self._batch_ticks = writer, float(tick_rate)
        self._rows: dict[int, dict[str, Any]] = {}
        self._names: set[str] = set()
        self._shapes: dict[tuple[str, int], tuple[int, ...]] = {}
        self._bytes = 0

    def add(self, tick: int, name: str, value: LogValue) -> None:
        if not isinstance(name, str) or not name.strip() or len(name) > _MAX_NAME_CHARACTERS:
            raise UsageError(f"a log's name is a text of 1 to {_MAX_NAME_CHARACTERS} characters, not {name!r:.80}")
        if name not in self._names and len(self._names) == MAX_LOGGED_NAMES:
            raise UsageError(f"log({name!r}): a replay holds at most {MAX_LOGGED_NAMES:,} logged names")
        name, stored = plain(name, "the log's name"), plain(_stored(name, value), f"log({name!r})")
        if isinstance(stored, list):
            self._check_grids(tick, name, [value] if isinstance(value, Drawing) else cast(Sequence[Drawing], value))
        if (size := len(pack(stored))) > Logs.LIMIT // 2:
            raise UsageError(f"log({name!r}) would take {size:,} bytes, and the limit is {Logs.LIMIT // 2:,}")
        self._rows.setdefault(tick, {})[name] = stored
        self._names.add(name)
        self._bytes += size + len(name)
        if self._bytes > _BATCH_BYTES:
            self.flush()

    def _check_grids(self, tick: int, name: str, drawings: Sequence[Drawing]) -> None:
        """A recording cannot be mended later, so what a film would refuse is refused now."""
        grids = [each for each in drawings if isinstance(each, Grid)]
        for number, grid in enumerate(grids):
            if grid.values.ndim == 2:
                color_table(grid.colormap)
            key = grid.layer or name, [each.layer for each in grids[:number]].count(grid.layer)
            if (shape := self._shapes.setdefault(key, grid.values.shape[:2])) != grid.values.shape[:2]:
                raise ContractError(
                    f"log({name!r}) at tick {tick}: the grid's shape is {grid.values.shape[:2]}, and it was {shape}; "
                    "keep its shape, or give each shape a layer"
                )

    def flush_if_due(self, tick: int) -> None:
        if self._rows and tick - next(iter(self._rows)) >= self._batch_ticks:
            self.flush()

    def flush(self) -> None:
        rows, self._rows, self._bytes = self._rows, {}, 0
        if rows:
            self._writer.logs(Logs(list(rows.items())))


def _stored(name: str, value: object) -> object:
    drawings = [value] if isinstance(value, Drawing) else value
    if isinstance(drawings, list | tuple) and all(isinstance(each, Drawing) for each in drawings):
        return list(map(encode_drawable, drawings))
    if hasattr(value, "tolist"):  # such as a tensor
        value = value.tolist()
    while isinstance(value, list) and len(value) == 1:
        (value,) = value
    readout = as_readout(value)
    if readout is None and value is not None:
        raise UsageError(f"log({name!r}) takes a number, a text, a drawing or a list of drawings, not {value!r:.80}")
    return readout


class _Place(NamedTuple):
    """Where some drawings are: their record's offset, and their row in it. They are read only when they are shown."""

    offset: int
    row: int


class _Bookmark(NamedTuple):
    """The values that stand after every row before one: the last of those was at `tick`."""

    tick: int
    next: _Place
    values: dict[str, Readout | _Place]


class LogReader:
    """It is quickest when ticks go forward. It keeps a bounded number of bookmarks to go back by."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._bookmarks = [_Bookmark(-1, _Place(replay.beginning.offset, 0), {})]
        self._here, self._spacing = self._bookmarks[0], 1
        self._record = lru_cache(maxsize=2)(self._read)
        self._decoded: dict[str, tuple[_Place, list[Drawing]]] = {}

    def readouts(self, tick: int) -> dict[str, Readout]:
        return {name: value for name, value in self._values(tick).items() if not isinstance(value, _Place)}

    def drawings(self, tick: int) -> list[Drawing]:
        """One that has no layer takes its log's name."""
        drawings = []
        for name, place in self._values(tick).items():
            if isinstance(place, _Place):
                if self._decoded.get(name, (None,))[0] != place:
                    self._decoded[name] = place, self._decode(name, place)
                drawings += self._decoded[name][1]
        return drawings

    def all_drawings(self) -> Iterator[tuple[int, list[Drawing]]]:
        """Yield the drawings that stand at each tick at which any is logged."""
        offset = self._replay.beginning.offset
        while self._replay.summary.index.logged and (record := self._read(offset, 0)):
            _, offset, rows = record
            for tick, values in rows:
                if any(isinstance(value, list) for value in values.values()):
                    yield tick, self.drawings(tick)

    def _values(self, tick: int) -> Mapping[str, Readout | _Place]:
        if not self._replay.summary.index.logged:
            return {}
        nearest = self._bookmarks[bisect_right(self._bookmarks, tick, key=lambda each: each.tick) - 1]
        reached, (offset, row), values = self._here if nearest.tick <= self._here.tick <= tick else nearest
        values = copy(values)
        while record := self._record(offset, self._replay.summary.ticks):
            offset, end, rows = record
            while row < len(rows) and rows[row][0] <= tick:
                reached = rows[row][0]
                for name, value in rows[row][1].items():
                    values[name] = _Place(offset, row) if isinstance(value, list) else value
                row += 1
            if row < len(rows):
                break
            offset, row = end, 0
            self._bookmark(_Bookmark(reached, _Place(offset, 0), values))
        self._here = _Bookmark(reached, _Place(offset, row), values)
        return {name: value for name, value in values.items() if value is not None}

    def _bookmark(self, mark: _Bookmark) -> None:
        if mark.tick >= self._bookmarks[-1].tick + self._spacing:
            self._bookmarks.append(mark._replace(values=copy(mark.values)))
        if len(self._bookmarks) > _MOST_BOOKMARKS:
            self._bookmarks, self._spacing = self._bookmarks[::2], 2 * mark.tick // _MOST_BOOKMARKS

    def _read(self, offset: int, _ticks: int) -> tuple[int, int, Sequence[tuple[int, Mapping[str, Any]]]] | None:
        """Return the start, the end and the rows of the next record. A replay that has grown may have another."""
        found = self._replay.logs_from(offset)
        return found and (found[0].offset, found[0].end, found[1].rows)

    def _decode(self, name: str, place: _Place) -> list[Drawing]:
        record = self._record(place.offset, self._replay.summary.ticks)
        assert record
        tick, values = record[2][place.row]
        try:
            drawings = [decode_drawable({**each, "layer": each.get("layer") or name}) for each in values[name]]
            if not all(isinstance(each, Drawing) for each in drawings):
                raise ContractError("it is not a drawing")
        except (ContractError, TypeError, ValueError, AttributeError) as error:
            raise CorruptError(f"{self._replay.name}: the log {name!r} at tick {tick} is wrong: {error}") from None
        return [each for each in drawings if isinstance(each, Drawing)]
