"""A game with scenery, clips, opacity and a loop. Its model is the file `arm.glb` in the current folder."""

from pathlib import Path

import numpy as np

import replaykit as rk


class Garden:
    """An arm begins to bend at tick 10, and a ghost of it fades in. Player 0 sees all but the cells past x = 4."""

    name, rules_version, tick_rate = "garden", 1, 10

    def __init__(self, setup):
        self.tick = 0

    def step(self, commands):
        self.tick += 1

    def bot(self, player):
        return []

    def state(self):
        return {"tick": self.tick}

    def restore(self, state):
        self.tick = state["tick"]

    def stage(self):
        hedge = rk.Actors("box", [0, 0], [(-3, 1, -2), (7, 1, -2)], scales=2, colors=(0, 1, 0))
        hum = rk.CueStyle(sound=0.2 * np.sin(np.arange(4800) * 2 * np.pi / 48))
        return rk.Stage(models={"arm": Path("arm.glb")}, scenery=[hedge], cues={"hum": hum}, sky="studio", floor=0)

    def arms(self):
        clips, opacities = ["bend" if self.tick >= 10 else None, "bend"], [1, min(self.tick / 40, 1)]
        return rk.Actors("arm", [0, 1], [(0, 0, 0), (2, 0, 0)], clips=clips, opacities=opacities, names=["Ann", "Bo"])

    def scene(self):
        return [self.arms(), rk.Actors("capsule", [2], [(6, 1, 1)], scales=(1, 2, 1)), rk.Loops("hum", [2])]

    def view(self, player):
        return rk.View(1, np.tile(np.arange(20) < 14, (20, 1)), [self.arms()], self.scene()[1:2])
