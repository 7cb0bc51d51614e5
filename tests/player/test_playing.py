"""Playing and taking over matches in the window."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pygame
import pytest

import replaykit as rk
from games import Smudged, Steered, Swatches, record
from hands import SCRIPT, SIZE, Hand, still
from replaykit.core.progress import no_progress
from replaykit.player.drivers import LocalMatch, RemoteMatch
from replaykit.replay.growing import GrowingReplay
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match


def commands_of(path, player):
    return [
        (each.kind, each.args) for commands, _ in Replay(path).steps() for each in commands if each.player == player
    ]


def order_everyone_to_the_middle(hand):
    hand.until(lambda: hand.time > 0.3 and hand.session.view.viewport.camera)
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
