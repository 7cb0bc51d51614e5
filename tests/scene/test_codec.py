import inspect
from pathlib import Path

import numpy as np
import pytest

import replaykit as rk
from replaykit.core.packing import pack, unpack
from replaykit.core.values import canonical, plain
from replaykit.scene.codec import KEYS, decode_value, encode_value


def round_trip(value):
    return decode_value(type(value), unpack(pack(plain(encode_value(value), "it"))))


def same(a, b):
    return canonical(encode_value(a)) == canonical(encode_value(b))


WEDGE = rk.Model(np.eye(3), [(0, 1, 2)], colors=(0.5, 0, 1), glows=0.25)
ACTORS = rk.Actors("box", [4, 9], [(0, 1, 2), (0.5, 0, 0)], headings=[1, 2], scales=(1, 2, 3), teams=1, healths=7)
STAGE = rk.Stage(
    terrain=rk.Terrain([[0, 1], [2, 3]], 2),
    sun=(0, 1, 0),
    teams=["Red", rk.Team("Blue", (0, 0, 1))],
    models={"wedge": WEDGE, "ship": Path("ship.glb")},
    cues={"goal": rk.CueStyle(sound=Path("goal.wav"), effect="capture")},
)


@pytest.mark.parametrize(
    "value",
    [ACTORS, STAGE, rk.Cues("shot", [(0, 0, 0)], ends=[(1, 2, 3)]), rk.View(9, [[1]], [ACTORS], readouts={"a": 1})],
)
def test_a_value_comes_back_as_it_went(value):
    assert same(round_trip(value), value)


def test_values_inside_others_come_back_as_their_own_classes():
    stage = round_trip(STAGE)
    assert (stage.teams[1].name, stage.cues["goal"].sound, stage.models["ship"]) == ("Blue", "goal.wav", "ship.glb")
    assert (stage.terrain.height_at(1, 1), stage.models["wedge"].glows.tolist()) == (3, [0.25])


def test_a_new_attribute_does_not_change_the_format():
    model = rk.Model(np.eye(3), [(0, 1, 2)])
    model.added_later = 1
    assert list(encode_value(model)) == ["vertices", "triangles", "colors", "tints", "glows"]


@pytest.mark.parametrize("kind", KEYS)
def test_each_argument_of_a_class_has_a_key(kind):
    assert set(KEYS[kind]) == set(inspect.signature(kind).parameters)


def test_an_unknown_key_is_skipped_with_one_warning():
    data = encode_value(STAGE)
    data["models"]["wedge"]["sheen"] = 1
    with pytest.warns(rk.ReplaykitWarning, match="rk.Model has no 'sheen'") as caught:
        stages = [decode_value(rk.Stage, data) for _ in range(3)]
    assert len(caught) == 1
    assert same(stages[-1], STAGE)
