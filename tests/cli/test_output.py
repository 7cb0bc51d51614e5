"""What reaches stdout, a terminal and a CI service's log."""

import json
import locale
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import replaykit as rk
from games import Counter, Maze, record
from replaykit.core.text import escape_controls
from systems import linux_only, needs_signals

NOISY = """
import atexit, ctypes, os, games

libc = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)

print("importing")
atexit.register(print, "leaving")

class Game(games.Maze):
    def step(self, commands):
        print("from Python")
        os.write(1, b"from the system")
        libc.puts(b"from C")
        super().step(commands)
"""
QUOTING = """
import games

class Game(games.Counter):
    def step(self, commands):
        raise ValueError(f"no unit is called {commands[0].args['name']}")

class Early(games.Counter):
    def __init__(self, setup):
        raise ValueError(f"no unit is called {setup.options['name']}")
"""
FORGED = "\x1b[35;4mRed\n::error::one\n  \u00a0::warning::two\r::notice::three ##[error]four"


@pytest.mark.parametrize(
    "words",
    [
        "verify a.rkr",
        "diff a.rkr",
        "selftest --duration 0.3",
        "sightings a.rkr --player 0 -o seen.rkr",
        "camera check orbit --replay a.rkr",
    ],
)
def test_what_a_game_prints_stays_out_of_json(words, spawn):
    Path("noisy.py").write_text(NOISY)
    record("a.rkr", Maze, 10)
    process = spawn(*words.split(), "--sim", "noisy.py:Game", "--json")
    out, err = process.communicate()
    assert process.returncode == 0 and json.loads(out), err
    assert all(word in err for word in ("importing", "from Python", "from the system"))


@pytest.mark.parametrize(
    "words",
    [
        "replaykit verify a.rkr --github --sim quoting.py:Game",
        "replaykit verify a.rkr --github --json --sim quoting.py:Game",
        "replaykit diff a.rkr --sim quoting.py:Game",
        "replaykit selftest --replay a.rkr --sim quoting.py:Game",
        "replaykit bless a.rkr -o b.rkr --sim quoting.py:Early",
        "pytest --replays --replay-sim quoting.py:Game",
    ],
)
def test_a_replays_text_in_a_traceback_drives_no_terminal_and_no_log(words):
    Path("quoting.py").write_text(QUOTING)
    with rk.Recorder("a.rkr", Counter, options={"name": FORGED}) as recorder:
        recorder.step([rk.Command(0, "add", {"name": FORGED, "n": 1})])
    done = subprocess.run([sys.executable, "-m", *words.split()], capture_output=True)
    said = (done.stdout + done.stderr).decode(locale.getpreferredencoding()).replace(os.linesep, "\n")
    assert done.returncode == 1 and r"no unit is called \x1b[35;4mRed" in said
    assert not re.search(r"\x1b|\r|##\[", said)
    commands = [line.strip()[:19] for line in said.splitlines() if line.strip().startswith("::")]
    assert commands == (["::error file=a.rkr,"] if "--github" in words else [])


def test_ordinary_text_is_left_alone():
    text = "ws://[::1]:7557, std::vector, ## notes, é"
    assert escape_controls(text) == text


def test_a_reader_that_has_had_enough_is_no_fault(spawn):
    process = spawn("dump", record("a.rkr", Counter, 5000))
    assert json.loads(process.stdout.readline())["type"] == "header"
    process.stdout.close()
    assert (process.wait(30), process.stderr.read()) == (0, "")
    process.stdout = None


@linux_only("it writes to /dev/full")
def test_results_that_cannot_be_written_are_a_fault():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "replaykit", "info", record("a.rkr", Counter), "--json"]
        assert subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode == 5


@pytest.mark.parametrize("words", ["verify a.rkr b.rkr --jobs 2", "selftest"])
@needs_signals
def test_ctrl_c_while_workers_start_prints_no_traceback(words, spawn, monkeypatch):
    Path("sitecustomize.py").write_text(
        "import sys, time\nif '--multiprocessing-fork' in sys.argv:\n open('starting', 'w').close(); time.sleep(30)"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], "."]))
    record("a.rkr", Counter), record("b.rkr", Counter)
    process = spawn(*words.split(), "--sim", "games:Counter", start_new_session=True)
    while not Path("starting").exists():
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=20)[1], process.returncode) == ("error: interrupted\n", 130)


def test_a_games_warning_is_escaped_in_a_worker(spawn):
    Path("warns.py").write_text(
        "import games, warnings as w\nclass Game(games.Counter):\n    def close(self): w.warn(self.setup.options['x'])"
    )
    said = spawn("verify", record("a.rkr", Counter, 3, options={"x": "\x1b[1m\n::error::x"}), "--sim", "warns.py:Game")
    assert "\\x1b[1m\n\\x3a:error::x" in said.communicate()[1]


@pytest.mark.parametrize("log", ["full", "closed"])
@linux_only("it writes to /dev/full")
def test_a_host_plays_on_whatever_becomes_of_its_games_prints(log):
    Path("chatty.py").write_text(
        "import games, io, os, sys\nassert isinstance(sys.stdout, io.TextIOWrapper)\nclass Game(games.Counter):\n"
        "    def step(self, commands):\n        super().step(commands)\n"
        "        if self.tick == 5:\n"
        f"            os.dup2(os.open('/dev/full', os.O_WRONLY) if {log == 'full'} else closed(), 1)\n"
        "        print('tick', flush=True), sys.stdout.buffer.write(bytes(10**4))\n"
        "def closed():\n    reader, writer = os.pipe()\n    os.close(reader)\n    return writer"
    )
    words = "host -o a.rkr --sim chatty.py:Game --bots 2 --port 0 --duration 2s --speed 4".split()  # noqa: SIM905
    result = subprocess.run([sys.executable, "-m", "replaykit", *words], capture_output=True)
    assert (result.returncode, rk.verify("a.rkr", Counter).ticks) == (0, 20), result.stderr


@linux_only("it writes to /dev/full")
def test_a_game_that_finds_the_disk_full_has_not_crashed(cli):
    Path("saves.py").write_text(
        "import games\nclass Game(games.Counter):\n    def step(self, _): open('/dev/full', 'wb', 0).write(b'x')"
    )
    result = cli("host", "-o", "a.rkr", "--sim", "saves.py:Game", "--bots", 2, "--port", 0)
    assert result.exit_code == 5 and "No space left" in result.stderr
