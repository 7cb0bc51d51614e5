"""Films and checks on a real Dask cluster."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import distributed
import numpy as np
import pytest

import games
import gardens
import media
from artwork import arm
from chunking import assert_same, command, wait_for_chunks, wait_until
from games import Showcase, Swatches, record
from replaykit.encode import ffmpeg
from systems import IS_WINDOWS, needs_signals, posix_only

MESA_VARIABLES = ("GALLIVM_PERF", "XDG_CACHE_HOME")
"""With these, workers use the shaders that other tests have compiled."""
WINDOWS_VARIABLES = ("SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA")


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """Start a real scheduler, and return its address and a way to add workers that cannot import the test's games."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    with ExitStack() as stack:

        def start(*arguments, **variables):
            environment = {
                "PATH": os.environ["PATH"] if IS_WINDOWS else "/usr/bin:/bin",
                **{name: os.environ[name] for name in MESA_VARIABLES + WINDOWS_VARIABLES if name in os.environ},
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


def test_a_cluster_finishes_a_film_though_a_worker_is_killed_and_verifies_and_hunts(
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

    hunt = (
        "fuzz",
        "--sim",
        "games:Restorable",
        "--seed",
        1,
        "--runs",
        16,
        "--duration",
        "2s",
        "--timeout",
        60,
        "--json",
    )
    here, there = (json.loads(cli(*hunt, "-o", "finds", *flags).stdout) for flags in ([], ["--scheduler", address]))
    assert here == there and "KeyError" in str(there["finds"])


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


@needs_signals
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


@posix_only("its odd ffmpeg is a shell script")
def test_workers_need_one_build_of_ffmpeg_and_the_client_only_its_major_version(cluster, cli, replay_of, monkeypatch):
    address, add_workers = cluster
    ours = ffmpeg.major_version()
    (odd := Path("odd-ffmpeg").absolute()).write_text(f"#!/bin/sh\necho ffmpeg version {ours}.99 Copyright")
    odd.chmod(0o755)
    add_workers({}, {}, {"IMAGEIO_FFMPEG_EXE": str(odd)})
    flags = "--sim", "games:Swatches", "--size", "32x18", "-o", "a.mp4", "--scheduler", address
    monkeypatch.setattr(ffmpeg, "version", lambda: f"{ours}.1-essentials_build-www.gyan.dev")
    result = cli("render", replay_of(Swatches, 20), *flags)
    assert (result.exit_code, result.stderr.count("is refused")) == (0, 1), result.stderr
    assert f"its build of ffmpeg is {ours}.99" in result.stderr
    monkeypatch.setattr(ffmpeg, "version", lambda: "4.4.2")
    result = cli("render", replay_of(Swatches, 20), *flags)
    assert (result.exit_code, result.stderr.count(f"its ffmpeg is {ours}, not 4")) == (4, 3), result.stderr


def test_workers_draw_art_that_they_have_no_files_of(cluster, cli):
    address, add_workers = cluster
    add_workers({})
    arm().save("arm.glb")
    film = "render", record("a.rkr", gardens.Garden, 20), "--sim", f"{gardens.__file__}:Garden", "--camera", "orbit"
    for name, flags in (("here.mkv", ()), ("there.mkv", ("--scheduler", address))):
        assert cli(*film, "--size", "160x90", "--fps", 5, "-o", name, *flags).exit_code == 0
    assert np.array_equal(media.frames("here.mkv"), media.frames("there.mkv"))
