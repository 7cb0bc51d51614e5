"""A count of runs and a seed fix each hunt here, so none depends on the machine's speed."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from planted import HARBOUR, ZOO

import replaykit as rk
from counters import game_with
from games import Restorable, record
from replaykit.check.cases import Case
from replaykit.core.commands import join_command
from replaykit.replay.reader import Replay
from systems import SEGFAULT

SOUND = f"{HARBOUR}:Harbour"


@pytest.fixture
def fuzz(cli):
    def run(sim, *flags, runs=64, out="finds"):
        game = ("--sim", sim) if sim else ()
        result = cli("fuzz", *game, "--seed", 1, "--runs", runs, "-o", out, "--json", "--timeout", 60, *flags)
        report = json.loads(result.stdout)
        assert result.exit_code == bool(report["finds"])
        return report

    return run


def kinds_in(path):
    return [each.command.kind for each in Case.read(Replay(path)).commands]


def test_three_commands_that_no_bot_gives_are_found_in_order_and_fail_until_the_game_is_mended(fuzz):
    (find,) = fuzz(sim := ZOO["insurance"].plant(Path.cwd()), "--duration", "4s", runs=200)["finds"]
    assert (find["kind"], kinds_in(find["path"])[-1], find["commands"]) == ("violation", "scuttle", 3)
    assert [str(each) for each in Path("finds").iterdir()] == [find["path"]]
    assert (rk.verify(find["path"], sim).status, find["tick"]) == ("violated", 1)
    assert rk.verify(find["path"], SOUND).message.startswith("its fault is gone")


@pytest.mark.parametrize(
    ("kind", "deed", "commands"),
    [
        ("restore", "self.total += self.hidden; self.hidden = 1", 2),
        ("desync", "self.total = random.random()", 1),
        ("hash_order", "self.total = ''.join(set('abcdefgh'))", 1),
    ],
)
def test_runs_that_part_are_told_apart_by_their_cause(kind, deed, commands, fuzz):
    sim = game_with(f"def obey(self, command):\n    {deed}")
    (find,) = fuzz(sim, "--jobs", 1, "--duration", "3s", runs=16)["finds"]
    assert (find["kind"], find["commands"]) == (kind, commands)
    verdict = rk.verify(find["path"], sim)
    assert (verdict.status, verdict.tick, verdict.fields) == ("diverged", find["tick"], ("total",))
    assert kind == "hash_order" or rk.verify(find["path"], game_with("", "mended"))


def test_a_sound_game_gives_no_find_and_one_corpus_on_any_count_of_cores_which_the_next_hunt_takes_up(fuzz, cli):
    flags = ("--junit", "r.xml", "--duration", "3s")
    one, two = (fuzz(SOUND, "--jobs", jobs, "--corpus", f"kept{jobs}", *flags) for jobs in (1, 2))
    assert one == two and (one["finds"], one["runs"]) == ([], 64) and one["lines"] > 50
    names = [sorted(each.name for each in Path(folder).iterdir()) for folder in ("kept1", "kept2")]
    assert names[0] == names[1] and len(names[0]) > 5
    assert ElementTree.parse("r.xml").find("testsuite").get("failures") == "0"

    before = set(Path("kept1").iterdir())
    assert all(rk.verify(path, SOUND) for path in before)
    Path("kept1/junk.rkr").write_text("junk")
    result = cli("fuzz", "--sim", SOUND, "--seed", 2, "--runs", 1, "--corpus", "kept1", "-o", "finds", "--json")
    assert json.loads(result.stdout)["lines"] >= one["lines"]
    assert "junk.rkr" in result.stderr and before < set(Path("kept1").iterdir())


def test_a_game_in_another_process_is_learned_from_its_refusals(fuzz):
    sim = game_with(
        "def refuse(self, command):\n"
        "    if command.kind != 'spend': return 'the only command is spend'\n"
        "    if list(command.args) != ['gold']: return 'it takes gold'\n"
        "def obey(self, command):\n    self.total -= 1\n"
        "def violations(self):\n    return ['in debt'] * (self.total < 0)"
    )
    serve = join_command([sys.executable, "-m", "replaykit", "serve", "--sim", sim])
    (find,) = fuzz(None, "--sim-command", serve, "--junit", "r.xml", runs=2)["finds"]
    assert (find["kind"], kinds_in(find["path"])) == ("violation", ["spend"])
    assert ElementTree.parse("r.xml").find("*/testcase/failure").get("message") == find["cause"]


@pytest.mark.parametrize(
    ("deed", "kind", "cause"),
    [("ctypes.c_int.from_address(8).value", "crash", SEGFAULT), ("time.sleep(99)", "hang", "hung")],
)
def test_a_game_that_dies_or_hangs_leaves_its_commands(deed, kind, cause, fuzz, cli):
    sim = game_with(f"def obey(self, command):\n    {deed}")
    (find,) = fuzz(sim, "--timeout", 1 if kind == "hang" else 60, "--jobs", 1, runs=3)["finds"]
    assert (find["kind"], find["commands"], find["tick"]) == (kind, 1, 1) and cause in find["cause"]
    assert cli("verify", "finds", "--sim", sim, "--timeout", 4 if kind == "hang" else 60).stdout.startswith("crashed")


def test_options_and_counts_of_players_are_varied_and_a_crash_in_the_constructor_is_found(fuzz):
    body = "tick = total = 0\ndef __init__(self, setup):\n"
    sim = game_with(body + "    assert (setup.options['size'], setup.players, setup.seed % 2) != (7, 3, 1)")
    (find,) = fuzz(sim, "--vary", "size=[1,7]", "--players", 2, "--players", 3, "--duration", "0.1", runs=32)["finds"]
    setup = Replay(find["path"]).header.setup
    assert (setup.options, setup.players, find["tick"]) == ({"size": 7}, 3, 0)
    assert rk.verify(find["path"], sim).status == "crashed"
    mended = game_with(body + "    if setup.seed % 2: raise rk.SetupError('give an even seed')", "mended")
    assert rk.verify(find["path"], mended) and fuzz(mended, "--duration", "0.1", runs=8, out="none")["finds"] == []


def test_a_shown_replay_teaches_commands_and_leads_deep_into_a_match(fuzz):
    with rk.Recorder("long.rkr", Restorable, players=2) as recorder:
        for tick in range(700):
            recorder.step([rk.Command(0, "zq" * 20, {"n": 1})] * (tick == 5))
    body = "def refuse(self, command):\n    return len(command.kind) != 40\n"
    sim = game_with(body + "def obey(self, command):\n    assert self.tick < 350")
    (find,) = fuzz(sim, "long.rkr", runs=320)["finds"]
    assert (kinds_in(find["path"]), find["tick"]) == (["zq" * 20], 350)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "give the game"),
        ("a.rkr --vary size=3", "JSON list"),
        ("a.rkr --time 0", "above 0"),
        ("a.rkr --corpus finds", "the same folder"),
        ("a.rkr --junit b.rkr", "replace a replay"),
        (f"a.rkr --sim {shlex.quote(SOUND)}", "not of 'harbour'"),
        ("--sim skirmish --players 9", "players must be"),
    ],
)
def test_a_mistake_is_named(flags, words, cli):
    record("a.rkr", Restorable, 3)
    result = cli("fuzz", "-o", "finds", *shlex.split(flags))
    assert result.exit_code > 1 and words in result.stderr
