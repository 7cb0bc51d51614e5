"""How many of a match's twenty strongest moments the director shows, beside plain orbits at the same distance."""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import replaykit, run

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from judging import judge, plain_orbit, strongest_moments

MAPS = ("highlands", "caldera", "atoll")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(20, 30), metavar=("FIRST", "STOP"))
    print("seed  map        directed  orbit of all  orbit of action  frames underground  empty shots")
    for seed in range(*parser.parse_args().seeds):
        with tempfile.TemporaryDirectory() as folder:
            replay, kind = Path(folder, "a.rkr"), MAPS[seed % 3]
            run(replaykit("record", "-o", replay, "--seed", seed, "--players", 4, "--set", f"map={kind}"))
            moments = strongest_moments(replay)
            ours = judge(replay, None, moments)
            plain, led = (judge(replay, plain_orbit(each, ours.distance), moments).seen for each in ("all", "action"))
        print(
            f"{seed:4}  {kind:9}  {ours.seen:8}  {plain:12}  {led:15}  {ours.underground:18}  {ours.empty:11}",
            flush=True,
        )


if __name__ == "__main__":
    main()
