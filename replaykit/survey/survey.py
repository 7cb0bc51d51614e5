"""The first pass: play the ticks that a film needs, checking each, and gather cues and tracks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from replaykit.core.columns import Floats
from replaykit.core.errors import UsageError
from replaykit.core.progress import Progress, no_progress
from replaykit.survey import action, tracks
from replaykit.survey.actors import Tableau
from replaykit.survey.cues import CueLog, CueSource, cues_of
from replaykit.survey.match import Match
from replaykit.survey.setting import Setting
from replaykit.survey.tracks import REACH_SECONDS, Subject, TargetSphere, Track

LINGER_SECONDS = 20.0
"""No cue shows or sounds for longer."""

_SAMPLES_PER_SECOND = 10
_MOTION_SAMPLES = 5
_EVERYONE = Subject("all")


Tracks = dict[Subject, list[tuple[float, float, Track]]]
"""For each subject, the spans of replay time that are covered, each with its track."""


class NeverSeenError(UsageError):
    """Its one argument is the subject."""

    def __str__(self) -> str:
        return f"{self.args[0]} is never in the scene of this replay"


@dataclass(frozen=True)
class Need:
    """A span of replay time that will be shown, and what the camera follows in it."""

    start: float
    end: float
    subjects: frozenset[Subject] = frozenset()

    @property
    def tracked(self) -> tuple[float, float]:
        """The replay times whose samples bear on the tracks."""
        start, end = self.start - REACH_SECONDS, self.end + REACH_SECONDS
        parts = [part for each in self.subjects if each.kind == "action" for part in action.stretches(each, start, end)]
        if not parts:
            return start, end
        return min(start, min(parts)[0] - REACH_SECONDS), max(end, max(parts)[1] + REACH_SECONDS)


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass found."""

    setting: Setting
    cues: CueSource
    tracks: Tracks

    def spot(self, subject: Subject, time: float) -> TargetSphere:
        """Return where a subject of one of the needs is."""
        _, _, track = min(self.tracks[subject], key=lambda known: max(known[0] - time, time - known[1]))
        return track.at(time)


def survey(match: Match, needs: Sequence[Need], progress: Progress = no_progress) -> Survey:
    """Its cues last as long as the match is open."""
    surveyor = _Surveyor(match, progress)
    surveyor.cover(needs)
    return Survey(surveyor.setting, surveyor.cues, surveyor.tracks)


class _Surveyor:
    def __init__(self, match: Match, progress: Progress) -> None:
        self._match, self._rate, self._progress = match, float(match.tick_rate), progress
        self.setting, self.cues = match.setting, CueLog(self._rate)
        self.tracks: Tracks = {}
        match.resources.callback(self.cues.close)
        self._stride = math.ceil(self._rate / _SAMPLES_PER_SECOND)
        self._done = self._total = 0

    def cover(self, needs: Sequence[Need]) -> None:
        following = [need for need in needs if need.subjects and not self._match.flat]
        spans = [self._ticks(need.start - LINGER_SECONDS, need.end) for need in needs]
        windows = _merged(spans + [self._ticks(*need.tracked) for need in following])
        self._total = sum(map(len, windows))
        if windows and self._match.player is not None:
            self._match.explore(windows[-1][-1], self._progress)
        for window in windows:
            self._walk(window, [need for need in following if self._ticks(*need.tracked).start in window])

    def _ticks(self, start: float, end: float) -> range:
        """Return the ticks round a span of replay time, from one on which motion is sampled."""
        last = min(max(math.floor(end * self._rate) + 1, 0), self._match.ticks)
        first = min(max(math.floor(start * self._rate) - 1, 0), last)
        return range(first - first % (self._stride * _MOTION_SAMPLES), last + 1)

    def _walk(self, window: range, needs: Sequence[Need]) -> None:
        playback, scenery = self._match.playback(), self.setting.scenery
        spans = {need: self._ticks(*need.tracked) for need in needs}
        samples: dict[Need, dict[Subject, list[Floats | None]]] = {
            need: {_EVERYONE if each.kind == "action" else each: [] for each in need.subjects} for need in needs
        }
        earlier: Tableau | None = None
        # A game that has just been restored has no last step to give the cues of.
        playback.seek(max(window.start - 1, 0))
        for tick in window:
            if tick:
                playback.step()
            for kind, rows in cues_of(playback.sim, scenery, tick, self._rate):
                self.cues.add(kind, tick, rows)
            watchers = [need for need in needs if tick in spans[need]] if tick % self._stride == 0 else []
            if watchers:
                tableau = Tableau.of(playback.sim, scenery, tick)
                for need in watchers:
                    for subject, taken in samples[need].items():
                        taken.append(tracks.sample(subject, tableau))
            if tick % (self._stride * _MOTION_SAMPLES) == 0:
                if watchers and earlier:
                    self.cues.add(
                        action.MOTION, tick, action.motion_rows(earlier, tableau, tick / self._rate, self.setting)
                    )
                earlier = tableau if watchers else None
            self._done += 1
            self._progress("survey", self._done, self._total)
        for need in needs:
            self._bake(need, spans[need], samples[need])

    def _bake(self, need: Need, span: range, samples: dict[Subject, list[Floats | None]]) -> None:
        baked = {}
        for subject, taken in samples.items():
            before = taken[0] if taken[0] is not None else self._hunt(subject, span.start)
            seconds = tracks.UNIT_SMOOTHING_SECONDS if subject.kind == "unit" else tracks.GROUP_SMOOTHING_SECONDS
            filled = tracks.fill_gaps(taken, before)
            baked[subject] = Track.smoothed(span.start / self._rate, self._stride / self._rate, filled, seconds)
        for subject in need.subjects:
            if subject.kind == "action":
                start, end = need.start - REACH_SECONDS, need.end + REACH_SECONDS
                baked[subject] = action.action_track(subject, start, end, self.cues, self.setting, baked[_EVERYONE])
            self.tracks.setdefault(subject, []).append((need.start, need.end, baked[subject]))

    def _hunt(self, subject: Subject, absent_tick: int) -> Floats:
        """Find where an absent subject last was, or else where it first will be."""
        playback, found = self._match.playback(), None
        playback.seek(0)
        while playback.tick < absent_tick or found is None:
            if playback.tick % self._stride == 0:
                seen = tracks.sample(subject, Tableau.of(playback.sim, self.setting.scenery, playback.tick))
                found = found if seen is None else seen
            if not playback.step():
                break
        if found is not None:
            return found
        if subject == _EVERYONE:
            return np.array([*self.setting.centre, self.setting.radius, 0])
        raise NeverSeenError(subject)


def _merged(spans: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
