"""The command that opens the window."""

from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import print_result, progress_bar, recorded
from replaykit.core.errors import UsageError
from replaykit.core.match import Setup
from replaykit.core.output import check_new


@click.command()
@click.argument("file", type=flags.PATH, required=False)
@flags.camera("A script to preview and edit. It need not exist yet.")
@click.option("--at", metavar="T", help="The replay time to begin at.")
@flags.window
@flags.sim
@flags.allow_divergence
@click.option("--new", is_flag=True, help="Play a new match against bots, as player 0.")
@flags.setup
@click.option(
    "--take-over",
    type=int,
    metavar="PLAYER",
    help="Continue the match as this player, from --at or from where you press T.",
)
@click.option("-o", "--output", "out", type=flags.PATH, metavar="OUT", help="Where to record the match that you play.")
@flags.force
def play(
    file: Path | None,
    new: bool,
    seed: int,
    players: int,
    options: dict[str, Any],
    take_over: int | None,
    out: Path | None,
    force: bool,
    **shown: Any,
) -> None:
    """Watch a replay in a window, set up shots, or play. H shows the keys.

    \b
    Example:
      replaykit play match.rkr --camera trailer.yaml
      replaykit play --new -o mine.rkr --players 4
      replaykit play match.rkr --take-over 1 --at 2:00 -o what-if.rkr
    """
    if new == (file is not None) or (new and take_over is not None):
        raise UsageError("give either a replay to open, or --new")
    if not new and flags.given("seed", "players", "options"):
        raise UsageError("a replay has its own setup; --seed, --players and --set are for --new")
    if (new or take_over is not None) != (out is not None):
        raise UsageError("-o records the match that you play; give it with --new or --take-over, and not otherwise")
    if out:
        out = out.absolute()
        check_new(out, [file], overwrite=force)
        flags.check_spares_sim(out, shown["sim"])
    from replaykit.player import play as window
    from replaykit.player.session import PlayerOptions

    player_options = PlayerOptions.of((out or file or Path()).stem, **shown)
    if out and file and take_over is not None:
        with progress_bar() as progress:
            window.take_over(file, out, take_over, player_options, progress)
    elif out:
        window.play_new(out, Setup(seed, players, options), player_options)
    elif file:
        window.watch(file, player_options)
    if out and out.exists():
        print_result(recorded(out))


COMMANDS = [play]
