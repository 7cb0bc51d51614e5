import json
import sys

import numpy as np
import pytest

import replaykit as rk
from games import Changed, Counter, Restorable, record
from replaykit.check.differences import differences
from replaykit.core.commands import join_command

SERVE = f"{join_command([sys.executable])} -m replaykit serve"


def diff(cli, *arguments):
    result = cli("diff", *arguments, "--json")
    parting = json.loads(result.stdout)
    assert result.exit_code == (parting["kind"] != "same")
    return parting


def test_two_recordings_of_one_match_are_the_same_as_far_as_both_go(cli):
    parting = diff(cli, record("a.rkr", Counter), record("b.rkr", Restorable, 80))
    assert (parting["kind"], parting["tick"]) == ("same", 80)


def test_another_setup_is_named(cli):
    parting = diff(cli, record("a.rkr", Counter, options={"map": "x"}), record("b.rkr", Counter, options={"map": "y"}))
    assert (parting["kind"], parting["values"]) == ("setup", [{"place": "options['map']", "a": "x", "b": "y"}])


def test_other_commands_are_named(cli):
    class Bolder(Counter):
        def bot(self, player):
            return [rk.Command(0, "add", {"n": -1})] if (self.tick, player) == (40, 0) else super().bot(player)

    parting = diff(cli, record("a.rkr", Counter), record("b.rkr", Bolder))
    assert (parting["kind"], parting["tick"]) == ("commands", 41)
    assert parting["values"] == [{"place": "commands[0]['args']['n']", "a": 40, "b": -1}]


@pytest.mark.parametrize("keyframes", [True, False])
def test_another_state_gives_tick_field_and_values_at_the_next_keyframe(keyframes, cli):
    parting = diff(
        cli, record("a.rkr", Restorable, keyframes=keyframes), record("b.rkr", Changed), "--sim", "games:Restorable"
    )
    assert (parting["kind"], parting["tick"], parting["fields"], parting["values_tick"]) == ("state", 57, ["cells"], 60)
    assert parting["values"] == [{"place": "cells[3]", "a": 248, "b": 249}]


def test_a_replay_alone_is_held_against_this_build(cli, replay_of):
    parting = diff(cli, replay_of(Restorable), "--sim", "games:Changed")
    assert (parting["tick"], parting["values_tick"], parting["values"]) == (
        57,
        60,
        [{"place": "cells[3]", "a": 249, "b": 248}],
    )
    assert diff(cli, replay_of(Restorable), "--sim", "games:Restorable")["kind"] == "same"


def test_another_build_gives_the_tick_row_both_values_and_the_commands_before(cli, replay_of):
    arguments = (replay_of(Counter, 250), "--sim", "games:Counter", "--against", f"{SERVE} --sim games:Changed")
    parting = diff(cli, *arguments)
    assert (parting["tick"], parting["values_tick"], parting["values"]) == (
        57,
        57,
        [{"place": "cells[3]", "a": 189, "b": 190}],
    )
    assert parting["commands"][-1] == {"tick": 57, "player": 0, "kind": "add", "args": {"n": 56}}
    said = cli("diff", *arguments).stdout
    assert "diverge at tick 57 (0:05.7): the state differs, in cells" in said and "189" in said


def test_the_other_build_may_be_left_to_find_an_installed_game(cli):
    cli("record", "-o", "a.rkr", "--set", "units=100", "--duration", "25s")
    parting = diff(cli, "a.rkr", "--against", SERVE)
    assert (parting["kind"], parting["tick"]) == ("same", 250)


def test_differences_go_down_to_rows_and_nested_keys():
    a = {
        "units": np.zeros((9, 2)),
        "bank": {"red": [1, {"gold": 5}]},
        "old": 1,
        "nan": np.array([np.nan, 0.0]),
        "n": np.zeros(2),
    }
    b = {
        "units": np.eye(9, 2),
        "bank": {"red": [1, {"gold": 6}, 7]},
        "nan": np.array([-np.nan, -0.0]),
        "n": np.zeros(3),
    }
    shown, counts = differences(a, b, most=1)
    assert [each.place for each in shown] == ["bank['red'][1]['gold']", "n.shape", "nan[1]", "old", "units[0]"]
    assert counts == {"bank": 2, "n": 1, "nan": 1, "old": 1, "units": 2}
