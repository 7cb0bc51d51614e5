"""A replay together with its simulation, ready to be filmed."""

import os
from contextlib import ExitStack
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from replaykit.core.errors import ContractError, UsageError
from replaykit.core.scene import Actors
from replaykit.core.simulation import Factory, can
from replaykit.replay.playback import Playback
from replaykit.replay.reader import Replay
from replaykit.survey.actors import scene_of
from replaykit.survey.setting import Scenery, Setting

_FITTING_SAMPLES = 40
_FITTING_TICKS = 2000


class Match:
    """Use it in a `with` block, which closes the playbacks that it has opened.

    Attributes:
        start, end: in replay time.
        flat: whether the game draws its own picture, and has no scene.
    """

    def __init__(
        self, path: str | os.PathLike[str] | Replay, sim: Factory | str | None = None, *, allow_divergence: bool = False
    ) -> None:
        self.replay = path if isinstance(path, Replay) else Replay(path)
        self.replay.usable()
        self.tick_rate: Fraction = self.replay.header.tick_rate
        self._measure()
        if self.end <= self.start:
            raise UsageError(f"{self.replay.name} has no ticks to film")
        self.resources = ExitStack()
        self._sim, self._allow_divergence = sim, allow_divergence
        self._playbacks: dict[int, Playback] = {}
        self.resources.callback(self._close_playbacks)
        try:
            game = self.playback().sim
            self.flat = not can(game, "scene")
            if self.flat and not can(game, "picture"):
                raise ContractError(
                    f"{self.replay.header.simulation} has nothing to film; give it a method scene() "
                    "that returns a list of rk.Actors, or picture() that returns its pixels"
                )
            self.scenery = Scenery.of(game)
        except BaseException:
            self.resources.close()
            raise

    def grow(self, *, replaced: bool) -> None:
        """Take in what a `GrowingReplay` has read."""
        self._measure()
        if replaced:
            self._close_playbacks()

    def playback(self, lane: int = 0) -> Playback:
        """Return one of several independent playbacks, so that two moments can be shown at once."""
        if lane not in self._playbacks:
            self._playbacks[lane] = Playback(self.replay, self._sim, allow_divergence=self._allow_divergence)
        return self._playbacks[lane]

    @cached_property
    def setting(self) -> Setting:
        """Fitted to the same ticks whatever is filmed, so that every film of a match has the same floor."""
        playback, seen = self.playback(), list[Actors]()
        if self.flat:
            return Setting.fitted(self.scenery, seen)
        last = self.ticks if playback.seeks_quickly else min(self.ticks, _FITTING_TICKS)
        # Uneven steps, which a game's own rhythm cannot fall in with.
        for tick in sorted({round(last * share**1.5) for share in np.linspace(0, 1, _FITTING_SAMPLES)}):
            playback.seek(tick)
            seen += [_thinned(batch) for batch in scene_of(playback.sim, self.scenery, tick)]
            if seen and self.scenery.terrain:  # the terrain tells all but the size of an actor
                break
        return Setting.fitted(self.scenery, seen)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.resources.close()

    def _close_playbacks(self) -> None:
        while self._playbacks:
            self._playbacks.popitem()[1].close()

    def _measure(self) -> None:
        summary = self.replay.summary
        self.ticks = max(summary.ticks - (summary.reason == "crashed"), 0)  # a crash can be filmed up to its last step
        self.named_times = self.replay.named_times | {"end": self.ticks / self.tick_rate}
        self.start, self.end = self.named_times["start"], self.named_times["end"]


def _thinned(batch: Actors) -> Actors:
    some = slice(None, None, len(batch) // 2000 + 1)
    return Actors(batch.model, batch.ids[some].copy(), batch.positions[some].copy(), scales=batch.scales[some].copy())
