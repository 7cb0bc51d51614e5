"""A replay together with its simulation, ready to be filmed."""

import os
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from replaykit.core.columns import Ints
from replaykit.core.errors import ContractError, UsageError
from replaykit.core.progress import Progress, no_progress
from replaykit.replay.playback import Seeker, factory_for
from replaykit.replay.reader import Replay
from replaykit.replay.records import SIGHTINGS
from replaykit.scene.batches import Actors
from replaykit.simulation.contract import SimLike, can
from replaykit.simulation.game import check_viewable
from replaykit.survey.actors import scene_of
from replaykit.survey.fog import Fog, Fogged
from replaykit.survey.setting import Scenery, Setting

_FITTING_SAMPLES = 40
_FITTING_TICKS = 2000
_EXPLORING_LANE = -1
_NEVER = 2**31 - 1


class Match:
    """Use it in a `with` block, which closes the playbacks that it has opened.

    Attributes:
        start, end: in replay time.
        flat: whether the game draws its own picture, and has no scene.
        player: whose view this is, if it came from `through`.
        exploration: for such a view, the tick at which each cell was first seen, and the tick that this is known up to.
    """

    def __init__(
        self, path: str | os.PathLike[str] | Replay, sim: SimLike = None, *, allow_divergence: bool = False
    ) -> None:
        self.replay = path if isinstance(path, Replay) else Replay(path)
        if not isinstance(path, Replay):
            self.replay.usable()
        self.tick_rate: Fraction = self.replay.header.tick_rate
        self._measure()
        if self.end <= self.start:
            raise UsageError(f"{self.replay.name} has no ticks to film")
        self.resources = ExitStack()
        self.sim, self.factory, self.allow_divergence = sim, factory_for(self.replay, sim), allow_divergence
        self._playbacks: dict[int, Seeker] = {}
        self._views: dict[int, Match] = {}
        self._whole: Match | None = None
        self.player: int | None = None
        self.exploration: tuple[Ints | None, int] = None, -1
        self._sighted = self.replay.header.simulation == SIGHTINGS
        self.resources.callback(self._close_playbacks)
        try:
            self.playback().seek(self.ticks if self._sighted else 0)  # sightings know most of the ground at their end
            game, self._staged = self.playback().sim, self.playback().tick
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
        for view in self._views.values():
            view.grow(replaced=replaced)
        if self._sighted and (playback := self.playback()).tick >= self._staged + self.tick_rate:
            self._staged, known, terrain = playback.tick, self.scenery.terrain, playback.sim.stage().terrain
            if known and (terrain.heights != known.heights).any():
                self.scenery.terrain, self.setting = terrain, replace(self.setting)

    def through(self, player: int | None) -> "Match":
        """Return the same match as a player sees it, on the same stage. None is everyone."""
        if self._sighted and player not in (None, own := self.replay.header.setup.options["player"]):
            raise UsageError(f"{self.replay.name} holds only what player {own} saw")
        if player is None or self._sighted:
            return self
        if player not in self._views:
            check_viewable(
                self.replay.header.simulation,
                player,
                self.replay.header.setup.players,
                has_view=can(self.playback().sim, "view"),
            )
            fogged = partial(Fogged, self.factory, player, self.scenery.cue_styles)
            view = Match(self.replay, fogged, allow_divergence=self.allow_divergence)
            view.player, view.scenery, view._whole = player, self.scenery, self
            self._views[player] = self.resources.enter_context(view)
        return self._views[player]

    def fog(self, sim: Any, tick: int) -> Fog | None:
        if self.player is None and not self._sighted:
            return None
        cell_size, visible, explored = sim.vision()
        return Fog.of(cell_size, visible, self.explore(tick) <= tick if explored is None else explored)

    def explore(self, tick: int, progress: Progress = no_progress) -> Ints:
        """Return the tick at which each cell was first seen, as far as a tick. Only a run from tick 0 can tell."""
        first_seen, known = self.exploration
        for each in range(known + 1, tick + 1):
            (playback := self.playback(_EXPLORING_LANE)).seek(each)
            visible = playback.sim.vision().visible
            first_seen = np.full(visible.shape, _NEVER, np.int32) if first_seen is None else first_seen
            first_seen[visible & (first_seen == _NEVER)] = each
            self.exploration = first_seen, each
            progress("explore", each, tick)
        assert first_seen is not None
        return first_seen

    def playback(self, lane: int = 0) -> Seeker:
        """Return one of several independent playbacks, so that two moments can be shown at once."""
        if lane not in self._playbacks:
            self._playbacks[lane] = Seeker(self.replay, self.factory, allow_divergence=self.allow_divergence)
        return self._playbacks[lane]

    @cached_property
    def setting(self) -> Setting:
        """Fitted to the same ticks whatever is filmed, so that every film of a match has the same floor."""
        if self._whole:
            return self._whole.setting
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
