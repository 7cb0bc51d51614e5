"""A relative path means what it meant where the command was typed, even if the game moves to its own folder."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import click
import pytest

import replaykit as rk
from games import Maze, record
from replaykit.cli.main import replaykit
from replaykit.core.commands import join_command
from systems import native

GAME = """
import os, pathlib, games

os.chdir(os.path.dirname(os.path.abspath(__file__)))

class Game(games.Maze):
    def __init__(self, setup):
        super().__init__(setup)
        pathlib.Path("level.txt").read_text()

    def refuse(self, command):
        return type(command.args.get("n")) is not int
"""
SIM = "--sim", "game/wanderer.py:Game"
SMALL = "--size 32x18 --quality draft"
SERVE = join_command([sys.executable, "-m", "replaykit", "serve", *SIM])
FAIL = join_command([sys.executable, "-c", "raise SystemExit(1)"])
COMMANDS = {
    "record -o out.rkr --duration 1s": ["out.rkr"],
    "verify in/a.rkr in/b.rkr --jobs 1 --junit out.xml": ["out.xml"],
    f"diff in/a.rkr --against {shlex.quote(SERVE)}": [],
    "selftest --replay in/a.rkr": [],
    "fuzz in/a.rkr --runs 2 --jobs 1 --seed 1 --timeout 60 -o out --corpus kept --junit out.xml": ["out.xml"],
    f"shrink in/a.rkr --run {shlex.quote(FAIL)} -o out.rkr": ["out.rkr"],
    "trim in/a.rkr --start 0.5 --from-keyframe -o out.rkr": ["out.rkr"],
    "bake in/a.rkr -o out.rkr": ["out.rkr"],
    "bless in -o out": ["out/a.rkr", "out/b.rkr"],
    f"render in -o out --camera shot.yaml --chunk 0.5 --fps 4 --jobs 2 {SMALL}": ["out/a.mp4", "out/b.mp4"],
    f"render in/a.rkr -o out.mp4 --camera shot.yaml {SMALL}": ["out.mp4"],
    f"still in/a.rkr -o out.png --at 0.5 {SMALL}": ["out.png"],
    f"storyboard in/a.rkr -o out.png --camera shot.yaml {SMALL}": ["out.png"],
    f"compare in -o out.png --at 0.5 --camera shot.yaml {SMALL}": ["out.png"],
    "share in/a.rkr -o out.html --camera shot.yaml": ["out.html"],
    "share in -o out --camera shot.yaml": ["out/a.html", "out/b.html", "out/index.html"],
    "export in/a.rkr -o out.glb --camera shot.yaml": ["out.glb", "out.glb.py"],
    "table in/a.rkr -o out.csv": ["out.csv"],
    "direct in/a.rkr -o out.yaml": ["out.yaml"],
    "camera check shot.yaml --replay in/a.rkr": [],
    "camera export shot.yaml --replay in/a.rkr -o out.json": ["out.json"],
    "host -o out.rkr --bots 2 --port 0 --duration 1s --speed 20": ["out.rkr"],
    "sightings in/a.rkr --player 0 -o out.rkr": ["out.rkr"],
}


@pytest.fixture(autouse=True)
def home(_in_own_folder):
    for folder in ("game", "in"):
        Path(folder).mkdir()
    Path("game/wanderer.py").write_text(GAME)
    Path("game/level.txt").touch()
    Path("shot.yaml").write_text("shots: [{duration: 1}]")
    shutil.copy(record("in/a.rkr", Maze, 10), "in/b.rkr")
    folder = Path.cwd()
    yield folder
    assert {each.name for each in (folder / "game").iterdir()} - {"__pycache__"} == {"wanderer.py", "level.txt"}


def names_of_commands_that_load_a_game(group=replaykit):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from (f"{name} {each}" for each in names_of_commands_that_load_a_game(command))
        elif any(parameter.name == "sim" for parameter in command.params):
            yield name


def test_every_command_that_loads_a_game_is_tried():
    tried = [*COMMANDS, "serve", "join", "play"]  # within `diff`, below, and among the window's tests
    assert [name for name in names_of_commands_that_load_a_game() if not any(c.startswith(name) for c in tried)] == []


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: "-".join(command.split()[:2]))
def test_a_command_reads_and_writes_where_it_was_typed(command, cli, home):
    result = cli(*shlex.split(command), *SIM)
    assert result.exit_code == 0, result.output
    assert [name for name in COMMANDS[command] if not (home / name).stat().st_size] == []


def test_a_verdict_names_a_replay_as_it_was_typed(cli):
    verdicts = json.loads(cli("verify", "in", "--jobs", 1, "--json", *SIM).stdout)
    assert [(each["path"], each["status"]) for each in verdicts] == [
        (native("in/a.rkr"), "ok"),
        (native("in/b.rkr"), "ok"),
    ]


def test_a_client_records_where_it_was_started(cli, home):
    with rk.host("host.rkr", Maze, bots=1, port=0, duration=1, speed=20) as server:
        assert cli("join", server.url, "--bot", "--headless", "-o", "out.rkr", *SIM).exit_code == 0
    assert rk.verify(home / "out.rkr", Maze).ticks == 10


def test_python_calls_do_the_same(home):
    rk.render("in/a.rkr", "out.mp4", sim=SIM[1], camera="shot.yaml", size="32x18", fps=4, chunk=0.5, jobs=2)
    assert (home / "out.mp4").exists()
