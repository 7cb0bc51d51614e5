"""Courier: a robot runs a parcel round a village, over crates and through coins.

    replaykit record -o run.rkr --sim courier.py:Courier --players 1
    replaykit render run.rkr --sim courier.py:Courier --camera trailer.yaml -o run.mp4

`--set laps=4` makes a longer run. The rules count in millimetres, so they play the same on every machine.
Only what is shown uses floats.
"""

import random

import numpy as np
import village

import replaykit as rk

LAP = round(village.LAP * 1000)
CRATES = [1000 * metres for metres in village.CRATES]
COINS = (6000, 8000, 10_000, 17_000, 25_000, 27_000, 36_000, 45_000, 47_000, 49_000, 58_000, 68_000, 70_000)
START_TICKS, CHEER_TICKS = 30, 75
TOP_SPEED, LEAP, GRAVITY = 170, 210, 17
HERO = 0


class Courier:
    name, rules_version, tick_rate = "courier", 1, 30

    def __init__(self, setup):
        self.tick = self.along = self.speed = self.height = self.climb = self.cheered = 0
        self.laps = setup.options.get("laps", 1)
        dice = random.Random(setup.seed)
        places = [each if each in CRATES else each + dice.randrange(-900, 900) for each in COINS]
        self.coins = [lap * LAP + each for lap in range(self.laps) for each in places]
        self.events = []

    @property
    def finished(self):
        return self.cheered >= CHEER_TICKS

    def step(self, commands):
        self.tick += 1
        self.events = []
        if any(command.kind == "jump" for command in commands) and not self.height:
            self.climb = LEAP
        self.height = max(self.height + self.climb, 0)
        self.climb = self.climb - GRAVITY if self.height else 0
        running = self.tick > START_TICKS and self.along < self.laps * LAP
        self.speed = min(self.speed + 9, TOP_SPEED) if running else max(self.speed - 14, 0)
        if self.height < 700 and any(0 < crate - self.along % LAP - self.speed < 600 for crate in CRATES):
            self.speed = 0
        self.along += self.speed
        self.cheered += self.along >= self.laps * LAP and not self.speed
        for coin in [each for each in self.coins if abs(each - self.along) < 400]:
            self.coins.remove(coin)
            self.events.append(coin)

    def bot(self, player):
        return [rk.Command(player, "jump", {})] if any(0 < crate - self.along % LAP < 2200 for crate in CRATES) else []

    def control(self, player, gesture):
        return [rk.Command(player, "jump", {})] if gesture.kind == "click" else []

    def state(self):
        return {name: value for name, value in vars(self).items() if name != "events"}

    def restore(self, state):
        vars(self).update(state)

    def stage(self):
        seconds = np.arange(48_000) / 48_000
        whirr = 0.1 * np.sin(2 * np.pi * 110 * seconds + 2 * np.sin(2 * np.pi * 220 * seconds))
        chime = 0.4 * np.sin(2 * np.pi * np.where(seconds < 0.07, 988, 1319) * seconds) * np.exp(-9 * seconds)
        return rk.Stage(
            models=village.models(),
            scenery=village.scenery(),
            teams=[rk.Team("Coins", (1, 0.42, 0.16))],
            cues={"motor": rk.CueStyle(sound=whirr), "coin": rk.CueStyle(sound=chime, effect="hit", interest=5)},
            floor=0,
            actor_size=1.6,
        )

    def scene(self):
        place, heading = village.on_lane([self.along / 1000])
        place[:, 1] = self.height / 1000 + 0.01
        clip = "jump" if self.height else "run" if self.speed else "cheer" if self.cheered else "idle"
        coins = [each for each in self.coins if each < self.along + LAP - 3000]
        return [
            rk.Actors("robot", [HERO], place, headings=heading, teams=0, names="Pip", clips=clip),
            rk.Actors("coin", coins, _coin_places(coins), headings=self.tick / 8),
            rk.Loops("motor", [HERO], volumes=0.3 + self.speed / TOP_SPEED, pitches=0.7 + self.speed / TOP_SPEED),
        ]

    def cues(self):
        return [rk.Cues("coin", _coin_places(self.events), teams=0)]

    def readouts(self):
        return {"Coins": self.laps * len(COINS) - len(self.coins)}


def _coin_places(coins):
    places, _ = village.on_lane(np.divide(coins, 1000))
    places[:, 1] = np.where(np.isin(np.mod(coins, LAP), CRATES), 2.1, 0.8)
    return places
