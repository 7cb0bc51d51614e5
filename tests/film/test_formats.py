import platform
import re
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Showcase, Swatches
from replaykit.core.errors import MachineError
from replaykit.encode.codecs import CODECS, Encoding
from replaykit.encode.ffmpeg import listed_encoders
from systems import linux_only


@pytest.mark.parametrize(
    ("name", "codec", "marks", "tolerance"),
    [
        ("a.mp4", "H.265", ["hevc", "hvc1", "bt709", "aac"], 3),
        ("a.mp4", "av1", ["av1", "bt709", "aac"], 3),
        ("a.webm", None, ["vp9", "bt709", "opus"], 3),
        ("a.mov", None, ["prores (HQ)", "yuv422p10le", "bt709", "pcm_s16le"], 3),
        ("a.mkv", None, ["ffv1", "flac"], 0),
        ("a.gif", None, ["gif"], 3),
    ],
)
def test_each_format_has_the_right_frames_and_colours(name, codec, marks, tolerance, replay_of):
    rk.render(replay_of(Swatches, 20), name, sim=Swatches, size="320x180", fps=10, codec=codec)
    frames = media.frames(name)
    assert frames.shape == (20, 180, 320, 3)
    assert np.abs(frames[7, [45, 45, 135, 135], [80, 240, 80, 240]] - [*Swatches.COLORS, [70] * 3]).max() <= tolerance
    assert [mark for mark in marks if mark not in media.streams(name)] == []


def test_png_frames_count_from_0_and_may_have_an_odd_size(replay_of):
    Path("100%d").mkdir()
    rk.render(replay_of(Swatches, 20), "100%d/f%05d.png", sim=Swatches, size="161x91", fps=10, start=1, end=1.3)
    paths = sorted(Path("100%d").iterdir())
    assert [path.name for path in paths] == ["f00000.png", "f00001.png", "f00002.png"]
    assert [Image.open(path).getpixel((120, 70)) for path in paths] == [(100,) * 3, (110,) * 3, (120,) * 3]


def test_sound_alone_needs_no_gl(replay_of, monkeypatch):
    monkeypatch.setenv("REPLAYKIT_GL_DEVICE", "99")
    rk.render(replay_of(Showcase), "a.wav", sim=Showcase, camera="orbit", end=3)
    sound = media.samples("a.wav")
    assert sound.shape == (3 * 48_000, 2)
    assert np.abs(sound).max() > 0.1


def test_a_still_may_be_wider_than_gl_allows(replay_of):
    rk.still(replay_of(Showcase), "a.png", sim=Showcase, camera="overview", at=2, size="17000x64", quality="draft")
    pixels = np.asarray(Image.open("a.png"))
    assert pixels.shape == (64, 17_000, 3)
    assert pixels.max(axis=2).min() > 0


def test_a_hardware_encoder_that_does_not_open_is_refused_before_the_match_is_played(replay_of):
    """No hardware takes so small a picture."""
    stages = []
    with pytest.raises(MachineError, match=r"(?s)leave out --hardware.*needs a driver about as new as itself"):
        rk.render(
            replay_of(Swatches, 20),
            "a.mp4",
            sim=Swatches,
            size="16x16",
            hardware=True,
            progress=lambda *step: stages.append(step),
        )
    assert not stages and not list(Path().iterdir())


def test_the_first_hardware_encoder_that_opens_is_used(replay_of, monkeypatch):
    """MPEG-4 stands in for a chip, after one that is listed and fails."""
    monkeypatch.setitem(CODECS, "h264", CODECS["h264"]._replace(hardware=("h264_absent", "h264_nvenc", "mpeg4")))
    rk.render(replay_of(Swatches, 20), "a.mp4", sim=Swatches, size="16x16", hardware=True)
    assert ("mpeg4" in media.streams("a.mp4"), len(media.frames("a.mp4"))) == (True, 60)


@linux_only("other builds of ffmpeg have other encoders")
@pytest.mark.parametrize("codec", ["h264", "hevc", "av1"])
def test_the_flags_of_hardware_encoders_are_those_that_ffmpeg_lists(codec):
    encoders = set(CODECS[codec].hardware) & listed_encoders()
    assert encoders
    for encoder in encoders:
        listing = media.ffmpeg("-h", f"encoder={encoder}").stdout.decode()
        for preset, crf in (("ultrafast", 0), ("veryslow", CODECS[codec].crf[1])):
            words = Encoding(".mkv", (64, 64), 30, codec, encoder, preset, crf).picture_output()[4:]
            for flag, value in zip(words[::2], words[1::2], strict=True):
                if flag not in ("-b:v", "-global_quality"):  # every encoder has these
                    values = re.search(rf"(?ms)^  {flag} .*?(?=^  -|\Z)", listing)[0]
                    if not value.isdigit():
                        assert re.search(rf"(?m)^ +{value} ", values), (encoder, flag, value)
                    elif crf:
                        assert re.search(rf"to {value}\)", values), (encoder, flag, value)


@pytest.mark.parametrize(("machine", "flags"), [("arm64", "-q:v 64"), ("x86_64", "-b:v 18662400")])
def test_videotoolbox_gets_a_bit_rate_on_an_intel_mac(machine, flags, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    encoding = Encoding(".mp4", (1920, 1080), 30, "h264", "h264_videotoolbox", crf=18)
    assert " ".join(encoding.picture_output()).endswith(flags)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.webm", {"codec": "h264"}, "cannot hold h264; end the name with .mp4"),
        ("a.png", {}, "number the frames"),
        ("a.mkv", {"crf": 10}, "do not apply"),
        ("a.gif", {"fps": 60}, "up to 50"),
        ("a.mp4", {"preset": "quick"}, "no preset 'quick'"),
    ],
)
def test_a_format_that_cannot_be_is_explained(name, options, cause, replay_of):
    with pytest.raises(rk.ReplaykitError, match=cause):
        rk.render(replay_of(Swatches, 20), name, sim=Swatches, **options)


def test_the_profile_charges_a_slow_step_to_the_simulation_and_loses_no_time(cli, replay_of, monkeypatch):
    replay, step = replay_of(Showcase), Showcase.step
    monkeypatch.setattr(
        Showcase, "step", lambda *arguments: (time.sleep(0.03 * (arguments[0].tick < 2)), step(*arguments))
    )
    flags = "-o a.mp4 --sim games:Showcase --camera overview --size 96x54 --to 0.2 --profile"
    lines = cli("render", replay, *flags.split()).stdout.splitlines()[2:]
    times = {line.split()[0]: float(line.split()[1]) for line in lines}
    assert times["simulation"] >= 2 * 30 / 6
    by_the_clock = times.pop("total")
    assert 0.7 * by_the_clock < sum(times.values()) < 1.001 * by_the_clock
    assert min(times["drawing"], times["encoder"], times["camera"]) > 0


def test_lossless_h264_is_warned_of_and_the_advice_gives_an_ordinary_profile(replay_of):
    options = {"sim": Swatches, "size": "64x36", "end": 0.2}
    with pytest.warns(rk.ReplaykitWarning, match="High 4:4:4 Predictive.*--crf 1"):
        rk.render(replay_of(Swatches), "0.mp4", crf=0, **options)
    rk.render(replay_of(Swatches), "1.mp4", crf=1, **options)
    assert "(High 4:4:4 Predictive)" in media.streams("0.mp4")
    assert "(High)" in media.streams("1.mp4")
