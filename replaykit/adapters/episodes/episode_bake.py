"""Bakes a MuJoCo environment's episode as the run plays it."""

from collections.abc import Iterator
from contextlib import contextmanager

from replaykit.adapters.episodes.episode import Episode
from replaykit.core.errors import WriteError, warn
from replaykit.replay.baker import Baker
from replaykit.replay.writer import Writer
from replaykit.simulation.game import Game


class EpisodeBake:
    """Call `add` just before the first step, since a run may change the model until then, and after each step.

    If baking fails, the episode is still recorded.
    """

    def __init__(self, episode: Episode, game: Game, writer: Writer, tolerance: float | None) -> None:
        self._episode, self._game, self._writer, self._tolerance = episode, game, writer, tolerance
        self._shown = episode.shown_model()
        self._baker: Baker | None = None
        self._changed: list[str] = []

    def add(self) -> None:
        if shown := self._shown:
            with self._writing():
                if not self._baker:
                    from replaykit.adapters.mujoco.model_baker import ModelBaker

                    self._baker = ModelBaker(self._game, self._tolerance, shown, self._episode.readouts)
                self._baker.add()
                # A run may change the model for its next episode before it resets, so that is no time to look.
                if not self._changed and (self._game.tick.bit_count() == 1 or self._episode.finished):
                    self._changed = shown.model_view.changed_fields()

    def end(self) -> None:
        if self._shown and self._baker:
            with self._writing():
                self._baker.flush()
        if self._changed:
            warn(f"{self._writer.name}: the model's {self._changed[0]} changed after step 1, which its film omits")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
            for record in self._baker.take_records() if self._baker else ():
                self._writer.baked(record)
        except (WriteError, Warning):
            raise
        except Exception as error:
            self._shown = None
            warn(f"{self._writer.name} is not baked from step {self._game.tick} on: {type(error).__name__}: {error}")
