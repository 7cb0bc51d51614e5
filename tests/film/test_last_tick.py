"""A film that plays to the end shows the last tick, which is how the match ends."""

import json
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
from games import Restorable, Swatches, record
from pictures import frames, looking
from replaykit.film.script_tools import export_camera


class Winner(Restorable):
    """A box that turns red at tick 6."""

    def scene(self):
        return [rk.Actors("box", [self.tick // 6], [(0, 0, 0)], colors=(self.tick // 6, 0, 1 - self.tick // 6))]


def ticks_shown(**options):
    rk.render(record("a.rkr", Swatches, 6), "a.mkv", sim=Swatches, size="32x18", hud=False, **options)
    return (media.frames("a.mkv")[:, -1, -1, 0] // 10).tolist()


@pytest.mark.parametrize(
    ("fps", "ticks"),
    [(5, [0, 2, 6]), (10, [0, 1, 2, 3, 4, 6]), (20, [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6]), (4, [0, 6])],
)
def test_the_last_frame_shows_it_and_the_count_of_frames_is_the_same(fps, ticks):
    assert ticks_shown(fps=fps) == ticks


def test_a_shot_that_stops_short_of_the_end_does_not_show_it():
    assert ticks_shown(fps=10, camera={"shots": [{"to": 0.5}]}) == [0, 1, 2, 3, 4]


def test_a_shot_shows_it_before_a_closing_card():
    shots = [{"from": 0.3}, {"duration": 0.1, "card": {"color": "white"}}]
    assert ticks_shown(fps=10, camera={"shots": shots}) == [3, 4, 6, 25]


@pytest.mark.parametrize("quality", ["draft", "high"])
def test_a_scene_shows_it_too_and_exported_times_stay_even(quality):
    replay, shots = record("a.rkr", Winner, 6), [looking((0, 0, 3), (0, 0, 0))]
    middles = frames(replay, Winner, shots, [0.4, 0.5], fps=10, quality=quality)[:, 90, 160]
    assert (middles[:, 0] > middles[:, 2]).tolist() == [False, True]
    export_camera(replay, Path("a.json"), sim=Winner, camera={"shots": shots}, fps=10)
    times = [frame["replay_time"] for frame in json.loads(Path("a.json").read_text())]
    np.testing.assert_allclose(times, np.arange(6) / 10)
