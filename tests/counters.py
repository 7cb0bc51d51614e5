"""A tiny game, to which a test of fuzzing adds its own fault."""

import textwrap
from pathlib import Path

GAME = """
import ctypes, random, time
import replaykit as rk

class Game:
    name, rules_version, tick_rate = "counter", 1, 10
    def __init__(self, setup):
        self.setup, self.tick, self.total, self.hidden = setup, 0, 0, 0
    def step(self, commands):
        self.tick += 1
        for command in commands:
            self.obey(command)
    def obey(self, command):
        pass
    def state(self):
        return {"tick": self.tick, "total": self.total}
    def restore(self, state):
        self.tick, self.total = state["tick"], state["total"]
"""

FRAIL = """
def bot(self, player):
    return [rk.Command(player, "add", {"n": self.tick})]
def obey(self, command):
    self.total += 1 // (self.tick % 7)
"""
"""It crashes on any command at every seventh tick. The golden find is of this game."""


def game_with(body, name="game"):
    """Return a game that takes any command, and whose class ends with these lines."""
    Path(f"{name}.py").write_text(GAME + textwrap.indent(body, "    "))
    return f"{name}.py:Game"
