"""docs/format.md, held against the code by a reader and a writer that use nothing of replaykit."""

import binascii
import re
import struct
from pathlib import Path

import msgpack
import numpy as np
import pytest
import xxhash
import zstandard

import replaykit as rk
from games import Restorable, record
from replaykit.core.checksum import fingerprint
from replaykit.core.values import canonical

SPEC = (Path(__file__).parents[2] / "docs/format.md").read_text(encoding="utf-8")
PREAMBLE = bytes.fromhex("89524b520d0a1a0a0100feff")


def frame(tag, value):
    body = value if isinstance(value, bytes) else msgpack.packb(value)
    head = struct.pack("<BI", tag, len(body))
    return head + struct.pack("<H", binascii.crc_hqx(head, 0xFFFF)) + body + struct.pack("<I", binascii.crc32(body))


def text(value):
    return b"s" + struct.pack("<Q", len(value)) + value.encode()


def checksum(count):
    field = xxhash.xxh3_64_intdigest(b"i" + struct.pack("<q", count))
    return struct.pack(
        "<Q", xxhash.xxh3_64_intdigest(b"l" + struct.pack("<Q", 1) + text("count") + struct.pack("<Q", field))
    )


class Tally:
    name, rules_version, tick_rate = "tally", 1, 10

    def __init__(self, setup):
        self.count = 0

    def step(self, commands):
        self.count += 1 + 10 * len(commands)

    def state(self):
        return {"count": self.count}


def foreign(*extra, **header):
    setup = {
        "simulation": "tally",
        "rules_version": 1,
        "tick_rate": [10, 1],
        "seed": 0,
        "players": 1,
        "hash": "xxh3-64",
    }
    records = [
        frame(0x81, setup | header),
        frame(0x83, [0, checksum(0), 0, b"", None]),
        *extra,
        frame(0x82, [0, [[3, [[0, "bump", {}]]], 2]]),
        frame(0x83, [1, b"".join(map(checksum, (11, 12, 13, 14, 15))), 0, b"", None, "a later addition"]),
        frame(0x87, {"reason": "stopped", "ticks": 5, "letters": 2, "commands": 1}),
    ]
    Path("foreign.rkr").write_bytes(PREAMBLE + b"".join(records))
    return rk.verify("foreign.rkr", Tally)


def test_a_file_written_from_the_spec_verifies():
    assert (foreign().status, foreign().ticks) == ("ok", 5)


def test_unknown_records_and_keys_are_skipped_unless_they_are_required():
    assert foreign(frame(0x20, b"anything"), novelty=1).status == "ok"
    assert foreign(frame(0xA0, b"anything")).status == "incompatible"


@pytest.mark.parametrize(
    ("extra", "header", "cause"),
    [
        ([], {"tick_rate": [1001, 1]}, "limit is 1000"),
        ([], {"tick_rate": [1, 0]}, "tick_rate"),
        ([], {"players": -1}, "players"),
        ([], {"metadata": {"pad": bytes(2**20)}}, "limit is 1,048,576"),
        ([frame(0x82, [0, [65_536]])], {}, "1 to 65535"),
        ([frame(0x82, [7, [1]])], {}, "letter 7 where letter 0 is due"),
        ([frame(0x83, [1, bytes(8), 0, b"", None])], {}, "out of order"),
        ([frame(0x83, [0, bytes(8), 1, b"", ["x"] * 257])], {}, "count of fields"),
        ([frame(0x82, b"\x91" * 500 + b"\0")], {}, "nests more than 32"),
        ([frame(0x82, b"\xdd\x00\x0f\xff\xff" * 2000)], {}, "not valid msgpack"),
        ([frame(0xC2, zstandard.compress(bytes(2**21)))], {}, "claims 2,097,152 bytes"),
        ([frame(0x04, {"tick": 0, "checksum": 1, "state": {}})], {}, "not the keyframe of tick 0"),
    ],
)
def test_limits_and_order_are_enforced(extra, header, cause):
    verdict = foreign(*extra, **header)
    assert verdict.status == "corrupt"
    assert cause in verdict.message


def test_a_recording_can_be_read_from_the_spec():
    data = Path(record("a.rkr", Restorable, 40, marks={"go": 3})).read_bytes()
    assert data.startswith(PREAMBLE)
    at, bodies = len(PREAMBLE), {}
    while at < len(data):
        tag, length = struct.unpack_from("<BI", data, at)
        body = data[at + 7 : at + 7 + length]
        assert data[at : at + length + 11] == frame(tag, body)
        bodies.setdefault(tag & 0x3F, []).append(msgpack.unpackb(zstandard.decompress(body) if tag & 0x40 else body))
        at += length + 11
    assert [first for first, _ in bodies[2]] == list(range(40))
    assert sum(len(body[1]) for body in bodies[3]) == 8 * 41
    assert (bodies[4][0]["tick"], bodies[5], bodies[7][0]["ticks"]) == (30, [{"tick": 3, "name": "go"}], 40)


def test_the_specs_vectors_are_right():
    rows = re.findall(r"^\| `(.+?)` \| `([0-9a-f ]+)` \|", SPEC.partition("### Test vectors")[2], re.MULTILINE)
    assert len(rows) >= 15
    for source, expected in rows:
        value = eval(source.removeprefix("state "), {"np": np, "nan": float("nan")})
        actual = f"{fingerprint(value).checksum:016x}" if source.startswith("state ") else canonical(value).hex()
        assert actual == expected.replace(" ", ""), source


def test_a_checksum_lies_in_a_file_as_the_specification_says():
    [stored] = re.findall(r"^\| `state \{'count': 0\}` \| `\w+` \| `([0-9a-f ]+)` \|$", SPEC, re.MULTILINE)
    with rk.Recorder("a.rkr", Tally):
        pass
    assert b"\xc4\x08" + bytes.fromhex(stored) in Path("a.rkr").read_bytes()
