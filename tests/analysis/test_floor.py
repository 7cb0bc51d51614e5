import math

import pytest

import replaykit as rk
from artwork import CUBE, CUBE_FACES
from replaykit.analysis.scale import fit_world
from replaykit.assets.stage import load_stage
from replaykit.scene.actors import ActorTable


def world_of(scene, **stage):
    loaded = load_stage(rk.Stage(models={"cube": rk.Model(CUBE, CUBE_FACES.reshape(-1, 3))}, **stage))
    return fit_world(loaded, [ActorTable.of(scene(time), loaded) for time in range(20)])


def boxes(*heights):
    return [rk.Actors("box", range(len(heights)), [(2 * number, y + 0.5, 0) for number, y in enumerate(heights)])]


@pytest.mark.parametrize(
    ("model", "drop"),
    [("box", 5 / 8**0.5), ("cube", 5 / 8**0.5), ("sphere", (17 / 8) ** 0.5), ("capsule", 0.5 + 3 / 8**0.5)],
)
def test_the_floor_lies_under_an_actor_as_it_is_turned(model, drop):
    tilt = [(0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8))]
    world = world_of(lambda _: [rk.Actors(model, [0], [(0, 7, 0)], scales=(1, 4, 1), rotations=tilt)])
    assert world.floor == pytest.approx(7 - drop, abs=1e-4)


@pytest.mark.parametrize(
    ("scene", "floor"),
    [
        (lambda time: boxes(0, 0, 0, 1 - time**2), 0),
        (lambda time: boxes(0, -(time**2)), 0),
        (lambda time: boxes(0, 0, 0, 0, max(-(time**2), -30)), 0),
        (lambda time: boxes(19 - time), 0),
        (lambda time: boxes(9, 9, max(9 - time, 0)), 0),
        (lambda time: boxes(0, 0, -30), -30),
    ],
)
def test_only_a_thing_that_falls_away_for_good_is_left_out(scene, floor):
    world = world_of(scene)
    assert world.floor == floor and world.radius < 20


@pytest.mark.parametrize(("place", "floor"), [((0, -1, 0), -2), ((20, -2, 0), -3), ((20, 0, 0), 0)])
def test_the_floor_lies_under_a_level_and_buries_none_but_a_prop_may_be_sunk_in_it(place, floor):
    assert world_of(lambda _: boxes(0, 0), scenery=[rk.Actors("box", [0], [place], scales=(10, 2, 10))]).floor == floor


def test_the_stage_may_say_both_floor_and_size():
    world = world_of(lambda _: boxes(0), floor=-4, actor_size=7)
    assert (world.floor, world.actor_size) == (-4, 7)
