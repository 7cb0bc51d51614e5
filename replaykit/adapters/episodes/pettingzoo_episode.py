"""The simulation `pettingzoo`."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from replaykit.adapters.episodes import episode
from replaykit.adapters.episodes.pettingzoo_library import PETTINGZOO
from replaykit.core.errors import ContractError
from replaykit.core.match import Command, Setup
from replaykit.core.values import canonical

_QUIT_PYGAME = ("butterfly/", "classic/", "mpe/", "sisl/")
"""To close one of these shuts pygame down for the whole process, so another replay could no longer draw."""


class Remade(episode.Remade):
    """A PettingZoo episode, made again from a replay's setup.

    If its agents observe the screen, drawing would change what they see. Its pictures then come from a twin, which is
    made at the first picture and given the same commands.
    """

    name = PETTINGZOO.name
    rules_version = PETTINGZOO.rules_version
    _library = PETTINGZOO

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._setup, self._needs_twin = setup, "draws" in setup.options
        self._twin: Remade | None = None
        self._twins_steps = deque[Sequence[Command]]()
        if self._needs_twin:
            self.picture = self._twins_picture

    def step(self, commands: Sequence[Command]) -> None:
        if self._needs_twin:
            self._twins_steps.append(deepcopy(commands))  # an environment may change an action in place
        super().step(commands)

    def close(self) -> None:
        if self._twin:
            self._twin.close()
        if not self._setup.options["id"].startswith(_QUIT_PYGAME):
            super().close()

    def _twins_picture(self) -> Any:
        if not self._twin:
            options = {name: value for name, value in self._setup.options.items() if name != "draws"}
            self._twin = Remade(replace(self._setup, options=options))
        while self._twins_steps:
            self._twin.step(self._twins_steps.popleft())
        if canonical(self._twin.readouts()) != canonical(self.readouts()):
            raise ContractError("the episode goes differently when its environment draws, so it cannot be filmed")
        return self._twin.env.render()
