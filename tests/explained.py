"""Games that draw, and ways to look at their pictures."""

import numpy as np

import replaykit as rk
from games import Restorable, Walkers, record

TOP = {"top": {"of": [0, 0, 0], "span": 18}}
"""At 320 by 180, a metre is ten pixels, with x to the right and z down."""


class Explained(Walkers):
    """Walkers with one drawing of each kind, and readouts of each kind."""

    name = "explained"

    def scene(self):
        (actors,) = super().scene()
        heat = np.add.outer(np.arange(4), np.arange(6)) + self.tick
        return [
            actors,
            rk.Grid(heat, cell_size=2, center=(0, 0.01, -4), layer="heat"),
            rk.Labels([self.tick] * len(actors), actors.positions, ids=actors.ids, sizes=60, layer="ticks"),
            rk.Lines([[(0, 1, 0), actors.positions[0]]], ids=[0], widths=9, arrows=True, layer="ways"),
        ]

    def readouts(self):
        return {"Red": self.tick, "ε": self.tick / 1e6, "mood": "calm" if self.tick < 50 else "=cross"}


class ExplainedWithoutRestore(Explained):
    restore = None


class Runner(Restorable):
    """One box, which goes along x at `seed` metres a second, and jumps to z = 5 at tick 20."""

    name = "runner"

    def scene(self):
        place = (self.setup.seed * self.tick / 10 - 8, 0.5, 5 * (self.tick >= 20))
        return [rk.Actors("box", [7], [place], colors=(1, 0, 0), names=["Ann"], jumped=self.tick == 20)]

    def stage(self):
        return rk.Stage(floor=0, actor_size=1)

    def readouts(self):
        return {"x": self.setup.seed * self.tick / 10}


def game_of(scene, **stage):
    """Return a game whose scene is a function of its tick."""
    methods = {"scene": lambda self: scene(self.tick), "stage": lambda _: rk.Stage(**{"actor_size": 1} | stage)}
    return type("Drawn", (Restorable,), methods)


def picture(replay, game, at=0, video=None, size="320x180", **shot):
    """Return a frame on black, with no scores, from above unless the shot has another rig."""
    rig = {} if shot.keys() & {"fixed", "overview", "card", "follow"} else TOP
    script = {"video": {"background": "black", "hud": False} | (video or {}), "shots": [rig | shot]}
    return np.asarray(rk.image(replay, at=at, sim=game, camera=script, size=size)).astype(int)


def drawing(scene, at=0, stage=None, **shot):
    game = game_of(scene if callable(scene) else lambda _: scene, **stage or {})
    return picture(record("drawn.rkr", game, 4, overwrite=True), game, at, **shot)


def where(pixels, color, within=40):
    return np.abs(pixels - color).max(axis=2) <= within


def box_of(mask):
    """Return the left, top, right and bottom of some pixels."""
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def middle_of(mask):
    left, top, right, bottom = box_of(mask)
    return (left + right) / 2, (top + bottom) / 2
