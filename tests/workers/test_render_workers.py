"""What a render does when its local workers hang, die or warn."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import games
from games import Swatches
from systems import needs_signals

STUCK = """
import ctypes, os, pathlib
from games import Swatches

class Game(Swatches):
    def picture(self):
        pathlib.Path(f"{os.getpid()}.stuck").touch()
        ctypes.PyDLL(None).sleep(600)  # it keeps the interpreter's lock
"""


@pytest.mark.parametrize("blow", ["SIGINT", "SIGTERM", "SIGKILL"])
@needs_signals
def test_a_render_stops_though_its_workers_are_stuck_in_compiled_code(blow, spawn, replay_of):
    Path("stuck.py").write_text(STUCK)
    process = spawn(
        "render", replay_of(Swatches), "--sim", "stuck.py:Game", "--size", "32x18", "--jobs", 2, "-o", "a.mp4"
    )
    while len(list(Path().glob("*.stuck"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(getattr(signal, blow))
    process.communicate(timeout=20)  # it returns only when every worker has let go of the pipes
    assert process.returncode == (-signal.SIGKILL if blow == "SIGKILL" else 130)


def test_a_worker_that_dies_says_how(cli, replay_of):
    Path("frail.py").write_text("import os, games\nclass Game(games.Swatches):\n def picture(self): os._exit(7)")
    result = cli("render", replay_of(Swatches), "--sim", "frail.py:Game", "--size", "32x18", "--jobs", 2, "-o", "a.mp4")
    assert (result.exit_code, "a worker process exited with status 7" in result.stderr) == (5, True), result.stderr


def test_a_script_with_workers_and_no_main_guard_is_told_so(replay_of):
    shutil.copy(games.__file__, "games.py")
    shutil.copy(replay_of(Swatches), "a.rkr")
    Path("film.py").write_text("import replaykit\nreplaykit.render('a.rkr', 'a.mp4', sim='games:Swatches', jobs=2)")
    result = subprocess.run([sys.executable, "film.py"], capture_output=True, text=True, check=False)
    assert "UsageError: a worker process failed as it started" in result.stderr.splitlines()[-1]


def test_a_warning_in_a_worker_reaches_the_user(cli, replay_of):
    Path("wary.py").write_text(
        "import warnings, replaykit, games\n"
        "class Game(games.Swatches):\n"
        " def picture(self):\n"
        "  warnings.warn('drawn in haste', replaykit.ReplaykitWarning)\n"
        "  return super().picture()"
    )
    result = cli("render", replay_of(Swatches), "--sim", "wary.py:Game", "--size", "32x18", "--jobs", 2, "-o", "a.mp4")
    assert (result.exit_code, result.stderr.count("warning: drawn in haste")) == (0, 1)


PATIENT = """
import multiprocessing, os, pathlib, games, chunking

class Game(games.Walkers):
    def __init__(self, setup):
        super().__init__(setup)
        if multiprocessing.parent_process():
            pathlib.Path(f"{os.getpid()}.built").touch()

    def step(self, commands):
        if not multiprocessing.parent_process() and self.tick == 20:
            chunking.wait_until(lambda: len(list(pathlib.Path().glob("*.built"))) == 2)
        super().step(commands)
"""


def test_workers_start_while_the_first_pass_is_still_playing(cli, replay_of):
    Path("patient.py").write_text(PATIENT)
    flags = "--sim patient.py:Game --camera orbit --size 32x18 --fps 1 --jobs 2 -o a.mp4"
    result = cli("render", replay_of(games.Walkers), *flags.split())
    assert result.exit_code == 0, result.stderr
