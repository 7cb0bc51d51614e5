"""A run is the same with and without `RecordReplay`, and what it records replays. Any warning fails a test."""

import copy
import json
import pickle
import random
from pathlib import Path

import ale_py
import gymnasium as gym
import minigrid
import numpy as np
import pytest

import replaykit as rk
from environments import SPACES, run
from games import interruptions
from replaykit.adapters.gymnasium import RecordReplay
from replaykit.replay.reader import Replay

gym.register_envs(ale_py), gym.register_envs(minigrid)

TRIGGERS = {"all": lambda _: True, "some": lambda number: number in (1, 3), "none": lambda _: False}
SUITES = [
    ("CartPole-v1", {}),
    ("Acrobot-v1", {}),
    ("Pendulum-v1", {}),
    ("MountainCarContinuous-v0", {}),
    ("FrozenLake-v1", {}),
    ("Blackjack-v1", {}),
    (next(name for name in gym.registry if name.startswith("Taxi")), {}),
    ("LunarLander-v3", {"enable_wind": True}),
    ("BipedalWalker-v3", {}),
    ("BipedalWalkerHardcore-v3", {}),
    ("CarRacing-v3", {"max_episode_steps": 4}),
    ("Ant-v5", {}),
    ("Reacher-v5", {}),
    ("ALE/Breakout-v5", {"frameskip": (2, 5), "max_episode_steps": 80}),
    ("YarsRevenge-v0", {"obs_type": "ram"}),
    ("MiniGrid-Dynamic-Obstacles-8x8-v0", {}),
    ("BabyAI-GoToLocal-v0", {}),
    ("test/Bridge-v0", {}),
]


def replays_in(folder):
    return {path.stem: rk.verify(path) for path in Path(folder).glob("*.rkr")}


def assert_all_replay(folder, seen, numbers):
    found = {name: (verdict.message, verdict.ticks) for name, verdict in replays_in(folder).items()}
    assert found == {f"episode-{number}": ("", len(seen[number]) - 1) for number in numbers}


@pytest.mark.parametrize(("name", "arguments"), SUITES, ids=[name for name, _ in SUITES])
def test_a_suites_run_is_the_same_under_any_trigger_and_replays(name, arguments):
    arguments = {"max_episode_steps": 40} | arguments
    bare = run(gym.make(name, **arguments), 4)
    for folder, trigger in TRIGGERS.items():
        assert run(RecordReplay(gym.make(name, **arguments), folder, trigger), 4) == bare
        assert len(list(Path(folder).iterdir())) == sum(map(trigger, range(4)))
    assert_all_replay("some", bare, [1, 3])


@pytest.mark.parametrize("space", SPACES)
def test_every_kind_of_action_arrives_as_it_was_given_and_replays_so(space):
    bare = run(gym.make("test/AnySpace-v0", space=space))
    assert run(RecordReplay(gym.make("test/AnySpace-v0", space=space), "runs")) == bare
    assert_all_replay("runs", bare, range(3))


def test_every_kind_of_space_that_gymnasium_has_is_tried():
    kinds = {kind for kind in vars(gym.spaces).values() if isinstance(kind, type) and issubclass(kind, gym.Space)}
    assert kinds - {gym.Space} == {type(space) for space in SPACES.values()}


def test_arguments_and_options_keep_their_types():
    odd = {"size": (3, np.int8(4)), "walls": {(0, 1): frozenset({2})}, "map": ["#S..G#"], "description": "Easy, léger."}
    bare = run(gym.make("test/Dice-v0", **odd), options=odd)
    assert run(RecordReplay(gym.make("test/Dice-v0", **odd), "runs"), options=odd) == bare
    assert_all_replay("runs", bare, range(3))


def test_wrappers_outside_that_draw_from_the_environments_generator():
    def wrapped(env):
        return gym.wrappers.StickyAction(gym.wrappers.NormalizeReward(env), 0.5)

    bare = run(wrapped(gym.make("test/Dice-v0")))
    assert run(wrapped(RecordReplay(gym.make("test/Dice-v0"), "runs"))) == bare
    assert_all_replay("runs", bare, range(3))


@pytest.mark.parametrize("name", ["CartPole-v1", "ALE/Pong-v5", "test/Remembers-v0"])
def test_a_run_that_is_never_seeded_replays(name):
    seen = run(RecordReplay(gym.make(name, max_episode_steps=30), "runs"), seed=None)
    assert_all_replay("runs", seen, range(3))


def test_a_map_that_was_made_at_random_replays():
    seen = run(RecordReplay(gym.make("FrozenLake-v1", map_name=None), "runs"), 6)
    assert_all_replay("runs", seen, range(6))


def test_later_episodes_in_a_kept_box2d_world_replay():
    seen = run(RecordReplay(gym.make("BipedalWalkerHardcore-v3", max_episode_steps=120), "runs", lambda n: n > 1), 8)
    assert_all_replay("runs", seen, range(2, 8))


def test_a_mujoco_model_that_is_changed_before_wrapping_before_a_reset_or_after_it_replays():
    def before(env, episode):
        env.model.opt.gravity[2] = -5.0 - episode
        env.model.opt.timestep *= 0.9

    def after(env, episode):
        env.model.body_mass[1] *= 1.5
        env.set_state(env.data.qpos + 0.01 * episode, env.data.qvel * 2)

    env = gym.make("Ant-v5", max_episode_steps=30)
    env.unwrapped.model.geom_friction[:] *= 0.2
    seen = run(RecordReplay(env, "runs"), before=before, after=after)
    assert_all_replay("runs", seen, range(3))
    stored = Replay("runs/episode-0.rkr").header.setup.options["attributes"]
    assert stored.keys() == {"model.geom_friction", "model.opt.gravity", "model.opt.timestep"}


def test_attributes_that_are_set_from_outside_replay():
    def before(env, episode):
        env.bonus, env.settings["lanes"], env.metadata = episode, 3 + episode, {"render_fps": 12.5}
        env.tuning = type(env.tuning)(episode / 3, random.Random(episode))

    seen = run(RecordReplay(gym.make("test/Remembers-v0"), "runs"), before=before)
    assert_all_replay("runs", seen, range(3))
    assert Replay("runs/episode-2.rkr").header.tick_rate == 12.5


def test_a_curriculum_replays_and_a_growing_history_is_left_out():
    seen = run(
        RecordReplay(gym.make("test/Curriculum-v0"), "runs"), 4, before=lambda env, n: setattr(env, "surrender_cost", n)
    )
    assert_all_replay("runs", seen, range(4))
    stored = Replay("runs/episode-3.rkr").header.setup.options["attributes"]
    assert stored["level"] == 3 and "history" not in stored


def test_a_registry_or_a_time_limit_that_the_run_has_changed_replays(monkeypatch, spawn):
    monkeypatch.setitem(gym.spec("Pendulum-v1").kwargs, "g", 3.0)
    env = RecordReplay(gym.make("Pendulum-v1"), "runs")
    env.env._max_episode_steps = 9
    run(env, 2)
    assert spawn("verify", "runs").communicate()[0].count("9 ticks") == 2


def test_an_environment_that_was_seeded_before_wrapping_replays_unchecked_too():
    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    assert_all_replay("runs", run(RecordReplay(env, "runs", check=False), seed=None), range(3))


def test_ctrl_c_at_any_line_of_a_step_leaves_a_replay():
    for number, interrupting in enumerate(interruptions()):
        with RecordReplay(gym.make("test/Dice-v0"), f"runs{number}", check=False) as env:
            env.reset(), env.step(0)
            with interrupting:
                env.step(1)
        verdict = rk.verify(f"runs{number}/episode-0.rkr")
        assert verdict, verdict.message
    assert number > 30


def test_what_was_not_changed_is_not_stored_so_a_change_of_the_rules_is_still_caught(monkeypatch):
    run(RecordReplay(gym.make("CartPole-v1"), "runs"), 2)
    kind = type(gym.make("CartPole-v1").unwrapped)
    build = kind.__init__
    monkeypatch.setattr(kind, "__init__", lambda env, **given: build(env, **given) or setattr(env, "gravity", 9.7))
    assert [verdict.status for verdict in replays_in("runs").values()] == ["diverged"] * 2


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_alike_and_leaves_the_recording_alone(clone):
    with RecordReplay(gym.make("CartPole-v1"), "runs") as env:
        env.reset(seed=1), env.step(0)
        with clone(env) as twin:
            ahead = [twin.step(1)[0] for _ in range(3)]
            twin.reset(), twin.step(0)
        assert (env.step(1)[0] == ahead[0]).all()
    assert {name: (each.status, each.ticks) for name, each in replays_in("runs").items()} == {
        "episode-0": ("ok", 2),
        "episode-1": ("ok", 1),
    }


def test_workers_share_a_folder(cli):
    folder = Path("runs").absolute()
    wrappers = [lambda env: RecordReplay(env, folder)]
    envs = gym.make_vec("CartPole-v1", 3, "async", {"context": "spawn"}, wrappers)
    envs.reset(seed=0)
    for _ in range(60):
        envs.step(np.zeros(3, int))
    envs.close()
    verdicts = json.loads(cli("verify", "runs", "--json").stdout)
    assert {each["status"] for each in verdicts} == {"ok"} and len(verdicts) > 12
    assert sum(each["ticks"] + 1 for each in verdicts) == 3 * 61  # a vector spends a step on each reset
