"""One replay, open for watching: it turns the player's state into a picture."""

import math
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from replaykit.analysis import action
from replaykit.analysis.scale import measure_world
from replaykit.camera.edit import Edit, ShotLayer
from replaykit.camera.loading import ParsedScript, read_script
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.progress import no_progress
from replaykit.film.readouts import FilmSeries, gather_series
from replaykit.film.replays import has_fog, other_files, script_replays
from replaykit.film.scripts import check_assets
from replaykit.player.background_worker import (
    ActionProfile,
    BackgroundWorker,
    MatchSource,
    ProfileQuestion,
    profile_action,
)
from replaykit.player.controls import PlayerState
from replaykit.player.open_replays import OpenReplay, OpenReplays
from replaykit.player.playhead import Playhead
from replaykit.player.preview import Preview
from replaykit.player.screen import QualityLevel, Screen
from replaykit.player.scrub_cache import ScrubSampler
from replaykit.player.viewpoint import Viewpoint, Viewport
from replaykit.replay.growing import GrowingReplay
from replaykit.replay.playback import PlayHistory
from replaykit.sampling.annotations import Annotations, Trail
from replaykit.sampling.match import Match, Source, Viewer, Wishes
from replaykit.sampling.traces import Traces
from replaykit.scene.camera import Camera
from replaykit.scene.cues import LINGER_SECONDS
from replaykit.scene.drawing_tables import Drawings
from replaykit.scene.frame import Frame
from replaykit.scene.subjects import EVERYONE
from replaykit.simulation.contract import SimLike

_SEEKING_SECONDS = 0.1
_LEAD_SECONDS = 3.5
"""Of cues before a moving picture. Few show for longer, and a picture at rest gets those too."""
_FAST_SPEED, _FAST_LEAD_SECONDS = 4, 0.3
_MARKED = Annotations(EVERYONE, (Trail(EVERYONE, 3),))


class ReplayView:
    """It lasts as long as `resources`.

    Attributes:
        match: at the length that it had at the last `refresh`.
        script: the preview of the script that is being edited.
        action_profile: None until a background worker has played the match through.
        viewport, viewer: what was last made ready to draw, and through whose fog.
    """

    def __init__(
        self,
        replay: GrowingReplay,
        sim: SimLike,
        flags: Mapping[str, Any],
        resources: ExitStack,
        *,
        allow_divergence: bool,
    ) -> None:
        self._profiler, self._tracker = BackgroundWorker(resources), BackgroundWorker(resources)
        self.match = Match.open(replay, sim, allow_divergence=allow_divergence)
        self.world = measure_world(self.match)
        self.viewer: Viewer = None
        self.script: Preview | None = None
        self.action_profile: ActionProfile | None = None
        self.viewport = Viewport(Frame(0, self.world), None, (16, 16))
        self.screen = Screen(resources, flags)
        self._replay, self._flags, self._source = replay, flags, MatchSource(replay.path, sim)
        self._series: WeakKeyDictionary[Edit, FilmSeries] = WeakKeyDictionary()
        self._open = OpenReplays()
        resources.callback(self._open.close_samplers)
        self._director: Preview | None = None
        self._question: ProfileQuestion | None = None
        self._ground_tick = self.match.info.ticks

    @property
    def _own(self) -> OpenReplay:
        return OpenReplay(self.match, self.world, self._source)

    def traces(self, viewer: Viewer) -> Traces:
        return self._open.traces(self._own, viewer).traces

    def opening(self, size: Size, player: int | None) -> PlayerState:
        """Begin over the whole scene, or over a player's own side of it."""
        info, world = self.match.info, self.world
        head = self.replay_playhead(Playhead(float(info.start), 0, 0, 1))
        centre, radius = world.centre, 0.8 * world.radius if world.stage.terrain else world.radius
        if player is not None and world.stage.terrain:
            actors = self._sampler().frame(info.end, self.traces(None)).actors
            if len(own := actors.positions[actors.teams == player]):
                centre, radius = np.median(own, axis=0), 0.35 * radius
        return PlayerState(head, Viewpoint.over(centre, radius, world, size[0] / size[1]), size)

    def replay_playhead(self, head: Playhead) -> Playhead:
        info = self.match.info
        start, end, step = float(info.start), float(info.end), float(1 / info.tick_rate)
        return replace(head, start=start, end=end, step=step, growing=self._replay.growing)

    def lay_out(self, parsed: ParsedScript, original: Match | None = None) -> Edit:
        """Check a script. After taking over, it may still name any moment of the `original` match."""
        check_assets(parsed)
        if (fog := has_fog(parsed, self._flags)) and self.match.info.baked:
            self._play_game()
        match = original if original and original.info.end > self.match.info.end else self.match
        files, numbers = other_files(parsed, self._replay.path)
        matches = [match, *(self._open.other(file, self._own, fog=fog) for file in files)]
        edit = Edit(parsed.with_flags(self._flags), script_replays(parsed, matches, numbers, None, no_progress))
        self._series[edit] = gather_series(edit, matches)
        return edit

    def show_script(self, edit: Edit | None) -> None:
        """Preview a script. Its targets are found afresh if the replay has grown."""
        if not (
            self.script
            and self.script.edit is edit
            and self.script.replays[0].match.info.ticks == self.match.info.ticks
        ):
            self.script = self._preview(edit) if edit else None

    def refresh(self, size: Size) -> None:
        """Take in what has been added to the replay, and what the background workers have found."""
        self._follow_replay()
        info = self.match.info
        covered = self.action_profile.end * info.tick_rate if self.action_profile else 0
        stale = info.ticks > (1.25 * covered + 10 * info.tick_rate if self._replay.growing else round(covered))
        if stale and not self._question:
            self._question = ProfileQuestion(info.ticks, size)
        if question := self._question:
            self._question = None  # so that one which fails is not asked again
            if found := self._profiler.answer(profile_action, self._source, question):
                self.action_profile = found
                script = read_script({"video": {"size": question.size}, "shots": found.shots})
                self._director = self._preview(self.lay_out(script))
            else:
                self._question = question

    def prepare(self, state: PlayerState, seconds: float, *, at_rest: bool) -> PlayerState | None:
        """Play on to a state's time, and return it with its camera moved. Return None if that needs another call."""
        head = state.playhead
        lead, deadline = _lead_seconds(head, at_rest=at_rest), time.perf_counter() + _SEEKING_SECONDS
        if state.mode == "script" and self.script:
            return self._prepare_film(state, self.script, lead, deadline)
        self.viewer = None
        if not self._sampler().play_toward(_exact(head.time), lead, deadline, backward=head.velocity < 0):
            return None
        frame = self._sampler().frame(
            _exact(head.time),
            self.traces(None),
            _MARKED if state.marks == "more" else Annotations(hidden=self.world.stage.hidden),
        )
        frame = replace(frame, world=self.world, drawings=Drawings() if state.marks == "none" else frame.drawings)
        if frame.picture is not None:
            self.viewport = Viewport(frame, None, state.size)
            return state
        camera, viewpoint = None, state.viewpoint
        if state.mode == "director":
            camera = self._directed(head.time)
            viewpoint = Viewpoint.of(camera) if camera else self._toward_action(viewpoint, head.time, seconds)
        elif len(rows := np.flatnonzero(frame.actors.ids == state.following)):
            share = 1 - math.exp(-6 * seconds * max(head.speed, 1))
            viewpoint = viewpoint.drawn_to(frame.actors.positions[rows[0]], share)
        self.viewport = Viewport(frame, camera or viewpoint.camera(self.world), state.size)
        return replace(state, viewpoint=viewpoint)

    def draw(self, state: PlayerState, level: QualityLevel) -> Pixels:
        """Draw the state that was last prepared."""
        if state.mode == "script" and self.script:
            moment, size = _exact(state.playhead.time), self.picture_size(state)
            return self.screen.draw_film(self.script, self._script_sampler, moment, size, level)
        return self.screen.draw_viewport(self.viewport, level)

    def picture_size(self, state: PlayerState) -> Size:
        """A script's film keeps its own shape within the window."""
        if state.mode != "script" or not self.script:
            return state.size
        width, height = self.script.edit.script.video.size
        scale = min(state.size[0] / width, state.size[1] / height)
        return round(width * scale), round(height * scale)

    def _play_game(self) -> None:
        """Baked scenes have no fog of war, so from now on the game is played in their place."""
        lenient = self.match.allow_divergence
        self.match = Match.open(self._replay, self._source.sim, allow_divergence=lenient, wishes=Wishes(fog=True))
        self._source = self._source._replace(fog=True)
        self._open.close_samplers()

    def _sampler(self) -> ScrubSampler:
        return self._open.sampler(self._own)

    def _script_sampler(self, source: Source, lane: int) -> ScrubSampler:
        assert self.script
        replay = self.script.replays[source.replay]
        return self._open.sampler(replay if source.replay else replay._replace(match=self.match), source.viewer, lane)

    def _preview(self, edit: Edit) -> Preview:
        replays = self._open.of_script(edit.replays, self._own)

        def traces(source: Source) -> Traces:
            return self._open.traces(replays[source.replay], source.viewer).traces

        return Preview(edit, replays, self._series.get(edit, {}), traces, self._tracker)

    def _follow_replay(self) -> None:
        before = self._replay.summary
        if self._replay.refresh():
            self._open.close_samplers()
            self.match = replace(self.match, history=PlayHistory())
        if self._replay.summary is not before:
            self.match = self.match.grown()
            self._open.follow(self._own)
        if self.match.info.sighted_by is not None:
            self._follow_ground()

    def _follow_ground(self) -> None:
        """Sightings learn of the ground as it is explored. Look once for each second of the match."""
        game, known = self._sampler().game, self.world.stage.terrain
        if known and game.tick >= self._ground_tick + self.match.info.tick_rate:
            self._ground_tick, terrain = game.tick, game.stage().terrain
            if terrain and (terrain.heights != known.heights).any():
                self.world = replace(self.world, stage=replace(self.world.stage, terrain=terrain))

    def _prepare_film(self, state: PlayerState, script: Preview, lead: float, deadline: float) -> PlayerState | None:
        edit, moment, frame = script.edit, _exact(state.playhead.time), self.viewport.frame
        if not script.ready(moment):
            return None
        panes = [(layer, pane) for layer in edit.layers(moment) for pane in edit.shot(layer.take).all_panes]
        for layer, pane in panes:
            own = ShotLayer(pane.take, layer.time, layer.weight)
            shown, clock = edit.scene_time(own), pane.take.clock
            backward = (clock.at(layer.time + Fraction(1, 100)) - clock.at(layer.time)) * state.playhead.velocity < 0
            shutter = 1 / edit.script.video.fps  # the longest that it can be
            latest = max(shown, *(edit.scene_time(own, way * shutter) for way in (-1, 1)))
            for sampler in (self._script_sampler(source, edit.lane(pane)) for source in pane.shown):
                if not (
                    sampler.explore(latest, deadline) and sampler.play_toward(shown, lead, deadline, backward=backward)
                ):
                    return None
            if pane is edit.pane(layer.take) and pane.shown and not pane.source.replay:
                self.viewer = pane.source.viewer
                frame = self._script_sampler(pane.source, edit.lane(pane)).frame(
                    shown, self.traces(self.viewer), pane.annotations
                )
        camera = script.shown(moment)[1]
        self.viewport = Viewport(frame, camera, state.size)
        return replace(state, viewpoint=Viewpoint.of(camera)) if camera else state

    def _directed(self, replay_time: float) -> Camera | None:
        moment = _exact(replay_time) - self.match.info.start
        return self._director.shown(moment)[1] if self._director and moment <= self._director.timeline.length else None

    def _toward_action(self, viewpoint: Viewpoint, replay_time: float, seconds: float) -> Viewpoint:
        """Where the director has not yet seen what comes next, drift toward the latest fighting."""
        world, share = self.world, 1 - math.exp(-0.7 * seconds)
        _, points, weights = action.heat(self.traces(None).cues, world, replay_time - 3, replay_time)
        if not len(points):
            return viewpoint
        reach = action.fight_radius(world)
        closer = replace(viewpoint, distance=viewpoint.distance + (3 * reach - viewpoint.distance) * share)
        return closer.drawn_to(action.hottest(points, weights, reach), share)


def _lead_seconds(head: Playhead, *, at_rest: bool) -> float:
    """Return for how long before the playhead cues are gathered."""
    if at_rest:
        return LINGER_SECONDS
    return _FAST_LEAD_SECONDS if head.playing and head.speed > _FAST_SPEED else _LEAD_SECONDS


def _exact(seconds: float) -> Fraction:
    """A time that was stepped to a tick must not fall just short of it."""
    return Fraction(seconds).limit_denominator(1_000_000)
