"""Reading glTF: its geometry and its clips, as numbers. tests/rendering/test_materials.py looks at its materials."""

import json
import math
import sys
from contextlib import suppress
from pathlib import Path

import DracoPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import replaykit as rk
from artwork import CUBE, CUBE_FACES, DATA, QUARTERS, SQUARE, SQUARE_UVS, Gltf, arm, mesh_in, needs_data, paint
from replaykit.assets.geometry import face_normals
from replaykit.scene.skeleton import playing


def corners(mesh, clip=-1, time=0.0):
    poses = mesh.skeleton and mesh.skeleton.poses(playing(np.array([clip]), np.array([time])))
    return np.concatenate([part.posed(poses)[part.triangles] for part in mesh.parts])


def volume(mesh):
    """It is negative for a solid that is inside out."""
    return np.linalg.det(corners(mesh)).sum() / 6


def cube(**attributes):
    return Gltf(paint(1, 0, 0), CUBE, CUBE_FACES, **attributes)


def test_nodes_scale_then_rotate_then_move_their_children_and_only_the_default_scene_is_drawn():
    model = cube()
    matrix = np.diag([2.0, 1, 1, 1])
    matrix[:3, 3] = 3, 0, 0
    turned = {"translation": [0, 0, 10], "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [1, 4, 1], "children": [1]}
    model["nodes"] = [{"mesh": 0}, {"mesh": 0, "matrix": matrix.T.ravel().tolist()}, turned]
    model.update(scenes=[{"nodes": [0]}, {"nodes": [2]}], scene=1)
    assert np.array(model.mesh().bounds) == pytest.approx(np.array([(-2, 2, 9.5), (2, 4, 10.5)]), abs=1e-5)


def test_a_mirrored_node_is_not_inside_out_and_a_stretched_one_has_true_normals():
    model = cube(NORMAL=CUBE / math.sqrt(0.75))
    model["nodes"][0]["scale"] = [-4, 1, 1]
    mesh = model.mesh()
    vertices = mesh.parts[0].vertices
    assert volume(mesh) == pytest.approx(4)
    assert vertices["normal"] / np.abs(vertices["normal"][:, 1:2]) == pytest.approx(
        np.sign(vertices["vertex"]) * (0.25, 1, 1)
    )


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_triangles_strips_and_fans_need_no_indices(mode, order):
    model = Gltf(None, SQUARE[order], None)
    model.primitive["mode"] = mode
    assert face_normals(corners(model.mesh())).tolist() == [[0, 0, 4]] * 2


def test_accessors_may_be_interleaved_normalised_and_sparse():
    rows = np.zeros((8, 8), "i2")
    rows[:, 4:7] = np.sign(CUBE) * 32767
    model = Gltf(None, rows[:, :3].copy(), CUBE_FACES)
    model["bufferViews"][view := model.view(rows.tobytes())]["byteStride"] = 16
    places, values = model.view(np.uint8([7]).tobytes()), model.view(np.int16([0, 0, 0]).tobytes())
    sparse = {"count": 1, "indices": {"bufferView": places, "componentType": 5121}, "values": {"bufferView": values}}
    model["accessors"][0].update(bufferView=view, byteOffset=8, normalized=True, sparse=sparse)
    assert sorted(model.mesh().positions().tolist()) == sorted([*(2 * CUBE[:7]).tolist(), [0, 0, 0]])


def test_instances_are_all_drawn_and_a_hidden_node_is_not():
    model = cube()
    places = {"TRANSLATION": model.accessor([(0, 0, 0), (5, 0, 0), (0, 7, 0)])}
    model["nodes"] = [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": places}}, "children": [1]}]
    model["nodes"].append(
        {"mesh": 0, "translation": [0, 0, 9], "extensions": {"KHR_node_visibility": {"visible": False}}}
    )
    assert (model.mesh().triangle_count, model.mesh().bounds.high.tolist()) == (36, [5.5, 7.5, 0.5])


def draco_cube():
    model = cube(COLOR_0=np.zeros((8, 4), "u1"))
    data = DracoPy.encode(CUBE, CUBE_FACES.reshape(-1, 3), generic_attributes={5: np.full((8, 4), 51, "u1")})
    numbers = {"POSITION": DracoPy.decode(data).get_attribute_by_type(0)["unique_id"], "COLOR_0": 5}
    for accessor in model["accessors"]:
        del accessor["bufferView"]
    model["accessors"][1]["normalized"], model["extensionsRequired"] = True, ["KHR_draco_mesh_compression"]
    model.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": model.view(data), "attributes": numbers}
    }
    return model


def test_draco_is_unpacked_or_its_extra_is_named(monkeypatch):
    mesh = draco_cube().mesh()
    assert volume(mesh) == pytest.approx(1, abs=0.01)
    assert mesh.parts[0].vertices["paint"][0] == pytest.approx([0.2, 0, 0, 0.2])
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    with pytest.raises(rk.ReplaykitError, match=r"model.glb: it is compressed by Draco; .* extra `gltf`"):
        draco_cube().mesh()


def test_meshoptimizers_buffers_are_unpacked():
    import meshoptimizer  # here, since it has no wheel for Windows, and the other tests can do without

    model = cube()
    # An exponent of -1 in the top byte, and a mantissa of 1 or -1.
    packed = (np.sign(CUBE).astype("i4") & 0xFFFFFF).astype("u4") | 0xFF000000
    ways = [
        (
            meshoptimizer.encode_vertex_buffer(packed),
            {"mode": "ATTRIBUTES", "filter": "EXPONENTIAL", "count": 8, "byteStride": 12},
        ),
        (
            meshoptimizer.encode_index_buffer(CUBE_FACES.astype("u4"), 36, 8),
            {"mode": "TRIANGLES", "count": 36, "byteStride": 2},
        ),
    ]
    for view, (data, way) in zip(model["bufferViews"][:2], ways, strict=True):
        view.update(buffer=9, extensions={"EXT_meshopt_compression": model["bufferViews"][model.view(data)] | way})
    assert volume(model.mesh()) == pytest.approx(1)


def test_a_skin_follows_its_joints_and_not_its_own_node():
    mesh = arm().mesh()
    assert np.array(mesh.bounds) == pytest.approx(np.array([(-0.2, 0, -0.2), (0.2, 2, 0.2)]))
    for time, angle in ((0.5, 45), (1, 90), (2.5, 45), (-0.5, 45), (0.2, 18)):
        tip = corners(mesh, 0, time)[-2:].reshape(-1, 3)[[0, 2]].mean(axis=0)
        assert tip == pytest.approx([-math.sin(math.radians(angle)), 1 + math.cos(math.radians(angle)), 0], abs=2e-3)
    assert mesh.moving_bounds.low[0] < -1


def test_a_skin_with_no_clip_is_posed_once():
    model = arm()
    del model["animations"]
    model["nodes"][3]["rotation"] = [0, 0, 0.5**0.5, 0.5**0.5]
    assert model.mesh().skeleton is None
    assert corners(model.mesh()) == pytest.approx(corners(arm().mesh(), 0, 1), abs=1e-5)


def test_a_vertex_may_follow_eight_joints():
    sets = {f"JOINTS_{n}": np.tile(np.arange(4, dtype="u1") + 4 * n, (8, 1)) for n in (0, 1)}
    model = cube(**sets, WEIGHTS_0=np.full((8, 4), 0.1, "f4"), WEIGHTS_1=np.full((8, 4), 0.15, "f4"))
    model["nodes"] = [{"mesh": 0, "skin": 0}, *({} for _ in range(8))]
    model["skins"] = [{"joints": list(range(1, 9))}]
    mesh = model.clip("lift", 1, "translation", [0, 2], [(0, 0, 0), (0, 20, 0)]).mesh()
    assert corners(mesh, 0, 1)[..., 1].max() == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("interpolation", "values", "expected"),
    [
        ("LINEAR", [0, 4, 8], [0, 1, 3.96, 4, 6]),
        ("STEP", [0, 4, 8], [0, 0, 0, 4, 4]),
        ("CUBICSPLINE", [0, 0, 16, 0, 4, 0, 0, 8, 0], [0, 2.875, 4, 4, 6]),
    ],
)
def test_a_node_moves_by_each_interpolation(interpolation, values, expected):
    mesh = (
        cube().clip("go", 0, "translation", [0, 1, 2], np.outer(values, (1, 0, 0)).astype("f4"), interpolation).mesh()
    )
    places = [corners(mesh, 0, time)[..., 0].min() + 0.5 for time in (0, 0.25, 0.99, 1, 1.5)]
    assert places == pytest.approx(expected, abs=0.03)


def test_morph_targets_have_weights_of_their_own_and_from_clips():
    model = cube()
    model.primitive["targets"] = [{"POSITION": model.accessor(CUBE * np.float32(way))} for way in np.eye(3)[:2]]
    model["meshes"][0]["weights"] = [1, 0]
    assert model.mesh().bounds.sides.tolist() == [2, 1, 1]
    mesh = model.clip("grow", 0, "weights", [0, 2], [0, 0, 2, 6]).mesh()
    assert np.ptp(corners(mesh, 0, 1).reshape(-1, 3), axis=0) == pytest.approx([2, 4, 1])
    assert mesh.bounds.sides.tolist() == [2, 1, 1]


def textured_by(uri):
    model = Gltf(paint(texture=True), TEXCOORD_0=SQUARE_UVS)
    model.update(images=[{"uri": uri}], textures=[{"source": 0}])
    return model


@pytest.mark.parametrize(
    "uri", ["Maps/red%20paint.png", "Maps/red paint.png", "maps\\Red Paint.PNG", "C:\\work\\beside.png"]
)
def test_a_texture_is_found_as_exporters_name_it(uri):
    Path("Maps").mkdir()
    for name in ("Maps/red paint.png", "beside.png"):
        Image.fromarray(QUARTERS).save(name)
    assert textured_by(uri).mesh().parts[0].material.map("color")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_may_be_saved_as_windows_does(encoding):
    text = json.dumps(json.loads(cube().save("a.gltf").read_text()), indent=1)
    Path("B.GLTF").write_text(text, encoding, newline="\r\n")
    assert volume(mesh_in("B.GLTF")) == pytest.approx(1)


def test_all_that_is_not_drawn_is_named_with_its_file_in_one_warning():
    model = textured_by("gone.png")
    model["meshes"][0]["primitives"].append(model.primitive | {"mode": 1})
    model["extensionsUsed"] = ["KHR_materials_sheen", "KHR_lights_punctual", "KHR_texture_transform"]
    with pytest.warns(rk.ReplaykitWarning) as caught:
        assert model.mesh().triangle_count == 2
    assert [str(each.message).partition("model.glb")[2] for each in caught] == [
        " is drawn without KHR_lights_punctual, KHR_materials_sheen, points and lines and the texture 'gone.png' "
        "(there is no such file)"
    ]


def changed(model, *path_and_value):
    *path, key, value = path_and_value
    item = model
    for each in path:
        item = item[each]
    item[key] = value
    return model


def doubling_tree():
    model = cube()
    model["accessors"][1]["count"] = 3_000_000
    model["nodes"] = [{"children": list(range(1, 50))}, *[{"mesh": 0}] * 49]
    return model


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: changed(cube(), "nodes", 0, "scale", [0, 0, 0]),
            "would be invisible, since its triangles have no area",
        ),
        (lambda: Gltf(paint(1, 1, 1, 0, alphaMode="BLEND")), "would be invisible, since all its materials"),
        (
            lambda: changed(cube(), "meshes", 0, "primitives", 0, "mode", 0),
            "no triangles to draw, and points and lines",
        ),
        (lambda: changed(cube(), "scenes", 0, "nodes", []), "no triangles to draw"),
        (lambda: changed(cube(), "extensionsRequired", ["EXT_new"]), "needs the extension EXT_new"),
        (lambda: changed(cube(), "asset", "version", "1.0"), "it is glTF 1.0"),
        (lambda: changed(cube(), "nodes", 0, "children", [0]), "damaged: its nodes are each other's parents"),
        (lambda: changed(cube(), "nodes", 0, "mesh", -1), r"damaged: it refers to meshes\[-1\]"),
        (lambda: changed(cube(), "accessors", 0, "count", 4), "damaged: a triangle has vertex 7 of 4"),
        (lambda: changed(cube(), "accessors", 0, "count", 900), "damaged: an array of 900 rows runs past"),
        (
            lambda: changed(cube(), "accessors", 0, {"componentType": 5126, "count": 2**40, "type": "VEC3"}),
            "an array of",
        ),
        (lambda: Gltf(None, SQUARE * np.float32("nan")), "damaged: its vertices hold NaN"),
        (doubling_tree, "a model may have at most 5,000,000"),
    ],
)
def test_a_model_that_cannot_be_drawn_is_refused_with_its_file_and_the_cause(make, message):
    with pytest.raises(rk.ReplaykitError, match=rf"model.glb.*{message}"):
        make().mesh()


def test_a_file_that_is_cut_short_anywhere_is_refused():
    data = arm().save().read_bytes()
    for length in range(0, len(data), 37):
        Path("cut.glb").write_bytes(data[:length])
        with pytest.raises(rk.ReplaykitError, match=r"cut.glb is damaged"):
            mesh_in("cut.glb")


def places_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [each for key, item in items for each in [(*path, key), *places_in(item, (*path, key))]]


@pytest.mark.filterwarnings("ignore::replaykit.ReplaykitWarning")
@settings(max_examples=400)
@given(st.data(), st.sampled_from([None, -1, 0, 1, 2, 2**40, 0.5, 1e39, "x", [], {}, [0], True]))
def test_any_one_wrong_value_gives_a_sound_mesh_or_replaykits_own_error(tmp_path_factory, data, value):
    model = arm(paint(texture=True)).texture(QUARTERS)
    changed(model, *data.draw(st.sampled_from(places_in(dict(model)))), value)
    with suppress(rk.ReplaykitError):
        assert np.isfinite(corners(mesh_in(model.save(tmp_path_factory.getbasetemp() / "wrong.glb")))).all()


@needs_data
def test_khronoss_fox_runs():
    mesh = mesh_in(DATA / "gltf/Fox.glb")
    assert [clip.name for clip in mesh.skeleton.clips] == ["Survey", "Walk", "Run"]
    assert 20 < np.abs(corners(mesh, 2, 0.1) - corners(mesh, 2, 0.5)).max() < 100


def test_a_time_that_stops_at_a_clips_length_holds_its_end():
    mesh = cube().clip("go", 0, "translation", [0, 0.7], [(0, 0, 0), (7, 0, 0)]).mesh()
    assert [corners(mesh, 0, time)[..., 0].min() + 0.5 for time in (0.7, 0.8)] == pytest.approx([7, 1], abs=1e-4)


def test_many_translucent_copies_are_one_part():
    model = Gltf(paint(1, 1, 1, 0.5, alphaMode="BLEND"))
    places = {"TRANSLATION": model.accessor(np.arange(300, dtype="f4").reshape(-1, 3))}
    model["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": places}}
    assert [len(part.triangles) for part in model.mesh().parts] == [200]
