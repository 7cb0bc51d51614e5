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
        (lambda: rk.Actors("box", [1, 2, 3], [*TWO, (2, 2, 2)], scales=(1, 2, 3)), "could be one x, y, z or"),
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


def test_terrain_is_centred_and_made_of_flat_triangles():
    terrain = rk.Terrain([[0, 0], [0, 8]], 10)
    assert terrain.height_at([-5, 0, 2.5, 5, 99], [-5, 0, 2.5, 5, 99]).tolist() == [0, 0, 4, 8, 8]
