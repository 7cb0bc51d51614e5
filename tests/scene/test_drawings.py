import numpy as np
import pytest

import replaykit as rk
from explained import drawing, game_of, picture
from games import record
from replaykit.core.packing import pack, unpack
from replaykit.core.values import plain
from replaykit.scene.codec import decode_drawable, encode_drawable

HERE = [(0, 0, 0)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rk.Lines([HERE, [(0, 0, 0), (1, np.nan, 0)]], layer="a"), r"Lines\(layer='a'\).paths\[1\] has NaN"),
        (lambda: rk.Lines(np.full((2, 2, 3), np.inf)), r"paths\[0\] has NaN or infinity"),
        (lambda: rk.Lines([(0, 0, 0), (1, 1, 1)]), r"for one path, write \[path\]"),
        (lambda: rk.Lines([HERE], widths=0), "give pixels above 0"),
        (lambda: rk.Labels(["a", "b"], HERE), r"texts has shape \(2,\)"),
        (lambda: rk.Labels(["a" * 201], HERE), "more than 200 characters"),
        (lambda: rk.Labels(["a"], HERE, colors=(255, 0, 0)), "from 0 to 1"),
        (lambda: rk.Grid([1, 2]), r"give \(rows, columns\)"),
        (lambda: rk.Grid([[1], [1, 2]]), "rows of different lengths"),
        (lambda: rk.Grid([[(255.0, 0, 0)]]), "from 0 to 1"),
        (lambda: rk.Grid(np.zeros((1, 4097))), "1 to 4096 cells"),
        (lambda: rk.Grid([[1]], limits=(5, 5)), "give the lower first"),
    ],
)
def test_a_wrong_drawing_is_named(make, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        make()


def test_numbers_are_written_short():
    given = [3, 2.0, 0.123456, 123456.7, 1e-7, np.int8(4), None]
    assert rk.Labels(given, HERE * 7).texts.tolist() == ["3", "2", "0.1235", "123457", "1e-07", "4", ""]


@pytest.mark.parametrize(
    "value",
    [
        rk.Labels(["ε", "b"], HERE * 2, ids=[1, 2], teams=1, offsets=(1, 2), pinned=True, layer="a"),
        rk.Lines([HERE * 2, [], HERE * 3], colors=(1, 0, 0), arrows=True, on_top=True),
        rk.Grid(np.eye(2, dtype=bool), colormap=["red", (0, 1, 0)], limits=(0, 2), legend="Heat"),
    ],
)
def test_a_drawing_comes_back_whole_from_plain_data(value):
    again = decode_drawable(unpack(pack(plain(encode_drawable(value), "it"))))
    assert type(again) is type(value)
    np.testing.assert_equal(vars(again), vars(value))


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (lambda tick: [rk.Grid([[0] * (2 + (tick > 2))], layer="a")], r"tick 3: .* 'a' is 1 by 3 cells, and 1 by 2 at"),
        (
            lambda tick: [rk.Grid([[0]], colormap="virids")],
            "tick 0: there is no colormap 'virids'; did you mean 'viridis'",
        ),
        (lambda tick: [rk.Grid([[0]], colormap=["red", "gren"])], "is not a list of colours"),
    ],
)
def test_a_wrong_grid_is_named_before_anything_is_drawn(scene, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        drawing(scene)


def test_a_fault_that_only_one_tick_has_is_named_with_that_tick():
    game = game_of(lambda tick: [rk.Lines([[(0, 0, 0), (np.nan if tick == 97 else 1, 0, 0)]])])
    with pytest.raises(rk.ReplaykitError, match=r"scene\(\) at tick 97: Lines.paths\[0\] has NaN"):
        rk.image(record("a.rkr", game), at=9.7, sim=game, size="32x18", camera="top")


def test_a_grids_colours_are_fitted_to_the_whole_match_or_else_there_is_a_warning():
    def seen(spike, ticks):
        game = game_of(lambda tick: [rk.Grid([[0, 1 + 99 * (tick == spike)]], cell_size=4, colormap=["red", "lime"])])
        replay = record(f"{ticks}.rkr", game, ticks)
        return [picture(replay, game, tick / 10, hide="legend")[90, 180].tolist() for tick in (0, spike)]

    assert seen(97, 100) == [[252, 3, 0], [0, 255, 0]]
    with pytest.warns(rk.ReplaykitWarning, match="give it `limits`"):
        seen(1295, 1300)
