"""Peak memory and time for a 1080p still of rough terrains of several sizes. Each is drawn in a process of its own."""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from measuring import peak_megabytes, run

import replaykit as rk

SIDES = (257, 1025, 2049, 4097)


class Mountains:
    name, rules_version, tick_rate = "mountains", 1, 10

    def __init__(self, setup: rk.Setup) -> None:
        self._side = setup.options["side"]

    def step(self, commands: Sequence[rk.Command]) -> None: ...

    def state(self) -> dict[str, int]:
        return {"side": self._side}

    def stage(self) -> rk.Stage:
        x = np.linspace(-9, 9, self._side, dtype=np.float32)
        heights = sum(np.outer(np.sin(2.1**n * x + n), np.cos(1.9**n * x)) * (150 / 2**n) for n in range(7))
        return rk.Stage(terrain=rk.Terrain(heights, 4000 / self._side), sea_level=-60)

    def scene(self) -> list[rk.Actors]:
        return [rk.Actors("figure", [0], [(0, 300, 0)])]


def still(side: int) -> None:
    shot = {"fixed": {"position": [900, 700, 1700], "look_at": [0, 0, 0]}}
    with tempfile.TemporaryDirectory() as folder:
        with rk.Recorder(Path(folder, "a.rkr"), Mountains, options={"side": side}) as recorder:
            recorder.step([])
        began = time.perf_counter()
        rk.still(Path(folder, "a.rkr"), Path(folder, "a.png"), at=0, sim=Mountains, camera={"shots": [shot]})
    print(f"{side} by {side}: {peak_megabytes():5.0f} MB, {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        still(int(sys.argv[1]))
    else:
        print(*(run([sys.executable, __file__, str(side)]) for side in SIDES), sep="", end="")
