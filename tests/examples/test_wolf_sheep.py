from pathlib import Path

import mesa  # noqa: F401 (the example needs it, and off Linux its absence is a skip)
import numpy as np
import pytest

import replaykit as rk
from explained import where

EXAMPLES = Path(__file__).parents[2] / "examples"
SIM = f"{EXAMPLES / 'wolf_sheep.py'}:Meadow"


def test_the_recipe_shows_the_models_own_grass_and_plots_its_populations():
    with rk.Recorder("a.rkr", SIM, seed=1, options={"initial_sheep": 20, "initial_wolves": 3}) as recorder:
        recorder.step(ticks=12)
        counted = recorder.sim.model.datacollector.get_model_vars_dataframe().iloc[-1]
        assert recorder.sim.readouts() == {name: counted[name] for name in ("Wolves", "Sheep")}
    pixels = np.asarray(rk.image("a.rkr", at="end", sim=SIM, camera=EXAMPLES / "wolf_sheep.yaml", size="360p")).astype(
        int
    )
    grass, bare = (where(pixels, color, 2).sum() for color in ((154, 205, 50), (245, 222, 179)))
    assert grass / (grass + bare) == pytest.approx(counted["Grass"] / 400, abs=0.05)
    for color in ((217, 38, 26), (26, 89, 230)):
        assert where(pixels[255:], color, 110).any(axis=0).sum() > 500
