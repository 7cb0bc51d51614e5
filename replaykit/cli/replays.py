"""The commands that write and describe replays."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.replay_list import list_replays
from replaykit.cli.terminal import (
    counted,
    extent,
    jsonable,
    kilobytes,
    pairs,
    print_json,
    print_result,
    print_table,
    progress_bar,
)
from replaykit.core.errors import warn
from replaykit.core.streams import stdout_reader_has_gone
from replaykit.core.text import format_number
from replaykit.core.times import format_time, parse_span


@click.command()
@flags.output("The replay to write.")
@flags.sim
@flags.setup
@click.option(
    "--duration",
    metavar="T",
    default="3:00",
    show_default=True,
    help="Stop after this much replay time, unless the match ends first.",
)
@flags.keyframes
@flags.force
def record(
    out: Path, sim: Any, seed: int, players: int, duration: str, options: dict[str, Any], keyframes: bool, force: bool
) -> None:
    """Record a match between a game's bots. The default game is skirmish.

    \b
    Example:
      replaykit record -o match.rkr --seed 7 --players 4 --duration 3:00 --set units=5000
    """
    from replaykit.replay.recorder import GameRecorder

    length, sim = parse_span(duration), sim or "skirmish"
    path = out.absolute()
    flags.check_spares_sim(path, sim)
    with (
        GameRecorder(
            path, sim, seed=seed, players=players, options=options, keyframes=keyframes, overwrite=force
        ) as recorder,
        progress_bar() as progress,
    ):
        rate = recorder.sim.tick_rate
        recorder.play_bots(round(length.at_rate(Fraction(rate)) * rate), progress)
    print_result(f"{out}: {extent(recorder.ticks, rate)}, {kilobytes(path.stat().st_size)}")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=flags.PATH)
@flags.as_json
def info(paths: tuple[Path, ...], as_json: bool) -> None:
    """Summarise a replay, or list several. This does not need the game.

    A folder, or several paths, gives a row for each replay. Episodes are sorted from the best return to the worst.

    \b
    Example:
      replaykit info match.rkr --json
      replaykit info replays
    """
    from replaykit.replay.describe import summarise
    from replaykit.replay.reader import Replay

    if len(paths) > 1 or os.path.isdir(paths[0]):  # noqa: PTH112
        list_replays(paths, as_json)
        return
    facts = summarise(Replay(paths[0]))
    if as_json:
        print_json(facts)
        return
    rate, viewer, first = facts["tick_rate"], facts["sightings_of"], facts["first_tick"]
    machine = dict(facts["platform"])
    packages = machine.pop("packages", None)
    rules = f"rules version {facts['rules_version']}" if viewer is None else f"as player {viewer} saw it"
    others = {name: value for name, value in facts["result"].items() if name != "return"}
    rows = {
        "simulation": f"{facts['simulation']}, {rules}",
        "length": f"{format_time(facts['seconds'])}, {facts['ticks']:,} ticks at {rate:g} a second",
        "holds": f"only ticks {first:,} to {facts['ticks']:,}, from a keyframe" if first else "",
        "starts at": format_time(facts["start_tick"] / rate) if facts["start_tick"] else "",
        "players": facts["players"],
        "seed": jsonable(facts["seed"]) if viewer is None else "",
        "options": pairs(facts["options"]),
        "commands": f"{facts['commands']:,} in {counted(facts['letters'], 'letter')}" if viewer is None else "",
        "keyframes": f"{facts['keyframes']:,}",
        "markers": ", ".join(f"{each['name']} at {format_time(each['tick'] / rate)}" for each in facts["markers"]),
        "logged": ", ".join(facts["logged"]),
        "baked": f"{facts['baked_ticks']:,} of {facts['ticks'] + 1 - first:,} scenes" if facts["baked_ticks"] else "",
        "ending": facts["end_reason"] or "none: the file is truncated",
        "return": "" if facts["return"] is None else format_number(facts["return"]),
        "result": ", ".join(f"{name}={format_number(value)}" for name, value in others.items()),
        "size": kilobytes(facts["bytes"]),
        "metadata": pairs(facts["metadata"]),
        "recorded on": pairs(machine),
        "packages": pairs(packages) if isinstance(packages, dict) else "",
    }
    print_table((name, value) for name, value in rows.items() if value != "")


@click.command()
@flags.replay
@click.option("--states", is_flag=True, help="Also print the state in each keyframe.")
def dump(file: Path, states: bool) -> None:
    """Print a replay's records as JSON lines.

    \b
    Example:
      replaykit dump match.rkr | jq 'select(.type == "letter") | .commands[]'
    """
    from replaykit.core.errors import TruncatedError
    from replaykit.replay.describe import listing
    from replaykit.replay.reader import Replay

    replay = Replay(file)
    try:
        for line in listing(replay, states=states):
            print_json(line, indent=None)
            if stdout_reader_has_gone():
                break
    except TruncatedError as error:
        warn(str(error))


@click.command()
@flags.replay
@flags.output("The .csv or .jsonl file to write.")
@click.option("--field", "fields", metavar="NAME", multiple=True, help="Add a field of the state. May be repeated.")
@flags.sim
@flags.allow_divergence
def table(file: Path, out: Path, fields: tuple[str, ...], **options: Any) -> None:
    """Write a table with a row for each tick.

    A row has the time, the readouts (such as scores), and any fields of the state that you name.

    \b
    Example:
      replaykit table match.rkr -o match.csv
    """
    from replaykit.replay.table import write_table

    flags.check_spares_sim(out, options["sim"])
    with progress_bar() as progress:
        rows = write_table(file, out, fields, progress=progress, **options)
    print_result(f"{out}: {counted(rows, 'row')}")


COMMANDS = [record, info, dump, table]
