"""The ways into the window: a replay, a new match, taking over, and a live match."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from replaykit.core.errors import MachineError, UsageError
from replaykit.core.loading import locate
from replaykit.core.match import Setup
from replaykit.core.progress import Progress
from replaykit.core.simulation import can
from replaykit.core.times import format_time, parse_time
from replaykit.film.encoder import scratch_folder
from replaykit.live.connection import join
from replaykit.player.seats import LocalSeat, RemoteSeat, Seat, check_playable
from replaykit.player.session import Notices, Programme, Session
from replaykit.replay.playback import Playback
from replaykit.replay.reader import Replay

if TYPE_CHECKING:
    from replaykit.player.window import Window

Log = Callable[[str], None]


def watch(path: Path, programme: Programme, log: Log) -> None:
    Replay(path)
    with _window(programme, notices := Notices(log)) as window:
        _run(window, path, programme, notices, None)


def play_new(out: Path, setup: Setup, programme: Programme, log: Log) -> None:
    with (
        _window(programme, notices := Notices(log)) as window,
        closing(LocalSeat.new(out, locate(programme.sim or "skirmish"), setup, overwrite=True)) as seat,
    ):
        _run(window, out, programme, notices, seat)


def take_over(path: Path, out: Path, player: int, programme: Programme, log: Log, progress: Progress) -> None:
    """Play on from `programme.at`, or from wherever the person presses T."""
    replay, notices = Replay(path), Notices(log)
    with Playback(path, programme.sim) as playback:
        check_playable(playback.sim, player, replay.header.setup.players)
    seats: list[int] = []
    with ExitStack() as resources:

        def seat_at(tick: int) -> Seat:
            if not 0 <= tick <= playback.ticks:
                raise UsageError(f"{path} runs from 0:00 to {format_time(playback.ticks / replay.header.tick_rate)}")
            seats.append(tick)
            return resources.enter_context(
                closing(LocalSeat.taking_over(out, replay, programme.sim, player, tick, progress))
            )

        window = resources.enter_context(_window(programme, notices))
        if programme.at is None:
            notices.say(f"find the moment, and press T to play on as player {player}")
            _run(window, path, replace(programme, take_over=seat_at), notices, None)
            if not seats:
                log(f"T was never pressed, so {out} was not written")
        else:
            rate = replay.header.tick_rate
            _run(
                window,
                out,
                programme,
                notices,
                seat_at(round(parse_time(programme.at, rate, replay.named_times) * rate)),
            )


def play_live(url: str, out: Path | None, programme: Programme, log: Log, **options: Any) -> None:
    """`options` are those of `join`."""
    with scratch_folder() as folder, _window(programme, notices := Notices(log)) as window:
        path = out or folder / "live.rkr"
        connection = join(url, programme.sim, record=path, log=notices.say, **options)
        plays = (
            can(connection.sim, "control") or getattr(connection.sim, "controls", None) is not None
        ) and not options.get("bot")
        with closing(RemoteSeat(path, connection, plays=plays)) as seat:
            _run(window, path, programme, notices, seat)


@contextmanager
def _window(programme: Programme, notices: Notices) -> Iterator["Window"]:
    if find_spec("pygame") is None:
        raise MachineError(
            "the window needs pygame-ce; install replaykit with the extra `player`, or `pip install pygame-ce`"
        )
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from replaykit.player.window import Window

    with Window(programme.name, programme.size) as window, warnings.catch_warnings():
        once = cache(notices.say)
        warnings.showwarning = lambda message, *_, **__: once(f"warning: {message}")
        yield window


def _run(window: "Window", path: Path, programme: Programme, notices: Notices, seat: Seat | None) -> None:
    while True:
        if seat:
            seat.keep_up(1, notices.say)
        if (summary := Replay(path).summary).ticks or summary.reason:
            break
        if not window.wait(notices):
            return
    with Session(path, programme, notices, seat) as session:
        while not session.over:
            window.show(session)
