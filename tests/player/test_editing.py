"""Previewing and editing a script in the window."""

import os
import subprocess
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image, ImageGrab
from ruamel.yaml import YAML

import replaykit as rk
from explained import Explained
from flying import Flown
from games import Forgetful, Hill, Showcase, Wandering
from hands import SCRIPT, Hand, still
from racing import Race, on_track
from replaykit.player.viewpoint import Viewpoint
from systems import linux_only


@pytest.mark.parametrize("game", [Hill, Forgetful])
def test_a_script_is_previewed_as_it_is_exported(open_window, replay_of, game):
    Path("my.yaml").write_text(SCRIPT)
    hand = open_window(replay_of(game), game, camera="my.yaml")
    hand.press("space")
    for x, moment in ((296, 2.5), (128, 1)):
        hand.drag((x, 250), (x, 250))
        assert hand.time == moment
        assert np.abs(hand.rest() - still(replay_of(game), game, moment, camera="my.yaml")).max() <= 1


def test_a_change_is_reloaded_and_an_error_shows_while_the_last_good_version_stays(open_window, replay_of):
    Path("my.yaml").write_text(SCRIPT)
    hand = open_window(replay_of(Hill), Hill, camera="my.yaml")
    hand.press("space", "end")
    before = hand.rest()
    Path("my.yaml").write_text(SCRIPT.replace("fixed", "fixd"))
    hand.until(lambda: hand.session.editor.fault)
    assert "my.yaml:11" in hand.session.editor.fault
    assert (hand.rest() == before).all()
    screen = pygame.surfarray.array3d(hand.window.surface)
    assert (screen[:, 150:214] == (255, 132, 120)).all(axis=2).any()
    hand.press("ctrl s")
    assert "fixd" in Path("my.yaml").read_text()
    Path("my.yaml").write_text(SCRIPT.replace("[20, 9, 25]", "[-20, 9, 45]"))
    hand.until(lambda: not hand.session.editor.fault)
    assert np.abs(hand.rest() - before).mean() > 3


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_keys_shots_and_undo_are_saved_with_the_comments(open_window, replay_of, encoding, newline):
    Path("my.yaml").write_text(SCRIPT, encoding, newline=newline)
    hand = open_window(replay_of(Hill), Hill, camera="my.yaml", at=8, quality="draft")
    hand.press("k", "left", "k", ".", "k", "ctrl z", "home", "n", "ctrl s")
    text = Path("my.yaml").read_text("utf-8")
    assert text.startswith(SCRIPT)
    added = [line.partition(", position")[0] for line in text.removeprefix(SCRIPT).splitlines()]
    first = ["- from: 0:03", "  duration: 5s", "  path:", "  - {at: 0s", "  - {at: 5s"]
    assert added == [*first, "- from: 0:00", "  duration: 3s", "  path:", "  - {at: 0s"]


def test_a_change_to_the_file_does_not_lose_unsaved_keys(open_window, replay_of):
    Path("my.yaml").write_text(SCRIPT)
    hand = open_window(replay_of(Hill), Hill, camera="my.yaml", at=8, quality="draft")
    hand.press("k")
    Path("my.yaml").write_text(SCRIPT + "# a note\n")
    hand.until(lambda: "reloaded my.yaml" in hand.lines)
    assert "from: 0:08" in Path("my.unsaved.yaml").read_text()
    assert "the keys that were not saved are in my.unsaved.yaml" in hand.lines


def test_a_script_that_could_not_be_saved_is_refused_at_once(replay_of, cli):
    assert "there is no folder" in cli("play", replay_of(Hill), "--sim", "games:Hill", "--camera", "no/my.yaml").stderr


def test_unsaved_keys_are_not_lost_and_a_still_is_saved(replay_of):
    with ExitStack() as resources:
        hand = Hand(resources, replay_of(Showcase), Showcase, at=1.95, name="mine")
        hand.press("k", "p", "ctrl q")
        assert hand.session.over
    saved = np.asarray(Image.open("mine-0m01.95s.png")).astype(int)
    assert np.abs(saved - still(replay_of(Showcase), Showcase, 0, camera="mine.unsaved.yaml")).mean() < 0.3


def test_stills_and_scripts_are_saved_where_the_window_was_opened_if_the_game_moves(open_window, replay_of, tmp_path):
    Path("game").mkdir()
    Path("my.yaml").write_text("shots: [{duration: 1, fixed: {position: [20, 9, 25], look_at: [0, 0, 0]}}]")
    hand = open_window(replay_of(Hill), Wandering, camera="my.yaml", at=3)
    hand.rest()
    hand.press("k", "ctrl s", "p")
    assert (tmp_path / "my.yaml").read_text().count("position") == 2
    assert (tmp_path / "match-0m03s.png").exists()
    assert Path.cwd().name == "game" and not list(Path().iterdir())


@linux_only("it runs Xvfb")
def test_under_x_real_keys_set_a_shot_whose_still_matches_the_window(spawn, replay_of, monkeypatch):
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "640x360x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as screen:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(screen.stdout.readline())}")
            monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
            replay = replay_of(Showcase)
            player = spawn(
                "play", replay, "--sim", "games:Showcase", "--size", "640x360", "--at", 1.9, "--camera", "k.yaml"
            )

            def xdotool(words):
                subprocess.run(["xdotool", *words.split()], check=True, timeout=60, stdout=subprocess.DEVNULL)

            def grab():  # above the notices and the timeline
                return np.asarray(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))[:220].astype(int)

            deadline = time.monotonic() + 40
            while grab().std() < 5:
                assert time.monotonic() < deadline
            opening = grab()
            xdotool("mousemove 300 150 sleep 0.5 key k sleep 0.2 key period mousedown 1 mousemove 380 130")
            xdotool("mouseup 1 click --repeat 5 4")
            while np.abs(grab() - opening).mean() < 3:
                assert time.monotonic() < deadline
            xdotool("sleep 1 key k key ctrl+s")
            assert [player.stderr.readline() for _ in range(3)][1:] == ["key set in shot 1\n", "saved k.yaml\n"]
            rk.still(replay, "still.png", at="end", sim=Showcase, size="640x360", camera="k.yaml")
            exported = np.asarray(Image.open("still.png"))[:220]
            while np.abs(grab() - exported).mean() > 0.5:
                assert time.monotonic() < deadline
            xdotool("key ctrl+q")
            assert player.wait(30) == 0
        finally:
            screen.kill()


def test_a_target_that_is_never_there_is_an_error_on_screen(open_window, replay_of):
    Path("my.yaml").write_text("shots: [{duration: 2s, follow: {unit: 99}}]")
    hand = open_window(replay_of(Hill), Hill, camera="my.yaml", at=1, quality="draft")
    hand.until(lambda: "my.yaml: unit 99 is never in the scene of this replay" in hand.lines)
    assert hand.rest().std() > 5


@pytest.mark.parametrize(("key", "rig"), [("f", "chase"), ("m", "mount"), ("l", "fixed"), ("t", "top")])
def test_a_rig_is_set_up_from_the_view_of_a_followed_actor(key, rig, open_window, replay_of):
    hand = open_window(replay_of(Race, 480), Race, camera="my.yaml", at=4.8, quality="draft")
    hand.rest()
    hand.press("ctrl f")
    assert "click an actor first" in hand.lines[-1]
    place = on_track(13 * 4.8, 1)[0]
    hand.session.state = replace(hand.session.state, viewpoint=Viewpoint(place, 0.7, -0.4, 9))
    hand.rest()
    hand.drag((240, 135), (240, 135))
    view = hand.session.view.viewport.camera
    hand.press(f"ctrl {key}", "ctrl s")
    (shot,) = YAML(typ="safe").load(Path("my.yaml"))["shots"]
    assert {"unit": "Bo"} in shot[rig].values() and shot["from"] == "0:04.8"
    camera = Flown(replay_of(Race, 480), Race, [shot]).poses[0]
    assert camera.frames(place, 16 / 9)
    if rig == "top":
        assert camera.nearby.focus == pytest.approx(9, rel=0.01)
    else:
        assert (*camera.position, camera.fov) == pytest.approx((*view.position, view.fov), abs=0.1)
    hand.press("c")
    assert hand.rest().std() > 5


def test_a_script_of_several_replays_with_drawings_is_previewed_as_it_is_exported(open_window, replay_of):
    Path("other.rkr").write_bytes(replay_of(Explained, 4).read_bytes())
    Path("my.yaml").write_text(
        "video: {size: 480x270, trails: true, names: true, overlays: {plot: Red}}\n"
        "shots: [{from: 2, duration: 2s, speed: 0, top: all, split: [{title: A}, {replay: other.rkr}]}]"
    )
    hand = open_window(replay_of(Explained), Explained, camera="my.yaml")
    hand.press("space")
    assert np.abs(hand.rest() - still(replay_of(Explained), Explained, 1, camera="my.yaml")).max() <= 1


def test_a_key_adds_names_and_trails_and_then_hides_all_drawings(open_window, replay_of):
    hand = open_window(replay_of(Explained), Explained)
    hand.press("space", "end")
    counts = []
    for _ in range(3):
        hand.rest()
        drawings = hand.session.view.viewport.frame.drawings
        counts.append((len(drawings.labels), len(drawings.trails), len(drawings.grids)))
        hand.press("ctrl d")
    assert counts == [(1, 0, 1), (2, 1, 1), (0, 0, 0)]
