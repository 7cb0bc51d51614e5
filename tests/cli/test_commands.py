import json
import subprocess
import sys
from pathlib import Path

import pytest

import media
import replaykit as rk
from games import Counter, Restorable, record
from replaykit.cli.main import replaykit


def test_the_main_job_from_end_to_end(spawn):
    for arguments in (
        "record -o match.rkr --seed 7 --players 4 --duration 0:30 --set units=600",
        "verify match.rkr",
        "render match.rkr --camera orbit --from 0:24 --to 0:26 --size 320x180 -o match.mp4",
    ):
        process = spawn(*arguments.split())
        said = process.communicate()
        assert process.returncode == 0, said
    frames = media.frames("match.mp4")
    assert frames.shape == (60, 180, 320, 3)
    assert frames.std() > 20
    assert 0.05 < abs(media.samples("match.mp4")).max() < 1


def test_record_passes_options_and_info_reports_them(cli):
    settings = ["--set=n=5", "--set=map=Isle", "--set=on=True", "--set=list=[1, 2.5]"]
    assert cli("record", "-o", "a.rkr", "--sim", "games:Fast", "--duration", "3s", *settings).exit_code == 0
    facts = json.loads(cli("info", "a.rkr", "--json").stdout)
    assert facts["options"] == {"n": 5, "map": "Isle", "on": True, "list": [1, 2.5]}
    contract = {
        "simulation": "counter",
        "rules_version": 1,
        "ticks": 200,
        "tick_rate": 200 / 3,
        "players": 2,
        "complete": True,
    }
    assert facts | contract == facts


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("record -o a.rkr --set units", 2, "key=value"),
        ("record -o a.rkr --set units=5,000", 2, "without commas"),
        ("record -o a.rkr --set units=999999999", 2, "units"),
        ("record -o a.rkr --duration soon", 2, "not a time"),
        ("record -o no/a.rkr --sim games:Counter", 2, "no folder"),
        ("record -o a.rkr --sim chess", 4, "no simulation named 'chess'"),
        ("record -o a.rkr --sim games:Conter", 4, "its simulations: Counter"),
        ("record -o a.rkr --sim gone.py:Game", 4, "no file gone.py"),
        ("info a.rkr", 3, "no replay"),
    ],
)
def test_an_error_has_its_exit_code_and_no_traceback(arguments, code, cause, cli):
    result = cli(*arguments.split())
    assert (result.exit_code, result.stdout) == (code, "")
    assert cause in result.stderr and "Traceback" not in result.stderr
    assert not list(Path().iterdir())


def test_a_fault_in_the_users_game_shows_its_traceback(cli):
    result = cli("record", "-o", "a.rkr", "--sim", "games:Crashing")
    assert result.exit_code == 1
    assert "games.py" in result.stderr and "step() raised ZeroDivisionError at tick 23" in result.stderr


def test_dump_prints_every_record_as_json(cli, replay_of):
    lines = [json.loads(line) for line in cli("dump", replay_of(Restorable), "--states").stdout.splitlines()]
    assert {line["type"] for line in lines} == {"header", "letter", "checksums", "keyframe", "marker", "index", "end"}
    letters = [line for line in lines if line["type"] == "letter"]
    assert [letter["tick"] for letter in letters] == list(range(100))
    assert letters[5]["commands"] == [{"player": 1, "kind": "add", "args": {"n": 5}}]
    assert next(line for line in lines if line["type"] == "keyframe")["state"]["tick"] == 30


def test_a_truncated_replay_is_used_with_a_warning(cli, replay_of):
    Path("cut.rkr").write_bytes(replay_of(Restorable).read_bytes()[:-2000])
    result = cli("info", "cut.rkr", "--json")
    facts = json.loads(result.stdout)
    assert (result.exit_code, facts["complete"]) == (0, False)
    assert f"using its first {facts['ticks']} ticks" in result.stderr


def test_text_from_a_file_cannot_drive_the_terminal(spawn):
    record("a.rkr", type("Evil", (Counter,), {"name": "\x1b[2J[red]x"}), 5, marks={"\x1b]0;title\x07\nok": 1})
    for command in ("info", "verify", "dump"):
        said = "".join(spawn(command, "a.rkr").communicate())
        assert "[2J[red]x" in said and "\x1b" not in said and "\x07" not in said


def test_checking_a_plain_game_loads_nothing_heavy(replay_of):
    program = f"""
import sys
from replaykit.cli.main import replaykit
import replaykit as rk
replaykit.main(["info", {str(replay_of(Counter))!r}], standalone_mode=False)
assert rk.verify({str(replay_of(Counter))!r}, "games:Counter")
assert not {{"moderngl", "imageio_ffmpeg", "numba", "pygame", "pydantic", "PIL"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == ""


def test_doctor_finds_gl_and_an_encoder(cli):
    result = cli("doctor", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["problems"], report["encoders"]["h264"]) == (0, [], "libx264")
    assert "OpenGL" in report["gl"]


def test_every_command_has_an_example():
    commands = [
        each for command in replaykit.commands.values() for each in getattr(command, "commands", {"": command}).values()
    ]
    assert [command.name for command in commands if "Example:" not in command.help] == []


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(rk, name).__doc__ for name in rk.__all__)
