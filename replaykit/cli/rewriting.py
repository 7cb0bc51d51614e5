"""The commands that make one replay from another."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.batches import each_replay
from replaykit.cli.terminal import counted, extent, kilobytes, print_error, print_problem, print_result, progress_bar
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
    """Save the undamaged part of a truncated or damaged replay. This does not need the game.

    \b
    Example:
      replaykit repair crash.rkr -o whole.rkr
    """
    from replaykit.replay import rewrite

    replay = _open(file, out, force)
    ticks, faults = rewrite.repair(replay, out)
    for fault in faults:
        print_problem("warning", str(fault))
    kept = extent(ticks - replay.header.first_tick, replay.header.tick_rate)
    print_result(f"{out}: {kept}{'' if faults else '; nothing was wrong'}")


@click.command()
@_file_to_file
@click.option("--start", metavar="T", default="start", help="The replay time at which films will begin.")
@click.option("--end", metavar="T", default="end", help="The replay time at which the new replay ends.")
@click.option("--from-keyframe", is_flag=True, help="Begin at a keyframe near --start, and remove all earlier ticks.")
@flags.sim
def trim(file: Path, out: Path, force: bool, start: str, end: str, from_keyframe: bool, sim: Any) -> None:
    """Keep a part of a replay.

    It removes the ticks after --end, and makes films begin at --start. Replay times do not change.

    \b
    Example:
      replaykit trim match.rkr --start 1:00 --end 1:30 -o part.rkr
      replaykit trim match.rkr --start 1:00 --end 1:30 --from-keyframe -o short.rkr
    """
    from replaykit.check.faults import FIND_KEY
    from replaykit.replay import rewrite
    from replaykit.replay.opening import opening_for

    if sim and not from_keyframe:
        raise UsageError(
            "trim needs the game only for --from-keyframe; add that flag, or leave out --sim and --sim-command"
        )
    flags.check_spares_sim(out, sim)
    replay, path = _open(file, out, force), out.absolute()
    first, last = _ticks_between(replay, start, end)
    if FIND_KEY in replay.header.metadata and (from_keyframe or last < replay.usable().ticks):
        raise UsageError(
            f"{replay.name} is a find (a saved fault), and a part of it may pass `verify` while its fault is still "
            "there; cut it with `replaykit shrink`, which has --from-keyframe too"
        )
    opening = opening_for(replay, first, sim) if from_keyframe else None
    if opening:
        rewrite.trim_from(replay, path, opening, first, last)
    else:
        rewrite.trim(replay, path, first, last)
    begins = opening.tick if opening else replay.header.first_tick
    line = f"{out}: ticks {first:,} to {last:,}, {kilobytes(path.stat().st_size)}"
    if opening:
        line += f"; it begins at a keyframe, at tick {begins:,}"
    elif begins < first:
        line += f"; it still plays from tick {begins:,}"
        if not from_keyframe:
            line += " (--from-keyframe drops the earlier ticks)"
    print_result(line)


def _ticks_between(replay: "Replay", start: str, end: str) -> tuple[int, int]:
    first_tick, last_tick, rate = replay.header.first_tick, replay.usable().ticks, replay.header.tick_rate
    first, last = (parse_time(time, rate, replay.named_times) * rate for time in (start, end))
    if not first_tick <= first < last <= last_tick:
        held = f"{format_time(first_tick / rate)} to {format_time(last_tick / rate)}"
        asked = f"{format_time(first / rate)} to {format_time(last / rate)}"
        raise UsageError(f"{replay.name} runs from {held}, so {asked} is outside it")
    return math.floor(first), math.ceil(last)


@click.command()
@_file_to_file
@click.option("--unbake", is_flag=True, help="Remove the baked scenes too.")
def strip(file: Path, out: Path, force: bool, unbake: bool) -> None:
    """Make a replay smaller.

    It removes the keyframes, and the digests that tell which field has diverged. Every tick keeps its checksum.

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
@click.option("--keyframes", is_flag=True, help="Add keyframes to a replay that has none, for quick seeking.")
@flags.sim
@flags.force
def bless(paths: tuple[Path, ...], out: Path, keyframes: bool, sim: Any, force: bool) -> None:
    """Update replays' checksums after an intended change of rules.

    It plays the same commands under the newest rules, and says where each replay first changed.

    \b
    Example:
      replaykit bless replays -o blessed
    """
    from replaykit.check.batch import find_replays
    from replaykit.check.bless import bless_in
    from replaykit.replay.reader import Replay
    from replaykit.workers.process import Worker

    def bless_one(file: Path, target: Path) -> None:
        path = target.absolute()
        check_output(path, sources)
        replay = _open(file, path, force)
        result = bless_in(worker, replay, path, sim, keyframes=keyframes)
        change = f"first changed at tick {result.tick} ({format_time(result.tick / replay.header.tick_rate)})"
        if result.fields:
            change += f", in {', '.join(result.fields)}"
        line = f"{target}: {'unchanged' if result.kind == 'same' else change}"
        if keyframes:
            line += f"; {counted(len(Replay(path).summary.index), 'keyframe')}"
        print_result(line)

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
    """Store what the game shows inside a replay.

    The new replay can then be filmed and watched with no game and no art files.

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
