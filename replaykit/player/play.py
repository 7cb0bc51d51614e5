"""The ways into the window: a replay, a new match, taking over, and a live match."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from replaykit.core.errors import MachineError, UsageError
from replaykit.core.log import logger_for
from replaykit.core.match import Setup
from replaykit.core.paths import shortest
from replaykit.core.progress import Progress
from replaykit.core.temporary import scratch_folder
from replaykit.core.times import format_time, parse_time
from replaykit.live.connection import join
from replaykit.player.drivers import LocalMatch, MatchDriver, RemoteMatch, check_playable
from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.replay.playback import Seeker
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match, Wishes
from replaykit.simulation.game import Game
from replaykit.simulation.loading import locate

if TYPE_CHECKING:
    from replaykit.player.window import Window


def watch(path: Path, options: PlayerOptions) -> None:
    replay = Replay(path)
    with _window(options, notices := Notices()) as window:
        _run(window, replay.path, options, notices, None)


def play_new(out: Path, setup: Setup, options: PlayerOptions) -> None:
    with (
        _window(options, notices := Notices()) as window,
        closing(LocalMatch.new(out, locate(options.sim or "skirmish"), setup, overwrite=True)) as driver,
    ):
        _run(window, out, options, notices, driver)


def take_over(path: Path, out: Path, player: int, options: PlayerOptions, progress: Progress) -> None:
    """Play on from `options.at`, or from wherever the person presses T."""
    replay, notices = Replay(path), Notices()
    replay.usable()
    with Seeker(replay, options.sim) as playback:
        check_playable(playback.game, player, replay.header.setup.players)
    original = Match.open(replay, options.sim, allow_divergence=options.allow_divergence, wishes=Wishes(fog=True))
    options = replace(options, original=original)
    started_at: list[int] = []
    with ExitStack() as resources:

        def driver_at(tick: int) -> MatchDriver:
            if not playback.first_tick <= tick <= playback.ticks:
                first, last = (
                    format_time(each / replay.header.tick_rate) for each in (playback.first_tick, playback.ticks)
                )
                raise UsageError(f"{path} runs from {first} to {last}")
            started_at.append(tick)
            return resources.enter_context(
                closing(LocalMatch.taking_over(out, replay, options.sim, player, tick, progress))
            )

        window = resources.enter_context(_window(options, notices))
        if options.at is None:
            notices.say(f"find the moment, and press T to play on as player {player}")
            _run(window, replay.path, replace(options, take_over=driver_at), notices, None)
            if not started_at:
                logger_for(__name__).info("T was never pressed, so %s was not written", shortest(out))
        else:
            rate = replay.header.tick_rate
            tick = round(parse_time(options.at, rate, replay.named_times) * rate)
            _run(window, out, options, notices, driver_at(tick))


def play_live(url: str, out: Path | None, options: PlayerOptions, **join_options: Any) -> None:
    """`join_options` are those of `join`."""
    with scratch_folder() as folder, _window(options, notices := Notices()) as window:
        path = out or folder / "live.rkr"
        connection = join(url, options.sim, record=path, log=notices.say, **join_options)
        plays = Game(connection.sim).controls is not None and not join_options.get("bot")
        with closing(RemoteMatch(path, connection, plays=plays)) as driver:
            _run(window, path, options, notices, driver)


@contextmanager
def _window(options: PlayerOptions, notices: Notices) -> Iterator["Window"]:
    if find_spec("pygame") is None:
        raise MachineError(
            "the window needs pygame-ce; install replaykit with the extra `player`, or `pip install pygame-ce`"
        )
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from replaykit.player.window import Window

    with Window(options.name, options.size) as window, warnings.catch_warnings():
        once = cache(notices.say)
        warnings.showwarning = lambda message, *_, **__: once(f"warning: {message}")
        yield window


def _has_ticks_to_show(replay: Replay, options: PlayerOptions) -> bool:
    """A recording that is being baked writes its first scenes after its first letters."""
    if replay.summary.index.baked_stage and options.sim is None:
        return any(chunk.last > replay.header.first_tick for chunk in replay.summary.index.baked_chunks)
    return replay.summary.ticks > replay.header.first_tick


def _run(window: "Window", path: Path, options: PlayerOptions, notices: Notices, driver: MatchDriver | None) -> None:
    while True:
        if driver:
            driver.keep_up(1, notices.say)
        if (replay := Replay(path)).summary.reason or _has_ticks_to_show(replay, options):
            break
        if not window.wait(notices):
            return
    with Session(path, options, notices, driver) as session:
        while not session.over:
            window.show(session)
