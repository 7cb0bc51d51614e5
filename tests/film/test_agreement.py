"""A frame is a function of its number alone: a still, a part of a film and the whole film agree."""

import json
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from PIL import Image

import replaykit as rk
from games import Walkers, record
from replaykit.film.script_tools import export_camera

FPS = 4
SMALL = {"size": "96x54", "fps": FPS, "quality": "draft"}


class Latecomers(Walkers):
    """Unit 100 + k lives for the k-th 20 seconds of the match, beside the walkers."""

    steps = 0

    def step(self, commands):
        super().step(commands)
        Latecomers.steps += 1

    def scene(self):
        late = rk.Actors("box", [100 + self.tick // 200], [(self.tick % 200 / 10, 0.5, 5)], teams=1)
        return [*super().scene(), late]


class ForgetfulLatecomers(Latecomers):
    restore = None


targets = st.sampled_from(["all", "action", {"team": "Blue"}, *({"unit": unit} for unit in (0, 0, 1, 2, 101))])
rigs = st.one_of(
    st.builds(lambda target, angle: {"follow": {"target": target, "angle": angle}}, targets, st.integers(0, 180)),
    st.builds(lambda target: {"orbit": {"around": target, "degrees": 90}}, targets),
    st.builds(lambda target: {"overview": {"of": target}, "shake": 1}, targets),
    st.builds(lambda target: {"fixed": {"position": [30, 20, 30], "look_at": target}}, targets),
    st.just({"card": {"color": "navy"}, "title": "Meanwhile"}),
)
timings = st.fixed_dictionaries(
    {"from": st.sampled_from([3, 3.5, 4, 19, 44]), "duration": st.sampled_from([0.6, 1, 1.5])},
    optional={
        "speed": st.sampled_from([0, 0.3, 2, -1.5, [{"at": 0, "speed": 2}, {"at": 0.5, "speed": -1}]]),
        "transition": st.sampled_from([{"dissolve": 0.5}, {"glide": 0.5}, {"fade": 0.5}]),
    },
)
shot_lists = st.lists(st.builds(lambda timing, rig: timing | rig, timings, rigs), min_size=2, max_size=4)
SAME_MOMENT = [{"from": 10, "duration": 1, "follow": {"target": {"unit": 0}, "angle": angle}} for angle in (0, 140)]


def film(replay, **options):
    folder = Path(tempfile.mkdtemp(dir="."))
    rk.render(replay, folder / "%02d.png", **options)
    return np.array([Image.open(path) for path in sorted(folder.iterdir())])


@pytest.mark.filterwarnings("ignore:.*holds the last tick")
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(shots=shot_lists, game=st.sampled_from([Latecomers, ForgetfulLatecomers]), seed=st.integers(0, 999))
@example(shots=SAME_MOMENT, game=Latecomers, seed=0)
def test_a_still_a_part_and_the_whole_agree(shots, game, seed, replay_of):
    replay, options = replay_of(game, 450), {"sim": game, "camera": {"shots": shots}, **SMALL}
    whole = film(replay, chunk=0, **options)
    random = np.random.default_rng(seed)
    first, end = sorted(random.choice(len(whole), 2, replace=False).tolist())
    part = film(replay, start=Fraction(first, FPS), end=Fraction(end, FPS), chunk=0.5, **options)
    assert np.array_equal(part, whole[first:end])
    number = int(random.integers(len(whole)))
    rk.still(replay, "still.png", at=Fraction(number, FPS), **options)
    assert np.array_equal(Image.open("still.png"), whole[number])


def test_a_shots_camera_is_the_same_beside_another_shot_of_that_moment(replay_of):
    def positions(*shots):
        export_camera(replay_of(Latecomers, 450), Path("a.json"), sim=Latecomers, camera={"shots": list(shots)})
        return [frame["position"] for frame in json.loads(Path("a.json").read_text())]

    np.testing.assert_allclose(positions(*SAME_MOMENT), positions(SAME_MOMENT[0]) + positions(SAME_MOMENT[1]))


def test_shots_of_units_that_are_born_late_cost_steps_in_proportion_to_the_match():
    def steps_for(count):
        replay = record(f"{count}.rkr", Latecomers, count * 200)
        shots = [{"from": 20 * k + 1, "duration": 0.2, "follow": {"unit": 100 + k}} for k in range(count)]
        Latecomers.steps = 0
        rk.render(replay, "a.wav", sim=Latecomers, camera={"shots": shots})
        return Latecomers.steps

    assert steps_for(12) < 5 * steps_for(3)
