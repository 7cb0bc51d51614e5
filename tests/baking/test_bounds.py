"""What comes out of a chunk is within the stated bounds of what went in."""

import math

import numpy as np
import pytest

import replaykit as rk
from artwork import arm
from replaykit.assets.stage import load_stage
from replaykit.baking.chunks import BakedChunk, TickContent, encode_chunk
from replaykit.baking.columns import pack_column, unpack_column
from replaykit.baking.cues import CueBatch
from replaykit.baking.curves import Curves, encode_curves
from replaykit.scene.actors import ActorMotion, ActorTable
from replaykit.scene.rotations import normalised, rotated

PLAIN = load_stage(rk.Stage())
FLOAT_ERROR = 2**-22


def tables_of(scenes, stage):
    return [ActorTable.of(stage.axes.actors(scene), stage, tick / 30) for tick, scene in enumerate(scenes)]


def round_trip(scenes, stage=PLAIN, tolerance=None):
    """Return the tables of some scenes, and those that a chunk gives back."""
    given = tables_of(scenes, stage)
    chunk = BakedChunk(encode_chunk(list(map(TickContent, given)), stage, tolerance), stage)
    return given, tables_of(map(chunk.scene, range(len(given))), stage)


def wander(dice, ticks, *shape):
    """Return smooth paths of about size 1, with stops and noise in some."""
    speeds = dice.normal(size=(ticks, *shape)).cumsum(axis=0) * dice.choice([0, 0.002, 0.02], shape)
    noise = dice.normal(size=speeds.shape) * dice.choice([0, 0, 0.1], shape)
    return dice.normal(size=shape) + speeds.cumsum(axis=0) + noise


def crowd(dice, size, ticks=30, count=24):
    """Return scenes in which actors come and go, jump, tilt, fade, and change model, team and name."""
    ids = dice.permutation(np.append(dice.choice(1000, count - 2, replace=False), [-(2**63), 2**63 - 1]))
    sizes = size * 10 ** dice.uniform(-2, 1, (count, 1))
    places = wander(dice, ticks, count, 3) * sizes * 3
    scales = (1 + np.tanh(wander(dice, ticks, count, 3)) / 2) * sizes * dice.choice([1, 1, -1], (count, 3))
    rotations = wander(dice, ticks, count, 4) * dice.choice([-1, 1], (ticks, count, 1))
    shades, phases = (0.5 + wander(dice, ticks, count, 4)).clip(0, 1), wander(dice, ticks, count)
    absent, level, teams, named, round_ = (dice.random((5, ticks, count)) < 0.04).cumsum(axis=1) % 2
    rotations[level == 1] *= (0, 1, 0, 1)
    columns = {
        "ids": np.tile(ids, (ticks, 1)),
        "positions": places,
        "scales": scales,
        "rotations": rotations,
        "colors": shades[..., :3],
        "opacities": shades[..., 3],
        "phases": phases,
        "teams": teams * 10 - 1,
        "names": np.where(named, "Zoë", ""),
        "jumped": dice.random((ticks, count)) < 0.03,
    }
    return [
        [
            rk.Actors(model, **{name: each[tick, rows] for name, each in columns.items()})
            for model, rows in (("box", here & (round_[tick] == 0)), ("sphere", here & (round_[tick] == 1)))
        ]
        for tick, here in enumerate(absent == 0)
    ]


def labels_of(table):
    models = {row: model for model, span in table.spans.items() for row in range(span.start, span.stop)}
    names = [""] * len(table.ids) if table.names is None else table.names
    return [(table.ids[row], models[row], table.teams[row], names[row], table.jumped[row]) for row in table.by_id]


def lengths(rows):
    return np.linalg.norm(rows, axis=-1)


@pytest.mark.parametrize("tolerance", [None, 1e-5, 0.3])
@pytest.mark.parametrize(("seed", "size", "up"), [(1, 1e-4, "y"), (2, 1, "z"), (3, 1, "y"), (4, 1e5, "y")])
def test_every_channel_keeps_its_bound(seed, size, up, tolerance):
    stage = load_stage(rk.Stage(up=up))
    given, baked = round_trip(crowd(np.random.default_rng(seed), size), stage, tolerance and tolerance * size)
    assert list(map(labels_of, baked)) == list(map(labels_of, given))
    was, now = (np.concatenate([each.rows[each.by_id] for each in tables]) for tables in (given, baked))
    _, actors = np.unique(np.concatenate([each.ids[each.by_id] for each in given]), return_inverse=True)

    def greatest(values):
        return np.array([values[actors == actor].max() for actor in range(actors.max() + 1)])[actors]

    sizes = greatest(was["size"])
    bounds = (sizes / 2048 if tolerance is None else tolerance * size) + sizes * 4 * FLOAT_ERROR
    assert (
        lengths(now["position"] - was["position"]) <= bounds + FLOAT_ERROR * greatest(lengths(was["position"]))
    ).all()
    corners = was["scale"].astype(float) / 2
    turned = [rotated(each["rotation"].astype(float), corners) for each in (was, now)]
    assert (lengths(turned[0] - turned[1]) <= 1.01 * bounds).all()
    assert (lengths(now["scale"] - was["scale"]) / 2 <= np.minimum(bounds, 1.01 * sizes / 2048)).all()
    assert (np.abs(now["phase"] - was["phase"]) <= np.minimum(bounds / was["size"], 0.25) + 1e-5).all()
    for name in ("color", "opacity"):
        assert np.abs(now[name] - was[name]).max() <= 1 / 512 + FLOAT_ERROR
    for extreme in (0, 1):
        assert (now["opacity"][was["opacity"] == extreme] == extreme).all()


def test_a_large_actor_is_kept_as_finely_as_the_small_ones_that_move_on_it():
    def scene(tick):
        places = [(math.sin(tick / 3 + each), 0, 0) for each in range(4)]
        return [rk.Actors("box", range(4), places, scales=[[0.01], [0.01], [0.01], [500]])]

    for was, now in zip(*round_trip(map(scene, range(20))), strict=True):
        assert np.abs(now.positions - was.positions).max() <= 0.01 / 2048 + FLOAT_ERROR


@pytest.mark.parametrize("tolerance", [None, 0.25])
def test_a_piece_of_the_level_is_the_same_in_every_chunk(tolerance):
    tile = rk.Actors("box", [0], [(10.3, 0.01, -7.7)], headings=0.7, scales=(10, 0.003, 10))
    busy = [[tile, rk.Actors("box", [1], [(tick, 0, 0)], scales=0.3)] for tick in range(5)]
    [was, *_], with_a_mover = round_trip(busy, tolerance=tolerance)
    _, [alone] = round_trip([[tile]], tolerance=tolerance)
    assert with_a_mover[3].rows[0] == alone.rows[0]
    for name in ("position", "rotation", "scale"):
        assert alone.rows[name][0] == pytest.approx(was.rows[name][0], abs=1e-6)


def test_a_solid_actor_stays_solid_until_it_fades():
    scenes = [[rk.Actors("box", [0], [(0, 0, 0)], opacities=min(1, 1.0185 - tick / 1000))] for tick in range(21)]
    _, baked = round_trip(scenes)
    assert [each.rows["opacity"][0] for each in baked[:19]] == [1] * 19


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_half_turn_goes_the_same_way_as_in_the_game(up):
    headings = np.arange(-8, 8) * math.pi / 4
    scenes = [
        [rk.Actors("figure", range(16), np.full((16, 3), tick), headings=headings + way * math.pi)]
        for tick, way in enumerate([0, 1, 0, -1])
    ]
    given, baked = round_trip(scenes, load_stage(rk.Stage(up=up)))
    for tick in range(3):
        was, now = (ActorMotion(*each[tick : tick + 2], 0.1).at(0.5).rows["rotation"] for each in (given, baked))
        assert np.abs((normalised(was) * normalised(now)).sum(axis=1)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("tolerance", [1e-3, 0.25])
def test_on_a_terrain_a_walker_keeps_its_height_over_the_ground_and_a_bird_its_own(tolerance):
    dice = np.random.default_rng(5)
    stage = load_stage(rk.Stage(terrain=rk.Terrain(dice.uniform(0, 6, (9, 9)), 2)))
    places = wander(dice, 40, 12, 3) * 4
    places[..., 1] = stage.terrain.height_at(places[..., 0], places[..., 2]) + 0.5
    places[:, 8:, 1] = 40
    given, baked = round_trip([[rk.Actors("figure", range(12), each, scales=2)] for each in places], stage, tolerance)
    was, now = (np.array([each.positions for each in tables], float) for tables in (given, baked))
    assert lengths(now - was)[:, 8:].max() <= tolerance + 1e-5
    for each in (was, now):
        each[..., 1] -= stage.terrain.height_at(each[..., 0], each[..., 2])
    assert lengths(now - was)[:, :8].max() <= tolerance + 1e-5


def test_clips_are_within_a_millisecond_and_one_that_holds_its_end_still_does():
    stage = load_stage(rk.Stage(models={"arm": arm().save()}))

    def scene(tick):
        clips, times = ["bend", "BEND" if tick % 20 < 10 else None, "bend"], [tick**1.3 / 40, tick / 9 % 2, tick / 13]
        return [rk.Actors("arm", range(3), np.zeros((3, 3)), clips=clips, clip_times=np.minimum(times, (99, 99, 2)))]

    was, now = (np.array([each.playing for each in tables]) for tables in round_trip(map(scene, range(60)), stage, 0.5))
    assert (now["clip"] == was["clip"]).all()
    assert np.abs(now["time"] - was["time"])[was["clip"] == 0].max() <= 1.001e-3
    assert now["time"][:, 2].max() == now["time"][-1, 2] == 2


@pytest.mark.parametrize(("up", "tolerance", "offset_step"), [("y", 0.25, 1 / 32), ("z", None, 1 / 1024)])
def test_cues_keep_their_order_and_their_bounds(up, tolerance, offset_step):
    dice, stage = np.random.default_rng(6), load_stage(rk.Stage(up=up, actor_size=2))

    def batch(kind, count):
        places, ends = dice.normal(size=(2, count, 3)) * 30
        strengths, offsets = dice.random((2, count))
        rest = {"teams": dice.integers(-1, 5, count), "durations": dice.choice([0, 1e-5, 0.37], count)}
        return rk.Cues(kind, places, ends=ends, strengths=strengths, offsets=offsets, **rest)

    given = [[batch(dice.choice(["shot", "hit"]), dice.integers(1, 5)) for _ in range(tick % 4)] for tick in range(12)]
    [actors] = tables_of([[rk.Actors("box", [0], [(0, 0, 0)])]], stage)
    contents = [TickContent(actors, list(map(CueBatch.of, stage.axes.cues(each)))) for each in given]
    chunk = BakedChunk(encode_chunk(contents, stage, tolerance), stage)
    for tick, batches in enumerate(given):
        for was, now in zip(batches, chunk.cues(tick), strict=True):
            assert (now.kind, now.teams.tolist()) == (was.kind, was.teams.tolist())
            assert lengths([now.positions - was.positions, now.ends - was.ends]).max() <= (tolerance or 2 / 2048)
            assert now.strengths == pytest.approx(was.strengths, abs=1 / 512)
            assert now.offsets == pytest.approx(was.offsets, abs=offset_step / 2)
            assert now.durations == pytest.approx(was.durations, abs=1 / 1024)
            assert ((now.durations > 0) == (was.durations > 0)).all()


def test_readouts_are_exact_in_value_type_and_order():
    given = [{"a": 1, "b": 1}, {"b": 1, "a": 1}, {"b": 1.0, "a": 1}, {"b": math.nan}, {"b": "é"}, {}]
    chunk = BakedChunk(encode_chunk([TickContent(readouts=each) for each in given], PLAIN, None), PLAIN)
    assert repr(list(map(chunk.readouts, range(len(given))))) == repr(given)


def test_a_straight_line_takes_two_keys_and_a_stop_one():
    samples = np.concatenate([np.arange(100) * 0.25, np.full(50, 3.0)])[None]
    data = encode_curves(samples, np.array([0, 100, 150]), np.full(2, 0.01))
    assert unpack_column(data["counts"]).tolist() == [2, 1]
    assert Curves(data, np.array([100, 50]), 1).at(np.array([0, 1]), np.array([33, 49])).tolist() == [[8.25], [3]]


@pytest.mark.parametrize("values", [[], [0], [-128, 127], [128], [-(2**63), 2**63 - 1, 5]])
def test_a_column_holds_any_integers(values):
    assert unpack_column(pack_column(values)).tolist() == values
