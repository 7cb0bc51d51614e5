"""The tutorial's game. See docs/simulations.md."""

import random

import replaykit as rk

WIDTH, DEPTH, PADDLE = 1200, 700, 150  # in millimetres, from the middle


class Pong:
    name = "pong"
    rules_version = 1  # raise it when the same commands would play differently
    tick_rate = 30

    def __init__(self, setup):
        self.ball = [0, 0, 40, random.Random(setup.seed).randrange(9, 30)]  # x, z, and their speeds
        self.paddles = [0, 0]
        self.scores = [0, 0]
        self.event = None

    def step(self, commands):
        for command in commands:
            self.paddles[command.player] += max(-22, min(22, command.args["by"]))
        x, z, dx, dz = self.ball
        x, z, self.event = x + dx, z + dz, None
        if abs(z) > DEPTH:
            dz = -dz if z * dz > 0 else dz
        if abs(x) >= WIDTH:
            side = int(x > 0)
            if abs(z - self.paddles[side]) <= PADDLE:
                self.event = ("hit", x, z, side)
                dx, dz = -dx, dz + (z - self.paddles[side]) // 8 + 5
            else:
                self.event = ("explosion", x, z, side)
                self.scores[1 - side] += 1
                x, dx, dz = 0, -dx, dz // 2
        self.ball = [x, z, dx, dz]

    def state(self):
        return {"ball": self.ball, "paddles": self.paddles, "scores": self.scores}

    def bot(self, player):
        return [rk.Command(player, "move", {"by": self.ball[1] - self.paddles[player]})]

    def refuse(self, command):
        if command.player > 1 or type(command.args.get("by")) is not int:
            return "the two players move `by` a whole number"
        return None

    def scene(self):
        paddles = [(side * (WIDTH + 80) / 1000, 0.06, z / 1000) for side, z in zip((-1, 1), self.paddles, strict=True)]
        ball = [(self.ball[0] / 1000, 0.05, self.ball[1] / 1000)]
        served = self.event is not None and self.event[0] == "explosion"
        return [
            rk.Actors("box", [0, 1], paddles, scales=(0.06, 0.12, 0.3), teams=[0, 1]),
            rk.Actors("sphere", [2], ball, scales=0.1, jumped=served),
        ]

    def cues(self):
        if self.event is None:
            return []
        kind, x, z, side = self.event
        return [rk.Cues(kind, [(x / 1000, 0.05, z / 1000)], teams=side, strengths=0.4)]

    def readouts(self):
        return {"Left": self.scores[0], "Right": self.scores[1]}

    def stage(self):
        return rk.Stage(teams=["Left", "Right"], sky="night")
