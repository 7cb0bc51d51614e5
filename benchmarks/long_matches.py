"""A two-hour skirmish against a ten-minute one, and replaykit's own cost for a tick. It needs Linux."""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import interleaved, peak_megabytes, replaykit, report, run

import replaykit as rk
from replaykit.replay.describe import summarise
from replaykit.replay.reader import Replay

TRIVIAL_TICKS = 100_000


class Trivial:
    name, rules_version, tick_rate = "trivial", 1, 60

    def __init__(self, setup: rk.Setup) -> None:
        self.x = self.y = 0

    def step(self, commands: list[rk.Command]) -> None:
        self.x += 1
        self.y += len(commands)

    def state(self) -> dict[str, int]:
        return {"x": self.x, "y": self.y}


def milliseconds(work: Callable[[], object], times: int) -> float:
    began = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - began) / times * 1000


def seek(path: Path, dice: random.Random) -> None:
    with rk.Playback(path) as playback:
        playback.seek(dice.randrange(playback.ticks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=5000)
    parser.add_argument("--peak", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peak:
        assert rk.verify(args.peak)
        print(peak_megabytes())
        return
    with tempfile.TemporaryDirectory() as folder:
        paths = {length: Path(folder, f"{number}.rkr") for number, length in enumerate(("2:00:00", "10:00"))}
        for length, path in paths.items():
            run(
                replaykit(
                    "record",
                    "-o",
                    path,
                    "--players",
                    4,
                    "--duration",
                    length,
                    "--set",
                    "length=3:00:00",
                    "--set",
                    f"units={args.units}",
                )
            )
        seek(paths["10:00"], dice := random.Random(0))
        measures = {
            "info, ms": (5, lambda path: milliseconds(lambda: summarise(Replay(path)), 200)),
            "open and seek, ms": (3, lambda path: milliseconds(partial(seek, path, dice), 10)),
            "verify's peak memory, MB": (1, lambda path: float(run([sys.executable, __file__, "--peak", str(path)]))),
        }
        for name, (rounds, measure) in measures.items():
            report(
                interleaved({length: partial(measure, path) for length, path in paths.items()}, rounds),
                name,
                tuple(paths),
            )

        with rk.Recorder(trivial := Path(folder, "trivial.rkr"), Trivial) as recorder:
            for tick in range(TRIVIAL_TICKS):
                recorder.step([rk.Command(0, "go")] if tick % 10 == 0 else [])
        rates = [TRIVIAL_TICKS / milliseconds(partial(rk.verify, trivial, Trivial), 1) for _ in range(5)]
        assert rk.verify(trivial, Trivial).ticks == TRIVIAL_TICKS
        report({"a trivial game verifies": rates}, "thousand ticks a second")


if __name__ == "__main__":
    main()
