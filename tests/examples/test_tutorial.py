import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh

import media
import replaykit as rk
from games import Restorable, record
from pictures import frames, looking, views

ROOT = Path(__file__).parents[2]
GUIDE, PONG = ((ROOT / name).read_text(encoding="utf-8") for name in ("docs/simulations.md", "examples/pong.py"))


def test_the_guides_code_runs(cli, monkeypatch):
    assert len(PONG.splitlines()) < 80
    shutil.copy(ROOT / "examples/pong.py", ".")
    monkeypatch.syspath_prepend(".")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL):
        if language == "sh":
            for line in code.splitlines():
                small = ["--size", "160x90", "--fps", "2"] * (" render " in line)
                assert cli(*line.split()[1:], *small).exit_code == 0, line
        elif code.startswith("from pong"):
            exec(code, {})
        else:
            assert "".join(code.split()) in "".join(PONG.split())
    assert media.frames("pong.mp4").std(axis=0).max() > 30 and np.abs(media.samples("pong.mp4")).max() > 0.1


def game_with(**members):
    game = type("Game", (Restorable,), members)
    return record("a.rkr", game, 120, overwrite=True), game


def test_floor_light_camera_and_sound_are_the_same_at_2_m_and_at_2_km():
    def film(span):
        def scene(self):
            turns = self.tick / 20 + np.arange(5)
            places = np.column_stack([np.sin(turns), 0 * turns, np.cos(turns)]) * span / 2
            return [rk.Actors("box", range(5), places, scales=span / 10, teams=range(5))]

        replay, game = game_with(
            scene=scene, cues=lambda self: [rk.Cues("shot", [(span / 3, 0, 0)])] * (self.tick % 9 == 0)
        )
        rk.render(replay, "a.wav", sim=game, camera="overview")
        return frames(replay, game, [{"overview": "all"}], [5])[0], media.samples("a.wav")

    (small, quiet), (large, loud) = film(2), film(2000)
    assert small.std() > 15 and np.abs(small - large).mean() < 1
    assert np.abs(quiet).max() > 0.1 and np.abs(quiet - loud).max() < 0.01


def test_a_gltf_model_keeps_its_place_and_colours_and_its_team_material_takes_the_actors():
    def box(x, **material):
        mesh = trimesh.creation.box()
        mesh.visual = trimesh.visual.TextureVisuals(material=trimesh.visual.material.PBRMaterial(**material))
        return {"geometry": mesh, "transform": trimesh.transformations.translation_matrix((x, 0.5, 0))}

    scene = trimesh.Scene()
    scene.add_geometry(**box(-1, baseColorFactor=(0, 255, 0, 255)))
    scene.add_geometry(**box(1, name="Team"))
    scene.export("pair.GLB", file_type="glb")
    replay, game = game_with(
        stage=lambda _: rk.Stage(models={"pair": "pair.GLB"}),
        scene=lambda _: [rk.Actors("pair", [0], [(0, 0, 0)], teams=0)],
    )
    (frame,) = views(replay, game, [looking((0, 0.5, 4), (0, 0.5, 0))])
    assert [frame[90, x].argmax() for x in (100, 220)] == [1, 0]


def test_a_sound_may_come_from_a_file():
    media.ffmpeg("-f", "lavfi", "-i", "sine=f=700:d=0.5:r=22050", "ping.flac")
    stage = rk.Stage(cues={"ping": rk.CueStyle(sound="ping.flac")})
    replay, game = game_with(
        stage=lambda _: stage, scene=lambda _: [], cues=lambda self: [rk.Cues("ping", [(0, 0, 0)])] * (self.tick == 2)
    )
    rk.render(replay, "a.wav", sim=game, end=1)
    assert np.abs(np.fft.rfft(media.samples("a.wav")[:, 0])).argmax() == 700


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (
            {"stage": lambda _: rk.Stage(models={"ship": "ship.glb"})},
            r"stage\(\): ship.glb: there is no such file",
        ),
        (
            {"stage": lambda _: rk.Stage(cues={"a": rk.CueStyle(sound="gone.wav")})},
            r"stage\(\): Stage.cues\['a'\].sound",
        ),
        ({"stage": lambda _: rk.Stage(sky="noon")}, r"stage\(\): Stage.sky is 'noon'"),
        ({"cues": lambda _: [rk.Cues("explode", [(0, 0, 0)])]}, r"cues\(\) at tick 1: .*did you mean 'explosion'"),
        ({"scene": lambda _: [rk.Actors("box", [0], [(0, math.nan, 0)])]}, r"scene\(\) at tick 0: .*positions has NaN"),
        ({"readouts": lambda _: {"hp": [1, 2]}}, r"readouts\(\) at tick 0 .* for 'hp'; give a number or a text"),
        (
            {"scene": None, "picture": lambda _: np.zeros((4, 4))},
            r"picture\(\) at tick 0 gave float64 of shape \(4, 4\)",
        ),
    ],
)
def test_a_mistake_in_a_plug_in_names_the_method_the_field_and_the_fix(members, message):
    replay, game = game_with(**{"scene": lambda _: [], **members})
    with pytest.raises(rk.ReplaykitError, match=message):
        rk.render(replay, "a.mp4", sim=game, size="32x32", end=0.2, quality="draft")
