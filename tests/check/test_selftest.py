import json
import sys
from pathlib import Path

import pytest

import zoo
from games import record
from replaykit.replay.platforms import this_machine
from systems import SEGFAULT


def selftest(cli, sim, *more):
    result = cli("selftest", "--sim", sim, "--duration", "20s", "--json", *more)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize("name", zoo.EXPECTED)
def test_each_broken_game_is_caught_and_named(name, cli):
    code, findings = selftest(cli, f"zoo:{name}", "--skip", "processor")
    (fault,) = findings["faults"]
    assert (code, fault["kind"], fault["method"], fault["tick"], fault["fields"]) == (1, *zoo.EXPECTED[name], ["score"])
    assert fault["hint"]


@pytest.mark.parametrize(
    ("name", "notes"), [("SortedSets", []), ("KeepsACache", []), ("Floating", ["there are floats in speed"])]
)
def test_a_sound_game_passes_with_a_note_of_any_floats(name, notes, cli):
    code, findings = selftest(cli, f"zoo:{name}")
    assert code == 0
    assert findings["passed"][:7] == ["unseeded", "hash_order", "leak", "scene", "bot", "restore", "contract"]
    assert [note.partition(";")[0] for note in findings["notes"]] == notes


def test_skirmish_passes(cli):
    code, findings = selftest(cli, "skirmish", "--set", "units=200")
    assert (code, findings["notes"], findings["ticks"]) == (0, [], 200)


def test_it_plays_a_given_replay_and_reports_a_segfault(cli):
    result = cli("selftest", "--sim", "zoo:Segfaults", "--replay", record("a.rkr", zoo.Sound))
    assert result.exit_code == 1
    assert SEGFAULT in result.stdout and "at tick 30" in result.stdout


def test_what_cannot_be_drawn_is_a_fault_and_no_pass(cli):
    code, findings = selftest(cli, "zoo:Undrawable", "--skip", "hash_order", "--skip", "processor")
    faults = {fault["method"]: (fault["kind"], fault["tick"]) for fault in findings["faults"]}
    ticks = {"readouts": 30, "scene": 40, "cues": 50, "picture": 60}
    assert (code, faults) == (1, {method: ("contract", tick) for method, tick in ticks.items()})
    assert findings["passed"] == ["unseeded", "leak", "bot", "restore"]
    assert [each["trial"] for each in findings["skipped"]] == ["hash_order", "processor"]


def test_a_game_that_depends_on_the_processor_is_caught_where_libm_has_two_ways(cli):
    code, findings = selftest(cli, "zoo:UsesLibm", "--skip", "hash_order")
    faults = [(fault["kind"], fault["tick"]) for fault in findings["faults"]]
    machine = this_machine()
    if machine["libc"].startswith("glibc") and "FMA3 AVX2" in machine["processor"]:
        assert (code, faults) == (1, [("processor", 30)])
    else:
        assert (code, findings["skipped"][-1]["trial"]) == (0, "processor")


def test_a_program_is_not_said_to_pass_what_could_not_be_tried_on_it(cli):
    command = f"{sys.executable} -m replaykit serve --sim games:Counter"
    lines = cli("selftest", "--sim-command", command, "--duration", "2s").stdout.splitlines()
    assert lines[0] == "passed  unseeded, bot; over 20 ticks"
    assert [line.partition(":")[0] for line in lines[1:]] == [
        f"skipped {trial}" for trial in ("hash_order", "leak", "restore", "contract", "processor")
    ]


def test_trials_that_a_crash_cut_off_are_listed(cli):
    Path("game.py").write_text("import games\nclass Game(games.Counter):\n    def readouts(self): 1 / 0")
    code, findings = selftest(cli, "game.py:Game", "--skip", "hash_order")
    cut_off = [each["trial"] for each in findings["skipped"] if each["reason"] == "the game crashed"]
    assert (code, cut_off) == (1, ["readouts", "restore", "contract", "processor"])
