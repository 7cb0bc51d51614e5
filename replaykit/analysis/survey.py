"""The survey: play the ticks that a film needs, checking each, and gather cues and tracks."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from replaykit.analysis import action
from replaykit.analysis.drawn import box_round, drawn_box
from replaykit.analysis.poses import POSE_REACH_SECONDS, POSES_PER_SECOND, Pose, PoseTrack, sample_pose
from replaykit.analysis.roaming import Roaming, mapped_area, measure_roaming
from replaykit.analysis.tracks import (
    GROUP_SMOOTHING_SECONDS,
    REACH_SECONDS,
    UNIT_SMOOTHING_SECONDS,
    TargetSphere,
    Track,
    fill_gaps,
    measure_actor,
    measure_group,
)
from replaykit.core.columns import Floats
from replaykit.core.errors import suggest
from replaykit.core.progress import Progress, no_progress
from replaykit.sampling.match import Match, MatchInfo, TickSource, Viewer
from replaykit.sampling.ticks import TickReader, walk
from replaykit.sampling.traces import Traces
from replaykit.scene.actors import ActorTable
from replaykit.scene.cues import LINGER_SECONDS
from replaykit.scene.subjects import EVERYONE, MAP, ONE_ACTOR, Subject, TargetError, names_in, rows_of
from replaykit.scene.world import World

_SAMPLES_PER_SECOND, _LOOP_SAMPLES_PER_SECOND = 10, 20
_MOST_NAMES, _FEW_SUBJECTS = 200, 8
_MOTION_SAMPLES = 5
"""Motion is measured at every so many samples."""
_SPARE_SAMPLES = _MOTION_SAMPLES + 1
"""Where ticks are slow, a track reaches a few samples further than `REACH_SECONDS`."""


class Need(NamedTuple):
    """A span of replay time that will be shown, and what the camera follows in it."""

    start: float
    end: float
    subjects: frozenset[Subject] = frozenset()


class TrackPart(NamedTuple):
    """A track, and the span of replay time in which it is right."""

    start: float
    end: float
    track: Track | PoseTrack


Tracks = dict[Subject, list[TrackPart]]


@dataclass(frozen=True, eq=False)
class Survey:
    """What the first pass found for one viewer. What it says of a moment does not depend on what else was surveyed."""

    traces: Traces
    tracks: Tracks

    def locate(self, subject: Subject, time: float) -> TargetSphere:
        """Return where a subject of one of the needs is."""
        track = self._part(subject, time, time).track
        assert isinstance(track, Track)
        return track.at(time)

    def pose(self, subject: Subject, time: float, smoothing: float) -> Pose:
        """Return the pose of a subject that is `posed`."""
        track = self._part(subject, time, time).track
        assert isinstance(track, PoseTrack)
        return track.at(time, smoothing)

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
        return _Surveyor(playback, match, world, viewer, progress, loops=loops and _may_loop(match.info)).cover(needs)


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
        self, playback: TickSource, match: Match, world: World, viewer: Viewer, progress: Progress, *, loops: bool
    ) -> None:
        self._match, info = match, match.info
        self._loop_stride = loop_stride(info.tick_rate) if loops else 0
        self._walk = partial(walk, playback, info, viewer)
        self._world, self._viewer, self._progress = world, viewer, progress
        self._rate, self._first_tick, self._last_tick = float(info.tick_rate), info.first_tick, info.ticks
        self._stride = math.ceil(self._rate / _SAMPLES_PER_SECOND)
        self._pose_stride = math.gcd(math.ceil(self._rate / POSES_PER_SECOND), self._stride)
        self._traces = Traces.empty(info.tick_rate)

    def cover(self, needs: Sequence[Need]) -> Survey:
        watches = self._plan_watches(needs)
        shown = [self._ticks(need.start - LINGER_SECONDS, need.end) for need in needs]
        windows = _merged([*shown, *(watch.ticks for watch in watches)])
        if windows and self._viewer is not None:
            self._explore(windows[-1][-1])
        has_events = self._match.info.has_cues or self._loop_stride
        if watches or has_events or (windows and windows[-1][-1] > self._match.history.played_to):
            self._gather(windows, watches)  # otherwise these ticks hold nothing, and have been checked already
        tracks = self._smooth(watches)
        survey = Survey(self._traces, tracks)
        for start, end, subjects in needs:
            if MAP in subjects:
                area = mapped_area(self._world) or self._roaming.area
                tracks[MAP] = [TrackPart(-math.inf, math.inf, Track(0, 1, 0, area.sample[None]))]
            for subject in (each for each in subjects if each.kind == "action"):
                track = action.action_track(
                    subject, start, end, self._traces.cues, self._world, partial(survey.locate, EVERYONE)
                )
                tracks.setdefault(subject, []).append(TrackPart(start, end, track))
        return survey

    def _ticks(self, start: float, end: float) -> range:
        """Return the ticks round a span of replay time, from one on which motion is sampled."""
        last = min(max(math.floor(end * self._rate) + 1, self._first_tick), self._last_tick)
        first = min(max(math.floor(start * self._rate) - 1, self._first_tick), last)
        return range(first - first % (self._stride * _MOTION_SAMPLES), last + 1)

    def _plan_watches(self, needs: Sequence[Need]) -> list[_Watch]:
        """Return watches that cover the needs. Those of one subject never overlap, so no tick is sampled twice."""
        spans = []
        for start, end, subjects in needs:
            for subject in subjects:
                if subject.kind == "action":  # it is found from everyone's motion
                    parts = action.Stretches.of(subject, start, end)
                    spans.append((EVERYONE, parts.start_of(parts.numbers.start), parts.start_of(parts.numbers.stop)))
                elif subject != MAP:
                    spans.append((subject, start, end))
        watches: list[_Watch] = []
        for subject, start, end in sorted(spans, key=lambda span: (repr(span[0]), *span[1:])):
            reach = POSE_REACH_SECONDS if subject.posed else REACH_SECONDS
            reach += _SPARE_SAMPLES * self._stride / self._rate
            ticks = self._ticks(start - reach, end + reach)
            if watches and (last := watches[-1]).subject == subject and ticks.start <= last.ticks.stop:
                last.end = max(last.end, end)
                last.ticks = range(last.ticks.start, max(last.ticks.stop, ticks.stop))
            else:
                watches.append(_Watch(subject, start, end, ticks))
        return watches

    def _explore(self, last_tick: int) -> None:
        for reader in self._walk(range(self._first_tick, last_tick + 1)):
            self._traces.exploration.add(reader)
            self._progress("explore", reader.tick - self._first_tick, last_tick - self._first_tick)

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
            while coming and coming[0].ticks.start <= tick:
                active.append(coming.popleft())
            active = [watch for watch in active if tick in watch.ticks]
            if not (due := [watch for watch in active if tick % self._stride_of(watch.subject) == 0]):
                continue
            actors = reader.actors()
            for watch in due:
                watch.samples.append(self._sample(watch.subject, reader, actors))
            if tick % motion_stride == 0:
                if earlier and earlier[0] == tick - motion_stride:
                    rows = action.motion_rows(earlier[1], actors, tick / self._rate, self._world)
                    cues.add(tick, [(action.MOTION, rows)])
                earlier = tick, actors

    def _stride_of(self, subject: Subject) -> int:
        return self._pose_stride if subject.posed else self._stride

    def _sample(self, subject: Subject, reader: TickReader, actors: ActorTable) -> Floats | None:
        """Measure a subject in one tick's scene, if it is there."""
        if subject.kind == "camera":
            camera = reader.camera(str(subject.units[0]))
            return sample_pose(camera, camera.by_id[:1], self._world.stage) if len(camera.ids) else None
        lead = None
        if subject.kind in ("leader", "hero"):
            lead = reader.game.lead_actor() if self._match.info.has_leader else self._roaming.hero
        rows = rows_of(subject, actors, lead)
        if subject == EVERYONE and (box := self._drawn_box(reader, alone=not len(rows))) is not None:
            crowd = [measure_group(actors, rows, self._world).box] if len(rows) else []
            return TargetSphere.round_box(box_round([box, *crowd])).sample
        if not len(rows):
            return None
        if subject.posed:
            return sample_pose(actors, rows, self._world.stage)
        if subject.kind in ONE_ACTOR:
            return measure_actor(actors, rows, self._world).sample
        return measure_group(actors, rows, self._world, drop_strays=not subject.units).sample

    def _drawn_box(self, reader: TickReader, *, alone: bool) -> Floats | None:
        """Grids are part of `all`. So are the other drawings, where there are no actors."""
        return drawn_box(reader.drawings(), grids_only=not alone) if self._world.has_drawings else None

    @cached_property
    def _roaming(self) -> Roaming:
        return measure_roaming(self._match, self._world, self._viewer)

    def _smooth(self, watches: Sequence[_Watch]) -> Tracks:
        stand_ins = self._find_absent([watch for watch in watches if watch.samples[0] is None])
        tracks: Tracks = {}
        for watch in watches:
            subject, stride = watch.subject, self._stride_of(watch.subject)
            samples = stride / self._rate, watch.ticks.start // stride, fill_gaps(watch.samples, stand_ins.get(watch))
            seconds = UNIT_SMOOTHING_SECONDS if subject.kind in (*ONE_ACTOR, "units") else GROUP_SMOOTHING_SECONDS
            track = PoseTrack(*samples) if subject.posed else Track.smoothed(0, *samples, seconds)
            tracks.setdefault(subject, []).append(TrackPart(watch.start, watch.end, track))
        return tracks

    def _find_absent(self, watches: Sequence[_Watch]) -> dict[_Watch, Floats]:
        """For watches that begin without their subject: where it last was, or else where it first will be.

        One run from the first tick serves them all.
        """
        waiting: dict[Subject, deque[_Watch]] = {}
        for watch in watches:
            waiting.setdefault(watch.subject, deque()).append(watch)
        found: dict[_Watch, Floats] = {}
        latest: dict[Subject, Floats] = {}
        names: set[str] = set()
        stride = min(map(self._stride_of, waiting), default=1)
        ticks = range(self._first_tick - self._first_tick % stride, self._last_tick + 1, stride)
        for reader in self._walk(ticks if waiting else ()):
            actors = reader.actors()
            names.update(names_in(actors) if len(names) < _MOST_NAMES else ())
            present = set(actors.ids.tolist()) if len(waiting) > _FEW_SUBJECTS else None
            for subject in (each for each in waiting if reader.tick % self._stride_of(each) == 0):
                if _may_be_among(subject, present) and (sample := self._sample(subject, reader, actors)) is not None:
                    latest[subject] = sample
            for subject in latest.keys() & waiting.keys():
                while waiting[subject] and waiting[subject][0].ticks.start <= reader.tick:
                    found[waiting[subject].popleft()] = latest[subject]
                if not waiting[subject]:
                    del waiting[subject]
            if not waiting:
                break
        for subject, unfound in waiting.items():
            if subject != EVERYONE:
                raise _never_seen(subject, names)
            found |= dict.fromkeys(unfound, TargetSphere.flat(self._world.centre, self._world.radius).sample)
        return found


def _may_be_among(subject: Subject, ids: set[int] | None) -> bool:
    """A quick first test, for a script of thousands of units."""
    return ids is None or not subject.units or any(unit in ids or isinstance(unit, str) for unit in subject.units)


def _never_seen(subject: Subject, names: set[str]) -> TargetError:
    message = "is never in the scene of this replay"
    if subject.kind == "camera":
        return TargetError(subject, message)
    if name := next((unit for unit in subject.units if isinstance(unit, str)), None):
        message += f"; {suggest(name, sorted(names))}" if names else ", in which no actor has a name; give an id"
    return TargetError(subject, message)


def _merged(spans: Iterable[range]) -> list[range]:
    merged: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged
