"""A baked replay is untrusted input."""

import io
import random
import struct
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fairs import Fair, records_of, tampered, with_flipped_byte
from PIL import Image

import replaykit as rk
from games import Swatches, record
from replaykit.baking.chunks import BakedChunk
from replaykit.baking.columns import pack_column
from replaykit.baking.stage import decode_stage
from replaykit.core.errors import CorruptError, DamagedError
from replaykit.core.packing import pack, unpack
from replaykit.replay import baked
from replaykit.replay.container import framed
from replaykit.replay.reader import Replay
from replaykit.replay.records import BakedScenes, BakedStage, End, Index
from replaykit.replay.writer import encode
from replaykit.sampling.match import Match
from replaykit.sampling.ticks import walk


def show(path, ticks=(0, 12)):
    """Read all that a film would of some ticks."""
    match = Match.open(Replay(path))
    with match.playback() as playback:
        for reader in walk(playback, match.info, None, ticks):
            for part in (reader.actors, reader.cues, reader.loops, reader.drawings, reader.readouts, reader.picture):
                part()
            reader.game.lead_actor()


def setting(place, value):
    """Return a function that sets an item, such as `a.0.b`, within some plain data."""

    def change(data):
        *outer, last = (int(key) if key.isdigit() else key for key in place.split("."))
        for key in outer:
            data = data[key]
        data[last] = value

    return change


def png_that_claims(width, height):
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "PNG")
    data = file.getvalue()
    head = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + head + struct.pack(">I", zlib.crc32(head)) + data[33:]


@pytest.mark.parametrize("kind", [BakedStage, BakedScenes])
def test_a_flipped_bit_is_found_by_a_film_and_by_verify(fair, cli, kind):
    head, _ = records_of(fair.baked, kind)[0]
    result = cli("table", path := with_flipped_byte(fair.baked, head), "-o", "rows.csv")
    assert (result.exit_code, f"damaged.rkr: the record at byte {head.offset} is damaged" in result.stderr) == (3, True)
    assert rk.verify(path, Fair).status == "corrupt"


def test_a_truncated_replay_says_where_its_scenes_end(fair, cli):
    head, _ = records_of(fair.recorded, BakedScenes)[1]
    lost = records_of(fair.recorded, BakedScenes)[1:]
    data = fair.recorded.read_bytes()
    Path("cut.rkr").write_bytes(data[: head.offset] + data[head.end : lost[1][0].offset + 9])
    result = cli("table", "cut.rkr", "-o", "rows.csv")
    assert ("10 rows" in result.stdout, "its baked scenes end at tick 9 of 29" in result.stderr) == (True, True)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("sky", "secret.png", "unknown axis or sky"),
        ("floor_texture", "secret.png", "string indices"),
        ("images.0", "secret.png", "an image is not binary"),
        ("models.arm", "secret.glb", "'str' object"),
        ("cues.bell.sound", "secret.wav", "neither built in nor given as samples"),
        ("models.sign.parts.0.material.maps.0.uvs", "uv0; discard", "unknown map or alpha mode"),
        ("models.sign.parts.0.material.alpha", "MASK\n#define X", "unknown map or alpha mode"),
        ("models.sign.parts.0.vertices.evil; x", np.zeros(4, "f4"), "is missing or wrong"),
        ("models.sign.parts.0.vertices.paint", np.ones(4, "f4"), "not an array of floats"),
        ("models.sign.parts.0.triangles.0", pack_column([0, 4000]), "a triangle has a number that is out of range"),
        ("models.arm.skeleton.parents", np.array([0]), "a bone comes before its parent"),
        ("models.arm.skeleton.joint_bones", np.array([5, 5]), "a bone has a number that is out of range"),
        ("cues.bell.sound", np.zeros(500_000, "f2"), "up to 10 s"),
        ("cues.bell.interest", "much", "give numbers"),
        ("images.0", png_that_claims(60_000, 60_000), "larger than 16,384"),
        ("images", [png_that_claims(16_384, 8192)] * 9, "1,207,959,552 pixels, and the limit"),
        ("scenery.0.positions", np.zeros((2**20 + 1, 3), "u1"), "1,048,577 actors, and the limit"),
        ("scenery.0.names", "a" * 5000, "not a text of up to 200"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_stage_names_no_file_or_code_and_asks_for_nothing_absurd(fair, monkeypatch, place, value, message):
    path, opened, real = tampered(fair.baked, stage=setting(place, value)), [], Path.is_file
    monkeypatch.setattr(Path, "is_file", lambda file: opened.append(file.stem) or real(file))
    with pytest.raises(CorruptError, match=f"tampered.rkr: its baked stage is wrong: .*{message}"):
        show(path)
    assert "secret" not in opened


def a_crowd_of_zeros(data):
    count = 2**16
    columns = dict.fromkeys(["model", "team", "name", "start", "flags", "clip"], 0) | {"ids": 1, "length": 36}
    data["actors"] |= {key: pack_column(np.full(count, value)) for key, value in columns.items()}


def one_drawing_many_times(data):
    data["items"], data["shown"] = [bytes(2**16)], [[0], [[0] * 2**12]]


def labels_with_one_long_text(data):
    data["items"][0] = pack({"type": "labels", "texts": "a" * 10**5, "positions": np.zeros((10**5, 3), "u1")})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (setting("ticks", 2**40), "count of ticks"),
        (setting("ticks", 20), "count of ticks is not from 36"),
        (setting("readouts.0.0", 1), "do not rise from 0"),
        (setting("readouts.1.0", {"a": [1]}), "not a number or a text"),
        (setting("lead.1.0", "Ann"), "not an integer"),
        (setting("shown.1.0", [-1]), "not a drawing or a loop"),
        (setting("shown.1.0", [0] * 70_000), "more drawings than the limit"),
        (setting("items.0", pack({"type": "os.system"})), "has the type 'os.system'"),
        (setting("items.0", pack({"type": "loops", "sound": "secret.wav"})), "a sound that the stage lacks"),
        (setting("actors.models.0", "secret.glb"), "a model that the stage lacks"),
        (setting("actors.names.1", "a" * 201), "not a text of up to 200"),
        (setting("actors.ids", np.zeros((9, 6), "u1")), "wrong type or length"),
        (setting("actors.ids", pack_column([0] * 6)), "overlap"),
        (setting("actors.curves.position.counts", pack_column([36] * 6)), "more keys than ticks"),
        (setting("actors.curves.position.exponents", pack_column([127] * 6)), "NaN or infinity"),
        (setting("cues.kinds.0", "secret.wav"), "a kind of cue that the stage lacks"),
        (setting("cues.count", pack_column([2**30])), "not from 1 to"),
        (setting("cues.batches", pack_column([2**20] * 36)), "not from 0 to"),
        (a_crowd_of_zeros, "more than 2,097,152 actors"),
        (one_drawing_many_times, "more drawings than the limit"),
        (labels_with_one_long_text, "more than 200 characters"),
    ],
)
def test_a_wrong_chunk_is_refused(fair, change, message):
    with pytest.raises(CorruptError, match=f"tampered.rkr: its baked scenes of ticks 0 to 35 are wrong: .*{message}"):
        show(tampered(fair.baked, chunk=change))


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return record(tmp_path_factory.mktemp("pictures") / "pictures.rkr", Swatches, 3, bake=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width": 10**9}, "an invalid size"),
        ({"width": 16_384, "height": 16_384}, "would take more than 268,435,456 bytes"),
        ({"width": 2, "height": 2}, "ffmpeg could not read the baked pictures"),
        ({"h264": b"ffconcat version 1.0\nfile secret.mp4\n"}, "ffmpeg could not read the baked pictures"),
    ],
)
def test_a_video_is_only_a_video_of_the_size_that_it_states(pictures, changes, message):
    with pytest.raises(CorruptError, match=message):
        show(tampered(pictures, chunk=lambda data: data["video"].update(changes)), [0])


def test_a_video_has_a_picture_for_every_tick(pictures):
    with pytest.raises(CorruptError, match="fewer than 9 pictures"):
        show(tampered(pictures, chunk=setting("ticks", 9)), [0])


def test_a_chunk_may_not_unpack_to_more_than_its_share(fair, monkeypatch):
    [(head, _)] = records_of(fair.baked, BakedScenes)
    with monkeypatch.context() as patch:
        patch.setattr("replaykit.replay.container._MAX_EXPANSION", 2**30)
        bomb = encode(BakedScenes(0, 35, bytes(2**23)))
    Path("bomb.rkr").write_bytes(fair.baked.read_bytes()[: head.offset] + bomb)
    with pytest.raises(CorruptError, match="claims 8,388,616 bytes"):
        show("bomb.rkr")


@pytest.mark.parametrize("lie", [{"last": 36}, {"offset": 12}, {"offset": 2**63}])
def test_an_index_that_lies_about_a_chunk_is_found_out(fair, lie):
    [(head, index)], [(_, end)] = records_of(fair.baked, Index), records_of(fair.baked, End)
    wrong = replace(index, baked_chunks=[index.baked_chunks[0]._replace(**lie)])
    Path("lie.rkr").write_bytes(
        fair.baked.read_bytes()[: head.offset] + framed(Index.TAG, pack(wrong.encode())) + encode(end)
    )
    with pytest.raises(DamagedError):
        show("lie.rkr")


def places_in(data):
    for key, item in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(item, dict | list):
            yield from places_in(item)


@pytest.mark.parametrize(("kind", "trials"), [(BakedStage, 100), (BakedScenes, 150)])
def test_any_value_in_any_place_is_read_or_called_damage(fair, kind, trials):
    replay, dice, refused = Replay(fair.baked), random.Random(7), 0
    [(_, given)], (stage, _) = records_of(fair.baked, kind), baked.baked_stage(replay)
    values = [None, -1, 2**62, 1e300, "x", b"x", [], {}, [[]], np.zeros(0), np.full((1, 6), 255, "u1"), np.eye(3)]
    for _ in range(trials):
        holder, key = dice.choice(list(places_in(data := unpack(given.content))))
        holder[key], refused = dice.choice(values), refused + 1
        with suppress(CorruptError), baked._as_damage(replay, "it is"):
            if kind is BakedStage:
                decode_stage(data)
            else:
                chunk = BakedChunk(pack(data), stage)
                for part in (chunk.scene, chunk.cues, chunk.readouts, chunk.lead, chunk.winner, chunk.finished):
                    part(12)
            refused -= 1
    assert trials / 4 < refused < trials
