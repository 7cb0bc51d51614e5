"""Walking through a match's ticks, and reading what one viewer sees at each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from replaykit.core.columns import Bools, Pixels
from replaykit.core.errors import ContractError
from replaykit.core.readouts import Readout
from replaykit.sampling.match import MatchInfo, TickSource, Viewer
from replaykit.scene.actors import ActorTable
from replaykit.scene.batches import Actors, Cues
from replaykit.scene.cues import CueRows, cue_rows
from replaykit.scene.drawings import Drawing
from replaykit.scene.loops import LoopRows, loop_rows
from replaykit.scene.view import View, cues_seen
from replaykit.sightings.simulation import Sightings
from replaykit.simulation.game import Scene, wrap_sim_error


class Vision(NamedTuple):
    """The cells that are in sight. `explored` is None unless the game keeps that itself, as sightings do."""

    cell_size: float
    visible: Bools
    explored: Bools | None = None


class TickReader:
    """A game at one tick, as a viewer sees it. Each method asks the game only when it is called."""

    def __init__(self, playback: TickSource, info: MatchInfo, viewer: Viewer) -> None:
        self.game, self.tick, self._logs = playback.game, playback.tick, playback.logs
        self._info, self._viewer = info, viewer

    def batches(self) -> list[Actors]:
        view = self._view
        batches = [*view.own, *view.others] if view else self._info.stage.axes.actors(self._scene.actors)
        with self.errors_of("scene"):
            for batch in batches:
                self._info.stage.check_model(batch.model)
        return [batch for batch in batches if batch.model not in self._info.stage.cameras]

    def camera(self, name: str) -> ActorTable:
        """Return one of the game's own cameras, or no row if it is absent."""
        return self.table_of(self._info.stage.axes.actors([each for each in self._scene.actors if each.model == name]))

    def actors(self) -> ActorTable:
        return self.table_of(self.batches())

    def table_of(self, batches: list[Actors]) -> ActorTable:
        with self.errors_of("scene"):
            return ActorTable.of(batches, self._info.stage, float(self.tick / self._info.tick_rate))

    def cue_batches(self) -> list[Cues]:
        """Return the cues of the step that led here. A game that has just been restored has none to give."""
        stage = self._info.stage
        batches = stage.axes.cues(self.game.cues())
        if batches and self._view and self._viewer is not None:
            return cues_seen(batches, self._view, self._viewer, stage.cue_styles)
        return batches

    def cues(self) -> list[tuple[str, CueRows]]:
        """Return those as rows, by kind."""
        if not (batches := self.cue_batches()):
            return []
        with self.errors_of("cues"):
            return cue_rows(batches, self._info.stage, self.tick, float(self._info.tick_rate))

    def loops(self) -> list[tuple[str, LoopRows]]:
        """Return the sounds that ride on the actors that are seen, by name."""
        if not self._scene.loops:
            return []
        actors, time = self.actors(), float(self.tick / self._info.tick_rate)
        with self.errors_of("scene"):
            return loop_rows(self._scene.loops, actors, self._info.stage, time, under_fog=self._viewer is not None)

    def drawings(self) -> list[Drawing]:
        """Return the game's and those that were logged. Under fog there are none, since they may tell what it hides."""
        if self._viewer is not None:
            return []
        return list(map(self._info.stage.axes.drawing, [*self._scene.drawings, *self._logs.drawings(self.tick)]))

    def readouts(self) -> dict[str, Readout]:
        """Return the game's, and but for fog those that were logged."""
        return self.game.readouts(self._view) | (self._logs.readouts(self.tick) if self._viewer is None else {})

    def picture(self) -> Pixels | None:
        return self.game.picture(self._info.picture_size) if self._info.draws_itself else None

    def vision(self) -> Vision | None:
        """Return None if there is no fog."""
        if isinstance(sightings := self.game.sim, Sightings):
            return Vision(sightings.header.cell_size, sightings.table.visible, sightings.table.explored)
        return Vision(self._view.cell_size, self._view.visible) if self._view else None

    @cached_property
    def _view(self) -> View | None:
        return None if self._viewer is None else self._info.stage.axes.view(self.game.view(self._viewer))

    @cached_property
    def _scene(self) -> Scene:
        return self.game.scene()

    @contextmanager
    def errors_of(self, method: str) -> Iterator[None]:
        """Put the method and the tick on an error about what the game gave."""
        try:
            yield
        except ContractError as error:
            raise wrap_sim_error(error, method, self.tick) from None


def walk(playback: TickSource, info: MatchInfo, viewer: Viewer, ticks: Iterable[int]) -> Iterator[TickReader]:
    """Yield a reader at each of some ticks, in rising order. Each is reached by a step, and so has its cues.

    Samples are taken at multiples of a stride, which may lie just before a replay's first tick. Those ticks hold it.
    """
    for tick in ticks:
        playback.seek(max(tick - 1, info.first_tick))
        if tick > info.first_tick:
            playback.step()
        reader = TickReader(playback, info, viewer)
        reader.tick = min(tick, reader.tick)
        yield reader
