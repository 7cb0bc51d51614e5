"""Pictures against stored ones. Set REPLAYKIT_BLESS_PICTURES=1 to store new ones, and look at them first."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from artwork import CUBE, CUBE_FACES, QUARTERS, SQUARE_UVS, Gltf, arm, drawn, frames_of, paint, seen_from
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
    assert_stored(name, actual)


@pytest.mark.parametrize(("look", "quality"), [("day", "standard"), ("studio", "high"), ("space", "standard")])
def test_textures_skins_alpha_and_shadows_are_as_stored(look, quality):
    holed = np.dstack([QUARTERS, 255 * (np.indices((16, 16)).sum(axis=0) % 8 < 5)])
    crate = Gltf(paint(texture=True), CUBE, CUBE_FACES, TEXCOORD_0=2 * CUBE[:, :2] + CUBE[:, 2:]).texture(QUARTERS)
    grille = Gltf(paint(texture=True, alphaMode="MASK", doubleSided=True), TEXCOORD_0=SQUARE_UVS).texture(holed)
    pane = Gltf(paint(0.1, 0.4, 1, 0.5, alphaMode="BLEND", doubleSided=True))
    models = {"crate": crate, "grille": grille, "pane": pane, "arm": arm()}
    wall = rk.Actors("box", [0], [(0, 1, -2)], scales=(8, 2, 0.4), colors=(0.8, 0.75, 0.7))
    stage = rk.Stage(models={name: each.save(f"{name}.glb") for name, each in models.items()}, scenery=[wall])
    places = [(-1, 0, -0.5), (0.8, 0, -0.5), (1.8, 0, 0)]
    actors = [
        rk.Actors("arm", range(3), places, clips="bend", clip_times=[0, 0.6, 1], opacities=[1, 1, 0.5]),
        rk.Actors("crate", [3], [(0, 0.5, 1)], headings=0.5),
        rk.Actors("grille", [4], [(-2.6, 1, 0)], headings=0.5),
        rk.Actors("pane", [5], [(3, 0.7, 1)], scales=0.7),
        rk.Actors("capsule", [6], [(-1.4, 0.25, 1.8)], scales=(0.5, 1.4, 0.5), rotations=[(0, 0, 1, 1)], teams=2),
    ]
    (frame,) = frames_of(stage, actors)
    assert_stored(f"art-{look}", drawn([(frame, seen_from((1, 3, 6.5), (0, 0.7, 0)))], (480, 270), quality, look)[0])


def assert_stored(name, actual):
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
