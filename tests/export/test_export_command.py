"""What `export` holds, says and refuses."""

import re
import subprocess
import sys
from pathlib import Path

import moderngl
import numpy as np
import pytest

import replaykit as rk
from exported import recorded, staged
from games import Maze, Swatches
from pictures import looking
from replaykit.export.choice import MAX_ACTORS
from replaykit.film.inputs import FilmInputs

COURIER = Path(__file__).parents[2] / "examples/courier"
AHEAD = looking((0, 0, 0), (0, 0, -1))


@pytest.fixture
def four():
    """Di is behind the camera. Ann is the nearest, and only her head shows."""
    places, names = [(0, -2, -3), (0, 0, -9), (0, 0, -6), (0, 0, 2.5)], ["Ann", "Bo", "Cy", "Di"]
    actors = rk.Actors("figure", range(4), places, teams=[0, 0, 1, 1], names=names, scales=2)
    return staged(lambda tick: [actors], teams=["Red", "Blue"], floor="none", sky="studio")


def left_out(result):
    return set(re.search(r"out.glb leaves out (.*)", result.said)[1].split(", "))


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--team blue", "Cy Di"),
        ("--team 0 --unit 3", "Ann Bo Di"),
        ("--unit bo --unit Cy", "Bo Cy"),
        ("--nearest 2", "Ann Cy"),
        ("--nearest 1 --team Blue", "Cy"),
    ],
)
def test_fewer_actors_can_be_chosen(export, four, flags, names):
    assert export(four, [AHEAD], *flags.split()).actors == names.split()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--team Blu", "did you mean 'blue'"),
        ("--team 5", "--team 5: there is no such actor"),
        ("--unit Bo --unit Anne", "--unit Anne: there is no such actor in the frames to export; did you mean 'Ann'"),
        ("--nearest 0", "give from 1 to 10,000"),
        ("-o out.gltf", "end its name with .glb"),
        ("-o nowhere/out.glb", "there is no folder"),
        ("--from 1 --to 1", "there is no frame"),
        ("--fps 1000 --to end", "the limit is 100,000"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(attempt, four, flags, message):
    result = attempt(four, [AHEAD, {"duration": 200, "card": "black"}], "--to", 1, *flags.split())
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not list(Path().glob("*out*"))


def test_the_nearest_include_actors_that_last_one_frame(export):
    replay = staged(lambda tick: [rk.Actors("box", [tick], [(0, 0, -5)])])
    assert len(export(replay, [AHEAD], "--to", 1, "--nearest", 50).actors) == 10


def test_a_close_shot_leaves_some_of_the_nearest_to_a_wide_one(export, four):
    shots = [{"duration": 0.2, **view} for view in (AHEAD, looking((0, 0, 40), (0, 0, 0)))]
    assert export(four, shots, "--nearest", 2).actors == ["Ann", "Di"]


def test_the_nearest_stay_near_and_do_not_only_pass_by(export):
    replay = staged(lambda tick: [rk.Actors("box", [0, 1], [(20 * tick, 0, -3), (0, 0, -5)])])
    assert export(replay, [AHEAD], "--to", 1, "--nearest", 1).actors == ["box 1"]


def test_a_crowd_is_refused_before_the_film_is_planned(attempt, export, monkeypatch):
    crowd = rk.Actors("box", range(MAX_ACTORS + 1), np.zeros((MAX_ACTORS + 1, 3)))
    replay = staged(lambda tick: [crowd], 2)
    assert export(replay, [AHEAD], "--unit", 5).actors == ["box 5"]
    monkeypatch.delattr(FilmInputs, "plan")
    result = attempt(replay, None)
    assert result.exit_code == 2
    assert re.search(r"10,001 actors.*the limit is 10,000.*--nearest.*--team.*--unit", result.stderr)
    assert f"up to {MAX_ACTORS:,} actors" in attempt(replay, None, "--help").stdout


def test_actors_that_are_born_later_count_too(attempt):
    replay = staged(lambda tick: [rk.Actors("box", 6000 * tick + np.arange(6000), np.zeros((6000, 3)))], 3)
    assert "at least 12,000 actors" in attempt(replay, [AHEAD]).stderr


def test_a_game_that_draws_itself_is_refused(attempt, replay_of):
    result = attempt(replay_of(Swatches), None, sim="games:Swatches")
    assert (result.exit_code, "no 3D scene to export" in result.stderr) == (2, True)


def test_only_what_the_film_has_is_said_to_be_left_out(export):
    def scene(tick):
        return [rk.Actors("box", [0], [(0, 0, -5)]), rk.Labels(["hi"], [(0, 0, -5)], layer="notes")]

    replay = staged(scene, sky="studio")
    plain = {"duration": 1, "hud": False, "hide": ["notes"], **AHEAD}
    busy = {"duration": 1, "title": "Hi", "trails": True, "ghosts": [str(recorded("b.rkr"))], "transition": "dissolve"}
    busy |= {"split": [{}, {}], "overlays": [{"text": "Hi"}], "look": "dusk"}
    assert "leaves out" not in export(replay, [plain, busy], "--to", 1).said
    assert left_out(export(replay, [plain, busy])) == {
        *("labels", "titles", "trails", "ghosts", "overlays", "the scores and the clock"),
        *("all but the first pane of a split screen", "looks and backgrounds after the first"),
        "dissolves and fades (they become cuts)",
    }


def test_a_view_holds_only_what_its_player_sees(export, replay_of):
    shots = [{"duration": 0.2, **AHEAD}]
    whole, seen = (export(replay_of(Maze), shots, *flags, sim="games:Maze") for flags in ([], ["--view", 0]))
    assert set() < set(seen.actors) < set(whole.actors)
    assert left_out(seen) - left_out(whole) == {"the fog on the ground"}


def test_a_bake_exports_with_no_game(export, cli):
    sim, shots = f"{COURIER / 'courier.py'}:Courier", [{"from": 1, "duration": 2, "chase": {"unit": "Pip"}}]
    assert cli("record", "-o", "run.rkr", "--sim", sim, "--players", 1, "--duration", 3).exit_code == 0
    assert cli("bake", "run.rkr", "-o", "baked.rkr", "--sim", sim).exit_code == 0
    live, baked = export("run.rkr", shots, sim=sim), export("baked.rkr", shots, sim=None)
    assert baked.actors == live.actors
    assert baked.matrix("Pip", 1.5) == pytest.approx(live.matrix("Pip", 1.5), abs=0.01)
    assert {"effects", "sound"} <= left_out(baked)


def test_the_director_cuts_an_export_that_has_no_script_with_no_gl(export, four, monkeypatch):
    monkeypatch.delattr(moderngl, "create_context")
    monkeypatch.delattr(moderngl, "create_standalone_context")
    result = export(four, None)
    assert result.camera(1).frames([(0, 0, -6)], 16 / 9).all()


def test_the_script_beside_it_says_how_it_is_run(export, four):
    assert "blender --python out.glb.py" in export(four, [AHEAD]).said
    done = subprocess.run([sys.executable, "out.glb.py"], capture_output=True, text=True)
    assert done.stderr.startswith("Blender runs this file")


def test_an_edited_script_is_kept(export, four):
    export(four, [AHEAD])
    assert "was not replaced" not in export(four, [AHEAD]).said
    Path("out.glb.py").write_text("# mine")
    assert "out.glb.py differs from the script" in export(four, [AHEAD]).said
    assert Path("out.glb.py").read_text() == "# mine"


@pytest.mark.parametrize("background", ["red", "transparent"])
def test_a_background_reaches_blenders_script(export, background):
    result = export(staged(lambda tick: [], floor=-1), [{"background": background, **AHEAD}])
    settings = result.json["scenes"][0]["extras"]["replaykit"]
    assert settings["transparent"] == (background == "transparent")
    assert settings["transparent"] or settings["sky_color"][0] > 5 * settings["sky_color"][1]
    assert result.nodes[result.number("Floor")]["extras"] == {"shows_only_shadows": True}
