from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Showcase, Swatches
from replaykit.core.errors import MachineError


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


def test_a_hardware_encoder_is_tried_before_use(replay_of):
    stages = []
    try:
        rk.render(
            replay_of(Swatches, 20),
            "a.mp4",
            sim=Swatches,
            size="360p",
            hardware=True,
            progress=lambda *step: stages.append(step),
        )
    except MachineError as error:
        assert "leave out --hardware" in str(error)
        assert not stages and not list(Path().iterdir())
    else:
        assert len(media.frames("a.mp4")) == 60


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


def test_the_profile_accounts_for_each_stage(cli, replay_of):
    result = cli(
        "render",
        replay_of(Showcase),
        "-o",
        "a.mp4",
        "--sim",
        "games:Showcase",
        "--size",
        "96x54",
        "--to",
        "0.2",
        "--profile",
    )
    times = {line.split()[0]: float(line.split()[1]) for line in result.stdout.splitlines()[2:]}
    assert times.pop("total") == pytest.approx(sum(times.values()), abs=0.1)
    assert min(times["drawing"], times["encoder"], times["camera"]) > 0


def test_lossless_h264_is_warned_of_and_the_advice_gives_an_ordinary_profile(replay_of):
    options = {"sim": Swatches, "size": "64x36", "end": 0.2}
    with pytest.warns(rk.ReplaykitWarning, match="High 4:4:4 Predictive.*--crf 1"):
        rk.render(replay_of(Swatches), "0.mp4", crf=0, **options)
    rk.render(replay_of(Swatches), "1.mp4", crf=1, **options)
    assert "(High 4:4:4 Predictive)" in media.streams("0.mp4")
    assert "(High)" in media.streams("1.mp4")
