"""The window at 720p on a 30-minute match of 5,000 units: frames a second, and the time from a seek to its frame."""

import os
import random
import tempfile
import time
from pathlib import Path

from measuring import interleaved, replaykit, report, run

os.environ |= {"SDL_AUDIODRIVER": "dummy", "OPENBLAS_NUM_THREADS": "1", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")

import pygame

from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.player.window import Window


def main() -> None:
    dice = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "match.rkr"
        run(replaykit("record", "-o", path, "--seed", 7, "--players", 4, "--duration", "30:00"))
        with Window("benchmark", (1280, 720)) as window, Session(path, PlayerOptions(), Notices()) as session:

            def seek() -> float:
                spot, began = (dice.randrange(30, 1200), 700), time.perf_counter()
                for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                    pygame.event.post(pygame.event.Event(kind, button=1, pos=spot))
                window.show(session)
                while session.waiting:
                    window.show(session)
                return 1000 * (time.perf_counter() - began)

            def frame_rate(seconds: float = 4) -> float:
                began, frames = time.perf_counter(), 0
                while time.perf_counter() - began < seconds:
                    window.show(session)
                    frames += 1
                return frames / seconds

            def watch(camera_key: int | None) -> float:
                for kind in (pygame.KEYDOWN, pygame.KEYUP) if camera_key else ():
                    pygame.event.post(pygame.event.Event(kind, key=camera_key, mod=0))
                seek()
                frame_rate(2)
                rate = frame_rate()
                scales.append(session.adaptive_quality.level.scale)
                pygame.event.post(pygame.event.Event(pygame.MOUSEWHEEL, y=0))
                return rate

            scales: list[float] = []
            frame_rate(3)
            report({"while the timeline is being worked out": [frame_rate() for _ in range(2)]}, "frames a second")
            while not session.view.action_profile:
                window.show(session)
                time.sleep(0.5)
            whole = [watch(None) for _ in range(4)]
            report(
                {"the whole island": whole, "the director": [watch(pygame.K_TAB) for _ in range(6)]}, "frames a second"
            )
            report({"share of the window's height that is drawn": scales}, "")
            report(interleaved({"a seek, to its frame": seek}, 40), "ms")


if __name__ == "__main__":
    main()
