"""Files of format version 1, which must open for ever. Never record them again."""

import json
from fractions import Fraction
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents  # noqa: F401 (it registers the PettingZoo environment)
import replaykit as rk
from replaykit.core.errors import IncompatibleError
from replaykit.replay.reader import Replay
from replaykit_sim import Skirmish

GOLDEN = Path(__file__).with_name("golden")


class Everything:
    """Has a value of every kind in its state, at a tick rate that is no whole number."""

    name, rules_version, tick_rate = "everything", 1, Fraction(25, 2)

    def __init__(self, setup):
        self.values = {"tick": 0, "seed": setup.seed, "options": setup.options, "last": None}

    def step(self, commands):
        tick = self.values["tick"] + 1
        self.values |= {
            "tick": tick,
            "last": [[each.player, each.kind, each.args] for each in commands] or self.values["last"],
            "numbers": [2**70 + tick, -tick, tick / 8, np.float32(tick / 4), np.float16(0.5), float("nan"), True],
            "arrays": {
                1: np.arange(6, dtype="i2").reshape(2, 3) * tick,
                "rows": np.zeros(2, [("a", "f4"), ("b", "u1", 2)]),
            },
            "text": ["é", b"\0\xff"],
        }

    def state(self):
        return self.values

    def restore(self, state):
        self.values = dict(state)


class Corridor(gym.Env):
    """Gymnasium's own environments change between its versions."""

    action_space, observation_space = gym.spaces.Discrete(2), gym.spaces.Discrete(100)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 50
        return self.place, {}

    def step(self, action):
        self.place += 2 * int(action) - 1
        return self.place, self.place / 4, False, False, {}


gym.register("Corridor-v0", Corridor, max_episode_steps=18)


@pytest.mark.parametrize(
    ("name", "sim", "ticks"),
    [
        ("everything", Everything, 100),
        ("skirmish-live", None, 600),
        ("sightings", None, 450),
        ("gymnasium", None, 18),
        ("pettingzoo", None, 3),
        ("large-options", Everything, 3),
    ],
)
def test_a_replay_verifies_and_seeks(name, sim, ticks):
    verdict = rk.verify(GOLDEN / f"{name}.rkr", sim)
    assert (verdict.status, verdict.ticks) == ("ok", ticks)
    with rk.Playback(GOLDEN / f"{name}.rkr", sim) as playback:
        playback.seek(ticks)
        playback.seek(ticks // 2)


def test_a_header_and_markers_read_as_they_were_written(cli):
    facts = json.loads(cli("info", GOLDEN / "everything.rkr", "--json").stdout)
    assert (facts["seed"], facts["options"], facts["metadata"]) == (2**80, {"width": 40}, {"author": "é"})
    assert facts["markers"] == [{"tick": 40, "name": "First blood"}]


def test_sightings_still_show_what_was_seen():
    expected = json.loads((GOLDEN / "sightings.json").read_text())
    with rk.Playback(GOLDEN / "sightings.rkr") as playback:
        playback.seek(300)
        seen = {
            batch.model + str(batch.teams[0]): batch.positions.mean(axis=0).tolist() for batch in playback.sim.scene()
        }
    assert seen == {name: pytest.approx(place, abs=0.01) for name, place in expected.items()}


@pytest.mark.parametrize(
    ("script", "replay", "metres"), [("every-key", "skirmish-live", 0.5), ("riding-and-overlays", "baked", 0.05)]
)
def test_a_script_with_every_key_still_gives_the_same_camera(cli, script, replay, metres):
    script, replay = GOLDEN / f"{script}.yaml", GOLDEN / f"{replay}.rkr"
    assert cli("camera", "export", script, "--replay", replay, "-o", "camera.json").exit_code == 0
    now, then = (json.loads(path.read_text()) for path in (Path("camera.json"), script.with_suffix(".json")))
    assert [frame["replay_time"] for frame in now] == pytest.approx([frame["replay_time"] for frame in then])
    for key, slack in (("position", metres), ("forward", 0.01), ("up", 0.01), ("fov", 0.01)):
        assert np.abs(np.subtract([each[key] for each in now], [each[key] for each in then])).max() < slack
    rk.render(replay, "film.mp4", camera=script, chunk=0, size="64x36", quality="draft", fps=1)


class Later(Skirmish):
    """Version 2, in which surrender is the only command."""

    rules_version = 2

    def __init__(self, setup):
        super().__init__(setup)
        self.version = setup.rules_version

    def step(self, commands):
        super().step([each for each in commands if self.version < 2 or each.kind == "surrender"])


def test_later_rules_play_an_older_replay_and_not_the_other_way(cli):
    old = GOLDEN / "skirmish-live.rkr"
    assert rk.verify(old, Later)
    assert rk.verify(old, type("Strict", (Later,), {"oldest_rules_version": 2}), any_rules=True).status == "diverged"
    assert "first changed" in cli("bless", old, "--sim", f"{__file__}:Later", "-o", "new.rkr").stdout
    assert (Replay("new.rkr").header.rules_version, rk.verify("new.rkr", Later).status) == (2, "ok")
    with pytest.raises(IncompatibleError, match="rules version 2, and this skirmish plays version 1"):
        rk.Playback("new.rkr")
