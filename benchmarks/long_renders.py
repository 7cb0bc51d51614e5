"""Chunks: their cost, two workers against one, what a kill loses, and memory over a long film. It needs Linux."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from film_costs import measure
from measuring import interleaved, replaykit, report, run

Render = Callable[..., list[str]]
CORES = sorted(os.sched_getaffinity(0))


def timed(command: list[str], cores: int = 2) -> float:
    began = time.perf_counter()
    run(["taskset", "-c", ",".join(map(str, CORES[:cores])), *command])
    return time.perf_counter() - began


def lost_to_a_kill(command: list[str], chunk_cache: Path) -> None:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(chunk_cache.glob("*.chunk"))) < 3:
            time.sleep(0.05)
        time.sleep(1)
        process.kill()
    time.sleep(1)
    finished, unfinished = (len(list(chunk_cache.glob(pattern))) for pattern in ("*.chunk", "*.part"))
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    reused = int(re.findall(r"continuing from (\d+)", said)[0])
    print(f"a kill of two workers: {finished} chunks finished, {reused} used again, {unfinished - 1} unfinished")


def speed(render: Render, chunk_cache: Path) -> None:
    rivals = {
        "in chunks": lambda: timed(render(18, "--size", "720p")),
        "in one piece": lambda: timed(render(18, "--size", "720p", "--chunk", 0)),
    }
    report(interleaved(rivals, 3), "s", ("in chunks", "in one piece"))
    rivals = {
        "one worker on one core": lambda: timed(render(48, "--size", "720p", "--jobs", 1), 1),
        "two workers on two": lambda: timed(render(48, "--size", "720p", "--jobs", 2), 2),
    }
    report(interleaved(rivals, 2), "s", ("one worker on one core", "two workers on two"))
    tiny = render(600, "--size", "16x16", "--fps", 1, "--quality", "draft", "--chunk", 60, "--keep-chunks")
    run(tiny)
    report({"ten minutes with every chunk at hand: the serial part": [timed(tiny)]}, "s")


def memory(render: Render, chunk_cache: Path) -> None:
    small = ("--size", "320x180", "--quality", "draft")
    lost_to_a_kill(render(60, *small, "--jobs", 2), chunk_cache)
    peaks = {f"peak memory, {minutes} min": [sum(measure(render(60 * minutes, *small)))] for minutes in (10, 1)}
    report(peaks, "MB", tuple(peaks))


def main() -> None:
    parts = {"memory": memory, "speed": speed}
    with tempfile.TemporaryDirectory() as name:
        match, film = Path(name) / "match.rkr", Path(name) / "film.mp4"
        run(replaykit("record", "-o", match, "--seed", 7, "--players", 4, "--duration", "11:00"))

        def render(seconds: int, *flags: object) -> list[str]:
            return replaykit(
                "render", match, "-o", film, "--camera", "orbit", "--from", 30, "--to", 30 + seconds, *flags
            )

        for part in sys.argv[1:] or parts:
            parts[part](render, film.with_name("film.mp4.chunks"))


if __name__ == "__main__":
    main()
