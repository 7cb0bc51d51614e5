"""Runs the commands and the Python in the docs and in `--help`, on a small match and at a small size."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import pytest
from robots import HOPPER

import media
import replaykit as rk
from games import Maze, Restorable, record
from pictures import frame_at
from replaykit.cli.main import replaykit
from replaykit.player.window import Window
from replaykit.scene.color import series_color

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SMALL = {
    "record": "--force",
    "render": "--size 32x18 --fps 1 --quality draft --chunk 0",
    "compare": "--size 64x36 --fps 1 --quality draft --chunk 0",
    "fuzz": "--seed 1 --jobs 1 --timeout 60",
    "still": "--size 32x18",
    "storyboard": "--quality draft",
    "play": "--size 320x180 --quality draft",
}
# These need a second machine or process, or take long. Other tests run them.
ELSEWHERE = re.compile(r"--scheduler|--against|--sim-command|replaykit (join|host|demo)|pong|runs|hopper|run\.rkr")


def blocks(page, language):
    return [code for each, code in re.findall(r"```(\w*)\n(.*?)```", PAGES[page], re.DOTALL) if each in language]


def shortened(text):
    """Make every time a tenth as long."""
    return re.sub(r"\b(\d+):(\d\d)\b", lambda time: f"{6 * int(time[1]) + int(time[2]) / 10:g}", text).replace(
        "45s", "4s"
    )


def commands_in(text):
    lines = (line.partition(" | ")[0].partition(" > ")[0] for line in map(str.strip, text.splitlines()))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("replaykit ")]


def every_command(command=replaykit):
    return [command, *(each for inner in getattr(command, "commands", {}).values() for each in every_command(inner))]


EXAMPLES = {page: commands_in("".join(blocks(page, ("", "sh")))) for page in PAGES}
EXAMPLES["--help"] = [words for command in every_command() for words in commands_in(command.help)]


@pytest.fixture(scope="module")
def small_match(tmp_path_factory):
    with rk.Recorder(
        path := tmp_path_factory.mktemp("docs") / "match.rkr", "skirmish", players=2, options={"units": 20}
    ) as recorder:
        while recorder.ticks < 130:
            recorder.step([command for player in (0, 1) for command in recorder.sim.bot(player)])
    return path


@pytest.fixture
def desk(small_match):
    """Lay out the files that the examples speak of."""
    for name in ("match", "crash", "host", "client", "before", "after", "replays/one", "sample_replays/one"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(small_match, f"{name}.rkr")
    Path("game.py").write_text("from replaykit_sim import Skirmish\n\nclass Game(Skirmish):\n    pass\n")
    Path("trailer.yaml").write_text("shots: [{from: 5, duration: 2s, orbit: all}]")
    for name in ("pong.py", "wolf_sheep.py", "wolf_sheep.yaml"):
        shutil.copy(ROOT / "examples" / name, ".")


@pytest.mark.parametrize("source", [source for source, commands in EXAMPLES.items() if commands])
def test_every_command_parses_and_runs(source, desk, cli, monkeypatch):
    show = Window.show
    monkeypatch.setattr(Window, "show", lambda self, session: (show(self, session), setattr(session, "over", True)))
    seen = [words for page in PAGES for words in EXAMPLES[page]] if source == "--help" else []  # those run there
    for words in EXAMPLES[source]:
        command, arguments = replaykit, words
        while isinstance(command, click.Group):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        command.make_context(command.name, list(arguments))
        if words not in seen and not ELSEWHERE.search(shlex.join(["replaykit", *words])):
            seen.append(words)
            extra = SMALL.get(command.name, "").split()
            extra += ["--set", "units=20"] * (command.name == "record" and "--sim" not in words)
            words = [shortened(word).replace("units=5000", "map=atoll") for word in words]
            if command.name == "selftest":  # each of its trials starts a process, so it gets a lighter game
                record("light.rkr", Restorable, overwrite=True)
                words, extra = [word.replace("match", "light") for word in words], ["--sim", "games:Restorable"]
            result = cli(*words, *extra)
            assert result.exit_code == 0, (words, result.stderr)


@pytest.mark.parametrize("page", ["baking.md", "explaining.md", "live.md", "rendering.md"])
def test_the_python_runs(page, desk, monkeypatch):
    monkeypatch.syspath_prepend(".")
    for name in ("render", "still", "image"):
        real, small = getattr(rk, name), {"size": "32x18", "fps": 1}
        monkeypatch.setattr(rk, name, lambda *given, real=real, small=small, **named: real(*given, **named | small))
    [actor] = Maze(rk.Setup()).batches()[0]
    names = {"rk": rk, "my_units": actor, "all_other_units": actor}
    for code in blocks(page, ("python",)):
        exec(shortened(code), names)
    if "view" in names:
        game = type("Game", (), {"sight": [np.ones((4, 4), bool)]})()
        assert names["view"](game, 0).own == [actor]
    assert list(Path().glob("m*.mp4")) or Path("mine.rkr").exists() or names["picture"].size == (32, 18)


def test_the_readmes_paths_for_a_game_and_for_an_environment_run(cli):
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples/pong.py", "examples")
    exec(blocks("README.md", ("python",))[0], {})
    for words in EXAMPLES["README.md"]:
        if ELSEWHERE.search(shlex.join(words)):
            assert cli(*words, *SMALL.get(words[0], "").replace("fps 1", "fps 5").split()).exit_code == 0, words
    assert Path("pong.mp4").exists() and Path("runs.mp4").exists()


def test_the_notebook_example_runs(desk):
    *setup, last = shortened(blocks("sharing.md", ("python",))[0]).splitlines()
    exec("\n".join(setup), names := {})
    assert "data-moment=&quot;t=7.0000&quot;" in eval(last, names)._repr_html_()


def test_the_pettingzoo_example_runs():
    exec(blocks("pettingzoo.md", ("python",))[0], {})
    assert rk.verify("runs/episode-2.rkr")


def test_a_training_script_becomes_a_film_of_before_and_after_and_a_loop_becomes_a_film(cli):
    training, loop = blocks("mujoco.md", ("python",))
    Path("robot.xml").write_text(HOPPER)
    exec(training, {"policy": lambda observation, episode: np.full(3, 1 - episode / 20.1, np.float32)})
    exec(loop.replace("1000", "200"), {"controls": lambda data: 0.5})
    for words in EXAMPLES["mujoco.md"]:
        sizes = {"compare": "--size 480x270 --fps 3", "render": SMALL["render"]}
        assert cli(*words, *sizes.get(words[0], "").split()).exit_code == 0
    first, *_, last = media.frames("progress.mp4").astype(int)
    for curve in map(series_color, (0, 1)):
        assert (np.abs(last[200:] - curve).max(axis=2) < 60).sum() > 20
    assert np.abs(first - last)[30:170, 240:].mean() > 3 and Path("run.mp4").exists()
    Path("shots.yaml").write_text(blocks("mujoco.md", ("yaml",))[0].replace("duration: 1s", "duration: 0.5s"))
    assert cli("camera", "check", "shots.yaml", "--replay", "hopper/episode-20.rkr").exit_code == 0


def test_an_environment_takes_a_scene_of_its_users(cli):
    first, *others = blocks("gymnasium.md", ("python",))
    exec(first.replace("range(100)", "range(1)"), {})
    Path("cart.py").write_text(next(code for code in others if "class Cart" in code))
    for words in (words for words in EXAMPLES["gymnasium.md"] if "cart.py:Cart" in words):
        assert cli(*words, *SMALL.get(words[0], "").replace("fps 1", "fps 20").split()).exit_code == 0
    assert frame_at("cart.rkr", None, 0).actors.positions[:, 1] == pytest.approx([0.15, 0.8], abs=0.01)


def test_the_live_commands_run(spawn, cli, monkeypatch):
    [host, *joins] = [words for words in EXAMPLES["live.md"] if words[0] in ("host", "join")]
    process = spawn(*host, "--port", 0, "--duration", 3, "--speed", 3, "--set", "units=20")
    url = process.stdout.readline().split()[-1]
    person, bot, spectator = ([url if word.startswith("ws:") else word for word in words] for words in joins)
    show = Window.show

    def show_to_the_end(self, session):
        show(self, session)
        session.over = not session.state.playhead.growing

    monkeypatch.setattr(Window, "show", show_to_the_end)
    others = [spawn(*spectator, "--headless"), spawn(*bot)]
    assert cli(*person, "--size", "320x180").exit_code == 0
    assert [each.wait(60) for each in (others[1], process)] == [0, 0]
    assert rk.verify("mine.rkr").ticks == 30


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
            path = folder / (target or page)
            assert path.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_shell_completes_commands_flags_and_cameras(monkeypatch):
    def completions(line):
        words = {"_REPLAYKIT_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        said = subprocess.run(
            [sys.executable, "-m", "replaykit"], env=os.environ | words, capture_output=True, text=True
        ).stdout
        return [each.partition(",")[2] for each in said.split()]

    lines = ["replaykit sto", "replaykit render --kee", "replaykit render --quality h", "replaykit still --camera bul"]
    with ThreadPoolExecutor() as threads:
        assert [each[0] for each in threads.map(completions, lines)] == [
            "storyboard",
            "--keep-chunks",
            "high",
            "bullet-time",
        ]
