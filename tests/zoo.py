"""Small games, each broken in one way. `EXPECTED` has what selftest must say of each."""

import ctypes
import math
import os
import random
import time
from typing import ClassVar

import numpy as np

import replaykit as rk


class Sound:
    name, rules_version, tick_rate = "zoo", 1, 10

    def __init__(self, setup):
        self.tick, self.score = 0, 0
        self.dice = random.Random(setup.seed)

    def step(self, commands):
        self.tick += 1
        self.score += self.dice.randrange(1000) + len(commands) + self.extra()

    def extra(self):
        return 0

    def state(self):
        return {"tick": self.tick, "score": self.score, "dice": np.array(self.dice.getstate()[1])}

    def restore(self, state):
        self.tick, self.score = state["tick"], state["score"]
        self.dice.setstate((3, tuple(state["dice"].tolist()), None))

    def bot(self, player):
        return [rk.Command(player, "poke")] if self.tick % 7 == player else []

    def scene(self):
        return [rk.Actors("box", [0], [(self.tick, 0, 0)])]


class Floating(Sound):
    def state(self):
        return super().state() | {"speed": [{"x": self.tick / 3}]}


class SortedSets(Sound):
    def extra(self):
        return len(sorted({"a", "bb", "ccc"})[0])

    def state(self):
        return super().state() | {"names": {"a", "bb", "ccc"}}


class Unseeded(Sound):
    def extra(self):
        return random.getrandbits(40) if self.tick == 30 else 0


class Clock(Sound):
    def extra(self):
        return int(time.time()) if self.tick == 30 else 0


class HashOrder(Sound):
    def extra(self):
        return int("".join(set("123456789"))) if self.tick == 30 else 0


class ClassAttribute(Sound):
    seen: ClassVar = []

    def extra(self):
        self.seen += [1] if self.tick == 30 else []
        return len(self.seen) if self.tick == 30 else 0


class GlobalGenerator(Sound):
    restore = None

    def __init__(self, setup):
        super().__init__(setup)
        random.seed(setup.seed)

    def extra(self):
        return random.getrandbits(40) if self.tick == 30 else 0


class ForgetsAField(Sound):
    def restore(self, state):
        super().restore(state | {"score": 0})


class HiddenCache(Sound):
    """Its restored state looks equal, and goes wrong only long after."""

    cache = 0

    def extra(self):
        self.cache += self.tick == 30
        return self.cache if self.tick == 190 else 0


class ForgetsAMoment(Sound):
    """What it leaves out of its state matters for two ticks."""

    fuse = 0

    def extra(self):
        self.fuse = 3 if self.tick == 170 else max(self.fuse - 1, 0)
        return self.fuse == 1


class KeepsACache(Sound):
    """It is sound, since restore() is called only on a new instance."""

    ahead = None

    def extra(self):
        value = self.ahead or self.tick
        self.ahead = self.tick + 1
        return value

    def restore(self, state):
        if self.ahead:
            os.abort()
        super().restore(state)


class UsesLibm(Sound):
    def extra(self):
        return hash(tuple(math.exp(n / 997) * math.sin(n) for n in range(20_000))) if self.tick == 30 else 0


class SceneMeddles(Sound):
    def scene(self):
        self.score += self.tick == 30
        return []


class CuesMeddle(Sound):
    def cues(self):
        self.score += self.tick == 30
        yield from ()


class BotMeddles(Sound):
    """Its bot changes nothing that state() shows, until the next step."""

    mood = 0

    def bot(self, player):
        self.mood += self.tick == 29
        return []

    def extra(self):
        return self.mood


class ViewMeddles(Sound):
    def view(self, player):
        self.score += self.tick == 30 and player == 1


class Undrawable(Sound):
    def readouts(self):
        return {"score": self.score if self.tick < 30 else None}

    def scene(self):
        return [rk.Actors("box" if self.tick < 40 else "bocks", [0], [(0, 0, 0)])]

    def cues(self):
        return [rk.Cues("kaboom", [(0, 0, 0)])] if self.tick == 50 else []

    def picture(self):
        return np.zeros((4, 4, 3), np.uint8) if self.tick < 60 else [[0], [0, 0]]


class Raises(Sound):
    def extra(self):
        return 1 // (self.tick - 30) * 0


class CannotSayIfOver(Sound):
    @property
    def finished(self):
        return self.tick >= 30 and 1 / 0


class Segfaults(Sound):
    def extra(self):
        # Windows would turn a fault inside a call through ctypes into an exception.
        return ctypes.c_int.from_address(8).value if self.tick == 30 else 0


class Hangs(Sound):
    def extra(self):
        return time.sleep(600) if self.tick == 30 else 0


class Exits(Sound):
    def extra(self):
        return os._exit(0) if self.tick == 30 else 0


class Chatters(Sound):
    def extra(self):
        print("tick", self.tick)
        return 0


EXPECTED = {
    "Unseeded": ("unseeded", None, 30),
    "Clock": ("unseeded", None, 30),
    "HashOrder": ("hash_order", None, 30),
    "ClassAttribute": ("leak", None, 30),
    "GlobalGenerator": ("leak", None, 30),
    "ForgetsAField": ("restore", None, 1),
    "HiddenCache": ("restore", None, 190),
    "ForgetsAMoment": ("restore", None, 172),
    "SceneMeddles": ("observer", "scene", 30),
    "CuesMeddle": ("observer", "cues", 30),
    "BotMeddles": ("observer", "bot", 30),
    "ViewMeddles": ("observer", "view", 30),
}
