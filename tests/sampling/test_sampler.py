import math
from fractions import Fraction

import numpy as np
import pytest

import replaykit as rk
from games import Restorable, Walkers, record
from pictures import frame_at


def playing(scene):
    game = type("Game", (Restorable,), {"scene": scene})
    return record("a.rkr", game, 20), game


def test_actors_are_interpolated_by_id_but_not_into_a_death_or_a_jump(replay_of):
    actors = frame_at(replay_of(Walkers), Walkers, Fraction(395, 100)).actors
    np.testing.assert_allclose(actors.positions, [(7.9, 0, 0), (-5, 0, 3.9), (10, 0, -10), (0, 0, 15)], atol=1e-5)


def test_rows_may_change_places_between_ticks():
    def scene(self):
        ids = np.roll([7, 3, 5], self.tick)
        return [rk.Actors("box", ids, [(unit, self.tick, 0) for unit in ids])]

    rows = frame_at(*playing(scene), Fraction(1, 40)).actors.positions
    assert rows[:, :2].tolist() == [[7, 0.25], [3, 0.25], [5, 0.25]]


def test_a_heading_turns_the_short_way():
    def scene(self):
        return [rk.Actors("box", [0], [(0, 0, 0)], headings=math.radians(10 if self.tick else 350))]

    x, y, z, w = frame_at(*playing(scene), Fraction(1, 20)).actors.rows["rotation"][0]
    assert (x, y, z, abs(w)) == pytest.approx((0, 0, 0, 1), abs=0.01)


@pytest.mark.parametrize(
    ("phases", "midway"),
    [((0, 0.8), 0.4), ((3, 5.2), 4.1), ((0.9, 0.1), 1), ((0.5, 0.3), 0.4), ((0.05, 0.95), 0), ((0.5, 1.4), 0.95)],
)
def test_legs_go_forward_however_fast_phases_rise_and_where_they_wrap_round(phases, midway):
    def scene(self):
        return [rk.Actors("figure", [0], [(0, 0, 0)], phases=phases[min(self.tick, 1)])]

    assert frame_at(*playing(scene), Fraction(1, 20)).actors.rows["phase"][0] == pytest.approx(midway, abs=1e-6)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (lambda _: [rk.Actors(name, [4], [(0, 0, 0)]) for name in ("box", "cone")], "two actors have the id 4"),
        (lambda _: [rk.Actors("spere", [4], [(0, 0, 0)])], r"scene\(\) at tick 0: .*did you mean 'sphere'"),
        (lambda _: [rk.Actors("box", [4], [(0, 0)])], r"scene\(\) at tick 0: Actors\('box'\).positions has shape"),
        (lambda _: None, "gave a NoneType; return a list of rk.Actors"),
    ],
)
def test_a_mistake_in_a_scene_names_the_method(scene, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        frame_at(*playing(scene), 0)


@pytest.mark.parametrize("span", [2, 2000])
def test_the_world_fits_the_action(span):
    def scene(self):
        return [rk.Actors("sphere", [0], [(span * self.tick / 20, span * (self.tick % 5) / 10, 0)], scales=span / 50)]

    world = frame_at(*playing(scene), 0).world
    assert (world.actor_size, world.floor, world.upright) == (
        pytest.approx(span / 50),
        pytest.approx(-span / 100),
        True,
    )
    assert 0.5 * span < world.radius < 0.6 * span
