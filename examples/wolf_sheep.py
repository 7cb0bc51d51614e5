"""Mesa's wolf-sheep model, with its grass as a grid. docs/explaining.md has the commands that film it."""

import numpy as np
from mesa.examples.advanced.wolf_sheep.agents import GrassPatch, Sheep, Wolf
from mesa.examples.advanced.wolf_sheep.model import WolfSheep
from mesa.experimental.devs import ABMSimulator

import replaykit as rk


class Meadow:
    name, rules_version, tick_rate = "wolf-sheep", 1, 10

    def __init__(self, setup):
        self.model = WolfSheep(**setup.options, seed=setup.seed, simulator=ABMSimulator())

    def step(self, commands):
        self.model.simulator.run_for(1)

    def state(self):
        herds, grass = self.model.agents_by_type, np.zeros(self.model.grid.dimensions, bool)
        for patch in herds[GrassPatch]:
            grass[patch.cell.coordinate] = patch.fully_grown
        rows = [[(each.unique_id, *each.cell.coordinate) for each in herds[kind]] for kind in (Wolf, Sheep)]
        return {"grass": grass, "herds": [np.array(each, int).reshape(-1, 3) for each in rows]}

    def readouts(self):
        return {"Wolves": len(self.model.agents_by_type[Wolf]), "Sheep": len(self.model.agents_by_type[Sheep])}

    def stage(self):
        return rk.Stage(teams=[rk.Team("Wolves", (0.85, 0.15, 0.1)), rk.Team("Sheep", (0.1, 0.35, 0.9))], sky="studio")

    def scene(self):
        grass, herds = self.state().values()
        middle = (np.array(grass.shape) - 1) / 2
        yield rk.Grid(grass, colormap=["wheat", "yellowgreen"], center=(middle[1], 0, middle[0]), legend=False)
        for team, (ids, rows, columns) in enumerate(herd.T for herd in herds):
            places = np.column_stack([columns, np.full(len(ids), 0.55 - 0.35 * team), rows])
            yield rk.Actors("sphere", ids, places, scales=0.6 + 0.15 * team, teams=team, jumped=True)
