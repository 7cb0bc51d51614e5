"""A golden file of each record that format 1 has gained. Never record them again.

What they must show is worked out here from the games' own formulas, and not taken from replaykit.
"""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from counters import FRAIL, game_with
from replaykit.replay.baked import BakedPlayback, baked_stage
from replaykit.replay.reader import Replay

GOLDEN = Path(__file__).with_name("golden")


def baked_game(name, tick):
    replay = Replay(GOLDEN / f"{name}.rkr")
    stage, offers = baked_stage(replay)
    playback = BakedPlayback(replay, stage, offers)
    playback.seek(tick)
    return stage, playback


def test_a_baked_stage_holds_its_art_and_its_sounds():
    stage, _ = baked_game("baked", 0)
    assert list(stage.team_names[:2]) == ["Red", "Teal"]
    assert [clip.name for clip in stage.models["arm"].skeleton.clips] == ["bend"]
    assert [(each.model, len(each)) for each in stage.scenery] == [("sign", 1)]
    assert (stage.floor_texture is not None, set(stage.own_sounds)) == (True, {"bell", "hum"})


def test_baked_scenes_hold_actors_drawings_cues_readouts_and_logs():
    _, playback = baked_game("baked", 12)
    scene = playback.game.sim.scene()
    actors = {each.model: each for each in scene if isinstance(each, rk.Actors)}
    labels, lines, grid, loops = (
        next(each for each in scene if isinstance(each, kind)) for kind in (rk.Labels, rk.Lines, rk.Grid, rk.Loops)
    )
    x, y = 2 * math.cos(1.2), 2 * math.sin(1.2)
    assert lines.paths[0][-1] == pytest.approx((x, y, 0), abs=0.01)
    assert actors["figure"].positions[0] == pytest.approx((x, y, 0), abs=0.02)
    assert (actors["figure"].names.tolist(), actors["arm"].clips.tolist()) == (["Ann"], ["bend"])
    assert actors["box"].opacities == pytest.approx([0.6], abs=0.01)
    assert (labels.texts.tolist(), grid.values.tolist()) == (["12"], [[12, 13, 14], [15, 16, 17]])
    assert (loops.sound, loops.pitches) == ("hum", pytest.approx([2.2], abs=0.01))
    assert ([each.kind for each in playback.game.cues()], playback.game.lead_actor()) == (["bell"], 3)
    assert playback.readouts == {"Red": 4, "pace": 12 / 7, "mood": "calm", "thought": "plan 1"}


@pytest.mark.parametrize(("name", "rows", "slack"), [("small-pictures", 24, 0), ("large-pictures", 480, 2)])
def test_baked_pictures_come_back(name, rows, slack):
    expected = np.zeros((rows, rows * 4 // 3, 3), np.uint8)
    expected[..., 0], expected[: rows // 2, :, 2] = np.linspace(0, 255, expected.shape[1]), 100
    _, playback = baked_game(name, 5)
    assert np.abs(playback.game.picture()[..., :3] - expected.astype(int)).mean() <= slack
    assert rk.verify(GOLDEN / f"{name}.rkr")


def test_a_mujoco_bake_shows_its_solids_and_its_result(cli):
    assert json.loads(cli("info", GOLDEN / "mujoco.rkr", "--json").stdout)["result"]["return"] == 100
    pixels = np.asarray(rk.image(GOLDEN / "mujoco.rkr", at=0.3, size="160x90", hud=False), int)
    red, green, blue = pixels.transpose(2, 0, 1)
    arm, ball = red > np.maximum(green, blue) + 90, blue > np.maximum(red, green) + 90
    assert min(arm.sum(), ball.sum()) > 20
    assert np.argwhere(ball)[:, 0].mean() > np.argwhere(arm)[:, 0].mean()  # it has swung down


def test_large_options_are_whole():
    options = Replay(GOLDEN / "large-options.rkr").header.setup.options
    assert options == {"model": bytes(range(256)) * 5000, "width": 3}


def test_a_replay_that_begins_at_a_keyframe_is_the_same_match():
    assert rk.verify(GOLDEN / "opening.rkr").ticks == 60
    with rk.Playback(GOLDEN / "opening.rkr") as part, rk.Playback(GOLDEN / "skirmish-live.rkr") as whole:
        assert (part.first_tick, part.ticks) == (390, 450)
        part.seek(450)
        whole.seek(450)
        assert np.array_equal(part.sim.state()["position"], whole.sim.state()["position"])


def test_a_find_fails_until_its_fault_is_gone():
    verdict = rk.verify(GOLDEN / "find.rkr", game_with(FRAIL))
    assert (verdict.status, verdict.tick) == ("crashed", 7)
    assert "its fault is gone" in rk.verify(GOLDEN / "find.rkr", game_with("", "sound")).message
