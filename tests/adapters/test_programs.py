import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
from games import Showcase, Swatches
from pictures import looking, views
from replaykit.adapters.remote import Program
from replaykit.core.commands import join_command
from systems import IS_WINDOWS, SEGFAULT, needs_program

PYTHON = join_command([sys.executable])
GREETS = "import sys; from replaykit.adapters import wire; o = sys.stdout.buffer; o.write(wire.MAGIC); "


@needs_program("cc")
def test_the_c_game_compiles_records_verifies_and_films(cli):
    source = Path(__file__).parents[2] / "examples/c/bounce.c"
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", "bounce", source], check=True)
    sim = ("--sim-command", "./bounce")
    assert cli("record", "-o", "a.rkr", "--duration", "10s", "--seed", "-3", *sim).exit_code == 0
    assert json.loads(cli("verify", "a.rkr", "--json", *sim).stdout)[0]["ticks"] == 300
    assert cli("diff", "a.rkr", "--against", "./bounce", *sim).exit_code == 0
    assert json.loads(cli("selftest", "--duration", "5s", "--json", *sim).stdout)["faults"] == []
    result = cli(
        "render", "a.rkr", "-o", "a.mp4", "--size", "160x90", "--from", "4", "--to", "6", "--quality", "draft", *sim
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert media.frames("a.mp4").std(axis=0).max() > 50 and np.abs(media.samples("a.mp4")).max() > 0.1


@pytest.mark.parametrize("game", [Showcase, Swatches])
def test_a_served_game_gives_the_same_picture_as_in_this_process(game, replay_of):
    served = Program(f"{PYTHON} -m replaykit serve --sim games:{game.__name__}")
    shots = [looking((4, 12, 27), (0, 3, 0), **{"from": time}) for time in (9, 2.02)]
    assert np.array_equal(*(views(replay_of(game), sim, shots, hud=True) for sim in (game, served)))


@pytest.mark.parametrize(
    ("program", "causes"),
    [
        ("import sys; sys.exit('no assets')", ["exited with status 1", "its stderr:\nno assets"]),
        (
            "import os, sys; print('last words', file=sys.stderr); os.abort()",
            ["last words"] if IS_WINDOWS else ["killed by signal 6", "last words"],
        ),
        ("import sys, time; print('loading', file=sys.stderr); time.sleep(600)", ["hung", "loading"]),
        ("print('hi', flush=True); input()", ["printed 'hi", "print to stderr"]),
        (GREETS + "wire.send(o, {'protocol': 1}); print('debug: x=1', flush=True); input()", ["printed 'debug: x=1"]),
        (GREETS + "wire.send(o, {'protocol': 9})", ["speaks protocol 9"]),
        (
            GREETS + "wire.send(o, {'protocol': 1}); wire.send(o, {'result': {}}); sys.stdin.buffer.read()",
            ["lacks the key"],
        ),
    ],
)
def test_a_child_that_misbehaves_gets_a_clear_error(program, causes):
    with pytest.raises(rk.ReplaykitError) as caught:
        rk.Recorder("a.rkr", Program(f"{PYTHON} -c {join_command([program])}", timeout=3 if "sleep" in program else 60))
    assert [cause for cause in causes if cause not in str(caught.value)] == []


def test_a_child_that_dies_in_a_step_is_crashed_at_that_tick(cli):
    cli("record", "-o", "a.rkr", "--sim", "zoo:Sound", "--duration", "5s")
    for game, cause in (("Raises", "ZeroDivisionError"), ("Segfaults", SEGFAULT)):
        command = f"{PYTHON} -m replaykit serve --sim zoo:{game}"
        (verdict,) = json.loads(cli("verify", "a.rkr", "--json", "--sim-command", command).stdout)
        assert (verdict["status"], verdict["tick"]) == ("crashed", 30) and cause in verdict["message"]
