"""How skirmish's cost a tick grows with its armies, and how long its first compile takes.

Run it with `python benchmarks/skirmish_scaling.py`. Times are the process's CPU time in `step` alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import replaykit as rk
from replaykit_sim import Skirmish

SIZES = (5000, 131_072)
PLAYERS = 4
TURN_TICKS = 100  # the sizes take turns, so that a busy spell on the machine slows both

START = """
import time, replaykit as rk
from replaykit_sim import Skirmish
Skirmish(rk.Setup(0, 2)).step([])
print(time.process_time())
"""


def play(game: Skirmish, ticks: int) -> float:
    """Let bots play, and return the seconds spent stepping."""
    seconds = 0.0
    for _ in range(ticks):
        commands = [command for player in range(PLAYERS) for command in game.bot(player)]
        start = time.process_time()
        game.step(commands)
        seconds += time.process_time() - start
    return seconds


def start_up(cache: str) -> float:
    """Return the seconds that a new process takes to play its first tick."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    return float(subprocess.check_output([sys.executable, "-c", START], env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10, help="of each match (default: 10)")
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()

    games = [Skirmish(rk.Setup(args.seed, PLAYERS, {"units": units})) for units in SIZES]
    ticks = args.minutes * 60 * Skirmish.tick_rate
    turns = [[play(game, TURN_TICKS) for game in games] for _ in range(ticks // TURN_TICKS)]
    costs = [sum(seconds) / ticks for seconds in zip(*turns, strict=True)]
    for units, cost in zip(SIZES, costs, strict=True):
        print(f"{units:>7,} units: {cost * 1000:6.3f} ms a tick, {1 / (cost * Skirmish.tick_rate):.0f}x real time")
    print(f"ratio: {costs[1] / costs[0]:.1f}, for {SIZES[1] / SIZES[0]:.1f} times the units")

    with tempfile.TemporaryDirectory() as cache:
        print(f"first start, compiling: {start_up(cache):.1f} s")
        print(f"later starts: {start_up(cache):.1f} s")


if __name__ == "__main__":
    main()
