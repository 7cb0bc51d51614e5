"""Every shader also compiles as GLSL ES 3.00, by Mesa's own compiler for that language."""

from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from artwork import QUARTERS, SQUARE_UVS, Gltf, arm, drawn, frames_of, paint, seen_from
from explained import Explained
from games import Showcase
from replaykit.rendering import gl_renderer, programs
from replaykit.scene.cues import BUILT_IN_CUES, cue_rows
from replaykit.scene.fog import Fog
from replaykit.scene.frame import Frame

ES = "#version 300 es\n" + "".join(
    f"precision highp {kind};\n" for kind in ("float", "int", "sampler2D", "sampler2DShadow")
)


def everything(**stage):
    roles = {f"{role}Texture": {"index": 0} for role in ("normal", "occlusion", "emissive")}
    material = paint(texture=True, alphaMode="MASK", doubleSided=True, emissiveFactor=[1, 1, 1], **roles)
    material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = {"index": 0}
    mapped = Gltf(material, TEXCOORD_0=SQUARE_UVS).texture(QUARTERS)
    morphing = arm(paint(1, 1, 1, 0.5, unlit=True, alphaMode="BLEND"))
    morphing.primitive["targets"] = [{"POSITION": 0}]
    models = {"mapped": mapped.save("a.glb"), "arm": morphing.clip("grow", 1, "weights", [0, 1], [0, 1]).save("b.glb")}
    places = np.column_stack([np.arange(2000) % 5 - 2, np.full(2000, 3), -np.arange(2000) / 3])
    crowds = [rk.Actors(name, np.arange(2000) + 2000 * n, places) for n, name in enumerate(("box", "figure", "sphere"))]
    few = [
        rk.Actors(name, [-1 - n], [(n - 1, 3, 4)], scales=1.5) for n, name in enumerate(("mapped", "arm", "capsule"))
    ]
    frame, solid = frames_of(rk.Stage(models=models, actor_size=2, **stage), crowds + few, crowds + few[::2])
    cues = [rk.Cues(kind, [(0, 3, 0)], ends=[(2, 3, 0)]) for kind in BUILT_IN_CUES]
    effects = dict(cue_rows(cues, frame.world.stage, 0, 10))
    fog = Fog.of(10, *np.ones((2, 8, 8), bool))
    return [
        (each, seen_from((0, 5, 9), (0, 3, 0)))
        for each in (Frame(0.05, frame.world, frame.actors, effects, fog), solid)
    ]


def test_every_shader_draws_the_same_as_glsl_es(monkeypatch, replay_of):
    Image.fromarray(QUARTERS[:8]).save("sky.png")
    path = str(replay_of(Explained))
    island = {"terrain": Showcase(rk.Setup(0, 2)).stage().terrain, "sea_level": 0}
    large = {"terrain": rk.Terrain(np.eye(301), 0.2), "sea_level": 0.5, "sky": "sky.png"}
    level = {"scenery": [rk.Actors("box", [0], [(0, 0, 2)], scales=5)], "sky": "studio"}
    cases = [(island, "standard"), (large, "standard"), (level, "high"), (island | {"sky": "space"}, "draft")]
    desktop = drawn(everything(**island), (160, 90))
    read, source = set(), programs._source.__wrapped__
    monkeypatch.setattr(programs, "_source", lambda name: read.add(name) or source(name))
    monkeypatch.setattr(programs, "_VERSION", ES)
    browser = [drawn(everything(**stage), (160, 90), quality) for stage, quality in cases]
    monkeypatch.setattr(gl_renderer, "is_software", lambda name: False)
    drawn(everything(), (160, 90))
    shots = [{"duration": 1, "trails": True, "ghosts": path, "split": [{}, {}]}]
    rk.image(path, at=0.5, sim=Explained, camera={"shots": shots}, size="160x90")
    assert read == {each.name for each in files("replaykit.rendering.shaders").iterdir() if each.name.endswith(".glsl")}
    assert np.abs(np.subtract(browser[0], desktop)).mean() < 0.1


def test_the_compiler_refuses_what_only_desktop_glsl_allows(monkeypatch):
    loose = "float loose = 1;\n"
    monkeypatch.setattr(programs, "_VERSION", programs._VERSION + loose)
    drawn(everything()[1:], (32, 32), "draft")
    monkeypatch.setattr(programs, "_VERSION", ES + loose)
    with pytest.raises(Exception, match="int cannot be assigned"):
        drawn(everything()[1:], (32, 32), "draft")
