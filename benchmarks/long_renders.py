"""Chunks: their cost, two workers against one, what a kill loses, and memory over a long film. It needs Linux."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from film_costs import measure
from measuring import interleaved, replaykit, report, run

CORES = sorted(os.sched_getaffinity(0))


def timed(command: list[str], cores: int = 2) -> float:
    began = time.perf_counter()
    run(["taskset", "-c", ",".join(map(str, CORES[:cores])), *command])
    return time.perf_counter() - began


def lost_to_a_kill(command: list[str], shelf: Path) -> None:
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(shelf.glob("*.chunk"))) < 3:
            time.sleep(0.05)
        time.sleep(1)
        process.kill()
    time.sleep(1)
    finished, unfinished = (len(list(shelf.glob(pattern))) for pattern in ("*.chunk", "*.part"))
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    reused = int(re.findall(r"going on from (\d+)", said)[0])
    print(f"a kill of two workers: {finished} chunks finished, {reused} used again, {unfinished - 1} unfinished")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        match, film = Path(name) / "match.rkr", Path(name) / "film.mp4"
        run(replaykit("record", "-o", match, "--seed", 7, "--players", 4, "--duration", "11:00"))

        def render(seconds: int, *flags: object) -> list[str]:
            return replaykit(
                "render", match, "-o", film, "--camera", "orbit", "--from", 30, "--to", 30 + seconds, *flags
            )

        rivals = {
            "in chunks": lambda: timed(render(12, "--size", "720p")),
            "in one piece": lambda: timed(render(12, "--size", "720p", "--chunk", 0)),
        }
        report(interleaved(rivals, 3), "s", ("in chunks", "in one piece"))
        rivals = {
            "one worker on one core": lambda: timed(render(32, "--size", "720p", "--jobs", 1), 1),
            "two workers on two": lambda: timed(render(32, "--size", "720p", "--jobs", 2), 2),
        }
        report(interleaved(rivals, 2), "s", ("one worker on one core", "two workers on two"))
        small = ("--size", "320x180", "--quality", "draft")
        lost_to_a_kill(render(60, *small, "--jobs", 2), film.with_name("film.mp4.chunks"))
        peaks = {}
        for minutes in (1, 10):
            peaks[minutes] = sum(measure(render(60 * minutes, *small, "--keep-chunks"))[:2])
            print(f"{minutes:2} minutes: peak memory {peaks[minutes]:.0f} MB; ", end="")
            print(
                f"with every chunk at hand, which leaves the serial part, {timed(render(60 * minutes, *small)):.1f} s"
            )
        print(f"memory, ten minutes / one: {peaks[10] / peaks[1]:.3f}")


if __name__ == "__main__":
    main()
