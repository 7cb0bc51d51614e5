"""The rigs for one moving actor, and the targets that name it."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from flying import Flown
from games import Restorable, Walkers, record
from pictures import frame_at, frames
from racing import CAR, Race, on_track
from replaykit.camera.composition import places_of
from replaykit.scene.rotations import rotated

ANN, BO = {"unit": "Ann"}, {"unit": "Bo"}


@pytest.fixture
def fly(replay_of):
    return lambda shot, game=Race, **options: Flown(replay_of(game, 480), game, [shot], **options)


def game_of(scene, **members):
    return type("Game", (Restorable,), {"scene": lambda self: scene(self.tick / 20), "tick_rate": 20, **members})


def off_behind(flown, places, headings):
    x, _, z = (places - flown.positions).T
    return np.abs(np.degrees(np.angle(np.exp(1j * (np.arctan2(x, z) - headings)))))


def ann_at(times):
    return map(np.array, zip(*(on_track(10 + 12 * time, -1) for time in times), strict=True))


def test_a_chase_stays_behind_through_corners_and_looks_ahead(fly):
    def flown(rig, **keys):
        return fly({"from": 1, "duration": 10, rig: {"target": ANN, "distance": 6, "height": 2, **keys}})

    chase = flown("chase")
    places, headings = ann_at(chase.times)
    assert off_behind(chase, places, headings).max() < 10 < off_behind(flown("follow", angle=0), places, headings).max()
    assert np.linalg.norm((chase.positions - places)[:, ::2], axis=1) == pytest.approx(6, abs=0.2)
    assert chase.positions[:, 1] == pytest.approx(2.5)
    shown = np.array([places_of(*each, 16 / 9) for each in zip(chase.poses, places, strict=True)])
    assert shown[:, 1].min() > 0.55 and np.abs(shown[:, 0] - 0.5).max() < 0.1
    jolts = [np.abs(np.diff(flown("chase", smoothing=each).velocities, axis=0)).max() for each in (0, "0.3s", 1)]
    assert jolts[0] > 3 * jolts[1] > 4 * jolts[2]


@pytest.mark.parametrize("turning", ["spins out", "rolls", "has no facing"])
def test_a_chase_goes_by_the_way_of_travel_where_the_facing_is_no_guide(turning, fly):
    def scene(t):
        turns = {
            "spins out": {"headings": math.pi / 2 + math.tau * np.clip(t - 4, 0, 1)},
            "rolls": {"rotations": [(0, 0, -math.sin(2 * t), math.cos(2 * t))]},
        }
        return [rk.Actors("sphere", [0], [(4 * t, 0.5, 0)], **turns.get(turning, {}))]

    assert fly({"duration": 8, "chase": {"unit": 0}}, game_of(scene)).yaws == pytest.approx(90, abs=3)


def test_a_chase_stays_behind_a_car_that_backs_up_and_cuts_when_it_teleports(fly):
    def scene(t):
        return [rk.Actors("box", [0], [(-3 * t + 500 * (t >= 2), 0.5, 0)], headings=math.pi / 2, jumped=t == 2)]

    flown = fly({"duration": 4, "chase": {"unit": 0}}, game_of(scene))
    assert flown.yaws == pytest.approx(90) and (flown.speeds > 4).sum() == 1 and flown.speeds.argmax() == 119
    zooming = fly(
        {"duration": 4, "fixed": {"position": [0, 9, 30], "look_at": {"unit": 0}, "fill": 0.3}}, game_of(scene)
    )
    assert all(
        pose.frames(scene(t)[0].positions[0], 16 / 9) for pose, t in zip(zooming.poses, zooming.times, strict=True)
    )


def test_a_mount_is_rigid_and_rolls_and_pitches_with_its_actor(replay_of, fly):
    def scene(t):
        rotation = np.array([math.sin(1.3 * t), 0.4 * t, math.cos(2 * t), 1])
        return [
            rk.Actors("box", [0], [(t * t, 9 + math.sin(5 * t), t)], rotations=[rotation / np.linalg.norm(rotation)])
        ]

    game = game_of(scene)
    flown = fly({"duration": 4, "mount": {"target": {"unit": 0}, "offset": [0.2, 1.2, 0.4]}}, game)
    for frame in (0, 31, 100, 239):
        (actor,) = frame_at(replay_of(game, 480), game, frame / 60).actors.rows
        offset, up, forward = rotated(actor["rotation"][None], np.array([(0.2, 1.2, 0.4), (0, 1, 0), (0, 0, 1)]))
        np.testing.assert_allclose(flown.positions[frame], actor["position"] + offset, atol=1e-4)
        np.testing.assert_allclose([flown.ups[frame], flown.forwards[frame]], [up, forward], atol=1e-4)


def test_with_z_up_a_mounts_offset_is_forward_left_and_up(fly):
    game = game_of(
        lambda t: [rk.Actors("box", [0], [(0, 0, 1)], headings=math.pi / 2)], stage=lambda _: rk.Stage(up="z")
    )
    flown = fly({"duration": 1, "mount": {"target": {"unit": 0}, "offset": [3, 2, 1]}}, game)
    outward = flown.world.stage.axes.outward
    np.testing.assert_allclose(
        [outward(flown.positions[0]), outward(flown.forwards[0])], [(-2, 3, 2), (0, 1, 0)], atol=1e-6
    )


def test_a_mount_may_look_at_another_actor(fly):
    flown = fly({"from": 1, "duration": 0.5, "mount": {"target": ANN, "look_at": BO}})
    assert places_of(flown.poses[0], on_track(13, 1)[0], 16 / 9) == pytest.approx((0.5, 0.5), abs=0.01)


def test_a_fixed_camera_zooms_to_hold_its_subjects_size(fly):
    flown = fly({"duration": 8, "fixed": {"position": [16, 5, 25], "look_at": ANN, "fill": "25%"}})
    places, _ = ann_at(flown.times)
    spans = [
        CAR[2] * pose.project(place, (1920, 1080))[1] / 1080 for pose, place in zip(flown.poses, places, strict=True)
    ]
    assert spans == pytest.approx([0.25] * len(spans), rel=0.07)
    assert max(pose.fov for pose in flown.poses) > 2 * min(pose.fov for pose in flown.poses)


def test_the_leader_is_handed_over_smoothly_by_a_chase_and_with_a_cut_by_a_mount(fly):
    chase, mount = (fly({"from": 8.5, "duration": 3, rig: "leader"}) for rig in ("chase", "mount"))
    for flown, rig in ((chase, "chase"), (mount, "mount")):
        ann, bo = (fly({"from": 8.5, "duration": 3, rig: each}).positions for each in (ANN, BO))
        np.testing.assert_allclose(flown.positions[[0, -1]], [ann[0], bo[-1]], atol=0.01)
    assert np.abs(np.diff(chase.speeds)).max() < 3 and np.abs(np.diff(mount.speeds)).max() > 50


def test_the_hero_is_the_leader_or_else_whoever_goes_farthest(fly):
    def target(of, game):
        return fly({"from": 1, "duration": 1, "orbit": {"around": of}}, game).poses[0].target.tolist()

    assert target("hero", Race) == target(ANN, Race)
    game = game_of(lambda t: [rk.Actors("box", [5, 6, 7], [(t, 0, 0), (0, 0, 3 * t), (9, 0, 9)])])
    assert target("hero", game) == target({"unit": 6}, game)


def test_the_leader_comes_through_the_protocol(replay_of, fly):
    program, shot = rk.Program(f"{sys.executable} -m replaykit serve --sim racing:Race"), {"from": 12, "duration": 1}
    remote = Flown(replay_of(Race, 480), program, [shot | {"chase": "leader"}])
    np.testing.assert_allclose(remote.positions, fly(shot | {"chase": BO}).positions, atol=1e-3)


@pytest.mark.parametrize("name", ["Zoë", "zoË", " ZOE\u0308 ", "12"])
def test_a_unit_is_found_by_its_name_however_that_is_typed(name, fly):
    flown = fly({"from": 1, "duration": 0.1, "orbit": {"unit": name}})
    assert flown.poses[0].target == pytest.approx(on_track(3.5)[0], abs=0.3)


def test_units_are_framed_together_and_without_the_others(fly):
    (pose, *_) = fly({"from": 9, "duration": 0.1, "overview": {"units": ["Ann", 11]}}).poses
    ann, bo, zoe = (on_track(*each)[0] for each in ((118, -1), (117, 1), (95.5, 0)))
    assert pose.frames([ann, bo, zoe], 16 / 9).tolist() == [True, True, False]


class Twins(Race):
    def scene(self):
        return [rk.Actors("box", [3, 4], [(0, 0, 0), (5, 0, 0)], names="Ann")]

    def lead_actor(self):
        return 3


class LedByName(Race):
    def lead_actor(self):
        return "Ann"


@pytest.mark.parametrize(
    ("game", "shot", "message"),
    [
        (Race, "chase: {unit: Anne}", "unit 'Anne' is never in the scene of this replay; did you mean 'Ann'?"),
        (Race, "orbit: {units: [Ann, 99]}", "unit 99 is never in the scene"),
        (Race, "chase: {team: Red}", "this rig moves with one actor"),
        (Race, "orbit: {unit: [Ann, Bo]}", "for several, write {units:"),
        (Race, "fixed: {position: [0, 9, 0], fov: 30, fill: 0.3}", "give either fov or fill"),
        (Walkers, "follow: {unit: Ann}", "in which no actor has a name"),
        (Walkers, "chase: leader", "has no leader; give it a method lead_actor()"),
        (Twins, "mount: {unit: Ann}", "is the name of 2 actors at the same time; give one of their ids, such as 3, 4"),
        (LedByName, "follow: leader", "lead_actor() at tick 0 gave 'Ann'; return an actor's id"),
    ],
)
def test_a_target_that_cannot_be_followed_is_an_error(game, shot, message):
    Path("a.yaml").write_text(f"shots: [{{duration: 1, {shot}}}]")
    with pytest.raises(rk.ReplaykitError) as caught:
        rk.still(record("a.rkr", game, 30), "a.png", at=0, sim=game, camera="a.yaml", size="32x18")
    assert message in str(caught.value)


@pytest.mark.parametrize("rig", ["chase", "mount"])
def test_a_still_has_the_camera_that_the_whole_film_has(rig, replay_of):
    def drawn(times):
        return frames(replay_of(Race, 480), Race, [{rig: {"target": "leader", "smoothing": 2}}], times, quality="draft")

    assert np.abs(drawn([11])[0] - drawn([0, 4, 8, 11, 15, 19])[3]).max() <= 1
