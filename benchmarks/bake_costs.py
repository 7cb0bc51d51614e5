"""What baking adds to a skirmish, the memory that it takes, and the time of a seek. It needs Linux."""

import argparse
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measuring import interleaved, peak_megabytes, replaykit, report, run

from replaykit.replay import rewrite
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk

COARSE = 0.25
SEEKS = 20


def record(folder: str, seed: int, duration: str, units: int) -> Path:
    path = Path(folder, f"{seed}-{duration.replace(':', 'm')}.rkr")
    setup = ["--seed", seed, "--players", 4, "--set", f"units={units}", "--set", "length=1:00:00"]
    run(replaykit("record", "-o", path, "--duration", duration, *setup))
    return path


def baked_path(path: Path, tolerance: float | None) -> Path:
    return path.with_stem(f"{path.stem}-baked-{tolerance}")


def bake(path: Path, tolerance: float | None) -> None:
    rewrite.bake(Replay(path), baked_path(path, tolerance), tolerance=tolerance)


def read_through(path: Path) -> int:
    """Read every tick's actors and cues, as a film does. Return the sum of the counts of actors."""
    match, count = Match.open(Replay(path)), 0
    with match.playback() as playback:
        for reader in walk(playback, match.info, None, range(match.info.ticks + 1)):
            count += len(reader.actors().ids)
            reader.cues()
    return count


def peak_of(*arguments: object) -> float:
    return float(run([sys.executable, __file__, *map(str, arguments)]))


def seek_milliseconds(path: Path, dice: random.Random) -> float:
    """Each seek is to anywhere, on a playback that has just been made, and gives that tick's scene."""
    match, began = Match.open(Replay(path)), time.perf_counter()
    for _ in range(SEEKS):
        with match.playback() as playback:
            playback.seek(dice.randrange(match.info.ticks))
            playback.game.scene()
    return (time.perf_counter() - began) / SEEKS * 1000


def report_sizes(paths: list[Path]) -> None:
    for path in paths:
        rewrite.compact(path)  # as `bake` does, so that the difference is the bake alone
        for tolerance in (COARSE, None):
            bake(path, tolerance)
        added = [baked_path(path, each).stat().st_size - path.stat().st_size for each in (COARSE, None)]
        header, ticks = Replay(path).header, Replay(path).summary.ticks
        actors = read_through(baked_path(path, COARSE)) / (ticks + 1)
        print(
            f"seed {header.setup.seed}: {float(ticks / header.tick_rate):g} s of {actors:,.0f} actors on average; "
            f"adds {added[0] / 1e6:.2f} MB at {COARSE} m, and {added[1] / 1e6:.2f} MB by default",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=5000)
    parser.add_argument("--only", choices=["size", "memory", "seek"])
    parser.add_argument("--bake", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.bake or args.read:
        if args.bake:
            bake(args.bake, COARSE)
        else:
            read_through(args.read)
        print(peak_megabytes())
        return
    with tempfile.TemporaryDirectory() as folder:
        short = record(folder, 1, "3:00", args.units)
        if args.only in (None, "size"):
            report_sizes([short, *(record(folder, seed, "3:00", args.units) for seed in (2, 3))])
        if args.only in (None, "memory"):
            for name, path in {"3:00": short, "15:00": record(folder, 1, "15:00", args.units)}.items():
                baking, reading = peak_of("--bake", path), peak_of("--read", baked_path(path, COARSE))
                print(f"{name}: peak memory is {baking:.0f} MB to bake, and {reading:.0f} MB to read", flush=True)
        if args.only in (None, "seek"):
            rivals = {"its game": short}
            for tolerance in (COARSE, None):
                if not baked_path(short, tolerance).exists():
                    bake(short, tolerance)
                rivals[f"baked, tolerance {tolerance or 'by default'}"] = baked_path(short, tolerance)
            seeks = {name: partial(seek_milliseconds, path, random.Random(0)) for name, path in rivals.items()}
            report(interleaved(seeks, 5), "ms a seek")


if __name__ == "__main__":
    main()
