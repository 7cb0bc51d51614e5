"""Scenes and cues at whatever time a person jumps to, worked out a little at a time."""

import math
import time
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from replaykit.core.stopwatch import Stopwatch
from replaykit.survey.cues import CUE, CueRows, cues_of
from replaykit.survey.match import Match
from replaykit.survey.source import SceneSource

_KEPT_CUE_SECONDS = 180
_KEPT_SCENE_BYTES = 200_000_000
_REWIND_SECONDS = 3
_STRIDE_TICKS = 20


class RecentCues:
    """The cues of the ticks that have lately been played, in any order."""

    def __init__(self, match: Match) -> None:
        self.kinds: Sequence[str] = sorted(match.scenery.cue_styles)
        self.revision = 0
        self._match, self._rate = match, float(match.tick_rate)
        self._ticks: dict[int, list[tuple[str, CueRows]]] = {0: []}

    def __contains__(self, tick: int) -> bool:
        return tick in self._ticks

    def take(self, sim: object, tick: int) -> None:
        if len(self._ticks) > (most := _KEPT_CUE_SECONDS * self._rate):
            self._ticks = {each: cues for each, cues in self._ticks.items() if not each or abs(each - tick) < most / 4}
        self._ticks[tick] = found = list(cues_of(sim, self._match.scenery, tick, self._rate))
        self.revision += bool(found)

    def between(self, kind: str, start: float, end: float) -> CueRows:
        ticks = range(math.floor(start * self._rate) - 1, math.floor(end * self._rate) + 2)
        parts = [rows.data for tick in ticks for each, rows in self._ticks.get(tick, ()) if each == kind]
        rows = np.frombuffer(b"".join(parts), CUE)
        return rows.compress((rows["time"] >= start) & (rows["time"] < end))


class Tape(SceneSource):
    """Once `wind` has returned True, `at` gives that time at once."""

    def __init__(self, match: Match, stopwatch: Stopwatch, cues: RecentCues, lane: int) -> None:
        super().__init__(match, stopwatch, lane)
        self._cues = cues

    def wind(self, replay_time: Fraction, lead: float, deadline: float, *, backward: bool = False) -> bool:
        """Play toward a time and the cues of `lead` seconds before it, until a deadline. Return whether it is there."""
        match, rate = self._match, float(self._match.tick_rate)
        tick = min(max(math.floor(replay_time * match.tick_rate), 0), match.ticks)
        self._remembered = max(_KEPT_SCENE_BYTES // (self._snapshot_bytes + 1000), 4)
        # A step back costs a new game, so going backward takes a stretch of scenes at once.
        stretch = min(math.ceil(_REWIND_SECONDS * rate), self._remembered // 3) if backward else 1
        self._remembered = min(self._remembered, 3 * stretch + 8)
        scenes = range(tick - tick % stretch, min(tick + 1, match.ticks) + 1)
        cues = range(max(scenes.start - math.ceil(lead * rate), 0), scenes.stop)
        if wanted := [each for each in cues if each not in self._cues or (each in scenes and each not in self._recent)]:
            playback = match.playback(self._lane)
            for each in wanted:
                # A game that has just been restored has no last step to give the cues of.
                if not self._approach(each - (each not in self._cues), deadline):
                    return False
                if each not in self._cues:
                    playback.seek(each)
                    self._cues.take(playback.sim, each)
                if each in scenes:
                    self._snapshot(each)
        return True

    def _approach(self, tick: int, deadline: float) -> bool:
        playback = self._match.playback(self._lane)
        while time.monotonic() < deadline:
            start = playback.nearest_start(tick)
            playback.seek(min(tick, (max(start, playback.tick) if playback.tick <= tick else start) + _STRIDE_TICKS))
            if playback.tick == tick:
                return True
        return False
