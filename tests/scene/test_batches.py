import numpy as np
import pytest

import replaykit as rk

TWO = [(0, 0, 0), (1, 1, 1)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rk.Actors("box", [1, 2], [(0, 0), (1, 1)]), r"positions has shape \(2, 2\); give shape \(n, 3\)"),
        (lambda: rk.Actors("box", [1, 2], [(0, 0, 0), (1, np.nan, 1)]), "positions has NaN or infinity in row 1"),
        (lambda: rk.Actors("box", [1, 2, 3], TWO), r"ids has shape \(3,\)"),
        (lambda: rk.Actors("box", [1.5, 2], TWO), "ids holds float64; give integers"),
        (lambda: rk.Actors("box", [1, 2], TWO, colors=(255, 0, 0)), "from 0 to 1"),
        (lambda: rk.Cues("shot", TWO, offsets=2), "offsets runs from 2 to 2"),
        (lambda: rk.Model(TWO, [(0, 1, 2)]), "vertex numbers from 0 to 1"),
        (lambda: rk.Terrain([[0, 0]], 1), "at least 2 by 2"),
    ],
)
def test_a_mistake_names_the_field_and_the_fix(make, message):
    with pytest.raises(rk.ReplaykitError, match=message):
        make()


def test_empty_batches_and_one_row_for_all_are_accepted():
    assert len(rk.Actors("box", [], [], headings=[], colors=[], scales=[])) == len(rk.Cues("hit", [])) == 0
    assert rk.Actors("box", [1, 2], TWO, scales=(1, 2, 3)).scales.tolist() == [[1, 2, 3]] * 2
    assert rk.Actors("box", [1, 2], TWO, scales=(4, 5)).scales.tolist() == [[4] * 3, [5] * 3]


@pytest.mark.parametrize("count", range(6))
def test_a_tuple_of_scales_is_one_size_however_many_actors_are_left(count):
    assert rk.Actors("box", range(count), [(0, 0, 0)] * count, scales=(1, 2, 3)).scales.tolist() == [[1, 2, 3]] * count


@pytest.mark.parametrize("kind", [list, np.array])
def test_three_scales_in_a_list_or_an_array_are_one_for_each_of_three_actors(kind):
    three, each = [*TWO, (2, 2, 2)], [[1] * 3, [2] * 3, [3] * 3]
    with pytest.warns(rk.ReplaykitWarning, match="could be one x, y, z"):
        assert rk.Actors("box", range(3), three, scales=kind([1, 2, 3])).scales.tolist() == each
    assert rk.Actors("box", range(3), three, scales=kind([[1], [2], [3]])).scales.tolist() == each
    assert rk.Actors("box", range(3), three, scales=kind([2, 2, 2])).scales.tolist() == [[2] * 3] * 3


def test_terrain_is_centred_and_made_of_flat_triangles():
    terrain = rk.Terrain([[0, 0], [0, 8]], 10)
    assert terrain.height_at([-5, 0, 2.5, 5, 99], [-5, 0, 2.5, 5, 99]).tolist() == [0, 0, 4, 8, 8]


def test_three_scales_from_zip_are_one_for_each_of_three_actors():
    ids, positions, sizes = zip(*[(number, (number, 0, 0), number) for number in (1, 2, 5)], strict=True)
    with pytest.warns(rk.ReplaykitWarning, match="could be one x, y, z"):
        assert rk.Actors("box", ids, positions, scales=sizes).scales.tolist() == [[1] * 3, [2] * 3, [5] * 3]
