"""The edit: what is on screen at each film time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from replaykit.analysis.subjects import Subject
from replaykit.analysis.survey import Need
from replaykit.camera.curves import smoothstep
from replaykit.camera.loading import ParsedScript
from replaykit.camera.steady import LOOK_AHEAD_SECONDS
from replaykit.camera.targets import subjects_of
from replaykit.camera.timeline import Take, Timeline
from replaykit.core.errors import UsageError
from replaykit.sampling.match import MatchInfo, Viewer

FilmSpan = tuple[Fraction, Fraction]

_LAST_FRAME = Fraction(3, 2)
"""A film's frames are counted by rounding, so its last one begins at most this many frames before its end."""
_TIME_SLACK = Fraction(1, 1000)


@dataclass(frozen=True)
class ShotLayer:
    """A take at its own film time. The weights of a frame's layers add up to 1, less what has faded to black."""

    take: Take
    time: Fraction
    weight: float


class Edit:
    """A script, checked against a match. It never changes, and holds no game. `names` is as for `Timeline`."""

    def __init__(self, parsed: ParsedScript, info: MatchInfo, names: Mapping[str, Fraction]) -> None:
        self.info, self.document = info, parsed.document
        self.timeline = timeline = Timeline(parsed, info.tick_rate, names)
        self._dissolves = any(take.transition == "dissolve" for take in timeline.takes)
        self._viewers: dict[int, Viewer] = {}
        self._subjects: dict[int, frozenset[Subject]] = {}
        usual_view = parsed.script.video.view if parsed.script else None
        for take in timeline.takes:
            if take.shot.pan and not info.draws_itself:
                self.document.fault((*take.key, "pan"), "pan is for games that draw their own picture; use another rig")
            try:
                self._subjects[take.number] = subjects_of(take, timeline, info) if self.is_3d(take) else frozenset()
                self._viewers[take.number] = info.viewer(usual_view if take.shot.view is None else take.shot.view)
            except UsageError as error:
                self.document.fault(take.key, str(error))
        self.script = parsed.whole()
        self._endings = [self._ending(take) for take in timeline.takes]
        timeline.give_warnings()

    @property
    def aspect(self) -> float:
        width, height = self.script.video.size
        return width / height

    def is_3d(self, take: Take) -> bool:
        """Whether a take shows the world through a camera, and not a card or a game's own picture."""
        return not (take.shot.card or self.info.draws_itself)

    def subjects(self, take: Take) -> frozenset[Subject]:
        return self._subjects[take.number]

    def viewer(self, take: Take) -> Viewer:
        return self._viewers[take.number]

    def lane(self, take: Take) -> int:
        """Under a dissolve two shots run at once, each with a playback of its own."""
        return take.number % 2 if self._dissolves else 0

    def layers(self, time: Fraction) -> list[ShotLayer]:
        take = self.timeline.take_at(time)
        local = time - take.start
        before = self.outgoing(take, local)
        weight = 1.0
        if local < take.blend and not self.glides(take):
            weight = smoothstep(float(local / take.blend))
        if before is None or self.glides(take):
            shares = [(take, weight)]
        elif take.transition == "fade":
            progress = float(2 * local / take.blend)
            shares = [(before, smoothstep(1 - progress)), (take, smoothstep(progress - 1))]
        else:
            shares = [(before, 1 - weight), (take, weight)]
        layers = [
            ShotLayer(each, time - each.start, share * self._fade(each, time - each.start)) for each, share in shares
        ]
        return [layer for layer in layers if layer.weight > 0]

    def sound_share(self, take: Take, time: Fraction) -> float:
        """Return a take's share of the sound at a film time. A fade to black is applied to the whole mix."""
        layers = self.layers(time)
        share = sum(layer.weight for layer in layers if layer.take is take)
        return 1.0 if share and len(layers) == 1 else share

    def outgoing(self, take: Take, time: Fraction) -> Take | None:
        """Return the take before, while it runs on under this one."""
        return self.timeline.takes[take.number - 1] if take.number and time < take.blend else None

    def glides(self, take: Take) -> bool:
        """A glide needs a camera at both ends, and is otherwise a dissolve."""
        before = self.outgoing(take, Fraction(0))
        return take.transition == "glide" and before is not None and not (before.shot.card or take.shot.card)

    def scene_time(self, layer: ShotLayer, offset: Fraction = Fraction(0)) -> Fraction:
        """Return the replay time that a layer shows, or an exposure some film time away from it.

        A frame shows the moment at which it begins, so no frame would show the last tick, which is how the match
        ends. The last frame of a take that plays to the end shows that tick instead. The camera keeps its own time.
        """
        take, ending = layer.take, self.ending(layer.take)
        if ending and take.shown - layer.time <= ending:
            return self.info.end
        return self.timeline.replay_time(take, max(layer.time + offset, Fraction(0)))

    def ending(self, take: Take) -> Fraction:
        """Return for how long before it leaves the screen a take shows the last tick in place of its own time."""
        return self._endings[take.number]

    def needs(self, spans: Iterable[FilmSpan]) -> dict[Viewer, list[Need]]:
        """Return what must be surveyed to show some spans of film time."""
        frame = 1 / self.script.video.fps
        margin = Fraction(LOOK_AHEAD_SECONDS) + frame  # a shutter is open for up to a frame
        needs: dict[Viewer, list[Need]] = {}
        for start, end in spans:
            for take in self.timeline.takes_between(start, end):
                parts = [take.within(start - margin, end + margin)]
                parts += [take.within(time - margin, time + margin) for time in self._glide_middles(take, start, end)]
                for part in () if take.shot.card else filter(None, parts):
                    first, last = (float(self.timeline.held(time)) for time in take.clock.span(*part))
                    needs.setdefault(self.viewer(take), []).append(Need(first, last, self.subjects(take)))
        return needs

    def _glide_middles(self, take: Take, start: Fraction, end: Fraction) -> list[Fraction]:
        """A glide picks which way to turn at its middle. Return that of each glide into or out of a take in a span."""
        return [
            each.start + each.blend / 2
            for each in self.timeline.takes[take.number : take.number + 2]
            if self.glides(each) and start <= each.start + each.blend and each.start <= end
        ]

    def _ending(self, take: Take) -> Fraction:
        if take.clock.at(take.shown) < self.info.end - _TIME_SLACK:
            return Fraction(0)
        return (_LAST_FRAME if take.end == self.timeline.length else 1) / self.script.video.fps

    def _fade(self, take: Take, time: Fraction) -> float:
        rising, falling = (self.timeline.seconds(span) for span in (take.shot.fade_in, take.shot.fade_out))
        up = smoothstep(float(time / rising)) if rising else 1.0
        return up * (smoothstep(float((take.duration - time) / falling)) if falling else 1.0)
