"""Trails and names, and that drawings are the same however a frame is reached."""

import sys
from pathlib import Path

import numpy as np
import pytest

import media
import replaykit as rk
from explained import Explained, ExplainedWithoutRestore, Runner, box_of, drawing, middle_of, picture, where
from games import Maze, record
from pictures import frames
from replaykit.scene.trails import TrailStretch, TrailTable

GREEN = (0, 255, 0)
TRAIL = {"length": "1s", "width": 30, "color": "lime"}
MARKED = {"trails": {"length": "2s"}, "names": True, "overlays": {"plot": "Red"}, "hud": True}


def test_a_trail_reaches_back_its_length_and_breaks_at_a_jump():
    replay = record("a.rkr", Runner, 40, seed=4)
    before, after = (picture(replay, Runner, at, trails=TRAIL)[..., 1] > 20 for at in (1.55, 2.5))
    assert box_of(before) == pytest.approx((103, 88, 139, 92), abs=3)
    assert after[90].any() and after[140].any() and not after[95:135].any()


def test_a_name_stands_over_its_actor():
    pixels = picture(record("a.rkr", Runner, 10, seed=8), Runner, 1, names=True, size="960x540")
    name, actor = where(pixels, (255, 255, 255), 100), where(pixels, (220, 30, 30), 60)
    assert middle_of(name)[0] == pytest.approx(480, abs=2) and 0 <= box_of(actor)[1] - box_of(name)[3] < 12


def test_a_coarse_trail_stays_within_its_slack():
    turns = np.linspace(0, 0.8, 17)
    points = np.ones((17, 1, 8), np.float32)
    points[:, 0, 0], points[:, 0, 2] = 10 * np.cos(turns), 10 * np.sin(turns)
    trail = TrailTable([TrailStretch.of(range(17), points, np.ones((16, 1), bool))], 16, 100, 3, None)
    counts = []
    for slack in (1e-3, 0.06, 1):
        segments = trail.segments(np.array([0, 0, 0, slack], np.float32))
        middles = (segments[:, :3] + segments[:, 8:11]) / 2
        assert (10 - np.hypot(middles[:, 0], middles[:, 2])).max() <= max(slack, 0.004)
        counts.append(len(segments))
    assert counts == [16, 4, 1]


@pytest.mark.parametrize("game", [Explained, ExplainedWithoutRestore])
def test_a_frame_is_the_same_forward_backward_and_alone(replay_of, game):
    shot = {"top": {"of": [5, 0, 0], "span": 30}, **MARKED}
    shots = [shot | {"from": 3, "to": 6}, shot | {"from": 6, "to": 3, "speed": -1}]
    film = frames(replay_of(game), game, shots, [n / 4 for n in range(24)], hud=None, quality="draft")
    assert np.array_equal(film[1:12], film[:12:-1]) and not np.array_equal(film[1], film[2])
    assert np.array_equal(film[7], frames(replay_of(game), game, shots, [1.75], hud=None, quality="draft")[0])


def test_workers_draw_the_same_film_of_several_replays_with_all_that_is_laid_over_it(cli, replay_of):
    record("other.rkr", Explained, 12)
    Path("a.srt").write_text("1\n00:00:00,400 --> 00:00:01,400\nHello\n")
    Path("a.yaml").write_text(
        "video: {size: 192x108, fps: 10, trails: true, names: true, overlays: [{captions: a.srt}, {plot: Red}]}\n"
        "shots:\n"
        "  - {from: 1, duration: 1s, ghosts: other.rkr, overlays: {camera: {top: all}}}\n"
        "  - {duration: 1s, transition: {dissolve: 0.5s}, split: [{title: A}, {replay: other.rkr, from: 0}]}\n"
    )
    command = ["render", replay_of(Explained), "--sim", "explained:Explained", "--camera", "a.yaml"]
    assert cli(*command, "-o", "whole.mkv", "--chunk", 0).exit_code == 0
    assert cli(*command, "-o", "parts.mkv", "--chunk", "0.3s", "--jobs", 2).exit_code == 0
    assert np.array_equal(media.frames("whole.mkv"), media.frames("parts.mkv"))
    assert np.array_equal(media.samples("whole.mkv"), media.samples("parts.mkv"))


def test_drawings_come_through_another_process(replay_of):
    program = rk.Program(f"{sys.executable} -m replaykit serve --sim explained:Explained")
    here, there = (picture(replay_of(Explained, 4), game, 0.35, hud=True) for game in (Explained, program))
    assert np.array_equal(here, there) and here.any()


def test_a_logged_drawing_shows_from_its_tick_and_is_hidden_by_its_name():
    with rk.Recorder("a.rkr", Runner) as recorder:
        recorder.step(ticks=2)
        recorder.log("aim", rk.Lines([[(0, 0, 0), (5, 0, 0)]], colors=(0, 1, 0), widths=20))
        recorder.step(ticks=2)
    seen = [picture("a.rkr", Runner, at, hide=hide) for at, hide in ((0.15, []), (0.35, []), (0.35, ["aim"]))]
    assert [where(each, GREEN).any() for each in seen] == [False, True, False]


def test_under_fog_drawings_and_logs_are_left_out_and_trails_are_of_what_was_seen(caplog):
    class Spied(Maze):
        def scene(self):
            return [*super().scene(), rk.Lines([[(0, 1, -5), (5, 1, -5)]], colors=(1, 0, 1), widths=20)]

    with rk.Recorder("a.rkr", Spied, players=2) as recorder:
        recorder.log("secret", 1)
        recorder.step(ticks=60)
    trail = TRAIL | {"length": "60s"}
    with caplog.at_level("INFO"):
        whole, fogged = (picture("a.rkr", Spied, 5.5, trails=trail, view=view) for view in ("all", 0))
    assert [where(each, (255, 0, 255)).any() for each in (whole, fogged)] == [True, False]
    assert box_of(where(whole, GREEN))[0] < 10 and 78 < box_of(where(fogged, GREEN))[0] < 86
    assert caplog.text.count("drawings and its logs are left out") == 1
    with pytest.raises(rk.ReplaykitError, match=r"no readout 'secret'.*under fog"):
        picture("a.rkr", Spied, view=0, hud=["secret"])


def test_a_layer_or_an_actor_that_is_never_there_is_named():
    with pytest.raises(rk.ReplaykitError, match=r"shots\[0\].hide: there is no layer 'rutes'; did you mean 'routes'"):
        drawing([rk.Lines([], layer="routes")], hide="rutes")
    with pytest.raises(rk.ReplaykitError, match=r"'Anne' is never in the scene.*did you mean 'Ann'"):
        picture(record("a.rkr", Runner, 4), Runner, trails={"unit": "Anne"})
