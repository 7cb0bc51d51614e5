"""One replay, open for watching: it turns the player's state into a picture."""

import math
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np

from replaykit.camera.edit import Edit
from replaykit.camera.loading import ParsedScript, read_script
from replaykit.core.columns import Pixels
from replaykit.core.options import Size
from replaykit.core.progress import no_progress
from replaykit.core.stopwatch import Stopwatch
from replaykit.film.film import Film
from replaykit.player import background_worker
from replaykit.player.background_worker import ActionProfile, BackgroundWorker, Source
from replaykit.player.controls import PlayerState
from replaykit.player.playhead import Playhead
from replaykit.player.preview import Preview
from replaykit.player.screen import QualityLevel, Screen
from replaykit.player.scrub_cache import RecentCues, Tape
from replaykit.player.viewpoint import Viewpoint, Viewport
from replaykit.replay.growing import GrowingReplay
from replaykit.scene.camera import Camera
from replaykit.simulation.contract import SimLike
from replaykit.survey import action
from replaykit.survey.actors import POSITION
from replaykit.survey.match import Match
from replaykit.survey.source import Scene
from replaykit.survey.survey import LINGER_SECONDS, Survey

_WINDING_SECONDS = 0.1
_LEAD_SECONDS = 3.5
"""Of cues before a moving picture. Only scorch marks last longer, and a picture at rest gets those too."""
_FAST = 4


class ReplayView:
    """It lasts as long as `resources`.

    Attributes:
        script: the preview of the notebook's script.
        overview: None until a scout has played the match through.
        sight, viewer: what was last made ready to draw, and through whose fog.
    """

    def __init__(
        self,
        replay: GrowingReplay,
        sim: SimLike,
        flags: Mapping[str, object],
        resources: ExitStack,
        *,
        allow_divergence: bool,
    ) -> None:
        self.match = match = resources.enter_context(Match(replay, sim, allow_divergence=allow_divergence))
        self.cues = cache(lambda viewer: RecentCues(match.through(viewer)))
        self.viewer: int | None = None
        self.script: Preview | None = None
        self.overview: ActionProfile | None = None
        self.viewport = Viewport(match.setting, Scene(0), None, (16, 16))
        self._replay, self._flags, stopwatch = replay, flags, Stopwatch()
        self._source = Source(Path(replay.path), sim)
        self.screen = Screen(resources, flags, stopwatch)
        self._tapes = cache(lambda viewer, lane: Tape(match.through(viewer), stopwatch, self.cues(viewer), lane))
        self._reader, self._tracker = BackgroundWorker(resources), BackgroundWorker(resources)
        self._director: Preview | None = None
        self._question: tuple[int, float] | None = None

    def opening(self, size: Size, player: int | None) -> PlayerState:
        """Begin over the whole scene, or over a player's own side of it."""
        match, setting = self.match, self.match.setting
        head = self.replay_playhead(Playhead(float(match.start), 0, 0, 1))
        centre, radius = setting.centre, 0.8 * setting.radius if setting.scenery.terrain else setting.radius
        if player is not None and setting.scenery.terrain:
            scene = self._tapes(None, 0).at(match.end)
            if len(own := scene.actors[scene.teams == player, POSITION]):
                centre, radius = np.median(own, axis=0), 0.35 * radius
        return PlayerState(head, Viewpoint.over(centre, radius, setting, size[0] / size[1]), size)

    def replay_playhead(self, head: Playhead) -> Playhead:
        match = self.match
        start, end, step = float(match.start), float(match.end), float(1 / match.tick_rate)
        return replace(head, start=start, end=end, step=step, growing=self._replay.growing)

    def lay_out(self, draft: ParsedScript) -> Edit:
        return Film(self.match, draft, self._flags, no_progress).edit

    def show_script(self, edit: Edit | None) -> None:
        if edit is not (self.script and self.script.edit):
            size = edit.script.video.size if edit else (1, 1)
            self.script = Preview(edit, self.cues, size[0] / size[1], self._tracker, self._source) if edit else None

    def refresh(self, aspect: float) -> None:
        """Take in what has been added to the replay, and what the scouts have found."""
        self.match.grow(replaced=self._replay.refresh())
        ticks, covered = self.match.ticks, self.overview.end * self.match.tick_rate if self.overview else 0
        stale = ticks > (1.25 * covered + 10 * self.match.tick_rate if self._replay.growing else round(covered))
        if question := self._question or (stale and (ticks, aspect)):
            self._question = None  # so that one which fails is not asked again
            if not (found := self._reader.ask(background_worker.overview, self._source, question)):
                self._question = question
            else:
                self.overview = found
                edit = self.lay_out(read_script({"shots": found.shots}))
                self._director = Preview(edit, self.cues, question[1], self._tracker, self._source)

    def prepare(self, state: PlayerState, seconds: float, *, at_rest: bool) -> PlayerState | None:
        """Wind on to a state's time, and return it with its camera moved. Return None if that needs another call."""
        head, setting = state.playhead, self.match.setting
        lead = LINGER_SECONDS if at_rest else 0.3 if head.speed > _FAST and head.playing else _LEAD_SECONDS
        deadline = time.monotonic() + _WINDING_SECONDS
        if state.camera == "script" and self.script:
            return self._prepare_film(state, self.script, lead, deadline)
        self.viewer = None
        if not self._tapes(None, 0).wind(_exact(head.time), lead, deadline, backward=head.velocity < 0):
            return None
        scene, pose, viewpoint = self._tapes(None, 0).at(_exact(head.time)), None, state.viewpoint
        if state.camera == "director" and not self.match.flat:
            pose = self._directed(head.time)
            viewpoint = Viewpoint.of(pose) if pose else self._toward_action(viewpoint, head.time, seconds)
        elif len(rows := np.flatnonzero(scene.ids == state.following)):
            viewpoint = viewpoint.drawn_to(
                scene.actors[rows[0], POSITION], 1 - math.exp(-6 * seconds * max(head.speed, 1))
            )
        self.viewport = Viewport(
            setting, scene, None if self.match.flat else pose or viewpoint.pose(setting), state.size
        )
        return replace(state, viewpoint=viewpoint)

    def draw(self, state: PlayerState, level: QualityLevel) -> Pixels:
        viewport = self.viewport
        if state.camera == "script" and self.script:
            moment = _exact(state.playhead.time)
            return self.screen.film(self.script, self._tapes, moment, self.picture_size(state), level)
        survey = Survey(viewport.setting, self.cues(None), {})
        return self.screen.free(self.match, survey, viewport.scene, viewport.pose, state.size, level)

    def picture_size(self, state: PlayerState) -> Size:
        """A script's film keeps its own shape within the window."""
        if state.camera != "script" or not self.script:
            return state.size
        width, height = self.script.edit.script.video.size
        scale = min(state.size[0] / width, state.size[1] / height)
        return round(width * scale), round(height * scale)

    def _prepare_film(self, state: PlayerState, script: Preview, lead: float, deadline: float) -> PlayerState | None:
        moment, scene = _exact(state.playhead.time), self.viewport.scene
        if not script.ready(moment):
            return None
        for layer in (layer for layer in script.edit.layers(moment) if not layer.take.shot.card):
            take, self.viewer = layer.take, script.edit.viewer(layer.take)
            tape = self._tapes(self.viewer, script.edit.lane(take))
            shown = script.timeline.replay_time(take, layer.time)
            going = take.clock.at(layer.time + Fraction(1, 100)) - take.clock.at(layer.time)
            if not tape.wind(shown, lead, deadline, backward=going * state.playhead.velocity < 0):
                return None
            scene = tape.at(shown)
        pose = script.shown(moment)[1]
        self.viewport = Viewport(self.match.setting, scene, pose, state.size)
        return replace(state, viewpoint=Viewpoint.of(pose)) if pose else state

    def _directed(self, replay_time: float) -> Camera | None:
        moment = _exact(replay_time) - self.match.start
        return self._director.shown(moment)[1] if self._director and moment <= self._director.timeline.length else None

    def _toward_action(self, viewpoint: Viewpoint, replay_time: float, seconds: float) -> Viewpoint:
        """Where the director has not yet seen what comes next, drift toward the latest fighting."""
        setting, share = self.match.setting, 1 - math.exp(-0.7 * seconds)
        _, points, weights = action.heat(self.cues(None), setting, replay_time - 3, replay_time)
        if not len(points):
            return viewpoint
        reach = action.fight_radius(setting)
        closer = replace(viewpoint, distance=viewpoint.distance + (3 * reach - viewpoint.distance) * share)
        return closer.drawn_to(action.hottest(points, weights, reach), share)


def _exact(seconds: float) -> Fraction:
    """A time that was stepped to a tick must not fall just short of it."""
    return Fraction(seconds).limit_denominator(1_000_000)
