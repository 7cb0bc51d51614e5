import json

import pytest

import zoo
from games import record


def selftest(cli, sim, *more):
    result = cli("selftest", "--sim", sim, "--duration", "20s", "--json", *more)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("name", zoo.EXPECTED)
def test_each_broken_game_is_caught_and_named(name, cli):
    code, findings = selftest(cli, f"zoo:{name}")
    (fault,) = findings["faults"]
    assert (code, fault["kind"], fault["method"], fault["tick"], fault["fields"]) == (1, *zoo.EXPECTED[name], ["score"])
    assert fault["hint"]


@pytest.mark.parametrize(("name", "notes"), [("SortedSets", []), ("Floating", ["there are floats in speed"])])
def test_a_sound_game_passes_with_a_note_of_any_floats(name, notes, cli):
    code, findings = selftest(cli, f"zoo:{name}")
    assert (code, findings["passed"]) == (0, ["unseeded", "hash_order", "leak", "scene", "bot", "restore"])
    assert [note.partition(";")[0] for note in findings["notes"]] == notes


def test_skirmish_passes(cli):
    code, findings = selftest(cli, "skirmish", "--set", "units=200")
    assert (code, findings["notes"], findings["ticks"]) == (0, [], 200)


def test_it_plays_a_given_replay_and_reports_a_segfault(cli):
    result = cli("selftest", "--sim", "zoo:Segfaults", "--replay", record("a.rkr", zoo.Sound))
    assert result.exit_code == 1
    assert "Segmentation fault" in result.stdout and "at tick 30" in result.stdout
