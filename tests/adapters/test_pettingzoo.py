"""PettingZoo's environments run the same with `RecordReplay`, and what it records replays. Any warning fails a test."""

import copy
import json
from pathlib import Path

import mpe2  # noqa: F401
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test
from pettingzoo.utils import aec_to_parallel, parallel_to_aec
from pettingzoo.utils.wrappers import BaseParallelWrapper

import replaykit as rk
from agents import Fog, GlobalRace, Heat, Race, Relay, Sprint, run, sprint
from games import Counter, record
from replaykit.adapters.pettingzoo import RecordReplay
from replaykit.replay.reader import Replay

pytestmark = pytest.mark.filterwarnings("ignore:::pettingzoo", "ignore:::gymnasium", "ignore::DeprecationWarning")

FAMILIES = [
    ("aec", "classic/connect_four_v3", {}),
    ("parallel", "classic/rps_v2", {"max_cycles": 3}),
    ("aec", "classic/texas_holdem_v4", {"num_players": 3}),
    ("aec", "mpe/simple_tag_v4", {"max_cycles": 4, "continuous_actions": True}),
    ("parallel", "mpe/simple_spread_v4", {"max_cycles": 4, "N": 2}),
    ("parallel", "sisl/pursuit_v6", {"max_cycles": 3, "n_evaders": 4, "n_pursuers": 2}),
    ("parallel", "sisl/multiwalker_v10", {"max_cycles": 4}),
    ("parallel", "butterfly/pistonball_v6", {"max_cycles": 3, "n_pistons": 4}),
    ("aec", "butterfly/cooperative_pong_v6", {"max_cycles": 3, "render_mode": "rgb_array"}),
    ("aec", "test/fog-v0", {}),
    ("parallel", "test/race-v0", {"runners": 3}),
]


def spread(api):
    return pettingzoo.make(api, "mpe/simple_spread_v4", max_cycles=3)


@pytest.mark.parametrize(("api", "name", "arguments"), FAMILIES, ids=[name for _, name, _ in FAMILIES])
def test_a_familys_run_is_the_same_and_its_unseeded_episodes_replay(api, name, arguments):
    seen, totals = run(pettingzoo.make(api, name, **arguments))
    given = {"env_kwargs": arguments} if name.startswith("test/") else {}
    env = RecordReplay(pettingzoo.make(api, name, **arguments), "runs", lambda n: n != 1, check=False, **given)
    assert run(env) == (seen, totals)
    assert sorted(path.name for path in Path("runs").iterdir()) == ["episode-0.rkr", "episode-2.rkr"]
    for number in (0, 2):
        verdict, summary = rk.verify(path := f"runs/episode-{number}.rkr"), Replay(path).summary
        steps, returns = totals[number]
        assert (verdict.message, verdict.ticks, summary.reason) == ("", steps, "finished")
        each = {f"return_{agent}": total for agent, total in returns.items()}
        assert summary.result == pytest.approx({"return": sum(returns.values()), **each})


@pytest.mark.parametrize(("api", "check"), [("aec", api_test), ("parallel", parallel_api_test)])
def test_it_passes_pettingzoos_own_checks(api, check):
    with RecordReplay(spread(api), "runs") as env:
        check(env, num_cycles=10)
    paths = list(Path("runs").iterdir())
    assert len(paths) > 1 and all(map(rk.verify, paths))


def test_conversions_go_outside_it_or_inside():
    run(aec_to_parallel(RecordReplay(spread("aec"), "a")), 1)
    run(parallel_to_aec(RecordReplay(Race(), "b")), 1)
    run(RecordReplay(aec_to_parallel(spread("aec")), "c"), 1)
    assert [rk.verify(f"{folder}/episode-0.rkr").ticks for folder in "abc"] == [12, 3, 3]


@pytest.mark.parametrize(
    ("name", "arguments"), [("mpe/simple_spread_v4", {}), ("butterfly/pistonball_v6", {"n_pistons": 4})]
)
def test_the_pictures_are_the_environments_own(name, arguments):
    def pictures(env):
        env.reset(seed=1)
        for _ in range(3):
            env.step({agent: np.ones_like(env.action_space(agent).sample()) for agent in env.agents})
            yield env.render() if env.render_mode else None
        env.close()

    own = list(pictures(pettingzoo.make("parallel", name, render_mode="rgb_array", **arguments)))
    list(pictures(RecordReplay(pettingzoo.make("parallel", name, **arguments), "runs", check=False)))
    with rk.Playback("runs/episode-0.rkr") as playback:
        for tick in (1, 3):
            playback.seek(tick)
            assert (playback.sim.picture() == own[tick - 1]).all()
    assert (own[0] != own[2]).any()


def test_a_replay_still_draws_after_another_is_closed():
    run(RecordReplay(pettingzoo.make("parallel", "mpe/simple_reference_v3", max_cycles=2), "runs", check=False), 1)
    with rk.Playback("runs/episode-0.rkr") as playback:
        before = playback.sim.picture()
        rk.Playback("runs/episode-0.rkr").close()
        assert (playback.sim.picture() == before).all()


def test_metadata_logs_and_readouts():
    with RecordReplay(Race(), "runs", metadata={"checkpoint": "a"}) as env:
        env.reset()
        while env.agents:
            env.step(dict.fromkeys(env.agents, 0))
            env.log("left", len(env.agents))
    with rk.Playback("runs/episode-0.rkr") as playback:
        playback.seek(3)
        each = {"return_('runner', 0)": 2, "return_('runner', 1)": 3}
        assert playback.readouts == {"reward": 1, "return": 5, **each, "left": 0}
    assert Replay("runs/episode-0.rkr").header.metadata == {"checkpoint": "a"}


def test_the_sum_and_the_first_agents_returns_are_kept_when_not_all_fit():
    run(RecordReplay(Race(30), "runs", env_kwargs={"runners": 30}, check=False), 1)
    result = Replay("runs/episode-0.rkr").summary.result
    assert result["return"] == sum(range(2, 32)) and result["return_('runner', 0)"] == 2 and 10 < len(result) < 30


def test_a_game_that_is_left_once_it_is_decided_has_finished():
    with RecordReplay(Fog(), "runs") as env:
        for steps in (4, 3):
            env.reset()
            for _ in range(steps):
                env.observe("b"), env.step(0)
    assert [Replay(f"runs/episode-{number}.rkr").summary.reason for number in (0, 1)] == ["finished", "stopped"]


def test_a_changed_observation_is_noticed_in_a_turn_based_game(monkeypatch):
    run(RecordReplay(Fog(), "runs", check=False), 1)
    monkeypatch.setattr(Fog, "observe", lambda env, _: -env.luck.random())
    assert "diverged at tick 1" in rk.verify("runs/episode-0.rkr").message


def test_an_episode_that_does_not_replay_is_named_with_its_likely_cause():
    class Doubled(BaseParallelWrapper):
        def step(self, actions):
            return self.env.step({agent: action + 1 for agent, action in actions.items()})

    with pytest.warns(rk.ReplaykitWarning, match="episode-0.rkr cannot be replayed.*the global `random`"):
        run(RecordReplay(GlobalRace(), "a"), 1)
    with pytest.warns(rk.ReplaykitWarning, match=r"step 1 depends on Doubled.*around pettingzoo\.make"):
        run(RecordReplay(Doubled(Race()), "b"), 1)


def test_an_environment_that_a_replay_could_not_name_is_refused_at_once(monkeypatch):
    for env, options, advice in [
        (object(), {}, "needs a PettingZoo"),
        (type("Unknown", (Race,), {})(), {}, r'pettingzoo\.register\("parallel"'),
        (parallel_to_aec(Race()), {}, "the conversion outside"),
        (Race(), {"env_id": "test/rase-v0"}, "did you mean 'test/race-v0'"),
        (Relay(3), {}, "give legs in env_kwargs"),
        (Race(), {"env_kwargs": 3}, "env_kwargs is a mapping"),
        (Race(3), {"check": False}, "give them as env_kwargs"),
        (Race(), {"env_kwargs": {"walkers": 3}}, "does not take walkers"),
        (Heat(3), {}, "does not take runners"),
        (sprint(), {"check": False}, "give both env_id and env_kwargs"),
        (sprint(), {"check": False, "env_kwargs": {}}, "give both env_id and env_kwargs"),
        (Race(), {"env_kwargs": {"map_file": "a"}}, "could name code"),
    ]:
        with pytest.raises(rk.SetupError, match=advice):
            RecordReplay(env, "runs", **options)
    monkeypatch.setitem(pettingzoo.parallel_registry, "big-v0", pettingzoo.EnvSpec("big-v0", Race, {"runners": 4}))
    with pytest.raises(rk.SetupError, match="any of test/race-v0, big-v0"):
        RecordReplay(Race(), "runs")
    run(RecordReplay(pettingzoo.make("parallel", "big_v0"), "runs", env_id="big_v0"), 1)
    assert rk.verify("runs/episode-0.rkr").ticks == 5


def test_an_unchecked_subclass_must_give_the_arguments_that_its_base_does_not_keep(monkeypatch):
    class Handicap(Sprint):
        def __init__(self, absent=0, **others):
            super().__init__(**others)
            self.possible_agents = self.possible_agents[absent:]

    monkeypatch.setitem(pettingzoo.parallel_registry, "handicap-v0", pettingzoo.EnvSpec("handicap-v0", Handicap))
    with pytest.raises(rk.SetupError, match="give them as env_kwargs"):
        RecordReplay(Handicap(1), "runs", check=False)
    run(RecordReplay(Handicap(1), "runs", check=False, env_kwargs={"absent": 1}), 1)
    assert rk.verify("runs/episode-0.rkr")


def test_an_argument_is_kept_if_only_the_registered_function_has_another_default():
    run(RecordReplay(pettingzoo.make("parallel", "test/sprint-v0", runners=2), "runs"), 1)
    assert Replay("runs/episode-0.rkr").header.setup.options["kwargs"] == {"runners": 2}
    assert rk.verify("runs/episode-0.rkr").ticks == 3


def test_the_list_of_a_folder_has_a_column_for_each_of_a_few_agents(cli):
    with RecordReplay(pettingzoo.make("parallel", "classic/rps-v2", max_cycles=1), "runs", check=False) as env:
        env.reset(), env.step({"player_0": 1, "player_1": 0})
    head, row = map(str.split, cli("info", "runs").stdout.splitlines())
    assert (head[3:6], row[3:6]) == (["return", "return_player_0", "return_player_1"], ["0", "1", "-1"])
    run(RecordReplay(Race(5), "many", env_kwargs={"runners": 5}, check=False), 1)
    assert cli("info", "many").stdout.split()[3:5] == ["return", "ending"]


@pytest.mark.parametrize(
    "options",
    [
        {"id": "trap:Env", "api": "aec"},
        {"id": "classic/rps-v2", "api": "trap"},
        {"id": "classic/rps-v2", "api": "aec", "kwargs": {"anything": "trap:Env"}},
        {"id": "classic/rps-v2", "api": "aec", "kwargs": {"render_mode": "human"}},
        {"id": "classic/rps-v2", "api": "aec", "attributes": {"step": 1}},
    ],
)
def test_a_file_cannot_name_code(options, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    monkeypatch.syspath_prepend(".")
    fake = type("Fake", (Counter,), {"name": "pettingzoo", "rules_version": 1})
    verdict = rk.verify(record("a.rkr", fake, 1, options=options))
    assert verdict.status == "incompatible" and "cannot be made" not in verdict.message
    assert not Path("sprung").exists()


def test_a_new_process_finds_a_well_known_family_and_needs_sim_for_ones_own(spawn):
    run(RecordReplay(spread("parallel"), "known", check=False), 1)
    run(RecordReplay(Fog(), "own", check=False), 1)
    Path("envs.py").write_text("import agents\nfrom replaykit.adapters.pettingzoo import Remade")
    plain, given = spawn("verify", "known", "own", "--json"), spawn("verify", "own", "--sim", "envs.py:Remade")
    known, own = json.loads(plain.communicate()[0])
    assert known["status"] == "ok" and "not in PettingZoo's aec registry" in own["message"]
    assert given.wait() == 0


def test_a_copy_plays_on_alike_and_leaves_the_recording_alone():
    with RecordReplay(Fog(), "runs") as env:
        env.reset(seed=1), env.step(0)
        twin = copy.deepcopy(env)
        twin.step(0), env.step(0)
        assert twin.last() == env.last()
    assert rk.verify("runs/episode-0.rkr").ticks == 2
