import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from artwork import DATA, needs_data
from replaykit.simulation.loading import locate

FOLDER = Path(__file__).parents[2] / "examples/kore"
SIM = f"{FOLDER / 'kore.py'}:Kore"
RULES = {"size": 9, "episodeSteps": 50, "spawnCost": 10, "convertCost": 50, "regenRate": 0.02, "maxRegenCellKore": 500}
YARDS = ("0-1", "0-2")


def new_game(ships=(100, 100), kore=0):
    """The shipyards are both in row 2, in columns 1 and 5."""
    starts = [(500, YARDS[0], 19), (500, YARDS[1], 23)]
    options = {"rules": RULES, "names": ["A", "B"], "cells": [kore] * 81, "starts": starts}
    game = locate(SIM)(rk.Setup(players=2, options=options))
    for player, name, count in zip(game.players, YARDS, ships, strict=True):
        player.yards[name].ships = count
    return game


def launch(team, ships, plan):
    return rk.Command(team, "launch", {"yard": YARDS[team], "ships": ships, "plan": plan})


def wait(game, steps):
    for _ in range(steps):
        game.step([])


def run_importer(source):
    """In a process of its own, because other examples have a module of the same name."""
    command = [sys.executable, FOLDER / "import_episode.py", source, "a.rkr"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_new_shipyard_spawns_only_one_ship_a_step():
    game = new_game(ships=(0, 0))
    game.step([rk.Command(team, "spawn", {"yard": YARDS[team], "ships": team + 1}) for team in (0, 1)])
    assert game.readouts() == {"A": 490, "B": 500}


def test_a_fleet_follows_its_plan_and_banks_what_it_mined():
    game = new_game(kore=100)
    game.step([launch(0, 20, "S1N")])
    fleet = game.players[0].fleets["1-1"]
    assert (fleet.cell, fleet.direction, fleet.plan, fleet.cargo) == (28, "S", "1N", 14.979)
    wait(game, 3)
    assert game.events == [("deposit", 19, 0)]
    assert game.state()["players"][0] == [500 + fleet.cargo, {"0-1": [19, 100, 4]}, {}]


def test_a_small_fleet_keeps_only_the_start_of_a_long_plan():
    game = new_game()
    game.step([launch(0, 3, "N2E2S")])
    assert game.players[0].fleets["1-1"].plan == "2E"


def test_a_fleet_wraps_round_the_board():
    game = new_game()
    game.step([launch(0, 1, "W")])
    assert game.wrapped == set()
    wait(game, 1)
    assert (game.wrapped, game.players[0].fleets["1-1"].cell) == ({"1-1"}, 26)


def test_only_a_large_fleet_converts():
    game = new_game()
    game.step([launch(0, 60, "SC"), launch(1, 49, "SC")])
    wait(game, 1)
    assert game.events == [("conversion", 28, 0)]
    assert game.state()["players"][0][1:] == [{"0-1": [19, 40, 2], "2-1": [28, 10, 0]}, {}]
    assert game.players[1].fleets["1-2"].cell == 41


def test_merged_fleets_follow_the_larger_ones_plan():
    game = new_game()
    game.step([launch(0, 10, "S1N")])
    wait(game, 1)
    game.step([launch(0, 20, "SE")])
    assert game.state()["players"][0][2] == {"3-1": [28, 0, 30, 2, "E"]}


def test_the_larger_fleet_wins_a_collision_and_takes_the_cargo():
    game = new_game(kore=100)
    game.step([launch(0, 30, "E"), launch(1, 20, "W")])
    winner, loser = game.players[0].fleets["1-1"], game.players[1].fleets["1-2"]
    cargo, game.cells[21] = winner.cargo + loser.cargo, 0
    wait(game, 1)
    assert (winner.ships, winner.cargo, game.events) == (10, cargo, [("battle", 21, 1)])


def test_equal_fleets_side_by_side_destroy_each_other():
    game = new_game()
    game.step([launch(0, 20, "E")])
    game.step([launch(1, 20, "W")])
    assert sorted(game.events) == [("battle", 21, 0), ("battle", 22, 1)]


@pytest.mark.parametrize(("ships", "event", "winner"), [(11, ("capture", 23, 0), 0), (10, ("battle", 23, 0), None)])
def test_a_capture_needs_more_ships_and_the_last_one_ends_the_match(ships, event, winner):
    game = new_game(ships=(100, 10))
    game.step([launch(0, ships, "E")])
    wait(game, 3)
    assert (game.events, game.winner) == ([event], winner)


@pytest.mark.parametrize(
    ("ships", "plan", "end"),
    [(20, "S2N", (1, 2)), (60, "N3W2C", (-2, -2)), (20, "NC0E", (11, 0)), (20, "W", (-4, 2)), (1, "N", (1, -7))],
)
def test_a_route_is_where_the_fleet_really_goes(ships, plan, end):
    game = new_game()
    game.step([launch(0, ships, plan)])
    fleet = game.players[0].fleets["1-1"]
    route = game.route(fleet)
    assert route[-1] == end
    for column, row in route:
        assert divmod(fleet.cell, 9) == (row % 9, column % 9)
        wait(game, 1)


def test_the_route_of_an_endless_plan_is_no_longer_than_a_match():
    game = new_game()
    game.step([launch(0, 100, "NE99999999")])
    assert len(game.route(game.players[0].fleets["1-1"])) == RULES["episodeSteps"]


@needs_data
def test_every_step_of_a_real_match_is_the_recorded_one(cli):
    source = DATA / "kore-36080619.json.gz"
    run_importer(source).check_returncode()
    with gzip.open(source) as file, rk.Playback("a.rkr", SIM) as playback:
        steps = json.load(file)["steps"]
        assert playback.ticks == len(steps) - 1
        for tick, (first, *_) in enumerate(steps):
            playback.seek(tick)
            assert playback.sim.state() == {key: first["observation"][key] for key in ("step", "kore", "players")}
        assert playback.sim.winner == 0
    assert Path("a.rkr").stat().st_size <= 100_000
    assert cli("verify", "a.rkr", "--sim", SIM).exit_code == 0


@needs_data
def test_the_importer_names_the_step_that_differs():
    episode = json.loads(gzip.decompress((DATA / "kore-36080619.json.gz").read_bytes()))
    episode["steps"][30][0]["observation"]["kore"][5] += 0.001
    Path("changed.json").write_text(json.dumps(episode), encoding="utf-8")
    result = run_importer("changed.json")
    assert result.returncode == 1
    assert "at step 30 these rules differ from the episode in kore" in result.stderr


def test_a_fleet_is_drawn_with_its_ships_its_plan_and_a_route_that_is_cut_at_the_edge():
    game = new_game()
    game.step([rk.Command(0, "launch", {"yard": YARDS[0], "ships": 21, "plan": "W2S"})])
    drawn = game.scene()
    texts = [text for each in drawn if isinstance(each, rk.Labels) for text in each.texts]
    assert texts == ["79", "21", "2S", "100"]
    (route,) = (each for each in drawn if isinstance(each, rk.Lines))
    steps = np.concatenate([np.abs(np.diff(path, axis=0)).sum(axis=1) for path in route.paths])
    assert len(route) > 1 and np.allclose(steps, 1)
