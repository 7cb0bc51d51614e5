"""Frames at whatever time a person jumps to, worked out a little at a time so that the window stays smooth."""

import math
import time
from fractions import Fraction
from typing import NamedTuple

from replaykit.sampling.fades import earlier_ticks
from replaykit.sampling.match import Match, TickSource, Viewer
from replaykit.sampling.sampler import Sampler
from replaykit.sampling.ticks import walk
from replaykit.sampling.traces import Traces
from replaykit.scene.world import World
from replaykit.simulation.game import Game

_KEPT_BYTES = 200_000_000
_REWIND_SECONDS = 3
_STRIDE_TICKS = 20


class ScrubTraces(NamedTuple):
    """A viewer's traces as far as they have been gathered, and the ticks whose cues they hold."""

    traces: Traces
    cue_ticks: set[int]


class ScrubSampler(Sampler):
    """Once `play_toward` has returned True, `frame` gives that time at once. Under fog, `explore` comes first."""

    def __init__(self, match: Match, world: World, viewer: Viewer, gathered: ScrubTraces) -> None:
        super().__init__(match, world, viewer)
        self._traces, self._cue_ticks = gathered
        self._explorer: TickSource | None = None

    @property
    def game(self) -> Game:
        return self._playback.game

    def follow(self, match: Match) -> None:
        """Take up the same match at a greater length."""
        self._match = match

    def explore(self, replay_time: Fraction, deadline: float) -> bool:
        """Learn what a player has seen up to a time, until a deadline. Return whether that is done."""
        if self._viewer is None:
            return True
        info, exploration = self._match.info, self._traces.exploration
        last = min(self._tick_at(replay_time) + 1, info.ticks)
        if self._explorer is None:
            self._explorer = self._match.playback()
            self._resources.push(self._explorer)
        unexplored = range(max(exploration.next_tick, info.first_tick), last + 1)
        for reader in walk(self._explorer, info, self._viewer, unexplored):
            exploration.add(reader)
            if time.perf_counter() > deadline:
                break
        return exploration.next_tick > last

    def play_toward(self, replay_time: Fraction, lead: float, deadline: float, *, backward: bool = False) -> bool:
        """Play toward a time and the cues of `lead` seconds before it, until a deadline. Return whether it is there."""
        info = self._match.info
        tick, stretch = self._tick_at(replay_time), self._make_room(backward=backward)
        shown = range(tick - tick % stretch, min(tick + 1, info.ticks) + 1)
        fading = earlier_ticks(info, tick)
        earliest = min(shown.start - math.ceil(lead * info.tick_rate), fading.start)
        for each in range(max(earliest, info.first_tick), shown.stop):
            if each not in self._cue_ticks:
                if time.perf_counter() > deadline or not self._approach(max(each - 1, info.first_tick), deadline):
                    return False
                (reader,) = walk(self._playback, info, self._viewer, [each])
                self._traces.cues.add(each, reader.cues())
                self._cue_ticks.add(each)
            if each in shown or each in fading:
                if each not in self._snapshots and not self._approach(each, deadline):
                    return False
                self._snapshot(each, self._traces)
        return True

    def _make_room(self, *, backward: bool) -> int:
        """Return how many ticks to take at once, and keep enough. A step back costs a new game, so that takes many."""
        latest = next(reversed(self._snapshots.values()), None)
        fitting = max(_KEPT_BYTES // ((latest.nbytes if latest else 0) + 1000), 4)
        stretch = min(math.ceil(_REWIND_SECONDS * self._match.info.tick_rate), fitting // 3) if backward else 1
        self._kept_snapshots = max(min(fitting, 3 * stretch + 8), self._least_kept)
        return stretch

    def _tick_at(self, replay_time: Fraction) -> int:
        return self._match.info.nearest_tick(math.floor(replay_time * self._match.info.tick_rate))

    def _approach(self, tick: int, deadline: float) -> bool:
        playback = self._playback
        while playback.tick != tick and time.perf_counter() < deadline:
            start = playback.nearest_start(tick)
            start = max(start, playback.tick) if playback.tick <= tick else start
            playback.seek(min(tick, start + _STRIDE_TICKS))
        return playback.tick == tick
