"""A replay as a table, with a row for each tick."""

import csv
import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import IO, Any

import numpy as np

from replaykit.core.errors import UsageError, disk_errors, suggest
from replaykit.core.output import atomic_write, check_output
from replaykit.core.paths import shortest
from replaykit.core.progress import Progress, no_progress
from replaykit.core.temporary import temporary_file_errors
from replaykit.core.values import plain
from replaykit.replay.baked import BakedPlayback, announce_bake, baked_stage, last_baked_tick, shows_bake
from replaykit.replay.playback import Seeker, factory_for
from replaykit.replay.reader import Replay
from replaykit.simulation.contract import SimLike

MAX_COLUMNS = 16_384
"""As many as a spreadsheet has."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")

Row = dict[str, Any]


def write_table(
    path: Path,
    out: Path,
    fields: Sequence[str],
    sim: SimLike = None,
    *,
    allow_divergence: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write CSV or JSON lines, by the ending of `out`, and return the count of rows."""
    if (ending := out.suffix.lower()) not in (".csv", ".jsonl"):
        raise UsageError(f"{shortest(out)}: the file extension picks the format; choose from .csv, .jsonl")
    out, replay = out.absolute(), Replay(path)
    check_output(out, [replay.path])
    last = replay.usable().ticks - (replay.summary.reason == "crashed")  # a last step that crashed has no state
    playback: Seeker | BakedPlayback
    if shows_bake(replay, sim, needs_game=bool(fields)):
        announce_bake(replay)
        playback, last = BakedPlayback(replay, *baked_stage(replay)), last_baked_tick(replay)
    else:
        factory = factory_for(replay, sim, for_sake_of="the fields of the state")
        playback = Seeker(replay, factory, allow_divergence=allow_divergence)
    last = max(last, replay.header.first_tick)
    ticks = range(min(replay.header.start_tick, last), last + 1)
    with playback, atomic_write(out) as draft:
        rows = _rows(playback, replay, ticks, fields, progress)
        with disk_errors(out), draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            if ending == ".csv":
                _write_csv(rows, file)
            else:
                file.writelines(json.dumps(_as_json(row), ensure_ascii=False) + "\n" for row in rows)
    return len(ticks)


def _rows(
    playback: Seeker | BakedPlayback, replay: Replay, ticks: range, fields: Sequence[str], progress: Progress
) -> Iterator[Row]:
    """A name that is taken gets `readout:` or `field:` before it."""
    known: dict[str, None] = {}
    for tick in ticks:
        playback.seek(tick)
        row: Row = {"tick": tick, "seconds": float(tick / replay.header.tick_rate)}
        for name, value in playback.readouts.items():
            row[f"readout:{name}" if name in row or name in fields else name] = value
        state = playback.game.state() if fields else {}
        known |= dict.fromkeys(state)
        for name in (name for name in fields if name in state):
            row[f"field:{name}" if name in ("tick", "seconds") else name] = plain(state[name], f"field {name!r}")
        progress("table", tick - ticks.start, len(ticks) - 1)
        yield row
    if unknown := [name for name in fields if name not in known]:
        raise UsageError(f"{replay.name}: the state has no field {unknown[0]!r}; {suggest(unknown[0], known)}")


def _write_csv(rows: Iterator[Row], file: IO[str]) -> None:
    """A column may first appear in any row, so the rows wait on disk for the heading."""
    columns: dict[str, int] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8") as waiting:
        for row in rows:
            cells: dict[int, object] = {}
            for name, value in chain.from_iterable(starmap(_flattened, row.items())):
                while columns.setdefault(name, len(columns)) in cells:
                    name += "'"
                cells[columns[name]] = value
                if len(columns) > MAX_COLUMNS:
                    raise UsageError(
                        f"at tick {row['tick']} the table has more than {MAX_COLUMNS:,} columns; write .jsonl"
                    )
            with temporary_file_errors():
                waiting.write(json.dumps([cells.get(column) for column in range(len(columns))]) + "\n")
        waiting.seek(0)
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, columns))
        for values in map(json.loads, waiting):
            writer.writerow([*map(_escape_formula, values), *[None] * (len(columns) - len(values))])


def _flattened(name: str, value: Any) -> Iterator[tuple[str, object]]:
    """Yield a column for each number or text within a value."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(f"{name}.{key}", item)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _flattened(f"{name}[{number}]", item)
    else:
        yield name, value if isinstance(value, float) else _as_json(value)


def _as_json(value: Any) -> Any:
    """Arrays become lists and bytes become hex. What JSON has no number for, such as NaN, becomes null."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int) and value.bit_length() > 4096:
        return hex(value)
    return value.hex() if isinstance(value, bytes) else value if isinstance(value, int | str | None) else str(value)


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n"))):
        return f"'{cell}"
    return cell
