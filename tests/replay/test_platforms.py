"""What a replay says of where it was recorded, and how a divergence names what differs."""

import dataclasses
import json
import os
from importlib.metadata import version
from pathlib import Path

import pytest

import replaykit as rk
from games import Changed, Restorable, record
from replaykit.replay.platforms import older_processor, this_platform
from replaykit.replay.reader import Replay
from replaykit.replay.rewrite import _copy, _whole


def said_of(platform, replay_of):
    replay = Replay(replay_of(Restorable))
    _copy(_whole(replay), Path("moved.rkr"), dataclasses.replace(replay.header, platform=platform))
    return rk.verify("moved.rkr", Changed).message.partition("; ")[2]


def test_a_replay_holds_the_packages_that_its_game_loaded_and_no_others(spawn, cli):
    Path("game.py").write_text("import hypothesis\nfrom games import Counter")
    spawn("record", "-o", "a.rkr", "--sim", "game.py:Counter", "--duration", "1s").wait()
    platform = json.loads(cli("info", "a.rkr", "--json").stdout)["platform"]
    assert platform["packages"]["hypothesis"] == version("hypothesis")
    assert not platform["packages"].keys() & {"pytest", "moderngl", "click", "msgpack"}
    assert platform["libc"] and platform["processor"] and len(platform["libm"]) == 8


def test_only_what_differs_is_named(replay_of):
    here = this_platform()
    packages = here["packages"] | {"pytest": "3.2.0", "no-such-solver": "1.0", "pip": "0.0.1"}
    assert said_of(here | {"packages": packages, "libc": "musl 1.2", "processor": "SVE"}, replay_of) == (
        "recorded with pytest 3.2.0, musl 1.2, processor SVE; "
        f"played with pytest {version('pytest')}, {here['libc']}, processor {here['processor']}; "
        "imported when it was recorded, and not installed here: no-such-solver"
    )


def test_a_replay_that_lacks_the_facts_is_not_said_to_be_from_the_same_platform(replay_of):
    old = {name: this_platform()[name] for name in ("system", "machine", "python", "numpy", "replaykit")}
    assert said_of(old, replay_of).startswith("the replay is too old to name its packages")
    assert said_of(old | {"numpy": "1.9"}, replay_of).startswith("recorded with numpy 1.9; played with numpy 2.")
    assert said_of({}, replay_of) == "the replay does not say where it was recorded"


@pytest.mark.parametrize("packages", [7, {"a" * 999: [1]}, {str(number): None for number in range(999)}, {1: 2}])
def test_odd_facts_give_a_short_message(packages, replay_of):
    assert 20 < len(said_of({"packages": packages, "libc": {"x": "y" * 999}}, replay_of)) < 900


def test_a_masked_processor_is_named(spawn):
    path = record("a.rkr", Restorable)
    out, _ = spawn("verify", path, "--sim", "games:Changed", env=os.environ | older_processor()).communicate()
    assert "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2,-FMA" in out.partition("played with")[2]
