import json
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import distributed
import numpy as np
import pytest
from PIL import Image

import games
import media
import replaykit as rk
from games import Beeper, Forgetful, Showcase, Swatches, record

SCRIPT = """\
video: {size: 96x54, fps: 10, quality: high}
shots:
  - {from: 0.8, duration: 1s, orbit: {around: action}, shake: {amount: 1, blasts: 1}, title: One}
  - {from: 3.2, duration: 1.4s, speed: -1, transition: {dissolve: 0.9s}, follow: {unit: 0}}
  - {from: 0.5, duration: 0.6s, transition: {glide: 0.4s}, overview: {team: 1}}
"""


@pytest.fixture(scope="module")
def whole(replay_of, tmp_path_factory):
    """Return the frames and the sound of a game's film, made in one piece."""
    folder, made = tmp_path_factory.mktemp("whole"), {}
    (folder / "script.yaml").write_text(SCRIPT)

    def film(game):
        if game not in made:
            rk.render(replay_of(game), folder / "a.mkv", sim=game, camera=folder / "script.yaml", chunk=0)
            made[game] = media.frames(folder / "a.mkv"), media.samples(folder / "a.mkv")
        return made[game]

    return film


def assert_same(path, expected):
    assert np.array_equal(media.frames(path), expected[0])
    assert np.array_equal(media.samples(path), expected[1])
    assert not Path(f"{path}.chunks").exists()


def command(replay_of, game, *flags):
    Path("script.yaml").write_text(SCRIPT)
    sim = f"games:{game.__name__}"
    return [
        "render",
        replay_of(game),
        "--sim",
        sim,
        "--camera",
        "script.yaml",
        "-o",
        "a.mkv",
        "--chunk",
        "0.3s",
        *flags,
    ]


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_chunks(process, count):
    deadline = time.monotonic() + 90
    while len(list(Path().glob("*.chunks/*.chunk"))) < count:
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.mark.parametrize("game", [Showcase, Forgetful])
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_film_in_chunks_is_the_film_in_one_piece(cli, replay_of, whole, game, jobs):
    result = cli(*command(replay_of, game, "--jobs", jobs))
    assert result.exit_code == 0, result.stderr
    assert_same("a.mkv", whole(game))


@pytest.mark.parametrize(
    ("game", "jobs", "blow"), [(Showcase, 2, "SIGKILL"), (Forgetful, 1, "SIGKILL"), (Showcase, 1, "SIGINT")]
)
def test_a_killed_render_goes_on_from_its_finished_chunks(cli, spawn, replay_of, whole, game, jobs, blow):
    process = spawn(*command(replay_of, game, "--jobs", jobs))
    wait_for_chunks(process, 4)
    process.send_signal(signal.SIGSTOP)
    assert "is in use" in cli(*command(replay_of, game)).stderr
    process.send_signal(getattr(signal, blow))
    process.send_signal(signal.SIGCONT)
    said = process.communicate(timeout=30)[1]  # which also waits for any worker that still holds the pipes
    assert ("goes on from the chunks in a.mkv.chunks" in said) == (blow == "SIGINT")
    assert not Path("a.mkv").exists()
    chunks = sorted(Path().glob("*.chunks/*.chunk"))
    chunks[0].write_bytes(chunks[0].read_bytes()[:-100])
    result = cli(*command(replay_of, game))
    assert f"going on from {len(chunks) - 1} of 11 chunks" in result.stderr
    assert_same("a.mkv", whole(game))


def test_a_full_disk_keeps_the_finished_chunks(cli, spawn, replay_of):
    flags = ["render", replay_of(Swatches), "--sim", "games:Swatches", "--size", "320x180", "-o", "a.gif", "--chunk", 1]
    process = spawn(*flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert process.wait(60) == 5
    assert "going on from 10 of 10 chunks" in cli(*flags).stderr
    assert len(media.frames("a.gif")) == 300


def test_kept_chunks_are_used_only_while_all_that_affects_them_is_the_same(cli):
    shutil.copy(games.__file__, "base.py")
    Path("mine.py").write_text("from base import Swatches\nclass Game(Swatches): pass\n")
    record("a.rkr", Swatches)
    Image.new("RGB", (8, 8), "red").save("logo.png")
    shots = [
        "{duration: 2s}",
        "{from: 5, duration: 2s, title: Hi}",
        "{from: 1, duration: 2s, transition: {dissolve: 0.5s}}",
    ]
    shots.append("{duration: 1s, card: {image: logo.png}}")

    def reused(*flags, old="", new=""):
        Path("s.yaml").write_text(f"shots: [{', '.join(shots)}]".replace(old, new))
        given = ["--sim", "mine.py:Game", "--camera", "s.yaml", "--size", "64x36", "--fps", 5, "--chunk", 1, *flags]
        result = cli("render", "a.rkr", "-o", "a.mkv", "--keep-chunks", *given)
        assert result.exit_code == 0, result.stderr
        return int((re.findall(r"from (\d+) of", result.stderr) or [0])[0])

    assert [reused(), reused()] == [0, 7]
    assert reused(old="title: Hi", new="title: Ho") == 4
    assert reused(old="[{duration: 2s}", new="[{duration: 3s}") == 5
    edited = media.frames("a.mkv")
    cli("render", "a.rkr", "-o", "b.mkv", "--sim", "mine.py:Game", "--camera", "s.yaml", "--size", "64x36", "--fps", 5)
    assert np.array_equal(edited, media.frames("b.mkv"))
    Image.new("RGB", (8, 8), "blue").save("logo.png")
    assert reused() == 6
    assert reused("--no-hud") == 0
    Path("base.py").write_text(Path("base.py").read_text() + "# changed\n")
    assert reused() == 0
    record("a.rkr", Swatches, seed=6, overwrite=True)
    assert reused() == 0


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "h264"), ("a.mp4", "hevc"), ("a.mp4", "av1"), ("a.webm", "vp9"), ("a.mov", "prores"), ("a.mkv", "h264")],
)
def test_joined_chunks_have_exact_timestamps_and_the_right_colours(replay_of, name, codec):
    fps, script = Fraction(30000, 1001), {"shots": [{"duration": length} for length in (0.9, 0.03, 0.07, 1)]}
    rk.render(replay_of(Swatches), name, sim=Swatches, size="128x72", fps=fps, codec=codec, camera=script, chunk=0.5)
    slack = Fraction(1, 1000) if name.endswith(("mkv", "webm")) else 0  # Matroska counts milliseconds
    times = media.times(name)
    assert max(abs(time - times[0] - number / fps) for number, time in enumerate(times)) <= slack
    assert times[0] <= 8 * slack  # ffmpeg 7 starts both streams after Opus's lead-in
    frames = media.frames(name)
    assert len(frames) == len(times) == 60
    assert np.abs(frames[:, 54, 96, 1] - [int(number / fps * 10) * 10 for number in range(60)]).max() <= 4
    assert np.abs(frames[:, 18, 32] - Swatches.COLORS[0]).max() <= 5
    assert "bt709" in media.streams(name)
    assert abs(len(media.samples(name)) - 96_096) < 1100


@pytest.mark.parametrize("chunk", [0, 0.5])
@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.mov"])
def test_sound_stays_on_its_frame(name, chunk):
    rk.render(record("a.rkr", Beeper, 20, options={"at": [5, 14]}), name, sim=Beeper, size="32x32", fps=10, chunk=chunk)
    media.ffmpeg("-i", name, "-af", "aresample=async=1:min_hard_comp=0:first_pts=0", "timed.wav")
    shown = [float(media.times(name)[frame]) for frame in (5, 14)]
    assert media.onsets(media.samples("timed.wav")) == pytest.approx(shown, abs=0.002)
    assert np.flatnonzero(media.frames(name).mean(axis=(1, 2, 3)) > 100).tolist() == [5, 14]


def test_a_name_stays_text(replay_of):
    Path("it's a?b#c").mkdir()
    rk.render(
        replay_of(Swatches, 20), name := "it's a?b#c/-take 1:30 ?#%.mkv", sim=Swatches, size="32x18", fps=5, chunk=1
    )
    assert len(media.frames(name)) == 10


def test_png_frames_come_from_chunks_too(replay_of):
    rk.render(replay_of(Swatches, 20), "f%02d.png", sim=Swatches, size="32x18", fps=10, chunk=0.7, jobs=2)
    assert [Image.open(path).getpixel((28, 16))[0] for path in sorted(Path().iterdir())] == [*range(0, 190, 10), 200]


def test_a_batch_goes_past_a_bad_replay_and_does_not_redo_what_is_finished(cli, replay_of):
    Path("in/deep").mkdir(parents=True)
    for name in ("in/a.rkr", "in/deep/c.rkr"):
        shutil.copy(replay_of(Swatches, 20), name)
    Path("in/b.rkr").write_bytes(b"junk")
    flags = ["render", "in", "--sim", "games:Swatches", "--size", "64x36", "-o", "films", "--format", "WEBM"]
    result = cli(*flags)
    assert (result.exit_code, "in/b.rkr: no replay" in result.stderr) == (3, True)
    assert "made before" not in cli(*flags, "--size", "32x18").stdout + cli(*flags).stdout
    shutil.copy("in/a.rkr", "in/b.rkr")
    result = cli(*flags)
    assert (result.exit_code, result.stdout.count("made before")) == (0, 2)
    assert sorted(str(path) for path in Path("films").rglob("*.*")) == [
        f"films/{each}.webm" for each in ("a", "b", "deep/c")
    ]
    assert "names a folder" in cli("render", "in", "-o", "a.mp4").stderr


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """Start a real scheduler, and return its address and a way to add workers that cannot import the test's games."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    with ExitStack() as stack:

        def start(*arguments, **variables):
            environment = {
                "PATH": "/usr/bin:/bin",
                "TMPDIR": str(folder := tmp_path_factory.mktemp("dask")),
            } | variables
            command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE)
            )
            stack.callback(process.kill)
            return process

        def add_workers(*environments):
            workers = [
                start("worker", address, "--nthreads", "1", "--no-nanny", "--host", "127.0.0.1", **each)
                for each in environments
            ]
            for worker in workers:
                next(line for line in worker.stderr if b"Registered to" in line)
            return workers

        start("scheduler", "--host", address)
        yield address, add_workers


def test_a_cluster_finishes_a_film_though_a_worker_is_killed_and_verifies_replays(
    cluster, spawn, cli, replay_of, whole
):
    address, add_workers = cluster
    first, _ = add_workers({}, {})
    process = spawn(*command(replay_of, Showcase, "--scheduler", address))
    wait_for_chunks(process, 2)
    first.kill()
    assert process.wait(120) == 0, process.stderr.read()
    assert_same("a.mkv", whole(Showcase))

    for number in range(12):
        record(f"{number:02}.rkr", games.Restorable, 50 + number)
    Path("05.rkr").write_bytes(b"junk")
    result = cli("verify", ".", "--sim", "games:Changed", "--scheduler", address, "--json")
    verdicts = [(each["path"], each["status"]) for each in json.loads(result.stdout)]
    assert verdicts == [(f"{n:02}.rkr", "corrupt" if n == 5 else "ok" if n < 7 else "diverged") for n in range(12)]


def test_a_worker_with_other_rules_is_named_and_refused(cluster, cli, replay_of, monkeypatch):
    address, add_workers = cluster
    for name, version in (("ours", 1), ("theirs", 2)):
        Path(name, "studio").mkdir(parents=True)
        shutil.copy(games.__file__, f"{name}/studio/base.py")
        source = f"from .base import Swatches\nclass Game(Swatches): rules_version = {version}\n"
        Path(name, "studio/__init__.py").write_text(source)
    monkeypatch.syspath_prepend("ours")
    flags = [
        "render",
        replay_of(Swatches, 20),
        "--sim",
        "studio:Game",
        "--size",
        "64x36",
        "-o",
        "a.mp4",
        "--scheduler",
        address,
    ]
    add_workers({"PYTHONPATH": str(Path("theirs").absolute())})
    result = cli(*flags)
    refusal = r"the worker tcp://127.0.0.1:\d+ is refused: its rules version of Game is 2, not 1"
    assert (result.exit_code, bool(re.search(f"error: {refusal}", result.stderr))) == (4, True), result.stderr
    add_workers({"PYTHONPATH": str(Path("ours").absolute())})
    result = cli(*flags)
    assert (result.exit_code, bool(re.search(f"warning: {refusal}", result.stderr))) == (0, True), result.stderr
    assert len(media.frames("a.mp4")) == 60


STUCK = """
import ctypes, os, pathlib
from games import Swatches

class Game(Swatches):
    def picture(self):
        pathlib.Path(f"{os.getpid()}.stuck").touch()
        ctypes.PyDLL(None).sleep(600)  # it keeps the interpreter's lock
"""


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_render_stops_though_its_workers_are_stuck_in_compiled_code(blow, spawn, replay_of):
    Path("stuck.py").write_text(STUCK)
    process = spawn(
        "render", replay_of(Swatches), "--sim", "stuck.py:Game", "--size", "32x18", "--jobs", 2, "-o", "a.mp4"
    )
    while len(list(Path().glob("*.stuck"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(blow)
    process.communicate(timeout=20)  # it returns only when every worker has let go of the pipes
    assert process.returncode == (-blow if blow == signal.SIGKILL else 130)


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


def test_a_cluster_takes_each_version_of_a_loose_game_and_says_when_its_last_worker_has_gone(
    cluster, spawn, cli, replay_of, monkeypatch
):
    address, add_workers = cluster
    (worker,) = add_workers({})
    shutil.copy(games.__file__, "beside.py")
    Path("art").mkdir()
    Path("loose.py").write_text(
        "import beside\nclass Game(beside.Swatches):\n def picture(self):\n"
        "  from art import shade\n  return super().picture() * 0 + shade.X"
    )
    flags = ["render", replay_of(Swatches, 20), "--sim", "loose.py:Game", "--size", "32x18", "--scheduler", address]
    for shade in (5, 200, 5):
        Path("art/shade.py").write_text(f"X = {shade}")
        process = spawn(*flags, "-o", "a.mkv")
        assert process.wait(60) == 0, process.stderr.read()
        assert np.unique(media.frames("a.mkv")).tolist() == [shade]

    Path("art/shade.py").write_text("import os; os._exit(1)")
    monkeypatch.setattr("replaykit.workers.cluster._NO_WORKERS_SECONDS", 1)
    result = cli(*flags, "-o", "b.mkv")
    assert result.exit_code == 5, result.stderr
    assert worker.wait(10) == 1
    assert "the last worker" in result.stderr and "has no workers left" in result.stderr


def test_a_cluster_render_that_is_killed_leaves_nothing_and_one_with_a_stuck_worker_stops(cluster, spawn, replay_of):
    def start(name, wait):
        began = Path(f"{name}.began").absolute()
        Path(f"{name}.py").write_text(
            "import ctypes, pathlib, games\nclass Game(games.Swatches):\n def picture(self):\n"
            f"  pathlib.Path({str(began)!r}).touch()\n  {wait}\n  return super().picture()"
        )
        flags = "--sim", f"{name}.py:Game", "--size", "32x18", "--scheduler", address
        process = spawn("render", replay_of(Swatches), "-o", "a.mkv", *flags)
        wait_until(began.exists)
        return process

    def uploads():
        plugins = client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.worker_plugins])
        return [name for name in plugins if "replaykit" in name] + list(folder.glob("replaykit-*.*"))

    address, add_workers = cluster
    add_workers({})
    shutil.copy(games.__file__, "games.py")
    with distributed.Client(address, set_as_default=False) as client:
        (folder,) = map(Path, client.run(lambda dask_worker: dask_worker.local_directory).values())
        process = start("slow", "ctypes.CDLL(None).usleep(20_000)")
        assert len(uploads()) == 3
        process.kill()
        wait_until(lambda: not uploads())

    process = start("stuck", "ctypes.PyDLL(None).sleep(600)")
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130, process.stderr.read()
