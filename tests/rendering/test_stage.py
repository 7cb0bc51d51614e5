"""Floors, looks, large terrains and capsules."""

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from artwork import CUBE, SQUARE, SQUARE_FACES, drawn, frames_of, reds, seen_from
from replaykit.assets import terrain_mesh
from replaykit.assets.looks import PALETTES
from replaykit.assets.stage import load_stage

BALL = [rk.Actors("sphere", [0], [(0, 0.5, 0)], colors=(1, 0, 0))]
MAT = rk.Model(SQUARE[:, [0, 2, 1]] * (1, 1, -1), SQUARE_FACES.reshape(-1, 3), colors=(0.9, 0.3, 0.3))


def test_the_studio_is_one_light_colour_from_floor_to_sky():
    (frame,) = frames_of(rk.Stage(sky="studio"), BALL)
    for picture in drawn([(frame, seen_from((0, height, 50), (0, 0, 90), 100)) for height in (1, 40)]):
        assert np.ptp(picture) <= 3 and picture.min() > 240


@pytest.mark.parametrize(
    ("stage", "look", "has_floor"),
    [
        ({}, "space", False),
        ({"floor": 0}, "space", True),
        ({"floor": "None"}, None, False),
        ({"sky": "space"}, "day", False),
    ],
)
def test_with_no_floor_what_is_below_shows(stage, look, has_floor):
    _, sunk = frames_of(rk.Stage(**stage), BALL, [rk.Actors("sphere", [0], [(0, -2, 0)], colors=(1, 0, 0))])
    (picture,) = drawn([(sunk, seen_from((0, 3, 4), (0, -2, 0)))], look=look)
    assert reds(picture).any() != has_floor


@pytest.mark.parametrize("distance", [3, 30, 300])
@pytest.mark.parametrize("stage", [{}, {"terrain": rk.Terrain(np.zeros((9, 9)), 100)}])
def test_what_lies_flat_on_the_ground_always_shows(distance, stage):
    (frame,) = frames_of(
        rk.Stage(models={"mat": MAT}, **stage), [rk.Actors("mat", [0], [(0, 0, 0)], scales=distance, headings=0.3)]
    )
    for picture in drawn(
        [(frame, seen_from(np.array([0.3, height, 1]) * distance / 2, fov=5)) for height in (0.2, 1, 5)]
    ):
        assert reds(picture).all()


def test_the_floor_carries_on_the_ground_of_the_scenery():
    (frame,) = frames_of(
        rk.Stage(models={"mat": MAT}, scenery=[rk.Actors("mat", [0], [(0, 0, 0)], scales=3)]),
        [rk.Actors("box", [0], [(0, 0.5, -2)])],
    )
    assert np.ptp(drawn([(frame, seen_from((3, 2, 4), (3, 0, 3)))])[0].reshape(-1, 3), axis=0).max() <= 5


def test_a_panorama_lies_round_the_world_and_lights_it():
    pixels = np.zeros((64, 128, 3), np.uint8)
    pixels[:32, 48:80], pixels[:32, 80:112], pixels[32:] = (200, 0, 0), (0, 200, 0), (0, 0, 200)
    pixels[15:17, 31:33] = 255
    Image.fromarray(pixels).save("sky.png")
    (frame,) = frames_of(rk.Stage(sky="sky.png", floor="none"), [rk.Actors("box", [0], [(0, 50, 0)], colors=(1, 1, 1))])
    views = [(frame, seen_from((0, 0, 0), way)) for way in ((0, 0.4, -1), (1, 0.4, 0), (0, -1, 1))]
    *skies, left, right = drawn([*views, *((frame, seen_from((x, 50, 0), (0, 50, 0))) for x in (-3, 3))])
    assert [each[80, 80].tolist() for each in skies] == [[200, 0, 0], [0, 200, 0], [0, 0, 200]]
    assert left[80, 80].sum() > right[80, 80].sum() + 100


def test_a_capsule_keeps_round_ends_at_any_length():
    (frame,) = frames_of(
        rk.Stage(sky="studio", floor="none"),
        [rk.Actors("capsule", [0], [(0, 0, 0)], scales=(1, 4, 1), colors=(1, 0, 0))],
    )
    camera = seen_from((0, 0, 100), fov=2.5)
    area = reds(drawn([(frame, camera)], (320, 320))[0]).sum() / (camera.focal_length((320, 320)) / 100) ** 2
    assert area == pytest.approx(3 + np.pi / 4, rel=0.02)


def hills(side, **more):
    x = np.linspace(-6, 6, side)
    return rk.Terrain(3 * np.sin(2 * x)[:, None] * np.cos(1.5 * x) + 0.3 * np.sin(17 * x), 120 / (side - 1), **more)


@pytest.mark.parametrize("sea_level", [None, -1])
def test_a_large_terrain_looks_as_it_would_with_every_facet_and_has_no_cracks(sea_level, monkeypatch):
    (frame,) = frames_of(rk.Stage(terrain=hills(331), sea_level=sea_level), BALL)
    views = [(frame, seen_from(place)) for place in ((50, 9, 40), (0, 170, 60))]
    coarse = drawn(views, (320, 180), "draft")
    monkeypatch.setattr(terrain_mesh, "MOST_FACETED_HEIGHTS", 10**6)
    for ours, whole in zip(coarse, drawn(views, (320, 180), "draft"), strict=True):
        assert 0 < np.abs(ours - whole).mean() < 4
    monkeypatch.undo()
    (frame,) = frames_of(rk.Stage(terrain=hills(331, colors=np.tile((1, 0, 0), (331, 331, 1)))), [])
    assert reds(drawn([(frame, seen_from((58, 14, 50), (45, 0, 40)))], (320, 180), "draft")[0]).all()


def test_a_terrains_patches_cover_it_once_and_are_few():
    (frame,) = frames_of(rk.Stage(terrain=hills(1025)), BALL)
    patches, boxes = terrain_mesh.build_terrain_mesh(frame.world, PALETTES["day"]).levels.patches(
        np.array([20, 3, 5]), 1300
    )
    assert np.ptp(boxes, axis=1)[:, ::2].prod(axis=1).sum() == pytest.approx(120**2)
    assert len(patches) < 64**2 / 3 and patches["stride"].min() == 1


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ({"up": "x"}, 'give "y" or "z"'),
        ({"floor": "low"}, 'give a height, or "none"'),
        ({"floor": False}, 'give a height, or "none"'),
        ({"actor_size": 0}, "above 0"),
        ({"sky": "gone.jpg"}, "gone.jpg: there is no such file"),
        ({"scenery": [CUBE]}, "a list of rk.Actors"),
        ({"scenery": [rk.Actors("tree", [0], [(0, 0, 0)])]}, "Stage.scenery: there is no model 'tree'"),
        ({"terrain": rk.Terrain(np.zeros((2, 20_000)), 1)}, "the limit is 4,097 by 4,097"),
    ],
)
def test_a_wrong_stage_is_refused_with_the_way_out(stage, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        load_stage(rk.Stage(**stage))


def test_what_is_near_shows_while_the_camera_looks_far_off():
    (frame,) = frames_of(rk.Stage(sky="space"), BALL)
    assert reds(drawn([(frame, seen_from((0, 0.5, 5), (0, 0.5, -900)))])[0]).sum() > 500
