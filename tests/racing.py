"""Small games for moving cameras and the director: a race, a duel, a walking robot and a board."""

import math

import numpy as np

import replaykit as rk
from games import Restorable

STRAIGHT, BEND = 30, 6
LAP = 2 * STRAIGHT + math.tau * BEND
NAMES = ["Ann", "Bo", "Zoë"]
CAR = (1.4, 1, 2.6)


def on_track(along, aside=0):
    """Return the place so far round an oval, which runs along z, and the heading there."""
    half, rest = divmod(along % LAP, LAP / 2)
    turned, radius = max(rest - STRAIGHT, 0) / BEND, BEND + aside
    x, z = -radius * math.cos(turned), min(rest, STRAIGHT) - STRAIGHT / 2 + radius * math.sin(turned)
    return ((-x, 0.5, -z) if half else (x, 0.5, z)), turned + math.pi * half


class Race(Restorable):
    """Ann leads at 12 m/s, until Bo passes her at 10 s and wins at 22 s. Zoë trails, and blows up at 5 s."""

    name, tick_rate = "race", 20

    def distances(self):
        t = self.tick / 20
        return [10 + 12 * t, 13 * t, 11.5 * t - 8]

    @property
    def winner(self):
        return 1 if self.tick >= 440 else None

    def lead_actor(self):
        return 10 + int(np.argmax(self.distances()))

    def places(self):
        return zip(*map(on_track, self.distances(), (-1, 1, 0)), strict=True)

    def scene(self):
        places, headings = self.places()
        return [rk.Actors("box", [10, 11, 12], places, headings=headings, scales=[CAR], teams=[0, 1, 2], names=NAMES)]

    def cues(self):
        places, _ = self.places()
        return [rk.Cues("explosion", [places[2]], teams=2, strengths=0.5)] if self.tick == 100 else []

    def stage(self):
        return rk.Stage(teams=["Red", "Blue", "Gold"], scenery=self.scenery())

    def scenery(self):
        return []


class WalledRace(Race):
    """A wall runs down the middle of the oval, and its first straight goes through a low tunnel."""

    def scenery(self):
        return [rk.Actors("box", [0, 1], [(0, 3, 0), (-6, 2.1, 0)], scales=[(2, 6, 28), (10, 0.6, 16)])]


class Duel(Restorable):
    """Two fighters circle each other, and land a blow every three seconds."""

    name = "duel"

    def places(self):
        angle, gap = self.tick / 37, 1.6 + 0.7 * math.sin(self.tick / 4.8)
        return [(side * gap * math.sin(angle), 0, side * gap * math.cos(angle)) for side in (-1, 1)]

    def scene(self):
        facings = self.tick / 37 + np.array([0, math.pi])
        return [rk.Actors("figure", [0, 1], self.places(), headings=facings, scales=1.8, teams=[0, 1])]

    def cues(self):
        return [rk.Cues("hit", [self.places()[self.tick % 4 // 2]])] if self.tick % 30 == 22 else []


class Snake(Restorable):
    """A robot of twenty joined parts, which winds along."""

    name = "snake"

    def scene(self):
        along = 0.137 * self.tick - 0.3 * np.arange(20)
        return [rk.Actors("sphere", range(20), np.column_stack([along, np.full(20, 0.2), np.sin(along)]), scales=0.4)]


class Board(Restorable):
    """Pieces appear on a board of 9 by 9 tiles, and now and then one is taken."""

    name, tick_rate, up = "board", 2, "y"

    def at(self, cells, height):
        x, z = np.array(cells) % 9 - 4, np.array(cells) // 9 - 4
        return np.column_stack([x, np.full(len(x), height), z] if self.up == "y" else [x, z, np.full(len(x), height)])

    def scene(self):
        played, thin = np.arange(self.tick + 1) * 7 % 81, (0.95, 0.1, 0.95) if self.up == "y" else (0.95, 0.95, 0.1)
        return [
            rk.Actors("box", range(81), self.at(range(81), 0.05), scales=thin),
            rk.Actors(
                "cylinder", 100 + played, self.at(played, 0.15), scales=np.multiply([thin], 0.8), teams=played % 2
            ),
        ]

    def cues(self):
        return [rk.Cues("capture", self.at([self.tick * 7 % 81], 0.2))] if self.tick % 25 == 20 else []

    def stage(self):
        return rk.Stage(up=self.up)
