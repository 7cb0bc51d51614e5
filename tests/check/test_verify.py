import json
from pathlib import Path

import pytest

import replaykit as rk
import zoo
from games import Changed, Counter, Fast, Restorable, record

SAMPLES = sorted((Path(__file__).parents[2] / "sample_replays").glob("*.rkr"))


def test_there_are_samples():
    assert len(SAMPLES) >= 3


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_a_sample_still_plays_the_same(path):
    verdict = rk.verify(path)
    assert verdict.status == "ok", verdict.message
    assert verdict.ticks >= 600


def test_a_changed_rule_is_reported_at_the_right_tick_and_field(replay_of):
    verdict = rk.verify(replay_of(Restorable), Changed)
    assert (verdict.status, verdict.tick, verdict.fields, verdict.ticks) == ("diverged", 57, ("cells",), 56)
    assert "recorded and played on" in verdict.message


def test_a_fast_game_has_the_exact_tick_and_the_fields_of_the_next_digest():
    verdict = rk.verify(record("a.rkr", Fast), type("Changed", (Changed,), {"tick_rate": Fast.tick_rate}))
    assert (verdict.tick, verdict.fields) == (57, ("cells",))
    assert "as of tick 63" in verdict.message


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"rules_version": 2}, "rules version 1"),
        ({"name": "other"}, "not of 'other'"),
        ({"tick_rate": 20}, "ticks a second"),
    ],
)
def test_another_simulation_is_incompatible(members, cause, replay_of):
    verdict = rk.verify(replay_of(Counter), type("Other", (Counter,), members))
    assert verdict.status == "incompatible"
    assert cause in verdict.message


def test_later_rules_play_an_older_replay_under_its_own_version(replay_of):
    class Later(Restorable):
        rules_version, oldest_rules_version = 2, 1

        def step(self, commands):
            super().step(commands)
            self.total += self.setup.rules_version >= 2

    assert rk.verify(replay_of(Restorable), Later)
    assert rk.verify(record("new.rkr", Later), Later)


@pytest.mark.parametrize(
    ("restore", "status", "tick", "cause"),
    [
        (lambda game, state: 1 / 0, "crashed", 30, "restore() raised ZeroDivisionError"),
        (lambda game, state: Restorable.restore(game, state | {"total": 0}), "diverged", 30, "at tick 30, in total"),
        (
            lambda game, state: Restorable.restore(game, state | {"tick": min(state["tick"], 60)}),
            "diverged",
            90,
            "tick",
        ),
        (lambda game, state: [Restorable.restore(game, state), game.cells.setflags(False)], "crashed", 31, "read-only"),
    ],
)
def test_a_keyframe_that_cannot_be_restored_fails(restore, status, tick, cause, replay_of):
    verdict = rk.verify(replay_of(Restorable), type("Broken", (Restorable,), {"restore": restore}))
    assert (verdict.status, verdict.tick, verdict.ticks) == (status, tick, 100)
    assert "but not from its keyframe" in verdict.message and cause in verdict.message


def test_a_late_keyframe_and_a_fault_that_shows_some_ticks_on_are_caught():
    class Game(Restorable):
        hidden = 0

        def step(self, commands):
            super().step(commands)
            self.hidden += self.tick == 2965
            self.total += self.hidden * (self.tick % 10 == 5)

    verdict = rk.verify(record("a.rkr", Game, 2990), Game)
    assert (verdict.status, verdict.tick) == ("diverged", 2975) and "keyframe at tick 2970" in verdict.message


def test_restore_need_work_only_on_a_new_instance_and_need_not_exist(replay_of):
    assert rk.verify(record("a.rkr", zoo.KeepsACache), zoo.KeepsACache)
    assert rk.verify(replay_of(Restorable), Counter)


def test_a_replay_cannot_choose_code_to_run():
    Path("trap.py").write_text("open('sprung', 'w').close()")
    for name in ("trap:Game", "trap.py:Game"):
        path = record("a.rkr", type("Trap", (Counter,), {"name": name}), overwrite=True)
        assert rk.verify(path).status == "incompatible"
    assert not Path("sprung").exists()


def test_json_has_the_contracts_keys_and_the_highest_exit_code_wins(cli):
    record("good.rkr", Restorable, 50)
    record("bad.rkr", Restorable)
    result = cli("verify", "good.rkr", "bad.rkr", "--sim", "games:Changed", "--json")
    good, bad = json.loads(result.stdout)
    assert good == {"path": "good.rkr", "status": "ok", "ticks": 50}
    assert bad == {
        "path": "bad.rkr",
        "status": "diverged",
        "ticks": 56,
        "tick": 57,
        "fields": ["cells"],
        "message": bad["message"],
    }
    assert result.exit_code == 1
    assert cli("verify", "bad.rkr", "missing.rkr", "--sim", "games:Changed").exit_code == 3
    assert cli("verify", "bad.rkr", "missing.rkr").exit_code == 4


def test_a_folder_with_no_replays_fails(cli):
    result = cli("verify", ".")
    assert result.exit_code == 3
    assert "no .rkr file" in result.stdout
