import numpy as np
import pytest

import replaykit as rk
from replaykit_sim import Skirmish


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        (1, {}, "players must be a whole number from 2 to 4"),
        (5, {}, "players"),
        (2, {"unit": 10}, "no option 'unit'; choose from units, map, length"),
        (2, {"units": 131_073}, "to 131072"),
        (2, {"units": 0}, "units"),
        (2, {"units": 100.0}, "units"),
        (2, {"units": True}, "units"),
        (2, {"units": 1 << 20_000}, "huge"),
        (2, {"units": np.arange(3)}, "units"),
        (2, {"map": "moon"}, "choose from highlands"),
        (2, {"map": ["atoll"]}, "no map"),
        (2, {"length": "soon"}, "length"),
        (2, {"length": -5}, "length"),
    ],
)
def test_a_bad_setup_is_refused_with_the_way_out(players, options, message):
    with pytest.raises(rk.SetupError, match=message):
        Skirmish(rk.Setup(0, players, options))


def test_map_names_take_any_case_and_lengths_take_a_clock(match):
    assert match(map="ATOLL").fingerprint() == match(map="atoll").fingerprint()
    assert not match(length="0:12").wait(119).game.finished
    assert match(length="0:12").wait(120).game.finished
    assert not match(length="2:00:00").game.finished


def test_every_bit_of_a_seed_counts(match):
    seeds = (1, -1, 1 + 2**64, 1 + 2**127)
    assert len({match(seed).game.stage().terrain.heights.tobytes() for seed in seeds}) == len(seeds)


@pytest.mark.parametrize(("units", "players"), [(4, 4), (5, 2), (41, 3), (131_072, 2)])
def test_the_first_army_has_exactly_the_units_asked_for(match, units, players):
    played = match(players=players, units=units)
    assert played.actors("figure").ids.tolist() == list(range(units))
    assert len(played.game.stage().terrain.heights) <= 257
    played.play(12)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_an_island_has_peaks_deep_sea_all_round_and_level_spawn_points(match, map_name, players):
    for seed in range(3):
        played = match(seed, players, map=map_name, units=5000)
        terrain = played.game.stage().terrain
        heights = terrain.heights
        assert heights.shape == (129, 129)
        assert 40 <= heights.max() <= 70
        assert max(heights[[0, -1]].max(), heights[:, [0, -1]].max()) <= -8
        x, y, z = played.actors("tower").positions.T
        assert y.min() > 0.5
        for east, south in ((4.5, 0), (-4.5, 0), (0, 4.5), (0, -4.5)):
            assert terrain.height_at(x + east, z + south) == pytest.approx(y, abs=0.05)
