"""Time, transitions, titles, cards and music, in finished films."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Beeper, Forgetful, Swatches, Walkers, record
from pictures import frames

RAMP = [{"at": 0, "speed": 1}, {"at": 1, "speed": 0.25}, {"at": 3, "speed": 0.25}, {"at": 4, "speed": 2}]


def ticks_shown(film):
    return (film[:, 135, 240, 0] / 10).tolist()


@pytest.mark.parametrize("fps", [24, Fraction(30000, 1001), 60, 144])
def test_counts_are_exact_and_sound_keeps_step_through_ramps_freezes_and_reverse(fps):
    record("a.rkr", Beeper, 100, options={"at": [9, 40, 71]})
    shots = [{"duration": 5.37, "speed": RAMP}, {"duration": 0.5, "speed": 0}, {"from": 7, "duration": 1}]
    rk.render(
        "a.rkr",
        "a.mkv",
        sim=Beeper,
        camera={"shots": [*shots, {"from": 4.55, "to": 3.5, "speed": -1}]},
        size="16x16",
        fps=fps,
    )
    white, sound = media.frames("a.mkv")[:, 8, 8, 0] > 128, media.samples("a.mkv")
    assert len(white) == round(Fraction("7.92") * fps)
    assert len(sound) == round(len(white) / Fraction(fps) * 48_000)
    # Going backward, a tick's picture is left at the time that it began.
    changes = np.flatnonzero(white[1:] != white[:-1]) + 1
    assert media.onsets(sound, 0.4) == pytest.approx(changes[[0, 2, 4, 7]] / float(fps), abs=1.01 / float(fps))


def test_slow_motion_keeps_a_sounds_pitch_unless_the_shot_asks():
    record("a.rkr", Beeper, 20, options={"at": [3]})
    for sound, hertz in (("natural", 1000), ("stretched", 500)):
        rk.render("a.rkr", "a.wav", sim=Beeper, camera={"shots": [{"duration": 1, "speed": 0.5, "sound": sound}]})
        assert np.abs(np.fft.rfft(media.samples("a.wav")[:, 0])).argmax() == pytest.approx(hertz, abs=10)


def test_a_dissolve_runs_the_shot_before_on_and_adds_no_time(replay_of):
    shots = [{"duration": 1}, {"from": 2, "duration": 0.4, "speed": 0, "transition": {"dissolve": 0.4}}]
    film = frames(replay_of(Swatches), Swatches, shots, [0.9, 1, 1.2, 1.4])
    assert ticks_shown(film) == pytest.approx([9, 10, (12 + 20) / 2, 20], abs=0.11)


def test_fades_go_through_black(replay_of):
    shots = [
        {"duration": 1, "card": "white", "fade_in": 0.5},
        {"duration": 2, "card": "red", "transition": "fade", "fade_out": 1},
    ]
    film = frames(replay_of(Swatches), Swatches, shots, [0, 0.25, 1, 1.5, 2, 2.5])
    assert np.abs(film[:, 9, 9] - [(0,) * 3, (127,) * 3, (255,) * 3, (0,) * 3, (255, 0, 0), (127, 0, 0)]).max() <= 1


def test_without_restore_any_order_gives_the_same_frames_in_a_few_forward_runs(replay_of):
    steps = []

    class Counted(Forgetful):
        def step(self, commands):
            steps.append(self.tick)
            super().step(commands)

    shots = [
        {"from": 9, "duration": 3, "speed": -2},
        {"from": 1, "duration": 1, "transition": "dissolve"},
        {"from": 0, "duration": 1},
    ]
    options = {"size": "64x36", "quality": "draft"}
    films = [
        frames(replay_of(each), game, shots, np.arange(50) / 10, **options)
        for each, game in ((Walkers, Walkers), (Forgetful, Counted))
    ]
    assert np.array_equal(*films)
    assert len(steps) < 600


def test_a_pan_zooms_in_on_a_games_own_picture(replay_of):
    pan = [{"at": 0}, {"at": 1, "center": [1, 0], "zoom": 2.5}]
    whole, corner = frames(replay_of(Swatches), Swatches, [{"duration": 1, "pan": pan}], [0, 1])
    assert whole[45, 80].tolist() == list(Swatches.COLORS[0])
    assert (corner == Swatches.COLORS[1]).all()


def titled(replay_of, title, time=0.5, size="320x180"):
    return frames(replay_of(Swatches), Swatches, [{"duration": 3, "card": "black", "title": title}], [time], size=size)[
        0
    ]


def test_a_title_is_literal_text(replay_of):
    texts = ["100%{pts}: 'a' \\n", "100%{pts}: 'a' \\", "1.50", "1.5", "[b]no[/b]", "no"]
    assert len({titled(replay_of, text).tobytes() for text in texts}) == len(texts)


@pytest.mark.parametrize("text", ["many words " * 9, "W" * 90, "endless " * 300])
def test_a_title_wraps_to_the_picture(text, replay_of):
    rows, columns = np.nonzero(titled(replay_of, text, size="360x640").max(axis=2))
    assert columns.min() >= 20 and columns.max() <= 340 and rows.min() >= 35 and rows.max() <= 605
    assert np.ptp(rows) > 100


def test_a_title_has_its_time_place_and_colour(replay_of):
    title = {"text": "Hi", "at": 1, "duration": 1, "place": "top left", "color": "#00ff00", "size": 0.2}
    before, during, after = (titled(replay_of, title, time) for time in (0.9, 1.5, 2))
    assert not before.any() and not after.any()
    assert during[:90, :160].max(axis=(0, 1)).tolist() == [0, 255, 0]
    assert during.sum() == during[:90, :160].sum()


def test_a_missing_glyph_is_a_warning(replay_of):
    with pytest.warns(rk.ReplaykitWarning, match=r"no glyph for .* \(U\+13000\)"):
        titled(replay_of, "glyph \U00013000")


def test_a_cards_logo_is_centred_on_its_colour_and_found_beside_the_script(replay_of):
    Path("cut").mkdir()
    Image.new("RGBA", (10, 10), (255, 0, 0, 128)).save("cut/logo.png")
    Path("cut/a.yaml").write_text("shots: [{duration: 1, card: {color: blue, image: logo.png}}]")
    rk.still(replay_of(Swatches), "a.png", sim=Swatches, camera="cut/a.yaml", at=0, size="160x90")
    assert [Image.open("a.png").getpixel(place) for place in ((80, 45), (20, 45))] == [(128, 0, 127), (0, 0, 255)]


def test_music_has_its_start_volume_loop_and_fade(replay_of):
    media.ffmpeg("-f", "lavfi", "-i", "sine=f=440:d=1:r=44100", "-ac", "2", "file:-the me:1.wav")
    music = {"file": "-the me:1.wav", "at": 1, "volume": 0.5, "loop": True, "fade_out": 2}
    rk.render(
        replay_of(Swatches), "a.wav", sim=Swatches, camera={"audio": {"music": music}, "shots": [{"duration": 6}]}
    )
    peaks = np.abs(media.samples("a.wav")).reshape(60, -1).max(axis=1) / np.abs(media.samples("-the me:1.wav")).max()
    assert peaks[[5, 15, 35, 50, 59]] == pytest.approx([0, 0.5, 0.5, 0.125, 0], abs=0.01)


def test_music_that_is_not_sound_is_the_scripts_fault(replay_of):
    Path("theme.mp3").write_text("not sound")
    with pytest.raises(rk.ReplaykitError, match=r"audio\.music: ffmpeg could not read sound") as caught:
        rk.render(replay_of(Swatches), "a.wav", sim=Swatches, camera={"audio": {"music": "theme.mp3"}, "shots": [{}]})
    assert caught.value.exit_code == 2


def test_from_and_to_take_markers_and_shots_names(replay_of):
    camera = {"shots": [{"from": 2, "duration": 1, "speed": 4}, {"name": "Last", "duration": 1}]}
    rk.render(
        replay_of(Swatches),
        "a.mkv",
        sim=Swatches,
        camera=camera,
        start="first blood",
        end="last",
        size="320x180",
        fps=4,
    )
    assert ticks_shown(media.frames("a.mkv")) == [40 % 25, 50 % 25]
