"""Where an export has its actors and its camera, at frames and between them."""

import math

import numpy as np
import pytest

import replaykit as rk
from exported import recorded, staged
from pictures import looking
from replaykit.export import keys, samples

WIDE = looking((0, 10, 30), (0, 0, 0))
SHUTTER = 0.04
"""Seconds on either side of a frame: most of the time to the next."""


def runner(tick):
    return [rk.Actors("box", [7], [(tick, 1, 0)], names="Ann")]


def xs(result, times, name="Ann"):
    return pytest.approx([result.at(name, "translation", time)[0] for time in times], abs=0.003)


def test_slow_motion_freezes_and_rewinds_are_in_film_time(export):
    shots = [{"duration": 1, "speed": speed, **WIDE} for speed in (1, 0.25, 0, -1)]
    result = export(staged(runner), shots)
    assert xs(result, [0.5, 1, 1.4, 2.5, 3.5]) == [5, 10, 11, 12.5, 7.5]
    assert result.keys("Film camera", "translation")[0][-1] == 4
    assert "1 actor, 40 frames at 10 a second" in result.said


def test_a_part_starts_at_time_zero(export):
    result = export(staged(runner), [WIDE], "--from", 0.5, "--to", 1.5)
    assert xs(result, [0, 0.9]) == [5, 14]
    assert result.json["scenes"][0]["extras"]["replaykit"]["frames"] == 10


def test_still_and_straight_motion_has_few_keys_and_a_curve_stays_true(export):
    def scene(tick):
        places = [(5, 0, 5), (min(tick, 50), 0, 0), (math.cos(tick / 40), 0, math.sin(tick / 40))]
        return [rk.Actors("box", range(3), places, names=["still", "straight", "round"])]

    result = export(staged(scene, 110), [{"duration": 10, **WIDE}])
    assert [path for node, path in result.channels if node == result.number("still")] == []
    assert result.keys("straight", "translation")[0] == pytest.approx([0, 5, 9.9])
    assert len(result.keys("round", "translation")[0]) < 50
    assert xs(result, np.arange(100) / 10, "round") == np.cos(np.arange(100) / 40)


def test_births_deaths_and_hiding_are_sharp(export, monkeypatch):
    def scene(tick):
        alive = 5 <= tick < 10 or tick >= 15
        return [rk.Actors("box", [0], [(tick, 0, 0)], scales=2, names="Ann", opacities=tick != 17)] * alive

    monkeypatch.setattr(samples, "_BLOCK_BYTES", 200)
    monkeypatch.setattr(keys, "_BATCH_NUMBERS", 1)
    result = export(staged(scene, 30), [{"duration": 2, **WIDE}])
    for offset in (-SHUTTER, 0, SHUTTER):
        sizes = [result.at("Ann", "scale", frame / 10 + offset)[0] for frame in range(20)]
        assert sizes == [0] * 5 + [2] * 5 + [0] * 5 + [2, 2, 0, 2, 2]
    assert xs(result, [0.9 + SHUTTER, 1.5 - SHUTTER]) == [9, 15]


@pytest.mark.parametrize(("fps", "leap"), [(10, 0.5), (5, 50)], ids=["seen", "between frames"])
def test_a_teleport_does_not_slide(export, fps, leap):
    replay = staged(lambda tick: [rk.Actors("box", [0], [(leap * (tick >= 5), 0, 0)], jumped=tick == 5, names="Ann")])
    result = export(replay, [WIDE], "--fps", fps)
    assert xs(result, [0.4 + 0.4 / fps, 0.4 + 0.6 / fps]) == [0, leap]


def test_a_cut_moves_camera_lens_and_match_at_once(export):
    shots = [
        {"name": "wide", "duration": 0.5, **looking((0, 10, 30), (0, 0, 0), 50)},
        {"from": 0.6, "duration": 0.5, **looking((1, 10, 30), (0, 0, 0), 20)},
    ]
    result = export(staged(runner), shots)
    before, after = result.camera(0.4 + SHUTTER), result.camera(0.5 - SHUTTER)
    assert [before.position[0], after.position[0]] == [0, 1]
    assert np.degrees([before.fov, after.fov]) == pytest.approx([50, 20])
    assert xs(result, [0.4 + SHUTTER, 0.5 - SHUTTER]) == [4, 6]
    lenses = {
        each["name"]: math.degrees(result.json["cameras"][each["camera"]]["perspective"]["yfov"])
        for each in result.children("Film camera")
    }
    assert lenses == pytest.approx({"Lens of wide": 50, "Lens of shot 2": 20})
    assert "lens changes" in result.said


def test_one_lens_needs_no_extension_and_spans_the_shorter_side(export):
    result = export(staged(runner), [looking((0, 10, 30), (0, 0, 0), 90)], "--size", "100x200")
    (camera,) = result.json["cameras"]
    assert camera["perspective"]["yfov"] == pytest.approx(2 * math.atan(2))
    assert result.json["extensionsUsed"] == ["KHR_lights_punctual"]
    assert "lens" not in result.said


def test_under_a_card_the_scene_waits(export):
    shots = [{"duration": 0.5, "orbit": "all"}, {"duration": 20, "card": "black"}]
    result = export(staged(runner), shots, "--from", 19)
    assert xs(result, [0, 1]) == [5, 5]
    assert "cards" in result.said


def test_z_up_gives_blender_the_games_own_coordinates(export):
    actor = rk.Actors("box", [0], [(1, 2, 3)], headings=math.pi / 2, scales=(4, 5, 6), names="Ann")
    result = export(staged(lambda tick: [actor], up="z", sun=(0, 3, 4)), [looking((7, 8, 9), (0, 0, 0))])
    to_blender = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])
    matrix = to_blender @ result.matrix("Ann", 0) @ to_blender.T
    np.testing.assert_allclose(matrix[:3], [(0, -5, 0, 1), (4, 0, 0, 2), (0, 0, 6, 3)], atol=1e-5)
    assert (to_blender @ result.matrix("Film camera", 0))[:3, 3] == pytest.approx([7, 8, 9])
    assert (to_blender @ result.matrix("Sun", 0))[:3, 2] == pytest.approx([0, 0.6, 0.8], abs=1e-6)


def test_a_flat_actor_is_given_a_little_thickness(export):
    actors = rk.Actors("box", range(3), np.eye(3), scales=[(-2, 0, 900), (0, 0, 3), (900, 1e-4, 900)])
    scales = [each["scale"] for each in export(staged(lambda tick: [actors]), [WIDE]).children("Actors")]
    np.testing.assert_allclose(scales, [(-2, 0.001, 900), (0, 0, 3), (900, 1e-4, 900)], rtol=1e-6)


def test_each_mesh_stands_once_whatever_its_colours(export):
    places = np.arange(90).reshape(30, 3)
    result = export(staged(lambda tick: [rk.Actors("sphere", range(30), places, teams=np.arange(30) % 3)]), [WIDE])
    meshes = [result.json["meshes"][number] for number in {each["mesh"] for each in result.children("Actors")}]
    assert len(meshes) == 3
    assert (
        len({(each["attributes"]["POSITION"], each["indices"]) for mesh in meshes for each in mesh["primitives"]}) == 1
    )


def test_an_actor_that_changes_colour_has_a_node_for_each(export):
    replay = staged(lambda tick: [rk.Actors("box", [0], [(0, 0, 0)], colors=(0.5, tick >= 5, 0), opacities=0.5)])
    result = export(replay, [WIDE])
    colors = {
        each["scale"][0]: result.material(each)["pbrMetallicRoughness"]["baseColorFactor"]
        for each in result.children("box 0")
    }
    assert colors == {1: pytest.approx([0.21404, 0, 0, 0.5], abs=1e-4), 0: [colors[1][0], 1, 0, 0.5]}
    assert "in steps" not in result.said


def test_a_slow_fade_goes_in_steps_and_says_so(export):
    result = export(staged(lambda tick: [rk.Actors("box", [0], [(0, 0, 0)], opacities=1 - tick / 50)], 50), [WIDE])
    alphas = [result.material(each)["pbrMetallicRoughness"]["baseColorFactor"][3] for each in result.children("box 0")]
    assert len(alphas) == 12
    assert np.diff([0, *sorted(alphas), 1]).max() < 0.15
    assert "in steps" in result.said


def test_names_stay_text(export):
    names = ['"); import os #\n', "Zoë 狐", ""]
    replay = staged(lambda tick: [rk.Actors("box", range(3), np.eye(3), names=names, teams=0)], teams=["Red"])
    result = export(replay, [WIDE])
    assert result.actors == [*names[:2], "box 2"]
    assert result.children("Actors")[1]["extras"] == {"id": 1, "team": "Red"}


def test_a_shot_of_another_replay_needs_the_same_stage(export, attempt):
    replay = staged(runner)
    shots = [{"duration": 1, **WIDE}, {"duration": 1, "replay": str(recorded("same.rkr")), **WIDE}]
    assert xs(export(replay, shots), [0.9 + SHUTTER, 1 - SHUTTER, 1.5]) == [9, 0, 5]
    shots[1]["replay"] = str(recorded("other.rkr", sea_level=0))
    assert "shots[1]: its replay has another stage" in attempt(replay, shots).stderr
