import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image, ImageGrab

import replaykit as rk
from artwork import arm
from games import Beeper, Changed, Forgetful, Hill, Restorable, Showcase, Smudged, Steered, Swatches, Wandering, record
from gardens import Garden
from replaykit.core.errors import DivergedError
from replaykit.core.log import logging_to
from replaykit.core.progress import no_progress
from replaykit.player.drivers import LocalMatch, RemoteMatch
from replaykit.player.session import Notices, PlayerOptions, Session
from replaykit.player.window import Window
from replaykit.replay.growing import GrowingReplay
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match

SIZE = (480, 270)
SCRIPT = """\
# My trailer.
shots:
- name: wide   # the opening
  duration: 2s
  orbit: {around: {unit: 0}, radius: 30, height: 12}
  title: "Hello: there"
# and then
- from: 0:05
  duration: 2s
  transition: {dissolve: 1s}
  fixed: {position: [20, 9, 25], look_at: [0, 0, 0]}
"""


class Hand:
    """Drives the real window through SDL's own queue."""

    def __init__(self, resources, path, game, driver=None, **options):
        self.lines = []
        resources.enter_context(logging_to(self.lines.append))
        self.window = resources.enter_context(Window("test", SIZE))
        shown = PlayerOptions(sim=game, **{"size": SIZE} | options)
        self.session = resources.enter_context(Session(Path(path), shown, Notices(), driver))

    def post(self, kind, **details):
        pygame.event.post(pygame.event.Event(kind, **details))
        self.window.show(self.session)

    def press(self, *names):
        for name in names:
            key, mod = pygame.key.key_code(name.removeprefix("ctrl ")), pygame.KMOD_CTRL * name.startswith("ctrl ")
            self.post(pygame.KEYDOWN, key=key, mod=mod)
            self.post(pygame.KEYUP, key=key, mod=mod)

    def drag(self, start, end, button=1):
        self.post(pygame.MOUSEBUTTONDOWN, button=button, pos=start)
        self.post(pygame.MOUSEMOTION, pos=end)
        self.post(pygame.MOUSEBUTTONUP, button=button, pos=end)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.lines
            self.window.show(self.session)

    def rest(self):
        self.window.show(self.session)
        self.until(lambda: not self.session.waiting and self.session.at_rest)
        return self.session.pixels[..., :3].astype(int)

    @property
    def time(self):
        return self.session.state.playhead.time


@pytest.fixture
def open_window():
    with ExitStack() as resources:
        yield lambda *arguments, **options: Hand(resources, *arguments, **options)


def still(replay, game, at, **options):
    rk.still(replay, "still.png", at=at, sim=game, size=SIZE, **options)
    return np.asarray(Image.open("still.png")).astype(int)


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


def commands_of(path, player):
    return [
        (each.kind, each.args) for commands, _ in Replay(path).steps() for each in commands if each.player == player
    ]


def order_everyone_to_the_middle(hand):
    hand.until(lambda: hand.time > 0.3)
    viewport = hand.session.view.viewport
    centre = viewport.frame.actors.positions[viewport.frame.actors.teams == hand.session.driver.player].mean(axis=0)
    x, y = viewport.camera.project(centre, SIZE)[0].astype(int).tolist()
    hand.drag((x, y), (x + 120, y))
    hand.drag((x + 30, y - 30), (x + 30, y - 30))


def test_a_match_played_by_synthetic_input_verifies(open_window):
    from replaykit_sim import Skirmish

    with closing(LocalMatch.new(Path("mine.rkr"), Skirmish, rk.Setup(3, 2, {"units": 200}), overwrite=False)) as driver:
        driver.keep_up(1, print)
        hand = open_window("mine.rkr", None, driver, quality="draft")
        order_everyone_to_the_middle(hand)
        hand.press("r", "x", "w")
        hand.drag((100, 100), (150, 120), button=3)
        hand.press(*"=====")
        hand.until(lambda: hand.time > 46)
        hand.press("x", "space")
    assert any("airstrike is refused: the next airstrike is ready" in line for line in hand.lines)
    assert [kind for kind, _ in commands_of("mine.rkr", 0)] == ["move", "rally", "airstrike"]
    assert commands_of("mine.rkr", 1)
    assert rk.verify("mine.rkr").ticks >= 460


def test_taking_over_plays_on_into_a_new_file(request, cli):
    duel = request.config.rootpath / "sample_replays/duel.rkr"
    with ExitStack() as resources:

        def driver_at(tick):
            return resources.enter_context(
                closing(LocalMatch.taking_over(Path("new.rkr"), Replay(duel), None, 1, tick, no_progress))
            )

        hand = Hand(resources, duel, None, at=30, take_over=driver_at, quality="draft")
        hand.press("t")
        hand.until(lambda: hand.time > 30.3)
        hand.post(pygame.MOUSEMOTION, pos=(240, 135))
        hand.press("r")
        hand.until(lambda: hand.time > 31)
    assert rk.verify("new.rkr")
    assert 300 < int(cli("diff", duel, "new.rkr").stdout.split(" tick ")[1].split()[0]) <= 311
    assert commands_of("new.rkr", 1)[-1][0] == "rally"


@pytest.mark.parametrize("at_once", [False, True], ids=["with T", "with --at"])
def test_taking_over_keeps_the_script_though_it_names_moments_that_are_yet_to_be_played(at_once):
    Path("my.yaml").write_text(SCRIPT)
    replay = Replay(record("a.rkr", Steered))
    with ExitStack() as resources:

        def driver_at(tick):
            driver = LocalMatch.taking_over(Path("new.rkr"), replay, Steered, 1, tick, no_progress)
            return resources.enter_context(closing(driver))

        options = {"camera": "my.yaml", "at": 1, "original": Match.open(replay, Steered)}
        if at_once:
            hand = Hand(resources, "new.rkr", Steered, driver_at(10), **options)
        else:
            hand = Hand(resources, "a.rkr", Steered, take_over=driver_at, **options)
            hand.press("t")
        hand.press("space")
        hand.until(lambda: len(hand.session.paths) == 2)
        hand.press("space", *"====")
        hand.until(lambda: hand.time > 10)
        hand.press("space", "c")
        hand.drag((212, 250), (212, 250))
        assert np.abs(hand.rest() - still("a.rkr", Steered, 1.75, camera="my.yaml")).mean() < 0.01


def test_stills_and_scripts_are_saved_where_the_window_was_opened_if_the_game_moves(open_window, replay_of, tmp_path):
    Path("game").mkdir()
    Path("my.yaml").write_text("shots: [{duration: 1, fixed: {position: [20, 9, 25], look_at: [0, 0, 0]}}]")
    hand = open_window(replay_of(Hill), Wandering, camera="my.yaml", at=3)
    hand.rest()
    hand.press("k", "ctrl s", "p")
    assert (tmp_path / "my.yaml").read_text().count("position") == 2
    assert (tmp_path / "match-0m03s.png").exists()
    assert Path.cwd().name == "game" and not list(Path().iterdir())


def test_a_live_match_is_played_in_the_window(open_window):
    with rk.host("host.rkr", "skirmish", bots=1, port=0, options={"units": 200}) as server:
        connection = rk.join(server.url, record="mine.rkr")
        with closing(RemoteMatch(Path("mine.rkr"), connection, plays=True)) as driver:
            while not connection.tick:
                time.sleep(0.01)
            hand = open_window("mine.rkr", None, driver, quality="draft")
            order_everyone_to_the_middle(hand)
            hand.until(lambda: commands_of_growing("host.rkr"))
            hand.until(lambda: server.tick / 10 - hand.time < 0.6)
    assert rk.verify("host.rkr")
    assert rk.verify("mine.rkr")


def commands_of_growing(path):
    with GrowingReplay(path) as replay:
        return [each for commands, _ in replay.steps() for each in commands if each.player == 0]


def test_without_a_display_or_pygame_it_says_what_to_do(spawn, replay_of, monkeypatch, cli):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    process = spawn("play", replay_of(Hill), "--sim", "games:Hill")
    assert (process.wait(60), "without a display, use" in process.stderr.read()) == (5, True)
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert "the extra `player`" in cli("play", replay_of(Hill)).stderr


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


def test_under_fog_the_window_plays_and_its_ground_grows(open_window):
    with rk.host("host.rkr", "skirmish", bots=1, port=0, options={"units": 200}, fog=True, speed=3) as server:
        connection = rk.join(server.url, record="mine.rkr")
        with closing(RemoteMatch(Path("mine.rkr"), connection, plays=True)) as driver:
            while not connection.tick:
                time.sleep(0.01)
            hand = open_window("mine.rkr", None, driver, quality="draft")
            known = hand.session.view.world.stage.terrain
            order_everyone_to_the_middle(hand)
            hand.until(lambda: commands_of_growing("host.rkr"))
            hand.until(lambda: hand.session.view.world.stage.terrain is not known)
    levels = hand.session.pixels[..., :3].mean(axis=2)
    assert (levels < 25).mean() > 0.1
    assert (levels > 70).mean() > 0.1


def test_a_target_that_is_never_there_is_an_error_on_screen(open_window, replay_of):
    Path("my.yaml").write_text("shots: [{duration: 2s, follow: {unit: 99}}]")
    hand = open_window(replay_of(Hill), Hill, camera="my.yaml", at=1, quality="draft")
    hand.until(lambda: "my.yaml: unit 99 is never in the scene of this replay" in hand.lines)
    assert hand.rest().std() > 5


@pytest.mark.filterwarnings("ignore::replaykit.ReplaykitWarning")
def test_the_window_plays_on_through_a_resynchronisation(open_window):
    lines = []
    with rk.host("host.rkr", Swatches, bots=1, port=0, speed=2) as server:
        connection = rk.join(server.url, Smudged, record="mine.rkr", log=lines.append)
        with closing(RemoteMatch(Path("mine.rkr"), connection, plays=False)) as driver:
            while not connection.tick:
                time.sleep(0.01)
            hand = open_window("mine.rkr", Smudged, driver)
            hand.until(lambda: hand.time > 8)
    assert "desync at tick 57; asking the host to resynchronise" in lines
    assert hand.session.pixels[-5, -5, 0] == int(hand.session.view.viewport.frame.time * 10) * 10 % 250


def test_scenery_clips_and_opacity_show_as_in_a_film(open_window):
    arm().save("arm.glb")
    Path("my.yaml").write_text("shots: [{duration: 3s, fixed: {position: [2, 3, 11], look_at: [2, 1, 0]}}]")
    hand = open_window(record("a.rkr", Garden, 40), Garden, camera="my.yaml")
    hand.press("space")
    hand.drag((170, 250), (170, 250))
    assert 1 < hand.time < 1.15
    assert np.abs(hand.rest() - still("a.rkr", Garden, hand.time, camera="my.yaml")).max() <= 1
