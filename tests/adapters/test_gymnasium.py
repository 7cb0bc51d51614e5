import json
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import media
import replaykit as rk
from games import Counter, record
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.replay.reader import Replay


@pytest.fixture(autouse=True)
def _headless(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


def play(env, episodes=3):
    env.action_space.seed(1)
    steps = []
    with env:
        for episode in range(episodes):
            env.reset(seed=None if episode else 2**100)
            steps.append(1)
            while not any(env.step(env.action_space.sample())[2:4]):
                steps[-1] += 1
    return steps


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("CartPole-v1", {}),
        ("Pendulum-v1", {"g": 5.0, "max_episode_steps": 40}),
        ("FrozenLake-v1", {"desc": ["SFF", "FFH", "FFG"], "render_mode": "ansi"}),
        ("LunarLander-v3", {"continuous": True}),
    ],
)
def test_episodes_verify_with_no_sim_and_can_be_filmed(name, arguments, cli):
    steps = play(RecordReplay(gym.make(name, **arguments), "runs"))
    verdicts = json.loads(cli("verify", "runs", "--json").stdout)
    assert [(each["status"], each["ticks"]) for each in verdicts] == [("ok", count) for count in steps]
    rate = Replay("runs/episode-1.rkr").header.tick_rate
    rk.render("runs/episode-1.rkr", "a.mp4", size="160x120", fps=rate)
    frames = media.frames("a.mp4")
    assert len(frames) == steps[1] and frames[0].std() > 10
    assert steps[1] < 3 or np.abs(frames[-1] - frames[0]).max() > 50


def test_actions_keep_their_dtypes():
    play(RecordReplay(gym.make("Pendulum-v1", max_episode_steps=3), "box"), 1)
    play(RecordReplay(gym.make("CartPole-v1"), "discrete"), 1)
    dtypes = [
        list(Replay(f"{folder}/episode-0.rkr").steps())[1][0][0].args["a"].dtype for folder in ("box", "discrete")
    ]
    assert dtypes == [np.float32, np.int64]


def test_the_trigger_chooses_episodes_and_a_second_run_loses_none():
    for _ in range(2):
        play(RecordReplay(gym.make("CartPole-v1"), "runs", episode_trigger=lambda number: number == 1))
    first, second = sorted(Path("runs").iterdir())
    assert (first.name, second.name) == ("episode-1-2.rkr", "episode-1.rkr")
    assert first.read_bytes() == second.read_bytes()


def test_reset_options_and_an_unfinished_episode_are_kept():
    with RecordReplay(gym.make("CartPole-v1"), ".") as env:
        env.reset(options={"low": 0.1, "high": 0.11})
        env.step(0)
    assert rk.verify("episode-0.rkr").ticks == 1


def test_a_wrapper_that_makes_an_episode_unreplayable_is_named_at_recording_time():
    with pytest.warns(rk.ReplaykitWarning, match="cannot be replayed: step 1 depends on TransformReward"):
        play(RecordReplay(gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 2 * reward), "inside"))
    play(gym.wrappers.NormalizeObservation(RecordReplay(gym.Wrapper(gym.make("CartPole-v1")), "outside")))
    assert rk.verify("outside/episode-2.rkr")


@pytest.mark.parametrize(
    "options",
    [
        {"id": "trap:Env-v0"},
        {"id": "CartPole-v1", "kwargs": {"anything": "trap:Env"}},
        {"id": "CartPole-v1", "kwargs": {"nested": [{"entry_point": "trap"}]}},
        {"id": "CartPole-v1", "kwargs": {"xml_file": np.array(["trap"])}},
        {"id": "CartPole-v1", "kwargs": {"render_mode": "human"}},
        {"id": "CartPole-v1", "reset": {"load": "../trap.py"}},
    ],
)
def test_a_file_cannot_name_code(options, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    monkeypatch.syspath_prepend(".")
    verdict = rk.verify(record("a.rkr", type("Fake", (Counter,), {"name": "gymnasium"}), 1, options=options))
    assert verdict.status == "incompatible" and "cannot be made" not in verdict.message
    assert not Path("sprung").exists()


def test_an_environment_that_a_replay_could_not_name_is_refused_at_once():
    with pytest.raises(rk.SetupError, match=r"from gymnasium\.make"):
        RecordReplay(gym.envs.classic_control.CartPoleEnv(), ".")


def test_it_passes_gymnasiums_own_checker():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="gymnasium")
        with RecordReplay(gym.make("CartPole-v1"), "runs") as env:
            check_env(env)
    paths = list(Path("runs").iterdir())
    assert len(paths) > 3 and all(rk.verify(path).status in ("ok", "truncated") for path in paths)
