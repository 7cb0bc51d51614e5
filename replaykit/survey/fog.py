"""A match as one player sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from replaykit.core.columns import Bools
from replaykit.core.errors import ContractError
from replaykit.core.match import Command, Setup
from replaykit.scene.batches import Actors, Cues
from replaykit.scene.stage import CueStyle
from replaykit.scene.view import View, cues_seen
from replaykit.simulation.contract import Factory, ask, can
from replaykit.survey.actors import batches

_EXPLORED, _VISIBLE = 128, 255
_BLURRED_FROM_CELLS = 128


class Vision(NamedTuple):
    """What the kit's own stand-ins for a game give from `vision()`. `explored` is None where they do not keep it."""

    cell_size: float
    visible: Bools
    explored: Bools | None = None


@dataclass(frozen=True)
class Fog:
    """How clear each cell is: 0 unexplored, 128 explored, and 255 in sight. The grid has a dark rim."""

    cell_size: float
    levels: NDArray[np.uint8]

    @classmethod
    def of(cls, cell_size: float, visible: Bools, explored: Bools) -> "Fog":
        levels = np.pad(explored * np.uint16(_EXPLORED) + visible * np.uint16(_VISIBLE - _EXPLORED), 3)
        for _ in range(2 * (min(visible.shape) >= _BLURRED_FROM_CELLS)):
            levels = levels[:-2] + levels[1:-1] + levels[2:]
            levels = (levels[:, :-2] + levels[:, 1:-1] + levels[:, 2:]) // 9
        return cls(cell_size, levels.astype(np.uint8))

    def toward(self, following: "Fog", fraction: float) -> "Fog":
        share = np.uint16(256 * fraction)
        levels = (self.levels * (256 - share) + following.levels * share) >> 8
        return Fog(self.cell_size, levels.astype(np.uint8))


def view_of(sim: Any, player: int, tick: int) -> View:
    if not isinstance(view := ask(sim, "view", tick, player), View):
        raise ContractError(f"view() at tick {tick} gave a {type(view).__name__}; return an rk.View")
    return view


class Fogged:
    """Stands in for a game, and shows only one player's view of it."""

    def __init__(self, factory: Factory, player: int, styles: Mapping[str, CueStyle], setup: Setup) -> None:
        self._sim: Any = factory(setup)
        self._player, self._styles, self._tick = player, styles, 0
        self._view: View | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sim, name)

    def step(self, commands: Sequence[Command]) -> None:
        self._view, self._tick = None, self._tick + 1
        self._sim.step(commands)

    def scene(self) -> list[Actors]:
        return [*self._look().own, *self._look().others]

    def cues(self) -> list[Cues]:
        return cues_seen(
            batches(self._sim, "cues", Cues, self._tick) if can(self._sim, "cues") else [],
            self._look(),
            self._player,
            self._styles,
        )

    def readouts(self) -> Mapping[str, float]:
        return self._look().readouts

    def vision(self) -> Vision:
        return Vision(self._look().cell_size, self._look().visible)

    def _look(self) -> View:
        self._view = self._view or view_of(self._sim, self._player, self._tick)
        return self._view
