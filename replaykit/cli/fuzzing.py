"""The commands that look for a game's faults, and make their cases small."""

import json
import math
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import (
    counted,
    print_commands,
    print_json,
    print_note,
    print_result,
    print_table,
    progress_bar,
)
from replaykit.core.errors import DivergedError, UsageError, disk_errors
from replaykit.core.output import atomic_write, check_new
from replaykit.core.times import parse_seconds

if TYPE_CHECKING:
    from replaykit.check.cases import Case
    from replaykit.check.verify import Verdict
    from replaykit.core.match import Setup
    from replaykit.fuzzing.hunt import HuntReport
    from replaykit.fuzzing.planning import HuntPlan
    from replaykit.simulation.contract import SimLike

_TICK_TIMEOUT = 5
_MOST_PRINTED_COMMANDS = 20


@click.command()
@click.argument("paths", metavar="[REPLAY...]", type=flags.PATH, nargs=-1)
@flags.output("The folder in which to save the faults.")
@flags.sim
@click.option("--time", metavar="T", help="How long to search.  [default: 60s, or until --runs]")
@click.option("--runs", type=click.IntRange(1), metavar="N", help="How many matches to play.")
@click.option("--seed", type=int, help="The same seed and --runs repeat the same search.  [default: a new one]")
@click.option(
    "--players",
    type=int,
    multiple=True,
    help="The count of players. Repeat it to try several counts.  [default: 2, or the replay's]",
)
@flags.game_options
@flags.settings("--vary", "varied", "KEY=[A,B]", "An option of the game, and a JSON list of values to try.")
@click.option("--duration", metavar="T", default="10:00", show_default=True, help="The longest match to play.")
@click.option(
    "--corpus",
    type=flags.PATH,
    metavar="FOLDER",
    help="Start from the matches saved in this folder, and add any that reach something new.",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="How many processes to use.  [default: one for each core]"
)
@flags.scheduler
@flags.timeout_of(_TICK_TIMEOUT)
@flags.junit
@flags.as_json
def fuzz(
    paths: tuple[Path, ...],
    out: Path,
    sim: "SimLike",
    corpus: Path | None,
    jobs: int | None,
    scheduler: str | None,
    junit: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Search a game for crashes, hangs, violations and desyncs.

    Each fault is saved as a small replay, called a find. If you give replays, the search starts from their commands.

    \b
    Example:
      replaykit fuzz match.rkr --runs 8 -o finds
    """
    from replaykit.check import reports
    from replaykit.check.batch import find_replays
    from replaykit.fuzzing.hunt import HuntFiles, hunt
    from replaykit.replay.playback import check_has_game
    from replaykit.replay.reader import Replay
    from replaykit.workers.pool import check_one_pool

    shown = list(map(Replay, find_replays(paths)))
    for replay in shown:
        check_has_game(replay, "it has no game to fuzz")
    if not (sim or shown):
        raise UsageError("give the game to fuzz, with --sim or a replay of it")
    check_one_pool(jobs, scheduler)
    flags.check_junit(junit, [replay.path for replay in shown])
    plan = _plan(shown[0].header.setup if shown else None, **settings)
    for folder in filter(None, (out, corpus)):
        with disk_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
    if corpus and corpus.samefile(out):
        raise UsageError("--corpus and -o are the same folder; give two different folders")
    print_note(f"hunting with --seed {plan.seed}")
    with progress_bar() as progress:
        files = HuntFiles(out, corpus, shown)
        report = hunt(sim or shown[0].header.simulation, plan, files, progress, jobs, scheduler)
    _print_report(report, plan.seed, as_json=as_json)
    if junit:
        with atomic_write(junit) as draft, disk_errors(junit):
            draft.write_bytes(reports.as_junit(_verdicts(report, out), "fuzz"))
    raise SystemExit(DivergedError.exit_code if report.finds else 0)


def _plan(
    usual: "Setup | None",
    time: str | None,
    runs: int | None,
    seed: int | None,
    players: tuple[int, ...],
    options: dict[str, Any],
    varied: dict[str, Any],
    duration: str,
    timeout: float,
) -> "HuntPlan":
    """`usual` is the setup of the first replay, if there is one."""
    from replaykit.fuzzing.planning import HuntPlan

    for name, values in varied.items():
        if not isinstance(values, list) or not values:
            raise UsageError(f"--vary {name}: give a JSON list, such as {name}={json.dumps([1, 2])}")
    seconds = math.inf if runs and time is None else parse_seconds("60s" if time is None else time, "--time")
    if not seconds or not (match_seconds := parse_seconds(duration, "--duration")):
        raise UsageError("give a --time and a --duration above 0")
    return HuntPlan(
        seed=secrets.randbelow(10**6) if seed is None else seed,
        seconds=seconds,
        runs=runs or math.inf,
        players=players or [usual.players if usual else 2],
        options={**(usual.options if usual else {}), **options},
        varied=varied,
        match_seconds=match_seconds,
        timeout=timeout,
    )


def _print_report(report: "HuntReport", seed: int, *, as_json: bool) -> None:
    if as_json:
        finds = [
            {
                "path": str(path),
                "kind": fault.kind,
                "tick": fault.tick,
                "commands": len(case.commands),
                "cause": fault.cause,
            }
            for path, case, fault in report.finds
        ]
        print_json(vars(report) | {"seed": seed, "finds": finds})
        return
    print_table((fault.kind, path, _extent(case), fault.cause) for path, case, fault in report.finds)
    reached = f"{counted(report.lines, 'line')} reached, " if report.lines else ""
    work = f"{counted(report.runs, 'run')} of {counted(report.ticks, 'tick')} in all; {reached}{report.kept:,} kept"
    print_result(f"{counted(len(report.finds), 'fault')} in {work}")


def _verdicts(report: "HuntReport", out: Path) -> list["Verdict"]:
    from replaykit.check.verify import Verdict, verdict_of

    failures = [verdict_of(str(path), fault, case.header.first_tick) for path, case, fault in report.finds]
    return failures or [Verdict(str(out), "ok", report.ticks)]


def _extent(case: "Case") -> str:
    return f"{counted(len(case.commands), 'command')} in {counted(len(case.ticks), 'tick')}"


@click.command()
@flags.replay
@flags.output("The replay to write.")
@flags.force
@flags.sim
@click.option(
    "--against",
    metavar="COMMAND",
    help="Shrink while the game still differs from another build. COMMAND runs its `replaykit serve`.",
)
@click.option(
    "--run",
    metavar="COMMAND",
    help="Shrink while COMMAND fails with the same exit code. The replay's path replaces {}, or is added last.",
)
@click.option("--from-keyframe", is_flag=True, help="Begin at a state just before the fault, and not at tick 0.")
@click.option(
    "--time",
    metavar="T",
    default="5:00",
    show_default=True,
    help="Stop after this long, and save the smallest replay so far.",
)
@flags.timeout_of(_TICK_TIMEOUT)
@flags.as_json
def shrink(file: Path, out: Path, force: bool, sim: "SimLike", time: str, as_json: bool, **settings: Any) -> None:
    """Make a failing replay as small as possible.

    The result has the fewest ticks and commands, and the simplest arguments, that still fail in the same way.

    \b
    Example:
      replaykit shrink crash.rkr --against '../old/.venv/bin/replaykit serve' -o small.rkr
    """
    from replaykit.fuzzing.shrink import ShrinkSettings, shrink
    from replaykit.replay.reader import Replay

    if settings["against"] and settings["run"]:
        raise UsageError("give either --against or --run, not both")
    flags.check_spares_sim(out, sim)
    check_new(out, [file], overwrite=force)
    with progress_bar() as progress:
        before, after, fault, is_done = shrink(
            Replay(file), out, sim, ShrinkSettings(parse_seconds(time, "--time"), **settings), progress
        )
    if as_json:
        sizes = {"ticks": len(after.ticks), "commands": len(after.commands), "done": is_done}
        print_json({"path": str(out), "kind": fault.kind, "tick": fault.tick, "cause": fault.cause, **sizes})
        return
    print_result(f"{out}: {_extent(after)}, from {_extent(before)}{'' if is_done else '; the --time ran out'}")
    print_result(fault.cause)
    print_commands(after.commands[:_MOST_PRINTED_COMMANDS])
    if len(after.commands) > _MOST_PRINTED_COMMANDS:
        print_result(f"and {len(after.commands) - _MOST_PRINTED_COMMANDS:,} more")


COMMANDS = [fuzz, shrink]
