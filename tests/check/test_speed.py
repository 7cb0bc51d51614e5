"""`diff --speed`."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from games import Restorable, record
from replaykit.check.slowdowns import find_slowdowns


def timed(costs, rounds=3):
    return {tick: [cost] * rounds for tick, cost in enumerate(costs, 1)}


def test_neighbouring_ticks_are_grouped_and_the_worst_comes_first():
    ours, theirs = timed([0.001] * 100), timed([0.001] * 100)
    ours |= {10: [0.004] * 3, 50: [0.003] * 3, 51: [0.003] * 3, 53: [0.005] * 3}
    found = find_slowdowns(ours, theirs)
    assert [(each.first_tick, each.last_tick) for each in found] == [(50, 53), (10, 10)]
    assert [each.ratio for each in found] == pytest.approx([3, 4])
    assert find_slowdowns(theirs, ours) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "is_slower"),
    [
        ([9, 9, 9], [1, 1, 50], True),
        ([9, 9, 1], [1, 1, 1], False),
        ([9, 9, 9], [1, 9, 9], False),
        ([12, 12, 12], [10, 10, 10], False),
        ([0.2, 0.2, 0.2], [0.05, 0.05, 0.05], False),
    ],
)
def test_a_tick_must_be_slower_in_every_round_by_a_ratio_and_by_an_amount(ours, theirs, is_slower):
    ours, theirs = ({1: [each / 1000 for each in milliseconds]} for milliseconds in (ours, theirs))
    assert bool(find_slowdowns(ours, theirs)) == is_slower


def test_heavy_noise_alone_is_no_slowdown_and_does_not_hide_one():
    random, shape = np.random.default_rng(1), (2, 6000, 12)
    times = 0.001 * random.uniform(1, 1.5, shape) + (random.random(shape) < 0.3) * random.exponential(0.005, shape)
    assert find_slowdowns(*(dict(enumerate(each.tolist())) for each in times)) == []
    times[0, 4000] += 0.05
    assert [each.first_tick for each in find_slowdowns(*(dict(enumerate(each.tolist())) for each in times))] == [4000]


def test_a_planted_sleep_is_found_with_the_commands_before_it(cli):
    record("a.rkr", Restorable, 20)
    Path("slow.py").write_text(
        "import time, games\nclass Game(games.Restorable):\n"
        "    def step(self, commands): super().step(commands); time.sleep(0.25 * (self.tick == 13))"
    )
    other = f"{sys.executable} -m replaykit serve --sim games:Restorable"
    result = cli("diff", "a.rkr", "--sim", "slow.py:Game", "--against", other, "--speed", "--rounds", 3, "--json")
    worst = json.loads(result.stdout)["slowdowns"][0]
    assert result.exit_code == 1 and worst["first_tick"] <= 13 <= worst["last_tick"]
    assert worst["seconds"] >= 0.25 and worst["ratio"] > 1 and worst["commands"][-1]["tick"] <= worst["first_tick"]


def test_speed_needs_another_build(cli):
    assert "give the other with --against" in cli("diff", "a.rkr", "--speed").stderr
