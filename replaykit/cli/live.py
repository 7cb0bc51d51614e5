"""The commands of a live match."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from replaykit.cli import flags
from replaykit.cli.terminal import print_json, print_note, print_result, print_table, progress_bar, recorded
from replaykit.core.commands import join_command
from replaykit.core.output import check_new
from replaykit.core.streams import treat_stdout_as_log


@click.command()
@flags.output("The replay to write.")
@flags.sim
@flags.setup
@click.option("--duration", metavar="T", help="Stop after this much replay time.  [default: when the match ends]")
@flags.keyframes
@click.option("--bots", type=int, default=0, metavar="N", help="Let the game's bot play the last N seats.")
@flags.words(
    "--pacing",
    ("clock", "confirm"),
    default="clock",
    show_default=True,
    help="clock never waits for a slow player; confirm waits for every player.",
)
@click.option("--fog", is_flag=True, help="Send each player only what they can see.")
@click.option(
    "--interval",
    metavar="T",
    default="100ms",
    show_default=True,
    help="The time between two letters (batches of commands).",
)
@click.option("--speed", type=float, default=1.0, metavar="X", help="Play X times as fast as real time.")
@click.option(
    "--timeout",
    "silence",
    metavar="T",
    default="10s",
    show_default=True,
    help="Drop a player who sends nothing for this long.",
)
@click.option(
    "--address",
    default="127.0.0.1",
    metavar="A",
    show_default=True,
    help="The address to listen on. Any address except loopback needs tokens.",
)
@click.option(
    "--port",
    type=int,
    default=7557,
    metavar="N",
    show_default=True,
    help="The port to listen on; 0 takes any free port.",
)
@flags.token("The password for players.  [default: generated if needed]")
@click.option(
    "--spectator-token", metavar="TEXT", envvar="REPLAYKIT_SPECTATOR_TOKEN", help="The password for spectators."
)
@click.option("--spectator-delay", metavar="T", default="0", help="Show spectators the match this much later.")
@click.option(
    "--max-spectators",
    type=click.IntRange(0),
    default=256,
    metavar="N",
    show_default=True,
    help="How many may watch at once.",
)
@click.option("--certificate", type=flags.PATH, metavar="FILE", help="A PEM certificate, for TLS.")
@click.option(
    "--private-key", type=flags.PATH, metavar="FILE", help="The certificate's key, unless it is in the same file."
)
@click.option("--origin", "origins", metavar="URL", multiple=True, help="A web page that may connect.")
@flags.force
@flags.as_json
def host(out: Path, sim: Any, silence: str, force: bool, as_json: bool, **options: Any) -> None:
    """Host a live match, and record it.

    The default game is skirmish. The match starts when all its players have joined. Ctrl-C ends it.

    \b
    Example:
      replaykit host -o match.rkr --players 4 --bots 2 --duration 10:00
    """
    from replaykit.live.server import host

    out = out.absolute()
    flags.check_spares_sim(out, sim)
    with host(out, sim or "skirmish", timeout=silence, overwrite=force, **options) as server:
        if as_json:
            print_json(
                {"url": server.url, "token": server.token, "spectator_token": server.spectator_token}, indent=None
            )
        else:
            for role, token, flag in (("play", server.token, ""), ("watch", server.spectator_token, " --spectate")):
                print_result(
                    f"to {role}: replaykit join {server.url}{flag}"
                    + (f" --token {join_command([token])}" if token else "")
                )
        treat_stdout_as_log()
        try:
            server.wait()
        except KeyboardInterrupt:  # the usual way to end a match that has no end of its own
            print_note("the match is stopped")
    if not as_json:
        print_result(recorded(out))


@click.command()
@click.argument("url", metavar="ws://HOST:PORT")
@click.option("--bot", is_flag=True, help="Let the game's bot play.")
@click.option("--spectate", is_flag=True, help="Watch, without a seat.")
@click.option("--headless", is_flag=True, help="Open no window.")
@click.option("-o", "--output", "out", type=flags.PATH, metavar="OUT", help="A replay to write.")
@flags.sim
@click.option("--name", default="", metavar="TEXT", help="Your name, for the host's log.")
@flags.token("The host's token for players or for spectators, if the host needs one.")
@click.option("--key", metavar="TEXT", help="Return to your seat, with the key that an earlier `join` printed.")
@click.option("--certificate", type=flags.PATH, metavar="FILE", help="Trust this self-signed certificate of the host.")
@click.option("--patience", metavar="T", default="15s", show_default=True, help="How long to try to reconnect.")
@flags.window
@flags.force
def join(url: str, out: Path | None, headless: bool, force: bool, **options: Any) -> None:
    """Take part in a live match, or watch it.

    \b
    Example:
      replaykit join ws://127.0.0.1:7557
      replaykit join ws://127.0.0.1:7557 --spectate --headless -o copy.rkr
    """
    out = out and out.absolute()
    shown = {name: options.pop(name) for name in ("size", "quality", "look", "hud")}
    with progress_bar() as progress:
        options |= {"overwrite": force, "progress": progress}
        if headless:
            from replaykit.live.connection import join

            with join(url, record=out, **options) as connection, suppress(KeyboardInterrupt):
                connection.wait()
            print_note(f"played up to tick {connection.tick:,}")
        else:
            from replaykit.player.play import play_live
            from replaykit.player.session import PlayerOptions

            play_live(
                url,
                out,
                PlayerOptions.of(out.stem if out else "live", sim=options.pop("sim"), **shown),
                **options,
            )
    if out:
        print_result(recorded(out))


@click.command()
@flags.replay
@click.option("--player", required=True, metavar="N", help="Whose view, by number from 0 or by team name.")
@flags.output("The recording to write.")
@flags.sim
@flags.force
@flags.as_json
def sightings(file: Path, player: str, out: Path, sim: Any, force: bool, as_json: bool) -> None:
    """Write what one player saw, as a replay. It reveals nothing else.

    \b
    Example:
      replaykit sightings match.rkr --player 0 -o red.rkr
    """
    from replaykit.replay.reader import Replay
    from replaykit.sightings.export import Traffic, export

    out = out.absolute()
    check_new(out, [file], overwrite=force)
    with progress_bar() as progress:
        traffic = export(replay := Replay(file), out, sim, player, progress)
    seconds = float(max(replay.summary.ticks - replay.header.first_tick, 1) / replay.header.tick_rate)
    if as_json:
        print_json({"seconds": seconds, "traffic": [each._asdict() for each in traffic]})
        return
    total = Traffic("all", sum(each.packets for each in traffic), sum(each.bits for each in traffic))
    rows = [*sorted(traffic, key=lambda each: -each.bits), total]
    figures = [(kind, f"{packets:>11,}", f"{bits / 8 / seconds:>14,.1f}") for kind, packets, bits in rows if packets]
    print_table([("packet", f"{'count':>11}", "bytes a second"), *figures])
    print_result(recorded(out))


COMMANDS = [host, join, sightings]
