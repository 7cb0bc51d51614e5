"""What a game's own bots do."""

from collections.abc import Iterable, Sequence

from replaykit.core.errors import warn
from replaykit.core.match import Command
from replaykit.simulation.game import Game


def bot_commands(game: Game, players: Iterable[int]) -> list[Command]:
    """Ask these players' bots, and drop what the game refuses, as a host would."""
    return [command for player in players for command in game.bot(player) if not game.refuse(command)]


class WatchedBots:
    """A game's bots in a match that is recorded. The first time that asking them changes the state, it warns."""

    def __init__(self, game: Game) -> None:
        self._game, self._is_watching = game, game.has_method("bot")

    def commands(self, players: Sequence[int], checksum: int) -> list[Command]:
        """`checksum` is that of the state as it was recorded at this tick."""
        commands = bot_commands(self._game, players)
        if players and self._is_watching and self._game.fingerprint().checksum != checksum:
            self._is_watching = False
            warn(
                "bot(), refuse() or another method that should only read the game changed the state at tick "
                f"{self._game.tick}, so this replay will not verify; "
                "`replaykit selftest` names the method and the fields"
            )
        return commands
