from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import media
import replaykit as rk
from games import Beeper, Changed, Crashing, Showcase, Swatches, Walkers, record
from systems import posix_only


def test_decoded_video_has_the_right_frames_size_and_colours(replay_of):
    rk.render(replay_of(Swatches, 20), "a.mp4", sim=Swatches, size="1920x1080", fps=10)
    frames = media.frames("a.mp4")
    assert frames.shape == (20, 1080, 1920, 3)
    for tick, frame in zip([*range(19), 20], frames, strict=True):
        seen = frame[[270, 270, 810, 810], [480, 1440, 480, 1440]]
        assert np.abs(seen - [*Swatches.COLORS, [10 * tick] * 3]).max() <= 3
    described = media.streams("a.mp4")
    assert "h264" in described and "yuv420p(tv, bt709, progressive)" in described
    assert "aac" in described and "48000 Hz, stereo" in described


def test_a_picture_is_letterboxed_and_held_between_ticks(replay_of):
    rk.render(replay_of(Swatches, 20), "a.mkv", sim=Swatches, size="160x160", fps=30, end="0.2s")
    frames = media.frames("a.mkv")
    assert not frames[:, :35].any() and not frames[:, 125:].any()
    assert frames[:, 100, 120, 0].tolist() == [0, 0, 0, 10, 10, 10]


@pytest.mark.parametrize("fps", [30, Fraction(30000, 1001)])
def test_a_cues_sound_starts_within_a_frame_of_its_picture_at_both_ends_of_a_film(fps):
    record("a.rkr", Beeper, 1200, options={"at": [3, 1193]})
    rk.render("a.rkr", "a.mp4", sim=Beeper, size="32x32", fps=fps)
    white = media.frames("a.mp4")[:, 16, 16, 0] > 128
    flashes = np.flatnonzero(white[1:] & ~white[:-1]) + 1
    assert len(white) == round(120 * fps)
    assert len(flashes) == 2
    assert media.onsets(media.samples("a.mp4"), 0.4) == pytest.approx(flashes / float(fps), abs=1 / float(fps))


def test_an_explosion_is_seen_and_heard_together(replay_of):
    camera = {"shots": [{"duration": 2, "fixed": {"position": [20, 8, 40], "look_at": [20, 1, 20]}}]}
    rk.render(replay_of(Walkers), "a.mp4", sim=Walkers, camera=camera, size="160x90", quality="draft", hud=False)
    change = np.abs(np.diff(media.frames("a.mp4")[:, 30:60, 60:100], axis=0)).mean(axis=(1, 2, 3))
    seen = (np.argmax(change > 5) + 1) / 30
    assert media.onsets(media.samples("a.mp4"))[0] == pytest.approx(seen, abs=1 / 30 + 1e-9)
    assert seen == pytest.approx(1, abs=0.04)


def test_a_frame_is_the_same_in_a_film_a_part_of_it_and_a_still(replay_of):
    replay, options = replay_of(Showcase), {"sim": Showcase, "camera": "orbit", "size": "160x90", "fps": 4}
    rk.render(replay, "whole.mkv", **options)
    rk.render(replay, "part.mkv", start="2", end="3", **options)
    rk.still(replay, "still.png", at="2.25", **options)
    whole = media.frames("whole.mkv")
    assert np.array_equal(whole[8:12], media.frames("part.mkv"))
    assert np.array_equal(whole[9], Image.open("still.png"))
    assert not np.array_equal(whole[9], whole[10])


def test_motion_is_smooth_between_ticks(replay_of):
    camera = {"shots": [{"from": 5, "duration": 0.4, "fixed": {"position": [10.4, 1, 4], "look_at": [10.4, 1, 0]}}]}
    rk.render(replay_of(Walkers), "a.mkv", sim=Walkers, camera=camera, size="320x180", fps="30000/1001", hud=False)
    red = (lambda frames: frames[..., 0] - frames[..., 2] > 60)(media.frames("a.mkv"))
    columns = [np.nonzero(frame[:, 100:220])[1].mean() for frame in red]
    assert len(columns) == 12
    assert np.diff(columns).min() > 1


def test_a_cut_changes_the_picture_on_its_exact_frame(replay_of):
    shots = [
        {"duration": 1, "speed": 0, "overview": "all"},
        {"duration": 1, "speed": 0, "fixed": {"position": [0, 2, 30]}},
    ]
    rk.render(replay_of(Walkers), "a.mkv", sim=Walkers, camera={"shots": shots}, size="96x54", fps=5, quality="draft")
    assert np.diff(media.frames("a.mkv"), axis=0).any(axis=(1, 2, 3)).tolist() == [False] * 4 + [True] + [False] * 4


def test_a_divergence_stops_the_film_unless_it_is_allowed(cli, replay_of):
    Path("drifted.py").write_text("from games import *\nclass Game(Changed, Swatches): name = 'swatches'")
    arguments = ("render", replay_of(Swatches), "-o", "a.mp4", "--size", "32x32", "--sim", "drifted.py:Game")
    result = cli(*arguments)
    assert (result.exit_code, Path("a.mp4").exists()) == (1, False)
    assert "tick 57" in result.stderr
    result = cli(*arguments, "--allow-divergence")
    assert (result.exit_code, len(media.frames("a.mp4"))) == (0, 300)
    assert "warning:" in result.stderr


def test_a_match_that_crashed_is_filmed_up_to_the_crash():
    game = type("Game", (Crashing, Walkers), {})
    with pytest.raises(ZeroDivisionError):
        record("a.rkr", game)
    rk.render("a.rkr", "a.mkv", sim=game, size="32x18", fps=10, quality="draft")
    assert len(media.frames("a.mkv")) == 22


def test_a_game_with_nothing_to_show_is_told_what_to_add(replay_of):
    with pytest.raises(rk.ReplaykitError, match=r"give it a method scene\(\)"):
        rk.render(replay_of(Changed), "a.mp4", sim=Changed)


POSIX_NAMES = [
    pytest.param(name, marks=posix_only("it forbids such a name")) for name in ("take1:30.mp4", 'a"b.mp4', "pipe:1.mp4")
]


@pytest.mark.parametrize("name", ["-x.mp4", "a b'c%d [é];.MP4", *POSIX_NAMES])
def test_a_files_name_stays_a_name(name, replay_of):
    rk.render(replay_of(Swatches, 20), name, sim=Swatches, size="32x32", fps=5)
    assert [path.name for path in Path().iterdir()] == [name]
    assert len(media.frames(Path(name).absolute())) == 10


@pytest.mark.parametrize(("already", "hint"), [(False, "an earlier instance"), (True, "`replaykit verify`.*leak")])
def test_state_that_leaks_between_instances_is_named_as_the_likely_cause(already, hint):
    class Leaky(Swatches):
        restore, serial = None, 0

        def step(self, commands):
            Leaky.serial += 1
            self.total = Leaky.serial

    record("a.rkr", Leaky, 20)
    Leaky.serial = 5 if already else 0
    with pytest.raises(rk.ReplaykitError, match=f"diverged at tick 1.*{hint}"):
        rk.render("a.rkr", "a.mp4", sim=Leaky, size="64x36", camera={"shots": [{"to": 1}, {"from": 0, "to": 1}]})


def test_a_games_own_picture_is_not_passed_off_as_one_players_view():
    game = type("Game", (Swatches,), {"view": lambda self, player: rk.View(1, np.ones((2, 2), bool), [], [])})
    with pytest.raises(rk.ReplaykitError, match="draws its own picture, which fog cannot hide"):
        rk.still(record("a.rkr", game, 5), "a.png", sim=game, at=0, view=0)
