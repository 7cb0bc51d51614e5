"""Matches that play themselves."""

from collections.abc import Iterable
from typing import Any

from replaykit.core.errors import ContractError, ReplaykitError
from replaykit.core.match import Command
from replaykit.core.progress import Progress, no_progress
from replaykit.replay.recorder import Recorder
from replaykit.simulation.contract import GAME_FAULTS, ask, blame, can


def bot_commands(sim: Any, players: Iterable[int], tick: int) -> list[Command]:
    """Ask these players' bots, and drop what the game refuses, as a host would."""
    return [
        command
        for player in (players if can(sim, "bot") else ())
        for command in commands_of(sim, "bot", tick, player)
        if not refusal(sim, command, tick)
    ]


def refusal(sim: Any, command: Command, tick: int) -> str:
    """Return why the game will not have a command, or nothing if it will."""
    return str((can(sim, "refuse") and ask(sim, "refuse", tick, command)) or "")


def commands_of(sim: Any, method: str, tick: int, *arguments: object) -> list[Command]:
    """Call `bot` or `control`."""
    given = ask(sim, method, tick, *arguments)
    commands = list(given) if isinstance(given, Iterable) else [given]
    for command in commands:
        if not isinstance(command, Command):
            raise ContractError(
                f"{method}() at tick {tick} gave a {type(command).__name__}; return a list of rk.Command"
            )
    return commands


def play_bots(recorder: Recorder, players: int, ticks: int, progress: Progress = no_progress) -> None:
    """Record until a tick, or until the match ends itself."""
    while recorder.ticks < ticks and not getattr(recorder.sim, "finished", False):
        play_letter(recorder, bot_commands(recorder.sim, range(players), recorder.ticks))
        progress("record", recorder.ticks, ticks)


def play_letter(recorder: Recorder, commands: Iterable[Command], ticks: int = 1) -> None:
    """Step a recorder, and report the game's own exception as a crash."""
    try:
        recorder.step(commands, ticks=ticks)
    except ReplaykitError:
        raise
    except GAME_FAULTS as error:
        raise blame(error, "step", recorder.ticks) from error
