import math

import numpy as np
import pytest

import replaykit as rk
from artwork import QUARTERS, SQUARE, SQUARE_FACES, SQUARE_UVS, Gltf, at, drawn, frames_of, paint, reds, seen_from
from replaykit.assets.primitives import ball
from replaykit.rendering import gl_renderer

SUN = (-1, 1, 0)
ABOVE = seen_from((1, 9, 4), (1, 0, 0))
SLAB = rk.Actors("box", [9], [(0, -0.25, 0)], scales=(12, 0.5, 12), colors=(0.8, 0.8, 0.8))


def block(x=0, y=2, number=0, **columns):
    return rk.Actors("box", [number], [(x, y, 0)], colors=(1, 0, 0), **columns)


def studio(**more):
    return rk.Stage(**{"sky": "studio", "sun": SUN, "floor": 0, "actor_size": 1, **more})


def level(picture, x, z=0, camera=ABOVE):
    return at(picture, camera, (x, 0, z))[1]


@pytest.mark.parametrize("caster", ["actor", "scenery"])
@pytest.mark.parametrize("ground", ["floor", "terrain", "large terrain", "sea", "actor", "scenery"])
def test_anything_casts_its_true_shadow_on_anything(caster, ground):
    sides = {"terrain": 9, "large terrain": 321}
    stage = (
        {"terrain": rk.Terrain(np.zeros((sides[ground],) * 2), 16 / sides[ground]), "floor": None}
        if ground in sides
        else {}
    )
    stage |= {"sea": {"sea_level": 0, "floor": None}, "actor": {"floor": -3}, "scenery": {"floor": -3}}.get(ground, {})
    things = {"actor": [], "scenery": []}
    things[caster].append(block())
    things.get(ground, []).append(SLAB)
    (frame,) = frames_of(studio(scenery=things["scenery"], **stage), things["actor"])
    (picture,) = drawn([(frame, ABOVE)], (240, 240))
    shaded = [level(picture, x, z) for x, z in ((1.2, 0), (2.8, 0), (2, 0.35))]
    assert max(shaded) < 0.9 * min(level(picture, x, z) for x, z in ((0.8, 0), (3.2, 0), (2, 0.7)))


def test_a_hills_shadow_falls_on_what_is_below_its_edge_and_not_on_what_is_above():
    heights = np.zeros((41, 41))
    heights[:, 10] = 8
    (frame,) = frames_of(studio(terrain=rk.Terrain(heights, 0.5), floor=None), [block(0, 1.5), block(0, 4, 1)])
    camera = seen_from((-3, 5, 9), (0, 3, 0))
    (picture,) = drawn([(frame, camera)], (240, 240))
    assert at(picture, camera, (0, 2, 0.2))[0] < at(picture, camera, (0, 4.5, 0.2))[0] - 25


@pytest.mark.parametrize("quality", ["standard", "high"])
def test_shadows_that_overlap_do_not_add_up(quality):
    frames = frames_of(studio(), [block()], [block(), block(-1.5, 3.5, 1)])
    one, two = drawn([(frame, ABOVE) for frame in frames], quality=quality)
    assert level(one, 2) == pytest.approx(level(two, 2), abs=1) and level(one, 2) < 200


def test_a_crowds_sketched_shadows_do_not_add_up():
    def crowd(together):
        places = np.tile([500.0, 0, 0], (400, 1))
        places[:together] = 0
        return [rk.Actors("figure", range(400), places, scales=1.8)]

    one, many = drawn([(frame, ABOVE) for frame in frames_of(studio(), crowd(1), crowd(5))])
    assert level(one, 1.1) == level(many, 1.1) < 200


@pytest.mark.parametrize("height", [0.15, 0.6, 3])
def test_a_sunlit_surface_has_no_acne_under_any_sun(height):
    (frame,) = frames_of(studio(sun=(-1, height, 0.3), floor=-3), [SLAB])
    (picture,) = drawn([(frame, seen_from((1, 2, 4)))], (320, 180))
    assert np.ptp(picture[90:, :, 1]) <= 1


def test_a_shadow_begins_where_its_caster_stands_and_the_ground_darkens_there():
    camera = seen_from((2, 3, 2), (0.5, 0, 0))
    (frame,) = frames_of(studio(floor=-3, scenery=[SLAB]), [block(0, 0.5)])
    (picture,) = drawn([(frame, camera)], (320, 320))
    foot, shade, sun = (level(picture, x, 0, camera) for x in (0.53, 1.2, 1.7))
    assert foot < shade - 15 < sun - 35


def test_shadows_stay_put_while_the_camera_slides():
    (frame,) = frames_of(studio(sun=(-0.4, 1, 0)), [block(0, 5, headings=0.4)])
    pixel, shifts = 2 * 10 * math.tan(math.radians(22.5)) / 160, range(-16, 24, 8)
    pictures = drawn([(frame, seen_from((2, 10, shift * pixel), (2, 0, shift * pixel))) for shift in shifts])
    patches = np.array([each[60 - shift : 100 - shift, 60:100] for each, shift in zip(pictures, shifts, strict=True)])
    assert np.ptp(patches[0]) > 40 and np.ptp(patches, axis=0).max() <= 2


def test_a_frame_is_the_same_whatever_the_shadow_map_held_before():
    trees = rk.Actors(
        "cone", range(25), [(x * 2.0, 1, z * 2.0) for x in range(-2, 3) for z in range(-2, 3)], scales=(1, 2, 1)
    )
    frames = frames_of(studio(scenery=[trees]), *([block(0.7 * step - 2)] for step in range(8)), [])
    views = [(frame, seen_from((0.25 * step, 5, 7))) for step, frame in enumerate(frames)]
    in_turn = drawn(views)
    for number in (3, 7, 8):
        assert np.array_equal(in_turn[number], drawn([views[number]])[0])


def test_a_caster_out_of_view_still_casts_into_it():
    (frame,) = frames_of(studio(), [block(-20, 22)])
    assert level(drawn([(frame, ABOVE)])[0], 2) < 200


def test_a_shadow_has_its_casters_holes_and_its_opacity():
    pixels = np.dstack([QUARTERS, 255 * (np.indices((16, 16))[0] < 8)])
    leaf = Gltf(paint(texture=True, alphaMode="MASK"), TEXCOORD_0=SQUARE_UVS).texture(pixels).save()
    flat = rk.Actors("leaf", [0], [(0, 2, 0)], rotations=[(-1, 0, 0, 1)])
    frames = frames_of(studio(models={"leaf": leaf}), [flat], [block()], [block(opacities=0.5)], [block(opacities=0)])
    cut, solid, half, none = drawn([(frame, ABOVE) for frame in frames], (240, 240))
    assert level(cut, 2, -0.5) == level(solid, 2) and level(cut, 2, 0.5) == level(none, 2) > 240
    assert level(half, 2) == pytest.approx((level(solid, 2) + level(none, 2)) / 2, abs=3) and not reds(none).any()


def test_high_softens_a_shadow_with_distance_and_darkens_a_corner():
    def soft_pixels(quality):
        (frame,) = frames_of(studio(), [block(-8, 10)])
        greens = drawn([(frame, ABOVE)], (240, 240), quality)[0][..., 1]
        return ((greens > 200) & (greens < 235)).sum()

    assert soft_pixels("high") > 2 * soft_pixels("standard")
    wall, camera = (
        rk.Actors("box", [0], [(0, 3, -1)], scales=(12, 6, 2), colors=(0.8, 0.8, 0.8)),
        seen_from((0, 1.5, 2)),
    )
    (frame,) = frames_of(studio(floor=-3, scenery=[SLAB, wall], sun=(0, 1, 1)), [])
    gaps = [
        level(picture, 0, 0.8, camera) - level(picture, 0, 0.03, camera)
        for quality in ("standard", "high")
        for picture in drawn([(frame, camera)], (320, 320), quality)
    ]
    assert abs(gaps[0]) <= 1 and gaps[1] > 8


@pytest.mark.parametrize("camera", [seen_from((0, 120, 1)), seen_from((40, 50, 90))])
def test_a_crowd_of_tiles_hides_nothing_that_lies_on_it(camera):
    places = (np.indices((50, 1, 50)).reshape(3, -1).T - (25, 0, 25)) * 4.0
    pieces = rk.Actors(
        "cylinder", range(9000, 9005), [(4 * x, 0.6, 1) for x in range(5)], scales=(3, 0.2, 3), colors=(1, 0, 0)
    )
    boards = [
        rk.Actors("box", range(len(some)), some, scales=(3.9, 1, 3.9), colors=(0.8, 0.8, 0.8))
        for some in (places, places[1275::50][:5])
    ]
    crowded, few = drawn(
        [(frame, camera) for frame in frames_of(studio(floor=-1), *([board, pieces] for board in boards))], (320, 320)
    )
    assert reds(crowded).sum() == pytest.approx(reds(few).sum(), rel=0.15) and reds(few).sum() > 80


def test_sprites_are_whole_on_a_driver_whose_points_are_small(monkeypatch):
    places = np.tile([0.0, -900, 0], (2000, 1))
    places[:9] = [(x, 0.5, 0) for x in np.linspace(-4.6, 4.6, 9)]
    (frame,) = frames_of(studio(), [rk.Actors("box", range(2000), places, headings=0.7, scales=0.7, colors=(1, 0, 0))])
    views = [(frame, seen_from((0, 4, 4.5)))]
    (usual,) = drawn(views, (480, 270), "draft")
    monkeypatch.setattr(gl_renderer, "largest_point", lambda context: 24.0)
    assert reds(drawn(views, (480, 270), "draft")[0]).sum() == pytest.approx(reds(usual).sum(), rel=0.08)


def test_a_crowd_on_a_board_of_actors_casts_on_the_board():
    places = np.tile([500.0, 0, 0], (400, 1))
    places[0] = 0
    (frame,) = frames_of(studio(floor=-0.5), [SLAB, rk.Actors("figure", range(10, 410), places, scales=1.8)])
    (picture,) = drawn([(frame, ABOVE)])
    assert level(picture, 1.2) < 0.9 * level(picture, 3)


def test_a_large_face_among_fine_ones_takes_shadows():
    bush = ball(3).reshape(-1, 3) * 3 + (2, 3, -8)
    corners = np.vstack([SQUARE[SQUARE_FACES][:, [0, 2, 1]] * (3, 1, -3), bush])
    tile = rk.Model(corners, np.arange(len(corners)).reshape(-1, 3), colors=(0.8, 0.8, 0.8))
    stage = studio(models={"tile": tile}, scenery=[rk.Actors("tile", [0], [(0, 0, 0)])], floor=-3)
    camera = seen_from((1, 22, 10), (1, 0, 0))
    (picture,) = drawn([(frames_of(stage, [block(-1)])[0], camera)])
    assert level(picture, 1, 0, camera) < 0.9 * level(picture, 1, 2, camera)
