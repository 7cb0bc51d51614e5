import re
import shutil
import signal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import games
import media
import replaykit as rk
from chunking import assert_same, command, wait_for_chunks
from games import Beeper, Forgetful, Showcase, Swatches, record
from systems import IS_WINDOWS, limit_to, native, needs_rlimits, needs_signals


@pytest.mark.parametrize("game", [Showcase, Forgetful])
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_film_in_chunks_is_the_film_in_one_piece(cli, replay_of, whole, game, jobs):
    result = cli(*command(replay_of, game, "--jobs", jobs))
    assert result.exit_code == 0, result.stderr
    assert_same("a.mkv", whole(game))


@pytest.mark.parametrize(
    ("game", "jobs", "blow"), [(Showcase, 2, "SIGKILL"), (Forgetful, 1, "SIGKILL"), (Showcase, 1, "SIGINT")]
)
@needs_signals
def test_a_killed_render_goes_on_from_its_finished_chunks(cli, spawn, replay_of, whole, game, jobs, blow):
    process = spawn(*command(replay_of, game, "--jobs", jobs))
    wait_for_chunks(process, 4)
    process.send_signal(signal.SIGSTOP)
    assert "is in use" in cli(*command(replay_of, game)).stderr
    process.send_signal(getattr(signal, blow))
    process.send_signal(signal.SIGCONT)
    said = process.communicate(timeout=30)[1]  # which also waits for any worker that still holds the pipes
    assert ("continue from the chunks in a.mkv.chunks" in said) == (blow == "SIGINT")
    assert not Path("a.mkv").exists()
    chunks = sorted(Path().glob("*.chunks/*.chunk"))
    chunks[0].write_bytes(chunks[0].read_bytes()[:-100])
    result = cli(*command(replay_of, game))
    assert f"continuing from {len(chunks) - 1} of 10 chunks" in result.stderr
    assert_same("a.mkv", whole(game))


@needs_rlimits
def test_a_full_disk_keeps_the_finished_chunks(cli, spawn, replay_of):
    flags = ["render", replay_of(Swatches), "--sim", "games:Swatches", "--size", "320x180", "-o", "a.gif", "--chunk", 1]
    process = spawn(*flags, preexec_fn=limit_to("RLIMIT_FSIZE", 100_000))
    assert process.wait(60) == 5
    assert "continuing from 10 of 10 chunks" in cli(*flags).stderr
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
    name = "it's a&b#c/-take 1;30 é#%.mkv" if IS_WINDOWS else "it's a?b#c/-take 1:30 ?#%.mkv"
    Path(name).parent.mkdir()
    rk.render(replay_of(Swatches, 20), name, sim=Swatches, size="32x18", fps=5, chunk=1)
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
    assert (result.exit_code, native("in/b.rkr: no replay") in result.stderr) == (3, True)
    assert "made before" not in cli(*flags, "--size", "32x18").stdout + cli(*flags).stdout
    shutil.copy("in/a.rkr", "in/b.rkr")
    result = cli(*flags)
    assert (result.exit_code, result.stdout.count("made before")) == (0, 2)
    assert sorted(path.as_posix() for path in Path("films").rglob("*.*")) == [
        f"films/{each}.webm" for each in ("a", "b", "deep/c")
    ]
    assert "names a folder" in cli("render", "in", "-o", "a.mp4").stderr
