"""The whole `still` command, at 1080p and with a script, at three places in 30-minute matches."""

import tempfile
import time
from functools import partial
from itertools import cycle
from pathlib import Path

from measuring import interleaved, replaykit, report, run

BOXES = Path(__file__).with_name("boxes.py")
GAMES = {
    "skirmish": (["--seed", 7, "--players", 4, "--set", "units=5000"], []),
    "boxes": ([], ["--sim", f"{BOXES}:Boxes"]),
}
FIXED = "fixed: {position: [0, 120, 220], look_at: [0, 0, 0]}"
RIGS = {"skirmish": {"fixed": FIXED, "action": "orbit: action"}, "boxes": {"fixed": FIXED, "unit": "follow: {unit: 7}"}}
TIMES = ("2:07", "14:41", "28:19")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def still(game: str, script: Path, times: cycle) -> float:
            flags = [*GAMES[game][1], "--camera", script, "--at", next(times), "-o", f"{folder}/a.png"]
            began = time.perf_counter()
            run(replaykit("still", f"{folder}/{game}.rkr", *flags))
            return time.perf_counter() - began

        rivals = {}
        for game, (setup, sim) in GAMES.items():
            run(replaykit("record", "-o", f"{folder}/{game}.rkr", "--duration", "30:00", *setup, *sim))
            for name, rig in RIGS[game].items():
                (script := Path(folder, f"{name}.yaml")).write_text(f"shots: [{{{rig}}}]")
                rivals[f"{game}, {name}"] = partial(still, game, script, cycle(TIMES))
        interleaved(rivals, 1)  # the driver keeps compiled shaders on disk
        report(interleaved(rivals, 2 * len(TIMES)), "s")


if __name__ == "__main__":
    main()
