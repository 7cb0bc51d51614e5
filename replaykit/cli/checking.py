"""The commands that check replays and simulations."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import (
    counted,
    jsonable,
    print_commands,
    print_json,
    print_result,
    print_table,
    print_traceback,
    progress_bar,
)
from replaykit.core.errors import DivergedError, UsageError, disk_errors
from replaykit.core.output import atomic_write
from replaykit.core.text import escape_controls
from replaykit.core.times import format_time, parse_span

if TYPE_CHECKING:
    from fractions import Fraction

    from replaykit.check.diff import DiffResult
    from replaykit.check.speed import SpeedResult
    from replaykit.core.match import Command

_VALUE_CHARS = 60


@click.command()
@click.argument("paths", metavar="PATH...", type=flags.PATH, nargs=-1, required=True)
@flags.sim
@click.option("--any-rules", is_flag=True, help="Play replays of another rules version anyway.")
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="How many processes to use.  [default: one for each core]"
)
@flags.scheduler
@flags.timeout
@flags.junit
@click.option(
    "--github/--no-github", default=None, help="Print failures as GitHub annotations.  [default: on in GitHub Actions]"
)
@flags.as_json
def verify(
    paths: tuple[Path, ...],
    junit: Path | None,
    github: bool | None,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Check that replays still play as they were recorded.

    A folder means every .rkr file in it and in its subfolders.

    \b
    Example:
      replaykit verify sample_replays --junit replays.xml
    """
    from replaykit.check import batch, reports
    from replaykit.check.verify import EXIT_CODES
    from replaykit.workers.pool import check_one_pool

    replays, verdicts = batch.find_replays(paths), []
    report = junit and junit.absolute()
    flags.check_junit(junit, replays)
    check_one_pool(jobs, scheduler)
    if scheduler is None:
        coming = batch.verify_all(replays, jobs=jobs, **options)
    else:
        from replaykit.check.cluster import verify_on

        coming = verify_on(scheduler, replays, **options)
    with progress_bar() as progress:
        for verdict in coming:
            verdicts.append(verdict)
            progress("verify", len(verdicts), len(replays))
    places = {str(path): place for place, path in enumerate(replays)}
    verdicts.sort(key=lambda verdict: places[verdict.path])
    failures = [verdict for verdict in verdicts if not verdict]
    for verdict in failures:
        print_traceback(verdict.traceback)
    if as_json:
        print_json([reports.as_json(verdict) for verdict in verdicts])
    else:
        print_table((each.status, each.path, counted(each.ticks, "tick"), each.message) for each in verdicts)
        if len(verdicts) > 1:
            print_result(
                ", ".join(f"{count} {status}" for status, count in Counter(each.status for each in verdicts).items())
            )
    if os.environ.get("GITHUB_ACTIONS") == "true" if github is None else github:
        for verdict in failures:
            click.echo(reports.as_annotation(verdict))
    if report:
        with atomic_write(report) as draft, disk_errors(report):
            draft.write_bytes(reports.as_junit(verdicts, "verify"))
    raise SystemExit(max(EXIT_CODES[verdict.status] for verdict in verdicts))


@click.command()
@click.argument("a", type=flags.PATH)
@click.argument("b", type=flags.PATH, required=False)
@click.option(
    "--against",
    metavar="COMMAND",
    help="Compare with another build of the game. COMMAND runs that build's `replaykit serve`.",
)
@click.option("--speed", is_flag=True, help="With --against: find the ticks that are slower in this build.")
@click.option(
    "--rounds",
    type=click.IntRange(3),
    default=12,
    metavar="N",
    show_default=True,
    help="With --speed: play the match at most N times.",
)
@flags.sim
@click.option(
    "--rows",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    show_default=True,
    help="How many differences to show for each field. With --speed: how many runs of slower ticks.",
)
@flags.timeout
@flags.as_json
def diff(
    a: Path,
    b: Path | None,
    against: str | None,
    speed: bool,
    rounds: int,
    sim: Any,
    rows: int,
    timeout: float,
    as_json: bool,
) -> None:
    """Find the first tick at which two runs of a match differ.

    With A and B, it compares two recordings. With only A, it compares that recording with this build (version) of the
    game. With --against, it plays A on this build and on another build.

    \b
    Example:
      replaykit diff host.rkr client.rkr
      replaykit diff match.rkr --against '../old/.venv/bin/replaykit serve'
      replaykit diff match.rkr --against '../old/.venv/bin/replaykit serve' --speed
    """
    from replaykit.check import diff as diffs
    from replaykit.replay.playback import check_has_game
    from replaykit.replay.reader import Replay

    if b and against:
        raise UsageError("give either a second replay or --against, not both")
    if speed and not against:
        raise UsageError("--speed compares two builds; give the other with --against")
    if flags.given("rounds") and not speed:
        raise UsageError("--rounds is for timing; give --speed too")
    replay, other = Replay(a), Replay(b) if b else None
    for each in filter(None, (replay, other)):
        check_has_game(each, "it has no states to compare; `replaykit compare` shows two replays side by side")
    if speed and against:
        from replaykit.check.speed import compare_speed

        with progress_bar() as progress:
            timed = compare_speed(
                replay, sim, against, timeout=timeout, most_rounds=rounds, most=rows, progress=progress
            )
        if as_json:
            print_json(_speed_as_json(timed))
        else:
            _print_speed(timed, replay.header.tick_rate)
        raise SystemExit(DivergedError.exit_code if timed.count else 0)
    if other:
        result = diffs.diff_recordings(replay, other, sim, rows)
    elif against:
        result = diffs.diff_builds(replay, sim, against, timeout, rows)
    else:
        result = diffs.diff_with_recording(replay, sim, rows)
    if as_json:
        commands = _commands_as_json(result.commands)
        print_json(vars(result) | {"values": [each._asdict() for each in result.values], "commands": commands})
    else:
        _print_diff(result, replay.header.tick_rate)
    raise SystemExit(0 if result.kind == "same" else DivergedError.exit_code)


def _print_diff(result: "DiffResult", rate: "Fraction") -> None:
    def shown(value: object) -> str:
        text = json.dumps(jsonable(value), ensure_ascii=False)
        return text if len(text) <= _VALUE_CHARS else text[: _VALUE_CHARS - 3] + "..."

    when = f"tick {result.tick} ({format_time(result.tick / rate)})"
    if result.kind == "same":
        print_result(f"{result.a} and {result.b} are the same in all the ticks that both have: {when}")
        return
    fields = f", in {', '.join(result.fields)}" if result.fields and result.kind != "commands" else ""
    verb = "differ" if result.kind == "commands" else "differs"
    print_result(f"{result.a} and {result.b} diverge at {when}: the {result.kind} {verb}{fields}")
    if result.values:
        print_result("")
        heading = f"at tick {result.values_tick}" + (", a keyframe" if result.values_tick != result.tick else "")
        print_table([(heading, result.a, result.b), *((place, shown(a), shown(b)) for place, a, b in result.values)])
        if sum(result.counts.values()) > len(result.values):
            print_result("in all: " + ", ".join(f"{count:,} in {name}" for name, count in result.counts.items()))
    if result.kind == "state" and result.values_tick != result.tick:
        print_result("for values at the tick itself, run the build that recorded it with --against")
    if result.commands:
        print_result("")
        _print_commands(result.commands)


def _print_commands(commands: Sequence[tuple[int, "Command"]]) -> None:
    print_result("the commands just before:")
    print_commands(commands)


def _commands_as_json(commands: Sequence[tuple[int, "Command"]]) -> list[dict[str, Any]]:
    return [{"tick": tick, **asdict(command)} for tick, command in commands]


def _speed_as_json(result: "SpeedResult") -> dict[str, Any]:
    slowdowns = [
        run._asdict() | {"ratio": run.ratio, "commands": _commands_as_json(commands)}
        for run, commands in result.slowdowns.items()
    ]
    return vars(result) | {"slowdowns": slowdowns}


def _print_speed(result: "SpeedResult", rate: "Fraction") -> None:
    def compared(ours: float, theirs: float) -> str:
        return f"{1000 * ours:,.1f} ms against {1000 * theirs:,.1f} ms, {ours / theirs:.2f} times as long"

    found = f"slower in {counted(result.count, 'run')} of ticks" if result.count else "at no tick clearly slower"
    print_result(f"this build is {found}, after {result.rounds} rounds")
    print_result(f"over {counted(result.ticks, 'tick')}: {compared(result.seconds, result.other_seconds)}")
    for run, commands in result.slowdowns.items():
        ticks = (
            f"ticks {run.first_tick} to {run.last_tick}" if run.last_tick > run.first_tick else f"tick {run.first_tick}"
        )
        print_result("")
        print_result(f"{ticks} ({format_time(run.first_tick / rate)}): {compared(run.seconds, run.other_seconds)}")
        if commands:
            _print_commands(commands)
    if result.count > len(result.slowdowns):
        print_result("")
        print_result(f"these lost the most time; --rows {result.count} shows all")


@click.command()
@flags.sim
@click.option(
    "--replay",
    type=flags.PATH,
    metavar="FILE",
    help="Use this replay's setup and commands, in place of the game's bots.",
)
@flags.setup
@click.option("--duration", metavar="T", help="How long the bots play.  [default: about a minute]")
@click.option(
    "--skip",
    type=click.Choice(["hash_order", "leak", "restore", "contract", "processor"], case_sensitive=False),
    multiple=True,
    help="A trial to leave out. May be repeated.",
)
@flags.timeout
@flags.as_json
def selftest(
    sim: Any,
    replay: Path | None,
    seed: int,
    players: int,
    options: dict[str, Any],
    duration: str | None,
    skip: tuple[str, ...],
    timeout: float,
    as_json: bool,
) -> None:
    """Find out whether a game is deterministic, and if not, why.

    \b
    Example:
      replaykit selftest --sim game.py:Game
    """
    from replaykit.check.diff import steps_between
    from replaykit.check.selftest import selftest
    from replaykit.check.trials import TrialMatch
    from replaykit.core.match import Setup
    from replaykit.replay.playback import Run, check_has_game, factory_for
    from replaykit.replay.reader import Replay

    if replay:
        check_has_game(opened := Replay(replay), "it has no game to test")
        if flags.given("seed", "players", "options", "duration"):
            raise UsageError(
                "--replay gives the setup and the length; leave out --seed, --players, --set and --duration"
            )
        Run(opened, factory_for(opened, sim)).close()  # refuses another game, or other rules
        header = opened.header
        letters = [commands for commands, _ in steps_between(opened, header.first_tick + 1, opened.usable().ticks)]
        match = TrialMatch(sim or header.simulation, header.setup, letters, header.opening)
    elif sim:
        match = TrialMatch(sim, Setup(seed, players, options))
    else:
        raise UsageError("give the game to test, with --sim or --replay")
    with progress_bar() as progress:
        report = selftest(match, parse_span(duration) if duration else None, timeout, skip, progress)
    if as_json:
        print_json(asdict(report))
    else:
        for fault in report.faults:
            print_result(f"FAULT   {fault.message}")
            print_result(f"        at tick {fault.tick}" + (f", in {', '.join(fault.fields)}" if fault.fields else ""))
            print_result(f"        hint: {fault.hint}")
        if report.passed:
            print_result(f"passed  {', '.join(report.passed)}; over {report.ticks:,} ticks")
        for reason, group in groupby(report.skipped, lambda skipped: skipped.reason):
            print_result(f"skipped {', '.join(each.trial for each in group)}: {reason}")
        for note in report.notes:
            click.echo("note    " + escape_controls(note.rstrip(), lines=True).replace("\n", "\n        "))
    raise SystemExit(DivergedError.exit_code if report.faults else 0)


@click.command()
@click.option(
    "--sim",
    metavar="S",
    help="The simulation to run.  [default: the installed simulation that the other process asks for]",
)
def serve(sim: str | None) -> None:
    """Run a simulation for another replaykit process.

    It answers requests on stdin and stdout, for `diff --against` and `--sim-command`.

    \b
    Example:
      replaykit diff match.rkr --against 'ssh arm-box replaykit serve'
    """
    from replaykit.adapters.serving import serve

    serve(sim)


COMMANDS = [verify, diff, selftest, serve]
