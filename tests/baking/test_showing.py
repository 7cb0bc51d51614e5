"""A baked replay films, plays and tabulates as its game does, with no game and no art."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from fairs import STILL, Fair, make_art

import media
import replaykit as rk
from games import Maze, Restorable, Showcase, Swatches, record
from hands import Hand
from replaykit.core.errors import ContractError, UsageError
from replaykit.replay.reader import Replay
from replaykit.sampling.match import Match

SAYS_SO = "using its baked scenes"
TINY = ["--size", "32x18", "--fps", 2, "--quality", "draft"]


def assert_alike(picture, other):
    apart = np.abs(np.asarray(picture, int) - other).max(axis=2)
    assert apart.mean() < 0.3
    assert (apart > 32).mean() < 0.001
    assert np.std(other) > 20


def pictures_in(path, ticks):
    with Match.open(Replay(path)).playback() as playback:
        return [playback.seek(tick) or playback.game.picture() for tick in ticks]


@pytest.mark.parametrize("name", ["baked", "recorded"])
def test_a_still_is_the_games_own_to_the_eye(fair, name):
    assert_alike(rk.image(getattr(fair, name), at=1.43, **STILL), fair.still)


def test_so_is_one_of_every_effect_on_a_terrain():
    script = {"shots": [{"fixed": {"position": [14, 12, 22], "look_at": [0, 2, 0]}}]}
    record("show.rkr", Showcase, 22, bake=True)
    live, baked = (rk.image("show.rkr", at=2.05, sim=sim, camera=script, size="160x90") for sim in (Showcase, None))
    assert_alike(baked, np.asarray(live))


def test_it_sounds_the_same_and_says_that_it_used_the_bake(fair, cli):
    Path("still.yaml").write_text("shots: [{from: 1, duration: 1s, fixed: {position: [5, -7, 4], look_at: [0, 0, 1]}}]")
    baked = cli("render", fair.baked, "--camera", "still.yaml", "-o", "baked.wav")
    make_art()
    live = cli("render", fair.baked, "--camera", "still.yaml", "-o", "live.wav", "--sim", "fairs:Fair")
    assert (baked.exit_code, baked.stderr.count(SAYS_SO), live.exit_code, SAYS_SO in live.stderr) == (0, 1, 0, False)
    sound, wanted = media.samples("baked.wav"), media.samples("live.wav")
    assert np.std(sound - wanted) < 0.01 * np.std(wanted)
    assert np.abs(wanted).max() > 0.05


def test_workers_need_no_game_either(cli):
    record("swatches.rkr", Swatches, 9, bake=True)
    result = cli("render", "swatches.rkr", "-o", "film.mp4", *TINY, "--no-hud", "--jobs", 2, "--chunk", 0.5)
    assert result.exit_code == 0
    assert media.frames("film.mp4")[:, -2, -2, 0] == pytest.approx([0, 90], abs=6)


def test_a_table_is_the_games_own_and_fields_need_the_game(fair, cli):
    assert SAYS_SO in cli("table", fair.recorded, "-o", "baked.jsonl").stderr
    cli("table", fair.plain, "-o", "live.jsonl", "--sim", "fairs:Fair")
    assert Path("baked.jsonl").read_text() == Path("live.jsonl").read_text()
    assert '"mood": "wild", "thought": "plan 3"' in Path("baked.jsonl").read_text()
    refused = cli("table", fair.recorded, "-o", "fields.csv", "--field", "total")
    assert (refused.exit_code, "baked scenes do not hold the fields" in refused.stderr) == (4, True)


def test_the_director_camera_check_and_compare_need_no_game(fair, cli):
    for words in (
        ["direct", fair.baked, "-o", "cut.yaml"],
        ["camera", "check", "cut.yaml", "--replay", fair.baked],
        ["compare", fair.baked, fair.recorded, "-o", "both.mp4", "--to", 1, *TINY, "--size", "64x36", "--chunk", 0],
    ):
        result = cli(*words)
        assert (result.exit_code, f"baked.rkr: {SAYS_SO}" in result.stderr) == (0, True), result.stderr
    assert len(media.frames("both.mp4")) == 2


def test_it_still_verifies_against_its_game_and_says_what_it_holds(fair, cli):
    assert [rk.verify(path, Fair).ticks for path in (fair.baked, fair.recorded)] == [35, 35]
    assert rk.verify(fair.baked, type("Other", (Fair,), {"step": lambda *_: None})).status == "diverged"
    assert "36 of 36 scenes" in cli("info", fair.baked).stdout
    assert cli("dump", fair.recorded).stdout.count('"scenes"') == 5


def test_fog_plays_the_game_and_says_why_if_that_is_absent(cli):
    record("maze.rkr", Maze, 4, bake=True)
    refused = cli("still", "maze.rkr", "--view", 0, "--at", 0, "-o", "maze.png")
    assert (refused.exit_code, "baked scenes do not hold fog of war" in refused.stderr) == (4, True)


def test_the_window_shows_a_bake_and_turns_to_the_game_for_a_script_with_fog(monkeypatch):
    record("maze.rkr", Maze, 4, bake=True)
    monkeypatch.setattr("replaykit.player.background_worker.BackgroundWorker.answer", lambda *_: None)
    with ExitStack() as resources:
        hand = Hand(resources, "maze.rkr", None, camera="fog.yaml", at=0.2, quality="draft")
        view = hand.session.view
        hand.until(lambda: hand.session.pixels is not None)
        assert (view.viewport.frame.actors.ids.tolist(), SAYS_SO in hand.lines[0]) == ([0, 7], True)
        Path("fog.yaml").write_text("shots: [{view: 0, fixed: {position: [0, 30, 20], look_at: [0, 0, 0]}}]")
        hand.until(lambda: hand.session.editor.fault)
        assert "baked scenes do not hold fog of war" in hand.lines[-1]

        monkeypatch.setattr("replaykit.replay.building.installed", {"maze": Maze}.get)
        Path("fog.yaml").write_text(Path("fog.yaml").read_text() + "\n")
        hand.until(lambda: view.script)
        hand.press("c")
        hand.until(lambda: view.viewer == 0)
        assert view.viewport.frame.actors.ids.tolist() == [0]


def test_the_window_waits_for_the_first_scenes_of_a_recording(cli, monkeypatch):
    def add_a_tick(*_):
        recorder.add(rk.Actors("box", [0], [(0, 0, 0)]))
        return True

    def stop(_, session):
        shown.append(session.view.match.info.ticks)
        session.over = True

    shown = []
    monkeypatch.setattr("replaykit.player.window.Window.wait", add_a_tick)
    monkeypatch.setattr("replaykit.player.window.Window.show", stop)
    with rk.SceneRecorder("growing.rkr", 10) as recorder:
        add_a_tick()
        assert (cli("play", "growing.rkr").exit_code, shown) == (0, [9])


def test_small_pictures_come_back_exactly_even_when_their_size_changes():
    class Growing(Swatches):
        def picture(self):
            return super().picture()[: 89 if self.tick < 4 else 1, ::-1]

    record("pictures.rkr", Growing, 6, bake=True)
    with rk.Playback("pictures.rkr", Growing) as live:
        wanted = [live.sim.picture() for _ in live]
    assert [each.tolist() for each in pictures_in("pictures.rkr", range(7))] == [each.tolist() for each in wanted]


def test_large_pictures_are_near_and_small_as_video():
    rows, columns = np.mgrid[:420, :420]
    given = [np.dstack([rows // 2, columns // 2, (rows + 5 * tick) // 40 % 2 * 200]).astype("u1") for tick in range(4)]
    with rk.SceneRecorder("large.rkr", 10) as recorder:
        for picture in given:
            recorder.add(picture=picture)
    assert np.abs(np.subtract(pictures_in("large.rkr", range(4)), given, dtype=int)).mean() < 1
    assert Path("large.rkr").stat().st_size < given[0].nbytes / 20
    assert np.abs(np.asarray(rk.image("large.rkr", at=0.3, size="420x420", hud=False), int) - given[3]).mean() < 1


def test_baking_again_replaces_the_scenes_and_gives_the_same_bytes(fair, cli):
    make_art()
    for source, out in ((fair.recorded, "again.rkr"), (fair.plain, "first.rkr")):
        assert cli("bake", source, "--sim", "fairs:Fair", "-o", out).exit_code == 0
    assert Path("first.rkr").read_bytes() == fair.baked.read_bytes()
    assert Path("again.rkr").stat().st_size == pytest.approx(fair.baked.stat().st_size, abs=100)


@pytest.mark.parametrize("tolerance", [0, -1, float("nan"), float("inf")])
def test_a_tolerance_is_a_length(tolerance):
    with pytest.raises(UsageError, match="give metres above 0"):
        rk.Recorder("bad.rkr", Maze, bake=True, tolerance=tolerance)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({}, "has nothing to film"),
        ({"scene": lambda _: [rk.Actors("teapot", [0], [(0, 0, 0)])]}, "no model 'teapot'"),
        ({"scene": lambda _: [rk.Actors("box", [0], [(0, 0, 0)], names="a" * 201)]}, "201 characters in a name"),
        ({"picture": lambda _: np.zeros((1, 20_000, 3), "u1")}, "20,000 by 1, which is too large"),
        ({"scene": list, "stage": lambda _: rk.Stage(cues={"a": rk.CueStyle(sound=[9.0])})}, "samples from -1 to 1"),
    ],
)
def test_what_could_not_be_filmed_is_refused_before_there_is_a_file(methods, message):
    with pytest.raises(ContractError, match=message):
        rk.Recorder("bad.rkr", type("Bad", (Restorable,), methods), bake=True)
    assert not Path("bad.rkr").exists()


def test_bake_refuses_a_match_that_no_longer_plays_as_recorded(cli):
    record("old.rkr", Swatches, 60)
    result = cli("bake", "old.rkr", "--sim", "games:Smudged", "-o", "new.rkr")
    assert (result.exit_code, "diverged at tick 57" in result.stderr, Path("new.rkr").exists()) == (1, True, False)


def test_a_crash_loses_under_a_second_of_scenes():
    with rk.Recorder("live.rkr", Maze, bake=True) as recorder:
        for _ in range(28):
            recorder.step()
        shutil.copy("live.rkr", "crash.rkr")
    with pytest.warns(rk.ReplaykitWarning, match="cut short"):
        assert Match.open(Replay("crash.rkr")).info.ticks == 19
    assert Match.open(Replay("live.rkr")).info.ticks == 28
