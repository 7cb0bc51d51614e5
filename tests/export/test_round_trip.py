"""replaykit's own loader and renderer play an export back to the picture of the match."""

from dataclasses import replace

import numpy as np
import pytest

import replaykit as rk
from artwork import CUBE, CUBE_FACES, QUARTERS, SQUARE_UVS, Gltf, arm, paint
from exported import SIM, staged
from pictures import frame_at, frames, looking
from replaykit.assets.geometry import face_normals
from replaykit.assets.gltf.meshes import read_gltf
from replaykit.assets.models import triangle_colors
from replaykit.assets.stage import load_stage
from replaykit.export import ground
from replaykit.rendering.layers import Exposure
from replaykit.rendering.renderer import Renderer
from replaykit.scene.actors import ActorTable
from replaykit.scene.frame import Frame
from replaykit.scene.skeleton import playing

SIZE = (320, 180)


def models():
    """Return a skin below a node that shears it, a morph on a moving node, and a sign with a WebP texture."""
    bender = arm(paint(1, 1, 1, name="team")).clip("lean", 2, "rotation", [0], [(0, 0, -0.3, 0.95)])
    bender["nodes"][0] |= {"children": [1, 4], "scale": [1.3, 0.9, 1]}
    bender["nodes"].append({"children": [2], "rotation": [0, 0, 0.2, 0.98]})
    blob = Gltf(paint(0.1, 0.6, 0.2), CUBE, CUBE_FACES)
    blob.primitive["targets"] = [{"POSITION": blob.accessor(CUBE * np.float32([0, 1.5, 0]))}]
    blob.clip("swell", 0, "weights", [0, 2], [0, 1]).clip("rise", 0, "translation", [0, 2], [(0, 0, 0), (0, 2, 0)])
    sign = Gltf(paint(texture=True, unlit=True, doubleSided=True), TEXCOORD_0=SQUARE_UVS).texture(QUARTERS, "WEBP")
    return {name: each.save(f"{name}.glb") for name, each in {"bender": bender, "blob": blob, "sign": sign}.items()}


def parade(up):
    def turned(*rows):
        return np.array(rows)[:, [2, 0, 1] if up == "z" else [0, 1, 2]]

    def scene(tick):
        clip, turn = "bend" if tick < 10 else "lean", tick / 10
        return [
            rk.Actors(
                "bender", [0, 1], turned((-4, 0, 0), (-1.5, 0, 0)), teams=[0, 1], clips=[clip, ""], headings=turn
            ),
            rk.Actors("blob", [2, 3], turned((1, 1, 0), (2.5, 0.5, 0)), clips=["swell", "rise"]),
            rk.Actors("figure", [4], turned((4.5, 0, 0)), scales=2.5, phases=tick / 7, teams=2, headings=1.4),
            rk.Actors(
                "capsule", [5], turned((0, 4, 0)), scales=turned((1, 1 + turn, 1)), rotations=[(1, 1, 1, 3)], teams=4
            ),
            rk.Actors("box", [6], turned((3, 4, 0)), colors=(0, 0, 1), opacities=0.5),
            rk.Actors("cone" if tick < 10 else "cylinder", [7], turned((5, 4, 0)), teams=0),
            *[rk.Actors("sphere", [8], turned((-2, 4, 0)), teams=6)] * (tick > 5),
        ]

    scenery = [rk.Actors("sign", [0], turned((-4.5, 4, 0))), rk.Actors("blob", [0], turned((-6, 1, 0)), clips="rise")]
    origin, *eyes = turned((0, 2.2, 0), (0, 3, 11), (4, 5, 9)).tolist()
    shots = [{"duration": 1, **looking(eyes[0], origin)}, {"from": 0.9, "speed": 0.25, "duration": 2, "roll": 8}]
    shots[1] |= looking(eyes[1], origin, 55)
    return staged(scene, models=models(), scenery=scenery, up=up, sky="studio", floor="none"), shots


def loaded(result):
    mesh, left_out = read_gltf(result.path, result.path.read_bytes())
    assert set(left_out) <= {"KHR_lights_punctual", "KHR_animation_pointer"}
    return mesh


def played_back(result, replay, times):
    """Draw the whole export as one actor, through the export's camera and under its sun."""
    sun = result.matrix("Sun", 0)[:3, 2]
    stage = load_stage(rk.Stage(models={"all": loaded(result)}, sky="studio", floor="none", sun=sun))
    world = replace(frame_at(replay, SIM, 0).world, stage=stage)
    with Renderer(SIZE, "draft") as renderer:
        for time in times:
            actors = ActorTable.of([rk.Actors("all", [0], [(0, 0, 0)], clips="Film", clip_times=time)], stage)
            yield renderer.draw([Exposure(Frame(0, world, actors), result.camera(time))])().color[..., :3].astype(int)


@pytest.mark.parametrize("up", ["y", "z"])
def test_an_export_plays_back_to_the_same_picture(export, up):
    replay, shots = parade(up)
    times = [0.3, 0.9, 1.7, 2.6]  # at the third, one clip is fading into another
    originals = frames(replay, SIM, shots, times, quality="draft", fps=10)
    for original, copy in zip(originals, played_back(export(replay, shots), replay, times), strict=True):
        covered = (np.abs(original - original[0, 0]).max(axis=2) > 40).sum()
        assert covered > 3000
        assert (np.abs(original - copy).max(axis=2) > 40).sum() < 0.006 * covered


def ground_of(result, name):
    primitives = result.json["meshes"][result.nodes[result.number(name)]["mesh"]]["primitives"]
    return [{name: result.file.array(number) for name, number in each["attributes"].items()} for each in primitives]


@pytest.mark.parametrize("side", [9, 301], ids=["faceted", "large"])
def test_a_terrain_keeps_its_heights_and_colours_beside_its_sea(export, side, monkeypatch):
    monkeypatch.setattr(ground, "MAX_TERRAIN_CELLS", 50)
    heights = np.add.outer(np.linspace(0, 8, side), np.linspace(-4, 0, side))
    terrain = rk.Terrain(heights, 80 / (side - 1), colors=np.broadcast_to((1.0, 0.5, 0.0), (side, side, 3)))
    replay = staged(lambda tick: [], terrain=terrain, sea_level=1, floor="none")
    result = export(replay, [looking((0, 50, 90), (0, 0, 0))])
    (land,), (sea,) = ground_of(result, "Terrain"), ground_of(result, "Sea")
    x, y, z = land["POSITION"].T
    assert y == pytest.approx(2 + z / 10 + x / 20, abs=1e-4)
    assert [x.max(), z.max(), *set(sea["POSITION"][:, 1])] == pytest.approx([40, 40, 1])
    part = next(part for part in loaded(result).parts if part.material.roughness == 1)
    assert triangle_colors(part).mean(axis=0) == pytest.approx([1, 0.214, 0, 1], abs=0.01)
    assert (face_normals(part.vertices["vertex"][part.triangles])[:, 1] > 0).all()
    assert ("the terrain's detail" in result.said) == (side == 301)


def test_a_floors_texture_lies_as_it_does_in_the_game(export):
    actor = rk.Actors("box", [0], [(0, 3, 0)])
    result = export(staged(lambda tick: [actor], floor=2, floor_texture=QUARTERS, floor_tile=(2, 4)), [{}])
    (floor,) = ground_of(result, "Floor")
    assert floor["TEXCOORD_0"] == pytest.approx(floor["POSITION"][:, ::2] / (2, 4))
    assert floor["POSITION"][:, 1] == pytest.approx(1.995, abs=0.004)


def test_art_that_replaykit_forgives_is_mended_for_the_validator(export):
    sloppy = arm(paint(2, 0, 0, emissiveFactor=[3, 0, 0], normalTexture={"index": 0, "texCoord": 1}))
    columns = {
        "NORMAL": np.float32([(0, 0, 0), *[(0, 5, 0)] * 35]),
        "TEXCOORD_1": np.zeros((36, 2), "f4"),
        "JOINTS_0": np.tile(np.uint8([1, 1, 0, 0]), (36, 1)),
    }
    sloppy.texture(QUARTERS).primitive["attributes"] |= {name: sloppy.accessor(rows) for name, rows in columns.items()}
    actor = rk.Actors("it", [0], [(0, 0, 0)], clips="bend", scales=(-1, 1, 1))
    result = export(staged(lambda tick: [actor], models={"it": sloppy.save()}, floor="none"), [{}])
    mesh = loaded(result)
    (part,) = mesh.parts
    tip = part.posed(mesh.skeleton.poses(playing(np.array([0]), np.array([1.0]))))[:, 0].max()
    assert (tip, part.material.emissive) == (pytest.approx(1, abs=0.01), (3, 0, 0))
