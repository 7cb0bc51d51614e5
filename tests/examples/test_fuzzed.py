"""The examples that read a command's arguments refuse those that they cannot take."""

from pathlib import Path

import pytest

import replaykit as rk

EXAMPLES = Path(__file__).parents[2] / "examples"
RULES = {"size": 5, "episodeSteps": 50, "spawnCost": 10, "convertCost": 50, "regenRate": 0.02, "maxRegenCellKore": 500}
RULES |= {"moveCost": 0, "collectRate": 0.25, "maxCellHalite": 500}
BOARD = {"rules": RULES, "names": ["A", "B"], "cells": [100] * 25, "starts": [(500, "0-1", 10), (500, "0-2", 13)]}


@pytest.mark.parametrize(
    ("sim", "kind", "args"),
    [
        ("pong.py:Pong", "move", {"by": 3}),
        ("halite/halite.py:Halite", "orders", {"to": "N"}),
        ("kore/kore.py:Kore", "spawn", {"yard": "0-1", "ships": 1}),
    ],
)
def test_a_short_hunt_finds_nothing(sim, kind, args, cli):
    with rk.Recorder("a.rkr", sim := str(EXAMPLES / sim), players=2, options=BOARD) as recorder:
        recorder.step([command := rk.Command(0, kind, args)])
        assert recorder.sim.refuse(command) is None
    result = cli("fuzz", "a.rkr", "--sim", sim, "--seed", 1, "--runs", 8, "--jobs", 1, "--timeout", 60, "-o", "finds")
    assert result.stdout.startswith("0 faults in 8 runs")
