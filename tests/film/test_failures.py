"""What goes wrong is said early and plainly, and leaves nothing behind."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

import media
import replaykit as rk
from games import Swatches, Walkers, record
from systems import (
    limit_to,
    linux_only,
    native,
    needs_program,
    needs_rlimits,
    needs_signals,
    needs_symlinks,
    posix_only,
)

SMALL = ("--size", "320x180", "--sim", "games:Walkers", "--quality", "draft")


class Unplayed(Walkers):
    def step(self, commands):
        raise AssertionError("the survey began")


@pytest.mark.parametrize(
    ("out", "options", "environment", "code", "cause"),
    [
        ("nowhere/a.mp4", {}, {}, 2, "there is no folder nowhere"),
        ("a.mp4", {"size": "641x360"}, {}, 2, "such as 642x360"),
        ("a.mp5", {}, {}, 2, "did you mean '.mp4'"),
        ("a.mp4", {"start": "1:00"}, {}, 2, "runs from 0:00 to 0:10"),
        ("a.mp4", {"start": 5, "end": 4}, {}, 2, "no frame from"),
        ("a.mp4", {"crf": 99}, {}, 2, "to 51"),
        ("a.mp4", {"camera": "orbitt"}, {}, 2, "did you mean 'orbit'"),
        ("a.mp4", {}, {"IMAGEIO_FFMPEG_EXE": "no-such-program"}, 5, "cannot run ffmpeg"),
        pytest.param(
            "a.mp4",
            {},
            {"IMAGEIO_FFMPEG_EXE": shutil.which("true")},
            5,
            "does not answer as ffmpeg",
            marks=needs_program("true"),
        ),
        pytest.param(
            "a.mp4", {}, {"REPLAYKIT_GL_DEVICE": "99"}, 5, "no OpenGL 3.3", marks=linux_only("EGL has devices")
        ),
    ],
)
def test_bad_input_is_reported_before_the_survey(out, options, environment, code, cause, replay_of, monkeypatch):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(rk.ReplaykitError, match=cause) as caught:
        rk.render(replay_of(Walkers), out, sim=Unplayed, **{"size": "64x64", **options})
    assert caught.value.exit_code == code
    assert not list(Path().iterdir())


@linux_only("it hides the drivers from EGL")
def test_with_no_gl_driver_the_message_names_the_packages(spawn, replay_of, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json")
    for process in (spawn("render", replay_of(Walkers), "-o", "a.mp4", *SMALL), spawn("doctor")):
        said = "".join(process.communicate())
        assert process.returncode == 5
        assert "libegl-mesa0" in said and "Traceback" not in said


@needs_symlinks
def test_an_input_is_never_overwritten():
    Path("link.mp4").symlink_to(record("a.rkr", Swatches, 5))
    with pytest.raises(rk.ReplaykitError, match="also an input"):
        rk.render("a.rkr", "link.mp4", sim=Swatches)
    assert rk.verify("a.rkr", Swatches)


@needs_rlimits
def test_a_disk_that_fills_gives_ffmpegs_reason_and_keeps_the_old_file(spawn, replay_of):
    small_disk = limit_to("RLIMIT_FSIZE", 2_500_000)
    Path("a.mov").write_text("the old film")
    arguments = ("-o", "a.mov", "--size", "320x180", "--sim", "games:Swatches", "--fps", "60", "--chunk", "0")
    process = spawn("render", replay_of(Swatches), *arguments, preexec_fn=small_disk)
    said = process.communicate()[1]
    assert process.returncode == 5
    assert "ffmpeg could not write a.mov" in said and "File size limit exceeded" in said
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.mov": "the old film"}


def filming(spawn, replay):
    """Start a long render in its own process group, and wait until ffmpeg is writing."""
    process = spawn("render", replay, "-o", "a.mkv", *SMALL, "--fps", "1000", "--chunk", "0", start_new_session=True)
    while not any(path.stat().st_size for path in Path().glob(".a.mkv.*")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("stop", ["killpg", "kill"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@needs_signals
def test_ctrl_c_leaves_no_file_and_no_process(stop, number, spawn, replay_of):
    process = filming(spawn, replay_of(Walkers))
    getattr(os, stop)(process.pid, number)
    assert process.communicate(timeout=20)[1].strip().endswith("error: interrupted")
    assert process.returncode == 130
    assert not list(Path().iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@linux_only("it reads /proc")
def test_an_encoder_that_dies_gives_exit_5(spawn, replay_of):
    process = filming(spawn, replay_of(Walkers))
    (encoder,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(encoder), signal.SIGKILL)
    assert "killed by signal 9" in process.communicate(timeout=20)[1]
    assert process.returncode == 5
    assert not list(Path().iterdir())


@pytest.mark.parametrize("blow", ["SIGHUP", "SIGKILL"])
@needs_signals
def test_what_a_killed_render_leaves_goes_with_the_next(blow, spawn, replay_of, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path_factory.mktemp("temporary")))
    process = filming(spawn, replay_of(Walkers))
    os.killpg(process.pid, signal.SIGSTOP)  # it need only be alive, and would take the cores from the second render
    assert "is in use" in spawn("render", replay_of(Walkers), "-o", "a.mkv", *SMALL, "--to", 1).communicate()[1]
    assert list(temporary.iterdir()), "a run leaves alone the folders of one that is alive"
    os.killpg(process.pid, signal.SIGCONT)
    os.killpg(process.pid, getattr(signal, blow))
    process.wait(20)
    assert bool(list(Path().iterdir())) == bool(list(temporary.iterdir())) == (blow == "SIGKILL")
    assert spawn("render", replay_of(Walkers), "-o", "a.mkv", *SMALL, "--to", 0.1).wait(60) == 0
    assert [path.name for path in (*Path().iterdir(), *temporary.iterdir())] == ["a.mkv"]


@pytest.mark.parametrize("chunk", [0, 1])
def test_a_film_that_cannot_take_its_name_is_kept(chunk, replay_of, monkeypatch):
    def refuse(draft, target, replace=Path.replace):
        if target.name == "a.mkv":
            raise PermissionError(13, "It is open in a player")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(rk.ReplaykitError, match=r"open in a player; the finished file is kept as .*a-finished\.mkv"):
        rk.render(replay_of(Swatches, 20), "a.mkv", sim=Swatches, size="32x18", fps=5, chunk=chunk)
    assert len(media.frames("a-finished.mkv")) == 10


@pytest.mark.parametrize(
    ("chunk", "pattern", "cause"),
    [
        *(pytest.param(chunk, "out", "the folder out", marks=posix_only("it removes open files")) for chunk in (0, 1)),
        (1, "out/*/*.chunk", native("a chunk in out/a.mp4.chunks")),
    ],
)
def test_what_is_removed_during_a_render_is_named(chunk, pattern, cause, replay_of):
    def remove(stage, done, total):
        for path in list(Path().glob(pattern)) if (stage, done) == ("picture", 9) else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    Path("out").mkdir()
    with pytest.raises(rk.ReplaykitError, match=re.escape(f"{cause} was removed during the render")):
        rk.render(replay_of(Swatches, 20), "out/a.mp4", sim=Swatches, size="32x18", fps=5, chunk=chunk, progress=remove)
