import os
import subprocess
import sys

import numpy as np
import pytest

import replaykit as rk

MOVE = {"x": 0, "z": 0, "radius": 200, "to_x": 10, "to_z": 10}


@pytest.mark.parametrize(
    ("player", "kind", "args", "reason"),
    [
        (2, "move", MOVE, "no player 2"),
        (-1, "move", MOVE, "no player"),
        ("0", "move", MOVE, "no player"),
        (0, "dance", {}, "choose from move"),
        (0, ["move"], {}, "no command"),
        (0, "move", None, "move takes x, z"),
        (0, "move", {"x": 0}, "move takes"),
        (0, "move", {**MOVE, 3: 1}, "move takes"),
        (0, "move", {**MOVE, "to_x": 10_000}, "to_x must be"),
        (0, "move", {**MOVE, "radius": 0}, "radius"),
        (0, "move", {**MOVE, "x": 1 << 20_000}, "huge"),
        (0, "move", {**MOVE, "x": float("nan")}, "whole number"),
        (0, "move", {**MOVE, "x": True}, "whole number"),
        (0, "move", {**MOVE, "x": np.arange(2)}, "whole number"),
        (0, "rally", {"point": 1, "x": 0, "z": 0}, "does not hold"),
        (0, "rally", {"point": -1, "x": 0, "z": 0}, "point must be"),
        (0, "airstrike", {"x": 0, "z": 0}, "ready in"),
        (0, "surrender", {"really": 1}, "no arguments"),
    ],
)
def test_a_bad_command_is_refused_and_has_no_effect(match, player, kind, args, reason):
    played, command = match(), rk.Command(player, kind, args)
    assert reason in played.game.refuse(command)
    played.game.step([command])
    assert played.fingerprint() == match().wait(1).fingerprint()


def test_a_flood_of_commands_is_cut_short_but_a_surrender_in_it_counts(match):
    played = match()
    flood = [rk.Command(0, "move", {**MOVE, "to_x": n % 300 - 150}) for n in range(5000)]
    played.game.step([*flood, rk.Command(0, "surrender")])
    assert len(played.cues("order")) == 16
    assert played.game.winner == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.pop("duty"),
        lambda state: state.update(extra=1),
        lambda state: state.update(tick=-1),
        lambda state: state.update(tick=1.0),
        lambda state: state.update(target=state["target"][1:]),
        lambda state: state.update(target=state["target"].tolist()),
        lambda state: state.update(position=state["position"].astype(float)),
        *(
            lambda state, name=name, value=value: state[name].fill(value)
            for name in ("position", "target", "duty", "status", "orders", "teams", "points", "grenades")
            for value in ((-2, 127) if name in ("duty", "status", "points") else (-2, 2**30))
        ),
    ],
)
def test_a_damaged_state_is_refused_and_leaves_the_game_alone(match, damage):
    played = match()
    before, state = played.fingerprint(), played.snapshot()
    damage(state)
    with pytest.raises(ValueError, match="field"):
        played.game.restore(state)
    assert played.fingerprint() == before


WILD_STATES = """
import numpy as np, replaykit as rk
from replaykit_sim import Skirmish, state
game, random = Skirmish(rk.Setup(1, 3, {"units": 60, "length": 86400})), np.random.default_rng(0)
for attempt in range(8):
    fields = game.state() | {"tick": int(random.integers(1000))}
    for name, limits in state.limits_of(game._island).items():
        for column, (low, high) in zip(fields[name].reshape(len(fields[name]), -1).T, limits):
            ends = random.choice([low, high], len(column))
            column[:] = np.where(random.random(len(column)) < 0.5, ends, random.integers(low, high + 1, len(column)))
    fields["teams"][:, state.SURRENDERED] = attempt % 3 == 0, 0, 0
    fields["teams"][0, state.STRIKE_CALLED] = fields["tick"] - 40
    game.restore(fields)
    for tick in range(30):
        game.step([command for player in range(3) for command in game.bot(player)])
        game.scene(), game.cues(), game.route(tick)
"""


def test_no_state_that_restore_accepts_indexes_out_of_bounds():
    """Interpreted, numpy checks every index that the compiled rules take on trust."""
    command, environment = [sys.executable, "-c", WILD_STATES], os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
