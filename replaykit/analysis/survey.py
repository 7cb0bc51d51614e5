"""The survey: play the ticks that a film needs, checking each, and gather cues and tracks."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from replaykit.analysis import action
from replaykit.analysis.tracks import (
    EVERYONE,
    GROUP_SMOOTHING_SECONDS,
    REACH_SECONDS,
    UNIT_SMOOTHING_SECONDS,
    Subject,
    TargetSphere,
    Track,
    fill_gaps,
    sample_subject,
    sample_subjects,
)
from replaykit.core.columns import Floats
from replaykit.core.errors import UsageError
from replaykit.core.progress import Progress, no_progress
from replaykit.replay.playback import Seeker
from replaykit.sampling.match import Match, MatchInfo, Viewer
from replaykit.sampling.ticks import walk
from replaykit.sampling.traces import Traces
from replaykit.scene.actors import ActorTable
from replaykit.scene.cues import LINGER_SECONDS
from replaykit.scene.world import World

_SAMPLES_PER_SECOND, _LOOP_SAMPLES_PER_SECOND = 10, 20
_MOTION_SAMPLES = 5
"""Motion is measured at every so many samples."""
_SPARE_SAMPLES = _MOTION_SAMPLES + 1
"""Where ticks are slow, a track reaches a few samples further than `REACH_SECONDS`."""


class NeverSeenError(UsageError):
    """Its one argument is the subject."""

    def __str__(self) -> str:
        return f"{self.args[0]} is never in the scene of this replay"


class Need(NamedTuple):
    """A span of replay time that will be shown, and what the camera follows in it."""

    start: float
    end: float
    subjects: frozenset[Subject] = frozenset()


class TrackPart(NamedTuple):
    """A track, and the span of replay time in which it is right."""

    start: float
    end: float
    track: Track


Tracks = dict[Subject, list[TrackPart]]


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass found for one viewer. What it says of a moment does not depend on what else was surveyed."""

    traces: Traces
    tracks: Tracks

    def locate(self, subject: Subject, time: float) -> TargetSphere:
        """Return where a subject of one of the needs is."""
        return self._part(subject, time, time).track.at(time)

    def excerpt(self, needs: Sequence[Need]) -> "Survey":
        """Return what some needs, which lie within those that were surveyed, take from it for a picture."""
        cues = self.traces.cues.excerpt((need.start - LINGER_SECONDS, need.end) for need in needs)
        tracks: Tracks = {}
        for start, end, subjects in needs:
            for subject in subjects:
                track = self._part(subject, start, end).track.between(start, end)
                tracks.setdefault(subject, []).append(TrackPart(start, end, track))
        return Survey(replace(self.traces, cues=cues, loops=self.traces.loops.excerpt(())), tracks)

    def _part(self, subject: Subject, start: float, end: float) -> TrackPart:
        return min(self.tracks[subject], key=lambda part: max(part.start - start, end - part.end))


def run_survey(
    match: Match,
    world: World,
    viewer: Viewer,
    needs: Sequence[Need],
    progress: Progress = no_progress,
    *,
    loops: bool = False,
) -> Survey:
    """`loops` is whether to gather the sounds that ride on actors."""
    with match.playback() as playback:
        return _Surveyor(playback, match.info, world, viewer, progress, loops=loops and _may_loop(match.info)).cover(
            needs
        )


def loop_stride(tick_rate: Fraction) -> int:
    """Return how many ticks apart loops are sampled."""
    return math.ceil(tick_rate / _LOOP_SAMPLES_PER_SECOND)


def _may_loop(info: MatchInfo) -> bool:
    """A game with no sounds of its own is spared the calls of `scene`."""
    return not info.draws_itself and bool(info.stage.own_sounds)


@dataclass(eq=False)
class _Watch:
    """One subject over some ticks, for a span of replay time. A sample is None where the subject is absent."""

    subject: Subject
    start: float
    end: float
    ticks: range
    samples: list[Floats | None] = field(default_factory=list)


class _Surveyor:
    def __init__(
        self, playback: Seeker, info: MatchInfo, world: World, viewer: Viewer, progress: Progress, *, loops: bool
    ) -> None:
        self._loop_stride = loop_stride(info.tick_rate) if loops else 0
        self._walk = partial(walk, playback, info, viewer)
        self._world, self._viewer, self._progress = world, viewer, progress
        self._rate, self._last_tick = float(info.tick_rate), info.ticks
        self._stride = math.ceil(self._rate / _SAMPLES_PER_SECOND)
        self._traces = Traces.empty(info.tick_rate)

    def cover(self, needs: Sequence[Need]) -> Survey:
        watches = self._plan_watches(needs)
        shown = [self._ticks(need.start - LINGER_SECONDS, need.end) for need in needs]
        windows = _merged([*shown, *(watch.ticks for watch in watches)])
        if windows and self._viewer is not None:
            self._explore(windows[-1][-1])
        self._gather(windows, watches)
        tracks = self._smooth(watches)
        survey = Survey(self._traces, tracks)
        for start, end, subjects in needs:
            for subject in (each for each in subjects if each.kind == "action"):
                track = action.action_track(
                    subject, start, end, self._traces.cues, self._world, partial(survey.locate, EVERYONE)
                )
                tracks.setdefault(subject, []).append(TrackPart(start, end, track))
        return survey

    def _ticks(self, start: float, end: float) -> range:
        """Return the ticks round a span of replay time, from one on which motion is sampled."""
        last = min(max(math.floor(end * self._rate) + 1, 0), self._last_tick)
        first = min(max(math.floor(start * self._rate) - 1, 0), last)
        return range(first - first % (self._stride * _MOTION_SAMPLES), last + 1)

    def _plan_watches(self, needs: Sequence[Need]) -> list[_Watch]:
        """Return watches that cover the needs. Those of one subject never overlap, so no tick is sampled twice."""
        spans = []
        for start, end, subjects in needs:
            for subject in subjects:
                if subject.kind == "action":  # it is found from everyone's motion
                    parts = action.Stretches.of(subject, start, end)
                    spans.append((EVERYONE, parts.start_of(parts.numbers.start), parts.start_of(parts.numbers.stop)))
                else:
                    spans.append((subject, start, end))
        reach = REACH_SECONDS + _SPARE_SAMPLES * self._stride / self._rate
        watches: list[_Watch] = []
        for subject, start, end in sorted(spans):
            ticks = self._ticks(start - reach, end + reach)
            if watches and (last := watches[-1]).subject == subject and ticks.start <= last.ticks.stop:
                last.end = max(last.end, end)
                last.ticks = range(last.ticks.start, max(last.ticks.stop, ticks.stop))
            else:
                watches.append(_Watch(subject, start, end, ticks))
        return watches

    def _explore(self, last_tick: int) -> None:
        for reader in self._walk(range(last_tick + 1)):
            self._traces.exploration.add(reader)
            self._progress("explore", reader.tick, last_tick)

    def _gather(self, windows: Sequence[range], watches: Sequence[_Watch]) -> None:
        """Play the windows, and keep their cues, the watches' samples, and everyone's motion."""
        cues, total = self._traces.cues, sum(map(len, windows))
        coming = deque(sorted(watches, key=lambda watch: watch.ticks.start))
        active: list[_Watch] = []
        earlier: tuple[int, ActorTable] | None = None
        motion_stride = self._stride * _MOTION_SAMPLES
        for done, reader in enumerate(self._walk(chain.from_iterable(windows)), 1):
            tick = reader.tick
            cues.add(tick, reader.cues())
            if self._loop_stride and tick % self._loop_stride == 0:
                self._traces.loops.add(tick, reader.loops())
            self._progress("survey", done, total)
            if tick % self._stride:
                continue
            while coming and coming[0].ticks.start <= tick:
                active.append(coming.popleft())
            active = [watch for watch in active if tick in watch.ticks]
            if not active:
                continue
            actors = reader.actors()
            for watch in active:
                watch.samples.append(sample_subject(watch.subject, actors))
            if tick % motion_stride == 0:
                if earlier and earlier[0] == tick - motion_stride:
                    rows = action.motion_rows(earlier[1], actors, tick / self._rate, self._world)
                    cues.add(tick, [(action.MOTION, rows)])
                earlier = tick, actors

    def _smooth(self, watches: Sequence[_Watch]) -> Tracks:
        stand_ins = self._find_absent([watch for watch in watches if watch.samples[0] is None])
        tracks: Tracks = {}
        for watch in watches:
            seconds = UNIT_SMOOTHING_SECONDS if watch.subject.kind == "unit" else GROUP_SMOOTHING_SECONDS
            samples = fill_gaps(watch.samples, stand_ins.get(watch))
            track = Track.smoothed(0, self._stride / self._rate, watch.ticks.start // self._stride, samples, seconds)
            tracks.setdefault(watch.subject, []).append(TrackPart(watch.start, watch.end, track))
        return tracks

    def _find_absent(self, watches: Sequence[_Watch]) -> dict[_Watch, Floats]:
        """For watches that begin without their subject: where it last was, or else where it first will be.

        One run from tick 0 serves them all.
        """
        waiting: dict[Subject, deque[_Watch]] = {}
        for watch in watches:
            waiting.setdefault(watch.subject, deque()).append(watch)
        found: dict[_Watch, Floats] = {}
        latest: dict[Subject, Floats] = {}
        for reader in self._walk(range(0, self._last_tick + 1, self._stride) if waiting else ()):
            latest |= sample_subjects(waiting, reader.actors())
            for subject in latest.keys() & waiting.keys():
                while waiting[subject] and waiting[subject][0].ticks.start <= reader.tick:
                    found[waiting[subject].popleft()] = latest[subject]
                if not waiting[subject]:
                    del waiting[subject]
            if not waiting:
                break
        for subject, unfound in waiting.items():
            if subject != EVERYONE:
                raise NeverSeenError(subject)
            found |= dict.fromkeys(unfound, np.array([*self._world.centre, self._world.radius, 0]))
        return found


def _merged(spans: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
