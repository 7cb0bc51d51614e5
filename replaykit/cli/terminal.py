"""What the commands print. Results go to stdout; progress and errors go to stderr."""

import json
import math
import sys
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.core.errors import CrashedError, ReplaykitError
from replaykit.core.paths import shortest
from replaykit.core.progress import Progress
from replaykit.core.streams import copy_of_stdout, divert_stdout, owns_streams
from replaykit.core.text import escape_controls
from replaykit.core.times import format_time

if TYPE_CHECKING:
    from replaykit.core.match import Command

_ARGUMENTS_CHARS = 200
_LOG_EVERY_SECONDS = 10
_JSON_STREAM = "replaykit.json_stream"


def keep_stdout_for_json(context: click.Context) -> None:
    """Send all else that is printed, as by a game, to stderr."""
    if owns_streams():  # this holds until the process exits
        context.meta[_JSON_STREAM] = copy_of_stdout()
        divert_stdout()
    else:
        context.meta[_JSON_STREAM] = sys.stdout
        context.with_resource(redirect_stdout(sys.stderr))


def print_traceback(text: str) -> None:
    """An exception's message may quote a replay."""
    click.echo(escape_controls(text, lines=True), nl=False, file=sys.stderr)


def print_result(text: str) -> None:
    click.echo(escape_controls(text))


def print_note(text: str) -> None:
    click.echo(escape_controls(text), file=sys.stderr)


def print_problem(level: str, message: str) -> None:
    label = click.style(f"{level}:", fg="red" if level == "error" else "yellow", bold=True)
    # Indented, a later line cannot pass for a message of its own.
    click.echo(f"{label} " + escape_controls(message, lines=True).replace("\n", "\n  "), file=sys.stderr)


def print_error(error: ReplaykitError, file: Path | None = None) -> None:
    """Print an error, after the game's own traceback if it crashed. With `file`, the message starts with that name."""
    if isinstance(error, CrashedError) and error.__cause__:
        print_exception(error.__cause__)
    prefix = f"{file}: " if file else ""
    print_problem("error", prefix + str(error).removeprefix(prefix))


def print_exception(error: BaseException) -> None:
    print_traceback("".join(traceback.format_exception(error)))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[escape_controls(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_commands(commands: Iterable[tuple[int, "Command"]]) -> None:
    """Print a row for each tick and command."""
    print_table(
        (f"tick {tick}", f"player {each.player}", each.kind, json.dumps(jsonable(each.args))[:_ARGUMENTS_CHARS])
        for tick, each in commands
    )


def pairs(mapping: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={_spelled(value)}" for key, value in mapping.items())


def _spelled(value: Any) -> str:
    if isinstance(value, bytes) and len(value) >= 1000:
        return f"({kilobytes(len(value))} of binary)"
    return json.dumps(jsonable(value), ensure_ascii=False)


def kilobytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} KB"


def extent(ticks: int, tick_rate: float | Fraction) -> str:
    return f"{format_time(ticks / tick_rate)}, {counted(ticks, 'tick')}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def recorded(path: Path) -> str:
    """Say what a replay that has just been written holds."""
    from replaykit.replay.reader import Replay

    replay = Replay(path)
    ticks = replay.summary.ticks - replay.header.first_tick
    return f"{shortest(path)}: {extent(ticks, replay.header.tick_rate)}, {kilobytes(path.stat().st_size)}"


def print_json(value: Any, *, indent: int | None = 2) -> None:
    text = json.dumps(jsonable(value), indent=indent)
    # JSON has a `#` only inside text, where this spelling means the same, and is no command to a CI service's log.
    click.echo(text.replace("##", "#\\u0023"), file=click.get_current_context().meta.get(_JSON_STREAM))


def jsonable(value: Any) -> Any:
    """Spell out what JSON lacks: bytes in hex, arrays as lists, and NaN, infinities and vast integers as text."""
    if isinstance(value, Mapping):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if hasattr(value, "tolist"):
        return jsonable(value.tolist()) if value.size else []
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, int):
        return value if value.bit_length() < 4096 else hex(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None else str(value)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show bars with the time left on a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = ("{task.description:8}", bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn(), "left")
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    ) as display:
        tasks: dict[str, bars.TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = display.add_task(stage, total=total)
            display.update(tasks[stage], completed=done, total=total)

        yield show


class _ProgressLog:
    def __init__(self) -> None:
        self._stage, self._began, self._logged = "", 0.0, 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began, self._logged = stage, now, now
        if now - self._logged >= _LOG_EVERY_SECONDS and 0 < done < total:
            self._logged = now
            minutes, seconds = divmod(round((now - self._began) * (total - done) / done), 60)
            click.echo(f"{stage}: {done}/{total}, {minutes}:{seconds:02} left", err=True)
