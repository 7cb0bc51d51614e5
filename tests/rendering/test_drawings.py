import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import replaykit as rk
from explained import Explained, box_of, drawing, middle_of, picture, where
from replaykit.rendering import tiles
from replaykit.rendering.label_layout import shifts_of

RED, GREEN, WHITE = (255, 0, 0), (0, 255, 0), (255, 255, 255)
FRONT = {"fixed": {"position": [0, 2, 12], "look_at": [0, 2, 0]}}


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_grid_has_its_colour_maps_own_colours_in_rows_that_follow_the_map(up):
    grid = rk.Grid([[0, 250, 500], [900, np.nan, -1]], cell_size=4, limits=(0, 500), legend=False)
    pixels = drawing([grid], stage={"up": up})
    rows = (70, 110) if up == "y" else (110, 70)
    low, middle, high = (68, 1, 84), (33, 145, 141), (253, 231, 37)  # as matplotlib has viridis
    seen = pixels[np.ix_(rows, (120, 160, 200))]
    assert np.abs(seen - [[low, middle, high], [high, (0, 0, 0), low]]).max() <= 2


def test_cells_keep_square_corners_and_a_later_grid_lies_on_an_earlier():
    board = rk.Grid(np.indices((4, 4)).sum(axis=0) % 2, cell_size=4, colormap=["red", "lime"], legend=False)
    veil = rk.Grid([[(0, 0, 1, 0.5)]], cell_size=2, center=(6, 0, 6))
    pixels = drawing([board, veil])
    assert where(pixels[51:89, 121:159], RED, 1).all() and where(pixels[51:89, 161:199], GREEN, 1).all()
    assert np.abs(pixels[150, 220] - (127, 0, 128)).max() <= 2


def test_a_game_with_only_a_grid_is_framed_whole_and_has_a_legend_that_can_be_hidden():
    scene = [rk.Grid([[1, 2], [3, 4]], cell_size=30, center=(500, -7, 0), colormap=["red", "red"], layer="heat")]
    with_legend, without = (drawing(scene, top="all", hide=hidden) for hidden in ([], ["Legend"]))
    left, top, right, bottom = box_of(where(without, RED))
    assert abs(right - left - (bottom - top)) <= 1 and 150 < bottom - top < 180
    assert box_of((with_legend != without).any(axis=2))[0] > 160
    assert not drawing(scene, top="all", hide="heat").any()


def test_a_line_is_as_wide_as_asked_at_any_distance_and_its_arrow_ends_at_its_last_point():
    paths = [[(-30, 2 + 4 * side, depth), (30, 2 + 4 * side, depth)] for side, depth in ((1, 0), (0, -60))]
    column = drawing([rk.Lines(paths, colors=(1, 0, 0), widths=24)], stage={"floor": "none"}, **FRONT)[:, 160, 0] / 255
    assert column[:60].sum() == pytest.approx(4, abs=0.1) and column[60:].sum() == pytest.approx(4, abs=0.1)
    arrow = where(drawing([rk.Lines([[(-5, 0, 0), (5, 0, 0)]], colors=(1, 0, 0), widths=24, arrows=True)]), RED, 127)
    assert abs(box_of(arrow)[2] - 210) <= 1 and arrow[:, 198].sum() > 2 * arrow[:, 150].sum()


def test_a_line_that_passes_behind_the_camera_is_drawn_where_it_is_in_front():
    line = rk.Lines([[(1, 2, -20), (1, 2, 50)]], colors=(1, 0, 0), widths=12)
    left, top, right, bottom = box_of(where(drawing([line], stage={"floor": "none"}, **FRONT), RED))
    assert (160 < left < 172, right, bottom - top) == (True, 320, 2)


@pytest.mark.parametrize("quality", ["draft", "standard", "high"])
def test_drawings_hide_behind_things_unless_they_are_on_top(quality):
    def scene(tick):
        more = {"on_top": tick > 0}
        return [
            rk.Actors("box", [0], [(0, 2, 4)], scales=(5, 4, 0.2), colors=(0, 0, 1)),
            rk.Labels(["WWW"], [(0, 3, -4)], colors=(1, 0, 0), sizes=120, **more),
            rk.Lines([[(-2, 1, -4), (2, 1, -4)]], colors=(0, 1, 0), widths=20, **more),
            rk.Grid([[(1.0, 1.0, 0.0)]], cell_size=3, center=(0, 0.1, 0), **more),
        ]

    hidden, shown = (drawing(scene, at, video={"quality": quality}, **FRONT) for at in (0, 0.2))
    for color in (RED, GREEN, (255, 255, 0)):
        assert not where(hidden, color).any() and where(shown, color, 3).sum() > 20


def test_a_label_at_an_actors_middle_or_on_the_ground_shows_whole():
    label = rk.Labels(["88"], [(0, 0.5, 0)], colors=(1, 0, 0), sizes=150)
    on_top = rk.Labels(["88"], [(0, 0.5, 0)], colors=(1, 0, 0), sizes=150, on_top=True)
    box = rk.Actors("box", [0], [(0, 0.5, 0)], colors=(0, 0, 1))
    far = {"fixed": {"position": [0, 4, 40], "look_at": [0, 0, 0]}}
    assert (where(drawing([box, label], **far), RED) == where(drawing([box, on_top], **far), RED)).all()


def test_a_label_keeps_its_share_of_the_picture_and_glides_by_its_id():
    def scene(tick):
        return [
            rk.Labels([25], [(4 * tick - 4, 0, -4)], ids=[3], colors=(1, 0, 0), sizes=120),
            rk.Labels(["Жε"], [(4 * tick - 4, 0, 4)], colors=(0, 1, 0), sizes=120),
        ]

    small, large = (drawing(scene, 0.05, size=size) for size in ("320x180", "960x540"))
    assert middle_of(where(small, RED, 127)) == pytest.approx((140, 50), abs=1)
    assert middle_of(where(small, GREEN, 127)) == pytest.approx((120, 130), abs=1.5)
    assert 3 * np.array(box_of(where(small, RED, 127))) == pytest.approx(box_of(where(large, RED, 127)), abs=3)


def test_labels_at_one_place_move_apart_unless_they_are_pinned():
    def boxes(pinned):
        labels = rk.Labels(["Ann", "Ann"], [(0, 0, 0)] * 2, colors=[(1, 0, 0), (0, 1, 0)], sizes=120, pinned=pinned)
        pixels = drawing([labels])
        return where(pixels, RED, 100), where(pixels, GREEN, 100)

    red, green = boxes(pinned=False)
    assert box_of(green)[3] < box_of(red)[1] and red.sum() == pytest.approx(green.sum(), rel=0.2)
    assert boxes(pinned=True)[1].sum() < 0.2 * green.sum()


@given(st.integers(0, 2**32), st.integers(2, 12))
def test_a_small_move_of_labels_is_a_small_move_on_screen(seed, count):
    rng = np.random.default_rng(seed)
    middles, halves = rng.uniform(0, 120, (count, 2)), np.column_stack([rng.uniform(8, 40, count), np.full(count, 12)])
    ways, nudged = rng.integers(-1, 2, count), middles + rng.uniform(-0.01, 0.01, (count, 2))
    assert np.abs(shifts_of(middles, halves, ways) - shifts_of(nudged, halves, ways)).max() < 1


def test_text_with_no_colour_is_dark_on_a_light_background():
    scene = [rk.Labels(["Ann"], [(0, 0, 0)], sizes=150)]
    assert where(drawing(scene), WHITE, 3).sum() > 100
    light = drawing(scene, background="white")
    assert (light[0] == 255).all() and where(light, (25, 28, 38), 3).sum() > 100


def test_tiles_and_the_gpus_way_draw_the_same_drawings(replay_of, monkeypatch):
    def frame():
        return picture(replay_of(Explained), Explained, 2, trails=True, overlays={"plot": "Red"})

    whole = frame()
    with monkeypatch.context() as patch:
        patch.setattr(tiles, "MAX_TILE_SIDE", 192)
        assert np.abs(frame() - whole).mean() < 0.1
    monkeypatch.setenv("REPLAYKIT_GL_PATH", "gpu")
    assert np.abs(frame() - whole).mean() < 0.5


@pytest.mark.parametrize("behind", [0.3, 1, 4])
def test_a_wall_hides_labels_and_lines_that_are_just_behind_it(behind):
    scene = [
        rk.Actors("box", [0], [(0, 2, 0)], scales=(9, 4, 0.1), colors=(0, 0, 1)),
        rk.Labels(["WWW"], [(1, 3, -behind)], colors=(1, 0, 0), sizes=48),
        rk.Lines([[(-2, 2, -behind), (2, 2, -behind)]], colors=(0, 1, 0), widths=6),
    ]
    assert np.array_equal(
        drawing(scene, **FRONT, size="360p")[140:230], drawing(scene[:1], **FRONT, size="360p")[140:230]
    )


def test_motion_blur_never_blends_two_ticks_of_a_grid():
    def scene(tick):
        return [rk.Grid([[tick % 2]], cell_size=9, colormap=["red", "lime"], legend=False)]

    assert where(drawing(scene, 0.2, video={"quality": "high"})[80:100, 150:170], RED, 2).all()
