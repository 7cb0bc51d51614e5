"""Pictures against stored ones. Set REPLAYKIT_BLESS_PICTURES=1 to store new ones, and look at them first."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from games import Showcase, Walkers
from pictures import looking, views

HERE = Path(__file__).parent
MID = looking((4, 12, 27), (0, 3, 0), **{"from": 2.02})
CASES = {
    "day": (Showcase, MID, {"hud": True}),
    "dusk-wide": (Showcase, looking((110, 30, 70), (0, 8, 0), **{"from": 2.02}), {"look": "dusk"}),
    "night-close": (Showcase, looking((-1, 4.5, 9), (6, 3, 1), **{"from": 2.02}), {"look": "night"}),
    "draft": (Showcase, MID, {"quality": "draft"}),
    "high": (Showcase, looking((-1, 5, 12), (5, 3, 1), **{"from": 2.02}), {"quality": "high"}),
    "plain": (Walkers, looking((-6, 4, 12), (0, 1, 0), **{"from": 1}), {}),
}


def difference(actual, expected):
    """Compare in blocks of 2 by 2, so that another Mesa's choice of edge pixels does not count for much."""
    height, width, _ = actual.shape
    return np.abs((actual - expected).reshape(height // 2, 2, width // 2, 2, 3).mean(axis=(1, 3))).max(axis=2)


def matches(actual, expected):
    off = difference(actual, expected)
    return off.mean() < 1 and (off > 16).mean() < 0.002


@pytest.mark.parametrize("name", CASES)
def test_the_picture_is_the_stored_one(name, replay_of):
    game, shot, options = CASES[name]
    (actual,) = views(replay_of(game), game, [shot], size="480x270", **options)
    stored, failure = HERE / f"references/{name}.png", HERE / f"failures/{name}.png"
    if os.environ.get("REPLAYKIT_BLESS_PICTURES"):
        Image.fromarray(actual.astype(np.uint8)).save(stored, optimize=True)
    expected = np.asarray(Image.open(stored), int)
    if not matches(actual, expected):
        failure.parent.mkdir(exist_ok=True)
        Image.fromarray(
            np.vstack([expected, actual, (8 * np.abs(actual - expected)).clip(0, 255)]).astype(np.uint8)
        ).save(failure)
    assert matches(actual, expected), f"see {failure}: stored, drawn, and their difference times 8"


def test_the_tolerance_catches_a_missing_explosion(replay_of):
    class Quieter(Showcase):
        def cues(self):
            return [batch for batch in super().cues() if self.tick != 18]

    (actual,) = views(replay_of(Showcase), Quieter, [MID], size="480x270", hud=True)
    assert not matches(actual, np.asarray(Image.open(HERE / "references/day.png"), int))
