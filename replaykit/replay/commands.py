"""The commands of any tick, read without a game."""

from collections.abc import Generator

from replaykit.core.match import Command
from replaykit.replay.reader import Replay, Step


class CommandReader:
    """It is quickest when ticks go forward. What it gives is never what a game is given, which may change that."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._steps: Generator[Step] | None = None
        self._tick, self._commands = 0, tuple[Command, ...]()

    def at(self, tick: int) -> list[Command]:
        """Return the commands of the step that leads to a tick."""
        start = self._replay.summary.index.before(tick - 1)
        if self._steps is None or tick < self._tick or (start and start.tick > self._tick):
            self.close()
            self._steps, self._tick = (
                self._replay.steps(start),
                start.tick if start else self._replay.header.first_tick - 1,
            )
        while self._tick < tick:
            self._tick, self._commands = self._tick + 1, next(self._steps)[0]
        return list(self._commands)

    def close(self) -> None:
        if self._steps:
            self._steps.close()
        self._steps = None
