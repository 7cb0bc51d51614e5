"""What a ten-minute, 5,000-unit match costs to store and to verify, beside the game's bare `step` loop."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

from measuring import interleaved, replaykit, report, run

import replaykit as rk
from replaykit.replay.reader import Replay
from replaykit_sim import Skirmish

MATCH = ["--seed", "7", "--players", "4", "--duration", "10:00", "--set", "units=5000"]
SECONDS = 600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        full, lean = Path(folder, "full.rkr"), Path(folder, "lean.rkr")
        run(replaykit("record", "-o", full, *MATCH))
        run(replaykit("record", "-o", lean, *MATCH, "--no-keyframes"))
        print(f"{full.stat().st_size / 1e3:,.0f} KB with keyframes, {lean.stat().st_size / 1e3:,.0f} KB without")
        replay = Replay(full)
        letters = [commands for commands, _ in replay.steps()][1:]

        def bare() -> float:
            began = time.process_time()
            game = Skirmish(replay.header.setup)
            for commands in letters:
                game.step(commands)
            return time.process_time() - began

        def verify(path: Path) -> float:
            began = time.process_time()
            assert rk.verify(path)
            return time.process_time() - began

        Skirmish(replay.header.setup).step([])
        rivals = {"step loop": bare, "verify": partial(verify, full), "with no keyframes": partial(verify, lean)}
        results = interleaved(rivals, rounds)
        report(results, "s of one core", ("verify", "step loop"), ("with no keyframes", "step loop"))
        report({"verify": [SECONDS / seconds for seconds in results["verify"]]}, "times real time")


if __name__ == "__main__":
    main()
