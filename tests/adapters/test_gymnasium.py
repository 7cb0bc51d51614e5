import json
import os
import re
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import media
import replaykit as rk
from games import Counter, record
from replaykit.adapters.episodes.arguments import suspect_texts
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.replay.reader import Replay
from systems import linux_only

MT = np.random.MT19937(0).state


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
    assert list(Replay(first).steps())[-1][1] == list(Replay(second).steps())[-1][1]


def test_reset_options_and_an_unfinished_episode_are_kept():
    with RecordReplay(gym.make("CartPole-v1"), ".") as env:
        env.reset(options={"low": 0.1, "high": 0.11})
        env.step(0)
    assert rk.verify("episode-0.rkr").ticks == 1


@pytest.mark.parametrize(
    "options",
    [
        {"id": "trap:Env-v0"},
        {"id": "CartPole-v1", "kwargs": {"anything": "trap:Env"}},
        {"id": "CartPole-v1", "kwargs": {"nested": [{"entry_point": "trap"}]}},
        {"id": "CartPole-v1", "kwargs": {"xml_file": np.array(["trap"])}},
        {"id": "CartPole-v1", "kwargs": {"render_mode": "human"}},
        {"id": "CartPole-v1", "reset": {"load": "../trap.py"}},
        {"id": "CartPole-v1", "kwargs": {"$pairs": [["moduleName", {"$tuple": ["trap"]}]]}},
        {"id": "CartPole-v1", "attributes": {"kinematics_integrator": "trap:Env"}},
        {"id": "CartPole-v1", "attributes": {"step": 1}},
        {"id": "CartPole-v1", "attributes": {"__class__": 1}},
        {"id": "CartPole-v1", "attributes": {"render_mode": "human"}},
        {"id": "CartPole-v1", "attributes": {"spec.entry_point": "trap"}},
        {"id": "CartPole-v1", "attributes": {"_np_random": {"$Generator": {"bit_generator": "seed", "state": {}}}}},
        {"id": "CartPole-v1", "attributes": {"x": {"$Generator": {**MT, "state": {**MT["state"], "pos": 10**6}}}}},
        {"id": "Hopper-v5", "attributes": {"model.geom_bodyid": np.zeros(5, np.int32)}},
        {"id": "Hopper-v5", "attributes": {"model.body_mass": np.zeros(99)}},
        {"id": "CartPole-v1", "emulator": b"x"},
        {"id": "ALE/Pong-v5", "emulator": {"generators": np.zeros((2, 9), np.uint32), "ram": np.zeros(128, np.uint8)}},
        {"id": "BipedalWalker-v3", "fixtures": np.array([0, 7])},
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


@pytest.mark.parametrize(
    ("name", "text", "is_refused"),
    [
        *((name, "easy", False) for name in ("description", "profile", "ghost_mode", "eval_mode", "dir", "encoder")),
        *((name, "easy", True) for name in ("xml_file", "fileName", "log_dir", "entry_points", "host", "reward_fn")),
        *(("map", text, False) for text in ("#S..G#\n#*..#", "Fast, 1.5 m.", "größer")),
        *(("map", text, True) for text in ("os.system", "a/b", "a:b", "f(x)", "a;b", "$HOME", "x.py")),
    ],
)
def test_only_text_that_could_name_code_is_refused(name, text, is_refused):
    assert bool(list(suspect_texts({name: text}, "kwargs"))) == is_refused


_PARTS = "dir fn name file path entry point class id mode log s _ - 1 Dir Fn Name X exec utable code url".split()  # noqa: SIM905
_RELEASED_RULE = re.compile(
    r"entry|module|import|class|cls|func|fn$|callback|factory|creator|wrapper|plugin|script|code|command|cmd|exec"
    r"|eval|file|path|dir$|folder|url|host|xml|pickle|checkpoint",
    re.IGNORECASE,
)


@given(st.lists(st.lists(st.sampled_from(_PARTS), min_size=1, max_size=3).map("".join), min_size=1, max_size=2))
def test_no_argument_that_a_released_replay_may_hold_is_refused_now(names):
    place = ".".join(["kwargs", *names])
    assert _RELEASED_RULE.search(place) or not list(suspect_texts("a plain-word_1", place))


@pytest.mark.parametrize(
    ("name", "module"),
    [("ALE/Pong-v5", "ale_py"), ("PongNoFrameskip-v4", "ale_py"), ("MiniGrid-Empty-5x5-v0", "minigrid")],
)
def test_a_well_known_suite_verifies_with_no_sim_or_its_package_is_named(name, module, spawn):
    play(RecordReplay(gym.make(f"{module}:{name}", max_episode_steps=5), "runs"), 1)
    assert spawn("verify", "runs").wait() == 0
    Path(f"{module}.py").write_text("raise ImportError('not here')")
    out, _ = spawn("verify", "runs").communicate()
    assert out.startswith("incompatible") and f"from {module.replace('_', '-')}, install that" in out


@linux_only("it hides the display and EGL's drivers")
def test_mujoco_is_filmed_with_no_display_or_the_cure_is_named(spawn):
    play(RecordReplay(gym.make("Hopper-v5", max_episode_steps=4, width=96, height=96), "runs"), 1)
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL", "PYOPENGL_PLATFORM")
    headless = {name: value for name, value in os.environ.items() if name not in hidden}
    command = "render", "runs/episode-0.rkr", "-o", "a.mp4", "--size", "96x96", "--fps", 125, "--picture"
    assert spawn(*command, env=headless).wait() == 0
    assert media.frames("a.mp4")[0].std() > 20
    for broken in ({"MUJOCO_GL": "glfw"}, {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}):
        process = spawn(*command, env=headless | broken)
        said = process.communicate()[1]
        assert process.returncode == 5 and "set MUJOCO_GL=egl" in said, said


def test_an_episode_has_its_reward_and_its_return_as_readouts():
    with RecordReplay(gym.make("Pendulum-v1"), "runs") as env:
        env.reset(seed=1)
        rewards = [env.step(np.ones(1, np.float32))[1] for _ in range(5)]
    with rk.Playback("runs/episode-0.rkr") as playback:
        playback.seek(5)
        assert playback.readouts == pytest.approx({"reward": rewards[-1], "return": sum(rewards)})
