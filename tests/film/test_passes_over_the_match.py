"""How often a film plays each tick."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import media
import replaykit as rk
from games import Forgetful, Walkers
from replaykit.sampling import scene_store

SMALL = {"size": "64x36", "fps": 1, "quality": "draft"}


@pytest.fixture
def steps(monkeypatch):
    counts, step = Counter(), Walkers.step

    def counted(self, commands):
        step(self, commands)
        counts[self.tick] += 1

    monkeypatch.setattr(Walkers, "step", counted)
    return counts


@pytest.mark.parametrize(("game", "camera"), [(Walkers, None), (Forgetful, "orbit")])
def test_a_small_game_is_played_once_and_filmed_as_if_it_were_large(replay_of, steps, game, camera, monkeypatch):
    replay = replay_of(game, 120)
    steps.clear()
    rk.render(replay, "once.mkv", sim=game, camera=camera, **SMALL)
    assert steps == dict.fromkeys(range(1, 121), 1)
    monkeypatch.setattr(scene_store, "MOST_BYTES", 1)
    rk.render(replay, "often.mkv", sim=game, camera=camera, **SMALL)
    assert steps[60] > 3
    assert np.array_equal(media.frames("once.mkv"), media.frames("often.mkv"))
    assert np.array_equal(media.samples("once.mkv"), media.samples("often.mkv"))


def test_a_game_that_outgrows_the_store_is_played_from_there(replay_of, monkeypatch):
    class Growing(Forgetful):
        def scene(self):
            count = 5000 if self.tick > 30 else 1
            return [*super().scene(), rk.Actors("box", np.arange(count) + 9, np.zeros((count, 3)), scales=0.01)]

    camera = {"shots": [{"from": 2, "duration": 4, "orbit": {"unit": 0}}]}
    rk.render(replay_of(Growing), "whole.mkv", sim=Growing, camera=camera, **SMALL)
    monkeypatch.setattr(scene_store, "MOST_BYTES", 2**20)
    rk.render(replay_of(Growing), "part.mkv", sim=Growing, camera=camera, **SMALL)
    assert np.array_equal(media.frames("whole.mkv"), media.frames("part.mkv"))
    assert np.array_equal(media.samples("whole.mkv"), media.samples("part.mkv"))


class SharesAnArray(Forgetful):
    places = np.zeros((1, 3), np.float32)

    def scene(self):
        self.places[:] = self.tick / 10, 0, 0
        return [rk.Actors("box", [0], self.places)]

    def cues(self):
        self.places[:] = 3, 0, 3
        return [rk.Cues("explosion", self.places)] if self.tick % 10 == 0 else []


class CannotBePickled(Forgetful):
    def scene(self):
        class Boxes(rk.Actors):
            pass

        return [Boxes("box", [0], [(self.tick / 10, 0, 0)])]


class FailsUnseen(Forgetful):
    def readouts(self):
        return {"pace": 1 / (self.tick - 3)}


@pytest.mark.parametrize("game", [SharesAnArray, CannotBePickled, FailsUnseen])
def test_storing_changes_nothing_for_an_awkward_game(replay_of, game, monkeypatch):
    camera = {"shots": [{"from": 4.2, "duration": 1, "fixed": {"position": [3, 9, 12], "look_at": [3, 0, 1]}}]}
    stored = rk.image(replay_of(game), at=0, sim=game, camera=camera, **SMALL)
    monkeypatch.setattr(scene_store, "MOST_BYTES", 1)
    assert stored == rk.image(replay_of(game), at=0, sim=game, camera=camera, **SMALL)


def test_a_script_stops_storing_scenes_that_cost_more_than_the_steps_that_they_save(replay_of, monkeypatch):
    scenes, scene = Counter(), Forgetful.scene
    monkeypatch.setattr(Forgetful, "scene", lambda self: (scenes.update([self.tick]), scene(self))[1])
    monkeypatch.setattr(scene_store, "SPARE_SECONDS", 0.25)
    monkeypatch.setattr(scene_store, "time", SimpleNamespace(perf_counter=lambda: scenes.total() / 100))
    camera = {"shots": [{"from": 95, "duration": 1, "fixed": {"position": [3, 9, 12], "look_at": [0, 0, 0]}}]}
    rk.image(replay_of(Forgetful, 1000), at=0, sim=Forgetful, camera=camera, **SMALL)
    assert 25 <= len(scenes) < 200


def test_a_still_with_a_script_plays_little_of_a_long_match(replay_of, steps):
    replay = replay_of(Walkers, 6000)
    steps.clear()
    rk.image(replay, at=0, sim=Walkers, camera={"shots": [{"from": 400, "duration": 1, "orbit": "all"}]}, **SMALL)
    assert sum(count for tick, count in steps.items() if not 3800 < tick < 4200) < 300
