"""The peer's scene as a simulation: boxes that circle on a height grid. Its z is our y, and its y our -z."""

from collections.abc import Mapping, Sequence

import numpy as np

import replaykit as rk

CELLS, HALF_WIDTH, FPS = 96, 300.0, 60
BOX_SIZE = (1.0, 2.4, 0.6)
TEAMS = (rk.Team("Red", (1.0, 0.3, 0.2)), rk.Team("Blue", (0.3, 0.5, 1.0)))


def height(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return 18 * np.sin(x / 70) * np.cos(z / 55) + 9 * np.sin(x / 23 + 1) * np.sin(z / 31) + 30 - (x * x + z * z) / 2200


def camera(frames: int) -> dict[str, object]:
    orbit = {
        "around": [0, 20, 0],
        "radius": 170,
        "height": 90,
        "degrees": np.degrees(0.003 * frames),
        "fov": np.degrees(0.9),
    }
    return {"video": {"fps": FPS, "hud": False}, "shots": [{"duration": f"{frames} ticks", "orbit": orbit}]}


class Boxes:
    """It ticks once a frame, so that like the peer it works out every box afresh for each."""

    name, rules_version, tick_rate = "boxes", 1, FPS

    def __init__(self, setup: rk.Setup) -> None:
        rng, count = np.random.default_rng(0), setup.options.get("units", 5000)
        self.x, self.z = rng.normal(0, 70, count), rng.normal(0, 70, count)
        self.phase = rng.uniform(0, 2 * np.pi, count)
        self.tick = 0

    def step(self, commands: Sequence[rk.Command]) -> None:
        self.tick += 1

    def state(self) -> dict[str, int]:
        return {"tick": self.tick}

    def restore(self, state: Mapping[str, int]) -> None:
        self.tick = state["tick"]

    def stage(self) -> rk.Stage:
        ticks = np.linspace(-HALF_WIDTH, HALF_WIDTH, CELLS + 1)
        return rk.Stage(
            terrain=rk.Terrain(height(*np.meshgrid(ticks, ticks)), 2 * HALF_WIDTH / CELLS),
            teams=TEAMS,
            sun=(0.5, 0.7, 0.3),
        )

    def scene(self) -> list[rk.Actors]:
        heading = self.phase + 0.03 * self.tick
        x, z = self.x + 4 * np.sin(heading), self.z + 4 * np.cos(heading)
        places = np.column_stack([x, height(x, z) + BOX_SIZE[1] / 2, z])
        return [rk.Actors("box", np.arange(len(x)), places, headings=heading, scales=[BOX_SIZE], teams=self.x > 0)]
