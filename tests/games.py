"""Small simulations for the tests."""

import math
import os
import sys
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path

import numpy as np

import replaykit as rk


class Counter:
    """The least that records and verifies."""

    name = "counter"
    rules_version = 1
    tick_rate = 10

    def __init__(self, setup):
        self.setup = setup
        self.tick = 0
        self.total = setup.seed
        self.cells = np.zeros(8, np.int32)

    def step(self, commands):
        self.tick += 1
        self.cells[self.tick % 8] += self.tick
        for command in commands:
            self.total = self.total * 3 % 1_000_003 + command.args["n"] + command.player

    def state(self):
        return {"tick": self.tick, "total": self.total, "cells": self.cells}

    def bot(self, player):
        return [rk.Command(player, "add", {"n": self.tick})] if self.tick % 4 == player else []


class Restorable(Counter):
    def restore(self, state):
        self.tick, self.total, self.cells = state["tick"], state["total"], state["cells"]


class Changed(Restorable):
    """The same name and version, with a rule that differs from tick 57."""

    def step(self, commands):
        super().step(commands)
        if self.tick == 57:
            self.cells[3] += 1


class Crashing(Restorable):
    def step(self, commands):
        super().step(commands)
        if self.tick == 23:
            raise ZeroDivisionError("the planted fault")


class Swatches(Restorable):
    """Draws itself: four colours, of which the last counts ticks."""

    name = "swatches"
    COLORS = ((200, 30, 40), (20, 180, 60), (30, 60, 220))

    def picture(self):
        picture = np.zeros((90, 160, 3), np.uint8)
        picture[:45, :80], picture[:45, 80:], picture[45:, :80] = self.COLORS
        picture[45:, 80:] = self.tick * 10 % 250
        return picture


class Smudged(Changed, Swatches):
    """Swatches with the rule that differs."""


class Beeper(Restorable):
    """Is white for one tick, and beeps then, at the ticks in its options."""

    name = "beeper"
    BEEP = 0.5 * np.sin(np.arange(2400) * math.tau * 1000 / 48_000)

    def picture(self):
        return np.full((16, 16, 3), 255 * (self.tick in self.setup.options["at"]), np.uint8)

    def stage(self):
        return rk.Stage(cues={"beep": rk.CueStyle(sound=self.BEEP)})

    def cues(self):
        return [rk.Cues("beep", [(0, 0, 0)])] if self.tick in self.setup.options["at"] else []


class Walkers(Restorable):
    """Figures on a floor. Unit 0 walks along x with a jitter, 1 dies at tick 40, and 2 teleports at tick 40."""

    name = "walkers"

    def scene(self):
        t = self.tick / 10
        jitter = 0.3 * (-1) ** self.tick
        rows = {0: (2 * t, 0, jitter), 1: (-5, 0, t), 2: (10 + 60 * (self.tick >= 40), 0, -10), 3: (0, 0, 15)}
        if self.tick >= 40:
            del rows[1]
        jumped = [unit == 2 and self.tick == 40 for unit in rows]
        teams = [unit % 2 for unit in rows]
        return [
            rk.Actors(
                "figure", list(rows), list(rows.values()), headings=math.pi / 2, scales=1.8, teams=teams, jumped=jumped
            )
        ]

    def stage(self):
        return rk.Stage(teams=["Red", "Blue"])

    def cues(self):
        return [rk.Cues("explosion", [(20, 0, 20)])] if self.tick % 20 == 10 else []


class Hill(Walkers):
    """The same on an island with one steep hill, at x = -30."""

    name = "hill"

    def stage(self):
        z, x = (np.mgrid[:65, :65] - 32) * 4.0
        heights = 40 * np.exp(-((x + 30) ** 2 + z**2) / 150) - np.maximum(np.hypot(x, z) - 95, 0) / 2
        return rk.Stage(terrain=rk.Terrain(heights, 4), sea_level=-2, teams=["Red", "Blue"])


class Wandering(Hill):
    def __init__(self, setup):
        super().__init__(setup)
        if Path("game").is_dir():
            os.chdir("game")


class Steered(Hill):
    def control(self, player, gesture):
        return []


class Forgetful(Walkers):
    """The same with no `restore`."""

    restore = None


class Fast(Restorable):
    tick_rate = Fraction(200, 3)


class Showcase(Restorable):
    """Every model and every effect, on a small island. It is what the reference images show."""

    name = "showcase"

    def stage(self):
        z, x = (np.mgrid[:41, :41] - 20) * 3.0
        heights = 2 + 22 * np.exp(-((x + 22) ** 2 + (z + 26) ** 2) / 170) - np.maximum(np.hypot(x, z) - 38, 0) * 0.7
        wedge = rk.Model(
            [(-1, 0, -1), (1, 0, -1), (0, 0, 2), (0, 3, 0)],
            [(0, 3, 1), (1, 3, 2), (2, 3, 0)],
            colors=(0.2, 0.2, 0.25),
            tints=(0, 1, 0),
            glows=(0, 1, 0),
        )
        return rk.Stage(terrain=rk.Terrain(heights, 3), sea_level=0, teams=["Red", "Blue"], models={"wedge": wedge})

    def scene(self):
        ids = np.arange(60)
        teams = ids % 2
        places = np.column_stack([(teams * 2 - 1) * (6 + ids // 20 * 1.6), np.full(60, 2), ids // 2 % 10 * 1.5 - 4])
        headings = (0.5 - teams) * math.pi
        solids = ["box", "sphere", "cone", "cylinder"]
        return [
            rk.Actors(
                "figure", ids, places, headings=headings, scales=1.8, teams=teams, phases=ids / 7 + self.tick / 5
            ),
            *(rk.Actors(name, [100 + n], [(4 * n - 6, 3.2, -9)], scales=2.4, teams=n) for n, name in enumerate(solids)),
            rk.Actors("wedge", [200], [(12, 2, -9)], teams=1),
        ]

    def cues(self):
        lanes = np.arange(4) * 3.0 - 2
        starts, ends = (np.column_stack([np.full(4, x), np.full(4, 3.2), lanes]) for x in (-5, 5))
        cues = {
            1: [rk.Cues("explosion", [(14, 2, 16)])],
            12: [rk.Cues("death", [(-3, 2, 11)], teams=0), rk.Cues("capture", [(20, 2, -16)], teams=1)],
            14: [
                rk.Cues("throw", [(-6, 3, 0)], ends=[(8, 2, 2)], teams=0),
                rk.Cues("order", [(0, 2, 0)], ends=[(-14, 2, 12)], teams=0),
            ],
            18: [rk.Cues("explosion", [(1, 2, -2)], strengths=0.7), rk.Cues("spawn", [(4, 2, 12)], teams=1)],
            19: [rk.Cues("shot", starts, ends=ends, teams=0, offsets=np.arange(4) / 6), rk.Cues("hit", ends, teams=0)],
        }
        return cues.get(self.tick, [])

    def readouts(self):
        return {"Red": self.tick, "Blue": 1234}


class Maze(Restorable):
    """Player 0 sees the cells within 8 m of the origin each way. A stranger walks across them."""

    name = "maze"
    VISIBLE = np.pad(np.ones((16, 16), bool), 12)

    def actors(self):
        """Return the rows of id, x and z of player 0's actors, and of the rest."""
        return [(0, 0.5, 0.5)], [(7, -15.5 + self.tick / 5, 2.5)]

    def batches(self):
        return [
            [rk.Actors("figure", [row[0] for row in rows], [(x, 0, z) for _, x, z in rows], teams=team)]
            for team, rows in enumerate(self.actors())
        ]

    def scene(self):
        return [batch for side in self.batches() for batch in side]

    def view(self, player):
        return rk.View(1, self.VISIBLE, *self.batches())


def record(path, game, ticks=100, *, marks=(), **setup):
    """Record a match of two bots."""
    with rk.Recorder(path, game, **{"seed": 5, "players": 2, **setup}) as recorder:
        for _ in range(ticks):
            recorder.step([command for player in (0, 1) for command in recorder.sim.bot(player)])
            for name in (name for name, tick in dict(marks).items() if tick == recorder.ticks):
                recorder.mark(name)
    return path


def interruptions():
    """Yield context managers that stop their block as Ctrl-C does, each at a later line of the recording code."""
    watched = ("writer.py", "journal.py", "record_order.py", "episode_file.py", "recorder.py")
    has_struck = True

    @contextmanager
    def at(lines_left):
        def trace(frame, event, _):
            nonlocal lines_left, has_struck
            if not frame.f_code.co_filename.endswith(watched):
                return None
            lines_left -= event == "line"
            if lines_left < 0:
                has_struck = True
                raise KeyboardInterrupt
            return trace

        with suppress(KeyboardInterrupt):
            sys.settrace(trace)
            try:
                yield
            finally:
                sys.settrace(None)

    for line in count():
        if not has_struck:
            return
        has_struck = False
        yield at(line)
