"""The edit: what is on screen at each film time."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from replaykit.analysis.survey import Need
from replaykit.camera.curves import smoothstep
from replaykit.camera.loading import ParsedScript
from replaykit.camera.panes import PaneError, PanePlan, ShotPlan, ShotPlanner
from replaykit.camera.replays import ScriptReplays
from replaykit.camera.script import Video
from replaykit.camera.steady import LOOK_AHEAD_SECONDS
from replaykit.camera.timeline import Take, Timeline
from replaykit.sampling.match import MatchInfo, Source
from replaykit.scene.color import TRANSPARENT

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

    def exposed(self, offset: Fraction) -> Fraction:
        """Return the time of an exposure. Only in a handle does the shutter open before the take's start."""
        return self.time + offset if self.time < 0 else max(self.time + offset, Fraction(0))


class Edit:
    """A script, checked against its replays. It never changes, and holds no game.

    Whatever is asked of a take that is split is answered for its first pane.
    """

    def __init__(self, parsed: ParsedScript, replays: ScriptReplays) -> None:
        self.replays, self.document = replays, parsed.document
        self.timeline = timeline = Timeline(parsed, self.info.tick_rate, replays)
        planner = ShotPlanner(parsed.script.video if parsed.script else Video(), timeline, replays)
        self._shots: list[ShotPlan] = []
        for take in timeline.takes:
            try:
                self._shots.append(planner.plan(take))
            except PaneError as error:
                self.document.fault(*error.args)
        self.script = parsed.whole()
        self._panes = {pane.take.key: pane for shot in self._shots for pane in shot.all_panes}
        self._dissolves = any(
            take.transition in ("dissolve", "glide") and not self.glides(take) for take in timeline.takes
        )
        timeline.give_warnings()

    @property
    def info(self) -> MatchInfo:
        """Of the replay that is filmed."""
        return self.replays.infos[0]

    @property
    def aspect(self) -> float:
        width, height = self.script.video.size
        return width / height

    @property
    def panes(self) -> Iterable[PanePlan]:
        """Of every shot, second cameras among them."""
        return self._panes.values()

    @property
    def is_transparent(self) -> bool:
        """Whether any shot has nothing behind it. Other panes and second cameras lie over their shot's first pane."""
        return any(shot.panes[0].take.shot.background == TRANSPARENT for shot in self._shots)

    def shot(self, take: Take) -> ShotPlan:
        return self._shots[take.number]

    def pane(self, take: Take) -> PanePlan:
        return self._panes.get(take.key) or self.shot(take).panes[0]

    def is_3d(self, take: Take) -> bool:
        """Whether a take shows the world through a camera, and not a card or a game's own picture."""
        return self.pane(take).is_3d

    def lane(self, pane: PanePlan) -> int:
        """Shots under a dissolve, and panes with their own times, run at once. Each needs a playback of its own."""
        return 2 * pane.lane + (pane.take.number % 2 if self._dissolves else 0)

    def mixing_time(self, take: Take) -> Fraction:
        """Return for how long a take's picture is mixed with the one before, or with black."""
        return Fraction(0) if self.glides(take) else take.blend

    def take_at(self, time: Fraction, alone: int | None) -> Take:
        return self.timeline.take_at(time) if alone is None else self.timeline.takes[alone]

    def layers(self, time: Fraction, alone: int | None = None) -> list[ShotLayer]:
        """With `alone`, there is only the take of that number, even outside its own time, and no transition."""
        take = self.take_at(time, alone)
        local = time - take.start
        mixes = alone is None and local < self.mixing_time(take)
        before = self.outgoing(take, local) if mixes else None
        weight = smoothstep(float(local / take.blend)) if mixes else 1.0
        if before is None:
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

    def foremost(self, time: Fraction, alone: int | None = None) -> ShotLayer:
        """Return the layer that shows most."""
        take = self.take_at(time, alone)
        return max(
            self.layers(time, alone), key=lambda layer: layer.weight, default=ShotLayer(take, time - take.start, 0)
        )

    def sound_share(self, take: Take, time: Fraction) -> float:
        """Return a take's share of the sound at a film time. A fade to black is applied to the whole mix."""
        layers = self.layers(time)
        share = sum(layer.weight for layer in layers if layer.take.number == take.number)
        return 1.0 if share and len(layers) == 1 else share

    def outgoing(self, take: Take, time: Fraction) -> Take | None:
        """Return the take before, while it runs on under this one."""
        return self.timeline.takes[take.number - 1] if take.number and time < take.blend else None

    def glides(self, take: Take) -> bool:
        """A glide needs one camera at each end, on one replay. Otherwise it is a dissolve."""
        before = self.outgoing(take, Fraction(0))
        if take.transition != "glide" or before is None or take.part:
            return False
        ends = [self.shot(each).panes for each in (before, take)]
        alone = all(len(panes) == 1 and not (panes[0].take.part or panes[0].take.shot.card) for panes in ends)
        return alone and ends[0][0].source.replay == ends[1][0].source.replay

    def scene_time(self, layer: ShotLayer, offset: Fraction = Fraction(0)) -> Fraction:
        """Return the replay time that a layer shows, or an exposure some film time away from it.

        A frame shows the moment at which it begins, so no frame would show the last tick, which is how the match
        ends. The last frame of a take that plays to the end shows that tick instead. The camera keeps its own time.
        """
        take, ending = layer.take, self.ending(layer.take)
        if ending and take.last is not None and take.shown - layer.time <= ending:
            return take.last
        return self.timeline.replay_time(take, layer.exposed(offset))

    def ending(self, take: Take) -> Fraction:
        """Return for how long before it leaves the screen a take shows the last tick in place of its own time."""
        if take.last is None or take.clock.at(take.shown) < take.last - _TIME_SLACK:
            return Fraction(0)
        return (_LAST_FRAME if take.end == self.timeline.length else 1) / self.script.video.fps

    def needs(self, spans: Iterable[FilmSpan], handles: Fraction = Fraction(0)) -> dict[Source, list[Need]]:
        """Return what must be surveyed to show some spans of film time, where each take may run on by `handles`."""
        frame = 1 / self.script.video.fps
        margin = Fraction(LOOK_AHEAD_SECONDS) + frame  # a shutter is open for up to a frame
        needs: dict[Source, list[Need]] = {}
        for start, end in spans:
            wider = start - handles, end + handles
            for take in self.timeline.takes_between(*wider):
                # In a handle, the camera is steadied by where it is at the take's nearest end.
                first_time, last_time = (
                    min(start - margin - take.start, take.shown),
                    max(end + margin - take.start, Fraction(0)),
                )
                parts: list[FilmSpan | None] = [(max(first_time, -handles), min(last_time, take.shown + handles))]
                parts += [take.within(time - margin, time + margin) for time in self._glide_middles(take, *wider)]
                for pane, part in product(self.shot(take).all_panes, filter(None, parts)):
                    for source, subjects in pane.subjects.items():
                        # Each replay holds its own last tick.
                        last_tick = self.replays.infos[source.replay].end
                        first, last = (
                            float(min(pane.take.held(time), last_tick)) for time in pane.take.clock.span(*part)
                        )
                        needs.setdefault(source, []).append(Need(first, last, subjects))
        return needs

    def _glide_middles(self, take: Take, start: Fraction, end: Fraction) -> list[Fraction]:
        """A glide picks which way to turn at its middle. Return that of each glide into or out of a take in a span."""
        return [
            each.start + each.blend / 2
            for each in self.timeline.takes[take.number : take.number + 2]
            if self.glides(each) and start <= each.start + each.blend and each.start <= end
        ]

    def _fade(self, take: Take, time: Fraction) -> float:
        rising, falling = (self.timeline.seconds(span) for span in (take.shot.fade_in, take.shot.fade_out))
        up = smoothstep(float(time / rising)) if rising else 1.0
        return up * (smoothstep(float((take.duration - time) / falling)) if falling else 1.0)
