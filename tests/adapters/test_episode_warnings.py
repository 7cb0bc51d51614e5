"""`RecordReplay` never leaves in silence an episode that will not replay, and never stops the run."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import replaykit as rk
from environments import Dice, run
from replaykit.adapters.gymnasium import RecordReplay
from systems import native, needs_rlimits, posix_only


def warnings_of(env, episodes=2, **options):
    with pytest.warns(rk.ReplaykitWarning) as caught:
        run(env, episodes, **options)
    return [str(each.message) for each in caught if each.category is rk.ReplaykitWarning]


def recorded(name):
    return RecordReplay(gym.make(f"test/{name}-v0"), "runs")


@pytest.mark.parametrize(
    ("name", "failing", "cause"),
    [
        ("Global", [0, 1], "step 3 differs, and the environment draws from the global `random`"),
        ("SeedsGlobal", [1], "its reset differs, and the environment draws from the global `np.random`"),
        ("Clock", [0, 1], "its reset differs each time that it is played"),
        ("Hoards", [1], "kept from earlier episodes"),
    ],
)
def test_each_episode_that_does_not_replay_is_named_with_its_likely_cause(name, failing, cause):
    said = warnings_of(recorded(name))
    assert [each.partition(" cannot be replayed")[0] for each in said] == [
        native(f"runs/episode-{n}.rkr") for n in failing
    ]
    assert all(cause in each for each in said)
    assert [number for number in (1, 0) if not rk.verify(f"runs/episode-{number}.rkr")] == failing[::-1]


def test_a_wrapper_inside_is_named():
    env = RecordReplay(gym.wrappers.TransformReward(gym.make("CartPole-v1"), lambda reward: 2 * reward), "runs")
    assert "cannot be replayed: step 1 depends on TransformReward" in warnings_of(env, 1)[0]
    run(gym.wrappers.NormalizeObservation(RecordReplay(gym.Wrapper(gym.make("CartPole-v1")), "outside")))
    assert rk.verify("outside/episode-2.rkr")


def test_a_value_that_is_changed_during_an_episode_is_named():
    with pytest.warns(rk.ReplaykitWarning, match="step 3 differs, probably since gravity changed during the episode"):  # noqa: SIM117
        with recorded("Tunable") as env:
            env.reset(), env.step(0), env.step(0)
            env.unwrapped.gravity = 2
            env.step(0)


def test_an_emulator_that_is_changed_during_an_episode_spoils_that_episode_alone():
    with (
        pytest.warns(rk.ReplaykitWarning) as caught,
        RecordReplay(gym.make("ale_py:ALE/Pong-v5", obs_type="ram"), "runs") as env,
    ):
        for episode in range(4):
            env.reset(), env.step(2)
            if episode == 2:
                env.unwrapped.ale.setRAM(13, 9)
            env.step(3)
    (said,) = (str(each.message) for each in caught if each.category is rk.ReplaykitWarning)
    assert said.startswith(native("runs/episode-2.rkr cannot be replayed: step 2 differs in a new environment"))


@pytest.mark.parametrize(("name", "value"), [("level_file", "levels/b.txt"), ("terrain", np.ones(10**5, int))])
def test_a_value_that_cannot_be_stored_is_named(name, value):
    said = warnings_of(recorded("Tunable"), 1, before=lambda env, _: setattr(env, name, value))
    assert f"{name} could not be stored" in said[0]


def test_episodes_that_replay_by_luck_get_one_warning():
    (said,) = warnings_of(recorded("RarelySlips"), 3)
    assert "may replay only by luck: the environment draws from the global `random`" in said


def test_the_check_does_not_touch_the_runs_files():
    (said,) = warnings_of(recorded("Logs"))
    assert "cannot be checked" in said and "it would change env.log" in said
    assert Path("env.log").read_text() == str(os.getpid())


def test_a_module_that_is_edited_and_reloaded_is_checked_as_it_now_is(monkeypatch):
    monkeypatch.syspath_prepend(".")
    gym.register("test/Edited-v0", "edited:Edited", disable_env_checker=True)
    for extra in ("1", "22"):
        Path("edited.py").write_text(f"from environments import Dice\nclass Edited(Dice):\n extra = lambda _: {extra}")
        importlib.invalidate_caches()
        importlib.reload(importlib.import_module("edited"))
        run(RecordReplay(gym.make("test/Edited-v0"), extra), 1)
        assert rk.verify(f"{extra}/episode-0.rkr")


@posix_only("it forks")
def test_a_worker_process_that_never_closes_is_checked_as_it_ends():
    start = f"multiprocessing.get_context('fork').Process(target=exec, args=[{SCRIPT!r}, globals()]).start()"
    result = subprocess.run([sys.executable, "-c", f"import multiprocessing; {start}"], capture_output=True, text=True)
    assert native("runs/episode-0.rkr cannot be replayed: step 1 differs") in result.stderr, result.stderr


def test_a_check_that_crashes_is_reported_and_later_ones_go_on():
    with pytest.warns(rk.ReplaykitWarning) as caught, recorded("DiesElsewhere") as env:
        for options in (None, {"die": 1}, None):
            env.reset(options=options), env.step(0)
    (said,) = (str(each.message) for each in caught)
    assert said.startswith(native("runs/episode-1.rkr could not be checked")) and "exited with status 7" in said


def test_an_environment_that_cannot_be_made_twice_is_recorded_unchecked():
    (said,) = warnings_of(recorded("OnlyOne"))
    assert "cannot be checked" in said and "the robot is busy" in said and "check=False" in said
    run(RecordReplay(gym.make("test/OnlyOne-v0"), "unchecked", check=False))
    assert rk.verify("runs/episode-1.rkr") and rk.verify("unchecked/episode-2.rkr")


def test_what_cannot_be_stored_is_a_warning_and_the_run_goes_on():
    with pytest.warns(rk.ReplaykitWarning) as caught, recorded("Opaque") as env:
        env.reset()
        assert [env.step(0)[2] for _ in range(6)] == [False] * 5 + [True]
        env.reset(), env.step(0), env.step(object())
        assert env.unwrapped.steps == 2
        env.reset(options={"file": "x"}), env.step(0)
    said = [str(each.message) for each in caught]
    assert said[0].startswith(
        native("runs/episode-0.rkr ends before its episode does: state() at tick 3: field 'observation'")
    )
    assert said[1].startswith(
        native("runs/episode-1.rkr ends before its episode does: a command's args['a'] is a object")
    )
    assert said[2].startswith(native("runs/episode-2.rkr is not recorded: options.file"))
    assert len(said) == 3 and [rk.verify(f"runs/episode-{number}.rkr").ticks for number in (0, 1)] == [2, 1]


def test_the_environments_own_exception_passes_as_it_is():
    with recorded("Dice") as env:
        env.reset()
        env.unwrapped.extra = lambda: 1 / 0
        with pytest.raises(ZeroDivisionError):
            env.step(0)


def test_a_class_that_another_process_cannot_import_is_checked_too():
    class Local(Dice):
        pass

    gym.register("test/Local-v0", Local, disable_env_checker=True)
    run(recorded("Local"))
    assert rk.verify("runs/episode-2.rkr")


SCRIPT = """
import random, gymnasium as gym
from replaykit.adapters.gymnasium import RecordReplay

class Coin(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None): return 0, {}
    def step(self, action): return 0, random.random(), False, False, {}

print("the script runs")
gym.register("Coin-v0", f"{__name__}:Coin")
env = RecordReplay(gym.make("Coin-v0"), "runs")
env.reset()
env.step(0)
"""


@pytest.mark.parametrize("start", [["train.py"], ["-c", "import train"]])
def test_a_script_with_no_main_guard_and_no_close_is_run_once_and_checked_as_it_exits(start):
    Path("train.py").write_text(SCRIPT)
    result = subprocess.run([sys.executable, *start], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "the script runs\n")
    assert native("runs/episode-0.rkr cannot be replayed: step 1 differs") in result.stderr, result.stderr
    assert [path.name for path in Path("runs").iterdir()] == ["episode-0.rkr"]


@needs_rlimits
def test_a_full_disk_does_not_stop_the_run():
    fill = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))\n"
    fill += "for _ in range(500): env.step(1)\nprint('done')"
    result = subprocess.run([sys.executable, "-c", SCRIPT + fill], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "the script runs\ndone\n")
    assert "runs/episode-0.rkr ends before its episode does" in result.stderr and "File too large" in result.stderr
