"""A script's shots laid end to end in film time, against its replays."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from replaykit.camera.clock import Clock
from replaykit.camera.document import Document, Key
from replaykit.camera.loading import ParsedScript
from replaykit.camera.replays import ScriptReplays, ShotTimes
from replaykit.camera.script import Shot
from replaykit.core.errors import UsageError, warn
from replaykit.core.times import Span, format_time

MAX_FILM_SECONDS = 100 * 3600


@dataclass(frozen=True)
class Take:
    """A shot in its place. The shot before runs on for its first `blend` seconds, and it runs on for `overrun`.

    Attributes:
        last: the replay time at which the longest of its replays ends, if they are known.
        first: the replay time of the earliest tick that they hold.
        part: for a pane or a second camera, the way to that within the shot.
    """

    number: int
    shot: Shot
    start: Fraction
    duration: Fraction
    clock: Clock
    last: Fraction | None
    first: Fraction = Fraction(0)
    transition: str = "cut"
    blend: Fraction = Fraction(0)
    overrun: Fraction = Fraction(0)
    part: Key = ()

    @property
    def key(self) -> Key:
        return ("shots", self.number, *self.part)

    @property
    def end(self) -> Fraction:
        return self.start + self.duration

    @property
    def shown(self) -> Fraction:
        """How long it is on screen."""
        return self.duration + self.overrun

    def held(self, replay_time: Fraction) -> Fraction:
        return replay_time if self.last is None else min(max(replay_time, self.first), self.last)

    def showing(self, replay_time: Fraction) -> Fraction | None:
        """Return the first film time at which this shows a replay time, if it does."""
        time = Fraction(0) if self.clock.at(Fraction(0)) == replay_time else self.clock.reaching(replay_time)
        return None if time is None or time > self.duration or self.shot.card else self.start + time

    def within(self, start: Fraction, end: Fraction) -> tuple[Fraction, Fraction] | None:
        """Return the part of a span of film time in which this is on screen, counted from its own start."""
        first, last = max(start - self.start, Fraction(0)), min(end - self.start, self.shown)
        return (first, last) if first <= last else None


class Timeline:
    """Every fault goes to the parsed script's document; the timeline is whole only if there is none.

    Args:
        tick_rate: by which lengths of film time count ticks.
        replays: without them, only what needs no replay is checked.
    """

    def __init__(self, parsed: ParsedScript, tick_rate: Fraction, replays: ScriptReplays | None) -> None:
        self.tick_rate = tick_rate
        self.takes: list[Take] = []
        self._document: Document = parsed.document
        self._replays = replays
        self._warnings: list[str] = []
        resumes: dict[int, Fraction | None] = {}  # each replay goes on from where it was last shown
        for number, shot in enumerate(parsed.shots):
            times = self._times_of(("shots", number), shot)
            take = shot and self._place(number, shot, times, resumes.get(times.replay, times.start))
            resumes[times.replay] = self.replay_time(take, take.duration) if take else None
            if take:
                if self.takes:
                    self.takes[-1] = replace(self.takes[-1], overrun=take.blend)
                self.takes.append(take)

    @property
    def length(self) -> Fraction:
        return self.takes[-1].end if self.takes else Fraction(0)

    def seconds(self, span: Span) -> Fraction:
        return span.at_rate(self.tick_rate)

    def take_at(self, time: Fraction) -> Take:
        return self.takes[max(bisect_right(self.takes, time, key=lambda take: take.start) - 1, 0)]

    def takes_between(self, start: Fraction, end: Fraction) -> list[Take]:
        """Return the takes that are on screen at some time in a span, its ends included."""
        near = self.takes[max(self.take_at(start).number - 2, 0) : self.take_at(end).number + 1]
        return [take for take in near if take.within(start, end)]

    def replay_time(self, take: Take, time: Fraction) -> Fraction:
        """Return what a take shows at its own film time. Outside the replay, it holds the nearest tick."""
        return take.held(take.clock.at(time))

    def showing(self, replay_time: Fraction) -> Fraction | None:
        """Return the first film time that shows a replay time, if any does."""
        times = (take.showing(replay_time) for take in self.takes if not take.shot.replay)
        return next((time for time in times if time is not None), None)

    def pane_of(self, take: Take, shot: Shot, part: Key, *, own_clock: bool) -> Take:
        """Return the take of a part of a shot, whose keys are those of `shot`."""
        pane = replace(take, shot=shot, part=part)
        self._check_keys(pane.key, shot)
        if own_clock:
            times = self._times_of(pane.key, shot)
            start = (
                take.clock.at(Fraction(0))
                if shot.start is None
                else self._moment((*pane.key, "from"), shot.start, times)
            )
            keys = self._speeds(shot) or [(Fraction(0), take.clock.segments[0].speed)]
            if start is not None and self._starts_within(pane.key, start, times) and not self._document.problems:
                pane = replace(pane, clock=Clock(start, keys), last=times.end, first=times.first)
        self._check_titles(pane)
        return pane

    def give_warnings(self) -> None:
        for message in dict.fromkeys(self._warnings):
            warn(message)

    def _times_of(self, key: Key, shot: Shot | None) -> ShotTimes:
        if not self._replays:
            return ShotTimes(0, self.tick_rate, {})
        try:
            times = self._replays.times_of(shot)
        except UsageError as error:
            self._document.fault(key, str(error))
            return self._replays.times_of(None)
        if times.mixed_rates:
            self._warnings.append(f"{times.mixed_rates}, so they are shown at the same second, not at the same tick")
        return times

    def _check_keys(self, key: Key, shot: Shot) -> None:
        self._check_order((*key, "speed"), [each.at for each in shot.speed or ()])
        self._check_order((*key, "pan"), [each.at for each in shot.pan or ()])
        if shot.path:
            long_form = (*key, "path", "keys")
            keys = long_form if long_form in self._document.lines else (*key, "path")
            self._check_order(keys, [each.at for each in shot.path.keys])

    def _starts_within(self, key: Key, start: Fraction, times: ShotTimes) -> bool:
        if times.end is not None and start > times.end:
            span = f"{format_time(times.first)} to {format_time(times.end)}"
            message = f"the shot starts at {format_time(start)}, and the replay runs from {span}"
            self._document.fault((*key, "from"), message)
            return False
        return True

    def _place(self, number: int, shot: Shot, times: ShotTimes, resume: Fraction | None) -> Take | None:
        key: Key = ("shots", number)
        known = len(self._document.problems)
        self._check_keys(key, shot)
        start = resume if shot.start is None else self._moment((*key, "from"), shot.start, times)
        to = None if shot.to is None else self._moment((*key, "to"), shot.to, times)
        if start is None and shot.to is None and shot.duration:  # its lengths can be checked all the same
            start = Fraction(0)
        if len(self._document.problems) > known or start is None or (to is None and shot.to is not None):
            return None
        if not self._starts_within(key, start, times):
            return None
        try:
            timing = self._time(shot, start, to, times)
        except UsageError as error:
            self._document.fault(key, str(error))
            return None
        if timing is None:
            return None
        take = Take(number, shot, self.length, *timing, times.end, times.first)
        if shot.transition:
            take = replace(take, transition=shot.transition.kind, blend=self.seconds(shot.transition.length))
        self._check_lengths(take)
        return take

    def _speeds(self, shot: Shot) -> list[tuple[Fraction, Fraction]]:
        return [(self.seconds(each.at), Fraction(each.speed).limit_denominator(10**6)) for each in shot.speed or ()]

    def _time(
        self, shot: Shot, start: Fraction, to: Fraction | None, times: ShotTimes
    ) -> tuple[Fraction, Clock] | None:
        """Work out whichever of `to`, `duration` and `speed` is missing."""
        duration = None if shot.duration is None else self.seconds(shot.duration)
        if duration == 0:
            raise UsageError("its duration is 0; to freeze the picture, give `speed: 0` and a duration")
        if not (keys := self._speeds(shot)):
            speed = (
                (to - start) / duration
                if to is not None and duration
                else Fraction(0 if shot.card and to is None else 1)
            )
            keys = [(Fraction(0), speed)]
        clock = Clock(start, keys)
        if duration:
            if to is not None and abs(clock.at(duration) - to) > Fraction(1, 1000):
                raise UsageError(
                    f"`duration` and `speed` reach {format_time(clock.at(duration))}, not `to`; give two of the three"
                )
            return duration, clock
        if to is None:
            if not keys[-1][1]:
                raise UsageError("the shot would never end; give it a duration")
            if times.end is None:
                return None
            to = times.end if keys[-1][1] > 0 else times.start
        if not (duration := clock.reaching(to)):
            hint = "give a negative speed to play backward" if to < start else "give it a duration"
            raise UsageError(f"from {format_time(start)} it does not run to {format_time(to)}; {hint}")
        return duration, clock

    def _moment(self, key: Key, text: str, times: ShotTimes) -> Fraction | None:
        try:
            return times.parse(text)
        except UsageError as error:
            needs_replay = text.strip()[:1].isalpha() or "%" in text  # such as a marker's name
            if times.names or not needs_replay:
                self._document.fault(key, str(error))
            return None

    def _check_order(self, key: Key, times: Sequence[Span]) -> None:
        for place, (before, after) in enumerate(pairwise(map(self.seconds, times)), 1):
            if after <= before:
                message = f"the keys are out of order: {float(after):g}s is not later than {float(before):g}s"
                self._document.fault((*key, place, "at"), message)

    def _check_titles(self, take: Take) -> None:
        if any(self.seconds(title.at) >= take.duration for title in take.shot.title):
            message = f"`at` counts from the shot's start, and the shot lasts only {float(take.duration):g}s"
            self._document.fault((*take.key, "title"), message)

    def _check_lengths(self, take: Take) -> None:
        shot, length = take.shot, f"{float(take.duration):g}s"
        if take.end > MAX_FILM_SECONDS:
            self._document.fault(take.key, f"the film would pass the limit of {MAX_FILM_SECONDS // 3600} hours")
        lengths = {
            "transition": take.blend,
            "fade_in": self.seconds(shot.fade_in),
            "fade_out": self.seconds(shot.fade_out),
        }
        for name in (name for name, seconds in lengths.items() if seconds > take.duration):
            self._document.fault((*take.key, name), f"this is longer than its shot, which lasts {length}")
        self._check_titles(take)
        if shot.path and self.seconds(shot.path.keys[-1].at) > take.duration + 2:
            message = f"the shot ends after {length}, before its last key; `at` counts film time from the shot's start"
            self._warnings.append(self._document.describe((*take.key, "path"), message))
        first, last = take.clock.span(Fraction(0), take.duration)
        for time, edge, tick in ((last, "end", "last"), (first, "start", "first")):
            beyond = float(time - take.held(time)) * (1 if edge == "end" else -1)
            if beyond > 0.001 and not shot.card:
                message = f"the shot runs {beyond:g}s past the replay's {edge}, and holds the {tick} tick"
                self._warnings.append(self._document.describe(take.key, message))
