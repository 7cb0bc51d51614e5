"""One `RecordReplay` round a vector environment. Any warning fails a test."""

import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import environments
import replaykit as rk
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.core.values import canonical
from replaykit.replay.reader import Replay

KINDS = ["sync", "async"]


def dice(kind, name="Dice", **vector):
    """Each episode has six steps."""
    return gym.make_vec(f"test/{name}-v0", 2, kind, vector)


def step(envs, count=1):
    for _ in range(count):
        envs.step(np.zeros(2, int))


def readouts(path, tick):
    with rk.Playback(path) as playback:
        playback.seek(tick)
        return playback.readouts


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", KINDS)
def test_the_run_is_the_same_under_any_wrappers_and_each_episode_replays(kind, mode):
    def make():
        wrappers = [lambda env: gym.wrappers.TransformReward(env, lambda reward: 3 * reward)]
        envs = gym.make_vec("CartPole-v1", 2, kind, {"autoreset_mode": mode}, wrappers, max_episode_steps=14)
        envs.set_attr("gravity", [5.0, 20.0])  # members that were built again would lose this
        return gym.wrappers.vector.ClipReward(envs, 0, 2)

    def run(envs):
        envs.action_space.seed(1)
        seen, lengths = [envs.reset(seed=3)[0]], [[0], [0]]
        for _ in range(40):
            seen.append(outcome := envs.step(envs.action_space.sample())[:4])
            done = outcome[2] | outcome[3]
            for member, counts in enumerate(lengths):
                counts[-1] += int(outcome[1][member] > 0)
                counts += [0] * int(done[member])
            if mode is AutoresetMode.DISABLED and done.any():
                seen.append(envs.reset(options={"reset_mask": done})[0])
        envs.close()
        return canonical(seen), lengths

    bare = run(make())
    envs = RecordReplay(make(), "runs", lambda number: number < 2)
    assert isinstance(envs, gym.vector.VectorWrapper) and run(envs) == bare
    found = {path.name: (rk.verify(path).ticks, Replay(path).summary.result) for path in Path("runs").iterdir()}
    assert found == {
        f"env-{member}-episode-{number}.rkr": (length, {"return": length})
        for member, lengths in enumerate(bare[1])
        for number, length in enumerate(lengths[:2])
    }
    assert all(map(rk.verify, Path("runs").iterdir()))


@pytest.mark.parametrize(("kind", "vector"), [("sync", {}), ("async", {}), ("async", {"context": "spawn"})])
def test_triggers_and_metadata_see_the_runs_variables_and_logs_reach_each_member(kind, vector):
    lock, now = threading.Lock(), {"checkpoint": "a"}  # a lock cannot be pickled
    envs = RecordReplay(
        dice(kind, **vector), "runs", lambda _: lock and now["checkpoint"] != "b", metadata=lambda _: now, check=False
    )
    envs.reset(seed=0)
    for checkpoint in "bcd":
        step(envs, 6)
        envs.log("value", np.array([1.5, 2.5]))
        now["checkpoint"] = checkpoint
        step(envs)
    envs.close()
    found = {path.stem: Replay(path).header.metadata["checkpoint"] for path in Path("runs").iterdir()}
    assert found == {f"env-{member}-episode-{n}": "abcd"[n] for member in (0, 1) for n in (0, 2, 3)}
    assert [readouts(f"runs/env-{member}-episode-2.rkr", 6)["value"] for member in (0, 1)] == [1.5, 2.5]


@pytest.mark.parametrize("kind", KINDS)
def test_a_log_after_a_step_that_also_resets_goes_to_both_episodes(kind):
    envs = RecordReplay(dice(kind, autoreset_mode=AutoresetMode.SAME_STEP), "runs", lambda n: n < 2, check=False)
    envs.reset()
    for count in range(1, 15):
        step(envs)
        envs.log("count", [count, -count])
    envs.close()
    places = [(0, 5), (0, 6), (1, 0), (1, 1), (1, 6)]
    assert [readouts(f"runs/env-1-episode-{n}.rkr", tick)["count"] for n, tick in places] == [-5, -6, -6, -7, -12]


@pytest.mark.parametrize("kind", KINDS)
def test_faults_are_warnings_in_the_runs_own_process_and_the_run_goes_on(kind):
    envs = RecordReplay(dice(kind, "Global"), "runs")
    envs.reset()
    for values in (1.0, "ab", [1, 2, 3], [object(), 1], [lambda: 0, 1]):
        with pytest.warns(rk.ReplaykitWarning, match=r"log\('x'\)"):
            envs.log("x", values)
    step(envs, 4)
    with pytest.warns(rk.ReplaykitWarning, match="cannot be replayed: step 3 differs") as caught:
        envs.close()
    assert len([each for each in caught if each.category is rk.ReplaykitWarning]) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_triggers_own_exception_reaches_the_run(kind):
    envs = RecordReplay(dice(kind), "runs", lambda number: 1 / number, check=False)
    with pytest.raises(ZeroDivisionError):
        envs.reset()
    envs.close()


@pytest.mark.parametrize("kind", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
def test_a_member_with_no_id_is_refused_and_the_vector_is_unharmed(kind):
    envs = kind([lambda: gym.make("CartPole-v1"), gym.envs.classic_control.CartPoleEnv])
    with pytest.raises(rk.SetupError, match=r"from gymnasium\.make"):
        RecordReplay(envs, "runs")
    envs.reset(), step(envs), envs.close()
    assert not list(Path().rglob("*.rkr"))


def test_members_may_differ_and_have_no_wrappers():
    def bare():  # a member that is not forked knows only the ids that it registers or imports
        gym.register("test/Bare-v0", environments.Dice, order_enforce=False, disable_env_checker=True)
        return gym.make("test/Bare-v0")

    local = type("Local", (gym.Wrapper,), {})
    makers = [bare, lambda: local(gym.make("environments:test/Dice-v0", max_episode_steps=2))]
    envs = RecordReplay(gym.vector.AsyncVectorEnv(makers), "runs", check=False)
    envs.reset(), step(envs, 3), envs.close()
    verdicts = [rk.verify(f"runs/env-{member}-episode-0.rkr") for member in (0, 1)]
    assert [(each.status, each.ticks) for each in verdicts] == [("ok", 3), ("ok", 2)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_with_block_closes_it_and_a_column_of_values_is_a_log(kind):
    with RecordReplay(dice(kind), "runs", check=False) as envs:
        envs.reset(), step(envs, 2)
        envs.log("value", np.array([[1.5], [2.5]]))
    assert envs.closed and Replay("runs/env-1-episode-0.rkr").summary.reason == "stopped"
    assert readouts("runs/env-1-episode-0.rkr", 2)["value"] == 2.5


def test_a_natively_vectorised_environment_is_refused_with_the_cure():
    with pytest.raises(rk.SetupError, match='vectorization_mode="sync"'):
        RecordReplay(gym.make_vec("CartPole-v1", 2), "runs")
