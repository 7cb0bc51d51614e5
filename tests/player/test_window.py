"""Watching a replay in the window."""

import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

import replaykit as rk
from artwork import arm
from games import Beeper, Changed, Hill, Restorable, Swatches, record
from gardens import Garden
from hands import still
from replaykit.core.errors import DivergedError
from replaykit.replay.growing import GrowingReplay
from systems import linux_only


def test_it_plays_backwards_resizes_shows_help_and_hands_over_to_the_director(open_window, replay_of):
    hand = open_window(replay_of(Hill, 200), Hill, at=15)
    hand.press("=", "=", "b")
    hand.until(lambda: hand.time < 9)
    hand.press("space")
    hand.rest()
    actors = hand.session.view.viewport.frame.actors
    assert actors.positions[actors.ids == 0][0, 0] == pytest.approx(2 * hand.time, abs=1e-3)
    pygame.display.set_mode((400, 400), pygame.RESIZABLE)
    free = hand.rest()
    assert free.shape == (400, 400, 3)
    plain = pygame.surfarray.array3d(hand.window.surface).mean()
    hand.press("h")
    assert pygame.surfarray.array3d(hand.window.surface).mean() < 0.9 * plain
    hand.press("tab")
    hand.until(lambda: hand.session.view.action_profile)
    assert hand.session.view.action_profile.intensity.max() == 1
    hand.until(lambda: np.abs(hand.rest() - free).mean() > 3)


def test_a_cue_sounds_when_the_picture_passes_it(open_window):
    hand = open_window(record("beeps.rkr", Beeper, options={"at": [6]}), Beeper)
    hand.until(pygame.mixer.get_init)
    hand.until(pygame.mixer.get_busy)
    assert 0.6 <= hand.time < 0.9


def test_it_follows_a_replay_that_is_being_written(open_window):
    with rk.Recorder("growing.rkr", Swatches) as recorder:
        recorder.step(ticks=3)
        hand = open_window("growing.rkr", Swatches)
        for _ in range(2):
            recorder.step(ticks=4)
            hand.until(lambda: hand.session.view.viewport.frame.time == recorder.ticks / 10)
            assert hand.session.pixels[-5, -5, 0] == 10 * recorder.ticks
    hand.until(lambda: not hand.session.state.playhead.playing)


def test_a_growing_replay_is_checked_once_its_checksums_come():
    with rk.Recorder("growing.rkr", Restorable) as recorder, GrowingReplay("growing.rkr") as replay:
        playback = rk.Playback(replay, Changed)
        with pytest.raises(DivergedError, match="tick 57"):
            for _ in range(80):
                recorder.step()
                replay.refresh()
                playback.step()


@linux_only("other systems always have a display")
def test_without_a_display_it_says_what_to_do(spawn, replay_of, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    process = spawn("play", replay_of(Hill), "--sim", "games:Hill")
    assert (process.wait(60), "without a display, use" in process.stderr.read()) == (5, True)


def test_without_pygame_it_says_what_to_do(replay_of, monkeypatch, cli):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert "the extra `player`" in cli("play", replay_of(Hill)).stderr


def test_scenery_clips_and_opacity_show_as_in_a_film(open_window):
    arm().save("arm.glb")
    Path("my.yaml").write_text("shots: [{duration: 3s, fixed: {position: [2, 3, 11], look_at: [2, 1, 0]}}]")
    hand = open_window(record("a.rkr", Garden, 40), Garden, camera="my.yaml")
    hand.press("space")
    hand.drag((170, 250), (170, 250))
    assert 1 < hand.time < 1.15
    assert np.abs(hand.rest() - still("a.rkr", Garden, hand.time, camera="my.yaml")).max() <= 1
