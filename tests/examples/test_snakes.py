"""examples/js, as a writer of replays and as a program that speaks the protocol."""

import json
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xxhash

import media
import replaykit as rk
from replaykit.core.commands import join_command
from replaykit.core.packing import pack, unpack
from replaykit.core.values import canonical
from systems import needs_program

pytestmark = needs_program("node")

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/js"
SERVE = join_command(["node", str(EXAMPLE / "serve.mjs")])
SIM = ("--sim-command", SERVE)


def node(expression, given):
    """Return what an expression makes of each item of a list, with the example's modules in scope."""
    modules = ("bytes", "checksum", "msgpack", "snakes", "xxh3")
    script = "".join(f'import * as {name} from "{(EXAMPLE / name).as_uri()}.mjs";' for name in modules)
    script += f"""import fs from "node:fs";
        const each = (item) => {expression};
        fs.writeFileSync("results", msgpack.pack(msgpack.unpack(fs.readFileSync("given")).map(each)));"""
    Path("given").write_bytes(pack(given))
    subprocess.run(["node", "--input-type=module", "--eval", script], check=True, timeout=60)
    return unpack(Path("results").read_bytes())


def test_its_own_replay_verifies_and_seeks(cli):
    subprocess.run(["node", EXAMPLE / "record.mjs", "own.rkr", str(-(2**70) - 7)], check=True, timeout=60)
    [verdict] = json.loads(cli("verify", "own.rkr", "--json", *SIM).stdout)
    assert verdict["status"] == "ok"
    assert verdict["ticks"] > 150
    assert max(json.loads(cli("info", "own.rkr", "--json").stdout)["result"].values()) == 30
    with rk.Playback("own.rkr", rk.Program(SERVE)) as playback:
        playback.seek(150)  # from the keyframe at tick 100
        assert playback.sim.state()["tick"] == 150


def test_its_checksums_are_those_of_the_specification():
    vectors = (ROOT / "docs/format.md").read_text(encoding="utf-8").partition("### Test vectors")[2]
    rows = re.findall(r"^\| `(state )?(.+?)` \| `([0-9a-f ]+)` \|", vectors, re.MULTILINE)
    assert len(rows) >= 18
    given = [[bool(state), eval(source, {"np": np, "nan": -float("nan")})] for state, source, _ in rows]
    # An object's keys are all text, so a mapping with an integer key is a Map.
    value = "item[1]?.a === true ? new Map([['a', true], [7, false]]) : item[1]"
    results = node(f"item[0] ? checksum.fingerprint(item[1]).checksum : checksum.canonical({value})", given)
    actual = [each.hex() if isinstance(each, bytes) else f"{each:016x}" for each in results]
    assert actual == [expected.replace(" ", "") for _, _, expected in rows]


def test_its_hash_is_xxh3_at_every_kind_of_length():
    given = [random.Random(length).randbytes(length) for length in (*range(260), 1023, 1024, 1025, 2048, 3000)]
    assert node("xxh3.xxh3(item)", given) == [xxhash.xxh3_64_intdigest(each) for each in given]


def test_its_msgpack_gives_back_what_it_is_given():
    given = [sign * 2**bits - less for sign in (1, -1) for bits in (5, 7, 8, 16, 32, 53, 63, 64, 99) for less in (0, 1)]
    given += ["\ufeffé" * 9, "x" * 70_000, b"y" * 300, [None] * 16, dict.fromkeys("abcdefghijklmnop", 0.5), np.eye(2)]
    assert canonical(node("item", given)) == canonical(given)
    assert node("msgpack.array('<i2', [2], Int16Array.from(item))", [[1, -2]])[0].tolist() == [1, -2]


def test_it_refuses_bad_commands_and_options_and_names_a_broken_state(cli):
    game = "const game = new snakes.Snakes({seed: 1, players: 1, options: {}});"
    turns = [[0, "turn", {"to": "west"}], [0, "turn", {"to": ["west"]}], [0, "turn", {}], [0, "fly", {"to": "west"}]]
    assert list(map(bool, node(f"{{ {game} return game.refuse(item); }}", turns))) == [False, True, True, True]
    check = f"{{ {game} game.state.apples = []; game.state.snakes[0].body = item; return game.violations(); }}"
    assert node(check, [[0, 1], [0, 1, 0], [17, 18], [400]]) == [
        [],
        ["two things share a cell"],
        ["Coral is in pieces"],
        ["something is off the lawn"],
    ]
    result = cli("record", "-o", "a.rkr", "--set", "size=2", *SIM)
    assert result.exit_code == 2
    assert "size must be a whole number from 6 to 64" in result.stderr


@pytest.mark.filterwarnings("error")
def test_it_records_and_films_through_the_protocol(cli):
    assert cli("record", "-o", "a.rkr", "--duration", "3s", "--players", 3, *SIM).exit_code == 0
    result = cli("render", "a.rkr", "-o", "a.mp4", "--size", "160x90", "--fps", 4, "--quality", "draft", *SIM)
    assert (result.exit_code, result.stderr) == (0, "")
    assert media.frames("a.mp4").std(axis=0).max() > 30
    assert np.abs(media.samples("a.mp4")).max() > 0.01
