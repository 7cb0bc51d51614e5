import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from fairs import baked_spans

import replaykit as rk
from replaykit.core.errors import ContractError, MachineError, UsageError
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match

BOX = rk.Actors("box", [0], [(0, 0, 0)])


@pytest.fixture
def scenes():
    place = np.zeros((1, 3), np.float32)
    with rk.SceneRecorder("scenes.rkr", Fraction(25, 2), rk.Stage(teams=["Red"]), metadata={"run": 4}) as recorder:
        for tick in range(20):
            place[0, 0] = tick  # the same array each time, as a simulation's own is
            cues = [rk.Cues("hit", place)] if tick == 15 else []
            recorder.add(rk.Actors("box", [7], place), cues=cues, readouts={"x": tick})
            recorder.log("loss", 1 / (tick + 1))
        recorder.mark("last")
    return Path("scenes.rkr")


def test_each_add_is_a_tick(scenes):
    match = Match.open(Replay(scenes))
    assert (match.info.ticks, match.info.named_times["last"], match.info.stage.team_names) == (
        19,
        Fraction(38, 25),
        ["Red"],
    )
    with match.playback() as playback:
        for tick in (15, 3, 19):
            playback.seek(tick)
            assert playback.game.scene().actors[0].positions.tolist() == [[tick, 0, 0]]
            assert len(playback.game.cues()) == (tick == 15)
    with rk.Playback(scenes) as playback:
        playback.seek(3)
        assert playback.readouts == {"x": 3, "loss": 0.25}


def test_verify_says_how_little_it_checked(scenes, cli):
    verdict = rk.verify(scenes)
    assert (verdict.status, verdict.message) == ("ok", "it holds only baked scenes, so only its bytes were checked")
    assert json.loads(cli("info", scenes, "--json").stdout)["metadata"] == {"run": 4}


@pytest.mark.parametrize(
    "words", ["diff {0} {0}", "diff {0}", "selftest --replay {0}", "bake {0} -o b.rkr", "strip {0} --unbake -o b.rkr"]
)
def test_commands_that_need_a_game_refuse(scenes, cli, words):
    result = cli(*words.format(scenes).split())
    assert (result.exit_code, "holds only baked scenes" in result.stderr) == (2, True)


def test_one_that_was_cut_before_its_first_chunk_says_so(cli):
    with rk.SceneRecorder("young.rkr", 30) as recorder:
        for _ in range(5):
            recorder.add(BOX)
        result = cli("table", "young.rkr", "-o", "rows.csv")
    assert (result.exit_code, "all its baked scenes are damaged or missing" in result.stderr) == (3, True)


def test_an_error_in_the_loop_keeps_what_was_added():
    with pytest.raises(ContractError, match="no model 'teapot'"), rk.SceneRecorder("cut.rkr", 30) as recorder:
        for model in ("box", "box", "box", "teapot"):
            recorder.add(rk.Actors(model, [0], [(0, 0, 0)]))
    assert (baked_spans("cut.rkr"), Replay("cut.rkr").summary.reason) == ([(0, 2)], "interrupted")


def test_the_file_is_ended_even_if_its_last_pictures_cannot_be_encoded(monkeypatch):
    monkeypatch.setattr("replaykit.encode.ffmpeg.executable", lambda: "/no/ffmpeg")
    with pytest.raises(MachineError, match="cannot run ffmpeg"), rk.SceneRecorder("cut.rkr", 30) as recorder:
        recorder.add(picture=np.zeros((8, 8, 3), np.uint8))
    assert Replay("cut.rkr").summary.reason == "stopped"


def test_misuse_is_named(scenes):
    with pytest.raises(UsageError, match="exists"):
        rk.SceneRecorder(scenes, 30)
    with rk.SceneRecorder(scenes, 30, overwrite=True) as recorder:
        with pytest.raises(UsageError, match="has no tick yet"):
            recorder.mark("early")
        with pytest.warns(rk.ReplaykitWarning, match="cues of the first add"):
            recorder.add(BOX, cues=rk.Cues("hit", [(0, 0, 0)]))
        for wrong in ({}, {"picture": np.zeros((8, 8, 3), np.uint8)}):
            with pytest.raises(UsageError, match="a scene at every tick, or else a picture"):
                recorder.add(**wrong)


@pytest.mark.parametrize("options", [{}, {"tick_rate": ["1e999999999"]}, {"tick_rate": [1, 0]}])
def test_its_simulation_takes_only_a_rate_of_two_integers(options):
    with pytest.raises(rk.SetupError, match=r"rk\.SceneRecorder"):
        rk.Recorder("other.rkr", "scenes", options=options)
