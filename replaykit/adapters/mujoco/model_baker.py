"""Bakes a MuJoCo model at a small cost to each step."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from replaykit.adapters.mujoco.contacts import Forces
from replaykit.adapters.mujoco.shown import ShownModel
from replaykit.adapters.mujoco.view import FORCE_STYLE
from replaykit.baking.chunks import TickContent
from replaykit.baking.cues import CueBatch
from replaykit.core.columns import Floats
from replaykit.core.packing import pack
from replaykit.core.readouts import Readouts
from replaykit.replay.baker import Baker
from replaykit.simulation.game import Game

_FORCES_PER_SECOND = 34
"""At least so many, or those of every tick."""
_MOST_NOTED_TICKS = 256


class _Note(NamedTuple):
    """What is copied at one tick. Without `forces`, the last ones stand."""

    tick: int
    snapshot: Floats
    jumped: bool
    knocks: Sequence[CueBatch]
    forces: Forces | None
    readouts: Readouts
    finished: bool


class ModelBaker(Baker):
    """It bakes what the game's methods would give. It only copies numbers at each tick, and works on many at once."""

    def __init__(
        self, game: Game, tolerance: float | None, shown: ShownModel, readouts: Callable[[], Readouts]
    ) -> None:
        super().__init__(game, tolerance)
        self._shown, self._view, self._readouts = shown, shown.model_view, readouts
        self._force_stride = max(int(self._rate / _FORCES_PER_SECOND), 1)
        self._notes: list[_Note] = []
        self._forces: list[bytes] = []

    def add(self) -> None:
        shown, view, tick = self._shown, self._view, self._game.tick
        forces = view.contacts.forces() if tick % self._force_stride == 0 else None
        knocks, readouts = shown.knocks() if tick else (), self._readouts()
        self._notes.append(_Note(tick, view.snapshot(), shown.jumped, knocks, forces, readouts, self._game.finished))
        if len(self._notes) >= min(self._chunk_ticks - len(self._waiting), _MOST_NOTED_TICKS):
            self._add_notes()

    def flush(self) -> None:
        self._add_notes()
        super().flush()

    def _add_notes(self) -> None:
        notes, self._notes = deque(self._notes), []
        try:
            if notes:
                self._use_up(notes)
        except KeyboardInterrupt:  # closing the replay adds the rest
            self._notes = list(notes)
            raise

    def _use_up(self, notes: deque[_Note]) -> None:
        view = self._view
        tables = view.tables([note.snapshot for note in notes], [note.jumped for note in notes])
        arrows, lead = iter(view.contacts.arrows([note.forces for note in notes if note.forces])), view.appearance.lead
        for table in tables:
            tick, _, _, knocks, forces, readouts, finished = notes[0]
            if forces:
                self._forces = [pack({"type": "lines", "paths": next(arrows), **FORCE_STYLE})]
            content = TickContent(table, knocks, self._forces, None, readouts, lead, None, finished)
            notes.popleft()
            self._add(tick, content)
