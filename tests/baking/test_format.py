"""The records, and a second decoder that follows docs/baked-format.md word for word."""

import math
import re
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest
from fairs import Fair, records_of

import replaykit as rk
from games import Counter, Showcase, record
from replaykit.assets.solids import Coat, Solid, SolidMesh
from replaykit.baking.columns import pack_column
from replaykit.core.errors import CorruptError, IncompatibleError, TruncatedError, UsageError
from replaykit.core.packing import unpack
from replaykit.replay import reader, rewrite
from replaykit.replay.reader import Replay
from replaykit.replay.records import BakedScenes, BakedStage, Header, Index, Logs
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk

PAGE = (Path(__file__).parents[2] / "docs/baked-format.md").read_text(encoding="utf-8")
LARGE = {"model": bytes(range(256)) * 5000, "small": b"ab", "width": 3}


def column(planes):
    zigzags = (int.from_bytes(bytes(each), "little") for each in planes.T.tolist())
    return [-(z + 1) // 2 if z % 2 else z // 2 for z in zigzags]


def ground(stage, x, z):
    if not (terrain := stage["terrain"]):
        return 0
    heights, size = terrain["heights"].astype(float), terrain["cell_size"]
    v, u = (min(max(at / size + (n - 1) / 2, 0), n - 1) for at, n in zip((z, x), heights.shape, strict=True))
    j, i = (min(math.floor(at), n - 2) for at, n in zip((v, u), heights.shape, strict=True))
    u, v, (a, b, c, d) = u - i, v - j, heights[j : j + 2, i : i + 2].ravel()
    return a + (b - a) * u + (c - a) * v + (a + d - b - c) * max(u + v - 1, 0)


def team_color(stage, team):
    usual = np.array(re.search(r"counts to:\n(.*?)###", PAGE, re.DOTALL)[1].split(), float).reshape(8, 3)
    count = len(stage["teams"])
    number = team % (8 * (count // 8 + 1))
    return (0.8, 0.82, 0.86) if team < 0 else stage["teams"][number]["color"] if number < count else usual[number % 8]


def add_curve(name, curve, tracks, tick):
    gaps = iter(column(curve["gaps"]))
    firsts, changes = (iter(np.transpose(list(map(column, curve[key])))) for key in ("firsts", "changes"))
    first = 0
    for track, count, exponent in zip(tracks, column(curve["counts"]), column(curve["exponents"]), strict=True):
        first = first + next(firsts)
        ticks, values = [0], [first]
        for key in range(1, count):
            ticks.append(track["length"] - 1 if key == count - 1 else ticks[-1] + next(gaps))
            values.append(values[-1] + next(changes))
        track[name] = [np.interp(tick - track["start"], ticks, each) * 2.0**exponent for each in np.transpose(values)]


def actors_at(stage, data, tick):
    keys = ("ids", "model", "name", "team", "clip", "start", "length", "flags")
    columns = [accumulate(column(data["ids"])), *(column(data[key]) for key in keys[1:])]
    tracks = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    owners = {
        "heading": [each for each in tracks if not each["flags"] & 2],
        "rotation": [each for each in tracks if each["flags"] & 2],
        "clip": [each for each in tracks if each["clip"] >= 0],
    }
    for name, curve in data["curves"].items():
        add_curve(f"{name} curve", curve, owners.get(name, tracks), tick)
    for track in (each for each in tracks if 0 <= tick - each["start"] < each["length"]):
        (x, y, z), (*shade, clear), seconds = track["position curve"], track["shade curve"], 0
        [half] = np.divide(track.get("heading curve", [0]), 2)
        if track["clip"] >= 0:
            clip = stage["models"][data["models"][track["model"]]]["skeleton"]["clips"][track["clip"]]
            seconds = track["clip curve"][0] * clip["times"][-1]
        yield [
            *(track["ids"], track["team"], x, y + ground(stage, x, z) * (track["flags"] & 1), z),
            *track.get("rotation curve", (0, math.sin(half), 0, math.cos(half))),
            *track["scale curve"],
            *np.clip([*np.add(team_color(stage, track["team"]), shade), 1 - clear], 0, 1),
            *(*track["phase curve"], seconds),
        ]


def cues_at(stage, data, tick):
    rows = []
    for kind in data["columns"]:
        values = np.array(list(map(column, kind["values"])))
        values[:3] = values[:3].cumsum(axis=1)
        values[3:6] += values[:3]
        rows.append(iter(values.T * 2.0 ** np.array(column(kind["exponents"]))))
    ticks = [at for at, count in enumerate(column(data["batches"])) for _ in range(count)]
    for at, kind, count in zip(ticks, column(data["kind"]), column(data["count"]), strict=True):
        for row in (next(rows[kind]) for _ in range(count)):
            row[1], row[4] = row[1] + ground(stage, row[0], row[2]), row[4] + ground(stage, row[3], row[5])
            if at == tick:
                yield data["kinds"][kind], pytest.approx(row.tolist(), abs=1e-5)


def contents(path):
    """Return the stage, and the chunks by their first ticks."""
    [(_, stage)] = records_of(path, BakedStage)
    return unpack(stage.content), {each.first: unpack(each.content) for _, each in records_of(path, BakedScenes)}


@pytest.mark.parametrize("name", ["fair", "showcase"])
def test_the_page_is_enough_to_decode_actors_and_cues(fair, name):
    path = fair.recorded if name == "fair" else record("show.rkr", Showcase, 19, bake=True)
    (stage, chunks), match, cue_count = contents(path), Match.open(Replay(path)), 0
    with match.playback() as playback:
        for shown in walk(playback, match.info, None, (10, 12, 14, 19)):
            table, tick = shown.actors(), shown.tick - 10
            seconds = 0 if table.playing is None else table.playing["time"] * (table.playing["clip"] >= 0)
            rows = [table.rows[key] for key in ("position", "rotation", "scale", "color", "opacity", "phase")]
            wanted = np.column_stack([table.ids, table.teams, *rows, seconds + 0 * table.ids])[table.by_id]
            assert np.array(list(actors_at(stage, chunks[10]["actors"], tick))) == pytest.approx(wanted, abs=1e-5)
            cues = [
                (each.kind, row)
                for each in match.info.stage.axes.cues(shown.game.cues())
                for row in np.column_stack(
                    [each.positions, each.ends, each.strengths, each.offsets, each.durations, each.teams]
                ).tolist()
            ]
            assert list(cues_at(stage, chunks[10]["cues"], tick)) == cues
            cue_count += len(cues)
    assert cue_count == (1 if name == "fair" else 12)


def test_its_example_of_a_column_is_right():
    assert f"`{pack_column([0, -1, 1, 300]).tolist()}` holds 0, -1, 1 and 300" in PAGE


def keys_in(data):
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        yield key
        if isinstance(item, dict | list) and key != "readouts":
            yield from keys_in(item)


def test_it_names_every_key_that_is_written(fair):
    stage, chunks = contents(fair.baked)
    ball = Solid("ellipsoid", (1, 1, 1), (0, 0, 0), (0, 0, 0, 1), Coat((1, 1, 1, 1), 0, 0, 1, (), (1, 1, 1)))
    others = rk.Stage(models={"arm": SolidMesh.of([ball], ())}, terrain=rk.Terrain(np.eye(2), 1))
    with rk.SceneRecorder("others.rkr", 10, others) as recorder:
        recorder.add(picture=np.zeros((2, 2, 3), np.uint8))
    everything = [stage, chunks[0], *map(unpack, chunks[0]["items"]), *contents("others.rkr")]
    written = {key for key in keys_in(everything) if isinstance(key, str)}
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", PAGE))))
    assert written - named == {"arm", "sign", "bell", "hum"}


@pytest.fixture
def first_release(monkeypatch):
    """Make the reader know only the records and the keys that the first release knows."""

    def become():
        known = {code: kind for code, kind in reader._KINDS.items() if kind not in (Logs, BakedStage, BakedScenes)}
        monkeypatch.setattr(reader, "_KINDS", known)
        for kind, newer in ((Index, {"logged", "stage", "scenes"}), (Header, {"large_options"})):

            def decode(body, real=kind.decode, newer=newer):
                return real({key: value for key, value in body.items() if key not in newer})

            monkeypatch.setattr(kind, "decode", decode)

    return become


def test_the_first_release_skips_a_bake_and_refuses_large_options(fair, first_release):
    record("large.rkr", Counter, 3, options=LARGE)
    first_release()
    assert rk.verify(fair.recorded, Fair).ticks == 35
    rewrite.strip(Replay(fair.recorded), Path("stripped.rkr"))
    assert not records_of("stripped.rkr", type(None))
    assert Replay("large.rkr").header.setup.options == {"small": b"ab", "width": 3}
    with pytest.raises(IncompatibleError, match="of a newer kind; upgrade"):
        Replay("large.rkr").scan()


def test_large_binary_options_stand_outside_the_header_through_every_rewrite(cli):
    record("large.rkr", Counter, 20, options=LARGE)
    cli("trim", "large.rkr", "--end", 1, "-o", "trimmed.rkr")
    rewrite.bless(Replay("large.rkr"), Path("blessed.rkr"), Counter)
    for path in ("large.rkr", "trimmed.rkr", "blessed.rkr"):
        assert (Replay(path).header.setup.options, rk.verify(path, Counter).status) == (LARGE, "ok")
    assert "model=(1.3 MB of binary)" in cli("info", "large.rkr").stdout
    with pytest.raises(UsageError, match="the header would take"):
        record("text.rkr", Counter, 1, options={"model": "a" * 2**21})


def test_damaged_large_options_are_no_replay():
    data = bytearray(Path(record("large.rkr", Counter, 1, options=LARGE)).read_bytes())
    end = Replay("large.rkr").beginning.offset
    Path("cut.rkr").write_bytes(data[: end - 20])
    data[end - 20] ^= 1
    Path("flipped.rkr").write_bytes(data)
    for path, fault in (("cut.rkr", TruncatedError), ("flipped.rkr", CorruptError)):
        with pytest.raises(fault):
            Replay(path)
