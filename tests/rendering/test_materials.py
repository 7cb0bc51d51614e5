"""What each part of a material does to the picture."""

import math

import numpy as np
import pytest
from PIL import Image

import replaykit as rk
from artwork import (
    CUBE,
    CUBE_FACES,
    DATA,
    QUARTERS,
    SQUARE,
    SQUARE_FACES,
    SQUARE_UVS,
    Gltf,
    arm,
    at,
    drawn,
    frames_of,
    needs_data,
    paint,
    portrait,
    reds,
    seen_from,
)
from replaykit.assets.primitives import ball

NAMES = {(255, 0, 0): "r", (0, 255, 0): "g", (0, 0, 255): "b", (255, 255, 0): "y"}
FACING = np.tile(np.float32([0, 0, 1]), (4, 1))
BEHIND = seen_from((0, 0, -3))


def swatches(picture):
    """Name the colours in the middles of a four by four grid, row by row."""
    return " ".join("".join(NAMES.get(tuple(pixel), "?") for pixel in row) for row in picture[8::16, 8::16].tolist())


def unlit(uvs=SQUARE_UVS, reference=True, **sampler):
    return Gltf(paint(texture=reference, unlit=True), TEXCOORD_0=uvs, TEXCOORD_1=1 - uvs).texture(QUARTERS, **sampler)


def transformed(**change):
    return unlit(reference={"extensions": {"KHR_texture_transform": change}})


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (unlit, "rrgg rrgg bbyy bbyy"),
        (lambda: unlit(2 * SQUARE_UVS), "rgrg byby rgrg byby"),
        (lambda: unlit(2 * SQUARE_UVS, wrapS=33071), "rggg byyy rggg byyy"),
        (lambda: unlit(2 * SQUARE_UVS, wrapT=33648), "rgrg byby byby rgrg"),
        (lambda: unlit(reference={"texCoord": 1}), "yybb yybb ggrr ggrr"),
        (lambda: transformed(offset=[0.5, 0], scale=[1, 0.5]), "ggrr ggrr ggrr ggrr"),
        (lambda: transformed(rotation=math.pi / 2), "bbrr bbrr yygg yygg"),
    ],
)
def test_a_texture_lies_as_its_uvs_wraps_and_transform_say(make, expected):
    assert swatches(portrait(make())) == expected


def test_an_own_models_texture_may_be_a_file_or_an_array():
    Image.fromarray(QUARTERS).save("skin.png")
    pictures = [
        portrait(rk.Model(SQUARE, SQUARE_FACES.reshape(-1, 3), uvs=SQUARE_UVS, texture=each))
        for each in ("skin.png", QUARTERS)
    ]
    assert np.array_equal(*pictures)
    assert pictures[0][[16, 16, 48], [16, 48, 16]].argmax(axis=1).tolist() == [0, 1, 2]


def test_a_distant_texture_is_its_mean_and_does_not_sparkle():
    checks = (np.indices((256, 256)).sum(axis=0) % 2 * 255)[..., None].repeat(3, axis=2)
    picture = portrait(Gltf(paint(texture=True, unlit=True), TEXCOORD_0=1.3 * SQUARE_UVS).texture(checks))
    assert np.ptp(picture) <= 2 and 120 < picture.mean() < 190


def test_the_factor_the_vertex_colours_and_the_texture_multiply_in_linear_light():
    model = Gltf(
        paint(1, 0.5, 1, texture=True, unlit=True),
        TEXCOORD_0=SQUARE_UVS,
        COLOR_0=np.tile(np.float32([0.5, 1, 1]), (4, 1)),
    )
    assert portrait(model.texture([[(255, 255, 188)]]))[32, 32] == pytest.approx([188, 188, 188], abs=1)


@pytest.mark.parametrize(("name", "channel"), [("Team.001", 2), ("teammate", 0)])
def test_a_team_material_takes_the_actors_colour(name, channel):
    assert portrait(Gltf(paint(1, 0, 0, name=name)), colors=(0, 0, 1))[32, 32].argmax() == channel


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_only_a_double_sided_face_shows_from_behind_and_there_it_is_lit_as_a_front_is(quality):
    single, double = (Gltf(paint(1, 0, 0, doubleSided=each), NORMAL=FACING) for each in (False, True))
    assert not reds(portrait(single, BEHIND, quality=quality)).any()
    turned = portrait(single, BEHIND, quality=quality, headings=math.pi)[32, 32]
    assert portrait(double, BEHIND, quality=quality)[32, 32] == pytest.approx(turned, abs=2)


def test_a_mirrored_actor_is_not_inside_out():
    model, camera = Gltf(paint(1, 0, 0), CUBE, CUBE_FACES), seen_from((1, 1, 2))
    assert np.abs(portrait(model, camera, scales=(-1, 1, 1)) - portrait(model, camera)).mean() < 0.1


@pytest.mark.parametrize(
    ("mode", "greens"),
    [
        ({}, [0, 0, 0, 0]),
        ({"alphaMode": "MASK", "alphaCutoff": 0.3}, [245, 245, 0, 0]),
        ({"alphaMode": "BLEND"}, [245, 184, 122, 0]),
    ],
)
def test_alpha_is_ignored_cut_or_blended(mode, greens):
    model = Gltf(paint(texture=True, unlit=True, **mode), TEXCOORD_0=SQUARE_UVS)
    model.texture([[(255, 0, 0, alpha) for alpha in (0, 64, 128, 255)]], magFilter=9728)
    assert portrait(model)[32, 8::16, 1] == pytest.approx(greens, abs=2)


def test_translucent_things_blend_from_far_to_near_whatever_their_models():
    models = {
        name: Gltf(paint(*color, 0.5, unlit=True, alphaMode="BLEND")).save(f"{name}.glb")
        for name, color in (("a", (1, 0, 0)), ("b", (0, 0, 1)))
    }
    panes = [rk.Actors("a", [0, 1], [(0, 0, 0), (0, 0, -0.2)]), rk.Actors("b", [2], [(0, 0, -0.1)])]
    (frame,) = frames_of(rk.Stage(models=models, sky="studio", floor="none"), panes)
    assert drawn([(frame, seen_from((0, 0, 3)))])[0][80, 80] == pytest.approx([190, 31, 94], abs=3)


def test_a_translucent_actor_shows_only_its_nearest_surface():
    nested = np.vstack([CUBE[CUBE_FACES] * 0.5, CUBE[CUBE_FACES]])
    picture = portrait(Gltf(paint(1, 0, 0, unlit=True), nested, None), opacities=0.25)
    assert picture[32, 32] == pytest.approx([247, 184, 184], abs=2)
    assert picture[32, 32].tolist() == picture[32, 20].tolist()


def mapped(role, pixels, **material):
    return Gltf(
        paint(0.5, 0.5, 0.5, **material) | {f"{role}Texture": {"index": 0}}, NORMAL=FACING, TEXCOORD_0=SQUARE_UVS
    ).texture(pixels)


@pytest.mark.parametrize(
    ("texel", "normal"), [((37, 128, 218), (-1, 0, 1)), ((128, 218, 218), (0, 1, 1)), ((128, 37, 218), (0, -1, 1))]
)
@pytest.mark.parametrize("tangents", [False, True])
def test_a_normal_map_lights_a_face_as_if_it_leant_that_way(texel, normal, tangents):
    model = mapped("normal", [[texel]])
    if tangents:
        model.primitive["attributes"]["TANGENT"] = model.accessor([(1, 0, 0, 1)] * 4)
    leaning = Gltf(paint(0.5, 0.5, 0.5), NORMAL=np.tile(np.float32(normal), (4, 1)))
    assert portrait(model)[32, 32] == pytest.approx(portrait(leaning)[32, 32], abs=3)


def test_occlusion_darkens_and_emission_adds_its_own_colour_where_its_texture_is_lit():
    halves, plain = (
        [[(0, 0, 0)] * 4 + [(255, 255, 255)] * 4],
        portrait(Gltf(paint(0.5, 0.5, 0.5), NORMAL=FACING))[32, 32],
    )
    closed, opened = portrait(mapped("occlusion", halves))[32, [16, 48]]
    assert opened == pytest.approx(plain, abs=2) and (closed < plain - 20).all()
    dark, lamp = portrait(mapped("emissive", halves, emissiveFactor=[1, 0, 0]))[32, [16, 48]]
    assert (
        dark == pytest.approx(plain, abs=2) and lamp[0] > plain[0] + 30 and lamp[1:] == pytest.approx(plain[1:], abs=2)
    )


def test_a_polished_metal_mirrors_the_sky_above_the_ground_and_its_map_can_make_it_matte():
    points = ball(3).reshape(-1, 3).astype("f4")

    def ball_of(texel):
        material = {"pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}}}
        model = Gltf(material, points, None, NORMAL=points, TEXCOORD_0=points[:, :2]).texture([[texel]])
        return portrait(model, seen_from((0, 0, 3)), sky="day")

    mirror, matte = ball_of((0, 10, 255)), ball_of((0, 255, 0))
    assert mirror[22, 32, 2] > mirror[22, 32, 0] + 80 and mirror[30, 32].sum() > mirror[35, 32].sum() + 150
    assert np.abs(matte[30, 32] - matte[35, 32]).max() < 20


@pytest.mark.parametrize("smooth", [False, True])
def test_an_own_model_is_flat_unless_it_is_smooth(smooth):
    points = ball(0).reshape(-1, 3)
    picture = portrait(
        rk.Model(points, np.arange(60).reshape(-1, 3), smooth=smooth), seen_from((0, 0, 3)), quality="standard"
    )
    assert (len(np.unique(picture[20:44, 32, 0])) > 16) == smooth


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_each_actor_is_skinned_and_morphed_in_its_own_pose(quality):
    model = arm()
    model.primitive["targets"] = [{"POSITION": model.accessor(np.tile(np.float32([0, -1, 0]), (36, 1)))}]
    model.clip("sink", 1, "weights", [0, 2], [0, 2])
    actors = rk.Actors("it", range(3), [(-2, 0, 0), (0.5, 0, 0), (2, 0, 0)], clips=[None, "BEND", "sink"], clip_times=1)
    (frame,) = frames_of(rk.Stage(models={"it": model.save()}, sky="studio", floor="none"), [actors])
    camera = seen_from((0, 0.5, 8), (0, 0.5, 0))
    (picture,) = drawn([(frame, camera)], quality=quality)
    points = [(-2, 1.8, 0), (-0.3, 1, 0), (2, -0.8, 0), (-2.8, 1, 0), (0.5, 1.8, 0), (2, 1.5, 0)]
    assert [reds(at(picture, camera, point)) for point in points] == [True] * 3 + [False] * 3


@needs_data
def test_khronoss_texture_settings_show_no_red_cross():
    picture = portrait(DATA / "gltf/TextureSettingsTest.glb", seen_from((0, -0.5, 13), (0, -0.5, 0)), (400, 400))
    assert not reds(picture).any() and reds(picture[..., [1, 0, 2]]).sum() > 2000


def test_a_squashed_bone_is_lit_as_a_squashed_node_is():
    points = ball(2).reshape(-1, 3).astype("f4")
    still, moving = (Gltf(paint(1, 0.5, 0), points, None, NORMAL=points) for _ in range(2))
    still["nodes"][0]["scale"] = moving["nodes"][0]["scale"] = [1, 0.2, 1]
    moving.clip("stay", 0, "translation", [0], [(0, 0, 0)])
    assert np.abs(portrait(still, seen_from((0, 2, 2))) - portrait(moving, seen_from((0, 2, 2)))).mean() < 0.5


def test_a_model_with_no_size_at_rest_shows_in_its_clip():
    model = Gltf(paint(1, 0, 0)).clip("pop", 0, "scale", [0], [(1, 1, 1)])
    model["nodes"][0]["scale"] = [0, 0, 0]
    assert reds(portrait(model, clips="pop", quality="standard")).all()
