import numpy as np
import pytest

import replaykit as rk
from replaykit_sim import Skirmish


class Match:
    """A game, with the few things that every test here wants to do to it."""

    def __init__(self, seed=7, players=2, **options):
        self.setup = rk.Setup(seed, players, {"units": 300, **options})
        self.game = Skirmish(self.setup)

    def commands(self):
        return [command for player in range(self.setup.players) for command in self.game.bot(player)]

    def play(self, ticks):
        for _ in range(ticks):
            self.game.step(self.commands())
        return self

    def wait(self, ticks):
        for _ in range(ticks):
            self.game.step([])
        return self

    def order(self, player, kind, **args):
        command = rk.Command(player, kind, args)
        assert self.game.refuse(command) is None
        self.game.step([command])

    def send_all(self, player, place):
        self.order(player, "move", x=0, z=0, radius=400, to_x=round(place[0]), to_z=round(place[2]))

    def cues(self, kind):
        return next((cues for cues in self.game.cues() if cues.kind == kind), rk.Cues(kind, []))

    def actors(self, model):
        return next((actors for actors in self.game.scene() if actors.model == model), None)

    def army(self, team):
        soldiers = self.actors("figure")
        return soldiers.positions[soldiers.teams == team]

    def snapshot(self):
        return {name: value.copy() if np.ndim(value) else value for name, value in self.game.state().items()}

    def fingerprint(self):
        return {name: np.asarray(value).tobytes() for name, value in self.game.state().items()}

    def remove(self, team):
        """Take a team off the field for good, without ending the match."""
        state = self.snapshot()
        np.array_split(state["status"], self.setup.players)[team][:, 0] = 0
        state["points"][team] = (-1, -1, 0, 0, -1)
        self.game.restore(state)
        return self


@pytest.fixture(scope="session")
def match():
    return Match


@pytest.fixture(params=["highlands", "caldera", "atoll"])
def map_name(request):
    return request.param
