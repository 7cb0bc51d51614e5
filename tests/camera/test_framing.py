"""What is in the picture: true bounds, strays, the view from the top, thirds, and scenery in the way."""

import math
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from flying import Flown
from games import Counter, Restorable, record
from pictures import views
from racing import WalledRace, on_track
from replaykit.analysis import obstacles
from replaykit.camera.composition import places_of
from replaykit.film.inputs import open_film

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
CUBE = CORNERS, [(0, 1, 2), (1, 3, 2), (4, 6, 5), (5, 6, 7), (0, 4, 1), (1, 4, 5), (2, 3, 6), (3, 7, 6)]


def played(scene, ticks=100, **stage):
    members = {"scene": lambda self: scene(self.tick / 10), "stage": lambda _: rk.Stage(**stage)}
    game = type("Game", (Restorable,), members)
    return record("a.rkr", game, ticks, overwrite=True), game


@pytest.mark.parametrize("size", ["1920x1080", "vertical"])
@pytest.mark.parametrize(
    "rig",
    [
        {"orbit": "all"},
        {"overview": "all"},
        {"follow": {"unit": 0}},
        {"orbit": {"around": {"unit": 0}, "radius": 12, "height": 1}},
    ],
    ids=str,
)
def test_an_arm_that_swings_far_from_its_base_is_never_cropped(rig, size):
    arm = CORNERS * (0.3, 6, 0.3) + (0, 3, 0)

    def scene(t):
        half = 0.6 * math.sin(t)
        bolts = rk.Actors("box", [1, 2], [(0.4, 0, 0), (-0.4, 0, 0)], scales=0.2)
        return [rk.Actors("arm", [0], [(0, 0, 0)], rotations=[(0, 0, math.sin(half), math.cos(half))]), bolts]

    flown = Flown(*played(scene, models={"arm": rk.Model(arm, CUBE[1])}), [{"duration": 9, **rig}], 5, size=size)
    for pose, time in zip(flown.poses, flown.times, strict=True):
        angle = 1.2 * math.sin(time)
        tip = (-6 * math.sin(angle), 6 * math.cos(angle), 0)
        assert pose.frames([tip, (0, 0, 0)], 16 / 9 if size != "vertical" else 9 / 16).all(), time


@pytest.mark.parametrize("count", [5, 30, 200])
@pytest.mark.parametrize("target", ["all", "action", "map", None], ids=str)
@pytest.mark.parametrize(
    "stray", [lambda t: (1e3, 0, 1e3) if t > 1 else 0, lambda t: (0, -4.9 * t * t, 0)], ids=["far", "falls"]
)
def test_one_stray_does_not_pull_the_frame(stray, target, count):
    def ring(t):
        angles, radii = np.arange(count) * 2.4 + 0.31 * t, 1.5 * np.sqrt(np.arange(count) + 1)
        return np.column_stack([radii * np.cos(angles), np.full(count, 0.5), radii * np.sin(angles)])

    def scene(t):
        return [rk.Actors("box", range(count), ring(t) + np.eye(count)[:, :1] * stray(t))]

    replay, game = played(scene, 200)
    if target:
        (pose, *_) = Flown(replay, game, [{"from": 15, "duration": 1, "orbit": {"around": target}}], 1).poses
    else:
        with open_film(replay, sim=game) as inputs:
            shots = inputs.plan().edit.document.data["shots"]
        pose = Flown(replay, game, shots, 1).poses[15]
    assert pose.frames(ring(15)[1:], 16 / 9).any() and pose.nearby.focus < 12 * math.sqrt(count)


@pytest.mark.parametrize("up", ["y", "z"])
def test_the_top_has_no_perspective_and_the_map_upright_and_all_in_view(up):
    def own(x, north, height):
        return (x, height, -north) if up == "y" else (x, north, height)

    def scene(_):
        places, colors = [own(-14, 6, 1), own(14, -6, 12), own(0, 0, 1)], np.eye(3)
        return [rk.Actors("box", range(3), places, scales=2, colors=colors)]

    (picture,) = views(*played(scene, 10, up=up, sky="studio"), [{"top": "all"}], size="640x360")
    red, green = (np.argwhere(2 * picture[..., each] - picture.sum(axis=2) > 40) for each in (0, 1))
    assert np.ptp(red, axis=0) == pytest.approx(np.ptp(green, axis=0), abs=1) and np.ptp(red, axis=0).min() > 30
    assert red.mean(axis=0) + green.mean(axis=0) == pytest.approx((359, 639), abs=2)
    assert 0 < red[:, 0].min() < 90 and 0 < red[:, 1].min() < 40


def test_the_top_tells_thin_layers_apart_and_holds_its_span():
    def scene(_):
        places, colors = [(0, 0.01, 0), (0, 0.02, 0)], [(1, 0, 0), (0, 1, 0)]
        return [rk.Actors("box", [0, 1], places, scales=[(60, 0.01, 60), (30, 0.01, 30)], colors=colors)]

    (picture,) = views(*played(scene, 10, floor=0), [{"top": {"of": [0, 0, 0], "span": 90}}])
    red, green = ((2 * picture[..., each] - picture.sum(axis=2) > 40).sum() for each in (0, 1))
    assert (green, red + green) == pytest.approx((60**2, 120**2), rel=0.04)


def test_a_glide_into_the_top_keeps_the_subject_at_a_steady_size():
    shots = [{"duration": 1, "overview": "all"}, {"duration": 2, "top": "all", "transition": "glide"}]
    poses = Flown(*played(lambda _: [rk.Actors("box", [0, 1], [(-9, 0, 0), (9, 0, 0)])]), shots, 20).poses
    spans = np.array([pose.focus * math.tan(pose.fov / 2) for pose in poses])
    assert spans.max() == pytest.approx(max(spans[[0, -1]])) and poses[-1].orthographic


@pytest.mark.parametrize("rig", [{"orbit": {"around": [1, 2, 3], "pitch": [-5, -89]}}, {"top": [1, 2, 3]}], ids=str)
def test_a_target_stands_where_it_is_asked_to(rig):
    flown = Flown(
        *played(lambda _: [rk.Actors("box", [0], [(0, 0, 0)])]), [{"duration": 4, "target_at": [0.33, 0.7], **rig}]
    )
    np.testing.assert_allclose(
        [places_of(pose, (1, 2, 3), 16 / 9) for pose in flown.poses], [(0.33, 0.7)] * 241, atol=0.01
    )
    assert flown.poses[0].axes[0, 1] == pytest.approx(0) and np.abs(np.diff(flown.ups, axis=0)).max() < 0.05


def crosses(eyes, places, middle, sides):
    """Whether any line from an eye to its place goes through a box."""
    lines = np.linspace(eyes, places, 200)
    return (np.abs(lines - middle) < np.divide(sides, 2)).all(axis=-1).any()


def test_a_fitted_orbit_rises_to_see_over_a_wall_and_a_pole_does_not_move_it():
    def flown(sides):
        replay, game = played(
            lambda _: [rk.Actors("box", [0], [(0, 0.5, 0)])],
            scenery=[rk.Actors("box", [0], [(3, 1.5, 0)], scales=sides)],
        )
        return Flown(replay, game, [{"duration": 10, "orbit": {"around": {"unit": 0}, "degrees": 200}}])

    walled = flown((0.4, 3, 3))
    assert not crosses(walled.positions, [(0, 0.6, 0)], (3, 1.5, 0), (0.4, 3, 3))
    assert np.ptp(walled.positions[:, 1]) > 2 and np.abs(np.diff(walled.velocities, axis=0)).max() < 0.5
    assert np.ptp(flown((0.06, 3, 0.06)).positions[:, 1]) < 1e-9


def test_a_fitted_camera_stays_inside_a_room():
    walls = [rk.Actors("box", [0], [(0, 1.5, 0)], scales=(6, 3.2, 6))]
    flown = Flown(*played(lambda _: [rk.Actors("box", [0], [(0, 0.5, 0)])], scenery=walls), [{"orbit": {"unit": 0}}], 5)
    assert (np.abs(flown.positions - (0, 1.5, 0)) < (3, 1.6, 3)).all()
    assert all(pose.frames(np.add(CORNERS, (0, 0.5, 0)), 16 / 9).all() for pose in flown.poses)


def test_a_chase_ducks_into_a_tunnel_and_says_so_if_the_script_placed_it(replay_of):
    def flown(**keys):
        return Flown(
            replay_of(WalledRace, 480), WalledRace, [{"from": 6, "duration": 4, "chase": {"target": "leader", **keys}}]
        )

    fitted = flown()
    assert not crosses(
        fitted.positions, [on_track(10 + 12 * time, -1)[0] for time in fitted.times], (-6, 2.1, 0), (10, 0.6, 16)
    )
    assert np.ptp(fitted.positions[:, 1]) > 0.8
    with pytest.warns(rk.ReplaykitWarning, match="comes nearer than the script puts it"):
        flown(distance=7, height=3)


@pytest.mark.parametrize(
    ("shot", "warning"),
    [
        ("fixed: {position: [12, 2, 0], look_at: {unit: Ann}}", "scenery hides its target"),
        ("fixed: {position: [0, 3, 0], look_at: {unit: Ann}}", "scenery fills the picture"),
        ("mount: {target: leader, offset: [0, -1, 0]}", "the mounted camera is underground"),
        ("chase: {target: leader, look_ahead: 5, angle: 60, fov: 10}", "its target is out of frame"),
    ],
)
def test_check_knows_scenery_and_the_riding_rigs(shot, warning, cli, replay_of):
    Path("a.yaml").write_text(f"shots:\n  - {{duration: 1, {shot}}}")
    result = cli("camera", "check", "a.yaml", "--replay", replay_of(WalledRace, 480), "--sim", "racing:WalledRace")
    assert warning in result.stderr


def test_a_camera_that_the_script_places_in_scenery_stays_there(replay_of):
    flown = Flown(
        replay_of(WalledRace, 480), WalledRace, [{"duration": 1, "fixed": {"position": [0, 3, 0], "look_at": "all"}}]
    )
    assert (flown.positions == (0, 3, 0)).all()


def test_too_much_scenery_loses_its_smallest_things_and_glass_blocks_nothing(monkeypatch):
    monkeypatch.setattr(obstacles, "MAX_TRIANGLES", 30)
    places, scales = [(0, 0, z) for z in (0, 10, 20, 30)], [[1], [3], [2], [4]]
    replay, game = played(
        lambda _: [], 1, scenery=[rk.Actors("box", range(4), places, scales=scales, opacities=[1, 1, 1, 0.2])]
    )
    scenery = obstacles.scenery_of(Flown(replay, game, [{"top": "map"}]).world.stage)
    shares = scenery.free_shares(np.add(places, (10.0, 0.1, 0.2)), np.add(places, (0.0, 0.1, 0.2)))
    assert shares == pytest.approx([1, 0.85, 0.9, 1])


def test_the_map_and_the_hero_are_of_the_whole_match_though_it_cannot_seek():
    class Late(Counter):
        tick_rate = 200

        def scene(self):
            return [rk.Actors("box", [0, 1], [(min(self.tick, 900) / 100, 0, 0), (0, 0, max(self.tick - 2000, 0) / 4)])]

    shots = [
        {"from": 12.5, "duration": 1, "speed": 0, rig: target} for rig, target in (("top", "map"), ("orbit", "hero"))
    ]
    top, orbit, _ = Flown(record("a.rkr", Late, 3000), Late, shots, 1).poses
    assert top.frames([(9, 0, 0), (0, 0, 250)], 16 / 9).all() and orbit.target == pytest.approx((0, 0, 125))


def test_check_sees_that_a_roof_hides_everyone(cli, replay_of):
    Path("a.yaml").write_text("shots: [{duration: 1, top: map}]")
    result = cli("camera", "check", "a.yaml", "--replay", replay_of(Roofed, 40), "--sim", f"{__file__}:Roofed")
    assert "scenery hides every actor" in result.stderr


class Roofed(WalledRace):
    def scenery(self):
        return [rk.Actors("box", [0], [(0, 5, 0)], scales=[(60, 1, 60)])]


def test_a_level_of_large_actors_that_stand_still_does_not_set_the_scale():
    def scene(t):
        tiles = rk.Actors("box", range(9), [(10 * n, -5, 0) for n in range(9)], scales=10)
        return [tiles, rk.Actors("box", [9], [(t, 1, 0)], scales=2)]

    assert Flown(*played(scene), [{"duration": 1}], 1).world.actor_size == 2
