"""All that the player does between one frame and the next, with no window."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from replaykit.core.columns import Floats
from replaykit.core.errors import DamagedError, MachineError, UsageError
from replaykit.core.match import Gesture
from replaykit.core.options import Size, parse_video
from replaykit.core.output import unused_name
from replaykit.core.simulation import Factory
from replaykit.core.times import TimeLike, format_time, parse_time
from replaykit.film.encoder import save_png
from replaykit.film.lettering import stamp
from replaykit.player.controls import Event, Picked, Request, State, handle
from replaykit.player.notebook import Notebook
from replaykit.player.screen import Governor, Grade
from replaykit.player.seats import Seat
from replaykit.player.theatre import Theatre
from replaykit.player.viewpoint import Sight
from replaykit.replay.growing import GrowingReplay
from replaykit.survey.source import Pixels
from replaykit.survey.survey import NeverSeenError

_NOTICE_SECONDS = 6
_REST_SECONDS = 0.3
_WATCH_SECONDS = 0.25
_LONGEST_FRAME_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class Programme:
    """What the window was asked to show.

    Attributes:
        flags: the `look` and the `hud`, where they were given.
        take_over: makes a seat that plays on from a tick.
        name: what stills and a new script are named after.
    """

    sim: Factory | str | None = None
    camera: str | None = None
    at: TimeLike | None = None
    size: Size = (1280, 720)
    quality: str = "standard"
    flags: Mapping[str, object] = field(default_factory=dict)
    allow_divergence: bool = False
    take_over: Callable[[int], Seat] | None = None
    name: str = "match"

    @classmethod
    def of(cls, name: str, **given: Any) -> "Programme":
        """Read the command line's flags."""
        video = parse_video(given)
        own = {key: video.pop(key) for key in ("size", "quality") if key in video}
        plain = {key: given[key] for key in ("sim", "camera", "at", "allow_divergence") if key in given}
        return cls(name=name, flags=video, **own, **plain)


class Notices:
    """Lines for the screen, which also go to `log`. Any thread may add one."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log, self._lines = log, deque[tuple[float, str]](maxlen=5)

    def say(self, text: str) -> None:
        self._lines.append((time.monotonic() + _NOTICE_SECONDS, text))
        self._log(text)

    def current(self) -> list[str]:
        return [text for until, text in list(self._lines) if until > time.monotonic()]


class Session:
    """Use it in a `with` block.

    Attributes:
        pixels: the picture; None before the first.
        paths: the way that the script's camera goes in each shot, and its keys.
        waiting: whether the picture is behind the state.
        at_rest: whether it has stood long enough to be drawn at its best.
        over: whether the person has asked to quit.
    """

    state: State
    theatre: Theatre

    def __init__(self, path: Path, programme: Programme, notices: Notices, seat: Seat | None = None) -> None:
        self.programme, self.notices, self.governor = programme, notices, Governor(programme.quality)
        self.pixels: Pixels | None = None
        self.paths: list[tuple[Floats, Floats]] = []
        self.waiting = self.at_rest = self.over = False
        self._resources, self.seat = ExitStack(), seat
        self._drawn: object = None
        self._shown: tuple[object, float] = None, 0.0
        self._watched = 0.0
        try:
            self._open(path, programme.size)
            self.notebook = Notebook(
                programme.camera, Path(f"{programme.name}.yaml"), lambda draft: self.theatre.lay_out(draft), notices.say
            )
            self.theatre.show_script(self.notebook.edit)
            if programme.at is not None and not seat:
                match = self.theatre.match
                moment = parse_time(programme.at, match.tick_rate, match.named_times)
                if not 0 <= moment <= match.end:
                    raise UsageError(f"--at is {format_time(moment)}, and {path} runs to {format_time(match.end)}")
                self.state = replace(self.state, playhead=replace(self.state.playhead.at(float(moment)), playing=False))
            elif self.notebook.edit and not seat:
                self._become(replace(self.state, camera="script"))
                self.state = replace(self.state, playhead=self.state.playhead.at(0))
        except BaseException:
            self._resources.close()
            raise

    @property
    def replay_time(self) -> float:
        script, moment = self.theatre.script, self.state.playhead.time
        return script.shown(Fraction(moment))[0] if script and self.state.camera == "script" else moment

    def update(self, events: Iterable[Event], seconds: float, size: Size) -> bool:
        """Take what has happened in the `seconds` since the last call. Return whether a moving picture was drawn."""
        self.state, seconds = replace(self.state, size=size), min(seconds, _LONGEST_FRAME_SECONDS)
        try:
            for event in events:
                self._take(event)
            self._refresh(seconds)
            if not self.waiting:
                self._become(self.state.after(seconds))
            self.paths = (
                list(script.paths()) if (script := self.theatre.script) and self.state.camera != "script" else []
            )
            return self._draw(seconds)
        except NeverSeenError as error:  # only playing the match through can find this fault in a script
            self.notices.say(f"{self.notebook.path}: {error}")
            self.theatre.show_script(None)
            self._become(replace(self.state, camera="free"))
        except DamagedError:  # a client that is resynchronised writes its replay afresh, which the next frame sees
            if self.seat is None or self.seat.paced:
                raise
        return False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.notebook.rescue()

    def _take(self, event: Event) -> None:
        state, request = handle(self.state, event, self.theatre.sight)
        self._become(state)
        try:
            self._serve(request)
        except (UsageError, MachineError) as error:
            self.notices.say(str(error))

    def _open(self, path: Path, size: Size) -> None:
        programme, seat = self.programme, self.seat
        replay = self._resources.enter_context(GrowingReplay(path))
        replay.usable()
        lenient = programme.allow_divergence or (seat is not None and not seat.paced)  # a host deals with desyncs
        self.theatre = Theatre(replay, programme.sim, programme.flags, self._resources, allow_divergence=lenient)
        self.state = self.theatre.opening(size, seat.player if seat else None)
        if seat:
            head = self.state.playhead
            self.state = replace(self.state, playhead=head.at(head.end), seated=seat.player is not None)

    def _refresh(self, seconds: float) -> None:
        theatre, head = self.theatre, self.state.playhead
        if self.seat:
            ahead = (head.time + max(head.velocity, 0) * seconds) * theatre.match.tick_rate
            self.seat.keep_up(int(ahead) + 1 if self.state.camera != "script" else 0, self.notices.say)
        theatre.refresh(self.state.size[0] / self.state.size[1])
        if self.state.camera != "script":
            self.state = replace(self.state, playhead=theatre.replay_playhead(head))
        if time.monotonic() - self._watched > _WATCH_SECONDS:
            self._watched = time.monotonic()
            if self.notebook.refresh():
                self.notices.say(f"reloaded {self.notebook.path}")
                self._take_script()

    def _become(self, state: State) -> None:
        """Going into a script's preview or out of it, carry the moment across between film time and replay time."""
        script, head, was_film = self.theatre.script, state.playhead, self.state.camera == "script"
        if state.camera == "script" and not was_film:
            if script is None:
                self.notices.say("there is no script yet; K sets a key")
                return
            moment = script.timeline.showing(Fraction(head.time).limit_denominator(1000)) or 0
            head = replace(head, time=float(moment), growing=False, live=False)
        elif was_film and state.camera != "script":
            head = self.theatre.replay_playhead(replace(head, time=self.replay_time))
        if state.camera == "script" and script:
            length, step = float(script.timeline.length), float(1 / script.edit.script.video.fps)
            head = replace(head, time=min(head.time, length), start=0, end=length, step=step)
        self.state = replace(state, playhead=head)

    def _take_script(self) -> None:
        if self.notebook.edit is None:
            self._become(replace(self.state, camera="free" if self.state.camera == "script" else self.state.camera))
        self.theatre.show_script(self.notebook.edit)
        self._become(self.state)

    def _serve(self, request: Request | None) -> None:
        say = self.notices.say
        match request:
            case Gesture() if self.seat:
                self.seat.act(request)
            case Picked(unit, point) if unit is not None or point:
                place = f"[{', '.join(f'{each:.4g}' for each in point)}]" if point else ""
                say(place if unit is None else f"{{unit: {unit}}}" + f", near {place}" * bool(place))
            case "key" | "shot" if (sight := self._settled_sight()).pose:
                say(self.notebook.add_key(sight.pose, self.replay_time, self.theatre.match, new_shot=request == "shot"))
                self._take_script()
            case "key" | "shot":
                say("there is no 3D camera here to set a key with")
            case "undo":
                say(self.notebook.undo())
                self._take_script()
            case "save":
                say(self.notebook.save())
            case "still":
                self._save_still()
            case "take over" if self.programme.take_over and not self.seat:
                self._take_over(self.programme.take_over)
            case "quit":
                self.over = True

    def _settled_sight(self) -> Sight:
        """The last frame may be behind the events that have come since."""
        while self.theatre.prepare(self.state, 0, at_rest=True) is None:
            time.sleep(0.001)
        return self.theatre.sight

    def _save_still(self) -> None:
        sight = self._settled_sight()
        path = unused_name(Path(f"{self.programme.name}-{format_time(self.replay_time).replace(':', 'm')}s.png"))
        pixels = self.theatre.draw(self.state, Grade(self.programme.quality))
        if self.state.camera != "script" and (hud := self.theatre.screen.hud(sight)):
            stamp(pixels, *hud)
        save_png(path, pixels)
        self.notices.say(f"saved {path}")

    def _take_over(self, make_seat: Callable[[int], Seat]) -> None:
        before, tick = self.state, round(self.replay_time * self.theatre.match.tick_rate)
        self.seat = seat = make_seat(tick)
        seat.keep_up(1, self.notices.say)
        self._resources.close()
        self._open(seat.path, before.size)
        self.state = replace(self.state, viewpoint=before.viewpoint)
        self.notices.say(f"you are player {seat.player}")

    def _draw(self, seconds: float) -> bool:
        """A picture that has stood for a moment is drawn once more, as a still would be."""
        state, now = self.state, time.monotonic()
        showing = state.playhead.time, state.viewpoint, state.size, state.camera, self.theatre.script
        if showing != self._shown[0]:
            self._shown = showing, now
        self.at_rest = at_rest = now - self._shown[1] > _REST_SECONDS and not state.playhead.playing
        prepared = self.theatre.prepare(state, seconds, at_rest=at_rest)
        self.waiting = prepared is None
        if prepared is None or self._drawn in ((wanted := (*showing, at_rest)), (*showing, True)):
            self.state = prepared or state
            return False
        self.state, self._drawn = prepared, wanted
        self.pixels = self.theatre.draw(prepared, Grade(self.programme.quality) if at_rest else self.governor.grade)
        return not at_rest
