"""The commands that check replays and simulations."""

import json
import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import counted, inert, jsonable, print_json, print_table, progress_bar, say
from replaykit.core.errors import DivergedError, UsageError
from replaykit.core.output import check_output, disk_errors, whole_file
from replaykit.core.times import format_time, parse_span

if TYPE_CHECKING:
    from fractions import Fraction

    from replaykit.check.diff import Parting

_VALUE_CHARS = 60


@click.command()
@click.argument("paths", metavar="PATH...", type=flags.PATH, nargs=-1, required=True)
@flags.sim
@click.option("--any-rules", is_flag=True, help="Play replays of another rules version anyway.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many at once.  [default: the cores]")
@flags.scheduler
@flags.timeout
@click.option("--junit", type=flags.PATH, metavar="FILE", help="Write a JUnit report too.")
@click.option("--github/--no-github", default=None, help="Print GitHub's annotations.  [default: in GitHub Actions]")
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
    """Prove that replays still play as they were recorded. A folder means every .rkr file in and under it.

    \b
    Example:
      replaykit verify sample_replays --junit replays.xml
    """
    from replaykit.check import batch, reports
    from replaykit.check.verify import EXIT_CODES

    replays, verdicts = batch.find_replays(paths), []
    if junit:
        check_output(junit, replays)
        if junit.suffix.lower() == ".rkr":
            raise UsageError(f"--junit {junit} would replace a replay; give the report's name, such as replays.xml")
    if scheduler is None:
        coming = batch.verify_all(replays, jobs=jobs, **options)
    elif jobs:
        raise UsageError("give either --jobs or --scheduler, not both")
    else:
        from replaykit.check.spread import verify_on

        coming = verify_on(scheduler, replays, **options)
    with progress_bar() as progress:
        for verdict in coming:
            verdicts.append(verdict)
            progress("verify", len(verdicts), len(replays))
    places = {str(path): place for place, path in enumerate(replays)}
    verdicts.sort(key=lambda verdict: places[verdict.path])
    failures = [verdict for verdict in verdicts if not verdict]
    for verdict in failures:
        click.echo(inert(verdict.traceback, lines=True), nl=False, err=True)
    if as_json:
        print_json([reports.as_json(verdict) for verdict in verdicts])
    else:
        print_table((each.status, each.path, counted(each.ticks, "tick"), each.message) for each in verdicts)
        if len(verdicts) > 1:
            say(", ".join(f"{count} {status}" for status, count in Counter(each.status for each in verdicts).items()))
    if os.environ.get("GITHUB_ACTIONS") == "true" if github is None else github:
        for verdict in failures:
            click.echo(inert(reports.as_annotation(verdict)), err=as_json)
    if junit:
        with whole_file(junit) as draft, disk_errors(junit):
            draft.write_bytes(reports.as_junit(verdicts))
    raise SystemExit(max(EXIT_CODES[verdict.status] for verdict in verdicts))


@click.command()
@click.argument("a", type=flags.PATH)
@click.argument("b", type=flags.PATH, required=False)
@click.option("--against", metavar="COMMAND", help="Another build: a command that runs its `replaykit serve`.")
@flags.sim
@click.option("--rows", type=click.IntRange(1), default=5, metavar="N", show_default=True, help="Shown for each field.")
@flags.timeout
@flags.as_json
def diff(a: Path, b: Path | None, against: str | None, sim: Any, rows: int, timeout: float, as_json: bool) -> None:
    """Find where two runs of a match part: recordings A and B, A on two builds, or A and this build.

    \b
    Example:
      replaykit diff host.rkr client.rkr
      replaykit diff match.rkr --against '../old/.venv/bin/replaykit serve'
    """
    from replaykit.check import diff as diffs
    from replaykit.replay.reader import Replay

    if b and against:
        raise UsageError("give either a second replay or --against, not both")
    replay = Replay(a)
    if b:
        parting = diffs.diff_recordings(replay, Replay(b), sim, rows)
    elif against:
        parting = diffs.diff_builds(replay, sim, against, timeout, rows)
    else:
        parting = diffs.diff_with_recording(replay, sim, rows)
    if as_json:
        commands = [{"tick": tick, **asdict(command)} for tick, command in parting.commands]
        print_json(vars(parting) | {"values": [each._asdict() for each in parting.values], "commands": commands})
    else:
        _print_parting(parting, replay.header.tick_rate)
    raise SystemExit(0 if parting.kind == "same" else DivergedError.exit_code)


def _print_parting(parting: "Parting", rate: "Fraction") -> None:
    def shown(value: object) -> str:
        text = json.dumps(jsonable(value), ensure_ascii=False)
        return text if len(text) <= _VALUE_CHARS else text[: _VALUE_CHARS - 3] + "..."

    when = f"tick {parting.tick} ({format_time(parting.tick / rate)})"
    if parting.kind == "same":
        say(f"{parting.a} and {parting.b} are the same, as far as both go: {when}")
        return
    fields = f", in {', '.join(parting.fields)}" if parting.fields and parting.kind != "commands" else ""
    verb = "differ" if parting.kind == "commands" else "differs"
    say(f"{parting.a} and {parting.b} part at {when}: the {parting.kind} {verb}{fields}")
    if parting.values:
        say("")
        heading = f"at tick {parting.values_tick}" + (", a keyframe" if parting.values_tick != parting.tick else "")
        print_table([(heading, parting.a, parting.b), *((place, shown(a), shown(b)) for place, a, b in parting.values)])
        if sum(parting.counts.values()) > len(parting.values):
            say("in all: " + ", ".join(f"{count:,} in {name}" for name, count in parting.counts.items()))
    if parting.kind == "state" and parting.values_tick != parting.tick:
        say("for values at the tick itself, run the build that recorded it with --against")
    if parting.commands:
        say("")
        say("the commands just before:")
        print_table(
            (f"tick {tick}", f"player {each.player}", each.kind, json.dumps(jsonable(each.args))[:200])
            for tick, each in parting.commands
        )


@click.command()
@flags.sim
@click.option("--replay", type=flags.PATH, metavar="FILE", help="Play this one's setup and letters, and not the bots.")
@flags.setup
@click.option("--duration", metavar="T", help="How long the bots play.  [default: about a minute]")
@flags.timeout
@flags.as_json
def selftest(
    sim: Any,
    replay: Path | None,
    seed: int,
    players: int,
    options: dict[str, Any],
    duration: str | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Find out whether a game is deterministic, and if not, why.

    \b
    Example:
      replaykit selftest --sim game.py:Game
    """
    from itertools import islice

    from replaykit.check.selftest import selftest
    from replaykit.check.trials import Game
    from replaykit.core.match import Setup
    from replaykit.replay.playback import Run, factory_for
    from replaykit.replay.reader import Replay

    if replay:
        opened = Replay(replay)
        if flags.given("seed", "players", "options", "duration"):
            raise UsageError(
                "--replay gives the setup and the length; leave out --seed, --players, --set and --duration"
            )
        Run(opened, factory_for(opened, sim)).close()  # refuses another game, or other rules
        letters = [commands for commands, _ in islice(opened.steps(), 1, opened.usable().ticks + 1)]
        game = Game(sim or opened.header.simulation, opened.header.setup, letters)
    elif sim:
        game = Game(sim, Setup(seed, players, options))
    else:
        raise UsageError("give the game to try, with --sim or --replay")
    with progress_bar() as progress:
        findings = selftest(game, parse_span(duration) if duration else None, timeout, progress)
    if as_json:
        print_json(asdict(findings))
    else:
        for fault in findings.faults:
            say(f"FAULT   {fault.message}")
            say(f"        at tick {fault.tick}" + (f", in {', '.join(fault.fields)}" if fault.fields else ""))
            say(f"        hint: {fault.hint}")
        if findings.passed:
            say(f"passed  {', '.join(findings.passed)}; over {findings.ticks:,} ticks")
        for note in findings.notes:
            click.echo("note    " + inert(note.rstrip(), lines=True).replace("\n", "\n        "))
    raise SystemExit(DivergedError.exit_code if findings.faults else 0)


@click.command()
@click.option("--sim", metavar="S", help="The simulation to offer.  [default: the installed one that is asked for]")
def serve(sim: str | None) -> None:
    """Offer a simulation on stdin and stdout, for `diff --against` and `--sim-command`.

    \b
    Example:
      replaykit diff match.rkr --against 'ssh arm-box replaykit serve'
    """
    from replaykit.adapters.serving import serve

    serve(sim)


COMMANDS = [verify, diff, selftest, serve]
