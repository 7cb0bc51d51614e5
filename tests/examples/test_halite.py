import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import replaykit as rk
from artwork import DATA, needs_data
from pictures import frame_at
from replaykit.simulation.loading import locate

FOLDER = Path(__file__).parents[2] / "examples/halite"
SIM = f"{FOLDER / 'halite.py'}:Halite"
RULES = {"size": 5, "episodeSteps": 50, "spawnCost": 500, "convertCost": 500, "moveCost": 0}
OPTIONS = {
    "rules": RULES | {"collectRate": 0.25, "regenRate": 0.02, "maxCellHalite": 500},
    "names": ["A", "B"],
    "cells": [100] * 25,
    "starts": [(1000, "0-1", 10), (1000, "0-2", 13)],
}


def orders(*letters):
    return [rk.Command(team, "orders", {"to": each}) for team, each in enumerate(letters)]


def test_the_lighter_ship_takes_the_cargo_across_the_boards_edge():
    game = locate(SIM)(rk.Setup(players=2, options=OPTIONS))
    for turn in (("", "E"), ("", "E")):
        game.step(orders(*turn))
    assert game.state()["players"] == [[1000, {}, {}], [1000, {}, {"0-2": [10, 25]}]]


def test_a_ship_that_wraps_round_does_not_streak_across_the_board():
    with rk.Recorder("a.rkr", SIM, players=2, options=OPTIONS) as recorder:
        recorder.step(orders("W", "W"))
    actors = frame_at("a.rkr", SIM, 1 / 6).actors
    np.testing.assert_allclose(actors.positions[actors.spans["ship"], 0], [-16, 4], atol=1e-4)


@needs_data
def test_every_step_of_a_real_match_is_the_recorded_one(cli):
    source = DATA / "halite-3575195.json.gz"
    subprocess.run([sys.executable, FOLDER / "import_episode.py", source, "a.rkr"], check=True)
    with gzip.open(source) as file, rk.Playback("a.rkr", SIM) as playback:
        steps = json.load(file)["steps"]
        assert playback.ticks == len(steps) - 1
        for tick, (first, *_) in enumerate(steps):
            playback.seek(tick)
            assert playback.sim.state() == {key: first["observation"][key] for key in ("step", "halite", "players")}
    assert Path("a.rkr").stat().st_size <= 100_000
    assert cli("direct", "a.rkr", "--sim", SIM, "-o", "a.yaml").exit_code == 0
    assert cli("camera", "check", "a.yaml", "--replay", "a.rkr", "--sim", SIM, "--strict").exit_code == 0
