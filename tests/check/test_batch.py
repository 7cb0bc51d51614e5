import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import zoo
from games import Counter, Restorable, record
from systems import IS_WINDOWS, SEGFAULT, linux_only, native, needs_signals, needs_symlinks


@pytest.mark.parametrize(
    ("game", "cause"),
    [("Segfaults", SEGFAULT), ("Hangs", "hung"), ("Exits", "status 0"), ("Raises", "ZeroDivisionError")],
)
def test_a_game_that_dies_or_hangs_is_crashed_and_the_rest_go_on(game, cause, cli):
    Path("deep").mkdir()
    for name, ticks in (("a.rkr", 50), ("b.rkr", 20), ("deep/c.RKR", 20)):
        record(name, zoo.Sound, ticks)
    result = cli("verify", ".", "--sim", f"zoo:{game}", "--timeout", "6s" if game == "Hangs" else "60s", "--json")
    crashed, *others = json.loads(result.stdout)
    assert (result.exit_code, crashed["status"], crashed["tick"], crashed["ticks"]) == (1, "crashed", 30, 29)
    assert cause in crashed["message"]
    assert [(each["path"], each["status"]) for each in others] == [("b.rkr", "ok"), (native("deep/c.RKR"), "ok")]


def test_what_a_game_prints_stays_out_of_the_json(spawn):
    out, err = spawn("verify", record("a.rkr", zoo.Sound, 5), "--sim", "zoo:Chatters", "--json").communicate()
    assert json.loads(out)[0]["status"] == "ok" and "tick 5" in err


def test_a_replay_that_fails_once_and_then_passes_has_failed(cli, spawn):
    for name in "ab":
        spawn("record", "-o", f"{name}.rkr", "--sim", "zoo:ClassAttribute", "--duration", "5s").wait()
    result = cli("verify", ".", "--sim", "zoo:ClassAttribute", "--jobs", "1", "--json")
    first, second = json.loads(result.stdout)
    assert (result.exit_code, first["status"], second["status"], second["tick"]) == (1, "ok", "diverged", 30)
    assert "it then passed in a fresh process" in second["message"] and "selftest" in second["message"]


def test_two_different_failures_of_one_replay_are_both_reported(cli):
    Path("game.py").write_text(
        "import games\nclass Game(games.Changed):\n    built = []\n"
        "    def __init__(self, setup): super().__init__(setup); self.total += len(self.built); self.built += [1]"
    )
    record("a.rkr", Restorable, 9), record("b.rkr", Restorable)
    verdict = json.loads(cli("verify", ".", "--sim", "game.py:Game", "--jobs", "1", "--json").stdout)[1]
    assert verdict["tick"] == 57 and "in one process it diverged at tick 0" in verdict["message"]


@needs_symlinks
def test_linked_folders_are_searched_once_and_a_dead_link_is_named(cli):
    for folder in ("replays", "elsewhere"):
        Path(folder).mkdir()
        record(f"{folder}/a.rkr", Counter, 5)
    for name, target in {"linked": "../elsewhere", "twice": "../elsewhere", "loop": ".", "dead": "../gone"}.items():
        Path("replays", name).symlink_to(target)
    result = cli("verify", "replays", "--sim", "games:Counter", "--json")
    assert [each["path"] for each in json.loads(result.stdout)] == ["replays/a.rkr", "replays/linked/a.rkr"]
    assert "replays/dead is a broken link" in result.stderr


@linux_only("it drops capabilities")
def test_what_cannot_be_read_is_unchecked_and_the_rest_go_on():
    Path("locked").mkdir()
    for name in ("a.rkr", "locked/b.rkr", "z.rkr"):
        record(name, Counter, 5)
    Path("link").symlink_to("locked/inner")
    Path("locked").chmod(0), Path("a.rkr").chmod(0)
    as_a_user = [] if os.geteuid() else ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    command = [*as_a_user, sys.executable, "-m", "replaykit", "verify", ".", "--sim", "games:Counter", "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    Path("locked").chmod(0o700)
    found = [(each["path"], each["status"], each.get("message")) for each in json.loads(result.stdout)]
    denied = "unchecked", "cannot read: Permission denied"
    assert (result.returncode, found) == (
        5,
        [*((n, *denied) for n in ("a.rkr", "link", "locked")), ("z.rkr", "ok", None)],
    )


def test_another_rules_version_can_be_played_anyway(cli):
    record("a.rkr", type("Old", (Counter,), {"rules_version": 0}))
    assert [cli("verify", "a.rkr", "--sim", "games:Counter", *more).exit_code for more in ([], ["--any-rules"])] == [
        4,
        0,
    ]


def test_junit_and_github_reports_keep_names_as_text(cli, monkeypatch):
    record("good.rkr", Restorable, 9)
    name, escaped = "a,b:<c>\x01%\n::error::.rkr", r"a%2Cb%3A<c>\x01%25%0A%3A%3Aerror%3A%3A.rkr"
    if IS_WINDOWS:  # it allows few of those characters in a name
        name, escaped = "a,b&%.rkr", "a%2Cb&%25.rkr"
    record(name, Restorable)
    Path("empty.rkr").touch()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = cli("verify", ".", "--sim", "games:Changed", "--junit", "report.xml")
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "tick 57" in suite.find("testcase/failure").get("message")
    annotations = [line for line in result.stdout.splitlines() if line.startswith("::")]
    assert len(annotations) == 2
    assert annotations[0].startswith(f"::error file={escaped},title=replay diverged::")


@needs_signals
def test_ctrl_c_stops_a_hung_game(spawn):
    Path("stuck.py").write_text("import zoo\nclass Game(zoo.Hangs):\n def bot(self): ...\nopen('started', 'w').close()")
    process = spawn("verify", record("a.rkr", zoo.Sound), "--sim", "stuck.py:Game")
    while not Path("started").exists():
        time.sleep(0.05)
    os.kill(process.pid, signal.SIGINT)
    process.communicate(timeout=20)  # it returns only when every child has let go of the pipes
    assert process.returncode == 130


def test_pytest_collects_replays_only_when_asked():
    record("good.rkr", Restorable, 9)
    record("bad.rkr", Restorable)

    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "pytest", *arguments], capture_output=True, text=True).stdout

    assert "no tests ran" in run()
    said = run("--replays", "--replay-sim", "games:Changed")
    assert "1 failed, 1 passed" in said and "diverged at tick 57" in said
