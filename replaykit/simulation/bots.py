"""What a game's own bots do."""

from collections.abc import Iterable

from replaykit.core.match import Command
from replaykit.simulation.game import Game


def bot_commands(game: Game, players: Iterable[int]) -> list[Command]:
    """Ask these players' bots, and drop what the game refuses, as a host would."""
    return [command for player in players for command in game.bot(player) if not game.refuse(command)]
