"""The commands that check replays."""

from pathlib import Path

import click

from replaykit.cli import flags
from replaykit.cli.terminal import inert, print_json, print_table


@click.command()
@click.argument("paths", metavar="PATH...", type=flags.PATH, nargs=-1, required=True)
@flags.sim
@flags.as_json
def verify(paths: tuple[Path, ...], sim: str | None, as_json: bool) -> None:
    """Prove that replays still play as they were recorded. A folder means every .rkr file in and under it.

    \b
    Example:
      replaykit verify sample_replays
    """
    from replaykit.check import verify as checks

    verdicts = [checks.verify(path, sim) for path in checks.find_replays(paths)]
    for verdict in verdicts:
        click.echo(inert(verdict.traceback, lines=True), nl=False, err=True)
    if as_json:
        print_json([checks.as_json(verdict) for verdict in verdicts])
    else:
        print_table((each.status, each.path, f"{each.ticks:,} ticks", each.message) for each in verdicts)
    raise SystemExit(max(checks.EXIT_CODES[verdict.status] for verdict in verdicts))


COMMANDS = [verify]
