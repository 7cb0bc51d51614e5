"""The commands that write and describe replays."""

import json
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import jsonable, print_json, print_table, progress_bar, say
from replaykit.core.errors import UsageError, warn
from replaykit.core.times import format_time, parse_span


@click.command()
@flags.output("The replay to write.")
@click.option(
    "--sim",
    metavar="S",
    default="skirmish",
    show_default=True,
    help="An installed name, module:Class or file.py:Class.",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--players", type=int, default=2, show_default=True)
@click.option("--duration", metavar="T", default="3:00", show_default=True, help="Unless the match ends first.")
@click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, help="An option of the game; JSON, or else text."
)
@click.option("--keyframes/--no-keyframes", default=True, help="Store states, for fast seeking.  [default: store]")
@flags.force
def record(
    out: Path, sim: str, seed: int, players: int, duration: str, settings: tuple[str, ...], keyframes: bool, force: bool
) -> None:
    """Record a match of bots.

    \b
    Example:
      replaykit record -o match.rkr --seed 7 --players 4 --duration 3:00 --set units=5000
    """
    from replaykit.replay.bots import play_bots
    from replaykit.replay.recorder import Recorder

    length, options = parse_span(duration), _options(settings)
    with (
        Recorder(
            out, sim, seed=seed, players=players, options=options, keyframes=keyframes, overwrite=force
        ) as recorder,
        progress_bar() as progress,
    ):
        rate = recorder.sim.tick_rate
        play_bots(recorder, players, round(length.at_rate(Fraction(rate)) * rate), progress)
    say(f"{out}: {format_time(recorder.ticks / rate)}, {recorder.ticks:,} ticks, {_kilobytes(out.stat().st_size)}")


def _options(settings: tuple[str, ...]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise UsageError(f"--set {setting}: write it as key=value, such as units=5000")
        if key in options:
            raise UsageError(f"--set gives {key} twice")
        if re.fullmatch(r"-?\d+(,\d+)+", text):
            raise UsageError(f"--set {setting}: write a number without commas, or a list in brackets")
        try:
            options[key] = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        except (ValueError, RecursionError):
            options[key] = text
    return options


@click.command()
@flags.replay
@flags.as_json
def info(file: Path, as_json: bool) -> None:
    """Summarise a replay. It needs no simulation.

    \b
    Example:
      replaykit info match.rkr --json
    """
    from replaykit.replay.describe import summarise
    from replaykit.replay.reader import Replay

    facts = summarise(Replay(file))
    if as_json:
        print_json(facts)
        return

    def pairs(mapping: dict[str, Any]) -> str:
        return ", ".join(f"{key}={json.dumps(jsonable(value), ensure_ascii=False)}" for key, value in mapping.items())

    rate = facts["tick_rate"]
    rows = {
        "simulation": f"{facts['simulation']}, rules version {facts['rules_version']}",
        "length": f"{format_time(facts['seconds'])}, {facts['ticks']:,} ticks at {rate:g} a second",
        "starts at": format_time(facts["start_tick"] / rate) if facts["start_tick"] else "",
        "players": facts["players"],
        "seed": jsonable(facts["seed"]),
        "options": pairs(facts["options"]),
        "commands": f"{facts['commands']:,} in {facts['letters']:,} letters",
        "keyframes": f"{facts['keyframes']:,}",
        "markers": ", ".join(f"{each['name']} at {format_time(each['tick'] / rate)}" for each in facts["markers"]),
        "ending": facts["end_reason"] or "none: the file is truncated",
        "size": _kilobytes(facts["bytes"]),
        "metadata": pairs(facts["metadata"]),
        "recorded on": pairs(facts["platform"]),
    }
    print_table((name, value) for name, value in rows.items() if value != "")


@click.command()
@flags.replay
@click.option("--states", is_flag=True, help="Print what keyframes hold, too.")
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
    except TruncatedError as error:
        warn(str(error))


def _kilobytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} KB"


COMMANDS = [record, info, dump]
