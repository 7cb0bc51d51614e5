"""All that the player does between one frame and the next, with no window."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from replaykit.camera.edit import Edit
from replaykit.camera.loading import ParsedScript
from replaykit.core.columns import Floats, Pixels
from replaykit.core.errors import DamagedError, MachineError, UsageError
from replaykit.core.log import logger_for
from replaykit.core.match import Gesture
from replaykit.core.options import Size, parse_video
from replaykit.core.output import unused_name
from replaykit.core.paths import shortest
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.encode.frame_files import save_frame
from replaykit.player.controls import Event, Picked, PlayerState, Request, handle
from replaykit.player.drivers import MatchDriver
from replaykit.player.replay_view import ReplayView
from replaykit.player.screen import AdaptiveQuality, QualityLevel
from replaykit.player.script_editor import ScriptEditor
from replaykit.player.view_rigs import rig_from_view
from replaykit.player.viewpoint import Viewport
from replaykit.rendering.image_mixer import stamp
from replaykit.replay.growing import GrowingReplay
from replaykit.sampling.match import Match
from replaykit.scene.axes import Axes
from replaykit.scene.subjects import TargetError
from replaykit.simulation.contract import SimLike

_NOTICE_SECONDS = 6
_REST_SECONDS = 0.3
_WATCH_SECONDS = 0.25
_LONGEST_FRAME_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class PlayerOptions:
    """What the window was asked to show.

    Attributes:
        flags: the `look` and the `hud`, where they were given.
        take_over: makes a driver that plays on from a tick.
        original: the match that is taken over.
        name: what stills and a new script are named after.
        folder: where they go, and where `camera` is looked for.
    """

    sim: SimLike = None
    camera: str | None = None
    at: TimeLike | None = None
    size: Size = (1280, 720)
    quality: str = "standard"
    flags: Mapping[str, object] = field(default_factory=dict)
    allow_divergence: bool = False
    take_over: Callable[[int], MatchDriver] | None = None
    original: Match | None = None
    name: str = "match"
    folder: Path = field(default_factory=Path.cwd)

    @classmethod
    def of(cls, name: str, **given: Any) -> "PlayerOptions":
        """Read the command line's flags."""
        video = parse_video(given)
        own = {key: video.pop(key) for key in ("size", "quality") if key in video}
        plain = {key: given[key] for key in ("sim", "camera", "at", "allow_divergence") if key in given}
        return cls(name=name, flags=video, **own, **plain)


class Notices:
    """Lines for the screen, which are logged too. Any thread may add one."""

    def __init__(self) -> None:
        self._lines = deque[tuple[float, str]](maxlen=5)

    def say(self, text: str) -> None:
        self._lines.append((time.perf_counter() + _NOTICE_SECONDS, text))
        logger_for(__name__).info(text)

    def current(self) -> list[str]:
        return [text for until, text in list(self._lines) if until > time.perf_counter()]


class Session:
    """Use it in a `with` block.

    Attributes:
        pixels: the picture; None before the first.
        paths: the way that the script's camera goes in each shot, and its keys.
        waiting: whether the picture is behind the state.
        at_rest: whether it has stood long enough to be drawn at its best.
        over: whether the person has asked to quit.
    """

    state: PlayerState
    view: ReplayView

    def __init__(self, path: Path, options: PlayerOptions, notices: Notices, driver: MatchDriver | None = None) -> None:
        self.options, self.notices, self.adaptive_quality = options, notices, AdaptiveQuality(options.quality)
        self.pixels: Pixels | None = None
        self.paths: list[tuple[Floats, Floats]] = []
        self.waiting = self.at_rest = self.over = False
        self._resources, self.driver = ExitStack(), driver
        self._drawn: object = None
        self._shown: tuple[object, float] = None, 0.0
        self._watched = 0.0
        try:
            self._open(path, options.size)
            spare = options.folder / f"{options.name}.yaml"
            self.editor = ScriptEditor(options.camera, spare, self._lay_out, notices.say)
            self.view.show_script(self.editor.edit)
            if options.at is not None and not driver:
                match = self.view.match.info
                moment = parse_time(options.at, match.tick_rate, match.named_times)
                if not 0 <= moment <= match.end:
                    end = format_time(match.end)
                    raise UsageError(f"--at is {format_time(moment)}, and {shortest(path)} runs to {end}")
                self.state = replace(self.state, playhead=replace(self.state.playhead.at(float(moment)), playing=False))
            elif self.editor.edit and not driver:
                self._become(replace(self.state, mode="script"))
                self.state = replace(self.state, playhead=self.state.playhead.at(0))
        except BaseException:
            self._resources.close()
            raise

    @property
    def replay_time(self) -> float:
        script, moment = self.view.script, self.state.playhead.time
        return script.shown(Fraction(moment))[0] if script and self.state.mode == "script" else moment

    def update(self, events: Iterable[Event], seconds: float, size: Size) -> bool:
        """Take what has happened in the `seconds` since the last call. Return whether a moving picture was drawn."""
        self.state, seconds = replace(self.state, size=size), min(seconds, _LONGEST_FRAME_SECONDS)
        try:
            for event in events:
                self._take(event)
            self._refresh(seconds)
            if not self.waiting:
                self._become(self.state.after(seconds))
            self.paths = list(script.paths()) if (script := self.view.script) and self.state.mode != "script" else []
            return self._draw(seconds)
        except TargetError as error:  # only playing the match through can find this fault in a script
            self.notices.say(f"{self.editor.name}: {error}")
            self.view.show_script(None)
            self._become(replace(self.state, mode="free"))
        except DamagedError:  # a client that is resynchronised writes its replay afresh, which the next frame sees
            if self.driver is None or self.driver.paced:
                raise
        return False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.editor.rescue()

    def _take(self, event: Event) -> None:
        state, request = handle(self.state, event, self.view.viewport)
        self._become(state)
        try:
            self._serve(request)
        except (UsageError, MachineError) as error:
            self.notices.say(str(error))

    def _open(self, path: Path, size: Size) -> None:
        options, driver = self.options, self.driver
        replay = self._resources.enter_context(GrowingReplay(path))
        lenient = options.allow_divergence or (driver is not None and not driver.paced)  # a host deals with desyncs
        self.view = ReplayView(replay, options.sim, options.flags, self._resources, allow_divergence=lenient)
        self.state = self.view.opening(size, driver.player if driver else None)
        if driver:
            head = self.state.playhead
            self.state = replace(self.state, playhead=head.at(head.end), seated=driver.player is not None)

    def _lay_out(self, parsed: ParsedScript) -> Edit:
        return self.view.lay_out(parsed, self.options.original)

    def _refresh(self, seconds: float) -> None:
        view, head = self.view, self.state.playhead
        if self.driver:
            ahead = (head.time + max(head.velocity, 0) * seconds) * view.match.info.tick_rate
            self.driver.keep_up(int(ahead) + 1 if self.state.mode != "script" else 0, self.notices.say)
        view.refresh(self.state.size)
        if self.state.mode != "script":
            self.state = replace(self.state, playhead=view.replay_playhead(head))
        if time.perf_counter() - self._watched > _WATCH_SECONDS:
            self._watched = time.perf_counter()
            if self.editor.refresh():
                self.notices.say(f"reloaded {self.editor.name}")
                self._take_script()

    def _become(self, state: PlayerState) -> None:
        """Going into a script's preview or out of it, carry the moment across between film time and replay time."""
        head, was_film = state.playhead, self.state.mode == "script"
        if state.mode == "script" and not was_film:
            if (edit := self.editor.edit) is None:
                self.notices.say("there is no script yet; K sets a key")
                return
            self.view.show_script(edit)
            moment = edit.timeline.showing(Fraction(head.time).limit_denominator(1000)) or 0
            head = replace(head, time=float(moment), growing=False, live=False)
        elif was_film and state.mode != "script":
            head = self.view.replay_playhead(replace(head, time=self.replay_time))
        if state.mode == "script" and (script := self.view.script):
            length, step = float(script.timeline.length), float(1 / script.edit.script.video.fps)
            head = replace(head, time=min(head.time, length), start=0, end=length, step=step)
        self.state = replace(state, playhead=head)

    def _take_script(self) -> None:
        if self.editor.edit is None:
            self._become(replace(self.state, mode="free" if self.state.mode == "script" else self.state.mode))
        self.view.show_script(self.editor.edit)
        self._become(self.state)

    def _serve(self, request: Request | None) -> None:
        say, info, actors = self.notices.say, self.view.match.info, self.view.viewport.frame.actors
        axes = Axes() if info.draws_itself else info.stage.axes
        match request:
            case Gesture() if self.driver:
                self.driver.act(axes.gesture_outward(request))
            case Picked(unit, point) if unit is not None or point:
                place = f"[{', '.join(f'{each:.4g}' for each in axes.outward(point))}]" if point else ""
                name = "" if unit is None else f"{{unit: {unit}}}"
                if actors.names is not None and (called := "".join(actors.names[actors.ids == unit])):
                    name = f"{called}, {name}"
                say(", near ".join(filter(None, [name, place])))
            case "key" | "shot" if (viewport := self._settled_viewport()).camera:
                say(
                    self.editor.add_key(
                        viewport.camera,
                        self.replay_time,
                        self.view.match.info.end,
                        viewport.world,
                        new_shot=request == "shot",
                    )
                )
                self._take_script()
            case "chase" | "mount" | "zoom" | "top" if (viewport := self._settled_viewport()).camera:
                rig = rig_from_view(request, viewport.camera, viewport.frame, self.state.following)
                say(self.editor.add_rig(rig, self.replay_time, info.end))
                self._take_script()
            case "key" | "shot" | "chase" | "mount" | "zoom" | "top":
                say("there is no 3D camera here to set a key with")
            case "undo":
                say(self.editor.undo())
                self._take_script()
            case "save":
                say(self.editor.save())
            case "still":
                self._save_still()
            case "take over" if self.options.take_over and not self.driver:
                self._take_over(self.options.take_over)
            case "quit":
                self.over = True

    def _settled_viewport(self) -> Viewport:
        """The last frame may be behind the events that have come since."""
        while self.view.prepare(self.state, 0, at_rest=True) is None:
            time.sleep(0.001)
        return self.view.viewport

    def _save_still(self) -> None:
        viewport = self._settled_viewport()
        moment = format_time(self.replay_time).replace(":", "m")
        path = unused_name(self.options.folder / f"{self.options.name}-{moment}s.png")
        pixels = self.view.draw(self.state, QualityLevel(self.options.quality))
        for sprite in self.view.screen.sprites(viewport) if self.state.mode != "script" else ():
            stamp(pixels, sprite)
        save_frame(path, pixels)
        self.notices.say(f"saved {shortest(path)}")

    def _take_over(self, make_driver: Callable[[int], MatchDriver]) -> None:
        before, tick = self.state, round(self.replay_time * self.view.match.info.tick_rate)
        self.driver = driver = make_driver(tick)
        driver.keep_up(1, self.notices.say)
        self._resources.close()
        self._open(driver.path, before.size)
        self.view.show_script(self.editor.edit)
        self.state = replace(self.state, viewpoint=before.viewpoint)
        self.notices.say(f"you are player {driver.player}")

    def _draw(self, seconds: float) -> bool:
        """A picture that has stood for a moment is drawn once more, as a still would be."""
        state, now = self.state, time.perf_counter()
        showing = state.playhead.time, state.viewpoint, state.size, state.mode, self.view.script
        if showing != self._shown[0]:
            self._shown = showing, now
        self.at_rest = at_rest = now - self._shown[1] > _REST_SECONDS and not state.playhead.playing
        prepared = self.view.prepare(state, seconds, at_rest=at_rest)
        self.waiting = prepared is None
        if prepared is None or self._drawn in ((wanted := (*showing, at_rest)), (*showing, True)):
            self.state = prepared or state
            return False
        self.state, self._drawn = prepared, wanted
        self.pixels = self.view.draw(
            prepared, QualityLevel(self.options.quality) if at_rest else self.adaptive_quality.level
        )
        return not at_rest
