"""Python's own time for a 1080p frame of 5,000 actors, which is the least that a frame can take on any GPU.

It takes the GPU's path, with OpenGL's calls that draw or read pixels emptied. Uploads are still made.
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import moderngl
from film_speed import RECORDINGS, scene_of
from measuring import interleaved, replaykit, report, run

from replaykit.film.drawer import FilmDrawer
from replaykit.film.frame_range import FrameRange
from replaykit.film.inputs import open_film
from replaykit.rendering.read_back import ReadBack
from replaykit.simulation.game import Game

FRAMES = 300
SCENES = ("boxes.rkr", "battle.rkr")
CASES = (("boxes.rkr", "standard"), ("battle.rkr", "standard"), ("battle.rkr", "high"))


class GameClock:
    """Adds up the time that is spent in a game's own methods."""

    def __init__(self) -> None:
        self.seconds, call_sim = 0.0, Game.call_sim

        def timed(*arguments: object) -> object:
            began = time.thread_time()
            try:
                return call_sim(*arguments)
            finally:
                self.seconds += time.thread_time() - began

        Game.call_sim = timed


def kit_milliseconds(replay: Path, quality: str, clock: GameClock, games: list[float]) -> float:
    """Return replaykit's share of a frame, and add the game's to `games`."""
    start, options = scene_of(replay.name, FRAMES)
    with open_film(replay, quality=quality, **options) as inputs:
        plan = inputs.plan()
        frame_range = FrameRange(start, FRAMES // 10 if quality == "high" else FRAMES, plan.video.fps)
        surveys = inputs.survey(plan, [frame_range.span])
        with FilmDrawer(plan, inputs.matches) as drawer:
            list(drawer.draw([frame_range], surveys))  # every shader is compiled off the clock
            began, clock.seconds = time.thread_time(), 0.0
            list(drawer.draw([frame_range], surveys))
            games.append(1000 * clock.seconds / frame_range.frames)
            return 1000 * (time.thread_time() - began) / frame_range.frames - games[-1]


def main() -> None:
    os.environ["REPLAYKIT_GL_PATH"] = "gpu"
    moderngl.VertexArray.render = moderngl.Framebuffer.clear = moderngl.Context.copy_framebuffer = lambda *_, **__: None
    ReadBack.begin = lambda *_: lambda: None
    clock, games = GameClock(), {f"{name}, {quality}": list[float]() for name, quality in CASES}
    with tempfile.TemporaryDirectory() as folder:
        for name in SCENES:
            run(replaykit("record", "-o", Path(folder, name), *RECORDINGS[name]))
        rivals = {
            case: partial(kit_milliseconds, Path(folder, name), quality, clock, games[case])
            for case, (name, quality) in zip(games, CASES, strict=True)
        }
        report(interleaved(rivals, 5), "ms a frame in replaykit")
        report(games, "ms a frame in the game")


if __name__ == "__main__":
    main()
