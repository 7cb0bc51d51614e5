"""The faults that users of other replay tools report, each as a test."""

import math

import numpy as np
import pytest

from flying import FPS, Flown
from games import Hill, Walkers
from replaykit import ReplaykitWarning
from replaykit.analysis.sight import over_ground


@pytest.fixture
def fly(replay_of):
    return lambda *shots, game=Walkers, **options: Flown(replay_of(game), game, list(shots), **options)


def path(*keys, duration=None, **options):
    keys = [{"at": at, "position": list(position), **(more[0] if more else {"yaw": 0})} for at, position, *more in keys]
    return {"duration": duration or keys[-1]["at"], "path": {"keys": keys, **options}}


def largest_turn(vectors):
    return np.degrees(np.linalg.norm(np.diff(vectors, axis=0), axis=1).max())


@pytest.mark.parametrize(("turns", "degrees"), [(0, 20), (1, 380), (-1, -340)])
def test_yaw_takes_the_short_way_unless_turns_are_asked_for(turns, degrees, fly):
    flown = fly(path((0, (0, 9, 0), {"yaw": 350}), (2, (0, 9, 0), {"yaw": 10, "turns": turns})))
    assert flown.yaws[-1] - flown.yaws[0] == pytest.approx(degrees)
    assert np.abs(np.diff(flown.yaws)).sum() == pytest.approx(abs(degrees))


def test_a_path_passes_through_its_keys_and_never_overshoots_them(fly):
    dice = np.random.default_rng(3)
    times, points = [0, 0.5, 4, 4.25, 7, 9], dice.uniform(5, 100, (6, 3))
    positions = fly(path(*zip(times, points.tolist(), strict=True))).positions
    for key in range(5):
        stretch = positions[round(times[key] * FPS) : round(times[key + 1] * FPS) + 1]
        np.testing.assert_allclose(stretch[[0, -1]], points[key : key + 2])
        assert (stretch >= points[key : key + 2].min(axis=0) - 1e-9).all()
        assert (stretch <= points[key : key + 2].max(axis=0) + 1e-9).all()


def test_the_camera_holds_still_between_equal_keys(fly):
    flown = fly(path((0, (0, 5, 0)), (2, (30, 9, 0)), (4, (30, 9, 0)), (6, (60, 20, 9))))
    assert flown.speeds[2 * FPS : 4 * FPS].max() == 0 < flown.speeds[FPS]


def test_unevenly_timed_keys_neither_stall_nor_veer_and_velocity_is_continuous(fly):
    steady = fly(path(*((at, (10 * at, 5, 20 * at)) for at in (0, 0.2, 5, 5.5, 9))))
    np.testing.assert_allclose(steady.velocities, [(10, 0, 20)] * len(steady.velocities), atol=1e-6)
    bent = fly(path((0, (0, 5, 0)), (1, (30, 8, 5)), (6, (50, 30, 40)), (8, (90, 35, 50))))
    assert np.abs(np.diff(bent.velocities, axis=0)).max() < 0.06 * bent.speeds.max()
    assert bent.speeds.min() > 3


def test_two_keys_make_a_straight_move_which_can_be_eased(fly):
    keys = (0, (0, 5, 0)), (4, (40, 5, 0))
    np.testing.assert_allclose(fly(path(*keys)).speeds, 10)
    eased = fly(path(*keys, ease="in-out")).speeds
    assert max(eased[0], eased[-1]) < 0.2 and eased.max() == pytest.approx(15, rel=0.01)


def test_a_path_that_ends_before_its_shot_comes_to_rest(fly):
    speeds = fly(path((0, (0, 5, 0)), (2, (40, 5, 0)), duration=4)).speeds
    assert np.abs(np.diff(speeds)).max() < 1.5 and speeds[-1] == 0


def test_constant_speed(fly):
    speeds = fly(
        path((0, (0, 5, 0)), (1, (50, 8, 10)), (6, (60, 30, 40)), (8, (90, 35, 50)), constant_speed=True)
    ).speeds
    assert np.ptp(speeds) < 0.02 * speeds.mean()


def test_a_target_that_keys_share_stays_centred_all_the_way_round(fly):
    keys = [(at, (20 * math.sin(at), 6, 20 * math.cos(at)), {"look_at": [0, 1, 0]}) for at in range(8)]
    assert max(np.abs(pose.relative((0, 1, 0))[:2]).max() for pose in fly(path(*keys)).poses) < 1e-6


def test_the_camera_climbs_smoothly_over_ground_that_its_path_goes_through(fly):
    with pytest.warns(ReplaykitWarning, match="placed higher than the script says") as told:
        flown = fly(path((0, (-90, 3, 0)), (6, (30, 3, 0))), game=Hill)
    assert len(told) == 1
    x, y, z = flown.positions.T
    assert (y > flown.world.ground(x, z)).all() and y.max() > 35
    assert np.abs(np.diff(flown.velocities[:, 1])).max() < 5


def test_a_fitted_orbit_rises_to_see_over_a_hill(fly):
    flown = fly({"orbit": {"around": [0, 1, 0], "radius": 60, "degrees": 360}}, game=Hill)
    assert over_ground(flown.world, flown.positions, np.array([0, 1, 0])).all()


@pytest.mark.parametrize("miss", [0, 0.01, -2])
def test_the_picture_does_not_flip_as_the_camera_passes_over_its_target(miss, fly):
    target = {"look_at": [0, 0, 0]}
    flown = fly(path((0, (miss, 40, -40), target), (8, (miss, 40, 40), target)))
    assert largest_turn(flown.ups) < 4
    assert max(np.abs(pose.relative((0, 0, 0))[:2]).max() for pose in flown.poses) < 1e-6
    assert min(flown.ups[0, 1], flown.ups[-1, 1]) > 0.5


def test_looking_straight_down_keeps_its_yaw(fly):
    flown = fly({"duration": 1, "fixed": {"position": [0, 50, 0], "yaw": 90, "pitch": -90}})
    np.testing.assert_allclose([flown.forwards[0], flown.ups[0]], [(0, -1, 0), (1, 0, 0)], atol=1e-9)


def following(unit, **more):
    return {"from": 1, "to": 9, "follow": {"target": {"unit": unit}, **more}}


def test_following_smooths_jitter_and_has_no_lag(fly):
    flown = fly(following(0, distance=12, height=4, angle=0))
    assert np.ptp(flown.positions[:, 2]) < 0.01
    np.testing.assert_allclose(flown.positions[:, 0], 2 * (1 + np.arange(481) / FPS) - 12, atol=0.01)


def test_a_dead_target_keeps_its_last_place_even_in_a_later_shot(replay_of, fly):
    flown = fly(following(1, distance=12, height=4))
    assert flown.speeds.max() < 1.1
    late = Flown(replay_of(Walkers, 700), Walkers, [{"from": 65, "duration": 1, "follow": {"unit": 1}}])
    np.testing.assert_allclose(
        [flown.poses[-1].target, late.poses[0].target], [(-5, 0, 3.9), (-5, 0.9, 3.9)], atol=1e-4
    )


def test_a_teleport_is_a_glide_that_keeps_the_unit_in_view(fly):
    flown = fly(following(2))
    assert np.linalg.norm(np.diff([pose.target for pose in flown.poses], axis=0), axis=1).max() < 0.5
    places = [(10 + 60 * (frame >= 180), 0, -10) for frame in range(481)]
    assert np.mean([pose.frames(place, 16 / 9) for pose, place in zip(flown.poses, places, strict=True)]) > 0.9


@pytest.mark.parametrize("size", ["1920x1080", "vertical"])
@pytest.mark.parametrize("rig", ["orbit", "overview"])
def test_sizes_left_out_fit_the_target_to_the_pictures_shape(rig, size, fly):
    pose = fly({"from": 1, "duration": 1, rig: "all"}, size=size).poses[0]
    aspect, everyone = (9 / 16 if size == "vertical" else 16 / 9), [(2, 0, 0), (-5, 0, 1), (10, 0, -10), (0, 0, 15)]
    assert pose.frames(everyone, aspect).all()
    assert not pose.frames(everyone, aspect, 0.15).all()


def test_an_orbit_has_the_radius_height_and_angles_given(fly):
    orbit = {"around": [1, 2, 3], "radius": 120, "height": 50, "start": 180, "degrees": 90}
    np.testing.assert_allclose(
        fly({"duration": 2, "orbit": orbit}).positions[[0, -1]], [(1, 52, -117), (-119, 52, 3)], atol=1e-9
    )


def test_teams_by_name_or_number_and_the_action(fly):
    def target(of):
        return fly({"from": 1, "duration": 1, "overview": {"of": of}}).poses[0].target

    np.testing.assert_array_equal(target({"team": "BLUE"}), target({"team": 1}))
    assert math.dist(target("action"), (20, 0, 20)) < 1 < math.dist(target("all"), (20, 0, 20))


def test_a_glide_flies_from_one_rig_to_the_next(fly):
    first, second = ({"position": position, "look_at": [0, 0, 0]} for position in ([0, 10, 30], [40, 20, -10]))
    flown = fly({"duration": 1, "fixed": first}, {"duration": 2, "fixed": second, "transition": {"glide": "1s"}})
    np.testing.assert_allclose(flown.positions[[FPS, 2 * FPS]], [first["position"], second["position"]], atol=1e-9)
    assert flown.speeds.max() < 110 and max(flown.speeds[FPS], flown.speeds[2 * FPS - 1]) < 4


def test_roll_focus_and_seeded_shake(fly):
    shot = {"duration": 3, "fixed": {"position": [20, 5, 40], "yaw": 180}}
    assert fly(shot | {"roll": 90}).ups[0] == pytest.approx((1, 0, 0))
    assert fly(shot | {"focus": [0, 0, 15]}).poses[0].focus == pytest.approx(25)
    one, again, other = (fly(shot | {"shake": {"amount": 1, "seed": seed}}).yaws for seed in (1, 1, 2))
    assert (one == again).all() and (one != other).all() and 0.3 < np.ptp(one) <= 2


def test_a_blast_shakes_a_camera_that_is_near_it(fly):
    near, far = (
        fly({"duration": 2.9, "fixed": {"position": [20, 5, z], "yaw": 180}, "shake": {"blasts": 1}}).yaws
        for z in (30, 300)
    )
    assert np.ptp(near[:FPS]) == np.ptp(near[-30:]) == 0
    assert np.ptp(near) > 20 * np.ptp(far) > 0
