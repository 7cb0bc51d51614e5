"""The commands that make one replay from another."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.batches import each_replay
from replaykit.cli.terminal import extent, kilobytes, print_error, print_problem, print_result, progress_bar
from replaykit.core.errors import ReplaykitError, UsageError
from replaykit.core.output import check_new, check_output
from replaykit.core.times import format_time, parse_time

if TYPE_CHECKING:
    from replaykit.replay.reader import Replay

_file_to_file = flags.together(flags.replay, flags.output("The replay to write."), flags.force)


def _open(file: Path, out: Path, force: bool) -> "Replay":
    from replaykit.replay.reader import Replay

    check_new(out, [file], overwrite=force)
    return Replay(file)


@click.command()
@_file_to_file
def repair(file: Path, out: Path, force: bool) -> None:
    """Save all that is sound of a truncated or damaged replay. It needs no simulation.

    \b
    Example:
      replaykit repair crash.rkr -o whole.rkr
    """
    from replaykit.replay import rewrite

    replay = _open(file, out, force)
    ticks, faults = rewrite.repair(replay, out)
    for fault in faults:
        print_problem("warning", str(fault))
    print_result(f"{out}: {extent(ticks, replay.header.tick_rate)}{'' if faults else '; nothing was wrong'}")


@click.command()
@_file_to_file
@click.option("--start", metavar="T", default="start", help="The replay time at which films will begin.")
@click.option("--end", metavar="T", default="end", help="The replay time to cut at.")
def trim(file: Path, out: Path, force: bool, start: str, end: str) -> None:
    """Cut a replay's tail, and set where it starts. Times in it stay as they were.

    \b
    Example:
      replaykit trim match.rkr --start 1:00 --end 1:30 -o part.rkr
    """
    from replaykit.replay import rewrite

    replay = _open(file, out, force)
    ticks, rate = replay.usable().ticks, replay.header.tick_rate
    first, last = (parse_time(time, rate, replay.named_times) * rate for time in (start, end))
    if not 0 <= first < last <= ticks:
        asked = f"{format_time(first / rate)} to {format_time(last / rate)}"
        raise UsageError(f"{file} runs from 0:00 to {format_time(ticks / rate)}, so {asked} is no part of it")
    rewrite.trim(replay, out, math.floor(first), math.ceil(last))
    print_result(f"{out}: ticks {math.floor(first):,} to {math.ceil(last):,}, {kilobytes(out.stat().st_size)}")


@click.command()
@_file_to_file
@click.option("--unbake", is_flag=True, help="Drop its baked scenes too.")
def strip(file: Path, out: Path, force: bool, unbake: bool) -> None:
    """Make a replay small, by dropping its keyframes and field digests. Every tick keeps its checksum.

    \b
    Example:
      replaykit strip match.rkr -o small.rkr
    """
    from replaykit.replay import rewrite

    replay = _open(file, out, force)
    replay.usable()
    rewrite.strip(replay, out, unbake=unbake)
    print_result(f"{out}: {kilobytes(out.stat().st_size)}, from {kilobytes(file.stat().st_size)}")


@click.command()
@click.argument("paths", metavar="PATH...", type=flags.PATH, nargs=-1, required=True)
@flags.output("The replay to write; for a folder or several replays, the folder to write them in.")
@flags.sim
@flags.force
def bless(paths: tuple[Path, ...], out: Path, sim: Any, force: bool) -> None:
    """Checksum replays afresh after an intended change of rules, and say where each first changed.

    \b
    Example:
      replaykit bless replays -o blessed
    """
    from replaykit.check.batch import find_replays
    from replaykit.check.bless import bless_in
    from replaykit.workers.process import Worker

    def bless_one(file: Path, target: Path) -> None:
        path = target.absolute()
        check_output(path, sources)
        replay = _open(file, path, force)
        result = bless_in(worker, replay, path, sim)
        change = f"first changed at tick {result.tick} ({format_time(result.tick / replay.header.tick_rate)})"
        if result.fields:
            change += f", in {', '.join(result.fields)}"
        print_result(f"{target}: {'unchanged' if result.kind == 'same' else change}")

    sources = [path.absolute() for path in find_replays(paths)]
    with Worker() as worker:
        if len(paths) > 1 or paths[0].is_dir():
            each_replay(paths, out, bless_one)
            return
        try:
            bless_one(paths[0], out)
        except ReplaykitError as error:
            print_error(error, paths[0])
            raise SystemExit(error.exit_code) from None


@click.command()
@_file_to_file
@click.option(
    "--tolerance",
    type=float,
    metavar="METRES",
    help="How far an actor may be from its true place.  [default: 1/2048 of its size]",
)
@flags.sim
@flags.allow_divergence
def bake(file: Path, out: Path, force: bool, sim: Any, tolerance: float | None, allow_divergence: bool) -> None:
    """Add all that the game shows to a replay, so that it films and plays with no game and no art files.

    \b
    Example:
      replaykit bake match.rkr --tolerance 0.25 -o baked.rkr
    """
    from replaykit.replay import rewrite

    flags.check_spares_sim(out, sim)
    replay, path = _open(file, out, force), out.absolute()
    with progress_bar() as progress:
        rewrite.bake(replay, path, sim, tolerance, progress, allow_divergence=allow_divergence)
    print_result(f"{out}: {kilobytes(path.stat().st_size)}, from {kilobytes(replay.path.stat().st_size)}")


COMMANDS = [repair, trim, strip, bless, bake]
